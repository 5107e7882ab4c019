"""Matches the units in a capture to those that a design set up, across the column shift."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aieprof.arch.generations import Module, Tile
from aieprof.formats.mlir.setup import TracedUnit, TraceSetup
from aieprof.formats.trace.packets import UNKNOWN_ID, Unit


@dataclass(frozen=True)
class UnitMatch:
    shift: int
    """The hardware's column less the design's."""
    units: Mapping[tuple[Tile, Module], TracedUnit]
    """By the place and module that the packet headers give."""
    silent: tuple[TracedUnit, ...]
    """Set up, but absent from the capture."""
    ambiguous: bool
    """True if another shift fits as well and names some slot differently."""


def match_units(setup: TraceSetup, seen: Sequence[Unit]) -> UnitMatch:
    configured = setup.units()
    by_tile: dict[Tile, list[TracedUnit]] = {}
    for unit in configured:
        by_tile.setdefault(unit.tile, []).append(unit)
    fits = {shift: _fit(by_tile, seen, shift) for shift in range(setup.geometry.columns)}
    usual = setup.geometry.usable_columns.start
    best = max(fits, key=lambda shift: (len(fits[shift]), shift == usual, -shift))
    rivals = [fit for fit in fits.values() if len(fit) == len(fits[best])]
    namings = {tuple((key, unit.slots) for key, unit in fit.items()) for fit in rivals}
    heard = {(unit.tile, unit.module) for unit in fits[best].values()}
    silent = tuple(unit for unit in configured if (unit.tile, unit.module) not in heard)
    return UnitMatch(best, fits[best], silent, len(namings) > 1)


def _fit(
    by_tile: Mapping[Tile, list[TracedUnit]], seen: Sequence[Unit], shift: int
) -> dict[tuple[Tile, Module], TracedUnit]:
    return {
        (unit.tile, unit.module): candidate
        for unit in seen
        for candidate in by_tile.get(Tile(unit.tile.column - shift, unit.tile.row), ())
        if _sends(candidate, unit)
    }


def _sends(candidate: TracedUnit, unit: Unit) -> bool:
    if unit.packet_id != UNKNOWN_ID and candidate.packet_id not in (None, unit.packet_id):
        return False
    # The packet type is only a convention, so trust the design's where it sets one.
    if candidate.packet_type is None:
        return candidate.module == unit.module
    return candidate.packet_type == unit.packet_type
