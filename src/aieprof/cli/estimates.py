"""Showing an estimate, for `estimate` and for `report` on a build that has not run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit, Verdict
from aieprof.analysis.estimate.estimate import Estimate
from aieprof.analysis.estimate.from_build import MissingInputsError
from aieprof.analysis.whatif.inputs import CannotModelError
from aieprof.cli.output import FILE_WIDTH, command_line, deliver, terminal_width
from aieprof.estimating import estimate_loaded


def estimate_or_reason(analysis: Analysis, paths: Sequence[Path]) -> Estimate | Analysis:
    """The estimate for a build with no run, or the analysis with a verdict that says why not."""
    next_step = analysis.verdict.next_step
    try:
        return estimate_loaded(analysis.profile, paths)
    except MissingInputsError as error:
        cause = error.cause
        next_step = f"aieprof estimate {command_line(paths[0])} {error.options}"
    except CannotModelError as error:
        cause = "The cause: {}. {}".format(*error.args)
    message = f"Nothing has run, and the build alone gives no estimate. {cause}"
    verdict = Verdict(Limit.UNKNOWN, None, message, next_step=next_step, basis=Basis.STATIC)
    return replace(analysis, verdict=verdict)


def show_estimate(
    estimate: Estimate,
    arguments: str,
    format_name: str,
    output: Path | None,
    *,
    force: bool,
    everything: bool,
    table: str | None = None,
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
        text = render_text(estimate, page, f"aieprof estimate {arguments}")
    else:
        from aieprof.report.csv_tables import render_csv
        from aieprof.report.estimate_json import estimate_document
        from aieprof.report.json_rows import json_text

        document = estimate_document(estimate)
        text = render_csv(document, table) if format_name == "csv" else json_text(document)
    deliver(text, output, force=force)
