"""The steady-state period of something that happens once, or a few times, per iteration."""

from collections.abc import Sequence

import numpy as np

from aieprof.analysis.rows import Period
from aieprof.analysis.steady.window import steady_part
from aieprof.profile.runs import Cycles

_REGULAR = 0.03
_RECURRING = 0.75
_LONGEST_PATTERN = 64
_PATTERN_SAMPLE = 2048
_FEWEST_GAPS_TO_TRIM = 8


def steady_period(
    times: Cycles,
    per_iteration: int = 1,
    breaks: Sequence[int] = (),
    without_waits: Cycles | None = None,
) -> Period | None:
    """The median gap between each time and the one an iteration later.

    Warm-up and drain are left out. So are gaps across `breaks`, the cycles where data was lost.
    Where calls come in bursts, neighbouring ones are not matching points, and their median gap
    would overstate the rate. The period is then that of the whole pattern, shared among its calls.
    Irregular waits hide a pattern, so it is also sought in the times `without_waits`.
    """
    pattern = _pattern(np.diff(times[::per_iteration]))
    if without_waits is not None:
        pattern = max(pattern, _pattern(np.diff(without_waits[::per_iteration])))
    lag = per_iteration * pattern
    gaps = times[lag:] - times[:-lag]
    if breaks:
        stretch = np.searchsorted(np.sort(breaks), times, "right")
        gaps = gaps[stretch[lag:] == stretch[:-lag]]
    if not len(gaps):
        return None
    if len(gaps) >= _FEWEST_GAPS_TO_TRIM:
        gaps = gaps[steady_part(len(gaps))]
    ordered = np.sort(gaps)
    quarter = len(ordered) // 4
    spread = int(ordered[-1 - quarter] - ordered[quarter]) / 2
    return Period(median_of_sorted(ordered) / pattern, spread / pattern, len(gaps), pattern)


def median_of_sorted(ordered: Cycles) -> float:
    return (int(ordered[(len(ordered) - 1) // 2]) + int(ordered[len(ordered) // 2])) / 2


def _pattern(gaps: Cycles) -> int:
    """After how many gaps the odd ones recur; 1 if none are odd or they do not recur."""
    gaps = gaps[max(0, (len(gaps) - _PATTERN_SAMPLE) // 2) :][:_PATTERN_SAMPLE]
    if len(gaps) < 4:
        return 1
    usual = np.sort(gaps)[(len(gaps) - 1) // 2]
    oddness = np.abs(gaps - usual)
    odd = np.flatnonzero(oddness > _REGULAR * usual)
    if len(odd) < 2:
        return 1
    # A pattern must be seen twice over before it is believed.
    lengths = np.arange(1, min(_LONGEST_PATTERN, len(gaps) // 2) + 1)[:, np.newaxis]
    later = gaps[np.minimum(odd + lengths, len(gaps) - 1)]
    recurs = np.abs(later - gaps[odd]) <= oddness[odd] / 3
    # Large departures count most, but one long pause must not outweigh all others.
    weight = np.minimum(oddness[odd], max(usual, 1))
    comparable = (odd + lengths < len(gaps)) * weight
    shares = (recurs * comparable).sum(axis=1) / np.maximum(comparable.sum(axis=1), 1)
    # A slow phase recurs at once, and a burst only after its own length.
    convincing = (shares >= _RECURRING) & (shares > shares[0])
    convincing &= 2 * comparable.sum(axis=1) >= weight.sum()
    return int(lengths[convincing.argmax(), 0]) if convincing.any() else 1
