"""The loads that the verdict was decided from."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.report.columns import LOADS, load_window, ranked_loads
from aieprof.report.text.page import Page
from aieprof.report.text.tables import add_table

_MOST_LOADS = 6


def loads(analysis: Analysis, page: Page) -> None:
    rows, verdict = ranked_loads(analysis.loads), analysis.verdict
    if len(rows) < 2 or verdict.basis is not Basis.STEADY or verdict.kind is Limit.DEADLOCK:
        return
    shown = page.first_of(rows, _MOST_LOADS)
    page.heading("Loads", f"(shares of {load_window(analysis.loads)})")
    add_table(page, LOADS, shown)
    page.count_rest(rows, shown)
