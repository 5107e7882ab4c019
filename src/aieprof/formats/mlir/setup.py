"""`TraceSetup`: the trace registers that a design writes, and the slots that they name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aieprof.arch.events import event_names
from aieprof.arch.generations import TRACE_SLOTS, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.registers import registers
from aieprof.arch.switch_ports import SwitchPort, switch_port
from aieprof.profile.traces import Slot

WHOLE_WORD = 0xFFFF_FFFF
_STALL_MEMBERS = 0xF  # memory, stream, cascade and lock stall in the group's enable register
_NAMING_REGISTERS = ("trace_event", "stream_switch_event_port_selection", "dma_event_channel_sel")


@dataclass(frozen=True, slots=True)
class TracedUnit:
    tile: Tile
    """In the design's columns, which count from the start of its partition."""
    module: Module
    slots: tuple[Slot, ...]
    packet_type: int | None
    packet_id: int | None
    changes: bool
    """True if its slots are set more than one way, so that `slots` holds for part of the run."""
    declaration: str | None = None
    rivals: tuple[str, ...] = ()
    """The other `aie.trace` operations, where `declaration` is one of several for this unit."""


@dataclass
class TraceSetup:
    path: Path
    geometry: Geometry
    alternatives: list[TracedUnit] = field(default_factory=list)
    """Each set-up of the units that have several."""
    _words: dict[tuple[Tile, int], tuple[int, int]] = field(default_factory=dict)
    """For each register: its value, and the bits of it that were written."""
    _changed: set[tuple[Tile, int]] = field(default_factory=set)

    def write(self, tile: Tile, offset: int, value: int, mask: int = WHOLE_WORD) -> None:
        old, known = self._words.get((tile, offset), (0, 0))
        if (old ^ value) & mask & known:
            self._changed.add((tile, offset))
        self._words[tile, offset] = (old & ~mask | value & mask, known | mask)

    def write_address(self, address: int, value: int, mask: int = WHOLE_WORD) -> None:
        """A write by `column << 25 | row << 20 | offset`."""
        self.write(*self.geometry.locate(self.geometry.base_address + address), value, mask)

    def units(self) -> tuple[TracedUnit, ...]:
        several = {(unit.tile, unit.module) for unit in self.alternatives}
        single = (unit for unit in self._units() if (unit.tile, unit.module) not in several)
        return (*single, *self.alternatives)

    def _units(self) -> Iterator[TracedUnit]:
        for tile in sorted({tile for tile, _ in self._words}):
            for module in self.geometry.modules_at(tile):
                numbers = [
                    self._field(tile, module, f"trace_event{slot // 4}", f"trace_event{slot}")
                    for slot in range(TRACE_SLOTS)
                ]
                if not any(numbers):
                    continue
                naming = registers(self.geometry.generation, module).values()
                yield TracedUnit(
                    tile,
                    module,
                    tuple(self._slot(tile, module, s, n or 0) for s, n in enumerate(numbers)),
                    self._field(tile, module, "trace_control1", "packet_type"),
                    self._field(tile, module, "trace_control1", "id"),
                    any(
                        (tile, register.offset) in self._changed
                        for register in naming
                        if register.name.startswith(_NAMING_REGISTERS)
                    ),
                )

    def _slot(self, tile: Tile, module: Module, slot: int, number: int) -> Slot:
        event = event_names(self.geometry.generation, module).get(number)
        if event == "GROUP_CORE_STALL":
            members = registers(self.geometry.generation, module)["event_group_core_stall_enable"]
            enabled = self._words.get((tile, members.offset), (members.reset, 0))[0]
            return Slot(slot, event, unmasked=enabled != _STALL_MEMBERS)
        return Slot(slot, event, self._watched_port(tile, module, event or ""))

    def _watched_port(self, tile: Tile, module: Module, event: str) -> SwitchPort | None:
        if match := re.fullmatch(r"PORT_[A-Z]+_(\d)", event):
            monitor = int(match[1])
            selection = f"stream_switch_event_port_selection_{monitor // 4}"
            port_id = self._field(tile, module, selection, f"port_{monitor}_id")
            master = self._field(tile, module, selection, f"port_{monitor}_master_slave")
            if port_id is not None:
                generation = self.geometry.generation
                return switch_port(generation, module, master=bool(master), port_id=port_id)
        elif match := re.match(r"DMA_(S2MM|MM2S)_(SEL\d)", event):
            name = f"{match[1]}_{match[2]}_channel".lower()
            channel = self._field(tile, module, "dma_event_channel_selection", name)
            if channel is not None:
                return SwitchPort("dma", match[1] == "S2MM", channel)
        return None

    def _field(self, tile: Tile, module: Module, register_name: str, name: str) -> int | None:
        register = registers(self.geometry.generation, module)[register_name]
        value, known = self._words.get((tile, register.offset), (0, 0))
        bits = register.fields[name]
        return bits.extract(value) if known & bits.mask else None
