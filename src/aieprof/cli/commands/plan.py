"""`aieprof plan`: the settings that answer a question."""

from collections.abc import Mapping
from pathlib import Path

import click

from aieprof.cli.loading import force_option
from aieprof.cli.npu_plan import sets_up_its_own_trace, show_trace_plan
from aieprof.cli.output import command_line, show_notices, terminal_width
from aieprof.cli.settings_options import (
    DESIGN_HELP,
    format_option,
    print_lines,
    read_design,
    read_release,
    xrt_version_option,
)
from aieprof.errors import AieprofError
from aieprof.files import KEPT, unused_name, write_text
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.notices import Notice, listed
from aieprof.report.settings.check import json_text, release_lines
from aieprof.report.settings.plan import plan_files, plan_json, plan_text
from aieprof.settings.focus import Focus
from aieprof.settings.questions import PURPOSES, WHOLE_RUN_PLANS, Question, plan_question


@click.command(
    "plan",
    epilog="\b\nQuestions:\n" + "\n".join(f"{name:<11}{text}" for name, text in PURPOSES.items()),
)
@click.argument("name", metavar="QUESTION", type=click.Choice([*map(str, Question)], False))
@click.option(
    "--design",
    "design_path",
    type=click.Path(path_type=Path),
    help=f"{DESIGN_HELP} Only wall-time and hang can do without.",
)
@click.option("--graph", metavar="NAME", help="Only this graph or subgraph.")
@click.option("--kernel", "kernels", multiple=True, metavar="NAME", help="Only these kernels.")
@click.option("--port", "ports", multiple=True, metavar="NAME", help="Only these ports.")
@xrt_version_option
@format_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write pass-N/xrt.ini and pass-N/xsdb.tcl here.",
)
@force_option
def command(
    name: str,
    design_path: Path | None,
    graph: str | None,
    kernels: tuple[str, ...],
    ports: tuple[str, ...],
    xrt_version: str | None,
    format_name: str,
    output: Path | None,
    force: bool,
) -> None:
    """Give the settings that answer a question in the fewest runs.

    Each pass comes as an xrt.ini and as XSDB commands. For an mlir-aie design, it gives the trace
    set-up to paste into it. The exit status is 1 if there is nothing to measure.

    \b
    Examples:
      aieprof plan stalls --design Work
      aieprof plan dma --design Work --kernel fir -o passes
      aieprof plan wall-time --xrt-version 2023.2
    """
    question, release = Question(name), read_release(xrt_version, design_path)
    design = read_design(design_path) if design_path else None
    if design and question not in WHOLE_RUN_PLANS and sets_up_its_own_trace(design):
        focus, as_json = Focus(graph, kernels, ports), format_name == "json"
        status = show_trace_plan(question, design, focus, output, as_json=as_json, force=force)
        click.get_current_context().exit(status)
    if design:
        planned = plan_question(question, design, Focus(graph, kernels, ports), release)
    elif question in WHOLE_RUN_PLANS:
        planned = WHOLE_RUN_PLANS[question](None, release)
    else:
        raise click.UsageError(f"Missing option '--design', which {name} needs.")
    modelled = design_path is not None and design_path.suffix.lower() == ".toml"
    work_dir = design_path if design_path and not modelled else Path("Work")
    if output and planned.passes:
        show_notices(_write(output, plan_files(planned.passes, design, work_dir), force))
    if format_name == "json":
        click.echo(json_text(plan_json(name, planned, design, work_dir, release)), nl=False)
    else:
        width = terminal_width()
        lines = plan_text(name, planned, design, work_dir, width, in_full=not output)
        step = _next_step(question, len(planned.passes), design_path, output, modelled=modelled)
        print_lines([*release_lines(release, width), *lines, "", step])
    click.get_current_context().exit(int(not planned.passes))


def _write(folder: Path, files: Mapping[Path, str], force: bool) -> list[Notice]:
    """Writes the files, and tells which passes of an earlier, longer plan were renamed."""
    if (folder / MANIFEST_NAME).exists():
        raise AieprofError(f"{folder} holds a recorded run. Choose another folder.")
    earlier = [path for name in ("xrt.ini", "xsdb.tcl") for path in folder.glob(f"pass-*/{name}")]
    if earlier and not force:
        raise AieprofError(f"{earlier[0]} already exists. Choose another folder, or pass --force.")
    for relative, text in files.items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        write_text(folder / relative, text, force=force)
    surplus = sorted(path for path in earlier if path.relative_to(folder) not in files)
    kept = [path.rename(unused_name(path.with_name(path.name + KEPT))) for path in surplus]
    message = f"Files that are no part of this plan were renamed: {listed(kept)}."
    return [Notice.info("files-kept", message)] if kept else []


def _next_step(
    question: Question, passes: int, design: Path | None, output: Path | None, *, modelled: bool
) -> str:
    named = command_line(design or "Work")
    if not passes:
        return f"Next: aieprof plan overview --design {named}"
    if output is None:
        return "Next: add -o DIR to write these as files."
    inis = [command_line(output / f"pass-{n}" / "xrt.ini") for n in range(1, passes + 1)]
    if modelled and question is Question.HANG:
        return f"Next (the model needs no settings for a hang):\n  aieprof run {named} -o run"
    if modelled:
        return f"Next:\n  aieprof run {named} --ini {' --ini '.join(inis)} -o run"
    if design is None:
        return f"Next: run the host with {inis[0]} beside it. Then:\n  aieprof report ."
    if question in WHOLE_RUN_PLANS:
        timeout = " --timeout 30" if question is Question.HANG else ""
        record = f"aieprof record --plan {question} --design {named}{timeout} -o run -- ./host"
        return f"Next: run the host with {inis[0]} beside it, or on the board:\n  {record}"
    when = "Next, for each pass" if passes > 1 else "Next"
    record = f"aieprof record --ini {inis[0]} --design {named} -o run-1 -- ./host"
    return f"{when}:\n  {record}\nThen:\n  aieprof report run-*"
