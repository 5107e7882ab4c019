"""The steady-state period of something that happens once, or a few times, per iteration."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.rows import Period
from aieprof.analysis.steady.window import steady_part
from aieprof.profile.event_runs import Cycles

_REGULAR = 0.03
"""Of the usual gap. One that departs from it by more is odd, and may be part of a pattern."""
_RECURRING = 0.75
"""The odd gaps, by weight, that must recur for a pattern to be believed."""
_LONGEST_PATTERN = 64
"""In gaps. Each length is tried, so this bounds the time of the search."""
_PATTERN_SAMPLE = 2048
"""The gaps in which a pattern is sought: enough for many repeats of the longest."""
_FEWEST_GAPS_TO_TRIM = 8
"""Of fewer, trimming would leave too few for a median."""
_TIMES_AT_ONCE = 1 << 12
"""Each is compared with up to `_LONGEST_PATTERN` others, which should stay in cache."""


def steady_period(
    times: Cycles,
    per_iteration: int = 1,
    breaks: Sequence[int] = (),
    waits: Callable[[Cycles, Cycles], Cycles] | None = None,
) -> Period | None:
    """The median gap between each time and the one an iteration later.

    Warm-up and drain are left out. So are gaps across `breaks`, the cycles where data was lost.
    Where calls come in bursts, neighbouring ones are not matching points, and their median gap
    would overstate the rate. The period is then that of the whole pattern, shared among its calls.
    Irregular waits hide a pattern, so it is also sought without the cycles that `waits` gives
    for each start and end.
    """
    sample = _middle(times[np.newaxis, ::per_iteration])
    rows = np.diff(sample)
    if waits:
        rows = np.concatenate([rows, rows - waits(sample[0, :-1], sample[0, 1:])])
    pattern = int(_patterns(rows).max())
    lag = per_iteration * pattern
    gaps = times[lag:] - times[:-lag]
    if breaks:
        stretch = np.searchsorted(np.sort(breaks), times, "right")
        gaps = gaps[stretch[lag:] == stretch[:-lag]]
    return next(_periods(gaps[np.newaxis], pattern), None)


def steady_periods(times: Cycles) -> list[Period | None]:
    """`steady_period` of each row."""
    found: list[Period | None] = [None] * len(times)
    step = max(_TIMES_AT_ONCE // times.shape[1], 1)
    for first in range(0, len(times), step):
        table = times[first : first + step]
        patterns = _patterns(np.diff(_middle(table)))
        for pattern in set(patterns.tolist()):
            rows = (patterns == pattern).nonzero()[0]
            alike = table if len(rows) == len(table) else table[rows]
            periods = _periods(alike[:, pattern:] - alike[:, :-pattern], pattern)
            for row, period in zip(rows.tolist(), periods, strict=False):
                found[first + row] = period
    return found


def medians_of_sorted(table: NDArray[np.signedinteger[Any]]) -> NDArray[np.float64]:
    """Of each row."""
    size = table.shape[1]
    return (table[:, (size - 1) // 2].astype(np.int64) + table[:, size // 2]) / 2


def _periods(gaps: Cycles, pattern: int) -> Iterator[Period]:
    """One for each row, or none if the rows are empty. Sorts them in place."""
    if gaps.shape[1] >= _FEWEST_GAPS_TO_TRIM:
        gaps = gaps[:, steady_part(gaps.shape[1])]
    size = gaps.shape[1]
    if not size:
        return
    gaps.sort()
    spreads = (gaps[:, -1 - size // 4] - gaps[:, size // 4]) / 2
    for median, spread in zip(medians_of_sorted(gaps).tolist(), spreads.tolist(), strict=True):
        yield Period(median / pattern, spread / pattern, size, pattern)


def _middle(times: Cycles) -> Cycles:
    """The columns in which a pattern is sought."""
    first = max(0, (times.shape[1] - 1 - _PATTERN_SAMPLE) // 2)
    return times[:, first : first + _PATTERN_SAMPLE + 1]


def _patterns(gaps: Cycles) -> Cycles:
    """For each row, after how many gaps the odd ones recur; 1 if none are odd or they do not."""
    patterns, size = np.ones(len(gaps), np.int64), gaps.shape[1]
    if size < 4:
        return patterns
    usual = np.sort(gaps)[:, (size - 1) // 2, np.newaxis]
    oddness = np.abs(gaps - usual)
    is_odd = oddness > _REGULAR * usual
    counts = is_odd.sum(axis=1)
    uneven = counts > 1
    if not uneven.any():
        return patterns
    # From here on, a column is an odd gap of any row, and a row is a length of the pattern.
    odd = (is_odd & uneven[:, np.newaxis]).ravel().nonzero()[0]
    firsts = counts[uneven].cumsum() - counts[uneven]
    # A pattern must be seen twice over before it is believed.
    lengths = np.arange(1, min(_LONGEST_PATTERN, size // 2) + 1)[:, np.newaxis]
    departure = oddness.take(odd)
    recurs = 3 * np.abs(gaps.take(odd + lengths, mode="clip") - gaps.take(odd)) <= departure
    # Large departures count most, but one long pause must not outweigh all others.
    weight = np.minimum(departure, np.maximum(usual.take(odd // size), 1))
    comparable = (odd % size + lengths < size) * weight
    compared = np.add.reduceat(comparable, firsts, axis=1)
    shares = np.add.reduceat(recurs * comparable, firsts, axis=1) / np.maximum(compared, 1)
    # A slow phase recurs at once, and a burst only after its own length.
    convincing = (shares >= _RECURRING) & (shares > shares[0])
    convincing &= 2 * compared >= np.add.reduceat(weight, firsts)
    patterns[uneven] = convincing.argmax(axis=0) + 1
    return patterns
