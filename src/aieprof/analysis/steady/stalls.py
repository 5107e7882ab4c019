"""`Stalls`: the stalls that were traced on one core in one launch, summed over spans of time."""

from collections import Counter, defaultdict
from collections.abc import Collection, KeysView, Sequence

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_EVENTS, SHARE_KEYS
from aieprof.profile.event_runs import Cycles, EventRuns
from aieprof.profile.traces import Trace


class Stalls:
    """Spans are given as their starts and their ends, in order."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = {
            SHARE_KEYS[event]: trace
            for trace in reversed(traces)
            for event in ANY_STALL_EVENTS
            if trace.mask_of(event)
        }
        self._gaps = [gap for trace in traces for gap in trace.gaps]
        self._waits = next((key for key in ("lock_stall", "stall") if key in self._traces), None)

    @property
    def kinds(self) -> KeysView[str]:
        """The keys of the stalls that were traced."""
        return self._traces.keys()

    @property
    def shows_lock_waits(self) -> bool:
        return self._waits is not None

    def cycles(self, keys: Collection[str], starts: Cycles, ends: Cycles) -> Cycles:
        """For each span, the cycles with any of these stalls that was traced."""
        cycles: Cycles = self.cycles_by_kinds([keys], starts, ends)[0]
        return cycles

    def cycles_by_kinds(
        self, kinds: Sequence[Collection[str]], starts: Cycles, ends: Cycles
    ) -> Cycles:
        """A row of `cycles` for each set of keys, from one pass over each trace."""
        masks: dict[Trace, Counter[int]] = defaultdict(Counter)
        for row, keys in enumerate(kinds):
            for key in self.kinds & ({"stall"} if "stall" in keys else keys):
                trace = self._traces[key]
                masks[trace][row] |= trace.mask_of(SHARE_EVENTS[key])
        total = np.zeros((len(kinds), len(starts)), np.int64)
        for trace, by_row in masks.items():
            total[list(by_row)] += trace.runs.cycles_within(list(by_row.values()), starts, ends)
        return total

    def lock_waits(self, starts: Cycles, ends: Cycles) -> Cycles:
        """For each span, the cycles of lock stalls or, failing those, of any stall."""
        return self.cycles([self._waits] if self._waits else [], starts, ends)

    def lock_spans(self, start: int, end: int) -> tuple[Cycles, Cycles]:
        """The starts and ends of those stalls. On hardware, even a free lock gives one cycle."""
        if self._waits is None:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        runs, slot = self._slot_of(self._waits)
        return runs.window(start, end).spans(slot)

    def lost(self, starts: Cycles, ends: Cycles) -> NDArray[np.bool_]:
        """For each span, whether the trace lost events in it."""
        gap_starts, gap_ends = np.sort(np.array(self._gaps, np.int64).reshape(-1, 2).T)
        return np.asarray(gap_starts.searchsorted(ends, "right") != gap_ends.searchsorted(starts))

    def work_between(self, starts: Cycles, ends: Cycles) -> NDArray[np.float64]:
        """For each span between calls, the cycles without a wait. NaN where that is not known."""
        if self._waits is None or not len(starts):
            return np.full(len(starts), np.nan)
        work = ends - starts
        earliest, latest = np.minimum.accumulate(starts[::-1])[::-1], np.maximum.accumulate(ends)
        runs, slot = self._slot_of(self._waits)
        # With a cycle to spare, no wait that the window cuts looks like a free lock.
        window = runs.window(int(earliest[0]) - 1, int(latest[-1]) + 1)
        for begun, ended in window.span_batches(slot):
            near = slice(latest.searchsorted(begun[0]), earliest.searchsorted(ended[-1]))
            waited = np.where(ended - begun > 1, ended - begun, 0)
            work[near] -= _before(ends[near], ended, waited) - _before(starts[near], ended, waited)
        return np.where(self.lost(starts, ends) | (ends < starts), np.nan, work)

    def _slot_of(self, key: str) -> tuple[EventRuns, int]:
        trace = self._traces[key]
        return trace.runs, trace.mask_of(SHARE_EVENTS[key]).bit_length() - 1


def _before(times: Cycles, ends: Cycles, lengths: Cycles) -> Cycles:
    """For each time, the cycles before it of the spans that have these ends and lengths."""
    own = ends[:-1].searchsorted(times)
    cycles: Cycles = lengths.cumsum()[own] - np.clip(ends[own] - times, 0, lengths[own])
    return cycles
