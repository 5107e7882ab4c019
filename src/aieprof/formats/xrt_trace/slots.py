"""Names the slots of XRT's trace units: the real event, and the port or channel that it watches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aieprof.arch.events import event_names
from aieprof.arch.generations import TRACE_SLOTS, Generation, Module
from aieprof.arch.metric_sets import Kind, Recipe, find_metric_set, successor_of
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Design, Direction, Port
from aieprof.formats.xrt_trace.config import TileConfig, UnitConfig, Watched
from aieprof.profile.counters import dma_channel_of, monitor_of
from aieprof.profile.traces import Slot

_SELECTED = re.compile(r"DMA_(S2MM|MM2S)_SEL(\d)_")
_BROADCAST = re.compile(r"BROADCAST_(\d+)")


@dataclass(frozen=True)
class SlotNamer:
    """Names the slots of one tile's units."""

    config: TileConfig
    generations: Sequence[Generation]
    """An event is named only if all of these agree on it."""
    design: Design | None

    def slots(self, module: Module) -> tuple[Slot, ...]:
        numbers = self.config.units[module].events
        events = [self.event(module, number) for number in numbers]
        events += ["NONE"] * (TRACE_SLOTS - len(events))
        monitors = self._monitors(events)
        return tuple(
            self._slot(number, event, monitors.get(number)) for number, event in enumerate(events)
        )

    def event(self, module: Module, number: int) -> str | None:
        """The event's name. A broadcast from the core is named after what the core sends on it."""
        names = {event_names(generation, module).get(number) for generation in self.generations}
        name = names.pop() if len(names) == 1 else None
        if module is Module.MEMORY and (broadcast := _BROADCAST.fullmatch(name or "")):
            sent = dict(enumerate(self._owner.broadcasts)).get(int(broadcast[1]))
            return self.event(Module.CORE, sent) if sent else name
        return name

    def edge_slot(self) -> Slot | None:
        """The level whose edges the tile's metric set traces, as one more slot."""
        recipe = self._recipe
        return self._slot(TRACE_SLOTS, recipe.edge_event, None) if recipe else None

    @property
    def _module(self) -> Module:
        """The module that has the tile's stream switch."""
        module = next(iter(self.config.units))
        return Module.CORE if module is Module.MEMORY else module

    @property
    def _owner(self) -> UnitConfig:
        return self.config.units.get(self._module, UnitConfig(0, 0, 0, ()))

    @property
    def _recipe(self) -> Recipe | None:
        key = (Kind.TRACE, self._module, self.config.metric_set)
        metric_set = find_metric_set(*key) or successor_of(*key)
        return metric_set.recipe(self.generations[0]) if metric_set else None

    def _monitors(self, events: Sequence[str | None]) -> dict[int, int]:
        """For each slot with a port event, the index of its entry in the unit's `ports`."""
        used = {
            slot: monitor
            for slot, event in enumerate(events)
            if (monitor := monitor_of(event or "")) is not None
        }
        listed = {index for index, port in enumerate(self._owner.ports) if port}
        if listed <= set(used.values()):
            return used
        # XRT lists ports in the set's order, whichever monitors were free. Each has a RUNNING slot.
        running = [slot for slot in used if str(events[slot]).startswith("PORT_RUNNING")]
        return {slot: sum(each <= slot for each in running) - 1 for slot in used}

    def _slot(self, number: int, event: str | None, monitor: int | None) -> Slot:
        slot = Slot(number, event)
        if event is None:
            return slot
        if monitor is not None:
            watched = dict(enumerate(self._owner.ports)).get(monitor)
            if watched and self._module is Module.INTERFACE:
                return self._on_interface_port(slot, monitor, watched)
            return self._on_channel(slot, watched)
        if selected := _SELECTED.match(event):
            selectors = self._owner.s2mm if selected[1] == "S2MM" else self._owner.mm2s
            return self._on_channel(slot, dict(enumerate(selectors)).get(int(selected[2])))
        if channel := dma_channel_of(event):
            return self._on_channel(slot, Watched(channel.number, channel.master))
        if event == "GROUP_CORE_STALL":
            recipe = self._recipe
            return replace(slot, unmasked=not (recipe and event in recipe.group_masks))
        return slot

    def _on_channel(self, slot: Slot, watched: Watched | None) -> Slot:
        if watched is None:
            return slot
        s2mm, channel = watched.master, watched.number
        selectors = self._owner.s2mm if s2mm else self._owner.mm2s
        names = [
            watched.name,
            *(each.name for each in selectors if each and each.number == channel),
        ]
        if self.design:
            names.insert(0, self.design.dma_name(self.config.tile, s2mm=s2mm, channel=channel))
        name = next(filter(None, names), None)
        return replace(slot, port=SwitchPort("dma", s2mm, channel), name=name)

    def _on_interface_port(self, slot: Slot, monitor: int, watched: Watched) -> Slot:
        port = self._design_port(watched)
        if port is None:
            # The configuration gives the direction, but not the stream id.
            unknown = SwitchPort("interface", watched.master, monitor)
            return replace(slot, port=unknown, name=watched.name)
        if port.channel is None:
            place = SwitchPort("south", watched.master, port.stream_id)
        else:
            place = SwitchPort("dma", watched.master, port.channel)
        return replace(slot, port=place, name=port.name)

    def _design_port(self, watched: Watched) -> Port | None:
        if self.design is None:
            return None
        direction = Direction.OUTPUT if watched.master else Direction.INPUT
        ports = [
            port
            for port in self.design.ports
            if port.tile == self.config.tile and port.direction is direction
        ]
        if watched.name:
            ports = [
                port
                for port in ports
                if watched.name in (port.name, f"{port.graph}.{port.name}", port.logical_name)
            ]
        return ports[0] if len(ports) == 1 else None
