"""The timeline's data, packed within a bound on its size.

A row that is too long keeps its first spans, and its occupancy in bins over the whole launch.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.calls import REGION
from aieprof.arch.generations import Module, Tile
from aieprof.design.structure import Design
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, Trace
from aieprof.report.html.names import abbreviations
from aieprof.report.html.packing import Packer
from aieprof.report.html.page import tile_key
from aieprof.report.html.timeline_rows import Row, rows_by_tile
from aieprof.report.json_rows import Json

MOST_SPANS = 6_000_000
MOST_BYTES = 14_000_000
MOST_ROWS = 12_000
_MOST_SPANS_IN_ROW = 1_000_000
_FEWEST_SPANS_IN_ROW = 64
_MOST_BINS = 16_384
_SAMPLED_ROWS, _SAMPLED_SPANS = 8, 4096
_LABEL_LENGTHS = (30, 16)
"""In characters, for a wide window and for a phone."""

Launch = tuple[int, int]
"""The pass and the launch."""


class _LaunchRows(NamedTuple):
    key: Launch
    title: str
    extent: tuple[int, int]
    by_tile: dict[Tile, list[Row]]


@dataclass(frozen=True)
class TimelineView:
    data: Json
    packed: str
    launches_left_out: int
    has_cut_calls: bool


def timeline_view(analysis: Analysis) -> TimelineView | None:
    traces: dict[Launch, list[Trace]] = defaultdict(list)
    calls: dict[Launch, list[Calls]] = defaultdict(list)
    for trace in analysis.profile.traces:
        traces[trace.pass_index, trace.launch].append(trace)
    # A core that never finished a call has none among the analysis's.
    regions = (each for each in analysis.calls if each.functions == (REGION,))
    for each in (*analysis.profile.calls, *regions):
        if len(each) or each.cut:
            calls[each.pass_index, each.launch].append(each)
    every = sorted(traces.keys() | calls.keys())
    if not every:
        return None
    kept: list[_LaunchRows] = []
    rows: list[Row] = []
    for key in every:
        if len(rows) >= MOST_ROWS:
            break
        by_tile = rows_by_tile(traces[key], calls[key], analysis.loads.flow)
        kept.append(_LaunchRows(key, _title(key, every), _extent(traces[key], calls[key]), by_tile))
        rows += [row for own in by_tile.values() for row in own]
    launches, packed = _pack(kept, rows, analysis.profile.design)
    clock = analysis.profile.clock
    data = {
        "launches": launches,
        "labels": _labels(rows),
        "period": analysis.period.cycles if analysis.period else None,
        "cycleNs": clock.nanoseconds(1) if clock else None,
    }
    return TimelineView(data, packed, len(every) - len(kept), any(row.cut for row in rows))


def _pack(
    launches: Sequence[_LaunchRows], rows: Sequence[Row], design: Design | None
) -> tuple[list[Json], str]:
    """The launches' data and their block, with as many spans as the bound allows."""
    spans = min(MOST_SPANS, sum(row.size for row in rows))
    size = min(spans, sum(min(row.size, _MOST_SPANS_IN_ROW) for row in rows)) * _bytes_per_span(
        rows
    )
    while True:
        if size > MOST_BYTES:
            spans = int(0.7 * spans * MOST_BYTES / size)
        cap, packer = _fair_cap(rows, spans), Packer()
        data = [_launch(launch, design, cap, packer) for launch in launches]
        packed = packer.text()
        if (size := len(packed)) <= MOST_BYTES or cap == _FEWEST_SPANS_IN_ROW:
            return data, packed


def _bytes_per_span(rows: Sequence[Row]) -> float:
    """As the start of some of the longest rows packs, which saves packing all of them twice."""
    packer, count = Packer(), 0
    for row in sorted(rows, key=lambda row: -row.size)[:_SAMPLED_ROWS]:
        starts, ends = _first_spans(row, _SAMPLED_SPANS)
        _spans(starts, ends, packer)
        count += len(starts)
    return len(packer.text()) / count if count else 0


def _labels(rows: Sequence[Row]) -> list[list[str]]:
    """Each long title, followed by ever shorter forms that still tell it from the others."""
    titles = dict.fromkeys(row.title for row in rows)
    shorter: list[Mapping[str, str]] = [abbreviations(titles, each) for each in _LABEL_LENGTHS]
    labels = ([title, *(forms[title] for forms in shorter)] for title in titles)
    return [each for each in labels if each[0] != each[-1]]


