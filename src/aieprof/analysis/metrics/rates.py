"""Counts per cycle: over a whole capture, and while a counter moved."""

import numpy as np

from aieprof.profile.counters import STOPWATCHES, Counter

RESOLVED_INTERVALS = 3
"""Activity over fewer sampling intervals has no whole interval between its two ends."""
ABOVE_PEAK = 1.05
"""Of a peak rate. A counter and its timer are read one after the other, which explains less."""


def moving_intervals(counter: Counter) -> int:
    """The sampling intervals from the counter's first change to its last."""
    moved = np.flatnonzero(np.diff(counter.values))
    return int(moved[-1] - moved[0]) + 1 if len(moved) else 0


def overall_rate(counter: Counter) -> float | None:
    """Per cycle, first sample to last. None if all was counted before the first sample."""
    growth = counter.total - int(counter.values[0])
    if not counter.elapsed_cycles or (counter.total and not growth):
        return None
    return growth / counter.elapsed_cycles


def impossible_rate(counter: Counter) -> float | None:
    """`overall_rate` if it is clearly more than one a cycle, which no counter can count."""
    rate = None if counter.event in STOPWATCHES else overall_rate(counter)
    return rate if rate and rate > ABOVE_PEAK else None


def rate_while_moving(counter: Counter) -> float | None:
    """Per cycle, from the first count to the last, pauses between them included.

    The intervals in which counting began and ended are partly idle. Each is given the time that
    its counts take at the rate of the intervals between them, or its whole length if that is less.
    """
    steps = np.diff(counter.values)
    moved = np.flatnonzero(steps)
    if counter.timer is None or not len(moved):
        return None
    span = slice(moved[0], moved[-1] + 1)
    counts, cycles = steps[span], np.diff(counter.timer)[span].astype(np.float64)
    if inner := counts[1:-1].sum():
        ends = [0, -1]
        cycles[ends] = np.minimum(cycles[ends], counts[ends] * (cycles[1:-1].sum() / inner))
    return float(counts.sum() / cycles.sum()) if cycles.sum() else None
