"""The regions from `event0()` to `event1()` in traces of cores, as calls."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.unit_launches import JoinedTraces
from aieprof.profile.event_runs import Cycles
from aieprof.profile.run_arrays import NO_RUNS, RunArrays
from aieprof.profile.traces import Calls, Function, Trace

REGION = Function("event0..event1")
OPENING, CLOSING = "INSTR_EVENT_0", "INSTR_EVENT_1"

_FUNCTIONS = (REGION,)


class Regions(NamedTuple):
    """Of one launch."""

    calls: Calls
    markers: int
    strays: int
    """How many markers no cut end or gap explains."""
    left_open: int | None
    """The cycle of the last marker, if that only opens a region."""


def regions_of(launches: JoinedTraces, opening: int, closing: int) -> Iterator[Regions]:
    """For each of the launches, which all have their markers in the slots of these masks."""
    pairs, traces = _Pairs(launches, opening, closing), launches.traces
    start, end = pairs.joined()
    stops = np.cumsum(pairs.paired).tolist()
    columns = (pairs.paired, pairs.markers, pairs.cut_ends, pairs.is_open, pairs.last_marker)
    for trace, stop, paired, markers, cut_ends, is_open, last_marker in zip(
        traces, stops, *(column.tolist() for column in columns), strict=True
    ):
        starts, ends = start[stop - paired : stop], end[stop - paired : stop]
        if trace.gaps:
            starts, ends = _outside_gaps(starts, ends, trace)
        function, parent = _same_for_all(len(starts))
        calls = Calls(
            trace.tile,
            _FUNCTIONS,
            function,
            starts,
            ends,
            parent,
            trace.launch,
            trace.pass_index,
        )
        strays = max(markers - 2 * paired - cut_ends - 2 * len(trace.gaps), 0)
        yield Regions(calls, markers, strays, last_marker if is_open else None)


@lru_cache
def _same_for_all(regions: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Every region is of function 0 and has no caller, which takes no memory to say."""
    return np.broadcast_to(np.int32(0), regions), np.broadcast_to(np.int32(-1), regions)


class _Pairs:
    """Pairs the markers a batch at a time. The public columns have an entry for each launch."""

    def __init__(self, launches: JoinedTraces, opening: int, closing: int) -> None:
        traces = launches.traces
        self.paired, self.markers, self.last_marker = np.zeros((3, len(traces)), np.int64)
        self.is_open, self._first_closes, self._last_opens = np.zeros((3, len(traces)), bool)
        self._launches = launches
        self._opening, self._closing = opening, closing
        self._starts, self._ends = [NO_RUNS.time], [NO_RUNS.time]
        carried = NO_RUNS
        for batch in self._launches.runs.batches(self._opening | self._closing):
            self._add(RunArrays.joined([carried, batch]), len(carried))
            carried = batch[-1:]

    @property
    def cut_ends(self) -> Cycles:
        """The markers whose partners lie before the launch's start or after its end."""
        return self._first_closes.astype(np.int64) + self._last_opens

    def joined(self) -> tuple[Cycles, Cycles]:
        """The starts and the ends of all launches' regions, each on its own launch's axis."""
        self._starts = [np.concatenate(self._starts)]
        self._ends = [np.concatenate(self._ends)]
        return self._starts[0], self._ends[0]

    def _add(self, markers: RunArrays, carried: int) -> None:
        """The first `carried` were the last of the batch before, and only await their partners."""
        opens, closes = markers.hits(self._opening), markers.hits(self._closing)
        launch = self._launches.launch_at(markers.time)
        times = markers.later_by(-self._launches.shifts[launch])
        same = launch[1:] == launch[:-1]
        # A run of repeated markers opens with its last and closes with its first.
        paired = (opens[:-1] & closes[1:] & same).nonzero()[0]
        self._starts.append(times[paired].lasts())
        self._ends.append(times.time[paired + 1])
        np.add.at(self.paired, launch[paired], 1)
        counts = markers.count * (opens.astype(np.int64) + closes)
        np.add.at(self.markers, launch[carried:], counts[carried:])

        firsts = np.concatenate([[not carried], ~same]).nonzero()[0]
        lasts = np.concatenate([~same, [True]]).nonzero()[0]
        self._first_closes[launch[firsts]] = closes[firsts]
        self._last_opens[launch[lasts]] = opens[lasts]
        self.is_open[launch[lasts]] = opens[lasts] & ~closes[lasts]
        self.last_marker[launch[lasts]] = times[lasts].lasts()


def _outside_gaps(start: Cycles, end: Cycles, trace: Trace) -> tuple[Cycles, Cycles]:
    gap_starts, gap_ends = np.array(sorted(trace.gaps)).T
    whole = gap_starts.searchsorted(end, "right") == gap_ends.searchsorted(start, "right")
    return start[whole], end[whole]
