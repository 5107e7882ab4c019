"""Unfolding runs into each slot's spans, with one pass over the runs for all slots."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.profile.run_arrays import BLOCK_RUNS, NO_RUNS, Cycles, RunArrays


class SlotSpans(NamedTuple):
    slot: int
    starts: Cycles
    ends: Cycles


def spans_by_slot(batches: Iterable[RunArrays], slots: Sequence[int]) -> Iterator[SlotSpans]:
    """Each slot's spans in order, in batches of bounded size, none of them empty."""
    edges = [_Edges(slot) for slot in slots]
    last_mask, last_end = np.uint8(0), 0
    for runs in (each for batch in batches for each in batch.with_few_pulses()):
        masks = np.concatenate([[last_mask], runs.mask])
        ends = np.concatenate([[last_end], runs.lasts() + 1])
        held = masks[:-1] & runs.mask * (ends[:-1] == runs.time)
        rises, falls = runs.mask ^ held, masks[:-1] ^ held
        last_mask, last_end = masks[-1], ends[-1]
        later = _later_pulses(runs)
        changing, pulsing = np.bitwise_or.reduce(rises | falls), np.bitwise_or.reduce(later.mask)
        for each in edges:
            bit = 1 << each.slot
            if not (changing | pulsing) & bit:
                continue
            rising, falling = _where(runs.time, rises, bit), _where(ends, falls, bit)
            if pulsing & bit:
                rising = _merged(rising, _where(later.time, later.mask, bit))
                falling = _merged(falling, _where(later.time - later.period + 1, later.mask, bit))
            each.add(rising, falling)
            if each.closed >= BLOCK_RUNS:
                yield each.take()
    for each in edges:
        if last_mask & 1 << each.slot:
            each.add(NO_RUNS.time, np.array([last_end]))
        if each.closed:
            yield each.take()


def _later_pulses(runs: RunArrays) -> RunArrays:
    """Each pulse of a run but its first. The one before it ends a span, and it begins one."""
    own = runs[runs.are_pulses().nonzero()[0]]
    if not len(own):
        return own
    return RunArrays(own.time + own.period, own.mask, own.period, own.count - 1).each_cycle()


def _where(cycles: Cycles, masks: NDArray[np.uint8], bit: int) -> Cycles:
    return cycles.take((masks & bit > 0).nonzero()[0], mode="wrap")


def _merged(first: Cycles, second: Cycles) -> Cycles:
    return np.sort(np.concatenate([first, second]), kind="stable")


class _Edges:
    """The starts and ends of one slot that have not been taken. The last span may be open."""

    def __init__(self, slot: int) -> None:
        self.slot = slot
        self.closed = 0
        self._starts: list[Cycles] = []
        self._ends: list[Cycles] = []

    def add(self, starts: Cycles, ends: Cycles) -> None:
        self._starts.append(starts)
        self._ends.append(ends)
        self.closed += len(ends)

    def take(self) -> SlotSpans:
        starts, ends = np.concatenate(self._starts), np.concatenate(self._ends)
        self._starts, self._ends, self.closed = [starts[len(ends) :].copy()], [], 0
        return SlotSpans(self.slot, starts[: len(ends)], ends)
