"""The broadcast network: which units hear which, under the block masks (AM009, AM020).

Each tile has two switches side by side. In a compute tile they belong to the core and the memory
module. Elsewhere they are switches A and B, and the tile's events enter and leave at A.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.model.hardware.unit import ModuleUnit

_STEPS = {"south": (0, -1), "west": (-1, 0), "north": (0, 1), "east": (1, 0)}


class _Switch(NamedTuple):
    x: int
    """Twice the column, plus 1 for the tile's eastern switch."""
    row: int


def travel_cycles(columns: int) -> int:
    """Between interface tiles so far apart, as XRT's adf_profiling_api.cpp corrects for it."""
    return 2 * columns + 2 if columns else 0


def delay(sender: ModuleUnit, listener: ModuleUnit) -> int:
    """Only the delay along the interface row is modelled."""
    if sender.module is listener.module is Module.INTERFACE:
        return travel_cycles(abs(sender.tile.column - listener.tile.column))
    return 0


class BroadcastNetwork:
    """Valid until a broadcast register changes."""

    def __init__(self, geometry: Geometry, units: Mapping[tuple[Tile, Module], ModuleUnit]) -> None:
        self._geometry = geometry
        self._units = units
        self._senders: dict[int, dict[_Switch, list[ModuleUnit]]] = {}

    def senders(self, listener: ModuleUnit, channel: int) -> list[ModuleUnit]:
        """The units whose event on this channel reaches the listener."""
        if channel not in self._senders:
            heard = self._senders[channel] = {}
            for unit in self._units.values():
                if unit.words.get(f"event_broadcast{channel}"):
                    for switch in self._flood(self._switch_of(unit), channel):
                        heard.setdefault(switch, []).append(unit)
        return self._senders[channel].get(self._switch_of(listener), [])

    def memory_beside(self, core: ModuleUnit) -> ModuleUnit | None:
        return self._units.get((core.tile, Module.MEMORY))

    def _flood(self, origin: _Switch, channel: int) -> set[_Switch]:
        reached, frontier = {origin}, [origin]
        while frontier:
            for neighbour in self._open_neighbours(frontier.pop(), channel):
                if neighbour not in reached:
                    reached.add(neighbour)
                    frontier.append(neighbour)
        return reached

    def _open_neighbours(self, switch: _Switch, channel: int) -> Iterator[_Switch]:
        tile, east = Tile(switch.x // 2, switch.row), switch.x % 2
        modules = self._geometry.modules_at(tile)
        if len(modules) == 1:
            module, name = modules[0], "ab"[east] + "_"
        else:
            module, name = modules[east ^ self._core_is_east(tile)], ""
        unit = self._units.get((tile, module))
        words = unit.words if unit else {}
        for side, (across, up) in _STEPS.items():
            blocked = words.get(f"event_broadcast_{name}block_{side}_value", 0) >> channel & 1
            x, row = switch.x + across, switch.row + up
            if (
                not blocked
                and 0 <= x < 2 * self._geometry.columns
                and 0 <= row < self._geometry.rows
            ):
                yield _Switch(x, row)

    def _switch_of(self, unit: ModuleUnit) -> _Switch:
        east = False
        if unit.module in (Module.CORE, Module.MEMORY):
            east = (unit.module is Module.CORE) == self._core_is_east(unit.tile)
        return _Switch(2 * unit.tile.column + east, unit.tile.row)

    def _core_is_east(self, tile: Tile) -> bool:
        # The first generation mirrors every other row.
        return self._geometry.generation is Generation.AIE and tile.row % 2 == 0
