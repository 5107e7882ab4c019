"""`Design`: what is where, and what feeds what. It holds no timing.

Kernels, ports and shared buffers are the graph's nodes, and their names are unique together.
What a source file does not state is `None`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from aieprof.arch.generations import Tile
from aieprof.arch.geometry import Geometry
from aieprof.design.core_loops import CoreLoop
from aieprof.design.symbols import Program, bare_name


class PortKind(StrEnum):
    PLIO = "plio"
    GMIO = "gmio"


class Direction(StrEnum):
    INPUT = "input"
    """Into the array."""
    OUTPUT = "output"


class Access(StrEnum):
    """How a node meets a connection."""

    BUFFER = "buffer"
    STREAM = "stream"
    CASCADE = "cascade"


@dataclass(frozen=True, slots=True)
class Graph:
    """A top-level graph and the compute tiles that it uses."""

    name: str
    core_tiles: tuple[Tile, ...] = ()
    dma_tiles: tuple[Tile, ...] = ()


@dataclass(frozen=True, slots=True)
class Argument:
    """One argument of a kernel's call."""

    element_type: str
    """As MLIR writes it: `bf16`, `i8`."""
    shape: tuple[int, ...] = ()
    """In elements. Empty for a scalar."""
    value: int | None = None
    """A scalar's, if it is a constant."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """A run-time parameter: a value that passes between the host and a kernel."""

    port: str
    direction: Direction
    synchronous: bool
    """Whether each call waits for the host to write or read it."""
    size_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class Kernel:
    name: str
    """The instance, as reports show it: `g.fir`."""
    function: str
    """The function that it calls. Compare it with a symbol's name through `calls`."""
    graph: str
    """Its graph, with any subgraphs: `g.dense1`."""
    tile: Tile
    repetition: int = 1
    """Calls per graph iteration."""
    selector: str = ""
    """The dotted `function` text of the tile mapping, whose parts XRT matches names against."""
    dma_tiles: tuple[Tile, ...] = ()
    """The tiles whose DMA serves it. From metadata schema 3 on, XRT selects them with it."""
    symbol: str | None = None
    """The function's name in the program, where IRON has put a hash before `function`."""
    arguments: tuple[Argument, ...] = ()
    parameters: tuple[Parameter, ...] = ()

    def calls(self, symbol_name: str) -> bool:
        """Whether the symbol is its function. Metadata omits a method's class and namespace."""
        return bare_name(symbol_name) == bare_name(self.symbol or self.function)


@dataclass(frozen=True, slots=True)
class SystemLimits:
    """What a design file's `[system]` table states of the machine. None is the device's default."""

    ddr_mb_per_s: float | None = None
    launch_us: float | None = None
    row_ns: float | None = None
    task_cycles: float | None = None


@dataclass(frozen=True, slots=True)
class PortTasks:
    """What the runtime sequence moves through a port in one launch."""

    total_bytes: int
    count: int
    """DMA tasks."""
    batches: int = 1
    """Groups of tasks, each issued only when the one before has ended."""
    row_bytes: int | None = None
    """The length of its contiguous pieces in DDR. None if each task's data is one piece."""
    pitch_bytes: int | None = None
    """From the start of one piece to the start of the next."""


@dataclass(frozen=True, slots=True)
class Port:
    """A way in or out of the array, through an interface tile."""

    name: str
    graph: str
    kind: PortKind
    direction: Direction
    column: int
    stream_id: int
    """The number of its south port on the interface tile's switch."""
    channel: int | None = None
    """A GMIO's DMA channel within its direction: 0 or 1."""
    logical_name: str | None = None
    width_bits: int | None = None
    clock_mhz: float | None = None
    element_type: str | None = None
    data_file: str | None = None
    """The file that the simulator reads or writes for it."""
    tasks: PortTasks | None = None
    descriptor: int | None = None
    """The buffer descriptor that the compiler set aside for a trace GMIO."""

    @property
    def tile(self) -> Tile:
        return Tile(self.column, 0)


@dataclass(frozen=True, slots=True)
class SharedBuffer:
    """A buffer in a memory tile. One that spans several is listed once for each."""

    name: str
    graph: str
    tile: Tile
    size_bytes: int | None = None
    count: int | None = None
    """1 for a single buffer, 2 for ping-pong."""
    s2mm_channels: tuple[int, ...] = ()
    mm2s_channels: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class DmaChannel:
    """A DMA channel of a compute or memory tile, and the graph port that it serves."""

    tile: Tile
    s2mm: bool
    """True if it writes to the tile's memory, false if it reads (MM2S)."""
    number: int
    name: str


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One end of a connection."""

    node: str
    access: Access
    size_bytes: int | None = None
    """Bytes per call, or per transfer for a shared buffer."""
    count: int | None = None
    """How many buffers take turns at this end."""
    memory: Tile | None = None
    """The tile whose memory holds those buffers, and whose DMA serves them."""
    banks: tuple[int, ...] = ()
    """The bank, of the four that a core sees, in which each buffer starts."""
    dma_channel: int | None = None
    """MM2S at a source, S2MM at a sink. None where the ends share memory, or for a stream."""
    asynchronous: bool = False
    port: str | None = None
    """Which of the node's ports: `in[0]`."""
    margin_bytes: int = 0
    """What a kernel's input buffer keeps from the call before. It does not move, so it is not
    part of `size_bytes`."""
    locks: tuple[int, ...] = ()
    """The numbers of its buffers' locks in `memory`."""


