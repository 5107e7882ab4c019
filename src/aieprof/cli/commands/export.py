"""`aieprof export`: a timeline for Perfetto, Chrome or a data frame."""

from pathlib import Path

import click

from aieprof.cli.loading import ReadingOptions, force_option, paths_argument, reading_options
from aieprof.cli.output import choose_format, show_notices, terminal_width
from aieprof.cli.progress_bar import progress_bar
from aieprof.files import check_writable
from aieprof.report.terminal import paragraph

_FORMATS = {".pftrace": "perfetto", ".json": "chrome", ".parquet": "parquet"}
_NEXT_STEPS = {
    "perfetto": "open it at https://ui.perfetto.dev",
    "chrome": "open it at https://ui.perfetto.dev or chrome://tracing",
    "parquet": "read it with pandas.read_parquet or polars.read_parquet",
}


@click.command("export")
@paths_argument
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    help="The file to write: .pftrace (Perfetto), .json (Chrome) or .parquet.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(_FORMATS.values()), case_sensitive=False),
    help="Default: by the extension of -o.",
)
@reading_options
@force_option
def command(
    paths: tuple[Path, ...],
    output: Path,
    format_name: str | None,
    reading: ReadingOptions,
    force: bool,
) -> None:
    """Write a timeline for Perfetto, Chrome or a data frame.

    It has a track for each traced event, the calls of each core, and each counter, and for
    the host and the PL where their clocks can be aligned. Without a clock, 1 cycle is written
    as 1 ns.

    \b
    Examples:
      aieprof export trace.txt --design aie.mlir -o trace.pftrace
      aieprof export run --tile 24,1 --from 5000 --to 9000 -o part.json
    """
    from aieprof.report.timeline.host import whole_timeline
    from aieprof.report.timeline.writing import check_available, write_timeline

    format_name = choose_format(format_name, output, _FORMATS)
    check_available(format_name)
    check_writable(output, force=force)
    profile = reading.load(*paths)
    with progress_bar("Finding the calls"):
        timeline = whole_timeline(profile)
    show_notices(timeline.notices)
    with progress_bar() as progress:
        write_timeline(timeline, output, format_name, progress, force=force)
    tracks = sum(len(group.tracks) for group in timeline.groups)
    remedy = "" if timeline.clock or timeline.on_host_clock else " Pass --clock-mhz for true times."
    for text in (
        f"Wrote {output} ({timeline.origin}). Tracks: {tracks:,}. Records: {timeline.size:,}.",
        f"Time: {timeline.time_unit}.{remedy}",
        f"Next: {_NEXT_STEPS[format_name]}",
    ):
        # The file may be stdout itself, which then has no room for a summary.
        click.echo("\n".join(paragraph(text, terminal_width())), err=not output.is_file())
