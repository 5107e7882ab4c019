"""Turning one launch's frames into a `Trace` or a `PcTrace`, a chunk of words at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from aieprof.arch.generations import TRACE_SLOTS
from aieprof.formats.trace.frames import Frames, Mode, read_frames
from aieprof.formats.trace.packets import Unit
from aieprof.formats.trace.streams import Break, Plain, UnitLaunch
from aieprof.profile.runs import EventRuns
from aieprof.profile.traces import PcTrace, Slot, Trace
from aieprof.progress import Progress

CHUNK_WORDS = 1 << 13
"""Small enough for a chunk's arrays to stay in cache, and for its counts to fit 32 bits."""

_LATEST_RESTART = 1 << 48
"""Days of cycles. A restart later than this is a damaged word."""

_UNNAMED = tuple(Slot(number) for number in range(TRACE_SLOTS))


class _RunStore:
    """Room for the runs of all launches: one large allocation is cheaper than many small ones."""

    def __init__(self, launches: Iterable[UnitLaunch]) -> None:
        frames = (np.bitwise_count(part.layout) for part in _plain_parts(launches))
        room = sum(int(counts.sum(dtype=np.uint32)) for counts in frames)
        kinds = (np.int64, np.uint8, np.int32, np.int32)
        self._columns: list[np.ndarray] = [np.empty(room, kind) for kind in kinds]
        self._first = self._size = 0

    def add(self, chunk: Frames, now: int) -> int:
        """Add the frames that follow cycle `now`. Returns the last cycle that they reach."""
        first, self._size = self._size, self._size + len(chunk.mask)
        columns = time, mask, period, count = [each[first : self._size] for each in self._columns]
        mask[:], period[:], count[:] = chunk.mask, chunk.value, 1
        np.add.at(count, chunk.repeated - 1, chunk.repeats)
        time[:] = period
        lasts = time * count
        lasts[0] += now
        np.add.accumulate(lasts, out=lasts)
        time[0] += now
        time[1:] += lasts[:-1]
        if not mask.all():
            kept = np.flatnonzero(mask)
            self._size = first + len(kept)
            for column in columns:
                column[: len(kept)] = column[kept]
        return int(lasts[-1])

    def take(self) -> EventRuns:
        """The runs that were added since the last call."""
        first, self._first = self._first, self._size
        return EventRuns(*(column[first : self._size] for column in self._columns))


class Decoder:
    """Decodes the given launches, each when it is asked for."""

    def __init__(
        self, launches: Sequence[UnitLaunch], progress: Progress, chunk_words: int
    ) -> None:
        self._store = _RunStore(each for each in launches if each.mode is Mode.EVENT_TIME)
        self._progress = progress
        self._chunk_words = chunk_words
        self._done, self._total = 0, sum(len(part.words) for part in _plain_parts(launches))

    def event_time(self, unit: Unit, launch: UnitLaunch, number: int, offset: int | None) -> Trace:
        """`offset` is the cycle of the Start frame on the common axis, if that is known."""
        now = zero = offset or 0
        origin, gaps = launch.timer, []
        for chunk in self._chunks(launch):
            if isinstance(chunk, Break):
                resumed, origin = _resume(chunk.timer, origin, now - zero)
                gaps.append((now + 1, zero + resumed + 1))
                now = zero + resumed
            else:
                now = self._store.add(chunk, now)
        return Trace(
            unit.tile,
            unit.module,
            _UNNAMED,
            self._store.take(),
            start=zero + 1,
            end=now + (launch.stop_delta or 0) + 1,
            gaps=tuple(gaps),
            aligned=offset is not None,
            stopped=launch.stop_delta is not None,
            launch=number,
            timer_origin=None if launch.timer is None else launch.timer - zero,
        )

    def event_pc(self, unit: Unit, launch: UnitLaunch, number: int, offset: int | None) -> PcTrace:
        pieces = [(np.empty(0, np.uint16), np.empty(0, np.uint8), np.empty(0, np.int64))]
        size, breaks = 0, []
        for chunk in self._chunks(launch):
            if isinstance(chunk, Break):
                breaks.append(size)
                continue
            count = np.ones(len(chunk.mask), np.int32)
            np.add.at(count, chunk.repeated - 1, chunk.repeats)
            kept = np.flatnonzero(chunk.mask)
            pieces.append(
                (
                    chunk.value[kept].astype(np.uint16),
                    chunk.mask[kept],
                    count[kept].astype(np.int64),
                )
            )
            size += len(kept)
        pcs, masks, counts = map(np.concatenate, zip(*pieces, strict=True))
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

    def _chunks(self, launch: UnitLaunch) -> Iterator[Frames | Break]:
        """The launch's frames, in chunks that each begin with an event frame."""
        previous: Frames | None = None
        for part in launch.parts:
            if isinstance(part, Break):
                previous = None
                yield part
                continue
            for start in range(0, len(part.words), self._chunk_words):
                span = slice(start, start + self._chunk_words)
                chunk = read_frames(part.words[span], part.layout[span], launch.mode)
                if len(chunk.repeated) and chunk.repeated[0] == 0:
                    chunk = _with_leading_repeats_resolved(chunk, previous)
                if len(chunk.mask):
                    previous = chunk
                    yield chunk
                self._done += len(part.words[span])
                self._progress("Decoding", self._done, self._total)


def _plain_parts(launches: Iterable[UnitLaunch]) -> Iterator[Plain]:
    return (part for launch in launches for part in launch.parts if isinstance(part, Plain))


def _with_leading_repeats_resolved(chunk: Frames, previous: Frames | None) -> Frames:
    """Spell out the frame that they repeat, or drop them if that frame was lost."""
    leading = int(np.searchsorted(chunk.repeated, 1))
    total = int(chunk.repeats[:leading].sum())
    repeated, repeats = chunk.repeated[leading:], chunk.repeats[leading:]
    if previous is None or not total:
        return Frames(chunk.mask, chunk.value, repeated, repeats)
    return Frames(
        np.concatenate([previous.mask[-1:], chunk.mask]),
        np.concatenate([previous.value[-1:], chunk.value]),
        np.concatenate([[1], repeated + 1]),
        np.concatenate([np.array([total - 1], np.int32), repeats]),
    )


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
