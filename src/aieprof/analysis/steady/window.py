"""Which part of a run is steady. Every kind of data is trimmed here."""

from collections.abc import Iterable

Stretch = tuple[int, int]
"""Cycles, without the end."""

_FEWEST_TO_TRIM = 3
"""Trimming fewer would leave a single iteration."""


def warmup(count: int) -> int:
    """How many of so many iterations or frames come before the steady state: a quarter."""
    return count // 4


def steady_part(count: int) -> slice:
    """Of one core's or port's iterations: all but the first quarter and the last eighth.

    Warm-up lasts longer than drain, because it fills the empty buffers at full speed.
    """
    if count < _FEWEST_TO_TRIM:
        return slice(0, count)
    return slice(max(warmup(count), 1), count - count // 8)


def steady_time(length: int) -> slice:
    """Of a run's cycles or sampling intervals, where no iterations show: from 30% to 75%.

    The first stages finish well before the last, so more of the end is left out.
    """
    return slice(round(0.3 * length), round(0.75 * length))


def cycles_in(stretch: Stretch, parts: Iterable[Stretch]) -> int:
    """How much of a stretch lies in these parts, which must not overlap each other."""
    first, last = stretch
    return sum(max(min(end, last) - max(start, first), 0) for start, end in parts)


def without(stretch: Stretch, holes: Iterable[Stretch]) -> list[Stretch]:
    """The parts of a stretch that lie outside all holes, longest first."""
    first, last = stretch
    parts = []
    for start, end in sorted(holes):
        parts.append((first, min(start, last)))
        first = max(first, end)
    parts.append((first, last))
    return sorted((part for part in parts if part[0] < part[1]), key=lambda p: p[0] - p[1])
