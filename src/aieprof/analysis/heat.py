"""The one figure per tile that best shows, at a glance, where the work is."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from aieprof.analysis.figures import Figures
from aieprof.analysis.rows import STALL_EVENTS, TileRow
from aieprof.arch.generations import Tile


class Heat(NamedTuple):
    title: str
    values: Mapping[Tile, float]
    """From 0 to 1."""


def _busy_share(row: TileRow) -> float | None:
    """The share of the tile's cycles in which its core ran and was not stalled."""
    if "stall" not in row.shares:
        return None
    if not any(row.shares.values()) and "active" not in row.shares:
        return None  # a core that is switched off never stalls either
    return max(row.shares.get("active", 1) - row.shares["stall"], 0)


def heat(figures: Figures) -> Heat | None:
    """The cores' loads or, where none is certain, the best figure over the whole capture."""
    if (loads := figures.loads).ranked_cores and not loads.whole_run:
        busy = {core.tile: core.estimate for core in loads.ranked_cores}
        return Heat("load in the steady state", busy)
    busy = {row.tile: share for row in figures.tiles if (share := _busy_share(row)) is not None}
    if busy:
        return Heat("share of the whole capture not stalled", busy)
    in_kernels: Counter[Tile] = Counter()
    for function in figures.functions:
        if function.pass_index == 0:
            in_kernels[function.tile] += 0 if function.wrapper else function.cycles
    if most := max(in_kernels.values(), default=0):
        values = {tile: cycles / most for tile, cycles in in_kernels.items()}
        return Heat(f"cycles in kernels, as a share of the most ({most:,})", values)
    candidates = (
        Heat(
            f"{key.replace('_', ' ')} share of the whole capture",
            {row.tile: row.shares[key] for row in figures.tiles if key in row.shares},
        )
        for key in ("vector", *STALL_EVENTS, "active")
    )
    return max(
        (each for each in candidates if each.values),
        key=lambda each: sum(each.values.values()),
        default=None,
    )
