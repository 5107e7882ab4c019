"""Chrome's Trace Event JSON, formatted with numpy. Its times are in microseconds.

Records are laid out at one width with NUL bytes as padding, which are then removed.
"""

import json
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, BinaryIO

import numpy as np

from aieprof.profile.event_runs import Cycles
from aieprof.report.timeline.records import Column, join, pieces
from aieprof.report.timeline.tracks import Batch, Group, Timeline, Track, TrackKind

_RECORD_BYTES_BESIDE_NAME = 80
_GROUP = 1000

# Three digits, in turn: in full, without leading zeros, and the same with nothing for zero.
_DIGIT_GROUPS = np.array(
    [b"%03d" % n for n in range(_GROUP)]
    + [b"%d" % n for n in range(_GROUP)]
    + [b"%d" % n if n else b"" for n in range(_GROUP)],
    "S4",
).view(np.uint32)


def write(timeline: Timeline, stream: BinaryIO, advance: Callable[[int], None]) -> None:
    clock = timeline.clock
    about = {
        "source": timeline.source,
        "clock_mhz": clock and clock.mhz,
        "time_unit": timeline.time_unit,
    }
    stream.write(b'{"displayTimeUnit":"ns","otherData":%b,"traceEvents":[\n' % _json(about))
    # Viewers take a thread whose id is its process's for the main one, so ids never coincide.
    ids = count(1)
    pid, tid = next(ids), next(ids)
    stream.write(_naming("process", timeline.title, pid, pid).removeprefix(b",\n"))
    for notice in timeline.notices:
        name = f"{notice.severity}: {notice.message}"
        stream.write(_event(ph="i", s="p", pid=pid, tid=tid, ts=0, name=name))
    for group in timeline.groups:
        pid = next(ids)
        stream.write(_naming("process", group.title, pid, pid))
        tids = [next(ids) for _ in group.tracks]
        for track, tid in zip(group.tracks, tids, strict=True):
            if track.kind is not TrackKind.COUNTER:
                stream.write(_naming("thread", track.title, pid, tid))
        for index, batch in group.batches():
            stream.writelines(
                _events(timeline, group, group.tracks[index], batch, pid, tids[index])
            )
            advance(len(batch.start))
    stream.write(b"\n]}\n")


def _naming(what: str, name: str, pid: int, tid: int) -> bytes:
    named = _event(ph="M", pid=pid, tid=tid, name=f"{what}_name", args={"name": name})
    order = {"sort_index": tid}
    return named + _event(ph="M", pid=pid, tid=tid, name=f"{what}_sort_index", args=order)


def _event(**members: Any) -> bytes:
    return b",\n" + _json(members)


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _events(
    timeline: Timeline, group: Group, track: Track, batch: Batch, pid: int, tid: int
) -> Iterator[bytearray]:
    # Ticks are picoseconds, unless every cycle is a whole number of nanoseconds.
    decimals = 3 if timeline.tick_ns(group).is_integer() else 6
    ticks_per_ns = 10.0 ** (decimals - 3)

    def ticks(cycles: Cycles) -> Cycles:
        return np.asarray(np.rint(timeline.nanoseconds(group, cycles) * ticks_per_ns), np.int64)

    names = np.array([_json(name) for name in track.names])
    phase = b"X" if batch.value is None else b"C"
    opening = b',\n{"ph":"%b","pid":%d,"tid":%d,"name":' % (phase, pid, tid)
    for part in pieces(len(batch.start), _RECORD_BYTES_BESIDE_NAME + names.itemsize):
        start = ticks(batch.start[part])
        name = bytes(names[0]) if batch.name is None else _column(names[batch.name[part]])
        fields = [opening, name, b',"ts":', *_decimal(start, decimals)]
        if batch.value is None:
            fields += [b',"dur":', *_decimal(ticks(batch.end[part]) - start, decimals), b"}"]
        else:
            fields += [b',"args":{"total":', _column(batch.value[part].astype("S20")), b"}}"]
        yield join(fields).translate(None, b"\0")


def _decimal(ticks: Cycles, decimals: int) -> list[bytes | Column]:
    """The fields that spell `ticks / 10 ** decimals`."""
    fraction_groups = decimals // 3
    fields: list[bytes | Column] = []
    for group in range(max(fraction_groups + 1, -(-len(str(ticks.max())) // 3))):
        higher = ticks // _GROUP
        index = ticks - higher * _GROUP
        if group == fraction_groups:
            fields.append(b".")
        if group >= fraction_groups:
            index += (higher == 0) * (_GROUP if group == fraction_groups else 2 * _GROUP)
        fields.append(_column(_DIGIT_GROUPS.take(index)))
        ticks = higher
    return fields[::-1]


def _column(values: np.ndarray) -> Column:
    return values.view(np.uint8).reshape(len(values), -1)
