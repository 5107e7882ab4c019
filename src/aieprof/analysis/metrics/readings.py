"""Groups counters by what they watch, so that a formula finds its events by name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from aieprof.analysis.metrics.rates import RESOLVED_INTERVALS, moving_intervals
from aieprof.arch.generations import Module, Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Direction
from aieprof.profile.counters import (
    STOPWATCHES,
    Counter,
    LatencyPath,
    dma_channel_of,
    event_family,
    monitor_of,
)


class StandIn(NamedTuple):
    """Tells apart ports that a file does not identify. They never meet across passes."""

    watcher: int | LatencyPath | None
    """The monitor port, the ends of a latency, or None for a byte count."""
    pass_index: int


class Subject(NamedTuple):
    """A module, or one port or DMA channel of it."""

    tile: Tile
    module: Module
    port: SwitchPort | None = None
    channel: int | None = None
    direction: Direction | None = None
    stand_in: StandIn | None = None


@dataclass
class Readings:
    """One subject's counters in one pass, by `event_family`."""

    subject: Subject
    pass_index: int
    own: dict[str, Counter] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)
    borrowed: dict[str, Counter] = field(default_factory=dict)
    """From other passes of the same workload, for events that this pass lacks."""

    def counts(self, events: Sequence[str]) -> list[float]:
        """Counts that may be set against each other, since they cover the same work."""
        counters = [self.own.get(event) or self.borrowed[event] for event in events]
        timers = [each.timer for each in counters if each.timer is not None]
        if len(timers) < len(counters) or not self.own.keys() >= set(events):
            return [each.total for each in counters]
        # A cut file has more samples of one counter than of the next.
        ends = max(timer[0] for timer in timers), min(timer[-1] for timer in timers)
        pairs = [np.interp(ends, t, c.values) for c, t in zip(counters, timers, strict=True)]
        # Counters are started one by one, so on a running design their first values differ.
        from_first = max(map(moving_intervals, counters)) >= RESOLVED_INTERVALS
        return [float(last - first * from_first) for first, last in pairs]


def group_readings(counters: Sequence[Counter]) -> list[Readings]:
    """One `Readings` for each subject in each pass."""
    found: dict[tuple[Subject, int], Readings] = {}

    def readings_of(subject: Subject, pass_index: int) -> Readings:
        return found.setdefault((subject, pass_index), Readings(subject, pass_index))

    for counter in counters:
        subject = _subject_of(counter)
        own = readings_of(subject, counter.pass_index).own
        own.setdefault(event_family(counter.event), counter)
        for event in counter.dropped:
            port = dma_channel_of(event)
            other = subject._replace(port=port, channel=port.number) if port else subject
            readings_of(other, counter.pass_index).dropped.add(event_family(event))
    return [*found.values()]


def by_subject(readings: Sequence[Readings]) -> dict[Subject, list[Readings]]:
    """Each subject's passes, in order."""
    passes = defaultdict(list)
    for each in sorted(readings, key=lambda each: each.pass_index):
        passes[each.subject].append(each)
    return dict(passes)


def _subject_of(counter: Counter) -> Subject:
    stand_in = None
    monitor = monitor_of(counter.event)
    unknown = counter.port is None and (monitor is not None or counter.event in STOPWATCHES)
    if unknown or counter.latency:
        stand_in = StandIn(counter.latency or monitor, counter.pass_index)
    return Subject(
        counter.tile, counter.module, counter.port, counter.channel, counter.direction, stand_in
    )
