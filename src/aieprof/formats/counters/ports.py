"""Which port or DMA channel a counter watched.

XRT picks the id for a payload by the monitor port that it was given, so on a monitor port other
than 0 the id belongs to something else (Xilinx/XDP a251813ac6, `getCounterPayload`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import npu_memory_tile_port
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Design, Direction, Port, PortKind
from aieprof.formats.counters import layout
from aieprof.formats.counters.dialect import Payloads
from aieprof.profile.counters import (
    BYTE_COUNT,
    LATENCY,
    LatencyPath,
    direction_of_side,
    dma_channel_of,
    event_family,
    monitor_of,
)


@dataclass(frozen=True, slots=True)
class Clue:
    """What a file says about one counter."""

    tile: Tile
    module: Module
    event: str
    payload: int
    metric_set: str | None

    @property
    def number(self) -> int:
        return self.payload & layout.ID_MASK

    @property
    def side(self) -> bool:
        return bool(self.payload & layout.SIDE_BIT)

    @property
    def is_channel(self) -> bool:
        return bool(self.payload & layout.CHANNEL_BIT)

    @property
    def number_is_sound(self) -> bool:
        return not monitor_of(self.event) or event_family(self.event) == "PORT_TLAST"


class CounterPort(NamedTuple):
    port: SwitchPort | None = None
    channel: int | None = None
    direction: Direction | None = None


def watched_by(
    clue: Clue, tile_clues: Sequence[Clue], payloads: Payloads, design: Design | None
) -> CounterPort:
    """`tile_clues` are those of every counter in the same tile."""
    if clue.module is Module.INTERFACE:
        ports = [port for port in design.ports if port.tile == clue.tile] if design else []
        return _interface_port(clue, payloads, ports)
    port = dma_channel_of(clue.event)
    if port is None and clue.event.startswith(("PORT_", "DMA_")):
        in_memory_tile = clue.module is Module.MEMORY_TILE
        port = (_memory_tile_port if in_memory_tile else _core_port)(clue, tile_clues, payloads)
    return CounterPort(port, port.number if port else None)


def latency_path(payload: int, beats: int | None) -> LatencyPath:
    source, _, source_id, destination, _, destination_id = (payload % (1 << 48)).to_bytes(6)
    return LatencyPath(Tile(source, 0), source_id, Tile(destination, 0), destination_id, beats)


def direction_of_set(name: str | None) -> Direction | None:
    """The interface ports that a set watches. XRT too goes by these words."""
    if name and ("input" in name or "mm2s" in name):
        return Direction.INPUT
    return Direction.OUTPUT if name and ("output" in name or "s2mm" in name) else None


def _core_port(clue: Clue, tile_clues: Sequence[Clue], payloads: Payloads) -> SwitchPort | None:
    if payloads is Payloads.EXACT:
        return _exact_port(clue, master=not clue.side)
    memory = [each for each in tile_clues if each.module is Module.MEMORY]
    monitors = [*dict.fromkeys(monitor_of(e.event) for e in tile_clues if e.event[:5] == "PORT_")]
    if payloads not in (Payloads.FLAGGED, Payloads.CHANNEL):
        # The payload is empty, but a DMA set puts the memory module on the same channel.
        channels = {dma_channel_of(each.event) for each in memory}
        return channels.pop() if len(channels) == 1 and len(monitors) == 1 else None
    if clue.metric_set == "aie_trace" or len(monitors) > 1:
        # XRT watches the memory module's trace (1) first.
        return SwitchPort("trace", False, int(monitor_of(clue.event) == monitors[0]))
    if payloads is Payloads.CHANNEL:
        direction = direction_of_set(clue.metric_set)
        return SwitchPort("dma", direction is Direction.OUTPUT, clue.number) if direction else None
    sound = next((each for each in (clue, *memory) if each.number_is_sound), None)
    return SwitchPort("dma", not clue.side, sound.number) if sound and clue.is_channel else None


def _memory_tile_port(
    clue: Clue, tile_clues: Sequence[Clue], payloads: Payloads
) -> SwitchPort | None:
    if payloads is Payloads.EXACT:
        return _exact_port(clue, master=clue.side)
    if payloads is Payloads.CHANNEL and clue.metric_set and monitor_of(clue.event) is not None:
        return npu_memory_tile_port(clue.metric_set, clue.number)
    families = [event_family(each.event) for each in tile_clues]
    if clue.metric_set == "mem_trace" or "PORT_IDLE" in families:  # No other set counts idle.
        return SwitchPort("trace", False, 0)
    if dma_event := next((family for family in families if family.startswith("DMA_")), None):
        return SwitchPort("dma", "S2MM" in dma_event, clue.number)
    if payloads in (Payloads.ABSENT, Payloads.CHANNEL):
        return None
    return SwitchPort("dma", clue.side, clue.number)


def _exact_port(clue: Clue, *, master: bool) -> SwitchPort:
    return SwitchPort("dma" if clue.is_channel else "trace", master, clue.number)


def _interface_port(clue: Clue, payloads: Payloads, ports: Sequence[Port]) -> CounterPort:
    kind, direction, number = _interface_facts(clue, payloads)
    fitting = [port for port in ports if direction in (None, port.direction)]
    if payloads is Payloads.FLAGGED and clue.event not in (BYTE_COUNT, LATENCY):
        fitting = [port for port in fitting if (port.kind is PortKind.GMIO) == (kind == "dma")]
        # With no channel in the settings XRT writes 0, whichever GMIO it watches.
        if kind == "dma" and number == 0 and len(fitting) == 1 and not dma_channel_of(clue.event):
            number = None
    fitting = [
        port
        for port in fitting
        if number in (None, port.channel if kind == "dma" else port.stream_id)
    ]
    if len(fitting) == 1:
        port = fitting[0]
        direction = port.direction
        is_gmio = port.channel is not None and clue.event != LATENCY
        kind, number = ("dma", port.channel) if is_gmio else ("south", port.stream_id)
    if number is None or direction is None:
        return CounterPort(None, number, direction)
    return CounterPort(SwitchPort(kind, direction is Direction.OUTPUT, number), number, direction)


def _interface_facts(clue: Clue, payloads: Payloads) -> tuple[str, Direction | None, int | None]:
    """The kind, direction and number of the port, as far as the file is to be believed."""
    if channel := dma_channel_of(clue.event):
        return "dma", direction_of_side(channel.master), channel.number
    if clue.event == LATENCY:
        path = latency_path(clue.payload, None)
        at_source = clue.tile == path.source
        return "south", None, path.source_stream_id if at_source else path.destination_stream_id
    kind = "dma" if clue.is_channel else "south"
    if payloads is Payloads.EXACT:
        return kind, direction_of_side(clue.side), clue.number
    by_set = direction_of_set(clue.metric_set)
    if payloads is Payloads.CHANNEL:
        return "dma", by_set, clue.number
    if payloads is Payloads.ABSENT or clue.event == BYTE_COUNT:
        return "south", by_set, None
    direction: Direction | None = direction_of_side(clue.side)
    # The side bit comes from the set's name, and that of `packets` names no side.
    nameless = payloads is Payloads.FLAGGED and event_family(clue.event) == "PORT_TLAST"
    if nameless or (payloads is Payloads.STREAM_ID and not clue.side):
        direction = by_set
    sound = clue.number_is_sound or payloads is not Payloads.FLAGGED
    return kind, direction, clue.number if sound else None
