"""What the engine simulates: actors that perform operations, joined by locks and FIFOs.

An actor is a core, a DMA channel or a port. Times are in cycles, and amounts in bytes.
"""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

from aieprof.model.spec.links import Terminal

if TYPE_CHECKING:
    from aieprof.model.engine.resources import Resource

UNHINDERED = -1
"""In place of a flow's index: no flow holds the actor back."""
FINISHED = -2
"""In place of a flow's index: the operation has ended."""
CHANGE_COLUMNS = 5


@dataclass(eq=False, slots=True)
class Semaphore:
    """Passes a buffer's copies from one actor to another. A token is the time that one is free."""

    releaser: "Hold"
    acquirer: "Hold"
    delay: int
    tokens: deque[float]
    awaited: bool = False


@dataclass(eq=False, slots=True)
class Hold:
    """One actor's use of a buffer: it needs a token from each of the actors on the other side."""

    actor: "Actor"
    terminal: Terminal
    waits_on: list[Semaphore] = field(default_factory=list)
    signals: list[Semaphore] = field(default_factory=list)
    taken: int = 0
    acquired_locks: Sequence[int] = ()
    """The hardware's lock ids, taken in turn."""
    released_locks: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class ResourceUse:
    """An operation's claim on shared resources."""

    copies: Sequence[Sequence["Resource"]]
    """For each copy of the buffer, the banks that something else also lies in. A port has one."""
    hold: Hold | None = None
    demand: float = 1.0
    """Of each of them, in a cycle of work: a bank's accesses, or words of a path's capacity."""
    paired: float = 0.0
    """Of those, the loads whose instruction also loads from another buffer."""


@dataclass(eq=False, slots=True)
class Fifo:
    """The route from a writer to one reader, with all that it can hold."""

    writer: "Actor"
    reader: "Actor"
    source: Terminal
    sink: Terminal
    capacity: int
    latency: int
    index: int = 0
    stored: int = 0
    """Its level, leaving out the operations in progress."""
    put: "Flow | None" = None
    get: "Flow | None" = None
    paused: float = -1.0
    """Since when nothing has been written. Infinite while something is."""
    opens: float = 0.0
    """When the first word after a pause reaches the reader."""
    due: float = inf
    affected: "Actor | None" = None
    """Whose speed will change when it is due."""
    level: float = 0.0
    short: bool = False
    """The reader's operation needs more than has been written."""
    tight: bool = False
    """The writer's operation needs more room than there is."""


@dataclass(frozen=True, slots=True)
class Flow:
    """Data that an operation moves evenly as it progresses."""

    fifo: Fifo
    terminal: Terminal
    writes: bool
    size: int
    rate: float
    """Bytes per cycle of progress."""


@dataclass(eq=False, slots=True)
class TimedOperation:
    """Acquire, work for `cycles`, release. Flows or uses make it coupled: others can slow it."""

    cycles: float
    acquire: Hold | None = None
    release: Hold | None = None
    flows: Sequence[Flow] = ()
    uses: Sequence[ResourceUse] = ()
    top_speed: float = 1.0
    top_speed_flow: int = UNHINDERED


@dataclass(frozen=True, slots=True)
class Repeat:
    """A stretch of an actor's logs that happened `times` more than they show."""

    starts: slice
    changes: slice
    period: float
    times: int


@dataclass(eq=False, slots=True)
class Actor:
    is_core: bool = False
    index: int = 0
    operations: Sequence[TimedOperation] = ()
    holds: list[Hold] = field(default_factory=list)
    started_at: int = 0
    """When it was first started."""
    process: Iterator[None] | None = None
    """What it has still to do."""
    trips_left: int = 0
    semaphore: Semaphore | None = None
    """The last that it had to wait at."""
    time: float = 0.0
    """When it began to wait there, or when it had done everything."""
    due: float = inf

    operation: TimedOperation | None = None
    """The coupled operation that it is about to begin, or performs."""
    begun: bool = False
    stale: bool = False
    since: float = 0.0
    progress: float = 0.0
    """At the time `since`."""
    speed: float = 0.0
    cause: int = FINISHED
    slowdown: float = 1.0
    """Cycles per cycle of work, because of bank conflicts."""
    worst_bank: int = 0
    demands: Sequence[tuple["Resource", list[ResourceUse]]] = ()
    next_speed: float = 0.0
    next_cause: int = UNHINDERED
    visit: int = 0

    schedule: list[tuple[range, int]] = field(default_factory=list)
    """Which operations it was told to perform, and how many times."""
    starts: "array[float]" = field(default_factory=lambda: array("d"))
    """When each operation began, after its acquire."""
    changes: "array[float]" = field(default_factory=lambda: array("d"))
    """Within coupled operations: rows of time, progress, cause, slowdown and worst bank."""
    repeats: list[Repeat] = field(default_factory=list)
