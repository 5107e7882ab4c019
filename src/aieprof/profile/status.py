"""What a status dump or a hang message says of one moment of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path

from aieprof.arch.core_status import CoreStall, CoreState
from aieprof.arch.generations import Tile


class Reporter(StrEnum):
    """Who took a snapshot, which tells how much it proves."""

    REGISTERS = "two readings of the registers"
    DUMP = "a status dump"
    WARNINGS = "XRT's warnings"
    SIMULATOR = "aiesimulator's stall table"
    X86 = "x86simulator's deadlock report"
    NPU = "an NPU's messages"


class LockState(Enum):
    """Of a first-generation lock, which guards one half of a double buffer."""

    EMPTY = "released_for_write"
    FILLING = "acquired_for_write"
    FULL = "released_for_read"
    READING = "acquired_for_read"


@dataclass(frozen=True, slots=True)
class CoreStatus:
    state: CoreState
    stalls: tuple[CoreStall, ...] = ()
    pc: int | None = None
    returned: bool | None = None
    """Whether any call has finished, by the latched events."""
    since_ps: float | None = None
    """When its stall began."""


@dataclass(frozen=True, slots=True)
class DmaStatus:
    idle: bool
    lacks_lock: bool | None
    """None from AIE-ML on, whose dumps do not say."""
    acquires: int | None = None
    releases: int | None = None
    """The locks of its current descriptor."""


@dataclass(frozen=True, slots=True)
class TileStatus:
    core: CoreStatus | None = None
    """None for a tile that runs no kernel."""
    locks: Mapping[int, LockState | int] = field(default_factory=dict)
    """From AIE-ML on, a lock is a count."""
    channels: Mapping[tuple[bool, int], DmaStatus] = field(default_factory=dict)
    """By whether it is S2MM, and its number."""
    errors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class BlockedNode:
    """One step of x86simulator's chain. It waits for the next step's node."""

    node: str
    writes: bool
    port: str


@dataclass(frozen=True, slots=True)
class WaitChain:
    steps: tuple[BlockedNode, ...]
    closes_at: int | None = None
    """The step that the last one waits for, in a cycle."""
    finished: str | None = None
    """The node that the last one waits for, if that has ended."""
    out_of_data: bool = False
    """Whether that node is an input whose file ran out."""


@dataclass(frozen=True, slots=True)
class FailedCommand:
    """A launch on an NPU that did not complete."""

    state: str | None
    """XRT's, such as `ERT_CMD_STATE_TIMEOUT`. None if only errors were logged."""
    registers: Mapping[str, int] = field(default_factory=dict)
    """The firmware's report, under XRT's names."""
    page_faults: int = 0
    abandoned: bool = False
    """Whether XRT's wait was ended while the launch had no final state."""

    @property
    def timed_out(self) -> bool:
        return self.state == "ERT_CMD_STATE_TIMEOUT"


@dataclass(frozen=True, slots=True)
class Snapshot:
    reporter: Reporter
    path: Path | None
    """None if it was read from a device."""
    tiles: Mapping[Tile, TileStatus] = field(default_factory=dict)
    complete: bool = False
    """Whether it lists every core of its graphs."""
    stalled_graphs: tuple[str, ...] = ()
    """Those of which XRT saw every core stalled."""
    window_ns: float | None = None
    """How long the simulator let every core stall before it stopped the run."""
    chain: WaitChain | None = None
    command: FailedCommand | None = None

    @property
    def title(self) -> str:
        return f"{self.reporter} in {self.path.name}" if self.path else self.reporter

    @property
    def cores(self) -> dict[Tile, CoreStatus]:
        return {tile: status.core for tile, status in self.tiles.items() if status.core}
