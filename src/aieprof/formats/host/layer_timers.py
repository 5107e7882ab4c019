"""Ryzen AI's layer timers, `record_timer_ts.json`, and their names, `dpu_timestamp_info.json`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aieprof.errors import InputError
from aieprof.files import read_text
from aieprof.formats.host.kinds import REMEDY
from aieprof.formats.json_tree import LIMIT_BYTES, read_json
from aieprof.formats.reading import InputFile
from aieprof.notices import Notice
from aieprof.profile.host import LayerTimes

_RECORD_BYTES = 12
_START_BIT = 1 << 20
"""In the one real model seen, a start's id is its end's with this bit set."""


class TimerName(NamedTuple):
    id: int
    name: str
    is_start: bool


class _Record(NamedTuple):
    id: int
    cycle: int


def read_timer_names(file: InputFile) -> list[TimerName]:
    events = read_json(file.path, "Copy it again from the model compiler's output.")["events"]
    return [
        TimerName(event["id"].integer(), event["name"].text(), event["start"].flag())
        for event in events.each()
    ]


def read_layers(
    file: InputFile, names: Sequence[TimerName], notices: list[Notice]
) -> list[LayerTimes]:
    """Each stretch from a start to its end or, where no ids pair up, from a record to the next."""
    records = _read_records(file, notices)
    passes = _paired(records, _starts_by_end(records, names))
    if not passes:
        for first, second in pairwise(records):
            if second.cycle >= first.cycle:
                passes[first.id, second.id].append(second.cycle - first.cycle)
    names_of = defaultdict(list)
    for each in names:
        names_of[each.id].append(each.name)
    return [
        LayerTimes(start, end, (*dict.fromkeys(names_of[start]),), np.array(cycles), file.path.name)
        for (start, end), cycles in passes.items()
    ]


def _read_records(file: InputFile, notices: list[Notice]) -> list[_Record]:
    """The records, oldest first.

    XRT's writer deletes empty strings from its JSON, which no JSON parser then accepts.
    """
    text, name = read_text(file.path, LIMIT_BYTES), file.path.name
    records = list(_records_in(text))
    if not records:
        remedy = "The model must be compiled with timers in its instruction stream."
        raise InputError(file.path, "it holds no timer record", remedy)
    if text.count("{") > text.count("}"):
        message = f"{name} is cut short, so the layers' totals cover only a part of the run."
        notices.append(Notice.warning("host-trace-cut", f"{message} {REMEDY}"))
    buffer_bytes = _member("buffer_size", text)
    if buffer_bytes and len(records) == buffer_bytes // _RECORD_BYTES:
        oldest = min(range(len(records)), key=lambda index: records[index].cycle)
        records = records[oldest:] + records[:oldest]
        message = (
            f"{name} filled its buffer of {len(records):,} records, so the layers' counts and "
            "totals cover only a part of the run. Their medians hold. Raise buffer_size under "
            "[ML_timeline_settings] in xrt.ini."
        )
        notices.append(Notice.warning("layer-timers-full", message))
    return records


def _records_in(text: str) -> Iterator[_Record]:
    for match in re.finditer(r"\{[^{}]*\}", text):
        record_id, cycle = _member("id", match[0]), _member("cycle", match[0])
        if record_id is not None and cycle is not None:
            yield _Record(record_id, cycle)


def _member(key: str, text: str) -> int | None:
    match = re.search(rf'"{key}"\s*:\s*"?([0-9]{{1,18}})\b', text)
    return int(match[1]) if match else None


def _starts_by_end(records: Sequence[_Record], names: Iterable[TimerName]) -> dict[int, int]:
    ids = {record.id for record in records}
    starts = {each - _START_BIT: each for each in ids if each & _START_BIT}
    open_ids = {}
    for each in names:
        if each.is_start:
            open_ids[each.name] = each.id
        elif each.name in open_ids:
            starts[each.id] = open_ids.pop(each.name)
    return starts


def _paired(
    records: Iterable[_Record], starts_by_end: Mapping[int, int]
) -> dict[tuple[int, int], list[int]]:
    passes = defaultdict(list)
    latest: dict[int, int] = {}
    for record in records:
        start = starts_by_end.get(record.id)
        if start in latest and (cycles := record.cycle - latest.pop(start)) >= 0:
            passes[start, record.id].append(cycles)
        latest[record.id] = record.cycle
    return passes
