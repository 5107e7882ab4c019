"""Puts the host, the PL and the array on one timeline, as far as their clocks can be aligned."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.wall.figures import WallTime, measure_wall
from aieprof.analysis.wall.lanes import Lane, host_lanes, launch_origins_ns, pl_lanes
from aieprof.errors import AieprofError
from aieprof.notices import Notice
from aieprof.profile.host import Intervals, NamedIntervals
from aieprof.profile.profile import Clock, Profile
from aieprof.report.timeline.tracks import (
    Batch,
    Group,
    Timeline,
    Track,
    TrackKind,
    build_timeline,
    one_batch,
)

MOST_LEVELS = 64
"""Tracks for one row of overlapping intervals. A burst monitor may have 32 in flight."""


def whole_timeline(profile: Profile) -> Timeline:
    """Array data that cannot be aligned has the timeline to itself, and a notice says why."""
    if not profile.host_runs:
        return build_timeline(profile)
    wall = measure_wall(profile, ())
    groups, notices = _host_and_pl(wall)
    origins = launch_origins_ns(wall, profile)
    if profile.traces or profile.calls or profile.counters:
        array = build_timeline(profile)
        if not groups:
            return array
        if not (origins and wall.timer_fit and wall.array_alignment):
            reason = wall.array_alignment.reason if wall.array_alignment else ""
            message = f"The timeline leaves out the host. {reason} Export the host's files alone."
            left_out = Notice.info("not-on-timeline", message)
            return replace(array, notices=(*array.notices, left_out))
        notices = [*array.notices, *notices, Notice.info("aligned", wall.array_alignment.reason)]
        groups += _placed(array.groups, origins, notices)
        clock = Clock(wall.timer_fit.mhz, "the time stamps")
        return Timeline(tuple(groups), profile.source, clock, tuple(notices), on_host_clock=True)
    if not groups:
        raise AieprofError(
            "There is nothing to put on a timeline: these files have no host or PL event. "
            "`aieprof report` shows what they hold."
        )
    source = profile.source if not profile.has_measurements else None
    return Timeline(tuple(groups), source, None, (*profile.notices, *notices), on_host_clock=True)


def _host_and_pl(wall: WallTime) -> tuple[list[Group], list[Notice]]:
    host = [Lane("Host", "calls", "calling", wall.run.calls), *host_lanes(wall)]
    groups = [_group("Host", TrackKind.HOST, host)]
    notices = list(wall.notices)
    if alignment := wall.pl_alignment:
        if alignment.aligned or not wall.host:
            groups.append(_group("PL", TrackKind.PL, pl_lanes(wall)))
        if alignment.aligned:
            notices.append(Notice.info("aligned", alignment.reason))
        elif wall.host:
            reason = "" if alignment.contradicted else f" {alignment.reason}"
            message = f"The timeline leaves out the PL.{reason} Export its trace alone."
            notices.append(Notice.info("not-on-timeline", message))
    return [group for group in groups if group.tracks], notices


def _placed(
    groups: Iterable[Group], origins: dict[int, float], notices: list[Notice]
) -> list[Group]:
    placed = []
    for group in groups:
        if group.place and group.place.launch in origins:
            placed.append(replace(group, origin_ns=origins[group.place.launch]))
        else:
            message = "The timeline leaves out the counters, which are not on the host's clock."
            if (notice := Notice.info("not-on-timeline", message)) not in notices:
                notices.append(notice)
    return placed


def _group(title: str, kind: TrackKind, lanes: Iterable[Lane]) -> Group:
    return Group(title, None, tuple(track for lane in lanes for track in _tracks(lane, kind)))


def _tracks(lane: Lane, kind: TrackKind) -> Iterator[Track]:
    """Calls of several threads overlap without nesting, which one track cannot show."""
    intervals = lane.intervals
    levels = _levels(intervals)
    for level in np.unique(levels).tolist():
        kept = levels == level
        names: tuple[str, ...] = (lane.title,)
        name = None
        if isinstance(intervals, NamedIntervals):
            names, name = intervals.names, intervals.name[kept].astype(np.int32)
        # A PL with a wrong clock may place an event before the host's first.
        start, end = (np.maximum(each[kept], 0) for each in (intervals.start, intervals.end))
        title = f"{lane.title}, level {level + 1}" if level else lane.title
        yield Track(kind, title, names, len(start), one_batch(Batch(start, end, name)))


def _levels(intervals: Intervals) -> NDArray[np.int64]:
    """For each interval, the lowest level that is free when it starts."""
    levels = []
    free = list(range(MOST_LEVELS))
    taken: list[tuple[int, int]] = []
    for start, end in zip(intervals.start.tolist(), intervals.end.tolist(), strict=True):
        while taken and (taken[0][0] <= start or not free):
            heapq.heappush(free, heapq.heappop(taken)[1])
        levels.append(heapq.heappop(free))
        heapq.heappush(taken, (end, levels[-1]))
    return np.array(levels, np.int64)
