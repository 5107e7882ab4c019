"""Turns raw readings into values and times that only grow."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import COUNTER_MODULUS
from aieprof.profile.event_runs import Cycles

_READ_SKEW_CYCLES = 1 << 26
"""How far apart a counter and its timer may be read: 50 ms, for a host thread that was paused."""


class Fault(Enum):
    TIMER_GLITCH = "timer-glitch"
    TIMER_RESET = "timer-reset"
    UNSAFE_INTERVAL = "unsafe-interval"
    COUNTER_RESET = "counter-reset"
    NO_TIMER = "no-timer"


def mend_timer(
    timer: Cycles, host_ms: NDArray[np.float64], cycles_per_ms: float
) -> tuple[Cycles, set[Fault]]:
    """The timer without false readings and resets, both judged by the host's timestamps."""
    steps = np.diff(timer)
    if not ((steps < 0) | (steps >= COUNTER_MODULUS)).any():
        return timer, set()
    faults = set()
    expected = np.diff(np.nan_to_num(host_ms).clip(0, 1e12)).clip(0) * cycles_per_ms
    # The driver reads the low word and then the high word, with no retry if it carried between.
    excess = np.concatenate([[0], np.cumsum(np.rint((steps - expected) / COUNTER_MODULUS))])
    neighbours = np.pad(excess, 1, mode="reflect")
    glitches = (excess == neighbours[:-2] + 1) & (excess == neighbours[2:] + 1)
    if glitches.any():
        faults.add(Fault.TIMER_GLITCH)
        timer = timer - glitches * COUNTER_MODULUS
        steps = np.diff(timer)
    if (resets := steps < 0).any():
        faults.add(Fault.TIMER_RESET)
        # A reading that was merely too low comes back with a step that is too large.
        resets[1:] |= resets[:-1]
        steps[resets] = expected[resets]
        timer = timer[0] + np.concatenate([[0], np.cumsum(steps)])
    return timer, faults


def unwrap(values: Cycles, timer: Cycles | None) -> tuple[Cycles, set[Fault]]:
    """Cumulative counts. A counter adds at most one a cycle, which tells a wrap from a reset."""
    faults = set()
    steps = np.diff(values)
    cycles = np.full(len(steps), COUNTER_MODULUS - 1) if timer is None else np.diff(timer)
    if (cycles >= COUNTER_MODULUS).any():
        faults.add(Fault.UNSAFE_INTERVAL)
    if not (steps < 0).any():
        return values, faults
    steps %= COUNTER_MODULUS
    resets = np.flatnonzero((values[1:] < values[:-1]) & (steps > cycles + _READ_SKEW_CYCLES))
    if len(resets):
        faults.add(Fault.COUNTER_RESET)
        steps[resets] = values[resets + 1]
        _bridge_false_readings(values, steps, resets)
    return values[0] + np.concatenate([[0], np.cumsum(steps)]), faults


def _bridge_false_readings(values: Cycles, steps: Cycles, drops: NDArray[np.intp]) -> None:
    """Where the count goes on from its old level, one reading was wrong and nothing was reset."""
    for drop in drops.tolist():
        for first in (drop, drop - 1):
            if 0 <= first < len(steps) - 1 and values[first + 2] >= values[first] > 0:
                steps[first : first + 2] = 0, values[first + 2] - values[first]
                break
