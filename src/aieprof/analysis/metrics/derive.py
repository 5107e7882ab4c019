"""From counters to metrics, and to the rows of the tile and port tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from aieprof.analysis.metrics.cautions import cautions, never_measured
from aieprof.analysis.metrics.definitions import Hardware, definitions_for
from aieprof.analysis.metrics.names import design_name, place_name, subject_name
from aieprof.analysis.metrics.passes import combine_passes
from aieprof.analysis.metrics.rates import overall_rate
from aieprof.analysis.metrics.readings import Readings, Subject, by_subject, group_readings
from aieprof.analysis.rows import SHARE_EVENTS, Metric, PortRow, TileRow
from aieprof.analysis.steady.from_counters import counted_channel
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.design.structure import Design
from aieprof.notices import Notice
from aieprof.profile.counters import BYTE_COUNT, LATENCY, Counter
from aieprof.profile.profile import Profile

_MODULE_ORDER = {module: index for index, module in enumerate(Module)}


@dataclass(frozen=True, slots=True)
class CounterFigures:
    metrics: tuple[Metric, ...] = ()
    tiles: tuple[TileRow, ...] = ()
    """One per tile with a counter in its core module. Each share is of its own pass's cycles."""
    ports: tuple[PortRow, ...] = ()
    """One per port or channel, from the first pass that measured each figure."""
    notices: tuple[Notice, ...] = ()


def counter_figures(profile: Profile) -> CounterFigures:
    """Every metric, row and notice that the profile's counters give."""
    # A counter file that states no generation is read, with a warning, as the first one's.
    traits = (profile.generation or Generation.AIE).traits
    hardware = Hardware(traits, profile.clock.mhz if profile.clock else None)
    counters = sorted(profile.counters, key=lambda each: (_MODULE_ORDER[each.module], each.tile))
    subjects = by_subject(group_readings(counters))
    disagreements = combine_passes(subjects)
    metrics = {
        subject: [metric for each in passes for metric in _metrics(each, hardware, profile.design)]
        for subject, passes in sorted(subjects.items(), key=lambda item: _place(item[0]))
    }
    return CounterFigures(
        metrics=tuple(metric for found in metrics.values() for metric in found),
        tiles=tuple(_tile_rows(counters, profile.design)),
        ports=tuple(_port_rows(subjects, metrics, hardware, profile.design)),
        notices=(*disagreements, *never_measured(profile), *cautions(counters, hardware.clock_mhz)),
    )


def _place(subject: Subject) -> tuple[int, Tile]:
    return _MODULE_ORDER[subject.module], subject.tile


def _metrics(readings: Readings, hardware: Hardware, design: Design | None) -> Iterator[Metric]:
    """Those whose events were asked for. One whose counter was dropped has no value."""
    subject, own = readings.subject, readings.own
    if _is_latency_destination(readings):
        return
    timed = any(counter.timer is not None for counter in own.values()) or not own
    name = subject_name(readings, design)
    # A counted idle time is better than the one that is left over.
    values: dict[str, Metric] = {}
    for event in sorted([*own, *sorted(readings.dropped - own.keys())], key="PORT_IDLE".__eq__):
        for definition in definitions_for(subject.module, event):
            lent = readings.borrowed.keys() - {event} if definition.across_passes else set()
            lacking = set(definition.events) - own.keys() - lent
            if not lacking <= readings.dropped or (definition.needs_timer and not timed):
                continue
            if event in readings.borrowed and event not in own:
                continue  # Another pass measured it.
            values[definition.name] = Metric(
                subject.tile,
                subject.module,
                subject.channel,
                definition.name,
                None if lacking else definition.compute(readings, hardware),
                definition.unit,
                name,
                readings.pass_index,
            )
    yield from values.values()


def _is_latency_destination(readings: Readings) -> bool:
    """Both ends show the same value. It is reported at the source."""
    counter = readings.own.get(LATENCY)
    return bool(counter and counter.latency and counter.tile != counter.latency.source)


