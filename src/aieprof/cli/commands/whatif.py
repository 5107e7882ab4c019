"""`aieprof whatif`: predict a change with a model of the measured design."""

import shlex
from pathlib import Path

import click

from aieprof.cli.loading import ReadingOptions, force_option, paths_argument, reading_options
from aieprof.cli.output import (
    FILE_WIDTH,
    all_option,
    choose_format,
    deliver,
    output_options,
    terminal_width,
)
from aieprof.cli.progress_bar import progress_bar
from aieprof.cli.reporting import run_arguments
from aieprof.errors import AieprofError
from aieprof.files import check_writable, write_text
from aieprof.report.terminal import printable

_FORMATS = {".txt": "text", ".json": "json"}
_KEYS = """\b
Keys:
  of a kernel      cycles, memory_stall, between_calls
  of a connection  count (of buffers), fifo_depth (in words)
  of a port        width_bits, clock_mhz, mb_per_s
Values: 200, or relative to the present one: 50%, x2, /2, +1, -20%"""


@click.command("whatif", epilog=_KEYS)
@paths_argument
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME.KEY=VALUE",
    help="A change. Repeat to make several together. Default: rank single changes by gain.",
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="NAME.KEY=VALUES",
    help="Try each of 100,200,400 or of 100..800:100. Repeat for every combination.",
)
@click.option(
    "--assume",
    multiple=True,
    metavar="NAME.KEY=VALUE",
    help="A fact about the measured run that its files lack. Repeatable.",
)
@click.option(
    "--emit",
    metavar="DESIGN.toml",
    type=click.Path(path_type=Path),
    help="Save the model, with the changes of --set, for `aieprof run`.",
)
@output_options(_FORMATS)
@all_option
@reading_options
@force_option
def command(
    paths: tuple[Path, ...],
    changes: tuple[str, ...],
    sweep: tuple[str, ...],
    assume: tuple[str, ...],
    emit: Path | None,
    format_name: str | None,
    output: Path | None,
    everything: bool,
    reading: ReadingOptions,
    force: bool,
) -> None:
    """Predict what a change would gain, before you make it.

    It builds a timing model from the design and the measured kernel times, and checks that
    against the run. If the model is far off, it predicts nothing and exits with status 1.

    \b
    Examples:
      aieprof whatif run
      aieprof whatif trace.txt --design aie.mlir --set cycles=50
      aieprof whatif run --set in.width_bits=64 --sweep fir.cycles=100..800:100
    """
    from aieprof.analysis.whatif.study import whatif
    from aieprof.report import whatif as report
    from aieprof.report.text.page import Page

    format_name = choose_format(format_name, output, _FORMATS)
    if emit and output and emit.resolve() == output.resolve():
        raise AieprofError(f"--emit and -o both name {emit}. Give each a file of its own.")
    for path in filter(None, (output, emit)):
        check_writable(path, force=force)
    profile = reading.load(*paths)
    with progress_bar() as progress:
        result = whatif(profile, *changes, assume=assume, sweep=sweep, progress=progress)
    if emit:
        write_text(emit, result.design_toml(), force=force)
    if format_name == "json":
        text = report.render_json(result)
    else:
        page = Page(FILE_WIDTH if output else terminal_width(), everything, colour=not output)
        again = shlex.split(f"aieprof whatif {run_arguments(paths, reading)}")
        again += (word for each in assume for word in ("--assume", each))
        text = report.render_text(result, page, again, emit)
    deliver(text, output, force=force)
    if emit:
        click.echo(printable(f"Wrote {emit}"), err=True)
    if not result.reproduction.reproduced:
        if output or format_name != "text":
            click.echo(report.check_sentence(result.reproduction), err=True)
        raise SystemExit(1)
