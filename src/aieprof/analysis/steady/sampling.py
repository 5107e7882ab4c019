"""Which sampling intervals of one pass of counters hold the run, and which its steady state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.rows import ANY_STALL_EVENTS
from aieprof.analysis.steady.window import steady_time
from aieprof.profile.counters import STOPWATCHES, Counter
from aieprof.profile.event_runs import Cycles

NEVER_PAUSING = 0.97
"""A counter and its timer are read one after the other, so a constant level may count less."""
_WORK = ("INSTR_", "PROGRAM_FLOW", "RUNNING", "TLAST", "FINISHED_BD")
"""Parts of the names of events that fire only while the design does work."""
_FEWEST_INTERVALS = 5
"""With fewer, warm-up and drain cannot be left out."""
_LONG_PAUSE = 0.25
"""Of the time from first work to last. It parts two runs, of which the longer is used."""


class _Intervals(NamedTuple):
    """For each counter, its counts and its cycles in each interval of the run."""

    counters: list[Counter]
    counts: Cycles
    cycles: Cycles


def run_cycles(counters: Sequence[Counter]) -> int | None:
    """The length of the pass's run, less its partly idle ends. None if nothing moved."""
    run = _run(counters)
    if run is None:
        return None
    cycles = run.cycles[0]
    return int((cycles[1:-1] if len(cycles) > 2 else cycles).sum())


def steady_rates(counters: Sequence[Counter]) -> tuple[dict[Counter, float], int]:
    """Each counter's counts per cycle, and over how many cycles. Empty with too few samples."""
    run = _run(counters)
    if run is None or (intervals := run.cycles.shape[1]) < _FEWEST_INTERVALS:
        return {}, 0
    part = steady_time(intervals)
    counts, cycles = run.counts[:, part], run.cycles[:, part]
    weights = _slope_weights(cycles.shape[1])
    rates = (counts @ weights) / (cycles @ weights)
    return dict(zip(run.counters, rates.tolist(), strict=True)), int(cycles[0].sum())


def _slope_weights(intervals: int) -> Cycles:
    """The weights that give the least-squares slope of a counter's samples.

    The difference of the first and last would be off by any burst that the window's ends cut.
    """
    number = np.arange(1, intervals + 1)
    return number * number[::-1]


def _run(counters: Sequence[Counter]) -> _Intervals | None:
    samples = max(len(counter.values) for counter in counters)
    timers = {
        each: each.timer
        for each in counters
        if each.timer is not None and len(each.timer) == samples and each.event not in STOPWATCHES
    }
    if not timers:
        return None
    values: Cycles = np.stack([counter.values for counter in timers])
    counts = np.diff(values)
    cycles = np.diff(np.stack(list(timers.values()))).clip(1)
    busy = np.flatnonzero(_working(_Intervals(list(timers), counts, cycles)))
    if not len(busy):
        return None
    pauses = np.flatnonzero(np.diff(busy) > 1 + _LONG_PAUSE * (busy[-1] - busy[0]))
    longest = max(np.split(busy, pauses + 1), key=len)
    run = slice(longest[0], longest[-1] + 1)
    return _Intervals(list(timers), counts[:, run], cycles[:, run])


def _working(intervals: _Intervals) -> NDArray[np.bool_]:
    """For each interval, whether the design worked. A core that only waits stalls throughout."""
    counters, counts, cycles = intervals
    work = np.array([any(part in counter.event for part in _WORK) for counter in counters])
    stalls = np.array([counter.event in ANY_STALL_EVENTS for counter in counters])
    partly = (counts > 0) & (counts < NEVER_PAUSING * cycles)
    telling = counts[work].any(axis=0) | partly[stalls].any(axis=0)
    working = np.asarray(telling if telling.any() else partly.any(axis=0))
    active = np.array([counter.event == "ACTIVE" for counter in counters])
    if active.any() and stalls.any():
        # A scalar kernel that never waits moves none of the counters above.
        working |= counts[stalls].sum(axis=0) < NEVER_PAUSING * counts[active].sum(axis=0)
    return working
