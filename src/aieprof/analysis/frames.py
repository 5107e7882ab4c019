"""The frames in a port's time-stamped beats, and the rates within and between them."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aieprof.analysis.period import steady_period
from aieprof.analysis.rows import Period
from aieprof.analysis.steady.window import steady_part, warmup
from aieprof.profile.event_runs import Cycles

if TYPE_CHECKING:
    from aieprof.profile.simulation import PortTransfers

PS_PER_US = 1e6

_PAUSE_BEATS = 8
"""A gap of this many usual ones ends a burst."""
_FEWEST_STREAM_BEATS = 256
"""Fewer may be one buffer's burst."""
_LONG_GAP = 1.5
"""Of the median gap between frames. A longer one parts two groups of frames."""
_UNEVEN = 0.1
"""A spread, or pauses, of this share make the median gap misstate the rate."""


class SteadyRate(NamedTuple):
    values_per_us: float
    period_ps: Period | None


class PortFrames:
    """One port's beats, divided at TLAST or, in a file without that, at long pauses."""

    def __init__(self, port: "PortTransfers") -> None:
        self._port = port
        self._time = port.time_ps
        self._gaps = np.diff(port.time_ps)
        self._by_tlast = np.count_nonzero(port.last) > 1

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def starts(self) -> Cycles:
        """The index of each frame's first beat."""
        if not len(self._gaps):
            return np.arange(len(self._time))
        if self._by_tlast:
            return np.append(0, np.flatnonzero(self._port.last[:-1]) + 1)
        gaps = self._gaps
        usual = np.partition(gaps, len(gaps) // 2)[len(gaps) // 2]
        pauses = np.flatnonzero(gaps > _PAUSE_BEATS * max(int(usual), 1))
        starts = np.append(0, pauses + 1)
        # A stream that only falters now and then has no bursts.
        bursty = gaps[pauses].sum() > _UNEVEN * gaps.sum() and 2 * starts[-1] >= len(gaps)
        return starts if bursty else starts[:1]

    @cached_property
    def ends(self) -> Cycles:
        """The index of each frame's last beat."""
        return np.append(self.starts[1:] - 1, len(self._time) - 1)[: len(self)]

    @cached_property
    def beat_ps(self) -> int | None:
        """The shortest time between beats, which is the port's clock if it was ever kept busy."""
        gaps = self._gaps[self._gaps > 0]
        return int(gaps.min()) if len(gaps) else None

    @property
    def span_us(self) -> float | None:
        """From the start of the first beat to the end of the last."""
        if self.beat_ps is None:
            return None
        return (int(self._time[-1] - self._time[0]) + self.beat_ps) / PS_PER_US

    @property
    def first_to_last_us(self) -> float:
        """The time between the first and last stamps, by which AMD's guide divides the bytes."""
        return int(self._time[-1] - self._time[0]) / PS_PER_US

    @property
    def whole_run_us(self) -> float:
        """`first_to_last_us`, but at least what the port needs to carry all its beats."""
        return max(self.first_to_last_us, len(self._time) * (self.beat_ps or 0) / PS_PER_US)

    def rates_within(self) -> tuple[float, float] | None:
        """The beats and the values in a microsecond inside frames. None if none has two beats."""
        inside_us = int((self._time[self.ends] - self._time[self.starts]).sum()) / PS_PER_US
        values = int((self._moved[self.ends] - self._moved[self.starts]).sum())
        return (
            ((len(self._time) - len(self)) / inside_us, values / inside_us) if inside_us else None
        )

    def steady_rate(self, iterations: int | None = None) -> SteadyRate | None:
        """The rate between matching points of frames, or over the middle of an unframed stream."""
        time = self._time
        if self.beat_ps is None:
            return None
        marks = np.flatnonzero(self._port.last) if self._by_tlast else self.starts
        if iterations and iterations > 1 and len(marks) % iterations == 0:
            marks = marks[:: len(marks) // iterations or 1]
        if len(marks) > 1 and (period := _frame_period(time[marks])):
            settled = marks[warmup(len(marks) - 1) :]
            sizes = np.diff(self._moved[settled])
            by_period = int(sizes[0]) / period.cycles * PS_PER_US
            rate = by_period if np.ptp(sizes) == 0 else self._rate(settled[0], settled[-1])
            return SteadyRate(rate, period) if rate else None
        # One short burst runs at the port's full speed, whatever the graph can sustain.
        if self._port.last.any() or len(time) < _FEWEST_STREAM_BEATS or time[-1] < 2 * time[0]:
            return None
        beats = steady_part(len(time))
        rate = self._rate(beats.start, beats.stop - 1)
        return SteadyRate(rate, None) if rate else None

    @cached_property
    def _moved(self) -> Cycles:
        return np.cumsum(self._port.elements, dtype=np.int64)

    def _rate(self, first: int, last: int) -> float | None:
        span = int(self._time[last] - self._time[first])
        return int(self._moved[last] - self._moved[first]) / span * PS_PER_US if span else None


def _frame_period(times: Cycles) -> Period | None:
    period = steady_period(times)
    if period is None:
        return None
    settled = times[warmup(len(times) - 1) :]
    # The median overlooks a long gap that comes once in many frames, so span whole groups of them.
    group_starts = np.flatnonzero(np.diff(settled) > _LONG_GAP * period.cycles) + 1
    if len(group_starts) > 1:
        settled = settled[group_starts[0] : group_starts[-1] + 1]
    if len(group_starts) > 1 or period.spread > _UNEVEN * period.cycles:
        mean = int(settled[-1] - settled[0]) / (len(settled) - 1)
        period = Period(mean, period.spread, period.gaps)
    return period if period.cycles > 0 else None
