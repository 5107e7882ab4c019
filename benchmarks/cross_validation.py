"""How well the model's defaults predict a measurement that had no part in choosing them."""

from collections.abc import Callable, Sequence
from math import exp, inf, log
from statistics import median

from benchmarks.machines import Measurement

_FARTHEST = log(5)
_FIRST_STEP = 0.1
_MOST_STEPS = 10
_CLOSE = 0.002
_ONE_WAY = 0.01
"""With a smaller share of its bytes written, a design only reads."""


def implied_value(row: Measurement) -> float:
    """The value of its key, within a factor of 5 of the default, that gives this row.

    The secant method on logarithms, where a figure is nearly a straight line.
    """
    default = row.layout.system_defaults[row.key or ""].value
    before, miss_before, now = 0.0, log(row.by_default / row.published), _FIRST_STEP
    if abs(miss_before) < _CLOSE:
        return default
    for _ in range(_MOST_STEPS):
        miss = log(row.modelled(default * exp(now)) / row.published)
        if abs(miss) < _CLOSE:
            break
        # Where DDR is not the limit, only a far lower rate changes the figure.
        step = miss * (before - now) / (miss - miss_before) if miss != miss_before else -inf
        before, miss_before, now = now, miss, min(max(now + step, -_FARTHEST), _FARTHEST)
        if now == before:
            break
    return default * exp(now)


def refitted(
    row: Measurement,
    implied: Sequence[tuple[Measurement, float]],
    left_out: Callable[[Measurement], bool],
) -> float | None:
    """The model's figure once its key is the median of what the remaining rows imply.

    Rows of its device go first, among those the rows of its machine, and among those the rows that
    also only read, or also write. None if no row remains to fit it to.
    """
    if row.key is None:
        return row.by_default
    others = [
        (each, value) for each, value in implied if each.key == row.key and not left_out(each)
    ]
    for trait in (_device, _source, _only_reads):
        others = [pair for pair in others if trait(pair[0]) == trait(row)] or others
    return row.modelled(median(value for _, value in others)) if others else None


def _device(row: Measurement) -> object:
    return row.spec.device


def _source(row: Measurement) -> object:
    return row.source


def _only_reads(row: Measurement) -> object:
    ends = row.layout.gmio_ends
    written = sum(end.volume for end in ends if not end.is_source)
    return written < _ONE_WAY * sum(end.volume for end in ends)
