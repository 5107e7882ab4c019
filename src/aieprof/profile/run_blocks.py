"""How runs are stored: in blocks that know their totals, packed into about three bytes a run.

A block is cut into segments. A long launch has a segment in each of many blocks, and many short
launches share one block, so that neither costs more than the other for each run.
"""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import TRACE_SLOTS
from aieprof.profile.run_arrays import Cycles, RunArrays

MASKS = 1 << TRACE_SLOTS
SLOT_BITS = np.arange(MASKS)[:, None] >> np.arange(TRACE_SLOTS) & 1
_CEILINGS = (1, 0xFF, 0xFFFF, 0x7FFF_FFFF)
_VALUES_PER_OUTLIER = 8
_KEPT_UNPACKED = 2
"""A launch is asked several things in a row. Keeping more would push the rest out of cache."""

_Integers = NDArray[np.integer[Any]]
_Masks = NDArray[np.uint8]


class MaskCycles(NamedTuple):
    masks: NDArray[np.intp]
    """Those that occur in a block."""
    cycles: Cycles
    """For each segment, the cycles of each of those masks."""


class RunBlock(ABC):
    """Segment i is the runs from `bounds[i]` to before `bounds[i + 1]`, and is never empty.

    A run without slots only lets time pass. Other members have an entry for each segment.
    """

    bounds: NDArray[np.intp]
    mask: _Masks
    """Of every run."""
    starts: list[int]
    ends: list[int]
    """The segment's runs lie between these."""
    opening: _Masks
    """The slots that are asserted in the cycle of its start."""
    slots: list[int]
    """The slots that are asserted in it at all."""
    mask_cycles: MaskCycles
    slot_spans: Cycles

    @abstractmethod
    def runs(self, first: int, stop: int) -> RunArrays:
        """Those of the segments from `first` to before `stop`."""

    @cached_property
    def slot_cycles(self) -> Cycles:
        return self.mask_cycles.cycles @ SLOT_BITS[self.mask_cycles.masks]


class PlainBlock(RunBlock):
    """One segment, not packed, whose totals are computed when they are asked for."""

    def __init__(self, runs: RunArrays) -> None:
        self._runs = runs
        self.bounds, self.mask = np.array([0, len(runs)]), runs.mask
        self.starts, self.ends = [int(runs.time[0])], [runs.last_of(-1) + 1]
        self.opening = runs.mask[:1]
        self.slots = [int(np.bitwise_or.reduce(runs.mask))]

    def runs(self, first: int, stop: int) -> RunArrays:
        return self._runs

    @cached_property
    def mask_cycles(self) -> MaskCycles:  # type: ignore[override]
        return _mask_cycles(self.mask, self._runs.count, self.bounds)

    @cached_property
    def slot_spans(self) -> Cycles:  # type: ignore[override]
        runs = self._runs
        adjacent = runs.time[1:] - runs.lasts()[:-1] == 1
        return _slot_spans(runs.mask, runs.count, adjacent, runs.are_pulses(), self.bounds)


class PackedBlock(RunBlock):
    """Runs that each begin one period after the last cycle of the one before, as frames do.

    So they need no times. The first follows cycle 0.
    """

    def __init__(
        self,
        mask: _Masks,
        period: NDArray[np.int32],
        count: NDArray[np.int32],
        bounds: NDArray[np.intp],
    ) -> None:
        self.bounds, self.mask = bounds, mask
        self._period, self._count = _NarrowColumn.of(period), _NarrowColumn.of(count)
        firsts, wide_count = bounds[:-1], count.astype(np.int64)
        self.ends = (np.add.reduceat(period * wide_count, firsts).cumsum() + 1).tolist()
        self.starts = [1, *self.ends[:-1]]
        prompt = period == 1
        self.opening = mask[firsts] * prompt[firsts]
        self.slots = np.bitwise_or.reduceat(mask, firsts).tolist()
        self.mask_cycles = _mask_cycles(mask, wide_count, bounds)
        self.slot_spans = _slot_spans(mask, count, prompt[1:], (count > 1) & ~prompt, bounds)

    def runs(self, first: int, stop: int) -> RunArrays:
        return _unpacked(self, first, stop)

    def unpack(self, first: int, stop: int) -> RunArrays:
        low, high = self.bounds.item(first), self.bounds.item(stop)
        period, count = self._period.unpacked(low, high), self._count.unpacked(low, high)
        time: NDArray[Any] = np.empty(high - low, np.int32 if self.ends[-1] < 1 << 31 else np.int64)
        time[0] = self.starts[first] - 1
        np.multiply(period[:-1], count[:-1], dtype=time.dtype, out=time[1:])
        np.add.accumulate(time, out=time)
        time += period
        return RunArrays(time, self.mask[low:high], period, count)


