"""What can be shown on the host's clock, as named rows of intervals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from aieprof.analysis.kernel_calls import is_kernel_call
from aieprof.analysis.wall.figures import WallTime
from aieprof.profile.event_runs import Cycles
from aieprof.profile.host import Intervals, union
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls


class Lane(NamedTuple):
    side: str
    """`Host`, `PL` or `Array`."""
    title: str
    activity: str
    """What an interval on it stands for, such as `stalled`."""
    intervals: Intervals


def host_lanes(wall: WallTime) -> Iterator[Lane]:
    """All that the host recorded beside its calls."""
    run = wall.run
    lanes = [Lane("Host", f"buffer {m.direction}s", "moving", m.intervals) for m in run.moves]
    lanes += [
        Lane("Host", "kernel enqueues", "running", run.enqueues),
        Lane("Host", "user ranges", "marked", run.ranges),
        Lane("Host", "markers", "marked", run.markers),
    ]
    return (lane for lane in lanes if len(lane.intervals))


def pl_lanes(wall: WallTime) -> Iterator[Lane]:
    """Compute units first. Whether they may stand beside the host is `wall.pl_alignment`."""
    for monitor in sorted(wall.run.monitors, key=lambda each: each.kind != "unit"):
        for activity, intervals in monitor.rows.items():
            yield Lane("PL", f"{monitor.name} {activity}", activity, intervals)


def launch_origins_ns(wall: WallTime, profile: Profile) -> dict[int, float]:
    """The host's time at cycle 0 of each launch. Empty unless the array is aligned."""
    fit = wall.timer_fit
    if not (fit and wall.array_alignment and wall.array_alignment.aligned):
        return {}
    return {trace.launch: fit.host_ns(trace.timer_origin or 0) for trace in profile.traces}


def array_lanes(wall: WallTime, profile: Profile, calls: Sequence[Calls]) -> Iterator[Lane]:
    """When the array was traced, and when each core was in a kernel."""
    origins = launch_origins_ns(wall, profile)
    if not (origins and wall.timer_fit):
        return
    cycle_ns = 1000 / wall.timer_fit.mhz

    def placed(launch: int, start: Cycles, end: Cycles) -> Intervals:
        times = (np.rint(origins[launch] + each * cycle_ns) for each in (start, end))
        return Intervals(*(each.astype(np.int64) for each in times))

    traced = (placed(t.launch, np.array([t.start]), np.array([t.end])) for t in profile.traces)
    yield Lane("Array", "traced", "active", union(traced))
    by_tile: dict[str, list[Intervals]] = {}
    for own in sorted(calls, key=lambda each: each.tile):
        if own.launch in origins:
            kept = is_kernel_call(own)
            intervals = placed(own.launch, own.start[kept], own.end[kept])
            by_tile.setdefault(f"kernels on {own.tile}", []).append(intervals)
    yield from (Lane("Array", title, "running", union(own)) for title, own in by_tile.items())
