"""`aieprof report`: the main job."""

from pathlib import Path

import click

from aieprof.cli.loading import ReadingOptions, force_option, paths_argument, reading_options
from aieprof.cli.output import all_option, output_options
from aieprof.cli.reporting import FORMATS, report
from aieprof.report.csv_tables import TABLES


@click.command("report")
@paths_argument
@output_options(FORMATS)
@all_option
@click.option(
    "--table",
    type=click.Choice(TABLES, case_sensitive=False),
    help="As CSV, write this one table with a column per figure.",
)
@click.option(
    "--wall-us",
    type=float,
    metavar="MICROSECONDS",
    help="Your own timing of the traced launch, from its start to the wait's return, to be split.",
)
@click.option(
    "--macs",
    multiple=True,
    metavar="[KERNEL=]MACS[:TYPE]",
    help="The multiply-accumulates in one call, as in 64x64x48:int8. Default: the busiest kernel.",
)
@reading_options
@force_option
def command(
    paths: tuple[Path, ...],
    format_name: str | None,
    output: Path | None,
    everything: bool,
    table: str | None,
    wall_us: float | None,
    macs: tuple[str, ...],
    reading: ReadingOptions,
    force: bool,
) -> None:
    """Say what limits a design, with the figures behind it.

    Each PATH is a trace, a counter CSV, simulator output, XRT's host trace, or a folder of them.
    Several runs of one design merge into one report.

    \b
    Examples:
      aieprof report trace.txt --design aie.mlir
      aieprof report aiesimulator_output
      aieprof report run1 run2 --design Work -o report.html
    """
    if table and format_name not in (None, "csv"):
        raise click.UsageError("--table writes CSV, so it goes with no other --format.")
    format_name = "csv" if table else format_name
    report(
        paths,
        reading,
        format_name,
        output,
        force=force,
        everything=everything,
        table=table,
        wall_us=wall_us,
        macs=macs,
    )
