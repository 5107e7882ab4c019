"""Totals of calls, compute units and streams: from the traces or, failing them, the summary."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aieprof.profile.host import (
    NS_PER_MS,
    CallTotal,
    HostRun,
    Intervals,
    LayerTimes,
    NamedIntervals,
    PlMonitor,
    StreamTotal,
    union,
)


@dataclass(frozen=True, slots=True)
class UnitTotal(CallTotal):
    stalled_ms: float | None = None


@dataclass(frozen=True, slots=True)
class MoveTotal:
    direction: str
    count: int
    ms: float
    bytes: int | None
    by_profiler: bool


@dataclass(frozen=True, slots=True)
class LayerTotal:
    name: str
    start_id: int
    calls: int
    total_cycles: int
    median_cycles: float
    named: bool


def call_totals(calls: NamedIntervals) -> tuple[CallTotal, ...]:
    """By name, the longest first. Nested time counts for each call around it."""
    counts = np.bincount(calls.name, minlength=len(calls.names)).tolist()
    times = np.bincount(calls.name, calls.lengths, len(calls.names)).tolist()
    rows = zip(calls.names, counts, times, strict=True)
    return longest_first(tuple(CallTotal(name, n, ns / NS_PER_MS) for name, n, ns in rows))


def longest_first(totals: tuple[CallTotal, ...]) -> tuple[CallTotal, ...]:
    return tuple(sorted(totals, key=lambda total: -total.total_ms))


def monitor_rows(run: HostRun, kind: str, row: str) -> dict[str, list[Intervals]]:
    """What the monitors of one kind recorded on one row, by name. Devices may share a name."""
    found = defaultdict(list)
    for monitor in run.monitors:
        if monitor.kind == kind and row in monitor.rows:
            found[monitor.name].append(monitor.rows[row])
    return dict(found)


def unit_totals(run: HostRun) -> tuple[UnitTotal, ...]:
    """The summary's counters take over where the trace lost executions."""
    stalls = monitor_rows(run, "unit", "stalled")
    units = {
        name: UnitTotal(
            name,
            sum(map(len, own)),
            sum(each.total_ms for each in own),
            union(stalls[name]).total_ms if name in stalls else None,
        )
        for name, own in monitor_rows(run, "unit", "running").items()
    }
    for total in run.totals.units:
        traced = units.get(total.name)
        if total.calls and (not traced or traced.calls < total.calls or run.pl_trace_full):
            units[total.name] = UnitTotal(total.name, total.calls, total.total_ms)
    return tuple(sorted(units.values(), key=lambda unit: -unit.total_ms))


def stream_totals(run: HostRun) -> tuple[StreamTotal, ...]:
    """The most stalled first."""
    streams = {total.name: total for total in run.totals.streams}
    for monitor in run.monitors:
        counted = streams.get(monitor.name)
        if monitor.kind == "stream" and monitor.rows and not (counted and run.pl_trace_full):
            streams[monitor.name] = _stream(monitor, counted.bytes if counted else None)
    return tuple(sorted(streams.values(), key=lambda stream: -(stream.stalled_ms or 0)))


def _stream(monitor: PlMonitor, size: int | None) -> StreamTotal:
    active, stalled, starved = (
        union([monitor.rows.get(row, Intervals())]).total_ms
        for row in ("active", "stalled", "starved")
    )
    return StreamTotal(monitor.name, active, stalled, starved, size)


def move_totals(run: HostRun, profiler: Intervals) -> Iterator[MoveTotal]:
    """The buffer transfers of each direction, with the profiler's own apart."""
    for by_profiler in (False, True):
        for moves in run.moves:
            kept = profiler.holds(moves.intervals.start) == by_profiler
            if kept.any():
                size = None if moves.bytes is None else int(moves.bytes[kept].sum())
                ms = moves.intervals.where(kept).total_ms
                yield MoveTotal(moves.direction, int(kept.sum()), ms, size, by_profiler)


def layer_totals(layers: tuple[LayerTimes, ...]) -> tuple[LayerTotal, ...]:
    """The passes and cycles of each timed layer."""
    several_files = len({layer.file for layer in layers}) > 1
    totals = []
    for layer in layers:
        name = " / ".join(layer.names) or f"timer {layer.start_id} to {layer.end_id}"
        totals.append(
            LayerTotal(
                f"{name} ({layer.file})" if several_files else name,
                layer.start_id,
                len(layer.cycles),
                sum(layer.cycles.tolist()),
                float(np.median(layer.cycles)),
                bool(layer.names),
            )
        )
    return tuple(sorted(totals, key=lambda total: -total.total_cycles))
