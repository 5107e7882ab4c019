"""How well the model's defaults predict a measurement that had no part in choosing them."""

from collections.abc import Callable, Sequence
from statistics import median

from aieprof.model.spec.layout import system_defaults
from benchmarks.machines import Measurement

_BISECTIONS = 9


def implied_value(row: Measurement) -> float:
    """The value of its key, within a factor of 5 of the default, that gives this row."""
    low, high = 0.2, 5.0
    default = system_defaults(row.spec)[row.key or ""].value
    rises = row.modelled(high * default) > row.modelled(low * default)
    for _ in range(_BISECTIONS):
        middle = (low * high) ** 0.5
        too_low = (row.modelled(middle * default) < row.published) == rises
        low, high = (middle, high) if too_low else (low, middle)
    return float((low * high) ** 0.5 * default)


def refitted(
    row: Measurement,
    implied: Sequence[tuple[Measurement, float]],
    left_out: Callable[[Measurement], bool],
) -> float | None:
    """The model's figure once its key is the median of what the remaining rows imply.

    Rows of its own machine go first, then those of its device.
    None if no row remains to fit it to.
    """
    if row.key is None:
        return row.modelled()
    others = [
        (each, value) for each, value in implied if each.key == row.key and not left_out(each)
    ]
    alike = [(each, value) for each, value in others if each.spec.device == row.spec.device]
    same = [(each, value) for each, value in alike if each.source == row.source]
    values = [value for _, value in same or alike or others]
    return row.modelled(median(values)) if values else None
