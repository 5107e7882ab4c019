"""One Parquet table with a row for each span and each counter sample."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aieprof.report.timeline.tracks import Batch, Group, Timeline, Track

SCHEMA_VERSION = 1
_ROW_GROUP = 1 << 18

_TEXT = pa.dictionary(pa.int32(), pa.string())
_COLUMNS = {
    "source": _TEXT,
    "pass": pa.int32(),
    "launch": pa.int32(),
    "column": pa.int32(),
    "row": pa.int32(),
    "module": _TEXT,
    "kind": _TEXT,
    "name": _TEXT,
    "start_cycle": pa.int64(),
    "cycles": pa.int64(),
    "start_ns": pa.float64(),
    "duration_ns": pa.float64(),
    "value": pa.int64(),
}
_DISTINCT = ("start_cycle", "start_ns", "value")


def write(timeline: Timeline, stream: BinaryIO, advance: Callable[[int], None]) -> None:
    about = {
        "schema": SCHEMA_VERSION,
        "source": timeline.source,
        "clock_mhz": timeline.clock and timeline.clock.mhz,
        "time_unit": timeline.time_unit,
        "notices": [asdict(notice) for notice in timeline.notices],
    }
    schema = pa.schema(_COLUMNS, {"aieprof": json.dumps(about)})
    repetitive = [name for name in _COLUMNS if name not in _DISTINCT]
    with pq.ParquetWriter(stream, schema, use_dictionary=repetitive) as writer:
        waiting: list[Any] = []
        rows = 0
        for group in timeline.groups:
            for index, batch in group.batches():
                arrays = _arrays(timeline, group, group.tracks[index], batch)
                waiting.append(pa.record_batch(arrays, schema=schema))
                rows += len(batch.start)
                if rows >= _ROW_GROUP:
                    writer.write_table(_table(waiting, schema))
                    waiting, rows = [], 0
                advance(len(batch.start))
        writer.write_table(_table(waiting, schema))


def _table(batches: list[Any], schema: Any) -> Any:
    """With one dictionary for each column, without which Parquet would spell out every name."""
    return pa.Table.from_batches(batches, schema).combine_chunks()


def _arrays(timeline: Timeline, group: Group, track: Track, batch: Batch) -> list[Any]:
    size, place = len(batch.start), group.place
    first = np.zeros(size, np.int32)

    def text(names: tuple[str, ...], index: np.ndarray | None = None) -> Any:
        encodable = [name.encode(errors="replace").decode() for name in names]
        return pa.DictionaryArray.from_arrays(first if index is None else index, encodable)

    def same(number: int | None) -> np.ndarray | None:
        return None if number is None else np.full(size, number, np.int32)

    ticks = batch.end - batch.start if batch.value is None else None
    columns = (
        timeline.source and text((timeline.source.value,)),
        same(place and place.pass_index),
        same(place and place.launch),
        same(place and place.tile.column),
        same(place and place.tile.row),
        place and text((place.module.value,)),
        text((track.kind.value,)),
        text(track.names, batch.name),
        batch.start if place else None,
        ticks if place else None,
        timeline.nanoseconds(group, batch.start),
        None if ticks is None else ticks * np.float64(timeline.tick_ns(group)),
        batch.value,
    )
    return [
        pa.nulls(size, kind) if column is None else pa.array(column, kind)
        for column, kind in zip(columns, _COLUMNS.values(), strict=True)
    ]
