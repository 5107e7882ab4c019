"""Pairs each call and return that one unit timed with the address that another unit recorded.

The two streams share no index, so they are lined up from a common start or a common end. Where
events were lost, the order of calls and returns must leave only one reading.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import PcTrace, Slot, Trace

NO_ADDRESS = -1
_CALL, _RETURN = "INSTR_CALL", "INSTR_RETURN"
_MOST_SEARCHES = 256
"""Each search of the address stream takes time in proportion to its length."""

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Marks:
    """One unit's calls and returns, in order."""

    is_call: Flags
    value: Cycles
    """The cycle or the address of each."""
    breaks: Cycles
    """The indices of those that follow lost events."""

    def __len__(self) -> int:
        return len(self.is_call)

    def pieces(self) -> list[tuple[int, int]]:
        """The index ranges within which nothing was lost."""
        return list(pairwise([0, *self.breaks.tolist(), len(self)]))


def count_marks(slots: tuple[Slot, ...], slot_cycles: Sequence[int]) -> int:
    """How many marks a trace unfolds to; 0 unless both kinds are traced."""
    cycles = {slot.event: each for slot, each in zip(slots, slot_cycles, strict=False)}
    return cycles[_CALL] + cycles[_RETURN] if cycles.keys() >= {_CALL, _RETURN} else 0


def timed_marks(trace: Trace) -> Marks:
    call, back = _masks(trace.slots)
    kinds, times = [np.empty(0, np.bool_)], [np.empty(0, np.int64)]
    for batch in trace.runs.batches(call | back):
        cycles = batch.each_cycle()
        is_call, frame = _split(cycles.mask, call, back)
        kinds.append(is_call)
        times.append(cycles.time[frame])
    is_call, time = np.concatenate(kinds), np.concatenate(times)
    return Marks(is_call, time, np.searchsorted(time, sorted(end for _, end in trace.gaps)))


def addressed_marks(trace: PcTrace) -> Marks:
    call, back = _masks(trace.slots)
    kept = np.flatnonzero(trace.mask & (call | back))
    frames = np.repeat(kept, trace.count[kept])
    is_call, index = _split(trace.mask[frames], call, back)
    frames = frames[index]
    return Marks(is_call, trace.pc[frames].astype(np.int64), np.searchsorted(frames, trace.breaks))


def pair(timed: Marks, addressed: Marks, *, first: int | None, end_together: bool) -> Cycles:
    """The address of each timed mark, or `NO_ADDRESS`.

    `first` is the timed mark that the first addressed one belongs to, if that is known.
    """
    addresses = np.full(len(timed), NO_ADDRESS, np.int64)
    own, other = timed.pieces(), addressed.pieces()

    def copy(to: int, source: int, length: int) -> bool:
        kinds = timed.is_call[to : to + length], addressed.is_call[source : source + length]
        agree = np.array_equal(*kinds)
        if agree:
            addresses[to : to + length] = addressed.value[source : source + length]
        return agree

    used = 0
    if first is not None and first <= own[0][1]:
        length = min(own[0][1] - first, other[0][1])
        used = length if copy(first, 0, length) else 0
    if end_together and (len(own) > 1 or len(other) > 1 or not used):
        length = min(len(timed) - own[-1][0], len(addressed) - other[-1][0])
        copy(len(timed) - length, len(addressed) - length, length)
    if len(other) == 1:
        order = addressed.is_call.tobytes()
        unplaced = (p for p in own if p[0] < p[1] and (addresses[slice(*p)] == NO_ADDRESS).all())
        for _, (start, end) in zip(range(_MOST_SEARCHES), unplaced, strict=False):
            found = _only_reading(timed.is_call[start:end].tobytes(), order, addressed.value, used)
            if found is not None and copy(start, found, end - start):
                used = found + end - start
    return addresses


def _only_reading(pattern: bytes, order: bytes, addresses: Cycles, earliest: int) -> int | None:
    """The first place where the pattern fits, if all places where it fits have the same addresses.

    That holds for a core that runs one loop, whichever of its iterations were lost.
    """
    first = order.find(pattern, earliest)
    second = order.find(pattern, first + 1)
    if first < 0 or second < 0:
        return first if first >= 0 else None
    period = second - first
    # The loop goes on for as long as the addresses repeat. No later place may fit.
    differing = np.flatnonzero(addresses[second:] != addresses[first:-period])
    loop_end = second + int(differing[0]) if len(differing) else len(order)
    return first if order.find(pattern, max(loop_end - len(pattern), first) + 1) < 0 else None


def _masks(slots: tuple[Slot, ...]) -> tuple[int, int]:
    call, back = (
        sum(1 << bit for bit, slot in enumerate(slots) if slot.event == event)
        for event in (_CALL, _RETURN)
    )
    return call, back


def _split(mask: NDArray[np.uint8], call: int, back: int) -> tuple[Flags, Cycles]:
    """Each mark's kind and frame. A frame with both is a return and then a call."""
    present = np.flatnonzero(np.stack([mask & back > 0, mask & call > 0], axis=1))
    return present & 1 == 1, present >> 1
