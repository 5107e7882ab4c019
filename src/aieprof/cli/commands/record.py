"""`aieprof record`: the XRT flow."""

import math
import sys
from pathlib import Path

import click

from aieprof.cli.loading import ReadingOptions
from aieprof.cli.output import show_notices, terminal_width
from aieprof.cli.reporting import report
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.notices import Notice
from aieprof.report.terminal import paragraph
from aieprof.settings.focus import Focus
from aieprof.settings.questions import Question


@click.command("record", context_settings={"allow_interspersed_args": False})
@click.option(
    "--ini",
    "inis",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="What to measure, as an xrt.ini. Repeat for several passes.",
)
@click.option(
    "--plan",
    "question",
    metavar="QUESTION",
    type=click.Choice([each.value for each in Question], case_sensitive=False),
    help=f"Measure what answers a question: {', '.join(Question)}.",
)
@click.option("--graph", metavar="NAME", help="With --plan: only this graph.")
@click.option("--kernel", multiple=True, metavar="NAME", help="With --plan: only these kernels.")
@click.option("--port", multiple=True, metavar="NAME", help="With --plan: only these ports.")
@click.option(
    "--design",
    default="Work",
    metavar="PATH",
    help="The Work folder (the default), an MLIR file, or a design of the timing model.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The run folder to write.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    help="End the host after this long in each pass, and keep its data.",
)
@click.option("--force", is_flag=True, help="Replace an earlier run in DIR, once this has data.")
@click.argument("words", metavar="-- HOST_COMMAND...", nargs=-1, required=True)
def command(
    inis: tuple[Path, ...],
    question: str | None,
    graph: str | None,
    kernel: tuple[str, ...],
    port: tuple[str, ...],
    design: str,
    output: Path,
    timeout: float | None,
    force: bool,
    words: tuple[str, ...],
) -> None:
    """Run an XRT host program once for each pass, and report on the passes together.

    The default is what the host's own xrt.ini selects, or else --plan overview. That file keeps
    its other settings, and is the same afterwards. If the host fails, the exit status is the
    host's; after a timeout it is 124.

    \b
    Examples:
      aieprof record --plan stalls --design Work -o run1 -- ./host.exe a.xclbin
      aieprof record --plan everything --design peak-detect -o run2 -- \\
          python -m aieprof.examples.host peak-detect
    """
    from aieprof.record.choosing import PassSettings, choose
    from aieprof.record.host import find_host
    from aieprof.record.no_output_causes import unmet_needs
    from aieprof.record.passes import claim_folders, record

    if inis and (question or graph or kernel or port):
        raise click.UsageError("--ini says what to measure, so leave out --plan and its options.")
    if timeout is not None and not math.isfinite(timeout):
        raise click.UsageError("--timeout takes a number of seconds.")
    host, structure = find_host(words), _load_design(design)
    focus = Focus(graph, kernel or None, port or None)
    with claim_folders(host) as folders:
        show_notices(folders.restore())  # what a power cut left
        passes, notices = choose(
            host, structure, inis, Question(question) if question else None, focus
        )
        if any(each.kinds for each in passes):
            notices += unmet_needs(structure, folders.working)
        show_notices(notices)
        if not passes:
            raise AieprofError(
                "The settings select nothing in this design, so the host was not run. "
                "Change them, or try --plan overview."
            )

        def announce(number: int, settings: PassSettings) -> None:
            text = f"Pass {number} of {len(passes)}: {settings.description}"
            click.echo("\n".join(paragraph(text, terminal_width(), indent="  ")), err=True)

        recorded = record(
            host,
            folders,
            passes,
            structure,
            output,
            timeout_seconds=timeout,
            force=force,
            announce=announce,
        )
    show_notices(recorded.remarks)
    try:
        if recorded.has_data:
            report([output], ReadingOptions())
    except AieprofError as error:
        if not recorded.status:
            raise
        recorded.problems.append(Notice.error("unreadable-file", str(error)))
    show_notices(recorded.problems)
    sys.exit(recorded.exit_status)


def _load_design(name: str) -> Design:
    from aieprof.formats.design_files import load_design
    from aieprof.model.designs.catalog import NAMES

    if name.lower().endswith(".toml") or (name in NAMES and not Path(name).exists()):
        from aieprof.model.engine.array import Engine
        from aieprof.model.run import find_design
        from aieprof.model.spec.loading import load_spec

        return Engine(load_spec(find_design(name))).design
    if not Path(name).exists():
        raise AieprofError(f"{name} does not exist. Give the compiler's Work folder as --design.")
    return load_design(Path(name))
