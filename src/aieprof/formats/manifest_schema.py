"""The members of `aieprof-run.json`, version 1.

A field of `Design` is stored only if it is listed here. A member may be added, with a default
for the files that lack it, but none may be renamed or removed.
"""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, PositiveInt

from aieprof.arch.generations import Generation, Tile
from aieprof.arch.geometry import Geometry
from aieprof.design import core_loops, structure, symbols
from aieprof.formats.listed_files import ListedFile
from aieprof.notices import Notice, Severity
from aieprof.profile.profile import Source


class Stored(BaseModel):
    """A JSON object whose members are named like the fields of the class that it `restores`."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, from_attributes=True, defer_build=True
    )
    restores: ClassVar[type]

    def restored(self) -> Any:
        """The object that this stands for. Its fields that are not stored have their defaults."""
        return self.restores(**{name: _restored(value) for name, value in self})


def _restored(value: object) -> object:
    if isinstance(value, Stored):
        return value.restored()
    if type(value) is tuple:  # and not a Tile
        return tuple(map(_restored, value))
    return value


class StoredGeometry(Stored):
    restores = Geometry
    generation: Generation
    hw_gen: int
    columns: int
    memory_tile_rows: int
    core_rows: int
    base_address: int = 0
    column_shift: int = 25
    row_shift: int = 20


class StoredGraph(Stored):
    restores = structure.Graph
    name: str
    core_tiles: tuple[Tile, ...] = ()
    dma_tiles: tuple[Tile, ...] = ()


class StoredArgument(Stored):
    restores = structure.Argument
    element_type: str
    shape: tuple[int, ...] = ()
    value: int | None = None


class StoredParameter(Stored):
    restores = structure.Parameter
    port: str
    direction: structure.Direction
    synchronous: bool
    size_bytes: int | None = None


class StoredKernel(Stored):
    restores = structure.Kernel
    name: str
    function: str
    graph: str
    tile: Tile
    repetition: int = 1
    selector: str = ""
    dma_tiles: tuple[Tile, ...] = ()
    symbol: str | None = None
    arguments: tuple[StoredArgument, ...] = ()
    parameters: tuple[StoredParameter, ...] = ()


class StoredPortTasks(Stored):
    restores = structure.PortTasks
    total_bytes: int
    count: int
    batches: int = 1
    row_bytes: int | None = None
    pitch_bytes: int | None = None


class StoredPort(Stored):
    restores = structure.Port
    name: str
    graph: str
    kind: structure.PortKind
    direction: structure.Direction
    column: int
    stream_id: int
    channel: int | None = None
    logical_name: str | None = None
    width_bits: int | None = None
    clock_mhz: float | None = None
    element_type: str | None = None
    data_file: str | None = None
    tasks: StoredPortTasks | None = None
    descriptor: int | None = None


class StoredSharedBuffer(Stored):
    restores = structure.SharedBuffer
    name: str
    graph: str
    tile: Tile
    size_bytes: int | None = None
    count: int | None = None
    s2mm_channels: tuple[int, ...] = ()
    mm2s_channels: tuple[int, ...] = ()


class StoredDmaChannel(Stored):
    restores = structure.DmaChannel
    tile: Tile
    s2mm: bool
    number: int
    name: str


class StoredEndpoint(Stored):
    restores = structure.Endpoint
    node: str
    access: structure.Access
    size_bytes: int | None = None
    count: int | None = None
    memory: Tile | None = None
    banks: tuple[int, ...] = ()
    dma_channel: int | None = None
    asynchronous: bool = False
    port: str | None = None
    margin_bytes: int = 0
    locks: tuple[int, ...] = ()


class StoredConnection(Stored):
    restores = structure.Connection
    name: str
    source: StoredEndpoint
    sinks: tuple[StoredEndpoint, ...]
    fifo_depth: int | None = None
    fifo_in_memory: bool = False
    packet_streams: tuple[str, ...] = ()


class StoredStep(Stored):
    restores = core_loops.Step
    verb: core_loops.Verb
    name: str


class StoredInlineLoop(Stored):
    restores = core_loops.InlineLoop
    before_step: int
    trips: int | None


class StoredCoreLoop(Stored):
    restores = core_loops.CoreLoop
    steps: tuple[StoredStep, ...]
    tile: Tile | None = None
    iterations: PositiveInt = 1
    trips: int | None = None
    inline_loops: tuple[StoredInlineLoop, ...] = ()


class StoredSystemLimits(Stored):
    restores = structure.SystemLimits
    ddr_mb_per_s: PositiveFloat | None = None
    launch_us: NonNegativeFloat | None = None
    row_ns: NonNegativeFloat | None = None
    task_cycles: NonNegativeFloat | None = None


class StoredDesign(Stored):
    restores = structure.Design
    geometry: StoredGeometry
    clock_mhz: float | None = None
    graphs: tuple[StoredGraph, ...] = ()
    kernels: tuple[StoredKernel, ...] = ()
    ports: tuple[StoredPort, ...] = ()
    shared_buffers: tuple[StoredSharedBuffer, ...] = ()
    connections: tuple[StoredConnection, ...] = ()
    trace_ports: tuple[StoredPort, ...] = ()
    dma_channels: tuple[StoredDmaChannel, ...] = ()
    start_column: int = 0
    metadata_schema: int = 1
    event_trace: str = "runtime"
    graph_iterator_event: bool = False
    unmodelled: tuple[str, ...] = ()
    core_loops: tuple[StoredCoreLoop, ...] = ()
    partition_width: PositiveInt | None = None
    trace_streams: int | None = None
    system: StoredSystemLimits | None = None


class StoredSymbol(Stored):
    restores = symbols.Symbol
    address: int
    size: int
    name: str


class StoredProgram(Stored):
    restores = symbols.Program
    symbols: tuple[StoredSymbol, ...]
    size_bytes: int | None = None


class StoredNotice(Stored):
    restores = Notice
    code: str
    severity: Severity
    message: str


class StoredFile(Stored):
    restores = ListedFile
    name: str
    size_bytes: int
    sha256: str


class StoredPass(Stored):
    folder: str = "."
    description: str = ""


class SharedProgram(Stored):
    """JSON has no tile keys, so the design's programs are listed apart from it."""

    tiles: tuple[Tile, ...]
    program: StoredProgram


class StoredManifest(Stored):
    version: int
    source: Source
    generation: Generation | None = None
    clock_mhz: float | None = None
    passes: tuple[StoredPass, ...] = (StoredPass(),)
    design: StoredDesign | None = None
    notices: tuple[StoredNotice, ...] = ()
    programs: tuple[SharedProgram, ...] = ()
    files: tuple[StoredFile, ...] | None = None
