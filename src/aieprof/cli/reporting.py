"""Loading a run and reporting on it, for `report` and for the commands that end with one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.cli.loading import ReadingOptions
from aieprof.cli.output import FILE_WIDTH, choose_format, command_line, deliver, terminal_width
from aieprof.cli.progress_bar import progress_bar
from aieprof.files import check_writable

if TYPE_CHECKING:
    from aieprof.analysis.analyze import Analysis
    from aieprof.analysis.estimate.estimate import Estimate

FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html"}


def report(
    paths: Sequence[Path],
    reading: ReadingOptions,
    format_name: str | None = None,
    output: Path | None = None,
    *,
    force: bool = False,
    everything: bool = False,
    table: str | None = None,
    wall_us: float | None = None,
    macs: Sequence[str] = (),
) -> None:
    from aieprof.analysis.analyze import Analysis

    format_name = choose_format(format_name, output, FORMATS)
    if output:
        check_writable(output, force=force)
    analysis = _analysis_or_estimate(paths, reading, wall_us, macs)
    if not isinstance(analysis, Analysis):
        from aieprof.cli.estimates import show_estimate

        design = command_line(reading.design or paths[0])
        show_estimate(
            analysis,
            design,
            format_name,
            output,
            force=force,
            everything=everything,
            table=table,
            with_design=True,
        )
        return
    with progress_bar("Writing the report"):
        if format_name == "json":
            from aieprof.report.json_report import render_json

            text = render_json(analysis)
        elif format_name == "csv":
            from aieprof.report.csv_tables import render_csv
            from aieprof.report.json_report import report_document

            text = render_csv(report_document(analysis), table)
        elif format_name == "html":
            from aieprof.annotating import annotate_run
            from aieprof.report.html.render import render_html

            annotation = annotate_run(analysis, paths, reading.design)
            text = render_html(analysis, run_arguments(paths, reading), annotation)
        else:
            from aieprof.report.text.page import Page
            from aieprof.report.text.render import render_text

            width = FILE_WIDTH if output else terminal_width()
            page = Page(width, everything=everything, colour=output is None)
            text = render_text(analysis, page, run_arguments(paths, reading))
    deliver(text, output, force=force)


def _analysis_or_estimate(
    paths: Sequence[Path], reading: ReadingOptions, wall_us: float | None, macs: Sequence[str]
) -> "Analysis | Estimate":
    """A design file, or a build that has not run, gets the model's estimate."""
    from aieprof.analysis.analyze import analyze

    if [path.suffix.lower() for path in paths] == [".toml"]:
        from aieprof.estimating import estimate

        return estimate(paths[0], clock_mhz=reading.clock_mhz)
    profile = reading.load(*paths)
    with progress_bar("Analysing"):
        analysis = analyze(profile, wall_us=wall_us, macs=macs)
    has_run = profile.source or profile.has_measurements or analysis.wall or analysis.hang
    if has_run or profile.design is None:
        return analysis
    from aieprof.estimating import estimate_or_reason

    return estimate_or_reason(analysis, [reading.design, *paths] if reading.design else paths)


def run_arguments(paths: Sequence[Path], reading: ReadingOptions) -> str:
    """The words that name this run again in a suggested command."""
    words = [str(path) for path in paths]
    given: dict[str, Sequence[object]] = {
        "--design": [reading.design],
        "--clock-mhz": [reading.clock_mhz and f"{reading.clock_mhz:g}"],
        "--generation": [reading.generation],
        "--slots": list(reading.slots),
        "--element-type": [reading.element_type],
    }
    for option, values in given.items():
        words += [word for value in values if value for word in (option, str(value))]
    return command_line(*words)
