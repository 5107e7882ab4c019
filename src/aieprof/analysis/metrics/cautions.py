"""Notices about figures that counters can give only roughly, or not at all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from aieprof.analysis.metrics.rates import RESOLVED_INTERVALS, impossible_rate, moving_intervals
from aieprof.analysis.metrics.stopwatches import stopped_value
from aieprof.arch.generations import Module
from aieprof.notices import Notice, Severity, listed
from aieprof.profile.counters import STOPWATCHES, Counter, event_family, name_tiles
from aieprof.profile.profile import Profile

_EARLY_SHARE = 0.05
"""Of a total. With this much before the first sample, totals and shares visibly disagree."""


def _is_flow(counter: Counter) -> bool:
    return event_family(counter.event) == "PORT_RUNNING" or counter.bd_bytes is not None


def _is_coarse(counter: Counter) -> bool:
    timed = counter.timer is not None
    return timed and _is_flow(counter) and 0 < moving_intervals(counter) < RESOLVED_INTERVALS


def _began_early(counter: Counter) -> bool:
    timed = counter.timer is not None and counter.event not in STOPWATCHES
    return timed and bool(counter.values[0] > _EARLY_SHARE * counter.total)


def _is_impossible(counter: Counter) -> bool:
    return impossible_rate(counter) is not None


def _never_stopped(counter: Counter) -> bool:
    return counter.event in STOPWATCHES and stopped_value(counter) is None


_CAUTIONS: tuple[tuple[str, Severity, Callable[[Counter], bool], str], ...] = (
    (
        "coarse-sampling",
        Severity.WARNING,
        _is_coarse,
        "Data flowed through {tiles} for under three sampling intervals, so the throughput while "
        "running is a lower bound. Shorten the interval, run more iterations, or time a known "
        "size with start_to_bytes_transferred.",
    ),
    (
        "counted-before-sampling",
        Severity.INFO,
        _began_early,
        "Counters of {tiles} were already counting before the first sample. Totals include that "
        "part; shares and rates cover the sampled part alone.",
    ),
    (
        "impossible-count",
        Severity.WARNING,
        _is_impossible,
        "A counter of {tiles} grows by more than one a cycle, which no counter can. The capture "
        "is faulty there: do not rely on its figures.",
    ),
    (
        "timing-unfinished",
        Severity.WARNING,
        _never_stopped,
        "The byte count or latency of {tiles} never started or was still running at the last "
        "sample, so it is not measured. Check the port, and that as many bytes or words pass as "
        "the settings say.",
    ),
    (
        "estimated-bytes",
        Severity.INFO,
        lambda counter: counter.bd_bytes is not None and counter.total > 0,
        "The memory module of {tiles} counts finished buffer descriptors. Its bytes take each as "
        "large as the tile's largest, so they are too high where sizes differ.",
    ),
)


def cautions(counters: Sequence[Counter], clock_mhz: float | None) -> Iterator[Notice]:
    """One notice for each caution that holds for some counter, naming its tiles."""
    for code, severity, applies, text in _CAUTIONS:
        if tiles := {counter.tile for counter in counters if applies(counter)}:
            yield Notice(code, severity, text.format(tiles=name_tiles(tiles)))
    if clock_mhz is None and any(_is_flow(each) and each.timer is not None for each in counters):
        yield Notice.info(
            "unknown-clock",
            "No file states the array's clock, so counters give no throughput in MB/s. "
            "Pass --clock-mhz or --design.",
        )


def never_measured(profile: Profile) -> Iterator[Notice]:
    """The dropped events that no other pass counted and no trace has."""
    measured = {(c.tile, c.module, c.port, event_family(c.event)) for c in profile.counters}
    measured |= {
        (trace.tile, Module.CORE, None, slot.event)
        for trace in profile.traces
        for slot in trace.slots
        if slot.event and slot.port is None
    }
    events = defaultdict(list)
    for each in profile.counters:
        for event in each.dropped:
            if (each.tile, each.module, each.port, event_family(event)) not in measured:
                events[each.tile].append(event)
    tiles = defaultdict(list)
    for tile, own in events.items():
        tiles[listed(own)].append(tile)
    if tiles:
        lacks = "; ".join(f"{names} on {name_tiles(where)}" for names, where in tiles.items())
        yield Notice.info(
            "counter-dropped",
            f"Not measured: {lacks}. XRT drops a set's last events when ECC scrubbing or a trace "
            "holds the counters.",
        )
