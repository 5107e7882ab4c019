"""The two timed spans of an interface tile, and whether they were ever stopped."""

import numpy as np

from aieprof.profile.counters import LATENCY, Counter

_RUNNING = 0.98
"""Of the last interval. A stopwatch that grew by this much was still running."""
_JITTER_SAMPLES = 5
"""A latency that goes up and down over so many last samples has not stopped."""


def stopped_value(counter: Counter) -> int | None:
    """The cycles that it timed, or None if it never started or never stopped."""
    if not counter.total:
        return None
    steps = np.diff(counter.values[-_JITTER_SAMPLES:])
    if counter.timer is not None and len(steps):
        interval = counter.timer[-1] - counter.timer[-2]
        # It may have started and stopped within the only interval that it moved in.
        if steps[-1] >= _RUNNING * interval > 0 and counter.values[-2]:
            return None
    # While both counters of a latency run, XRT reports the varying delay between its two reads.
    jitters = counter.event == LATENCY and steps.all() and (steps < 0).any() and (steps > 0).any()
    return None if jitters and len(steps) == _JITTER_SAMPLES - 1 else counter.total
