"""Who waits for whom, and each core's state."""

from typing import TYPE_CHECKING

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.report.text.page import Page, number

if TYPE_CHECKING:
    from aieprof.analysis.hang.record import Hang, WaitRow

CORE_COLUMNS = ("tile", "kernels", "state", "on", "pc", "function", "since ns", "waits for")
_MOST_BYSTANDERS = 8


def hang(analysis: Analysis, page: Page) -> None:
    bystanders(analysis, page)
    if analysis.hang is None or not (rows := core_cells(analysis.hang)):
        return
    page.heading("Cores", "(when the status was taken)")
    if analysis.verdict.basis is not Basis.STATUS:
        page.say(analysis.hang.verdict.message)
    # The verdict and the bystanders have said whom each waits for.
    shown = [row[:-1] for row in page.first_of(rows)]
    page.table(CORE_COLUMNS[:-1], shown, (0, 1, 2, 3, 5))
    page.count_rest(rows, shown)


def bystanders(analysis: Analysis, page: Page) -> None:
    if analysis.hang is None or not (others := analysis.hang.bystanders):
        return
    page.heading(others_title(analysis.hang))
    shown = page.first_of(others, _MOST_BYSTANDERS)
    for wait in shown:
        page.say(_wait_line(wait), "  - ")
    page.count_rest(others, shown)


def others_title(hang: "Hang") -> str:
    """Kernels beside a cycle only suffer from it. Those beside a chain may have the same cause."""
    if not hang.chain:
        return "Waits"
    return "Bystanders" if hang.verdict.kind is Limit.DEADLOCK else "Other waits"


def core_cells(hang: "Hang") -> list[list[str]]:
    """The rows under `CORE_COLUMNS`: the cores of the chain, and then the rest by state."""
    from aieprof.arch.core_status import CoreState

    chained = {wait.tile for wait in hang.chain}
    worst_first = (CoreState.ERROR, CoreState.RUNNING, CoreState.STALLED, CoreState.IDLE)
    ranks = {state: rank for rank, state in enumerate(worst_first)}
    rows = sorted(hang.cores, key=lambda r: (r.tile not in chained, ranks.get(r.state, len(ranks))))
    return [
        [
            str(row.tile),
            ", ".join(row.kernels),
            row.state,
            row.detail,
            "" if row.pc is None else f"{row.pc:#x}",
            row.function or "",
            "" if row.since_ps is None else number(row.since_ps / 1000),
            row.waits_for or "",
        ]
        for row in rows
    ]


def _wait_line(wait: "WaitRow") -> str:
    return f"{wait.node} waits for {wait.wants}" + (f", and so for {wait.on}." if wait.on else ".")
