"""What XRT recorded around the array in one run of the host program.

Times are whole nanoseconds since XRT first read the clock in that process.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

Nanoseconds = NDArray[np.int64]
NS_PER_MS = 1_000_000


def _none() -> NDArray[np.int64]:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Stretches of time in order of their start, the longer first. They may nest or overlap."""

    start: Nanoseconds = field(default_factory=_none)
    end: Nanoseconds = field(default_factory=_none)

    def __len__(self) -> int:
        return len(self.start)

    @property
    def lengths(self) -> Nanoseconds:
        return self.end - self.start

    @property
    def total_ms(self) -> float:
        """The sum of the lengths, in which overlapping time counts more than once."""
        return float(self.lengths.sum(dtype=np.float64)) / NS_PER_MS

    def where(self, kept: NDArray[np.bool_]) -> "Intervals":
        return Intervals(self.start[kept], self.end[kept])

    def time_within(self, start: Nanoseconds, end: Nanoseconds) -> Nanoseconds:
        """How much of each given range these cover. They must not overlap: see `union`."""
        if not len(self):
            return np.zeros(len(start), np.int64)
        before = np.cumsum(self.lengths) - self.lengths

        def covered_until(time: Nanoseconds) -> Nanoseconds:
            last = np.maximum(np.searchsorted(self.start, time, "right") - 1, 0)
            return np.asarray(
                before[last] + np.clip(time - self.start[last], 0, self.lengths[last])
            )

        return covered_until(end) - covered_until(start)

    def holds(self, time: Nanoseconds) -> NDArray[np.bool_]:
        """Whether each moment lies in one of these. They must not overlap: see `union`."""
        return self.time_within(time, time + 1) > 0


def union(parts: Iterable[Intervals]) -> Intervals:
    """The time that any of them covers, as intervals that do not overlap."""
    filled = [part for part in parts if len(part)]
    if not filled:
        return Intervals()
    start = np.concatenate([part.start for part in filled])
    order = np.argsort(start, kind="stable")
    start = start[order]
    reach = np.maximum.accumulate(np.concatenate([part.end for part in filled])[order])
    opens = np.append(True, start[1:] > reach[:-1])
    return Intervals(start[opens], reach[np.append(opens[1:], True)])


@dataclass(frozen=True, eq=False)
class NamedIntervals(Intervals):
    name: NDArray[np.int64] = field(default_factory=_none)
    """An index into `names`."""
    names: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        filled = [part for part in parts if len(part)]
        if len(filled) <= 1:
            return filled[0] if filled else cls()
        names = tuple(dict.fromkeys(name for part in filled for name in part.names))
        index = {name: number for number, name in enumerate(names)}
        renamed = [np.array([index[name] for name in part.names])[part.name] for part in filled]
        start = np.concatenate([part.start for part in filled])
        end = np.concatenate([part.end for part in filled])
        order = np.lexsort((-end, start))
        return cls(start[order], end[order], np.concatenate(renamed)[order], names)


@dataclass(frozen=True, eq=False)
class BufferMoves:
    """The buffers that went one way between the host and the device's memory."""

    direction: str
    """`read` (to the host), `write` or `copy`."""
    intervals: Intervals
    bytes: NDArray[np.int64] | None
    """None where the trace has no sizes."""


@dataclass(frozen=True, eq=False)
class PlMonitor:
    """What one monitor in the programmable logic traced."""

    kind: str
    """`unit`, `stream` or `memory`."""
    name: str
    """A stream's is `master-slave`."""
    rows: Mapping[str, Intervals]
    """Of a unit: `running` and `stalled`. Of a stream: `active`, `stalled` and `starved`. Of a
    memory port: `read` and `write`. A row that recorded nothing is absent."""


@dataclass(frozen=True, slots=True)
class CallTotal:
    name: str
    calls: int
    total_ms: float


@dataclass(frozen=True, slots=True)
class StreamTotal:
    """A PL stream. Stalled is data with no taker, and starved is a taker with no data."""

    name: str
    active_ms: float | None
    stalled_ms: float | None
    starved_ms: float | None
    bytes: int | None = None


@dataclass(frozen=True)
class RunTotals:
    """What `summary.csv` says. It knows no order of events."""

    run_ms: float | None = None
    calls: tuple[CallTotal, ...] = ()
    enqueues: tuple[CallTotal, ...] = ()
    units: tuple[CallTotal, ...] = ()
    streams: tuple[StreamTotal, ...] = ()
    ranges: tuple[CallTotal, ...] = ()


@dataclass(frozen=True, eq=False)
class TimerSamples:
    """Readings of a tile's timer, each between two readings of the host's clock."""

    before: Nanoseconds
    after: Nanoseconds
    timer: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class LayerTimes:
    """The cycles of each pass through one timed stretch of a Ryzen AI instruction stream."""

    start_id: int
    end_id: int
    names: tuple[str, ...]
    cycles: NDArray[np.int64]
    file: str


@dataclass(frozen=True, eq=False)
class HostRun:
    """One process. What it did not record is empty."""

    files: tuple[Path, ...]
    extent: tuple[int, int] | None = None
    """The first and the last event of the traces of calls."""
    calls: NamedIntervals = field(default_factory=NamedIntervals)
    moves: tuple[BufferMoves, ...] = ()
    enqueues: NamedIntervals = field(default_factory=NamedIntervals)
    """OpenCL kernels, from their submission to their end as the host saw it."""
    ranges: NamedIntervals = field(default_factory=NamedIntervals)
    markers: NamedIntervals = field(default_factory=NamedIntervals)
    monitors: tuple[PlMonitor, ...] = ()
    pl_trace_full: bool = False
    emulated: bool = False
    totals: RunTotals = RunTotals()
    timer_samples: TimerSamples | None = None
    layers: tuple[LayerTimes, ...] = ()
