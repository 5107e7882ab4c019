"""Segments of blocks, placed in time: one at a time, and all that share a block at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from aieprof.profile.run_arrays import Cycles, RunArrays
from aieprof.profile.run_blocks import SLOT_BITS, MaskCycles, RunBlock


class Segment(NamedTuple):
    """One segment of a block, placed in time."""

    block: RunBlock
    number: int = 0
    shift: int = 0
    """What is added to the block's times."""

    @property
    def start(self) -> int:
        return self.block.starts[self.number] + self.shift

    @property
    def end(self) -> int:
        return self.block.ends[self.number] + self.shift

    @property
    def slots(self) -> int:
        return self.block.slots[self.number]

    @property
    def place(self) -> slice:
        """Where its runs are in the block."""
        return slice(self.block.bounds[self.number], self.block.bounds[self.number + 1])

    def runs(self) -> RunArrays:
        """On the block's axis, with any that have no slots."""
        return self.block.runs(self.number, self.number + 1)

    def continued_spans(self, following: "Segment") -> Cycles:
        """Per slot, 1 if its last span here goes on in the following segment."""
        both = self.block.mask[self.place][-1] & following.block.opening[following.number]
        continued: Cycles = SLOT_BITS[both if self.end == following.start else 0]
        return continued


class SegmentGroup:
    """Segments of one block, in its order. Their runs stay on the block's axis."""

    __slots__ = ("block", "numbers", "shifts")

    def __init__(self, block: RunBlock, numbers: list[int], shifts: list[int]) -> None:
        self.block, self.numbers, self.shifts = block, numbers, shifts

    @property
    def end(self) -> int:
        return self.block.ends[self.numbers[-1]] + self.shifts[-1]

    @property
    def slots(self) -> int:
        return reduce(or_, map(self.block.slots.__getitem__, self.numbers))

    def mask_cycles(self) -> MaskCycles:
        """As the block's, with one row for all the segments."""
        masks, cycles = self.block.mask_cycles
        alone = len(self.numbers) == 1
        return MaskCycles(masks, cycles[self.numbers[0]] if alone else cycles[self.numbers].sum(0))

    def total_cycles(self, masks: Sequence[int]) -> Cycles:
        """For each mask, the cycles with any of its slots."""
        own, cycles = self.mask_cycles()
        totals: Cycles = (own & np.array(masks, np.intp)[:, np.newaxis] > 0) @ cycles
        return totals

    def only(self, mask: int) -> RunArrays:
        """As `RunArrays.only`, placed in time."""
        runs = self._runs().only(mask)
        if len(self.numbers) == 1:
            return runs.later_by(self.shifts[0])
        sizes = np.diff(runs.runs_before(self._of_each(self.block.ends)), prepend=0)
        return runs.later_by(np.repeat(self.shifts, sizes))

    def cycles_before(self, masks: Sequence[int], times: Cycles) -> Cycles:
        """As `RunArrays.cycles_before`, placed in time."""
        if len(self.numbers) == 1:
            return self._runs().cycles_before(masks, times - self.shifts[0])
        starts, ends = self._of_each(self.block.starts), self._of_each(self.block.ends)
        shifts = np.array(self.shifts)
        own = (starts + shifts)[1:].searchsorted(times, "right")
        return self._runs().cycles_before(masks, np.minimum(times - shifts[own], ends[own]))

    def _of_each(self, column: Sequence[int]) -> Cycles:
        return np.array([column[number] for number in self.numbers])

    def _runs(self) -> RunArrays:
        first, stop = self.numbers[0], self.numbers[-1] + 1
        runs = self.block.runs(first, stop)
        if len(self.numbers) == stop - first:
            return runs
        wanted = np.isin(np.arange(first, stop), self.numbers)
        return runs[wanted.repeat(np.diff(self.block.bounds[first : stop + 1])).nonzero()[0]]


def grouped(segments: Iterable[Segment]) -> Iterator[SegmentGroup]:
    group = None
    for block, number, shift in segments:
        if group and block is group.block and number > group.numbers[-1]:
            group.numbers.append(number)
            group.shifts.append(shift)
            continue
        if group:
            yield group
        group = SegmentGroup(block, [number], [shift])
    if group:
        yield group
