"""`Hang`: each core's state, and who waits for whom."""

from dataclasses import dataclass
from enum import StrEnum

from aieprof.analysis.conclusions import Verdict
from aieprof.arch.core_status import CoreState, StallKind
from aieprof.arch.generations import Tile
from aieprof.notices import Notice


class HangCause(StrEnum):
    CYCLE = "cycle"
    STARVED_INPUT = "starved-input"
    BLOCKED_OUTPUT = "blocked-output"
    PORT = "port"
    """A starved input or a blocked output."""
    UNEQUAL_DATA = "unequal-data"
    """A kernel waits for one that has finished."""
    ERROR = "error"
    TIMEOUT = "timeout"
    UNDECIDED = "undecided"
    RUNNING = "running"
    FINISHED = "finished"
    NOT_STARTED = "not-started"


@dataclass(frozen=True, slots=True)
class WaitRow:
    node: str
    tile: Tile | None
    wants: str
    """`room in stream samples`."""
    connection: str | None
    on: str | None
    """The kernel or port that would have to act."""
    on_tile: Tile | None = None


@dataclass(frozen=True, slots=True)
class CoreRow:
    tile: Tile
    kernels: tuple[str, ...]
    state: CoreState
    stalls: tuple[StallKind, ...]
    detail: str
    """Its stalls or errors in words."""
    pc: int | None = None
    function: str | None = None
    waits: tuple[WaitRow, ...] = ()
    """The one that it is in or, where that is open, all that it may be in."""
    since_ps: float | None = None

    @property
    def waits_for(self) -> str | None:
        """The kernel or port, if it is known."""
        others = {wait.on for wait in self.waits}
        return others.pop() if len(others) == 1 else None


@dataclass(frozen=True, slots=True)
class Cure:
    """A change with which the timing model no longer deadlocks."""

    settings: tuple[str, ...]
    """As `aieprof whatif --set` takes them."""
    message: str


@dataclass(frozen=True)
class Hang:
    cause: HangCause
    verdict: Verdict
    """What the waits alone come to."""
    cores: tuple[CoreRow, ...] = ()
    """Those that a dump or message lists."""
    chain: tuple[WaitRow, ...] = ()
    """The waits that make the hang, each for the next. A cycle's last is for its first."""
    bystanders: tuple[WaitRow, ...] = ()
    """The waits of the other stuck kernels."""
    cures: tuple[Cure, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def stuck(self) -> bool:
        """Whether the graph had work left, and no core was seen to do it."""
        return self.cause not in (HangCause.RUNNING, HangCause.FINISHED, HangCause.NOT_STARTED)
