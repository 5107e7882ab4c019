"""`Stalls`: the stalls that were traced on one core in one launch, summed over spans of time."""

from collections.abc import Collection, KeysView, Sequence

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_EVENTS, SHARE_KEYS
from aieprof.profile.event_runs import Cycles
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
        gaps = sorted({gap for trace in traces for gap in trace.gaps})
        self._gap_starts, self._gap_ends = np.array(gaps, np.int64).reshape(-1, 2).T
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
        masks: dict[Trace, int] = {}
        wanted = {"stall"} if "stall" in keys else keys
        for key in self.kinds & wanted:
            trace = self._traces[key]
            masks[trace] = masks.get(trace, 0) | trace.mask_of(SHARE_EVENTS[key])
        total = np.zeros(len(starts), np.int64)
        for trace, mask in masks.items():
            total += trace.runs.cycles_within([mask], starts, ends)[0]
        return total

    def lock_waits(self, starts: Cycles, ends: Cycles) -> Cycles:
        """For each span, the cycles of lock stalls or, failing those, of any stall."""
        return self.cycles([self._waits] if self._waits else [], starts, ends)

    def lock_spans(self, start: int, end: int) -> tuple[Cycles, Cycles]:
        """The starts and ends of those stalls. On hardware, even a free lock gives one cycle."""
        if self._waits is None:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        trace = self._traces[self._waits]
        slot = trace.mask_of(SHARE_EVENTS[self._waits]).bit_length() - 1
        return trace.runs.window(start, end).spans(slot)

    def lost(self, starts: Cycles, ends: Cycles) -> NDArray[np.bool_]:
        """For each span, whether the trace lost events in it."""
        begun = self._gap_starts.searchsorted(ends, "right")
        return np.asarray(begun != np.sort(self._gap_ends).searchsorted(starts))

    def work_between(self, starts: Cycles, ends: Cycles) -> NDArray[np.float64]:
        """For each span between calls, the cycles without a wait. NaN where that is not known."""
        if self._waits is None or not len(starts):
            return np.full(len(starts), np.nan)
        begun, ended = self.lock_spans(int(starts[0]), int(ends[-1]))
        free_locks = begun[ended - begun == 1]
        work = ends - starts - self.lock_waits(starts, ends)
        work += free_locks.searchsorted(ends) - free_locks.searchsorted(starts)
        return np.where(self.lost(starts, ends) | (ends < starts), np.nan, work)
