"""An estimate as text."""

from shlex import quote

from aieprof.analysis.estimate.estimate import Estimate
from aieprof.notices import cautions, counted
from aieprof.report.estimate_tables import Cells, estimate_tables
from aieprof.report.terminal import notice_lines, paragraph, printable
from aieprof.report.text import overview, tiles
from aieprof.report.text.page import MOST_ROWS, Page

_BEST_POINTS = 10


def render_text(estimate: Estimate, page: Page, command: str, *, with_design: bool) -> str:
    """`command` is the line that would give the same estimate again."""
    tables, generation = estimate_tables(estimate), estimate.analysis.profile.generation
    array = f"{generation.traits.title}, " if generation else ""
    title = f"ESTIMATE of the timing model, not a measurement: {array}{estimate.clock_mhz:g} MHz"
    page.lines += [page.styled(line, bold=True) for line in paragraph(title, page.width)]
    page.lines += notice_lines(cautions(estimate.notices), page.width, "  ")
    _table(page, "Time", "(a range covers the uncertain inputs)", tables.times)
    page.heading(f"Verdict: {estimate.verdict.kind}", "(static: nothing was run)")
    for sentence in (estimate.verdict.message, *tables.outlook):
        page.say(sentence)
    overview.findings(estimate.analysis, page)
    best = f"(the best of {counted(len(estimate.sweep), 'point')} first; the period is in cycles)"
    _table(page, "Sweep", best, tables.sweep, _BEST_POINTS)
    _table(page, "Inputs", "(a kernel's cycles are for one call, without waiting)", tables.inputs)
    for each in estimate.inputs:
        if each.source and page.everything:
            page.say(f"{each.key}: {each.source}.", "  Default: ")
    for assumption in estimate.assumptions:
        page.say(assumption, "  Assumed: ")
    if with_design and (design := estimate.analysis.profile.design):
        tiles.design_summary(design, page)
    overview.notes(estimate.analysis, page)
    page.heading("Next")
    page.lines.append(f"  {printable(_next_step(estimate, command))}")
    return page.text()


def _table(page: Page, title: str, remark: str, cells: Cells, most: int = MOST_ROWS) -> None:
    if shown := page.first_of(cells.rows, most):
        page.heading(title, remark)
        page.table(cells.header, shown, cells.names)
        page.count_rest(cells.rows, shown)


def _next_step(estimate: Estimate, command: str) -> str:
    best = [*estimate.cures, *(point.asked for point in estimate.sweep)]
    words = [f"--set {quote(text)}" for text in best[0]] if best else ["-o estimate.html"]
    return " ".join((command, *words))
