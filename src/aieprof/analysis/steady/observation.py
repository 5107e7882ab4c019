"""`Observation`: what one kind of data says of the steady state, as shares of the time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aieprof.analysis.steady.call_times import CoreCalls
from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import Channel
from aieprof.profile.counters import event_family

if TYPE_CHECKING:
    from aieprof.model.system import System

IN_CALLS = "in_calls"
"""The key of a core's share of time inside its kernels, beside those of `SHARE_EVENTS`."""
STALLED_IN_CALLS = "stalled_in_calls"

_CHANNEL_STATES = {
    "PORT_RUNNING": "running",
    "PORT_STALLED": "stalled",
    "PORT_IDLE": "idle",
    "DMA_S2MM_STALLED_LOCK": "stalled",
    "DMA_MM2S_STREAM_BACKPRESSURE": "stalled",
}

Shares = dict[str, float]
BothWaiting = Callable[[Tile, Tile], float | None]
"""Gives the share of the time in which neither of two cores works, where that is known."""


@dataclass
class Observation:
    """Each `from_*` module makes one. `merge.steady_state` turns them into the `Steady` record."""

    origin: str
    """`trace`, `counters`, `simulator profile` or `model`."""
    cycles: float | None = None
    """The length of the window that the shares cover."""
    whole_run: bool = False
    """True if warm-up and drain could not be left out, so that every share is too low."""
    iterations: int | None = None
    """How many a whole run had, where its calls were counted."""
    cores: dict[Tile, Shares] = field(default_factory=dict)
    silent: dict[Tile, Shares] = field(default_factory=dict)
    """Cores whose counters all stayed at zero."""
    calls: dict[Tile, CoreCalls] = field(default_factory=dict)
    waits_for: dict[Tile, dict[tuple[str, ...], float]] = field(default_factory=dict)
    """Parts of a core's lock stalls, each by the connections of which one was waited for."""
    traces_calls: bool = False
    """True if repeated calls would have been seen."""
    periods: dict[Tile, float] = field(default_factory=dict)
    """The cycles of one turn of each core's loop."""
    lifetimes: dict[Tile, float] = field(default_factory=dict)
    """How long each core took over the same iterations, as a share of the slowest core's time."""
    conflicts: dict[Tile, float] = field(default_factory=dict)
    """Bank conflicts, by the tile that has the memory."""
    channels: dict[Channel, Shares] = field(default_factory=dict)
    """Shares by `running`, `stalled` (held up downstream), `idle` and `tasked` (by the host)."""
    both_waiting: BothWaiting | None = None
    system: "System | None" = None
    """The machine's limits, which only a prediction knows."""


def channel_state(event: str, module: Module) -> str | None:
    """The key of the channel's share that the event measures, if it measures one."""
    family = event_family(event)
    if module is Module.INTERFACE and family == "DMA_S2MM_MEMORY_BACKPRESSURE":
        return "stalled"
    return _CHANNEL_STATES.get(family)


def slow_down(shares: Shares, ratio: float) -> None:
    """Spread the work of a core that ran ahead, as to fill buffers, over the whole period."""
    shares.setdefault("active", 1.0)
    for key in shares:
        shares[key] *= ratio