@dataclass(frozen=True, slots=True)
class Connection:
    """Data that flows from one node to others. Several sinks are a multicast."""

    name: str
    source: Endpoint
    sinks: tuple[Endpoint, ...]
    fifo_depth: int | None = None
    """Stream words of FIFO that the design adds to the route."""
    fifo_in_memory: bool = False
    """Whether that FIFO lies in a tile's memory, behind its DMA, and not in the switches."""
    packet_streams: tuple[str, ...] = ()
    """The packet-switched streams on which it takes turns with other connections. Each buffer
    is one packet, with a header of one word."""


@dataclass(frozen=True)
class Design:
    geometry: Geometry
    clock_mhz: float | None = None
    graphs: tuple[Graph, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    ports: tuple[Port, ...] = ()
    shared_buffers: tuple[SharedBuffer, ...] = ()
    connections: tuple[Connection, ...] = ()
    programs: Mapping[Tile, Program] = field(default_factory=dict)
    trace_ports: tuple[Port, ...] = ()
    """The GMIO channels that the compiler set aside for trace."""
    dma_channels: tuple[DmaChannel, ...] = ()
    """Those that the metadata names. See also `dma_name`."""
    start_column: int = 0
    """The array's column that the design's own files, and XRT's settings, call column 0.

    Every tile and port here is in the array's columns. `design.placement.moved` keeps that so.
    """
    metadata_schema: int = 1
    """The major version of the compiler's metadata. XRT selects tiles differently by it."""
    event_trace: str = "runtime"
    """The compiler's `--event-trace` option."""
    graph_iterator_event: bool = False
    unmodelled: tuple[str, ...] = ()
    """Features of the real graph that `connections` cannot express."""
    origin: str | None = None
    """The file or folder that it was read from."""
    core_loops: tuple[CoreLoop, ...] = ()
    """What each core does in one turn of its loop, where the source states it (MLIR)."""
    partition_width: int | None = None
    """How many columns the design's partition has."""
    trace_streams: int | None = None
    """How many streams the compiler laid to carry trace out of the array, by GMIO or PLIO."""
    system: SystemLimits | None = None

    @property
    def partition(self) -> range:
        """The array's columns that the design may use."""
        width = self.partition_width or len(self.geometry.usable_columns)
        return range(self.start_column, min(self.start_column + width, self.geometry.columns))

    def kernels_at(self, tile: Tile) -> tuple[Kernel, ...]:
        return self._kernels_by_tile.get(tile, ())

    def loop_at(self, tile: Tile) -> CoreLoop | None:
        return self._loops_by_tile.get(tile)

    def dma_name(self, tile: Tile, *, s2mm: bool, channel: int) -> str | None:
        """The name of the port or connection that a DMA channel serves."""
        return self._dma_names.get((tile, s2mm, channel))

    @cached_property
    def _dma_names(self) -> dict[tuple[Tile, bool, int], str]:
        names = {}
        for connection in self.connections:
            for index, end in enumerate((connection.source, *connection.sinks)):
                if end.memory is not None and end.dma_channel is not None:
                    name = f"{end.node}.{end.port}" if end.port else connection.name
                    names[end.memory, index > 0, end.dma_channel] = name
        for port in self.ports:
            if port.channel is not None:
                names[port.tile, port.direction is Direction.OUTPUT, port.channel] = port.name
        return names | {(dma.tile, dma.s2mm, dma.number): dma.name for dma in self.dma_channels}

    @cached_property
    def _loops_by_tile(self) -> dict[Tile | None, CoreLoop]:
        return {loop.tile: loop for loop in self.core_loops}

    @cached_property
    def _kernels_by_tile(self) -> dict[Tile, tuple[Kernel, ...]]:
        by_tile: dict[Tile, tuple[Kernel, ...]] = {}
        for kernel in self.kernels:
            by_tile[kernel.tile] = (*by_tile.get(kernel.tile, ()), kernel)
        return by_tile


def graphs_of(kernels: Iterable[Kernel]) -> tuple[Graph, ...]:
    """The top-level graphs of these kernels, for a source that does not list them."""
    members: dict[str, list[Kernel]] = {}
    for kernel in kernels:
        members.setdefault(kernel.graph.partition(".")[0], []).append(kernel)
    return tuple(
        Graph(
            name,
            tuple(sorted({kernel.tile for kernel in inside})),
            tuple(sorted({tile for kernel in inside for tile in kernel.dma_tiles})),
        )
        for name, inside in members.items()
    )
