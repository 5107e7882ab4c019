"""The wait graph and the cores' states."""

from dataclasses import dataclass

from aieprof.analysis.hang.record import Hang, HangCause
from aieprof.report.html.table import text_table
from aieprof.report.json_rows import Json
from aieprof.report.text.hang import CORE_COLUMNS, core_cells, others_title

HEADLINES = {
    HangCause.CYCLE: "Deadlock",
    HangCause.STARVED_INPUT: "Starved input",
    HangCause.BLOCKED_OUTPUT: "Blocked output",
    HangCause.PORT: "Waiting at a port",
    HangCause.UNEQUAL_DATA: "Stuck on unequal amounts of data",
    HangCause.ERROR: "Stopped by an error",
    HangCause.TIMEOUT: "Timed out",
    HangCause.UNDECIDED: "Stalled, and the cause is not known",
    HangCause.RUNNING: "Still running",
    HangCause.FINISHED: "Finished",
    HangCause.NOT_STARTED: "No core is seen to run",
}
_FIGURES = ("pc", "since ns")
_CHAIN_ENDS = {
    HangCause.STARVED_INPUT: "gives no data",
    HangCause.BLOCKED_OUTPUT: "takes no data",
    HangCause.UNEQUAL_DATA: "has finished",
    HangCause.RUNNING: "is running",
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
        hang.cause is HangCause.CYCLE,
        _CHAIN_ENDS.get(hang.cause, ""),
        others_title(hang),
        text_table("Cores", CORE_COLUMNS, core_cells(hang), columns, "When the status was taken."),
    )
