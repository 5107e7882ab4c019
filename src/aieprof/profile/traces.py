"""What trace units recorded: events over time, events by address, and function calls.

Within one pass and launch, all cycles lie on one axis. Ranges exclude their end.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import Module, Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.profile.event_runs import Cycles, EventRuns


@dataclass(frozen=True, slots=True)
class Slot:
    """What one trace slot records."""

    number: int
    event: str | None = None
    """The real event, with any broadcast resolved. None if unknown; `NONE` if unused."""
    port: SwitchPort | None = None
    """The port that a `PORT_*` event watches, or the DMA channel behind a `SEL` event."""
    name: str | None = None
    """The design's name for that port or channel."""
    unmasked: bool = False
    """True for a group event that may have all its members on. GROUP_CORE_STALL then includes
    ACTIVE and DISABLED, and measures nothing."""

    @property
    def label(self) -> str:
        """A name for people: `DMA S2MM 0 running`, `LOCK_STALL` or `slot 3`."""
        if self.event is None:
            return f"slot {self.number}"
        if self.port is None:
            return self.event
        if self.event.startswith("PORT_"):
            return f"{self.name or self.port} {self.event.split('_')[1].lower()}"
        return f"{self.event} ({self.name or self.port})"


@dataclass(frozen=True, eq=False)
class Trace:
    """One launch of one unit in event-time mode.

    A source with more than eight signals per module, such as a VCD, gives several of these.
    """

    tile: Tile
    module: Module
    slots: tuple[Slot, ...]
    """By bit of the runs' masks; at most eight."""
    runs: EventRuns
    start: int
    end: int
    gaps: tuple[tuple[int, int], ...] = ()
    """Ranges in which events were lost: unknown, not idle. Each is listed even if it has no
    known length, since nothing may be measured across it."""
    aligned: bool = True
    """False if it has no Start frame, so that its place on the common axis is unknown."""
    stopped: bool = True
    """False if it has no Stop frame, so that its tail may be missing."""
    launch: int = 0
    pass_index: int = 0
    timer_origin: int | None = None
    """The tile timer's value at cycle 0 of the launch's axis; None without a Start frame."""
    starts_in_region: bool = False
    """True if it was narrowed to start after an `event0()` and before its `event1()`."""

    @property
    def cycles(self) -> int:
        """The cycles that the data covers."""
        lost = sum(end - start for start, end in self.gaps) if self.gaps else 0
        return self.end - self.start - lost

    def named(self, module: Module, slots: tuple[Slot, ...]) -> Self:
        """As `replace`, which takes several times as long, for runs of very many launches."""
        trace = object.__new__(type(self))
        vars(trace).update(vars(self), module=module, slots=slots)
        return trace

    def mask_of(self, *events: str) -> int:
        """The bits of the slots that record any of these events."""
        mask = 0
        for bit, slot in enumerate(self.slots):
            if slot.event in events and not slot.unmasked:
                mask |= 1 << bit
        return mask


@dataclass(frozen=True, eq=False)
class PcTrace:
    """One launch of one core in event-PC mode: addresses in order, with no times."""

    tile: Tile
    slots: tuple[Slot, ...]
    pc: NDArray[np.uint16]
    mask: NDArray[np.uint8]
    count: NDArray[np.integer[Any]]
    """How many cycles in a row each frame was recorded for. Widen it before multiplying."""
    breaks: tuple[int, ...] = ()
    """Indices of the frames that follow lost events."""
    start: int | None = None
    """The first cycle that it covers; None without a Start frame."""
    stopped: bool = True
    launch: int = 0
    pass_index: int = 0

    @property
    def module(self) -> Module:
        return Module.CORE

    def slot_cycles(self) -> list[int]:
        """Asserted cycles per slot."""
        bits = range(len(self.slots))
        return [int(self.count.sum(where=self.mask & 1 << bit > 0, dtype=np.int64)) for bit in bits]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    """The address in hex when there is no symbol."""
    pc: int | None = None


@dataclass(frozen=True, slots=True)
class CutCall:
    """The part that was seen of a call whose start or end was not. No figure counts it."""

    function: Function
    start: int
    end: int
    began: bool
    """False if it began at some time before `start`."""
    returned: bool
    """False if it was still running at `end`."""


@dataclass(frozen=True, eq=False)
class Calls:
    """The whole calls of one core in one launch, in order of their start."""

    tile: Tile
    functions: tuple[Function, ...]
    function: NDArray[np.int32]
    """An index into `functions`."""
    start: Cycles
    end: Cycles
    parent: NDArray[np.int32]
    """The index of the calling call, or -1 where that is not among these."""
    launch: int = 0
    pass_index: int = 0
    cut: tuple[CutCall, ...] = ()

    def __len__(self) -> int:
        return len(self.start)
