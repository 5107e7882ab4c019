"""The figures that analysis gives and reports show. What was not measured is `None`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import Channel
from aieprof.design.structure import Direction
from aieprof.profile.traces import Slot

STALL_EVENTS = {
    "memory_stall": "MEMORY_STALL",
    "stream_stall": "STREAM_STALL",
    "cascade_stall": "CASCADE_STALL",
    "lock_stall": "LOCK_STALL",
}
SHARE_EVENTS = {
    "active": "ACTIVE",
    "vector": "INSTR_VECTOR",
    "stall": "GROUP_CORE_STALL",
    **STALL_EVENTS,
}
"""The core event behind each key of `TileRow.shares`."""
SHARE_KEYS = {event: key for key, event in SHARE_EVENTS.items()}
ANY_STALL_EVENTS = (*STALL_EVENTS.values(), SHARE_EVENTS["stall"])
"""The event of each kind of stall, and that of their group."""


@dataclass(frozen=True, slots=True)
class CoverageRow:
    """What one trace unit recorded of one launch."""

    tile: Tile
    module: Module
    start: int
    end: int
    cycles: int
    has_start: bool
    has_stop: bool
    gaps: int
    launch: int = 0
    pass_index: int = 0


@dataclass(frozen=True, slots=True)
class AddressRow:
    """The cycles for which one slot was asserted at one address, in event-PC mode."""

    tile: Tile
    pc: int
    function: str | None
    slot: Slot
    cycles: int
    launch: int = 0
    pass_index: int = 0


# Not frozen, which would make it four times as slow to build: a run may have 800,000 of these.
@dataclass(slots=True, unsafe_hash=True)
class EventRow:
    """One traced slot in one launch."""

    tile: Tile
    module: Module
    slot: Slot
    cycles: int
    spans: int | None
    """None in event-PC mode, which records no idle time."""
    launch: int = 0
    pass_index: int = 0


@dataclass(frozen=True, slots=True)
class Distribution:
    """Cycles per call. A simulator's summary gives no median and no spread."""

    min: int
    mean: float
    max: int
    median: float | None = None
    stdev: float | None = None


@dataclass(frozen=True, slots=True)
class Period:
    """The gap between matching points of successive iterations."""

    cycles: float
    """The median or, of the turns of a core's loop, the mean."""
    spread: float
    """Half the interquartile range: of the gaps or, without any, of what each channel shows."""
    gaps: int
    """How many were measured; 0 if the period follows from the ports' rates."""
    pattern: int = 1
    """After how many iterations the timing repeats. `cycles` is then the pattern's share."""


@dataclass(frozen=True, slots=True)
class CallGroup:
    """The marked calls of one kernel, or else the calls of one function with about one length."""

    calls: int
    own: Distribution
    split: Mapping[str, float]
    """As `FunctionRow.split`, for these calls."""
    period: Period | None
    kernel: str | None = None
    """The kernel that these marked calls belong to, where the core's loop shows it."""


@dataclass(frozen=True, slots=True)
class FunctionRow:
    tile: Tile
    name: str
    pc: int | None
    calls: int
    cycles: int
    """Own cycles in all: callees excluded, stalls included."""
    inclusive_cycles: int | None
    own: Distribution | None
    inclusive: Distribution | None
    split: Mapping[str, float] = field(default_factory=dict)
    """Mean own cycles per call, by those of `vector`, the stall kinds and `stall` (of unknown
    kind) that were traced, and `rest`. The parts add up to the mean."""
    period: Period | None = None
    groups: tuple[CallGroup, ...] = ()
    """Empty unless the calls belong to several kernels, or fall into clearly different lengths."""
    wrapper: bool = False
    """True for the compiler's `main`, start-up and exit code. Time in `main` is mostly waiting."""
    kernel: str | None = None
    """The design's name for it, if it is a kernel; several are joined by commas."""
    traced: bool = False
    """True if it comes from a trace, false if from a simulator's function profile."""
    launch: int = 0
    pass_index: int = 0

    @property
    def total_cycles(self) -> int:
        """`inclusive_cycles` or, where the callees' are not known, its own."""
        return self.inclusive_cycles or self.cycles


@dataclass(frozen=True, slots=True)
class TileRow:
    tile: Tile
    kernels: tuple[str, ...] = ()
    cycles: int | None = None
    """The cycles that the data covers."""
    instructions: int | None = None
    program_bytes: int | None = None
    shares: Mapping[str, float] = field(default_factory=dict)
    """Fractions of `cycles`, for those keys of `SHARE_EVENTS` that were measured."""


@dataclass(frozen=True, slots=True)
class Metric:
    """A figure derived from counters."""

    tile: Tile
    module: Module
    channel: int | None
    name: str
    value: float | None
    unit: str
    subject: str | None = None
    """The port or DMA channel that it is about."""
    pass_index: int = 0


@dataclass(frozen=True, slots=True)
class PortRow:
    """Traffic through a graph port, a DMA channel or a switch port."""

    name: str
    tile: Tile | None = None
    direction: Direction | None = None
    beats: int | None = None
    bytes: int | None = None
    bytes_per_cycle: float | None = None
    mb_per_s: float | None = None
    """Over the whole capture."""
    steady_mb_per_s: float | None = None
    """Its link's rate in the steady state. From too few counter samples, while data flowed."""
    steady_bytes_per_cycle: float | None = None
    running_share: float | None = None
    stalled_share: float | None = None
    beats_per_us: float | None = None
    steady_beats_per_us: float | None = None
    period_ns: float | None = None
    """From one frame's end to the next."""
    latency_ns: float | None = None
    """From the first input beat to this port's first beat."""
    launch: int = 0
    pass_index: int = 0
    channel: Channel | None = None
    """The key that ties it to a connection."""
    first_ns: float | None = None
    last_ns: float | None = None
    """When its first and its last beat passed."""
    frames: int | None = None
    frame_mb_per_s: float | None = None
    frame_beats_per_us: float | None = None
    """The rate within frames."""
    stated_mb_per_s: float | None = None
    """The simulator's own figure."""


@dataclass(frozen=True, slots=True)
class StallingInstruction:
    tile: Tile
    pc: int
    function: str
    assembly: str | None
    executions: int | None
    stall_cycles: int
    cause: str | None = None
    """`lock`, `memory`, `stream` or `cascade`, where the code before it shows which."""
