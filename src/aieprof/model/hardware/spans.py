"""`Spans`: the cycles in which one wire is high, and the logic that combines wires."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from aieprof.profile.event_runs import Cycles


class Spans:
    """High in `[starts[i], ends[i])`. Spans are in order, not empty, and do not touch."""

    def __init__(self, starts: Cycles, ends: Cycles) -> None:
        self.starts = starts
        self.ends = ends

    @classmethod
    def during(cls, start: int, end: int) -> Self:
        count = int(start < end)
        return cls(np.full(count, start, np.int64), np.full(count, end, np.int64))

    @classmethod
    def joined(cls, starts: Cycles, ends: Cycles) -> Self:
        """From spans in order of their start, which may be empty, touch or overlap."""
        kept = starts < ends
        starts, ends = starts[kept], np.maximum.accumulate(ends[kept])
        if not len(starts):
            return cls(starts, ends)
        apart = np.concatenate(([True], starts[1:] > ends[:-1], [True]))
        return cls(starts[apart[:-1]], ends[apart[1:]])

    @classmethod
    def pulses(cls, cycles: Cycles | Sequence[int]) -> Self:
        starts = np.asarray(cycles, np.int64)
        return cls.joined(starts, starts + 1)

    def __bool__(self) -> bool:
        return len(self.starts) > 0

    def __or__(self, other: "Spans") -> "Spans":
        return any_of((self, other))

    def __sub__(self, other: "Spans") -> "Spans":
        """High where this is and `other` is not."""
        if not self or not other:
            return self
        start, end = int(self.starts[0]), int(self.ends[-1])
        return (self.inverted(start, end) | other).inverted(start, end)

    def __and__(self, other: "Spans") -> "Spans":
        return self - (self - other)

    def within(self, start: int, end: int) -> "Spans":
        if not self or (start <= self.starts[0] and self.ends[-1] <= end):
            return self
        if start >= end:
            return LOW
        kept = slice(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end))
        return Spans(np.maximum(self.starts[kept], start), np.minimum(self.ends[kept], end))

    def delayed(self, cycles: int) -> "Spans":
        return Spans(self.starts + cycles, self.ends + cycles) if cycles else self

    def inverted(self, start: int, end: int) -> "Spans":
        high = self.within(start, end)
        return Spans.joined(np.append(start, high.ends), np.append(high.starts, end))

    def edges(self, start: int, *, was_high: bool) -> tuple["Spans", "Spans"]:
        """Pulses at its rises and its falls, given its level in the cycle before `start`."""
        rises, falls = self.starts, self.ends
        if was_high and self.is_high(start):
            rises = rises[1:]
        elif was_high:
            falls = np.append(start, falls)
        return Spans.pulses(rises), Spans.pulses(falls)

    def is_high(self, cycle: int) -> bool:
        return self.first_from(cycle) == cycle

    def first_from(self, cycle: int) -> int | None:
        """The first high cycle at or after this one."""
        index = self.ends.searchsorted(cycle, "right")
        return max(cycle, self.starts.item(index)) if index < len(self.starts) else None

    def last_before(self, cycle: int) -> int | None:
        index = int(self.starts.searchsorted(cycle)) - 1 if self else -1
        return min(cycle, self.ends.item(index)) - 1 if index >= 0 else None

    def count_before(self, cycle: int) -> int:
        """The high cycles before this one."""
        begun = int(self.starts.searchsorted(cycle))
        if not begun:
            return 0
        return self._totals.item(begun - 1) - max(self.ends.item(begun - 1) - cycle, 0)

    def nth(self, counts: Cycles) -> Cycles:
        """The cycle that is the nth high one, counting from 1."""
        index = self._totals.searchsorted(counts)
        return self.ends[index] - 1 - (self._totals[index] - counts)

    @cached_property
    def _totals(self) -> Cycles:
        return np.cumsum(self.ends - self.starts)


LOW = Spans.during(0, 0)


def any_of(wires: Iterable[Spans]) -> Spans:
    live = [wire for wire in wires if wire]
    if len(live) < 2:
        return live[0] if live else LOW
    starts = np.concatenate([wire.starts for wire in live])
    order = np.argsort(starts, kind="stable")
    return Spans.joined(starts[order], np.concatenate([wire.ends for wire in live])[order])


def latched(set_by: Spans, cleared_by: Spans, end: int) -> Spans:
    """High from each cycle of `set_by` up to the next of `cleared_by`, which wins a tie."""
    starts = (set_by - cleared_by).starts
    clears = np.append(cleared_by.starts, end)
    return Spans.joined(starts, clears[cleared_by.starts.searchsorted(starts)])
