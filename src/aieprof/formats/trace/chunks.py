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


class _Slice(NamedTuple):
    words: Words
    layout: NDArray[np.uint8]
    continues: bool
    """Whether it goes on from the slice before, so that a Repeat at its start has a frame."""


_Frame = tuple[np.uint8, np.int32]


def slice_count(part: Plain, chunk_words: int) -> int:
    return -(-len(part.layout) // chunk_words)


def chunks_of(
    parts: Iterable[Plain], mode: Mode, chunk_words: int, advance: Callable[[int], None]
) -> Iterator[Chunk]:
    """All the parts' slices in order, `slice_count` for each. `advance` is told the words done."""
    previous: _Frame | None = None
    for slices in _slices_by_chunk(parts, chunk_words):
        if not slices[0].continues:
            previous = None
        chunk = _chunk(slices, mode, previous)
        if len(chunk.mask):
            previous = chunk.mask[-1], chunk.value[-1]
        advance(sum(len(each.layout) for each in slices))
        yield chunk


def _slices_by_chunk(parts: Iterable[Plain], chunk_words: int) -> Iterator[list[_Slice]]:
    """A slice that another continues is alone in its chunk, so that other is first in its own."""
    slices: list[_Slice] = []
    taken = 0
    for payload, start, layout in parts:
        for first in range(0, len(layout), chunk_words):
            own = layout[first : first + chunk_words] if len(layout) > chunk_words else layout
            if slices and taken + len(own) > chunk_words:
                yield slices
                slices, taken = [], 0
            words = payload.read(start + first, start + first + len(own))
            slices.append(_Slice(words, own, first > 0))
            taken += len(own)
    if slices:
        yield slices


def _chunk(slices: list[_Slice], mode: Mode, previous: _Frame | None) -> Chunk:
    """`previous` is the frame that Repeats at the very start would repeat."""
    words, layouts, _ = zip(*slices, strict=True)
    layout = np.concatenate(layouts)
    frames = read_frames(np.concatenate(words), layout, mode)
    firsts = np.cumsum([0, *map(len, layouts[:-1])])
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
