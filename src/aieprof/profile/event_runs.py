"""`EventRuns`: when each of eight slots was asserted, with repeats left folded.

A few kilobytes of Repeat frames can stand for millions of spans, so totals come from the runs.
Only the methods that give spans or pulses unfold them. The runs lie in packed blocks, and are
worked through a block at a time. Only `arrays`, the four columns and `only` unpack them all.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add, attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import TRACE_SLOTS
from aieprof.profile.run_arrays import BLOCK_RUNS, Cycles, RunArrays
from aieprof.profile.run_blocks import MASKS, PlainBlock
from aieprof.profile.run_segments import Segment, grouped
from aieprof.profile.spans import SlotSpans, spans_by_slot

__all__ = ["Cycles", "EventRuns"]

_NO_CYCLES = np.empty(0, np.int64)
_NO_TOTALS = np.zeros(TRACE_SLOTS, np.int64)


class EventRuns:
    """Runs of any number. `RunArrays` says what the columns mean."""

    __slots__ = ("_arrays", "_segments")

    def __init__(
        self,
        time: Cycles,
        mask: NDArray[np.uint8],
        period: NDArray[np.integer[Any]],
        count: NDArray[np.integer[Any]],
    ) -> None:
        runs = RunArrays(time, mask, period, count)
        self._arrays: RunArrays | None = runs
        self._segments: Sequence[Segment] = [
            Segment(PlainBlock(runs[first : first + BLOCK_RUNS]))
            for first in range(0, len(runs), BLOCK_RUNS)
        ]

    @classmethod
    def from_segments(cls, segments: Sequence[Segment]) -> Self:
        runs = cls.__new__(cls)
        runs._arrays, runs._segments = None, segments
        return runs

    @classmethod
    def from_spans(cls, slots: Sequence[tuple[Cycles, Cycles]]) -> Self:
        """Runs from each slot's starts and exclusive ends. One slot's spans must not overlap."""
        edges = np.concatenate([_NO_CYCLES, *(side for spans in slots for side in spans)])
        bits = np.repeat(1 << np.arange(len(slots)), [2 * len(starts) for starts, _ in slots])
        order = np.argsort(edges, kind="stable")
        edges, mask = edges[order], np.bitwise_xor.accumulate(bits.astype(np.uint8)[order])[:-1]
        length = np.diff(edges)
        kept = np.flatnonzero((mask != 0) & (length != 0))
        return cls(edges[kept], mask[kept], np.ones(len(kept), np.int64), length[kept])

    @classmethod
    def joined(cls, parts: Iterable[Self], shifts: Iterable[int]) -> Self:
        """All the parts, each later by its shift, which must put it after the one before."""
        return cls.from_segments(
            [
                Segment(block, number, own + shift)
                for part, shift in zip(parts, shifts, strict=True)
                for block, number, own in part._segments
            ]
        )

    def __len__(self) -> int:
        return sum(int(np.count_nonzero(each.block.mask[each.place])) for each in self._segments)

    def __repr__(self) -> str:
        return f"<EventRuns of {len(self):,} runs>"

    @property
    def reach(self) -> tuple[int, int]:
        """Cycles between which all runs lie. Quicker than `extent`, and less tight."""
        if not self._segments:
            return 0, 0
        (early, first, shift), (late, last, last_shift) = self._segments[0], self._segments[-1]
        return early.starts[first] + shift, late.ends[last] + last_shift

    @property
    def arrays(self) -> RunArrays:
        """All runs unpacked, which takes 17 bytes for each. Prefer `batches`."""
        if self._arrays is None:
            self._arrays = RunArrays.joined(list(self.batches()))
        return self._arrays

    @property
    def time(self) -> Cycles:
        return self.arrays.time

    @property
    def mask(self) -> NDArray[np.uint8]:
        return self.arrays.mask

    @property
    def period(self) -> NDArray[np.integer[Any]]:
        return self.arrays.period

    @property
    def count(self) -> NDArray[np.integer[Any]]:
        return self.arrays.count

    def batches(self, mask: int = MASKS - 1) -> Iterator[RunArrays]:
        """The runs of `only(mask)` in order, in batches of bounded size, none of them empty."""
        return (group.only(mask) for group in grouped(self._segments) if group.slots & mask)

    def mask_cycles(self) -> Cycles:
        """For each of the 256 masks, the cycles in which exactly its slots were asserted."""
        totals = np.zeros(MASKS, np.int64)
        for group in grouped(self._segments):
            masks, cycles = group.mask_cycles()
            totals[masks] += cycles
        return totals

    @classmethod
    def total_cycles(cls, parts: Iterable[Self], masks: Sequence[int]) -> list[int]:
        """For each mask, the cycles with any of its slots asserted, summed over the parts."""
        groups = grouped(segment for part in parts for segment in part._segments)
        totals = (group.total_cycles(masks) for group in groups)
        cycles: list[int] = reduce(add, totals, np.zeros(len(masks), np.int64)).tolist()
        return cycles

    def slot_cycles(self) -> list[int]:
        """Asserted cycles per slot."""
        totals = _NO_TOTALS
        for block, number, _ in self._segments:
            own = block.slot_cycles[number]
            totals = own if totals is _NO_TOTALS else totals + own
        cycles: list[int] = totals.tolist()
        return cycles

    def slot_spans(self) -> list[int]:
        """Per slot, how many stretches of consecutive asserted cycles there are."""
        totals, earlier = _NO_TOTALS, None
        for segment in self._segments:
            own = segment.block.slot_spans[segment.number]
            totals = own if earlier is None else totals + own - earlier.continued_spans(segment)
            earlier = segment
        spans: list[int] = totals.tolist()
        return spans

    def extent(self, mask: int) -> tuple[int, int] | None:
        """The first cycle with any slot of `mask`, and one past the last; None if there is none."""
        first = next((each for each in self._segments if each.slots & mask), None)
        if first is None:
            return None
        last = next(each for each in reversed(self._segments) if each.slots & mask)
        early, late = first.runs(), last.runs()
        start = int(early.time[early.hits(mask).argmax()]) + first.shift
        return start, late.last_of(late.hits(mask).tobytes().rfind(1)) + last.shift + 1

    def cycles_within(self, masks: Sequence[int], starts: Cycles, ends: Cycles) -> Cycles:
        """Row m, column i: the cycles in `[starts[i], ends[i])` with any slot of `masks[m]`."""
        within = np.empty((len(masks), len(starts)), np.int64)
        for first in range(0, len(starts), BLOCK_RUNS):
            part = slice(first, first + BLOCK_RUNS)
            times = np.empty(2 * len(starts[part]), np.int64)
            times[::2], times[1::2] = starts[part], ends[part]
            if (times[1:] >= times[:-1]).all():
                before = self._cycles_before(masks, times)
            else:
                order = np.argsort(times, kind="stable")
                before = np.empty((len(masks), len(times)), np.int64)
                before[:, order] = self._cycles_before(masks, times[order])
            np.subtract(before[:, 1::2], before[:, ::2], out=within[:, part])
        return within

    def only(self, mask: int) -> "EventRuns":
        """The runs that assert any slot of `mask`, with the other slots cleared. Not packed."""
        kept = RunArrays.joined(list(self.batches(mask)))
        return EventRuns(kept.time, kept.mask, kept.period, kept.count)

    def window(self, start: int, end: int) -> "EventRuns":
        """The cycles in `[start, end)`."""
        segments = self._overlapping(start, end)
        if len(segments) < 2:
            return EventRuns.from_segments(list(_cut(segments, start, end)))
        first, last = _cut(segments[:1], start, end), _cut(segments[-1:], start, end)
        return EventRuns.from_segments([*first, *segments[1:-1], *last])

    def pulses(self, slot: int) -> Cycles:
        """Every cycle in which the slot is asserted. Check `slot_cycles` first: it unfolds."""
        return self.only(1 << slot).arrays.each_cycle().time

    def spans(self, slot: int) -> tuple[Cycles, Cycles]:
        """The slot's starts and exclusive ends. Check `slot_spans` first: it unfolds."""
        starts, ends = zip((_NO_CYCLES, _NO_CYCLES), *self.span_batches(slot), strict=True)
        return np.concatenate(starts), np.concatenate(ends)

    def span_batches(self, slot: int) -> Iterator[tuple[Cycles, Cycles]]:
        """`spans` in order, in batches of bounded size, none of them empty."""
        return (each[1:] for each in self.slot_span_batches([slot]))

    def slot_span_batches(self, slots: Sequence[int]) -> Iterator[SlotSpans]:
        """`span_batches` of several slots, mixed, which takes only one pass."""
        return spans_by_slot(self.batches(sum(1 << slot for slot in slots)), slots)

    def _overlapping(self, start: int, end: int) -> Sequence[Segment]:
        first = bisect_right(self._segments, start, key=attrgetter("end"))
        return self._segments[first : bisect_left(self._segments, end, key=attrgetter("start"))]

    def _cycles_before(self, masks: Sequence[int], times: Cycles) -> Cycles:
        """As `RunArrays.cycles_before`, but counted from some cycle before all these times."""
        before = np.empty((len(masks), len(times)), np.int64)
        passed, done = np.zeros(len(masks), np.int64), 0
        for group in grouped(self._overlapping(int(times[0]), int(times[-1]))):
            stop = int(times.searchsorted(group.end))
            if stop > done:
                own = group.cycles_before(masks, times[done:stop])
                np.add(own, passed[:, np.newaxis], out=before[:, done:stop])
            if (done := stop) < len(times):
                passed += group.total_cycles(masks)
        before[:, done:] = passed[:, np.newaxis]
        return before


def _cut(segments: Sequence[Segment], start: int, end: int) -> Iterator[Segment]:
    """What these segments have in `[start, end)`."""
    for segment in segments:
        if start <= segment.start and segment.end <= end:
            yield segment
        elif len(runs := segment.runs().window(start - segment.shift, end - segment.shift)):
            yield Segment(PlainBlock(runs), 0, segment.shift)
