"""`aieprof run`: profile a design on the timing model."""

from pathlib import Path

import click

from aieprof.cli.model_runs import run_on_model
from aieprof.cli.output import command_line
from aieprof.report.terminal import printable


@click.command("run")
@click.argument("design")
@click.option(
    "--ini",
    "inis",
    multiple=True,
    metavar="XRT_INI",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="What to measure. Repeat for several passes. Default: all that a report needs.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The run folder to write.",
)
@click.option("--force", is_flag=True, help="Replace an earlier run of the model in DIR.")
def command(design: str, inis: tuple[Path, ...], output: Path, force: bool) -> None:
    """Profile a design on the timing model, with no board.

    DESIGN is a design.toml, or a name from `aieprof demo --list`. The model times the graph from
    the kernel cycles that the file declares; it executes no AI Engine code.

    \b
    Examples:
      aieprof run design.toml -o run1
      aieprof run farrow --ini xrt.ini -o run2
    """
    click.echo(run_on_model(design, inis, output, force=force))
    click.echo(printable(f"Next: aieprof report {command_line(output)}"))