def _fair_cap(rows: Sequence[Row], spans: int) -> int:
    """The longest that a row may be for all to fit, so that only the longest rows are cut."""
    left, weights = spans, sum(row.weight for row in rows)
    for row in sorted(rows, key=lambda row: row.size / row.weight):
        if row.size * weights > left * row.weight:
            return max(left // weights, _FEWEST_SPANS_IN_ROW)
        left, weights = left - row.size, weights - row.weight
    return _MOST_SPANS_IN_ROW


def _title(launch: Launch, every: Sequence[Launch]) -> str:
    parts = [f"pass {launch[0]}"] if every[0][0] != every[-1][0] else []
    return ", ".join([*parts, f"launch {launch[1]}"])


def _extent(traces: Sequence[Trace], calls: Sequence[Calls]) -> tuple[int, int]:
    ranges = [(trace.start, trace.end) for trace in traces]
    ranges += ((int(each.start.min()), int(each.end.max())) for each in calls if len(each))
    ranges += ((call.start, call.end) for each in calls for call in each.cut)
    start, end = min(start for start, _ in ranges), max(end for _, end in ranges)
    return min(start, end), max(end, start + 1)


def _launch(launch: _LaunchRows, design: Design | None, cap: int, packer: Packer) -> Json:
    extent, groups = launch.extent, []
    for tile, rows in launch.by_tile.items():
        traces = list(dict.fromkeys(row.trace for row in rows if row.trace))
        names = [kernel.name for kernel in design.kernels_at(tile)] if design else []
        modules = [trace.module for trace in traces]
        about = ", ".join(names) or min(modules or [Module.CORE], key=list(Module).index).label
        groups.append(
            {
                "tile": tile_key(tile),
                "title": f"{tile} {about}",
                "aligned": all(trace.aligned for trace in traces),
                "units": [_unit(trace, packer) for trace in traces],
                "rows": [
                    _packed(row, extent, min(cap * row.weight, _MOST_SPANS_IN_ROW), packer)
                    | {"unit": traces.index(row.trace) if row.trace else None}
                    for row in rows
                ],
            }
        )
    return {
        "pass": launch.key[0],
        "launch": launch.key[1],
        "title": launch.title,
        "start": extent[0],
        "end": extent[1],
        "groups": groups,
    }


def _unit(trace: Trace, packer: Packer) -> Json:
    """When the unit recorded, and where it lost events."""
    starts, ends = np.array(sorted(trace.gaps), np.int64).reshape(-1, 2).T
    return {"start": trace.start, "end": trace.end, "gaps": _spans(starts, ends, packer)}


def _spans(starts: Cycles, ends: Cycles, packer: Packer) -> Json:
    return {
        "first": int(starts[0]) if len(starts) else 0,
        "steps": packer.add(np.diff(starts)),
        "lengths": packer.add(ends - starts),
    }


def _packed(row: Row, extent: tuple[int, int], cap: int, packer: Packer) -> Json:
    whole = row.size <= cap
    bins = 0 if whole else min(cap // 2, _MOST_BINS)
    data = {
        "title": row.title,
        "kind": row.kind,
        "minor": row.minor,
        "size": row.size,
        "cycles": row.cycles,
        "spans": _spans(*_first_spans(row, cap - bins), packer),
    }
    if row.cut:
        starts, ends = np.array([(call.start, call.end) for call in row.cut]).T
        seen = np.array([call.began + 2 * call.returned for call in row.cut])
        data["cut"] = {"spans": _spans(starts, ends, packer), "seen": packer.add(seen)}
    if not whole:
        width = -((extent[0] - extent[1]) // bins)
        covered = row.within(np.arange(extent[0], extent[1] + width, width))
        data["bins"] = {"width": width, "cycles": packer.add(covered)}
    return data


def _first_spans(row: Row, most: int) -> tuple[Cycles, Cycles]:
    starts, ends = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    if not row.size:
        return starts[0], ends[0]
    for batch in row.batches():
        starts.append(batch[0][:most])
        ends.append(batch[1][:most])
        most -= len(starts[-1])
        if not most:
            break
    return np.concatenate(starts), np.concatenate(ends)
