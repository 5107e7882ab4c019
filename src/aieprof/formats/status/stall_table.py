"""The table that aiesimulator prints when `--hang-detect-time` stops a run."""

import re
from pathlib import Path

from aieprof.arch.core_status import CoreStall, CoreState, Side, StallKind
from aieprof.arch.generations import Tile
from aieprof.formats.console import unwrapped
from aieprof.formats.simulator.plio import PICOSECONDS
from aieprof.profile.status import CoreStatus, Reporter, Snapshot, TileStatus

_LONGEST_TABLE = 200_000
_LONGEST_ROW = 160
# Without `for`, 2023.1 prints the first of these whenever the cores await their first data.
_ANNOUNCEMENTS = ("in Hang State for", "are in stalled state")
_HEADING = "Core Stall Status"
_TIME = r"(\d{1,20}(?:\.\d{1,9})?(?:e\+?\d\d?)?)([pnum]s)"
_ROW = re.compile(r"\((\d{1,3}),(\d{1,3})\)->(?:coredisabled|([a-z]{1,12}?)stall)")
_KINDS = {
    "lock": StallKind.LOCK,
    "stream": StallKind.STREAM,
    "acc": StallKind.CASCADE,
    "cascade": StallKind.CASCADE,
    "mem": StallKind.MEMORY,
    "memory": StallKind.MEMORY,
}


def read_stall_table(text: str, path: Path) -> Snapshot | None:
    """The last table. None if there is none, or if the cores went on to finish."""
    announced = max(map(text.rfind, _ANNOUNCEMENTS))
    heading = text.rfind(_HEADING)
    start = heading if heading >= 0 else announced
    if start < 0 and (first_row := text.find(" stall ->")) >= 0:
        start = text.rfind("\n", 0, first_row) + 1
    if start < 0 or text.rfind("core(s) are done executing") > start:
        return None
    table = unwrapped(text[start : start + _LONGEST_TABLE]).lower()
    rows = list(_ROW.finditer(table))
    tiles: dict[Tile, TileStatus] = {}
    for row, end in zip(rows, [*(each.start() for each in rows[1:]), len(table)], strict=False):
        tile, detail = Tile(int(row[1]), int(row[2])), table[row.end() : end][:_LONGEST_ROW]
        if row[3] is None:
            tiles[tile] = TileStatus(CoreStatus(CoreState.IDLE))
            continue
        earlier = tiles.get(tile, TileStatus()).core
        stalls = (*(earlier.stalls if earlier else ()), *_stalls(row[3], detail))
        since_ps = _picoseconds("t=", detail)
        core = CoreStatus(CoreState.STALLED, tuple(dict.fromkeys(stalls)), since_ps=since_ps)
        tiles[tile] = TileStatus(core)
    if not tiles and max(announced, heading) < 0:
        return None
    announcement = unwrapped(text[announced : announced + _LONGEST_ROW]) if announced >= 0 else ""
    window_ps = _picoseconds("(?:for|periodof)", announcement)
    return Snapshot(
        Reporter.SIMULATOR,
        path,
        tiles,
        complete=heading >= 0 and bool(rows) and "|----" in table[rows[-1].end() :],
        window_ns=window_ps and window_ps / PICOSECONDS["ns"],
    )


def _stalls(name: str, detail: str) -> list[CoreStall]:
    """The row's stall; none for a kind that is new to us."""
    if name not in _KINDS:
        return []
    if side := re.match(r"->(?:lock|mem(?:ory)?)_?(north|south|east|west)", detail):
        return [CoreStall(_KINDS[name], side=Side(side[1][0]))]
    port = re.match(r"->(?:ss|scd|in|(?P<sends>ms|mcd|out))", detail)
    return [CoreStall(_KINDS[name], writes=bool(port["sends"]) if port else None)]


def _picoseconds(before: str, text: str) -> float | None:
    found = re.search(before + _TIME, text)
    return float(found[1]) * PICOSECONDS[found[2]] if found else None
