"""Cores and launches laid end to end on one axis, so that many small ones are measured as one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.stalls import Stalls
from aieprof.analysis.unit_launches import end_to_end
from aieprof.profile.event_runs import Cycles, EventRuns

CALLS_AT_ONCE = 1 << 16

Spans = tuple[Cycles, Cycles]
"""Starts and ends."""
_Values = TypeVar("_Values", bound=NDArray[Any])


class CoreBatch:
    """Cores whose traces have the same slots."""

    def __init__(self, cores: Sequence[CoreTrace]) -> None:
        self.cores = cores
        self.shifts = end_to_end(_extents(cores))
        """What is added to each core's cycles."""

    @cached_property
    def gaps(self) -> dict[int, list[tuple[int, int]]]:
        """By the index of each core that lost data, where it did."""
        gaps: dict[int, list[tuple[int, int]]] = {}
        for index, (core, shift) in enumerate(zip(self.cores, self.shifts, strict=True)):
            for trace in core.traces:
                for start, end in trace.gaps:
                    gaps.setdefault(index, []).append((start + shift, end + shift))
        return gaps

    def runs(self, unit: int) -> EventRuns:
        """Those of each core's trace with this index."""
        return EventRuns.joined((core.traces[unit].runs for core in self.cores), self.shifts)

    def stalls(self) -> Stalls:
        gaps = tuple(gap for own in self.gaps.values() for gap in own)
        units = enumerate(self.cores[0].traces)
        return Stalls([replace(trace, runs=self.runs(unit), gaps=gaps) for unit, trace in units])

    def joined(self, cycles: Sequence[Cycles]) -> Cycles:
        """Some cycles of each core, on the common axis."""
        joined: Cycles = np.concatenate(cycles) + np.repeat(self.shifts, list(map(len, cycles)))
        return joined


def batches(cores: Sequence[CoreTrace]) -> Iterator[CoreBatch]:
    """Neighbours whose traces have the same slots: one with many calls, or several with few."""
    by_tile = sorted(cores, key=lambda core: core.calls.tile)
    for _, alike in groupby(by_tile, lambda core: [trace.slots for trace in core.traces]):
        batch: list[CoreTrace] = []
        calls = 0
        for core in alike:
            calls += (own := len(core.calls.start))
            if batch and calls > CALLS_AT_ONCE:
                yield CoreBatch(batch)
                batch, calls = [], own
            batch.append(core)
        yield CoreBatch(batch)


def stalls_over(
    spans: dict[CoreTrace, Spans], measure: Callable[[Stalls, Cycles, Cycles], _Values]
) -> dict[CoreTrace, _Values]:
    """What `measure` gives for each core's spans, which must lie among its calls.

    The values' last axis is that of the spans.
    """
    found: dict[CoreTrace, Any] = {}
    for batch in batches(list(spans)):
        starts, ends = zip(*map(spans.__getitem__, batch.cores), strict=True)
        values = measure(batch.stalls(), batch.joined(starts), batch.joined(ends))
        bounds = pairwise(np.cumsum([0, *map(len, starts)]).tolist())
        for core, (first, stop) in zip(batch.cores, bounds, strict=True):
            found[core] = values[..., first:stop]
    return found


def _extents(cores: Sequence[CoreTrace]) -> list[tuple[int, int]]:
    """For each core, cycles between which its calls and its traces' runs and gaps lie."""
    every = [core.calls.end for core in cores]
    ends = every[0] if len(every) == 1 else np.concatenate(every)
    firsts = np.cumsum([0, *map(len, every[:-1])])
    extents = []
    for core, last in zip(cores, np.maximum.reduceat(ends, firsts).tolist(), strict=True):
        first = core.calls.start.item(0)
        for trace in core.traces:
            for start, end in (trace.runs.reach, *trace.gaps):
                first = start if start < first else first
                last = end if end > last else last
        extents.append((first, last))
    return extents
