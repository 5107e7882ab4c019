"""Loading a run and reporting on it, for `report` and for the commands that end with one."""

from collections.abc import Sequence
from pathlib import Path

from aieprof.cli.loading import Reading
from aieprof.cli.output import FILE_WIDTH, choose_format, command_line, deliver, terminal_width
from aieprof.files import check_writable

FORMATS = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html"}


def report(
    paths: Sequence[Path],
    reading: Reading,
    format_name: str | None = None,
    output: Path | None = None,
    *,
    force: bool = False,
    everything: bool = False,
    table: str | None = None,
    wall_us: float | None = None,
    macs: Sequence[str] = (),
) -> None:
    from aieprof.analysis.analyze import Analysis, analyze

    format_name = choose_format(format_name, output, FORMATS)
    if output:
        check_writable(output, force=force)
    if [path.suffix.lower() for path in paths] == [".toml"]:
        from aieprof.cli.estimates import show_estimate
        from aieprof.estimating import estimate

        result, name = estimate(paths[0], clock_mhz=reading.clock_mhz), command_line(*paths)
        show_estimate(
            result, name, format_name, output, force=force, everything=everything, table=table
        )
        return
    analysis = analyze(reading.load(*paths), wall_us=wall_us, macs=macs)
    profile = analysis.profile
    if profile.design and not (profile.source or profile.has_measurements or analysis.wall):
        from aieprof.cli.estimates import estimate_or_reason, show_estimate

        builds = [reading.design, *paths] if reading.design else paths
        found = estimate_or_reason(analysis, builds)
        if not isinstance(found, Analysis):
            build = command_line(builds[0])
            show_estimate(
                found, build, format_name, output, force=force, everything=everything, table=table
            )
            return
        analysis = found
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


def run_arguments(paths: Sequence[Path], reading: Reading) -> str:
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
