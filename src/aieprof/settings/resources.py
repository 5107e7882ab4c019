"""Hands out a module's counters, monitor ports and broadcast channels."""

import re
from collections.abc import Mapping, Sequence

from aieprof.arch.generations import MONITOR_PORTS, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.metric_sets import Recipe
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Design, Direction, Port
from aieprof.settings.plan import NEVER, Broadcast, CounterSetup, InUse, ModulePlan

Occupancy = Mapping[tuple[Tile, Module], InUse]

# The driver keeps channels 0 to 2 for errors and 6 for ECC scrubbing (Xilinx/aie-rt, xaie_ecc.c),
# and 7 may enable the cores. A traced tile needs at most ten.
_TILE_CHANNELS = (3, 4, 5, 8, 9, 10, 11, 12, 13, 14)
_ARRAY_CHANNELS = (15, 14, 13, 12, 11, 10, 9, 8, 5, 4, 3)
_NPU_HW_GENS = (3, 4, 8, 9)
_PORT_EVENT = re.compile(r"(PORT_[A-Z]+_)([0-7])")
_ECC_SCRUBBING = InUse(counters=frozenset({0}))


def is_npu(geometry: Geometry) -> bool:
    return geometry.hw_gen in _NPU_HW_GENS


def can_trace(design: Design) -> bool:
    """Whether trace can be chosen at run time, and is not known to lack a way out of the array."""
    return design.event_trace == "runtime" and design.trace_streams != 0


def south_port(port: Port) -> SwitchPort:
    return SwitchPort("south", port.direction is Direction.OUTPUT, port.stream_id)


def port_number(event: str) -> int | None:
    """The n of `PORT_*_n`."""
    match = _PORT_EVENT.fullmatch(event)
    return int(match[2]) if match else None


class Budget:
    """One module's plan so far, and what is still free."""

    def __init__(self, plan: ModulePlan, counter_count: int, in_use: InUse) -> None:
        self.plan = plan
        self.counters = [n for n in range(counter_count) if n not in in_use.counters]
        self.ports = [n for n in range(MONITOR_PORTS) if n not in in_use.monitor_ports]
        self.busy_channels = set(in_use.broadcast_channels)

    def count(self, start: str, stop: str, reset: str = NEVER, event_value: int = 0) -> int:
        """Take the next counter. The caller has seen that there is one."""
        number = self.counters.pop(0)
        self.plan.counters.append(CounterSetup(number, start, stop, reset, event_value))
        return number

    def tick(self, start: str, stop: str, period: int) -> str:
        """Take a counter that resets itself, and give the event that it raises each period."""
        event = f"PERF_CNT_{self.counters[0]}"
        self.count(start, stop, event, period)
        return event

    def can_watch(self, ports: Sequence[SwitchPort]) -> bool:
        return len({*ports} - {*self.plan.monitor_ports.values()}) <= len(self.ports)

    def watch(self, event: str, port: SwitchPort) -> str:
        """A `PORT_*` event, renumbered for a monitor port that watches `port`."""
        watched = self.plan.monitor_ports
        number = next((n for n in watched if watched[n] == port), None)
        if number is None:
            number = self.ports.pop(0)
            watched[number] = port
        return f"{event[:-1]}{number}"

    def watch_design_port(self, event: str, port: Port) -> str:
        event = self.watch(event, south_port(port))
        self.plan.design_ports[int(event[-1])] = port
        return event

    def can_select(self, recipe: Recipe) -> bool:
        """Trace and profile share a memory tile's channel selectors."""
        plan = self.plan
        pairs = (
            *zip(plan.s2mm_selection, recipe.s2mm_selection, strict=False),
            *zip(plan.mm2s_selection, recipe.mm2s_selection, strict=False),
        )
        return all(held == wanted for held, wanted in pairs)

    def select(self, recipe: Recipe) -> None:
        self.plan.s2mm_selection = self.plan.s2mm_selection or recipe.s2mm_selection
        self.plan.mm2s_selection = self.plan.mm2s_selection or recipe.mm2s_selection

    def free_channels(self) -> list[int]:
        return [channel for channel in _TILE_CHANNELS if channel not in self.busy_channels]

    def send_to_memory(self, event: str) -> str:
        """Broadcast a core event, and give its name in the tile's memory module."""
        channel = self.free_channels()[0]
        self.busy_channels.add(channel)
        self.plan.broadcasts.append(Broadcast(channel, event))
        return f"BROADCAST_{channel}"


class Resources:
    """The budgets of all modules."""

    def __init__(self, geometry: Geometry, in_use: Occupancy | None) -> None:
        self.geometry = geometry
        self._in_use = in_use
        self._budgets: dict[tuple[Tile, Module], Budget] = {}

    def of(self, tile: Tile, module: Module) -> Budget:
        if (tile, module) not in self._budgets:
            count = self.geometry.generation.traits.counters[module]
            budget = Budget(ModulePlan(tile, module), count, self._held(tile, module))
            self._budgets[tile, module] = budget
        return self._budgets[tile, module]

    def send_to_interfaces(self, source: Budget, event: str, columns: Sequence[int]) -> str | None:
        """Broadcast an event, and give its name in those interface tiles."""
        origin = source.plan.tile
        span = range(min(origin.column, *columns), max(origin.column, *columns) + 1)
        path = [Tile(column, 0) for column in span]
        path += [Tile(origin.column, row) for row in range(1, origin.row + 1)]
        crossed = [self.of(tile, each) for tile in path for each in self.geometry.modules_at(tile)]
        busy = {channel for budget in crossed for channel in budget.busy_channels}
        channel = next((each for each in _ARRAY_CHANNELS if each not in busy), None)
        if channel is None:
            return None
        for budget in crossed:
            budget.busy_channels.add(channel)
        source.plan.broadcasts.append(Broadcast(channel, event, tuple(columns)))
        return f"BROADCAST_A_{channel}"

    def plans(self) -> tuple[ModulePlan, ...]:
        """The modules that have anything to program."""
        plans = (self._budgets[place].plan for place in sorted(self._budgets))
        return tuple(plan for plan in plans if plan != ModulePlan(plan.tile, plan.module))

    def _held(self, tile: Tile, module: Module) -> InUse:
        if self._in_use is not None:
            return self._in_use.get((tile, module), InUse())
        return _ECC_SCRUBBING if module is Module.CORE and not is_npu(self.geometry) else InUse()
