"""What the modelled array did: physical signals over time, in a form that does not grow with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Cycles = NDArray[np.int64]

FOREVER = 1 << 60
"""The end of whatever has not ended, such as a stall in a deadlock."""
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Signal:
    """The cycles in which a wire is high, as pulse trains that are in order and do not overlap.

    Train i covers `[start[i], end[i])` and is high in `high[i]` of every `period[i]` cycles,
    evenly: its first n cycles hold `(n * high[i] + phase[i]) // period[i]` high ones. A solid
    span has 1, 1 and 0. Only `spans` unfolds trains.
    """

    start: Cycles
    end: Cycles
    high: Cycles
    period: Cycles
    phase: Cycles

    @classmethod
    def solid(cls, starts: ArrayLike = (), ends: ArrayLike = ()) -> Self:
        """High throughout each span. The spans are in order; empty ones are dropped."""
        start, end = np.asarray(starts, np.int64), np.asarray(ends, np.int64)
        kept = np.flatnonzero(end > start)
        ones = np.ones(len(kept), np.int64)
        return cls(start[kept], end[kept], ones, ones, ones - 1)

    @classmethod
    def pulses(cls, cycles: ArrayLike) -> Self:
        """High in each of these cycles."""
        start = np.sort(np.asarray(cycles, np.int64), kind="stable")
        return cls.solid(start, np.minimum(start + 1, np.append(start[1:], FOREVER + 1)))

    @classmethod
    def spread(cls, start: Cycles, end: Cycles, count: Cycles, *, early: bool = False) -> Self:
        """`count[i]` cycles spread over each span, ending with its last or starting with its first.

        An early spread takes exactly the cycles that a late spread of the remainder leaves.
        """
        kept = np.flatnonzero(count > 0)
        start, end, count = start[kept], end[kept], count[kept]
        common = np.gcd(count, end - start)
        period = (end - start) // common
        return cls(start, end, count // common, period, (period - 1) * early)

    @classmethod
    def any_of(cls, signals: Iterable["Signal"]) -> Self:
        """High where any of them is. It unfolds trains that are not solid."""
        spans = [signal.spans() for signal in signals]
        starts = np.sort(np.concatenate([_NONE, *(s for s, _ in spans)]), kind="stable")
        ends = np.sort(np.concatenate([_NONE, *(e for _, e in spans)]), kind="stable")
        return cls.solid(*_joined(starts, ends))

    def __len__(self) -> int:
        return len(self.start)

    def before(self, times: ArrayLike) -> Cycles:
        """For each time, the high cycles before it."""
        at = np.asarray(times, np.int64)
        if not len(self):
            return np.zeros_like(at)
        i = np.maximum(np.searchsorted(self.start, at) - 1, 0)
        within = np.clip(at, self.start[i], self.end[i]) - self.start[i]
        counts: Cycles = (
            self._earlier[i] + (within * self.high[i] + self.phase[i]) // self.period[i]
        )
        return counts

    def count(self, start: int = 0, end: int = FOREVER) -> int:
        """The high cycles in `[start, end)`."""
        return self.count_before(end) - self.count_before(start)

    def count_before(self, cycle: int) -> int:
        """`before` for one time, and much quicker."""
        i = int(self.start.searchsorted(cycle)) - 1
        if i < 0:
            return 0
        within = min(cycle, self.end.item(i)) - self.start.item(i)
        high = (within * self.high.item(i) + self.phase.item(i)) // self.period.item(i)
        return int(self._earlier.item(i) + high)

    def nth(self, numbers: ArrayLike) -> Cycles:
        """When each of these high cycles comes, counting from 0. FOREVER if it never does."""
        number = np.asarray(numbers, np.int64)
        if not len(self):
            return np.full_like(number, FOREVER)
        happens = number < self._earlier[-1]
        number = np.where(happens, number, 0)
        i = np.searchsorted(self._earlier, number, side="right") - 1
        due = (number - self._earlier[i] + 1) * self.period[i] - self.phase[i]
        return np.where(happens, self.start[i] + (due - 1) // self.high[i], FOREVER)

    def spans(self, start: int = 0, end: int = FOREVER) -> tuple[Cycles, Cycles]:
        """Starts and exclusive ends of the stretches of high cycles within `[start, end)`."""
        near = slice(np.searchsorted(self.end, start, "right"), np.searchsorted(self.start, end))
        starts, ends = np.maximum(self.start[near], start), np.minimum(self.end[near], end)
        broken = self.period[near] > 1
        if broken.any():
            first = self.before(starts[broken])
            counts = self.before(ends[broken]) - first
            numbers = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
            cycles = self.nth(numbers)
            starts = np.sort(np.concatenate([starts[~broken], cycles]))
            ends = np.sort(np.concatenate([ends[~broken], cycles + 1]))
        kept = ends > starts
        return _joined(starts[kept], ends[kept])

    @cached_property
    def _earlier(self) -> Cycles:
        counts = ((self.end - self.start) * self.high + self.phase) // self.period
        return np.concatenate([np.zeros(1, np.int64), counts.cumsum()])


def _joined(starts: Cycles, ends: Cycles) -> tuple[Cycles, Cycles]:
    if not len(starts):
        return starts, ends
    apart = starts[1:] > ends[:-1]
    return starts[np.append(True, apart)], ends[np.append(apart, True)]


class CoreSignal(StrEnum):
    """All are solid spans. An active cycle is `EXECUTING` or in exactly one of the four stalls."""

    ACTIVE = auto()
    EXECUTING = auto()
    MEMORY_STALL = auto()
    STREAM_STALL = auto()
    CASCADE_STALL = auto()
    LOCK_STALL = auto()
    VECTOR = auto()
    LOAD = auto()
    STORE = auto()
    STREAM_GET = auto()
    STREAM_PUT = auto()
    CASCADE_GET = auto()
    CASCADE_PUT = auto()
    LOCK_ACQUIRE = auto()
    LOCK_RELEASE = auto()
    CALL = auto()
    RETURN = auto()
    EVENT_0 = auto()
    EVENT_1 = auto()
    FP_OVERFLOW = auto()
    FP_UNDERFLOW = auto()
    FP_INVALID = auto()
    FP_DIVIDE_BY_ZERO = auto()


class PortActivity(NamedTuple):
    """A switch port. In every cycle exactly one of the first three is high."""

    running: Signal
    stalled: Signal
    idle: Signal
    tlast: Signal


class DmaActivity(NamedTuple):
    start_task: Signal
    finished_task: Signal
    start_bd: Signal
    finished_bd: Signal
    lock_stall: Signal
    stream_wait: Signal
    """Starvation of an S2MM channel, or back-pressure on an MM2S channel."""


class LockActivity(NamedTuple):
    acquired: Signal
    released: Signal


@dataclass(frozen=True, eq=False)
class CallLog:
    """One core's calls in order of entry, `_main_init` first.

    `CALL` is high at `start` (but for `_main_init`, which nothing calls) and `RETURN` at `end`.
    """

    symbol: Cycles
    """Indices into the symbols of the tile's `Program`."""
    caller: Cycles
    """The index of the enclosing call, or -1."""
    start: Cycles
    end: Cycles
    """FOREVER for a call that has not returned."""
    call_pc: Cycles
    """The call instruction, which lies in the caller. The callee's symbol gives the target."""
    return_pc: Cycles
    """The return instruction, which lies in the callee."""


class Reason(StrEnum):
    LOCK = "a lock"
    DATA = "data"
    ROOM = "room"
    TURN = "its turn"


@dataclass(frozen=True, slots=True)
class Wait:
    """One link of a deadlock. Nodes are named as in the `Design`; a DMA counts as its node's."""

    node: str
    reason: Reason
    connection: str
    """For a turn, the core that the two kernels share."""
    on: str

    def __str__(self) -> str:
        return f"{self.node} waits for {self.reason} on {self.connection}, from {self.on}"


@dataclass(frozen=True, slots=True)
class Deadlock:
    waits: tuple[Wait, ...]
    circular: bool
    """False if the last node waited for has finished: the graph's amounts do not balance."""

    def __str__(self) -> str:
        ending = "" if self.circular else ", which has finished"
        return "; ".join(map(str, self.waits)) + ending


@dataclass(frozen=True, slots=True)
class RunOutcome:
    """One run of the graph."""

    start: int
    end: int
    """When the last core, DMA and port had finished, or when the last of them stopped."""
    deadlock: Deadlock | None = None
