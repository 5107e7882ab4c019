"""Two runs side by side."""

from collections.abc import Sequence

from aieprof.analysis.diff import Comparison
from aieprof.profile.profile import Source
from aieprof.report.diff import cells, remarks, sections
from aieprof.report.html.overview import HEADLINES
from aieprof.report.html.page import fill_page
from aieprof.report.text.overview import SOURCES


def render_diff_html(
    comparison: Comparison, gate: float | None = None, failures: Sequence[str] = ()
) -> str:
    runs = (comparison.before, comparison.after)
    return fill_page(
        "diff.html",
        "plain",
        comparison=comparison,
        model=any(run.source == Source.MODEL for run in runs),
        sources=SOURCES,
        headlines=HEADLINES,
        periods=[run.period for run in runs],
        sections=sections(comparison),
        cells=cells,
        remarks=remarks(comparison, gate, failures),
        failed=bool(failures),
    )
