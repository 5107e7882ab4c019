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
from aieprof.report.html.table import Cell, text_table, with_colour
from aieprof.report.json_rows import Json
from aieprof.report.wall_tables import WallTable, wall_tables

STEPS = 600
MOST_LANES = 32

_HEIGHT = 16
"""Of a lane. A step is as high as the share of it that is covered."""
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
    path: str
    """SVG path data."""


class Strip(NamedTuple):
    """One stretch of the host's clock."""

    title: str
    start: str
    length: str
    lanes: list[DrawnLane]


class WallPart(NamedTuple):
    source: WallTable
    parts: list[tuple[str, float, str]]
    """Each one's name, time and colour."""
    table: Json | None


@dataclass(frozen=True)
class WallView:
    lead: str
    blocks: list[WallPart]
    strips: list[Strip]
    lanes_left_out: int
    errors: list[str]
    """How exactly the PL and the array lie on the strips."""
    steps, height = STEPS, _HEIGHT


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
    return WallView(lead, list(map(_block, tables)), strips, len(lanes) - len(shown), errors)


def _block(table: WallTable) -> WallPart:
    rows: Sequence[Sequence[Cell]] = table.rows
    if table.parts:
        rows = [with_colour(row, _COLOURS[row[0]]) for row in table.rows]
    return WallPart(
        table,
        [(part.name, part.ms, _COLOURS[part.name]) for part in table.parts],
        text_table(table.title, table.header, rows, table.names),
    )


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
        DrawnLane(lane.side, lane.title, _COLOURS[lane.activity], _path(lane.intervals, edges))
        for lane in lanes
    ]
    start, length = f"{first / NS_PER_MS:,.3f} ms", in_ms((last - first) / NS_PER_MS)
    return Strip(title, start, length, [lane for lane in drawn if lane.path])


def _path(intervals: Intervals, edges: np.ndarray) -> str:
    """The outline of the steps' heights; empty if nothing happened between the edges."""
    covered = intervals.time_within(edges[:-1], edges[1:]) / np.diff(edges)
    heights = np.where(covered > 0, np.maximum(np.round(covered * _HEIGHT), 2), 0).astype(int)
    # A marker covers no time, and still shows.
    heights[np.histogram(intervals.start[intervals.lengths == 0], edges)[0] > 0] = _HEIGHT
    heights = np.append(heights, 0)
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    steps = "".join(f"H{step}V{_HEIGHT - heights[step]}" for step in changes)
    return steps and f"M0 {_HEIGHT}{steps}z"
