"""The steady-state period of something that happens once, or a few times, per iteration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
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
_ODD_GAPS_AT_ONCE = 1 << 10
"""Each is compared with up to `_LONGEST_PATTERN` others, which should stay in cache."""
_NO_GAP = 1 << 62
"""Stands for those after the last, and is like none."""


def steady_period(
    times: Cycles, per_iteration: int = 1, breaks: Sequence[int] = ()
) -> Period | None:
    """The median gap between each time and the one an iteration later.

    Warm-up and drain are left out. So are gaps across `breaks`, the cycles where data was lost.
    Where calls come in bursts, neighbouring ones are not matching points, and their median gap
    would overstate the rate. The period is then that of the whole pattern, shared among its calls.
    """
    [pattern] = patterns([np.diff(pattern_sample(times[::per_iteration]))])
    return period_with_pattern(times, per_iteration, pattern, breaks)


def period_with_pattern(
    times: Cycles, per_iteration: int, pattern: int, breaks: Sequence[int]
) -> Period | None:
    """`steady_period`, where the timing repeats after `pattern` iterations."""
    lag = per_iteration * pattern
    gaps = times[lag:] - times[:-lag]
    if breaks:
        stretch = np.searchsorted(np.sort(breaks), times, "right")
        gaps = gaps[stretch[lag:] == stretch[:-lag]]
    return next(_periods(gaps[np.newaxis], pattern), None)


def steady_periods(times: Cycles) -> list[Period | None]:
    """`steady_period` of each row."""
    found: list[Period | None] = [None] * len(times)
    lengths = _patterns(np.diff(pattern_sample(times)))
    for pattern in set(lengths.tolist()):
        rows = (lengths == pattern).nonzero()[0]
        alike = times if len(rows) == len(times) else times[rows]
        periods = _periods(alike[:, pattern:] - alike[:, :-pattern], pattern)
        for row, period in zip(rows.tolist(), periods, strict=False):
            found[row] = period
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


def pattern_sample(times: Cycles) -> Cycles:
    """The times, or each row's, in which a pattern is sought."""
    first = max(0, (times.shape[-1] - 1 - _PATTERN_SAMPLE) // 2)
    return times[..., first : first + _PATTERN_SAMPLE + 1]


def patterns(series: Sequence[Cycles]) -> list[int]:
    """For each series of gaps, after how many the odd ones recur; 1 if they do not, or none are."""
    by_size = defaultdict(list)
    for index, gaps in enumerate(series):
        by_size[len(gaps)].append(index)
    found = np.empty(len(series), np.int64)
    for alike in by_size.values():
        found[alike] = _patterns(np.array([series[index] for index in alike]))
    lengths: list[int] = found.tolist()
    return lengths


def _patterns(gaps: Cycles) -> Cycles:
    """`patterns` of each row."""
    found, size = np.ones(len(gaps), np.int64), gaps.shape[1]
    if size < 4:
        return found
    usual = np.sort(gaps)[:, (size - 1) // 2, np.newaxis]
    oddness = np.abs(gaps - usual)
    oddness[oddness <= _REGULAR * usual] = 0
    counts = np.count_nonzero(oddness, axis=1)
    uneven = (counts > 1).nonzero()[0]
    parts = counts[uneven].cumsum() // _ODD_GAPS_AT_ONCE
    for rows in np.split(uneven, np.diff(parts).nonzero()[0] + 1) if len(uneven) else ():
        found[rows] = _recurrence(gaps[rows], oddness[rows], usual[rows, 0])
    return found


def _recurrence(gaps: Cycles, oddness: Cycles, usual: Cycles) -> Cycles:
    """`patterns` of rows that have odd gaps. `oddness` is their departure, and 0 for the others."""
    size = gaps.shape[1]
    # A pattern must be seen twice over before it is believed.
    longest = min(_LONGEST_PATTERN, size // 2)
    # Large departures count most, but one long pause must not outweigh all others.
    weights = np.minimum(oddness, np.maximum(usual, 1)[:, np.newaxis])
    up_to = weights.cumsum(axis=1)
    compared = up_to[:, -2 : -2 - longest : -1]
    # From here on, a row is an odd gap, and a column is a length of the pattern.
    row, place = oddness.nonzero()
    beyond = np.full((len(gaps), longest), _NO_GAP)
    later = sliding_window_view(np.hstack([gaps[:, 1:], beyond]), longest, axis=1)[row, place]
    own, slack = gaps[row, place, np.newaxis], oddness[row, place, np.newaxis] // 3
    later -= own
    recurs = np.abs(later, out=later) <= slack
    firsts = row.searchsorted(np.arange(len(gaps)))
    recurring = np.add.reduceat(recurs * weights[row, place, np.newaxis], firsts)
    shares = recurring / np.maximum(compared, 1)
    # A slow phase recurs at once, and a burst only after its own length.
    convincing = (shares >= _RECURRING) & (shares > shares[:, :1]) & (2 * compared >= up_to[:, -1:])
    lengths: Cycles = convincing.argmax(axis=1) + 1
    return lengths
