"""The event frames of plain words, in chunks of bounded size.

A long stretch of words is cut into slices of a chunk each, and short ones share a chunk.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.formats.trace.frames import Frames, Mode, read_frames
from aieprof.formats.trace.streams import Plain
from aieprof.formats.trace.words import Words


class Chunk(NamedTuple):
    """`mask` and `value` are as in `Frames`."""

    mask: NDArray[np.uint8]
    value: NDArray[np.int32]
    counts: NDArray[np.int32]
    """One, plus the Repeats that follow the frame."""
    bounds: NDArray[np.intp]
    """Slice i has the frames from `bounds[i]` to before `bounds[i + 1]`."""


class _Slices(NamedTuple):
    """Those of one chunk."""

    parts: list[Plain]
    continues: bool
    """Whether the first goes on from the one before, so that a Repeat at its start has a frame."""


_Frame = tuple[np.uint8, np.int32]


def slice_count(part: Plain, chunk_words: int) -> int:
    return -((part.start - part.stop) // chunk_words)


def chunks_of(
    parts: Iterable[Plain], mode: Mode, chunk_words: int, advance: Callable[[int], None]
) -> Iterator[Chunk]:
    """All the parts' slices in order, `slice_count` for each. `advance` is told the words done."""
    previous: _Frame | None = None
    for slices, continues in _slices_by_chunk(parts, chunk_words):
        if not continues:
            previous = None
        chunk = _chunk(slices, mode, previous)
        if len(chunk.mask):
            previous = chunk.mask[-1], chunk.value[-1]
        advance(sum(each.stop - each.start for each in slices))
        yield chunk


def _slices_by_chunk(parts: Iterable[Plain], chunk_words: int) -> Iterator[_Slices]:
    """A slice that another continues is alone in its chunk, so that other is first in its own."""
    slices: list[Plain] = []
    taken, continues = 0, False
    for part in parts:
        if slices and taken + part.stop - part.start > chunk_words:
            yield _Slices(slices, continues)
            slices, taken, continues = [], 0, False
        while part.stop - part.start > chunk_words:
            yield _Slices([part._replace(stop=part.start + chunk_words)], continues)
            part, continues = part._replace(start=part.start + chunk_words), True
        slices.append(part)
        taken += part.stop - part.start
    if slices:
        yield _Slices(slices, continues)


def _words_of(slices: list[Plain]) -> tuple[Words, NDArray[np.uint8]]:
    """The slices' words and layouts, end to end."""
    words = np.concatenate([payload.read(start, stop) for payload, _, start, stop in slices])
    return words, np.concatenate([layout[start:stop] for _, layout, start, stop in slices])


def _chunk(slices: list[Plain], mode: Mode, previous: _Frame | None) -> Chunk:
    """`previous` is the frame that Repeats at the very start would repeat."""
    words, layout = _words_of(slices)
    frames = read_frames(words, layout, mode)
    firsts = np.cumsum([0, *(each.stop - each.start for each in slices[:-1])])
    bounds, leading = _slice_bounds(frames, layout, firsts)
    mask, value, repeated, repeats = frames
    carried = int(repeats[leading[0]].sum()) if 0 in leading else 0
    for lost in leading.values():
        repeats[lost] = 0
    count = np.ones(len(mask), np.int32)
    if len(mask):
        np.add.at(count, repeated - 1, repeats)
    if previous and carried:
        mask, value = np.concatenate([[previous[0]], mask]), np.concatenate([[previous[1]], value])
        count = np.concatenate([[np.int32(carried)], count])
        bounds[1:] += 1
    return Chunk(mask, value, count, bounds)


def _slice_bounds(
    frames: Frames, layout: NDArray[np.uint8], firsts: NDArray[np.intp]
) -> tuple[NDArray[np.intp], dict[int, slice]]:
    """As in `Chunk`; and by slice, the Repeats that come before its first event frame."""
    every = np.zeros(len(firsts) + 1, np.intp)
    np.cumsum(np.add.reduceat(np.bitwise_count(layout), firsts, dtype=np.intp), out=every[1:])
    repeats = (frames.repeated + np.arange(len(frames.repeated))).searchsorted(every)
    events = every - repeats
    stops = np.minimum(frames.repeated.searchsorted(events[:-1], "right"), repeats[1:])
    leading = (stops > repeats[:-1]).nonzero()[0].tolist()
    return events, {index: slice(repeats[index], stops[index]) for index in leading}
