"""Finds the trace set-up in MLIR, at every stage of its lowering, as register writes."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.arch.events import event_numbers, find_event
from aieprof.arch.generations import MONITOR_PORTS, TRACE_SLOTS, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.registers import registers
from aieprof.arch.switch_ports import SwitchPort, interface_dma_port, switch_port_ids
from aieprof.errors import InputError
from aieprof.formats.mlir.setup import WHOLE_WORD, TracedUnit, TraceSetup
from aieprof.formats.mlir.syntax import MlirOp

# Source: Xilinx/mlir-aie, AIETraceAttrs.td and AIETraceToConfig.cpp.
_PACKET_TYPES = {"core": 0, "mem": 1, "shimtile": 2, "memtile": 3}
_BUNDLES = {"tilecontrol": "ctrl"}
_WRITES = ("aiex.npu.write32", "aiex.ipu.write32", "aiex.npu.maskwrite32")
_EVENT = re.compile(r'"(\w+)"|::(\w+)')


def read_trace_setup(device: MlirOp, geometry: Geometry, path: Path) -> TraceSetup:
    setup = TraceSetup(path, geometry)
    for operation in device.walk(*_WRITES):
        _register_write(operation, setup)
    started = {operation.symbol() for operation in device.walk("aie.trace.start_config")}
    written = bool(setup.units())
    by_unit = defaultdict(list)
    for operation in device.walk("aie.trace", "aie.trace.config"):
        # Once lowered to writes, a declaration may stay behind although nothing starts it.
        if operation.symbol() in started or not (started or written):
            declaration = _Declaration(operation, setup)
            declaration.lower()
            by_unit[declaration.unit].append(operation)
    for operations in by_unit.values():
        if len(operations) > 1:
            setup.alternatives += _alternatives(operations, setup)
    return setup


def _alternatives(declarations: Sequence[MlirOp], setup: TraceSetup) -> list[TracedUnit]:
    """What each declaration of one unit sets up by itself. Empty if they all agree."""
    units = {}
    for declaration in declarations:
        alone = TraceSetup(setup.path, setup.geometry)
        _Declaration(declaration, alone).lower()
        for unit in alone.units():
            units[declaration.symbol() or ""] = unit
    if len(set(units.values())) < 2:
        return []
    return [
        replace(
            unit,
            changes=any(_may_be_confused(unit, other) for other in units.values()),
            declaration=name,
            rivals=tuple(other for other in units if other != name),
        )
        for name, unit in units.items()
    ]


def _may_be_confused(unit: TracedUnit, other: TracedUnit) -> bool:
    ids = {unit.packet_id, other.packet_id}
    return unit.slots != other.slots and (len(ids) == 1 or None in ids)


def _register_write(operation: MlirOp, setup: TraceSetup) -> None:
    address, value = operation.integer("address"), operation.integer("value")
    mask = operation.integer("mask")
    if address is None:
        constants = [operand.constant() if operand else None for operand in operation.operands()]
        address, value, mask = (*constants, None, None, None)[:3]
    if operation.name != "aiex.npu.maskwrite32":
        mask = WHOLE_WORD
    # A value that only the run knows, or a write to a named buffer, sets up no trace.
    if address is None or value is None or mask is None or re.search(r"buffer\s*=", operation.text):
        return
    column, row = operation.integer("column"), operation.integer("row")
    if column is None or row is None:
        setup.write_address(address & WHOLE_WORD, value & WHOLE_WORD, mask & WHOLE_WORD)
    else:
        offset = address % (1 << setup.geometry.row_shift)
        setup.write(Tile(column, row), offset, value & WHOLE_WORD, mask & WHOLE_WORD)


class _Declaration:
    """An `aie.trace`, or the `aie.trace.config` that it becomes."""

    def __init__(self, declaration: MlirOp, setup: TraceSetup) -> None:
        self._declaration = declaration
        self._setup = setup
        self._generation = setup.geometry.generation
        tile = next(iter(declaration.tiles()), None)
        if tile is None or not (modules := setup.geometry.modules_at(tile)):
            raise InputError(
                setup.path,
                "this trace's tile has no place in the array yet",
                "Give the placed design: input_with_addresses.mlir in aiecc's project folder.",
                declaration.line,
            )
        packet = next(declaration.walk("aie.trace.packet"), None)
        packet_type = packet.word("type") if packet else declaration.word("packet_type")
        self._tile = tile
        self._module = modules[-1] if packet_type == "mem" else modules[0]

    @property
    def unit(self) -> tuple[Tile, Module]:
        return self._tile, self._module

    def lower(self) -> None:
        events = list(self._declaration.walk("aie.trace.event"))[:TRACE_SLOTS]
        for slot, event in enumerate(events):
            number = self._event_number(event, event.text)
            self._set(event, f"trace_event{slot // 4}", f"trace_event{slot}", number)
        for operation in self._declaration.body:
            if operation.name == "aie.trace.packet":
                self._packet(operation)
            elif operation.name == "aie.trace.port":
                self._port(operation)
            elif operation.name == "aie.trace.reg":
                self._register(operation)

    def _packet(self, operation: MlirOp) -> None:
        if (packet_id := operation.integer("id")) is not None:
            self._set(operation, "trace_control1", "id", packet_id)
        if (packet_type := _PACKET_TYPES.get(operation.word("type") or "")) is not None:
            self._set(operation, "trace_control1", "packet_type", packet_type)

    def _port(self, operation: MlirOp) -> None:
        monitor = re.match(r"\s*<\s*(\d)\s*>", operation.text)
        if not monitor or int(monitor[1]) >= MONITOR_PORTS:
            raise self._error(operation, "this monitor port is not 0 to 7")
        master = operation.word("direction") == "S2MM"
        port = f"{operation.word('port')}:{operation.integer('channel')}"
        selection = f"stream_switch_event_port_selection_{int(monitor[1]) // 4}"
        port_id = self._port_id(operation, port, master=master)
        self._set(operation, selection, f"port_{monitor[1]}_id", port_id)
        self._set(operation, selection, f"port_{monitor[1]}_master_slave", master)

    def _register(self, operation: MlirOp) -> None:
        name = (operation.word("register") or "").lower()
        register = registers(self._generation, self._module).get(name)
        field = (operation.word("field") or "").lower()
        value, mask = operation.integer("value"), operation.integer("mask")
        if register is None:
            return
        if value is not None and (mask is not None or not field):
            self._setup.write(self._tile, register.offset, value, mask or WHOLE_WORD)
        elif field in register.fields:
            if value is None and field.startswith("port_"):
                master = self._is_master(field.removesuffix("_id"))
                value = self._port_id(operation, operation.word("value") or "", master=master)
            elif value is None:
                value = self._event_number(operation, operation.text.partition("value")[2])
            self._set(operation, name, field, value)

    def _is_master(self, monitor: str) -> bool:
        return any(
            operation.integer("value")
            for operation in self._declaration.body
            if (operation.word("field") or "").lower() == f"{monitor}_master_slave"
        )

    def _port_id(self, operation: MlirOp, text: str, *, master: bool) -> int:
        bundle, _, channel = text.lower().partition(":")
        number = int(channel) if re.fullmatch(r"\d{1,3}", channel) else -1
        port = SwitchPort(_BUNDLES.get(bundle, bundle), master, number)
        if port.kind == "dma" and self._module == Module.INTERFACE and number in (0, 1):
            port = interface_dma_port(s2mm=master, channel=number)
        port_id = switch_port_ids(self._generation, self._module).get(port)
        if port_id is None:
            raise self._error(operation, f"the {self._module.label}'s switch has no port {text}")
        return port_id

    def _event_number(self, operation: MlirOp, text: str) -> int:
        match = _EVENT.search(text)
        spelling = (match[1] or match[2]) if match else ""
        numbers = event_numbers(self._generation, self._module)
        if name := find_event(self._generation, self._module, spelling):
            return numbers[name]
        near = difflib.get_close_matches(spelling.upper(), numbers, 1)
        hint = f" (did you mean {near[0]}?)" if near else ""
        raise self._error(operation, f"the {self._module.label} has no event {spelling!r}{hint}")

    def _set(self, operation: MlirOp, register_name: str, name: str, value: int) -> None:
        register = registers(self._generation, self._module)[register_name]
        bits = register.fields[name]
        if not 0 <= value < 1 << bits.width:
            raise self._error(operation, f"{value} does not fit the field {name}")
        self._setup.write(self._tile, register.offset, bits.place(value), bits.mask)

    def _error(self, operation: MlirOp, cause: str) -> InputError:
        remedy = "Give the file that the traced design was built from, or use --slots."
        return InputError(self._setup.path, cause, remedy, operation.line)
