"""The trace set-up that answers a question about an mlir-aie design, which reads no xrt.ini."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aieprof.arch.generations import TRACE_SLOTS, Module, Tile
from aieprof.arch.interface_dma import S2MM_CHANNELS
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.core_classes import core_classes
from aieprof.design.dataflow import Dataflow, endpoints
from aieprof.design.structure import Design, Direction
from aieprof.notices import Notice, listed
from aieprof.profile.traces import Slot
from aieprof.settings.focus import DesignPart, Focus
from aieprof.settings.questions import Question

_MOST_CORES = 4
"""All units share one stream to the buffer, and each further one makes overruns likelier."""
_DATA_BYTES_PER_TRACE_BYTE = 4
"""Real GEMMs on Strix wrote a byte of trace for every 7 to 28 that a core took or gave."""
_LEAST_BUFFER, _USUAL_BUFFER, _LARGEST_BUFFER = 1 << 16, 1 << 20, 1 << 26

_MARKERS = ("INSTR_EVENT_0", "INSTR_EVENT_1", "LOCK_STALL")


class _Wants(NamedTuple):
    """A core records `first`, then its DMA ports, then as much of `spare` as fits."""

    first: tuple[str, ...]
    spare: tuple[str, ...] = ("STREAM_STALL",)
    memory: str | None = None
    """What its memory module records: `banks`, `channels` or nothing."""
    supply: bool = False
    """Whether the memory tile and the interface tile that feed it are traced too."""


_BUSY = (*_MARKERS, "MEMORY_STALL", "INSTR_VECTOR")
_WANTS = {
    Question.OVERVIEW: _Wants(_BUSY),
    Question.STALLS: _Wants((*_MARKERS, "MEMORY_STALL"), ("STREAM_STALL", "CASCADE_STALL")),
    Question.BANDWIDTH: _Wants(_MARKERS, supply=True),
    Question.LATENCY: _Wants(_MARKERS, supply=True),
    Question.CONFLICTS: _Wants(_BUSY, memory="banks"),
    Question.DMA: _Wants(_MARKERS, memory="channels", supply=True),
    Question.EVERYTHING: _Wants(_BUSY, memory="channels", supply=True),
}


@dataclass(frozen=True)
class PlannedUnit:
    tile: Tile
    module: Module
    slots: tuple[Slot, ...]
    """Each `port` is a DMA channel, and `name` is the object FIFO on it."""
    subject: str
    """What it stands for, in a few words."""


@dataclass(frozen=True)
class TracePlan:
    units: tuple[PlannedUnit, ...]
    buffer_bytes: int
    egress_column: int
    """The interface tile through which the trace leaves."""
    notices: tuple[Notice, ...]


def plan_trace(question: Question, design: Design, focus: Focus) -> TracePlan:
    """One core of each class and, if the question needs it, the tiles that feed the first."""
    wants, notices = _WANTS[question], list[Notice]()
    classes = _classes_in(DesignPart(design, focus))
    if len(classes) > _MOST_CORES:
        others = listed(tiles[0] for tiles in classes[_MOST_CORES:])
        message = f"The cores on {others} run other programs. Plan for them with --kernel."
        notices.append(Notice.info("cores-left-out", message))
        del classes[_MOST_CORES:]
    if not classes:
        message = "This design has no placed core to trace. Give the MLIR that aiecc compiled."
        return TracePlan((), 0, 0, (Notice.warning("nothing-to-trace", message),))
    cores = [tiles[0] for tiles in classes]
    # IRON takes one list of events for all cores.
    ports = _in_order(port for tile in cores for port in _dma_ports(design, tile))
    units = []
    for tiles in classes:
        events = [*wants.first, *_port_events(ports), *wants.spare]
        units.append(
            _unit(design, tiles[0], Module.CORE, events, ports, _core_subject(design, tiles))
        )
        if wants.memory:
            events = list(_memory_events(wants.memory, ports))
            units.append(
                _unit(design, tiles[0], Module.MEMORY, events, ports, f"its {wants.memory}")
            )
    if wants.supply:
        units += _supply_units(design, cores[0])
    size = _buffer_bytes(design, cores, len(units) / len(cores), notices)
    return TracePlan(tuple(units), size, _egress_column(design, notices), tuple(notices))


def _classes_in(part: DesignPart) -> list[tuple[Tile, ...]]:
    """The classes that the question is about, each with the core to trace first."""
    asked = set(part.cores) | {tile for port in part.ports for tile in _cores_of(part, port.name)}
    classes = (
        sorted(tiles, key=lambda tile: tile not in asked) for tiles in core_classes(part.design)
    )
    return [tuple(tiles) for tiles in classes if tiles[0] in asked]


def _cores_of(part: DesignPart, port: str) -> Iterator[Tile]:
    """The cores that a port's data reaches first, or comes from last."""
    design = part.design
    links = {each.name for each in design.shared_buffers}
    met = {port}
    for _ in range(2):
        passing = {port} | (met & links)
        for connection in design.connections:
            nodes = {end.node for end in endpoints(connection)}
            if nodes & passing:
                met |= nodes
    return (kernel.tile for kernel in design.kernels if kernel.name in met)


def _core_subject(design: Design, tiles: Sequence[Tile]) -> str:
    functions = listed(kernel.function for kernel in design.kernels_at(tiles[0]))
    return f"{functions}; it stands for {len(tiles)} cores" if len(tiles) > 1 else functions


