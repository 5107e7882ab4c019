"""Perfetto's protobuf trace, encoded with numpy.

Protobuf lets a varint be longer than it needs, so all packets of a batch have one layout.
Field numbers: google/perfetto, protos/perfetto/trace/perfetto_trace.proto.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from aieprof.profile.event_runs import Cycles
from aieprof.report.timeline.records import Column, join, pieces, width_of
from aieprof.report.timeline.tracks import Batch, Group, Timeline, TrackKind

_PACKET = 1
# TracePacket
_TIMESTAMP, _SEQUENCE, _EVENT, _INTERNED, _FLAGS, _DESCRIPTOR = 8, 10, 11, 12, 13, 60
_STATE_CLEARED, _NEEDS_STATE = 1, 2
# InternedData and EventName
_EVENT_NAMES, _IID, _INTERNED_NAME = 2, 1, 2
# TrackDescriptor
_UUID, _TRACK_NAME, _PARENT, _COUNTER, _CHILD_ORDERING, _RANK = 1, 2, 5, 8, 11, 12
_EXPLICIT = 3
# TrackEvent
_TYPE, _NAME_IID, _TRACK, _EVENT_NAME, _VALUE = 9, 10, 11, 23, 30
_BEGIN, _END, _INSTANT, _SAMPLE = 1, 2, 3, 4

_TYPICAL_PACKET_BYTES = 48


def write(timeline: Timeline, stream: BinaryIO, advance: Callable[[int], None]) -> None:
    every_name = (name for g in timeline.groups for track in g.tracks for name in track.names)
    iids = {name: iid for iid, name in enumerate(dict.fromkeys(every_name), 1)}
    uuids = count(1)
    stream.write(_interned(iids))
    stream.write(_about(timeline, next(uuids)))
    for group in timeline.groups:
        parent = next(uuids)
        stream.write(_descriptor(parent, group.title, _number(_CHILD_ORDERING, _EXPLICIT)))
        own = [next(uuids) for _ in group.tracks]
        for track, uuid in zip(group.tracks, own, strict=True):
            counter = _nested(_COUNTER, b"") if track.kind is TrackKind.COUNTER else b""
            stream.write(_descriptor(uuid, track.title, _number(_PARENT, parent) + counter))
        for index, batch in group.batches():
            names = np.array([iids[name] for name in group.tracks[index].names])
            stream.writelines(_events(timeline, group, batch, own[index], names))
            advance(len(batch.start))


def _interned(iids: dict[str, int]) -> bytes:
    names = b"".join(
        _nested(_EVENT_NAMES, _number(_IID, iid) + _text(_INTERNED_NAME, name))
        for name, iid in iids.items()
    )
    return _packet(_number(_FLAGS, _STATE_CLEARED) + _nested(_INTERNED, names))


def _about(timeline: Timeline, uuid: int) -> bytes:
    """A first track whose name gives the source and the unit, with a mark for each notice."""
    packets = _descriptor(uuid, timeline.title, b"")
    for notice in timeline.notices:
        event = _number(_TYPE, _INSTANT) + _number(_TRACK, uuid)
        event += _text(_EVENT_NAME, f"{notice.severity}: {notice.message}")
        packets += _packet(_number(_TIMESTAMP, 0) + _nested(_EVENT, event))
    return packets


def _events(
    timeline: Timeline, group: Group, batch: Batch, uuid: int, names: Cycles
) -> Iterator[bytearray]:
    def stamps(cycles: Cycles) -> Column:
        times = timeline.nanoseconds(group, cycles)
        return _varints(np.rint(times, out=times).astype(np.int64))

    on_track = _number(_TRACK, uuid)
    if batch.value is not None:
        for part in pieces(len(batch.start), _TYPICAL_PACKET_BYTES):
            sample = _number(_TYPE, _SAMPLE) + on_track + _key(_VALUE), _varints(batch.value[part])
            yield join(_event_packet(stamps(batch.start[part]), sample))
    elif batch.name is not None:
        cycles, types, span = _nested_edges(batch)
        for part in pieces(len(cycles), _TYPICAL_PACKET_BYTES):
            name = _varints(names[batch.name[span[part]]])
            event = _key(_TYPE), _varints(types[part]), on_track + _key(_NAME_IID), name
            yield join(_event_packet(stamps(cycles[part]), event))
    else:
        begin = _number(_TYPE, _BEGIN) + on_track + _number(_NAME_IID, int(names[0]))
        end = _number(_TYPE, _END) + on_track
        for part in pieces(len(batch.start), _TYPICAL_PACKET_BYTES):
            opening = _event_packet(stamps(batch.start[part]), [begin])
            yield join(opening + _event_packet(stamps(batch.end[part]), [end]))


def _nested_edges(batch: Batch) -> tuple[Cycles, Cycles, Cycles]:
    """The cycle, type and span of each begin and end, in the order of a call stack."""
    span = np.arange(len(batch.start))
    # Within a cycle, ends come first and innermost first; an empty span ends right as it begins.
    end_rank = np.where(batch.end == batch.start, 2 * span + 1, -1 - span)
    cycles = np.concatenate([batch.start, batch.end])
    order = np.lexsort((np.concatenate([2 * span, end_rank]), cycles))
    return cycles[order], np.where(order < len(span), _BEGIN, _END), order % len(span)


def _event_packet(timestamp: Column, event: Sequence[bytes | Column]) -> list[bytes | Column]:
    middle = _number(_SEQUENCE, 1) + _number(_FLAGS, _NEEDS_STATE) + _head(_EVENT, width_of(event))
    body: list[bytes | Column] = [_key(_TIMESTAMP), timestamp, middle, *event]
    return [_head(_PACKET, width_of(body)), *body]


def _varints(values: NDArray[np.int64]) -> Column:
    unsigned = values.astype(np.int64, copy=False).view(np.uint64)
    width = len(_varint(int(unsigned.max())))
    column = np.empty((len(values), width), np.uint8)
    for byte in range(width):
        digits = (unsigned >> 7 * byte).astype(np.uint8)
        column[:, byte] = digits | 0x80 if byte < width - 1 else digits
    return column


def _descriptor(uuid: int, name: str, more: bytes) -> bytes:
    fields = _number(_UUID, uuid) + _text(_TRACK_NAME, name) + _number(_RANK, uuid) + more
    return _packet(_nested(_DESCRIPTOR, fields))


def _packet(fields: bytes) -> bytes:
    return _nested(_PACKET, _number(_SEQUENCE, 1) + fields)


def _text(field: int, text: str) -> bytes:
    return _nested(field, text.encode(errors="replace"))


def _nested(field: int, content: bytes) -> bytes:
    return _head(field, len(content)) + content


@lru_cache
def _head(field: int, size: int) -> bytes:
    return _varint(field << 3 | 2) + _varint(size)


@lru_cache
def _number(field: int, value: int) -> bytes:
    return _key(field) + _varint(value)


@cache
def _key(field: int) -> bytes:
    return _varint(field << 3)


def _varint(value: int) -> bytes:
    data = bytearray()
    while value > 0x7F:
        data.append(value & 0x7F | 0x80)
        value >>= 7
    data.append(value)
    return bytes(data)