_unpacked = lru_cache(_KEPT_UNPACKED)(PackedBlock.unpack)


class _NarrowColumn(NamedTuple):
    """Positive numbers in the narrowest type that holds most of them, and the others apart."""

    narrow: _Integers
    """A single 1 if most are 1."""
    outliers_at: NDArray[np.int32]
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
        return cls(narrow, at.astype(np.int32), values[at])

    def unpacked(self, first: int, stop: int) -> NDArray[np.int32]:
        values = np.empty(stop - first, np.int32)
        values[:] = self.narrow if len(self.narrow) == 1 else self.narrow[first:stop]
        if len(self.outliers):
            own = slice(*self.outliers_at.searchsorted(np.array((first, stop), np.int32)))
            values[self.outliers_at[own] - first] = self.outliers[own]
        return values


def _mask_cycles(mask: _Masks, count: _Integers, bounds: NDArray[np.intp]) -> MaskCycles:
    segments = len(bounds) - 1
    # Many short segments have fewer runs than there would be cells for all masks.
    if segments * MASKS > len(mask):
        masks = np.bincount(mask).nonzero()[0]
        cell = masks.searchsorted(mask)
    else:
        masks, cell = np.arange(MASKS), mask.astype(np.intp)
    cells = np.zeros((segments, len(masks)), np.int64)
    if segments > 1:
        cell += (np.arange(segments, dtype=np.int32) * len(masks)).repeat(bounds[1:] - bounds[:-1])
    np.add.at(cells.ravel(), cell, count.astype(np.int64, copy=False))
    used = (cells.any(axis=0) & (masks > 0)).nonzero()[0]
    return MaskCycles(masks[used], cells.take(used, axis=1))


def _slot_spans(
    mask: _Masks,
    count: _Integers,
    adjacent: NDArray[np.bool_],
    are_pulses: NDArray[np.bool_],
    bounds: NDArray[np.intp],
) -> Cycles:
    """A span begins where a slot rises, and at every later cycle of a run of pulses.

    `adjacent` says of each run but the first whether it begins right after the one before.
    """
    firsts = bounds[:-1]
    rises = mask.copy()
    rises[1:] &= ~(mask[:-1] * adjacent)
    rises[firsts] = mask[firsts]
    spans = _count_bits(rises, firsts)
    pulses = are_pulses.nonzero()[0]
    masks, later = _mask_cycles(mask[pulses], count[pulses] - 1, pulses.searchsorted(bounds))
    return spans + later @ SLOT_BITS[masks]


def _count_bits(masks: _Masks, firsts: NDArray[np.intp]) -> Cycles:
    """For the masks from each of `firsts` on, how many have each bit set.

    With a byte for each bit, one 64-bit sum counts all eight, for up to 255 masks.
    """
    cuts = np.sort(np.concatenate([firsts, np.arange(0, len(masks), 0xFF)]))
    cuts = cuts[np.concatenate([[True], cuts[1:] != cuts[:-1]])]
    sums = np.add.reduceat(np.unpackbits(masks, bitorder="little").view(np.uint64), cuts)
    counts = sums.view(np.uint8).reshape(-1, TRACE_SLOTS)
    return np.add.reduceat(counts, cuts.searchsorted(firsts), dtype=np.int64)
