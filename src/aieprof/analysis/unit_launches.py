"""Each unit's launches, and laying them end to end, so that many short ones cost as one long."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter

import numpy as np

from aieprof.profile.event_runs import Cycles, EventRuns
from aieprof.profile.traces import Trace


def by_unit(traces: Iterable[Trace]) -> Iterator[list[Trace]]:
    """The launches that have the same tile, module, pass and slots, in their order."""
    units: dict[tuple[object, ...], list[Trace]] = defaultdict(list)
    for unit, launches in groupby(traces, attrgetter("tile", "module", "pass_index")):
        units[unit] += launches
    for own in units.values():
        yield from (list(alike) for _, alike in groupby(own, attrgetter("slots")))


def end_to_end(extents: Sequence[tuple[int, int]]) -> list[int]:
    """For each start and end, the shift that puts it after the one before. The first is 0."""
    lengths = (last + 1 - first for first, last in extents)
    starts = accumulate(lengths, initial=extents[0][0])
    return [start - first for start, (first, _) in zip(starts, extents, strict=False)]


class JoinedTraces:
    """Traces on one axis, each after the one before."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        extents = [trace.runs.reach for trace in traces]
        shifts = end_to_end(extents)
        self.runs = EventRuns.joined((trace.runs for trace in traces), shifts)
        self.shifts: Cycles = np.array(shifts, np.int64)
        self._starts, self._ends = np.array(extents).T + self.shifts

    def placed(self, owners: Sequence[Trace], cycles: Cycles) -> Cycles:
        """Each trace's cycle on the common axis, moved to where it meets no other trace's runs."""
        number = {trace: index for index, trace in enumerate(self.traces)}
        own = np.array([number[trace] for trace in owners])
        placed: Cycles = np.clip(cycles + self.shifts[own], self._starts[own], self._ends[own])
        return placed

    def launch_at(self, cycles: Cycles) -> Cycles:
        """For each cycle of the joined runs, the index of the trace that it belongs to."""
        launches: Cycles = self._starts.searchsorted(cycles, "right") - 1
        return launches