def _dma_ports(design: Design, tile: Tile) -> dict[SwitchPort, str]:
    """The tile's DMA channels that are in use, with the connection on each."""
    ports = {
        SwitchPort("dma", index > 0, end.dma_channel): connection.name
        for connection in design.connections
        for index, end in enumerate(endpoints(connection))
        if end.memory == tile and end.dma_channel is not None
    }
    for port in design.ports:
        if port.tile == tile and port.channel is not None:
            ports[SwitchPort("dma", port.direction is Direction.OUTPUT, port.channel)] = port.name
    return ports


def _in_order(ports: Iterable[SwitchPort]) -> list[SwitchPort]:
    return sorted(set(ports), key=lambda port: (not port.master, port.number))


def _port_events(ports: Sequence[SwitchPort]) -> list[str]:
    return [f"PORT_RUNNING_{monitor}" for monitor in range(len(ports))]


def _channel(port: SwitchPort) -> str:
    return f"DMA_{'S2MM' if port.master else 'MM2S'}_{port.number}"


def _memory_events(kind: str, ports: Sequence[SwitchPort]) -> Iterator[str]:
    if kind == "banks":
        yield from (f"CONFLICT_DM_BANK_{bank}" for bank in range(TRACE_SLOTS))
        return
    for port in ports:
        yield f"{_channel(port)}_STALLED_LOCK"
        yield f"{_channel(port)}_STREAM_{'STARVATION' if port.master else 'BACKPRESSURE'}"


def _unit(
    design: Design,
    tile: Tile,
    module: Module,
    events: Sequence[str],
    ports: Sequence[SwitchPort],
    subject: str,
) -> PlannedUnit:
    names = _dma_ports(design, tile)
    slots = []
    for number, event in enumerate(events[:TRACE_SLOTS]):
        port = ports[int(event[-1])] if event.startswith("PORT_") else None
        slots.append(Slot(number, event, port, names.get(port) if port else None))
    return PlannedUnit(tile, module, tuple(slots), subject)


def _supply_units(design: Design, core: Tile) -> Iterator[PlannedUnit]:
    """The memory tile and the interface tile on the way of the core's largest input."""
    nodes = {kernel.name for kernel in design.kernels_at(core)}
    tiles = {each.name: each.tile for each in design.shared_buffers}
    tiles |= {port.name: port.tile for port in design.ports}
    for module in (Module.MEMORY_TILE, Module.INTERFACE):
        inputs = [
            (end.size_bytes or 0, connection.source.node)
            for connection in design.connections
            for end in connection.sinks
            if end.node in nodes and connection.source.node in tiles
        ]
        if not inputs:
            return
        source = max(inputs)[1]
        tile = tiles[source]
        if module not in design.geometry.modules_at(tile):
            continue
        nodes = {source}
        ports = _in_order(_dma_ports(design, tile))
        if module is Module.MEMORY_TILE:
            # Channel by channel, so that the inputs' ways in and out come before a join's.
            ports.sort(key=lambda port: port.number)
            events = _port_events(ports)
        else:
            ports.sort(key=lambda port: port.master)
            tasks = [f"{_channel(p)}_{edge}_TASK" for p in ports for edge in ("START", "FINISHED")]
            events = [*tasks, *_port_events(ports)]
        yield _unit(design, tile, module, events, ports, f"it feeds {core}")


def _buffer_bytes(
    design: Design, cores: Sequence[Tile], units_a_core: float, notices: list[Notice]
) -> int:
    """A power of two that should hold one launch."""
    volumes = [_launch_bytes(design, tile) for tile in cores]
    if not all(volumes):
        message = "The design does not say how long a launch is, so the buffer's size is a guess."
        notices.append(Notice.info("buffer-size-guessed", message))
        return _USUAL_BUFFER
    needed = sum(volumes) * units_a_core / _DATA_BYTES_PER_TRACE_BYTE
    if needed > _LARGEST_BUFFER:
        message = "A whole launch may not fit this buffer. Its beginning is enough for a verdict."
        notices.append(Notice.info("buffer-size-guessed", message))
    return min(max(1 << math.ceil(math.log2(needed + 1)), _LEAST_BUFFER), _LARGEST_BUFFER)


def _launch_bytes(design: Design, tile: Tile) -> int:
    """What the core takes and gives in one launch, or more. 0 if that is not known."""
    loop = design.loop_at(tile)
    if loop is None:
        return 0
    flow = Dataflow(design)
    in_loop = sum(flow.loop_bytes(end) or 0 for end in flow.ends_at(tile))
    # The loops may be endless. Then the ports tell, as if their data all went through this core.
    through_ports = sum(port.tasks.total_bytes for port in design.ports if port.tasks)
    return in_loop * loop.trips if loop.trips else through_ports


def _egress_column(design: Design, notices: list[Notice]) -> int:
    """The first column whose interface tile has a channel to DDR left."""
    outputs = Counter(port.column for port in design.ports if port.direction is Direction.OUTPUT)
    last = max(tile.column for graph in design.graphs for tile in graph.core_tiles)
    for column in range(max([last, *outputs]) + 1):
        if outputs[column] < S2MM_CHANNELS:
            return column
    message = (
        "Every interface tile of the design uses both of its channels to DDR, and the trace needs "
        "one. Join two outputs, or build for a wider device and name its free column here."
    )
    notices.append(Notice.warning("no-trace-channel", message))
    return 0
