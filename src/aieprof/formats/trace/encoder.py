"""Writing the packets that a trace unit would send. The timing model and the tests use it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.formats.trace import frames
from aieprof.formats.trace.frames import DELTA_BITS, SYNC_CYCLES, Mode
from aieprof.formats.trace.packets import PACKET_WORDS, PAYLOAD_WORDS, Unit
from aieprof.formats.trace.words import Words
from aieprof.profile.event_runs import Cycles, EventRuns

_Integers = NDArray[np.integer[Any]]

_REPEAT_0_LIMIT, _REPEAT_1_LIMIT = 15, 1023
_SLOT_OF_MASK = np.array([mask.bit_length() - 1 for mask in range(256)])


class Payload(NamedTuple):
    """One unit's words, with no headers."""

    words: Words
    cycles: Cycles
    """When each word was complete."""


class _Frames(NamedTuple):
    bits: Cycles
    size: Cycles
    """In bytes."""
    cycle: Cycles


def encode_event_time(runs: EventRuns, *, start: int, end: int | None, timer: int) -> Payload:
    """A stream that covers the cycles from `start` up to `end`; with no `end`, it has no Stop.

    The runs must lie in that range. `timer` is the value in the Start frame.
    """
    runs = _without_periods_beyond_sync(runs)
    period, count = runs.period.astype(np.int64), runs.count.astype(np.int64)
    lasts = np.concatenate([[start - 1], runs.time + (count - 1) * period])
    # A run is its first cycle, after an idle time, and then its other cycles, a period apart.
    times = np.stack([np.ones_like(count), count - 1], axis=1).ravel()
    kept = np.flatnonzero(times)
    delta = np.stack([runs.time - lasts[:-1], period], axis=1).ravel()[kept] - 1
    cycle = np.stack([runs.time, runs.time + period], axis=1).ravel()[kept]
    if len(delta) and delta.min() < 0:
        raise ValueError("the runs overlap, or begin before the start")
    bits, size = _event_frames(runs.mask[kept // 2].astype(np.int64), delta % SYNC_CYCLES)
    body = _with_repeats(_Frames(bits, size, cycle), times[kept], delta + 1, delta >> DELTA_BITS)
    return _stream(body, Mode.EVENT_TIME, timer, start, int(lasts[-1]), end)


def encode_event_pc(
    time: Cycles,
    pc: _Integers,
    mask: _Integers,
    count: _Integers,
    *,
    start: int,
    end: int | None,
    timer: int,
) -> Payload:
    """A stream in which frame i is recorded for `count[i]` cycles from `time[i]`."""
    bits = frames.EVENT_PC << 24 | mask.astype(np.int64) << DELTA_BITS
    bits |= pc.astype(np.int64) % (1 << frames.PC_BITS)
    ones = np.ones_like(bits)
    body = _with_repeats(_Frames(bits, 4 * ones, time), count.astype(np.int64), ones, 0 * ones)
    last = int(time[-1]) + int(count[-1]) - 1 if len(time) else start - 1
    return _stream(body, Mode.EVENT_PC, timer, start, last, end)


def interleave(streams: Sequence[tuple[Unit, Payload]]) -> Words:
    """The streams' whole packets, in the order in which they fill."""
    packets, cycles = [np.empty((0, PACKET_WORDS), np.uint32)], [np.empty(0, np.int64)]
    for unit, payload in streams:
        count = len(payload.words) // PAYLOAD_WORDS
        own = np.full((count, PACKET_WORDS), unit.header, np.uint32)
        own[:, 1:] = payload.words[: count * PAYLOAD_WORDS].reshape(count, PAYLOAD_WORDS)
        packets.append(own)
        cycles.append(payload.cycles[PAYLOAD_WORDS - 1 :: PAYLOAD_WORDS])
    return np.concatenate(packets)[np.argsort(np.concatenate(cycles), kind="stable")].ravel()


def _without_periods_beyond_sync(runs: EventRuns) -> EventRuns:
    """Unfold the runs that need a Sync before every cycle, since no Repeat can say that."""
    slow = runs.period > SYNC_CYCLES
    if not slow.any():
        return runs
    run, step = _spread(np.where(slow, runs.count, 1))
    period = runs.period[run]
    return EventRuns(
        runs.time[run] + step * period, runs.mask[run], period, np.where(slow, 1, runs.count)[run]
    )


def _event_frames(mask: Cycles, delta: Cycles) -> tuple[Cycles, Cycles]:
    """The bits and size of the shortest frame for each mask and delta."""
    single = mask & (mask - 1) == 0
    width = (delta > 0xF).astype(np.int64) + (delta > 0x3FF)
    form = width + 3 * ~single
    size = np.array([1, 2, 3, 2, 3, 4])[form]
    singles = (frames.SINGLE_0, frames.SINGLE_1, frames.SINGLE_2)
    first = np.array([*singles, frames.MULTIPLE_0, frames.MULTIPLE_1, frames.MULTIPLE_2])[form]
    slots = np.where(single, _SLOT_OF_MASK[mask], mask) << np.array([4, 10, DELTA_BITS])[width]
    return first << 8 * (size - 1) | slots | delta, size


def _with_repeats(events: _Frames, times: Cycles, period: Cycles, syncs: Cycles) -> _Frames:
    """Each frame with its Syncs before it, and Repeats in place of the like frames after it."""
    if not len(times):
        return events
    new = np.flatnonzero(np.append(True, (events.bits[1:] != events.bits[:-1]) | (syncs[1:] > 0)))
    repeats, syncs = np.add.reduceat(times, new) - 1, syncs[new]
    group, step = _spread(syncs + 1 - (-repeats // _REPEAT_1_LIMIT))
    step -= syncs[group]
    event = new[group]
    before = np.maximum(step - 1, 0) * _REPEAT_1_LIMIT
    count = np.minimum(repeats[group] - before, _REPEAT_1_LIMIT)
    short = count <= _REPEAT_0_LIMIT
    repeat_bits = np.where(short, frames.REPEAT_0, frames.REPEAT_1 << 8) | count
    kinds = [step < 0, step == 0]
    return _Frames(
        np.select(kinds, [frames.SYNC, events.bits[event]], repeat_bits),
        np.select(kinds, [1, events.size[event]], 2 - short),
        events.cycle[event]
        + (step > 0) * (before + count) * (period[event] - syncs[group] * SYNC_CYCLES),
    )


def _stream(
    body: _Frames, mode: Mode, timer: int, start: int, last: int, end: int | None
) -> Payload:
    """The words of Start, the body and, at an `end`, Stop and the fillers that flush its packet."""
    timer %= 1 << 56
    head = [((frames.START | mode) << 24 | timer >> 32, 4, start), (timer & 0xFFFF_FFFF, 4, start)]
    tail = []
    if end is not None:
        if end <= last:
            raise ValueError("the events go on past the end")
        syncs, delta = divmod(end - 1 - last, SYNC_CYCLES)
        tail = [(frames.SYNC, 1, end)] * syncs + [(frames.STOP << 24 | delta, 4, end)]
    columns = [np.array(head).T, np.array(body), np.array(tail, np.int64).reshape(-1, 3).T]
    words, cycles, room = _pack(_Frames(*np.concatenate(columns, axis=1)))
    if end is None:
        whole = len(words) - (room > 0)
        return Payload(words[:whole], cycles[:whole])
    flush = (0, -len(words) % PAYLOAD_WORDS)
    return Payload(
        np.pad(words, flush, constant_values=frames.FILLER_WORD), np.pad(cycles, flush, "edge")
    )


def _pack(all_frames: _Frames) -> tuple[Words, Cycles, int]:
    """The words, with fillers where the next frame does not fit, and the room left in the last."""
    bits, size, cycle = all_frames
    ends = np.cumsum(size)
    begins = ends - size
    following = np.searchsorted(ends, begins + 4, side="right").data
    firsts, frame = [], 0
    while frame < len(following):
        firsts.append(frame)
        frame = following[frame]
    first = np.array(firsts)
    counts = np.diff(first, append=len(size))
    room = 4 - (ends - np.repeat(begins[first], counts))
    last = first + counts - 1
    words = np.add.reduceat(bits << 8 * room, first) | frames.FILLER_WORD >> 32 - 8 * room[last]
    return words.astype(np.uint32), np.maximum.accumulate(cycle[last]), int(room[-1])


def _spread(counts: _Integers) -> tuple[Cycles, Cycles]:
    """Each index as often as its count says, and beside it 0, 1, 2 and so on."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts, dtype=np.int64) - counts)[index]
