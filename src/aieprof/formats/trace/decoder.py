"""Turning launches into a `Trace` or a `PcTrace` each, from their chunks of frames."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise

import numpy as np

from aieprof.arch.generations import TRACE_SLOTS
from aieprof.formats.trace.chunks import Chunk, chunks_of, slice_count
from aieprof.formats.trace.frames import Mode
from aieprof.formats.trace.packets import Unit
from aieprof.formats.trace.streams import Break, Plain, UnitLaunch
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.run_blocks import PackedBlock
from aieprof.profile.run_segments import Segment
from aieprof.profile.traces import PcTrace, Slot, Trace
from aieprof.progress import Progress, counting

CHUNK_WORDS = 1 << 16
"""Small enough for a chunk's arrays to stay in cache, and for its counts to fit 32 bits."""

_LATEST_RESTART = 1 << 48
"""Days of cycles. A restart later than this is a damaged word."""

_UNNAMED = tuple(Slot(number) for number in range(TRACE_SLOTS))
_NO_ADDRESSES = (np.empty(0, np.uint16), np.empty(0, np.uint8), np.empty(0, np.int16))


class Decoder:
    """Decodes the given launches, each when it is asked for. They must be asked for in order."""

    def __init__(
        self, launches: Sequence[UnitLaunch], progress: Progress, chunk_words: int
    ) -> None:
        self._chunk_words = chunk_words
        timed, addressed = (
            _plain_parts(launches, mode) for mode in (Mode.EVENT_TIME, Mode.EVENT_PC)
        )
        advance = counting(
            progress, "Decoding", sum(part.stop - part.start for part in timed + addressed)
        )
        chunks = chunks_of(timed, Mode.EVENT_TIME, chunk_words, advance)
        self._timed = chain.from_iterable(map(_timed_slices, chunks))
        chunks = chunks_of(addressed, Mode.EVENT_PC, chunk_words, advance)
        self._addressed = chain.from_iterable(map(_addressed_slices, chunks))

    def event_time(self, unit: Unit, launch: UnitLaunch, number: int, offset: int | None) -> Trace:
        """`offset` is the cycle of the Start frame on the common axis, if that is known."""
        now = zero = offset or 0
        origin, gaps, segments = launch.timer, [], []
        for part in launch.parts:
            if isinstance(part, Break):
                resumed, origin = _resume(part.timer, origin, now - zero)
                gaps.append((now + 1, zero + resumed + 1))
                now = zero + resumed
                continue
            for _ in range(slice_count(part, self._chunk_words)):
                if found := next(self._timed):
                    block, index = found
                    shift = now + 1 - block.starts[index]
                    segments.append(Segment(block, index, shift))
                    now = block.ends[index] + shift - 1
        return Trace(
            unit.tile,
            unit.module,
            _UNNAMED,
            EventRuns.from_segments(segments),
            start=zero + 1,
            end=now + (launch.stop_delta or 0) + 1,
            gaps=tuple(gaps),
            aligned=offset is not None,
            stopped=launch.stop_delta is not None,
            launch=number,
            timer_origin=None if launch.timer is None else launch.timer - zero,
        )

    def event_pc(self, unit: Unit, launch: UnitLaunch, number: int, offset: int | None) -> PcTrace:
        slices: list[tuple[np.ndarray, ...]] = [_NO_ADDRESSES]
        size, breaks = 0, []
        for part in launch.parts:
            if isinstance(part, Break):
                breaks.append(size)
                continue
            for _ in range(slice_count(part, self._chunk_words)):
                slices.append(next(self._addressed))
                size += len(slices[-1][0])
        pcs, masks, counts = map(np.concatenate, zip(*slices, strict=True))
        return PcTrace(
            unit.tile,
            _UNNAMED,
            pcs,
            masks,
            counts,
            tuple(breaks),
            start=None if offset is None else offset + 1,
            stopped=launch.stop_delta is not None,
            launch=number,
        )


def _plain_parts(launches: Sequence[UnitLaunch], mode: Mode) -> list[Plain]:
    parts = (part for launch in launches if launch.mode is mode for part in launch.parts)
    return [part for part in parts if isinstance(part, Plain)]


def _timed_slices(chunk: Chunk) -> Iterator[tuple[PackedBlock, int] | None]:
    """Each slice's block and its segment there, or None if it has no frames."""
    filled = chunk.bounds[1:] > chunk.bounds[:-1]
    bounds = np.concatenate([[0], chunk.bounds[1:][filled]])
    block = PackedBlock(chunk.mask, chunk.value, chunk.counts, bounds) if len(chunk.mask) else None
    segments = count()
    return ((block, next(segments)) if block and each else None for each in filled.tolist())


def _addressed_slices(chunk: Chunk) -> Iterator[tuple[np.ndarray, ...]]:
    """Each slice's addresses, masks and counts. Counts are narrow until they are joined."""
    kept = np.flatnonzero(chunk.mask)
    counts = chunk.counts[kept].astype(np.min_scalar_type(-chunk.counts.max(initial=1) - 1))
    columns = chunk.value[kept].astype(np.uint16), chunk.mask[kept], counts
    for first, stop in pairwise(kept.searchsorted(chunk.bounds).tolist()):
        yield tuple(column[first:stop] for column in columns)


def _resume(timer: int | None, origin: int | None, cycle: int) -> tuple[int, int | None]:
    """The cycle at which tracing resumed, and the timer's value at cycle 0.

    A timer that runs freely still counts from the Start frame's value. One that the start event
    reset counts from 0. The first reading that does not turn time back is taken.
    """
    if timer is None:
        return cycle, origin
    if origin is not None:
        for candidate in (origin, 0):
            if cycle <= timer - candidate < _LATEST_RESTART:
                return timer - candidate, candidate
    return cycle, timer - cycle
