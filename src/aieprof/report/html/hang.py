"""The wait graph and the cores' states."""

from dataclasses import dataclass

from aieprof.analysis.hang.record import Cause, Hang
from aieprof.report.html.page import Json
from aieprof.report.html.table import text_table
from aieprof.report.text.hang import CORE_COLUMNS, core_cells, others_title

HEADLINES = {
    Cause.CYCLE: "Deadlock",
    Cause.STARVED_INPUT: "Starved input",
    Cause.BLOCKED_OUTPUT: "Blocked output",
    Cause.PORT: "Waiting at a port",
    Cause.UNEQUAL_DATA: "Stuck on unequal amounts of data",
    Cause.ERROR: "Stopped by an error",
    Cause.TIMEOUT: "Timed out",
    Cause.UNDECIDED: "Stalled, and the cause is not known",
    Cause.RUNNING: "Still running",
    Cause.FINISHED: "Finished",
    Cause.NOT_STARTED: "No core is seen to run",
}
_FIGURES = ("pc", "since ns")
_CHAIN_ENDS = {
    Cause.STARVED_INPUT: "gives no data",
    Cause.BLOCKED_OUTPUT: "takes no data",
    Cause.UNEQUAL_DATA: "has finished",
    Cause.RUNNING: "is running",
}


@dataclass(frozen=True)
class HangView:
    hang: Hang
    closed: bool
    chain_end: str
    """What the node at the end of an open chain does."""
    others_title: str
    table: Json | None


def hang_view(hang: Hang) -> HangView | None:
    if not (hang.chain or hang.bystanders or hang.cores):
        return None
    columns = [index for index, title in enumerate(CORE_COLUMNS) if title not in _FIGURES]
    return HangView(
        hang,
        hang.cause is Cause.CYCLE,
        _CHAIN_ENDS.get(hang.cause, ""),
        others_title(hang),
        text_table("Cores", CORE_COLUMNS, core_cells(hang), columns, "When the status was taken."),
    )
