"""What performance counters recorded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from aieprof.arch.generations import Module, Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Direction
from aieprof.notices import listed
from aieprof.profile.event_runs import Cycles

BYTE_COUNT = "START_TO_BYTES_TRANSFERRED"
LATENCY = "INTERFACE_TILE_LATENCY"
STOPWATCHES = (BYTE_COUNT, LATENCY)
"""Not hardware events but timed spans. Only their last value means anything."""

_MONITOR_EVENT = re.compile(r"(PORT_[A-Z]+)_(\d)")
_DMA_EVENT = re.compile(r"(?:NOC0_)?DMA_(S2MM|MM2S)_(SEL)?(\d)_([A-Z_]+?)(?:_ACQUIRE)?")


@dataclass(frozen=True, slots=True)
class LatencyPath:
    """The two interface ports between which a latency was timed."""

    source: Tile
    source_stream_id: int
    destination: Tile
    destination_stream_id: int
    beats: int | None = None
    """The word that was timed at both ends; 0 is the first."""


@dataclass(frozen=True, eq=False)
class Counter:
    """The samples of one counter in one pass."""

    tile: Tile
    module: Module
    event: str
    values: Cycles
    """Cumulative and unwrapped."""
    timer: Cycles | None
    """The tile's timer at each sample, or None where the file has none."""
    channel: int | None = None
    """The DMA channel or stream id."""
    port: SwitchPort | None = None
    """The port that a `PORT_*` event watches, or the DMA channel behind a DMA event.

    In an interface tile a PLIO is `south` with its stream id, and a GMIO is `dma` with its channel.
    """
    metric_set: str | None = None
    """The set that was asked for, where the file says so."""
    pass_index: int = 0
    direction: Direction | None = None
    """Of an interface port. A file may state it without saying which port was watched."""
    bd_bytes: int | None = None
    """The tile's largest buffer descriptor, for a first-generation `FINISHED_BD` event."""
    byte_count: int | None = None
    """The bytes that `BYTE_COUNT` timed."""
    latency: LatencyPath | None = None
    dropped: tuple[str, ...] = ()
    """On the last counter of a set: the events that came after it and got no counter."""

    @property
    def total(self) -> int:
        return int(self.values[-1])

    @property
    def elapsed_cycles(self) -> int | None:
        return None if self.timer is None else int(self.timer[-1] - self.timer[0])


@cache
def monitor_of(event: str) -> int | None:
    """The monitor port of a `PORT_*` event."""
    match = _MONITOR_EVENT.fullmatch(event)
    return int(match[2]) if match else None


@cache
def dma_channel_of(event: str) -> SwitchPort | None:
    """The DMA channel that an event names. A memory tile's `SEL` events name none."""
    match = _DMA_EVENT.fullmatch(event)
    return SwitchPort("dma", match[1] == "S2MM", int(match[3])) if match and not match[2] else None


def direction_of_side(master: bool) -> Direction:
    """In an interface tile, data leaves the array through a master port."""
    return Direction.OUTPUT if master else Direction.INPUT


@cache
def event_family(event: str) -> str:
    """The event without its monitor port or channel, spelled alike on every generation.

    `PORT_RUNNING_2` gives `PORT_RUNNING`, and `DMA_S2MM_SEL0_STALLED_LOCK_ACQUIRE` gives
    `DMA_S2MM_STALLED_LOCK`.
    """
    if match := _MONITOR_EVENT.fullmatch(event):
        return match[1]
    if match := _DMA_EVENT.fullmatch(event):
        return f"DMA_{match[1]}_{match[4]}"
    return event.removeprefix("NOC0_")


def name_tiles(tiles: Iterable[Tile]) -> str:
    """For a message: `tile (1, 2)`, or the first few of many."""
    ordered = sorted(set(tiles))
    return f"{'tile' if len(ordered) == 1 else 'tiles'} {listed(ordered, 3)}"
