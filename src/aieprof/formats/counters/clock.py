"""Chooses the array's clock among the file's header, the design and the file's own timers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aieprof.formats.counters.header import Header
from aieprof.formats.counters.layout import OWN_DEVICE
from aieprof.formats.counters.series import RawCounter
from aieprof.formats.reading import Context
from aieprof.notices import Notice
from aieprof.profile.profile import Clock

_READ_SKEW_MS = 0.25
"""How far a timestamp is taken to lie from the timer reading in its row."""
_TIMESTAMP_RESOLUTION = 1e-5
"""XRT prints six significant digits."""
_LEAST_ERROR = 0.01
_ROUNDING = 0.001
_SLOWEST_BOARD_MHZ, _FASTEST_BOARD_MHZ = 200, 2000
"""Outside these, the timers are an emulator's, or damaged."""


class TimerRate(NamedTuple):
    """How fast the tiles' timers advance against the host's clock."""

    mhz: float
    error: float
    """As a fraction."""

    def allows(self, clock: Clock) -> bool:
        return abs(clock.mhz / self.mhz - 1) <= 2 * self.error


def find_clock(
    header: Header, series: Sequence[RawCounter], context: Context, notices: list[Notice]
) -> Clock | None:
    """The header's clock, unless the timers refute it. XRT writes a default where it knows none."""
    if context.clock or not header.clock_mhz:
        return context.clock
    stated = Clock(header.clock_mhz, header.path.name)
    design_mhz = context.design and context.design.clock_mhz
    designed = Clock(design_mhz, "the design") if design_mhz else None
    # aieprof derives its own timestamps from the timer.
    rate = None if header.device == OWN_DEVICE else _timer_rate(series)
    chosen, rivals = stated, []
    if designed and not math.isclose(stated.mhz, designed.mhz, rel_tol=_ROUNDING):
        rivals.append(f"the design gives {designed.mhz:g} MHz")
    if rate and not rate.allows(stated):
        rivals.append(f"its timers advance at about {rate.mhz:.0f} MHz")
        if designed and rate.allows(designed):
            chosen = designed
        elif rate.error <= _LEAST_ERROR:
            chosen = Clock(round(rate.mhz), f"the timers in {header.path.name}")
    if rivals:
        message = (
            f"{stated.origin} gives a clock of {stated.mhz:g} MHz, but {' and '.join(rivals)}. "
            f"All times and rates use {chosen.mhz:g} MHz; --clock-mhz overrides it."
        )
        notices.append(Notice.warning("clocks-differ", message))
    return chosen


def _timer_rate(series: Sequence[RawCounter]) -> TimerRate | None:
    """By the first timer that only rises. None if there is none, or if no board runs like it."""
    for each in series:
        if each.timer is None or len(each.timer) < 3 or (np.diff(each.timer) <= 0).any():
            continue
        first_ms, last_ms = float(each.host_ms[0]), float(each.host_ms[-1])
        span_ms = last_ms - first_ms
        if not 0 < span_ms < math.inf:
            continue
        mhz = int(each.timer[-1] - each.timer[0]) / span_ms / 1000
        if not _SLOWEST_BOARD_MHZ <= mhz <= _FASTEST_BOARD_MHZ:
            return None
        # A host thread that was paused between the two readings shows as a departure from the line.
        on_line = first_ms + (each.timer - each.timer[0]) / (mhz * 1000)
        scatter_ms = float(np.nanmax(np.abs(each.host_ms - on_line)))
        doubt_ms = _READ_SKEW_MS + scatter_ms + abs(last_ms) * _TIMESTAMP_RESOLUTION
        return TimerRate(mhz, max(doubt_ms / span_ms, _LEAST_ERROR))
    return None
