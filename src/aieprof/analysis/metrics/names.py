"""What to call a counter's subject: by the design where it can, else by its place."""

from aieprof.analysis.metrics.readings import Readings, Subject
from aieprof.arch.generations import Module, Tile
from aieprof.design.structure import Design, Direction
from aieprof.profile.counters import LATENCY, direction_of_side

_TRACE_PORTS = {0: "core trace", 1: "memory trace"}


def design_name(subject: Subject, design: Design | None) -> str | None:
    """The design's name for the port or channel."""
    port = subject.port
    if design is None or port is None:
        return None
    if port.kind == "south":
        return _port_name(design, subject.tile, port.number, direction_of_side(port.master))
    if port.kind != "dma":
        return None
    if name := design.dma_name(subject.tile, s2mm=port.master, channel=port.number):
        return name
    for buffer in design.shared_buffers:
        channels = buffer.s2mm_channels if port.master else buffer.mm2s_channels
        if buffer.tile == subject.tile and port.number in channels:
            return buffer.name
    return None


def place_name(subject: Subject) -> str | None:
    """The port or channel within its tile. None for a whole module."""
    port = subject.port
    if port is not None and port.kind == "trace":
        return _TRACE_PORTS.get(port.number, "trace") if subject.module is Module.CORE else "trace"
    if subject.module is not Module.INTERFACE:
        return (
            str(port) if port else subject.stand_in and f"monitor port {subject.stand_in.watcher}"
        )
    if port is None and subject.stand_in is None:
        return None
    kind = "channel" if port and port.kind == "dma" else "stream"
    which = "unknown port" if subject.channel is None else f"{kind} {subject.channel}"
    return f"{subject.direction} {which}" if subject.direction else which


def subject_name(readings: Readings, design: Design | None) -> str | None:
    """The name of a port or channel or, for a latency, of both its ends."""
    counter = readings.own.get(LATENCY)
    if counter is None or counter.latency is None:
        return design_name(readings.subject, design) or place_name(readings.subject)
    path = counter.latency
    source = design and _latency_end(design, path.source, path.source_stream_id, Direction.INPUT)
    end, stream_id = path.destination, path.destination_stream_id
    destination = design and _latency_end(design, end, stream_id, Direction.OUTPUT)
    if source and destination:
        return f"{source} to {destination}"
    return f"to {end} stream {stream_id}"


def _latency_end(design: Design, tile: Tile, stream_id: int, usual: Direction) -> str | None:
    """The file gives no direction, and an input and an output may share a stream id."""
    return _port_name(design, tile, stream_id, usual) or _port_name(design, tile, stream_id, None)


def _port_name(
    design: Design, tile: Tile, stream_id: int, direction: Direction | None
) -> str | None:
    for port in design.ports:
        same_place = (port.column, port.stream_id) == (tile.column, stream_id)
        if same_place and direction in (None, port.direction):
            return port.name
    return None
