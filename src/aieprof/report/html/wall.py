"""The wall time: its split as a bar, a timeline on the host's clock, and its tables.

The timeline is drawn here, in a fixed number of steps, so its size does not grow with the trace.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis
from aieprof.analysis.wall.figures import WallTime
from aieprof.analysis.wall.lanes import Lane, array_lanes, host_lanes, pl_lanes
from aieprof.analysis.wall.split import Role
from aieprof.analysis.wall.verdict import device_sentence
from aieprof.analysis.wall.wording import in_ms
from aieprof.profile.host import NS_PER_MS, Intervals, union
from aieprof.report.wall_tables import WallTable, wall_tables

STEPS = 600
MOST_LANES = 32
MOST_ROWS = 200

_SHADES = (0.45, 0.7, 1.0)
"""By the third of a step that is covered."""
_WORTH_A_CLOSER_LOOK = 0.5
_COLOURS = {
    Role.SET_UP: "active",
    Role.SYNCS: "transfer",
    Role.LAUNCHES: "cascade_stall",
    Role.WAITS: "lock_stall",
    Role.OTHER: "blocked",
    Role.PROFILER: "stream_stall",
    Role.OUTSIDE: "wrapper",
    "before the trace": "active",
    "first input": "transfer",
    "kernels": "function",
    "traced": "function",
    "last output": "vector",
    "after the last whole call": "vector",
    "rest": "wrapper",
    "moving": "transfer",
    "marked": "event",
    "running": "function",
    "active": "vector",
    "stalled": "memory_stall",
    "starved": "blocked",
    "read": "transfer",
    "write": "transfer",
}


class DrawnLane(NamedTuple):
    side: str
    title: str
    colour: str
    paths: dict[float, str]
    """SVG path data, by opacity."""


class Strip(NamedTuple):
    """One stretch of the host's clock."""

    title: str
    start: str
    length: str
    lanes: list[DrawnLane]


@dataclass(frozen=True)
class WallView:
    lead: str
    tables: list[WallTable]
    strips: list[Strip]
    lanes_left_out: int
    errors: list[str]
    """How exactly the PL and the array lie on the strips."""
    colours = _COLOURS
    steps = STEPS
    most_rows = MOST_ROWS


def wall_view(analysis: Analysis, wall: WallTime) -> WallView | None:
    tables = wall_tables(wall, analysis.profile.clock)
    if not tables:
        return None
    lanes = _lanes(analysis, wall)
    shown = [lane._replace(intervals=union([lane.intervals])) for lane in lanes[:MOST_LANES]]
    strips = [_strip(title, first, last, shown) for title, first, last in _windows(wall, shown)]
    lead = "" if analysis.verdict.basis is Basis.HOST else device_sentence(wall)
    alignments = filter(None, (wall.pl_alignment, wall.array_alignment))
    errors = [each.reason for each in alignments if each.aligned]
    return WallView(lead, tables, strips, len(lanes) - len(shown), errors)


def _lanes(analysis: Analysis, wall: WallTime) -> list[Lane]:
    host = wall.host
    if host is None:
        return list(pl_lanes(wall))
    roles = (role for role in Role if role is not Role.OUTSIDE)
    lanes = [Lane("Host", role.value, role.value, host.time_in(role)) for role in roles]
    lanes += host_lanes(wall)
    lanes += list(array_lanes(wall, analysis.profile, analysis.calls))[: MOST_LANES // 3]
    if wall.pl_alignment and wall.pl_alignment.aligned:
        lanes += pl_lanes(wall)
    return [lane for lane in lanes if len(lane.intervals)]


def _windows(wall: WallTime, lanes: Sequence[Lane]) -> Iterator[tuple[str, int, int]]:
    if not lanes:
        return
    first = min(int(lane.intervals.start[0]) for lane in lanes)
    last = max(int(lane.intervals.end[-1]) for lane in lanes)
    yield "The whole run" if wall.host else "The PL, on its own clock", first, last
    if wall.work:
        start, end = wall.work.window
        if end - start < _WORTH_A_CLOSER_LOOK * (last - first):
            opener = "launch" if len(wall.work.launches) else "wait"
            yield f"From the first {opener} to the last wait", start, end


def _strip(title: str, first: int, last: int, lanes: Sequence[Lane]) -> Strip:
    edges = np.linspace(first, max(last, first + STEPS), STEPS + 1).astype(np.int64)
    drawn = [
        DrawnLane(lane.side, lane.title, _COLOURS[lane.activity], _paths(lane.intervals, edges))
        for lane in lanes
    ]
    start, length = f"{first / NS_PER_MS:,.3f} ms", in_ms((last - first) / NS_PER_MS)
    return Strip(title, start, length, [lane for lane in drawn if lane.paths])


def _paths(intervals: Intervals, edges: np.ndarray) -> dict[float, str]:
    covered = intervals.time_within(edges[:-1], edges[1:]) / np.diff(edges)
    shade = np.ceil(covered * len(_SHADES))
    # A marker covers no time, and still shows.
    shade[np.histogram(intervals.start[intervals.lengths == 0], edges)[0] > 0] = len(_SHADES)
    paths = {}
    for level, opacity in enumerate(_SHADES, 1):
        changes = np.flatnonzero(np.diff(shade == level, prepend=False, append=False))
        if len(changes):
            paths[opacity] = "".join(f"M{a} 0H{b}V1H{a}z" for a, b in changes.reshape(-1, 2))
    return paths
