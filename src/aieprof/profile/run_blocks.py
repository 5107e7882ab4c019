"""How runs are stored: in blocks that know their totals, packed into about three bytes a run.

A block is cut into segments. A long launch has a segment in each of many blocks, and many short
launches share one block, so that neither size costs more than the other for each run.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import TRACE_SLOTS
from aieprof.profile.run_arrays import Cycles, RunArrays

MASKS = 1 << TRACE_SLOTS
_SLOT_BITS = np.arange(MASKS)[:, None] >> np.arange(TRACE_SLOTS) & 1
_CEILINGS = (1, 0xFF, 0xFFFF, 0x7FFF_FFFF)
_VALUES_PER_OUTLIER = 8
_UNPACKED_BLOCKS = 8
"""The last few are kept unpacked, since one launch is asked several things in a row."""

_Integers = NDArray[np.integer[Any]]


class _NarrowColumn(NamedTuple):
    """Positive numbers in the narrowest type that holds most of them, and the others apart."""

    narrow: _Integers
    """A single 1 if most are 1."""
    outliers_at: _Integers
    outliers: NDArray[np.int32]

    @classmethod
    def of(cls, values: NDArray[np.int32]) -> Self:
        for ceiling in _CEILINGS:
            above = values > ceiling
            if _VALUES_PER_OUTLIER * np.count_nonzero(above) <= len(values):
                break
        narrow = (
            np.ones(1, np.uint8) if ceiling == 1 else values.astype(np.min_scalar_type(ceiling))
        )
        at = above.nonzero()[0]
        return cls(narrow, at.astype(np.min_scalar_type(len(values))), values[at])

    def unpacked(self, size: int) -> NDArray[np.int32]:
        values = np.empty(size, np.int32)
        values[:] = self.narrow
        values[self.outliers_at] = self.outliers
        return values


class PackedRuns:
    """Runs that each begin one period after the last cycle of the one before, as frames do.

    So they need no times. One without slots only lets time pass, and is dropped on unpacking.
    """

    __slots__ = ("_count", "_mask", "_period")

    def __init__(
        self, mask: NDArray[np.uint8], period: NDArray[np.int32], count: NDArray[np.int32]
    ) -> None:
        self._mask = mask
        self._period, self._count = _NarrowColumn.of(period), _NarrowColumn.of(count)

    def columns(self) -> tuple[NDArray[np.uint8], NDArray[np.int32], NDArray[np.int32]]:
        size = len(self._mask)
        return self._mask, self._period.unpacked(size), self._count.unpacked(size)


def timed_runs(
    mask: NDArray[np.uint8], period: NDArray[np.int32], count: NDArray[np.int32]
) -> tuple[RunArrays, Cycles]:
    """The runs that have slots, after cycle 0; and the cycle reached before each frame and all."""
    reached = np.empty(len(mask) + 1, np.int64)
    reached[0] = 0
    np.multiply(period, count, out=reached[1:], dtype=np.int64)
    np.add.accumulate(reached, out=reached)
    runs = RunArrays(reached[:-1] + period, mask, period, count)
    return runs if mask.all() else runs[mask.nonzero()[0]], reached


@lru_cache(_UNPACKED_BLOCKS)
def _unpacked(packed: PackedRuns) -> RunArrays:
    return timed_runs(*packed.columns())[0]


class Totals(NamedTuple):
    """Of a block. All but `masks` have a row for each segment."""

    masks: NDArray[np.intp]
    """Those that occur."""
    mask_cycles: Cycles
    """The cycles of each of those masks."""
    slot_cycles: Cycles
    slot_spans: Cycles

    @classmethod
    def of(cls, runs: RunArrays, bounds: NDArray[np.intp]) -> Self:
        """A span begins where a slot rises, and at every later cycle of a run of pulses."""
        segments = len(bounds) - 1
        row = np.repeat(np.arange(0, segments * MASKS, MASKS), bounds[1:] - bounds[:-1])
        cell, count = row + runs.mask, runs.count.astype(np.int64)
        cycles = np.zeros(segments * MASKS, np.int64)
        np.add.at(cycles, cell, count)

        adjacent = runs.time[1:] - runs.lasts()[:-1] == 1
        adjacent[bounds[1:-1] - 1] = False
        rises = runs.mask.copy()
        rises[1:] &= ~(runs.mask[:-1] * adjacent)
        spans = np.bincount(row + rises, minlength=len(cycles))
        pulses = runs.are_pulses().nonzero()[0]
        np.add.at(spans, cell[pulses], count[pulses] - 1)

        masks, mask_cycles = _used_columns(cycles)
        risen, mask_spans = _used_columns(spans)
        slot_cycles, slot_spans = mask_cycles @ _SLOT_BITS[masks], mask_spans @ _SLOT_BITS[risen]
        return cls(masks, mask_cycles, slot_cycles, slot_spans)


def _used_columns(cells: Cycles) -> tuple[NDArray[np.intp], Cycles]:
    table = cells.reshape(-1, MASKS)
    used = table.any(axis=0).nonzero()[0]
    return used, table[:, used]


class RunBlock:
    """Segment i is the runs from `bounds[i]` to before `bounds[i + 1]`, and is never empty."""

    __slots__ = ("_stored", "_totals", "bounds", "edge_masks", "ends", "starts")

    def __init__(
        self, runs: RunArrays, bounds: NDArray[np.intp], packed: PackedRuns | None = None
    ) -> None:
        """With `packed`, which holds the same runs, only that is kept."""
        self.bounds = bounds
        firsts, lasts = bounds[:-1], runs[bounds[1:] - 1]
        self.starts: Cycles = runs.time[firsts]
        self.ends: Cycles = lasts.lasts() + 1
        self.edge_masks = runs.mask[firsts], lasts.mask
        self._stored = packed or runs
        self._totals = Totals.of(runs, bounds) if packed else None

    @property
    def runs(self) -> RunArrays:
        return _unpacked(self._stored) if isinstance(self._stored, PackedRuns) else self._stored

    @property
    def totals(self) -> Totals:
        if self._totals is None:
            self._totals = Totals.of(self.runs, self.bounds)
        return self._totals


class Segment(NamedTuple):
    """One segment of a block, placed in time."""

    block: RunBlock
    number: int
    shift: int = 0
    """What is added to the block's times."""

    @classmethod
    def of(cls, runs: RunArrays) -> Self:
        """These runs, of which there is at least one, as a block of their own."""
        return cls(RunBlock(runs, np.array([0, len(runs)])), 0)

    @property
    def size(self) -> int:
        return int(self.block.bounds[self.number + 1] - self.block.bounds[self.number])

    @property
    def start(self) -> int:
        return int(self.block.starts[self.number]) + self.shift

    @property
    def end(self) -> int:
        return int(self.block.ends[self.number]) + self.shift

    def asserts(self, mask: int) -> bool:
        totals = self.block.totals
        return bool(totals.mask_cycles[self.number].dot(totals.masks & mask))

    def runs(self) -> RunArrays:
        bounds = self.block.bounds
        runs = self.block.runs[bounds[self.number] : bounds[self.number + 1]]
        return runs.later_by(self.shift) if self.shift else runs

    def continued_spans(self, following: "Segment") -> Cycles:
        """Per slot, 1 if its last span here goes on in the following segment."""
        mask = (
            self.block.edge_masks[1][self.number] & following.block.edge_masks[0][following.number]
        )
        continued: Cycles = _SLOT_BITS[mask if self.end == following.start else 0]
        return continued
