"""Port throughput and counter rates, interval by interval."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.figures import Figures
from aieprof.analysis.metrics.counted import COUNTED
from aieprof.analysis.metrics.names import design_name, place_name
from aieprof.analysis.metrics.readings import group_readings
from aieprof.analysis.traced_ports import port_name
from aieprof.arch.generations import Module, Tile
from aieprof.profile.counters import STOPWATCHES, event_family
from aieprof.profile.event_runs import Cycles
from aieprof.profile.profile import Profile

_LEVELS = {each.event for each in COUNTED if each.is_time}
_FEWEST_WHOLE_PERIODS = 16
"""With fewer, intervals of whole periods would be too few for a chart."""


@dataclass(frozen=True, eq=False)
class Series:
    """`values[i]` is the mean between `edges[i]` and `edges[i + 1]`; NaN where data was lost."""

    name: str
    tile: Tile | None
    origin: str
    """`trace`, `counter` or `data file`."""
    unit: str
    edges: NDArray[np.int64] | NDArray[np.float64]
    values: NDArray[np.float64]
    time_unit: str = "cycles"
    launch: int = 0
    pass_index: int = 0


def over_time(figures: Figures, intervals: int) -> list[Series]:
    """Every port and counter that moved, each in at most this many intervals."""
    profile = figures.profile
    period = figures.period.cycles * figures.period.pattern if figures.period else None
    found = (
        *_stamped_ports(profile, intervals),
        *_traced_ports(profile, intervals, period),
        *_counters(profile, intervals),
    )
    return [series for series in found if (series.values > 0).any()]


def _throughput(profile: Profile) -> tuple[float, str]:
    """What a port that runs in every cycle comes to, and in which unit."""
    if profile.generation is None:
        return 1, "fraction"
    width = profile.generation.traits.stream_bytes
    return (width * profile.clock.mhz, "MB/s") if profile.clock else (width, "bytes/cycle")


def _edges(start: int, end: int, intervals: int, period: float | None) -> Cycles:
    """Intervals hold whole periods where they can, or a steady flow would seem to beat."""
    if period and end - start >= _FEWEST_WHOLE_PERIODS * period:
        step = max(np.ceil((end - start) / intervals / period) * period, 1)
        edges = np.append(np.arange(start, end - step / 2, step), end)
    else:
        edges = np.linspace(start, end, intervals + 1)
    return np.unique(edges.round().astype(np.int64))


def _traced_ports(profile: Profile, intervals: int, period: float | None) -> Iterator[Series]:
    full, unit = _throughput(profile)
    for trace in profile.traces:
        slots = {
            1 << bit: slot
            for bit, slot in enumerate(trace.slots)
            if slot.event and slot.event.startswith("PORT_RUNNING")
        }
        if not slots or trace.end <= trace.start:
            continue
        edges = _edges(trace.start, trace.end, intervals, period)
        rates = trace.runs.cycles_within(list(slots), edges[:-1], edges[1:]) / np.diff(edges) * full
        for start, end in trace.gaps:
            rates[:, (edges[:-1] < max(end, start + 1)) & (start < edges[1:])] = np.nan
        for slot, values in zip(slots.values(), rates, strict=True):
            name = slot.name if trace.module is Module.INTERFACE else None
            yield Series(
                name or port_name(slot),
                trace.tile,
                "trace",
                unit,
                edges,
                values,
                launch=trace.launch,
                pass_index=trace.pass_index,
            )


def _stamped_ports(profile: Profile, intervals: int) -> Iterator[Series]:
    for port in profile.transfers:
        if len(port.time_ps) < 2 or port.time_ps[-1] <= port.time_ps[0]:
            continue
        edges = np.linspace(port.time_ps[0], port.time_ps[-1], intervals + 1)
        moved = np.diff(np.interp(edges, port.time_ps, np.cumsum(port.elements, dtype=np.int64)))
        yield Series(
            port.name,
            port.tile,
            "data file",
            "MB/s" if port.element_bytes else "values/µs",
            edges / 1000,
            moved * (port.element_bytes or 1) / (np.diff(edges) / 1e6),
            time_unit="ns",
            pass_index=port.pass_index,
        )


def _counters(profile: Profile, intervals: int) -> Iterator[Series]:
    for readings in group_readings(profile.counters):
        subject = readings.subject
        about = design_name(subject, profile.design) or place_name(subject)
        for counter in readings.own.values():
            if counter.timer is None or counter.event in STOPWATCHES:
                continue
            rising = np.flatnonzero(np.diff(np.maximum.accumulate(counter.timer)))
            samples = np.append(0, rising + 1)
            if len(samples) < 2:
                continue
            step = -(-(len(samples) - 1) // intervals)
            samples = np.append(samples[:-1:step], samples[-1])
            edges = counter.timer[samples] - counter.timer[0]
            family = event_family(counter.event)
            scale, unit = (1.0, "fraction") if family in _LEVELS else (1000, "per 1,000 cycles")
            if family == "PORT_RUNNING":
                scale, unit = _throughput(profile)
            yield Series(
                f"{about}: {family}" if about else counter.event,
                counter.tile,
                "counter",
                unit,
                edges,
                np.diff(counter.values[samples]) / np.diff(edges) * scale,
                pass_index=counter.pass_index,
            )
