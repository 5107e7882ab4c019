"""`aieprof diff`: compare two runs, and gate CI on the result."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from aieprof.cli.loading import ReadingOptions, force_option, reading_options
from aieprof.cli.output import (
    FILE_WIDTH,
    all_option,
    choose_format,
    deliver,
    output_options,
    terminal_width,
)
from aieprof.files import check_writable
from aieprof.report.terminal import printable

if TYPE_CHECKING:
    from aieprof.analysis.diff import Summary

_FORMATS = {".txt": "text", ".json": "json", ".md": "markdown", ".html": "html"}


def _percentage(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> float | None:
    if text is None:
        return None
    value: float = click.FloatRange(0)(text.strip().removesuffix("%"))
    if not math.isfinite(value):
        raise click.BadParameter("Give a percentage, as in 5.")
    return value


@click.command("diff")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@click.option(
    "--fail-over",
    "gate",
    metavar="PERCENT",
    callback=_percentage,
    help="Exit with status 1 if the period or a kernel is slower by more than this.",
)
@output_options(_FORMATS)
@all_option
@reading_options
@force_option
def command(
    before: Path,
    after: Path,
    gate: float | None,
    format_name: str | None,
    output: Path | None,
    everything: bool,
    reading: ReadingOptions,
    force: bool,
) -> None:
    """Compare two runs, each a folder, a capture or a saved JSON report.

    Kernels are matched by name, wherever they are placed.

    \b
    Examples:
      aieprof diff run-before run-after
      aieprof diff baseline.json run --fail-over 5 -o change.md
    """
    from aieprof.analysis.diff import compare
    from aieprof.report import diff
    from aieprof.report.text.page import Page

    format_name = choose_format(format_name, output, _FORMATS)
    if output:
        check_writable(output, force=force)
    comparison = compare(_summary(before, reading), _summary(after, reading))
    failures = [] if gate is None else comparison.failures(gate)
    if format_name == "text":
        page = Page(FILE_WIDTH if output else terminal_width(), everything, colour=not output)
        text = diff.render_text(comparison, gate, failures, page)
    elif format_name == "html":
        from aieprof.report.html.diff import render_diff_html

        text = render_diff_html(comparison, gate, failures)
    else:
        render = {"json": diff.render_json, "markdown": diff.render_markdown}[format_name]
        text = render(comparison, gate, failures)
    deliver(text, output, force=force)
    if failures:
        if output or format_name != "text":
            click.echo(printable(diff.remarks(comparison, gate, failures)[-1]), err=True)
        raise SystemExit(1)


def _summary(path: Path, reading: ReadingOptions) -> "Summary":
    from aieprof.analysis.analyze import analyze
    from aieprof.report.json_report import report_document
    from aieprof.report.saved import is_saved_report, read_saved_report, summary_of

    # A damaged report gets its own reader's message.
    if is_saved_report(path) or _is_unknown_json(path):
        return read_saved_report(path)
    return summary_of(report_document(analyze(reading.load(path))), str(path))


def _is_unknown_json(path: Path) -> bool:
    from aieprof.formats import design_files
    from aieprof.formats.reading import InputFile
    from aieprof.formats.run_layout import MANIFEST_NAME
    from aieprof.formats.runs import reader_for

    if path.suffix.lower() != ".json" or path.name == MANIFEST_NAME or not path.is_file():
        return False
    file = InputFile.at(path, named=True)
    return not (reader_for(file) or design_files.claims(file))
