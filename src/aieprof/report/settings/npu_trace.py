"""The result of `plan` for an mlir-aie design: its trace set-up, in Python and in MLIR.

Source: Xilinx/mlir-aie 0750994e14, python/iron/program.py and the event_trace example.
"""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from aieprof.arch.generations import Generation, Module
from aieprof.profile.traces import Slot
from aieprof.report.settings.check import SCHEMA
from aieprof.report.terminal import notice_lines, paragraph
from aieprof.settings.npu_trace import PlannedUnit, TracePlan


class _Spelling(NamedTuple):
    """mlir-aie's words for one kind of trace unit."""

    packet_type: str
    tile_prefix: str
    keyword: str
    events: str
    port_event: str


_SPELLINGS = {
    Module.CORE: _Spelling("core", "tile", "coretile_events", "CoreEvent", "PortEvent"),
    Module.MEMORY: _Spelling("mem", "tile", "coremem_events", "MemEvent", ""),
    Module.MEMORY_TILE: _Spelling(
        "memtile", "mem_tile", "memtile_events", "MemTileEvent", "MemTilePortEvent"
    ),
    Module.INTERFACE: _Spelling(
        "shimtile", "shim_noc_tile", "shimtile_events", "ShimTileEvent", "ShimTilePortEvent"
    ),
}
_WORKER_MODULES = (Module.CORE, Module.MEMORY)


def trace_plan_text(question: str, plan: TracePlan, width: int, *, in_full: bool) -> list[str]:
    """Code is not wrapped or indented, so that it can be copied."""
    if not plan.units:
        return notice_lines(plan.notices, width)
    lines = paragraph(
        f"An mlir-aie design sets up its own trace, and reads no xrt.ini. For {question}, trace "
        f"these into a buffer of {plan.buffer_bytes:,} bytes:",
        width,
    )
    for unit in plan.units:
        names = [slot.name for slot in unit.slots if slot.name]
        watched = f". Ports: {', '.join(names)}" if names else ""
        text = f"{unit.module.label} {unit.tile}: {unit.subject}{watched}"
        lines += paragraph(text, width, first="  ", indent="    ")
    lines += paragraph("Each kernel needs event0() at its start and event1() at its end.", width)
    lines += notice_lines(plan.notices, width)
    if in_full:
        lines += ["", *iron_python(plan), "", *trace_mlir(plan)]
    return lines


def trace_plan_json(question: str, plan: TracePlan, generation: Generation) -> dict[str, object]:
    trace = {
        "buffer_bytes": plan.buffer_bytes,
        "egress_column": plan.egress_column,
        "units": [
            {
                "column": unit.tile.column,
                "row": unit.tile.row,
                "module": unit.module,
                "events": [slot.event for slot in unit.slots],
            }
            for unit in plan.units
        ],
        "python": _joined(iron_python(plan)),
        "mlir": _joined(trace_mlir(plan)),
    }
    return {
        "schema": SCHEMA,
        "question": question,
        "generation": generation,
        "notices": [asdict(each) for each in plan.notices],
        "passes": [],
        "trace": trace if plan.units else None,
    }


def trace_plan_files(plan: TracePlan) -> dict[Path, str]:
    return {
        Path("trace_setup.py"): _joined(iron_python(plan)),
        Path("trace_setup.mlir.txt"): _joined(trace_mlir(plan)),
    }


def _joined(lines: Iterator[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def iron_python(plan: TracePlan) -> Iterator[str]:
    first_of = {unit.module: unit for unit in reversed(plan.units)}
    of_workers = [unit for unit in plan.units if unit.module in _WORKER_MODULES]
    yield "# IRON Python, before resolve_program(). Earlier releases have enable_trace on"
    yield "# the Runtime. Each worker_C_R stands for your Worker on that tile."
    yield "from aie.dialects.aie import WireBundle"
    yield "from aie.utils.trace import events as ev"
    yield ""
    yield "trace_events = dict("
    for module, spelling in _SPELLINGS.items():
        if unit := first_of.get(module):
            yield f"    {spelling.keyword}=["
            yield from (f"        {_python_event(slot, spelling)}," for slot in unit.slots)
            yield "    ],"
    yield ")"
    yield "program.enable_trace("
    yield f"    trace_size={plan.buffer_bytes},"
    if Module.MEMORY in first_of:
        yield "    # A worker's second mention is its memory module."
    yield f"    workers=[{', '.join(_tile_name(unit, 'worker') for unit in of_workers)}],"
    if plan.egress_column:
        yield f"    egress_shim_col={plan.egress_column},"
    yield "    **trace_events,"
    yield ")"
    if len(of_workers) < len(plan.units):
        yield "# enable_trace reaches only the workers' tiles. For the others, use the MLIR"
        yield "# below or, in a design that declares its tiles, aie.utils.trace:"
        yield f"#   tiles = [{', '.join(map(_tile_name, plan.units))}]"
        yield "#   configure_trace(tiles, **trace_events)"
        yield f"#   start_trace({plan.buffer_bytes}, egress_shim_col={plan.egress_column})"


def _python_event(slot: Slot, spelling: _Spelling) -> str:
    event = f"ev.{spelling.events}.{slot.event}"
    if slot.port is None:
        return event
    channel = f"WireBundle.DMA, {slot.port.number}, {slot.port.master}"
    return f"ev.{spelling.port_event}({event}, {channel})"


def _tile_name(unit: PlannedUnit, prefix: str | None = None) -> str:
    return f"{prefix or _SPELLINGS[unit.module].tile_prefix}_{unit.tile.column}_{unit.tile.row}"


def trace_mlir(plan: TracePlan) -> Iterator[str]:
    symbols = [f"@{_tile_name(u, f'trace_{_SPELLINGS[u.module].packet_type}')}" for u in plan.units]
    yield "// MLIR, inside aie.device, in place of any trace set-up that it has:"
    for number, (unit, symbol) in enumerate(zip(plan.units, symbols, strict=True), 1):
        yield f"aie.trace {symbol}(%{_tile_name(unit)}) {{"
        if unit.module is Module.CORE:
            yield '  aie.trace.mode "Event-Time"'
        yield f"  aie.trace.packet id={number} type={_SPELLINGS[unit.module].packet_type}"
        yield from (f'  aie.trace.event<"{slot.event}">' for slot in unit.slots)
        for slot in unit.slots:
            if slot.port and slot.event:
                direction = "S2MM" if slot.port.master else "MM2S"
                channel = f"channel={slot.port.number} direction={direction}"
                yield f"  aie.trace.port<{slot.event[-1]}> port=DMA {channel}"
        yield "  aie.trace.start broadcast=15"
        yield "  aie.trace.stop broadcast=14"
        yield "}"
    egress = f", egress_shim_col = {plan.egress_column} : i32" if plan.egress_column else ""
    yield "// At the top of aie.runtime_sequence:"
    yield f"aie.trace.host_config {{buffer_size = {plan.buffer_bytes} : i32{egress}}}"
    yield from (f"aie.trace.start_config {symbol}" for symbol in symbols)