def _tile_rows(counters: Sequence[Counter], design: Design | None) -> Iterator[TileRow]:
    by_tile: dict[Tile, dict[str, Counter]] = defaultdict(dict)
    for counter in counters:
        if counter.module is Module.CORE:
            by_tile[counter.tile].setdefault(counter.event, counter)
    for tile, by_event in by_tile.items():
        kernels = tuple(kernel.name for kernel in design.kernels_at(tile)) if design else ()
        found = {key: by_event[event] for key, event in SHARE_EVENTS.items() if event in by_event}
        first = next(iter((found or by_event).values()))
        if first.timer is not None:
            cycles = first.elapsed_cycles
            shares = {key: overall_rate(counter) for key, counter in found.items()}
        else:
            # Without a timer, the data covers the time for which the core was enabled.
            cycles = found["active"].total if "active" in found else None
            shares = {
                key: counter.total / cycles
                for key, counter in found.items()
                if cycles and counter.pass_index == first.pass_index
            }
        known = {key: min(share, 1.0) for key, share in shares.items() if share is not None}
        yield TileRow(tile, kernels, cycles, shares=known)


def _port_rows(
    subjects: Mapping[Subject, Sequence[Readings]],
    metrics: Mapping[Subject, Sequence[Metric]],
    hardware: Hardware,
    design: Design | None,
) -> Iterator[PortRow]:
    # The core module counts a DMA channel's words, which beats the memory module's estimate.
    exact = {(s.tile, s.port) for s in subjects if s.module is Module.CORE and s.port}
    for subject, found in metrics.items():
        if subject.port and subject.port.kind == "trace":
            continue
        passes = subjects[subject]
        figures = _first_values(found, passes)
        # XRT counts the descriptors of both channels, even where one is unused.
        if subject.module is Module.MEMORY and (
            (subject.tile, subject.port) in exact or not figures.get("bytes")
        ):
            continue
        if figures.keys() & {"bytes", "stalled_share_of_elapsed"}:
            yield _port_row(passes[0], figures, hardware, design)


def _first_values(metrics: Sequence[Metric], passes: Sequence[Readings]) -> dict[str, float]:
    """A byte count covers only the start of a run, so any other pass goes before it."""
    timed_passes = {each.pass_index for each in passes if BYTE_COUNT in each.own}
    figures: dict[str, float] = {}
    for metric in sorted(metrics, key=lambda each: each.pass_index in timed_passes):
        if metric.value is not None:
            figures.setdefault(metric.name, metric.value)
    if "transfer_cycles" in figures and "throughput_mb_s" in figures:
        figures.setdefault("throughput_while_running_mb_s", figures["throughput_mb_s"])
    return figures


def _port_row(
    readings: Readings, figures: Mapping[str, float], hardware: Hardware, design: Design | None
) -> PortRow:
    subject = readings.subject
    name, place = design_name(subject, design), place_name(subject) or subject.module.label
    if name and subject.module is not Module.INTERFACE:
        name = f"{place} ({name})"
    running, size = figures.get("running_cycles"), figures.get("bytes")
    share = figures.get("running_share_of_elapsed")
    steady = figures.get("throughput_while_running_mb_s")
    return PortRow(
        name or place,
        subject.tile,
        subject.direction,
        beats=None if running is None else int(running),
        bytes=None if size is None else int(size),
        bytes_per_cycle=None if share is None else share * hardware.traits.stream_bytes,
        mb_per_s=figures.get("throughput_mb_s"),
        steady_mb_per_s=steady,
        steady_bytes_per_cycle=steady / hardware.clock_mhz
        if steady and hardware.clock_mhz
        else None,
        running_share=share,
        stalled_share=figures.get("stalled_share_of_elapsed"),
        pass_index=readings.pass_index,
        channel=next(map(counted_channel, readings.own.values()), None),
    )
