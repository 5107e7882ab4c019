"""The loads that the verdict was decided from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.report.columns import LOADS, Load, load_window, ranked_loads
from aieprof.report.text.page import Page
from aieprof.report.text.tables import add_table

_MOST_LOADS = 6


def loads(analysis: Analysis, page: Page) -> None:
    rows, verdict = ranked_loads(analysis.loads), analysis.verdict
    if len(rows) < 2 or verdict.basis is not Basis.STEADY or verdict.kind is Limit.DEADLOCK:
        return
    kept, alike = (rows, {}) if page.fits(rows, _MOST_LOADS) else _one_of_each(rows)
    shown = page.first_of(kept, _MOST_LOADS)
    name, *others = LOADS
    columns = [replace(name, cell=lambda row: row.subject + alike.get(row.subject, "")), *others]
    page.heading("Loads", f"(shares of {load_window(analysis.loads)})")
    add_table(page, columns, shown)
    page.count_rest(kept, shown)


def _one_of_each(rows: Sequence[Load]) -> tuple[list[Load], dict[str, str]]:
    """The rows, with one for all calculated links of equal load, and by name a mark of the rest."""
    groups: dict[object, list[Load]] = defaultdict(list)
    for index, row in enumerate(rows):
        calculated = isinstance(row, LinkLoad) and not row.measured
        groups[f"{row.busy:.3f}" if calculated else index].append(row)
    marks = {same[0].subject: f" +{len(same) - 1}" for same in groups.values() if len(same) > 1}
    return [same[0] for same in groups.values()], marks
