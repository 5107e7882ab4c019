"""Showing an estimate, for `estimate` and for `report` on a build that has not run."""

from pathlib import Path

from aieprof.analysis.estimate.estimate import Estimate
from aieprof.cli.output import FILE_WIDTH, deliver, terminal_width


def show_estimate(
    estimate: Estimate,
    arguments: str,
    format_name: str,
    output: Path | None,
    *,
    force: bool,
    everything: bool,
    table: str | None = None,
    with_design: bool = False,
) -> None:
    """`arguments` are those with which `aieprof estimate` would give it again."""
    if format_name == "html":
        from aieprof.report.estimate_tables import estimate_tables
        from aieprof.report.html.render import render_html

        text = render_html(estimate.analysis, arguments, estimate=estimate_tables(estimate))
    elif format_name == "text":
        from aieprof.report.estimate import render_text
        from aieprof.report.text.page import Page

        page = Page(FILE_WIDTH if output else terminal_width(), everything, colour=not output)
        text = render_text(estimate, page, f"aieprof estimate {arguments}", with_design=with_design)
    else:
        from aieprof.report.csv_tables import render_csv
        from aieprof.report.estimate_json import estimate_document
        from aieprof.report.json_rows import json_text

        document = estimate_document(estimate)
        text = render_csv(document, table) if format_name == "csv" else json_text(document)
    deliver(text, output, force=force)
