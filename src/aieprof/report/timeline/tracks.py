"""A profile laid out as named tracks. Every timeline format is written from this."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.calls import all_calls
from aieprof.arch.generations import Module, Tile
from aieprof.errors import AieprofError
from aieprof.notices import Notice
from aieprof.profile.counters import Counter
from aieprof.profile.event_runs import Cycles
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.profile.run_arrays import BLOCK_RUNS
from aieprof.profile.traces import Calls, Trace

SPAN_LIMIT = 50_000_000
SPANS_PER_RUN = 2
"""A longer trace may have this many for each of its runs. The limit is for Repeat frames, with
which a small file would fill the disk."""
_LATEST_NS = 1e15
"""About 11 days, which leaves room to count picoseconds in 64 bits."""

_LOST_NAMES = ("events lost", "events lost for an unknown time")


class TrackKind(StrEnum):
    EVENT = "event"
    CALL = "call"
    LOST = "lost"
    COUNTER = "counter"
    HOST = "host"
    PL = "pl"


class Batch(NamedTuple):
    """Spans in order of their start, callers first; or a counter's samples."""

    start: Cycles
    end: Cycles
    name: NDArray[np.int32] | None = None
    """An index into the track's names, where it has several."""
    value: Cycles | None = None


Batches = Callable[[], Iterator[tuple[int, Batch]]]
"""Gives the batches of one or more tracks, each with its track's `key`."""


@dataclass(frozen=True, slots=True)
class Track:
    kind: TrackKind
    title: str
    names: tuple[str, ...]
    size: int
    batches: Batches
    """The tracks of one trace share this, so that one pass over the trace serves them all."""
    key: int = 0


class TrackPlace(NamedTuple):
    pass_index: int
    launch: int | None
    """None for counters, which count from their first sample."""
    tile: Tile
    module: Module


@dataclass(frozen=True)
class Group:
    """The tracks of one module in one launch, or those of the host or the PL."""

    title: str
    place: TrackPlace | None
    """None for the host and the PL, whose batches count nanoseconds and not cycles."""
    tracks: tuple[Track, ...]
    origin_ns: float = 0
    """Where its cycle 0 lies on the timeline."""

    def batches(self) -> Iterator[tuple[int, Batch]]:
        """Each with its track's index. A track's batches are in order, and never overlap."""
        for source, sharing in groupby(enumerate(self.tracks), lambda each: each[1].batches):
            indices = {track.key: index for index, track in sharing}
            yield from ((indices[key], batch) for key, batch in source())


@dataclass(frozen=True)
class Timeline:
    groups: tuple[Group, ...]
    source: Source | None
    clock: Clock | None
    notices: tuple[Notice, ...]
    on_host_clock: bool = False

    @property
    def size(self) -> int:
        """Spans and samples."""
        return sum(track.size for group in self.groups for track in group.tracks)

    @property
    def cycle_ns(self) -> float:
        return 1.0 if self.clock is None else self.clock.nanoseconds(1)

    @property
    def time_unit(self) -> str:
        if self.on_host_clock:
            return "the host's clock, from when XRT first read it"
        if self.clock is None:
            return "1 cycle = 1 ns, since no clock is known"
        return f"1 cycle = {self.cycle_ns:.4g} ns at {self.clock.mhz:g} MHz ({self.clock.origin})"

    @property
    def origin(self) -> str:
        return _ORIGINS.get(self.source, "source unknown")

    @property
    def title(self) -> str:
        return f"aieprof, {self.origin}: {self.time_unit}"

    def tick_ns(self, group: Group) -> float:
        """The unit of the group's batches."""
        return self.cycle_ns if group.place else 1.0

    def nanoseconds(self, group: Group, ticks: Cycles) -> NDArray[np.float64]:
        """When these ticks of the group lie on the timeline."""
        times = ticks.astype(np.float64)
        times *= self.tick_ns(group)
        times += group.origin_ns
        return times


_ORIGINS: dict[Source | None, str] = {
    Source.HARDWARE: "measured on hardware",
    Source.SIMULATOR: "from the simulator",
    Source.MODEL: "model output, not measured",
}


def build_timeline(profile: Profile) -> Timeline:
    """Raises if the profile has nothing with times, or more than a timeline can take."""
    notices = list(profile.notices)
    tracks: dict[TrackPlace, list[Track]] = defaultdict(list)
    for calls in all_calls(profile, notices):
        place = TrackPlace(calls.pass_index, calls.launch, calls.tile, Module.CORE)
        tracks[place].append(_call_track(calls))
    unaligned = set()
    for trace in profile.traces:
        place = TrackPlace(trace.pass_index, trace.launch, trace.tile, trace.module)
        tracks[place] += _trace_tracks(trace)
        if not trace.aligned:
            unaligned.add(place)
    for counter in profile.counters:
        if counter.timer is not None:
            place = TrackPlace(counter.pass_index, None, counter.tile, counter.module)
            tracks[place].append(_counter_track(counter, counter.timer))
    places = sorted((place for place in tracks if tracks[place]), key=_in_reading_order)
    title = _titler(profile, places)
    groups = [Group(title(place, place in unaligned), place, (*tracks[place],)) for place in places]
    untimed = _untimed(profile)
    if not groups:
        reason = f"It has only {untimed}, without times." if untimed else "No event was recorded."
        raise AieprofError(
            f"There is nothing to put on a timeline. {reason} `aieprof report` shows what it holds."
        )
    if untimed:
        message = f"The timeline leaves out {untimed}. `aieprof report` shows them."
        notices.append(Notice.info("not-on-timeline", message))
    timeline = Timeline(tuple(groups), profile.source, profile.clock, tuple(notices))
    _check_limits(timeline, profile)
    return timeline


def _check_limits(timeline: Timeline, profile: Profile) -> None:
    ends = [trace.end for trace in profile.traces]
    ends += [int(calls.end.max()) for calls in profile.calls if len(calls)]
    ends += [counter.elapsed_cycles or 0 for counter in profile.counters]
    last = max(ends)
    remedy = f"Narrow it with --from/--to (the data ends at cycle {last:,}) or with --tile."
    if timeline.size > SPAN_LIMIT and timeline.size > (limit := _span_limit(profile)):
        raise AieprofError(
            f"The timeline would have {timeline.size:,} spans, and the limit is {limit:,}. {remedy}"
        )
    if last * timeline.cycle_ns > _LATEST_NS:
        raise AieprofError(f"The timeline would last over 11 days: {timeline.time_unit}. {remedy}")


def _span_limit(profile: Profile) -> int:
    return max(SPAN_LIMIT, SPANS_PER_RUN * sum(len(trace.runs) for trace in profile.traces))


def _untimed(profile: Profile) -> str:
    kinds = {
        "event-PC traces": bool(profile.pc_traces) and not profile.calls,
        "function totals": bool(profile.cores),
        "port data": bool(profile.transfers),
        "counters with no timer": any(counter.timer is None for counter in profile.counters),
    }
    return " and ".join(kind for kind, present in kinds.items() if present)


def _in_reading_order(place: TrackPlace) -> tuple[int, bool, int, Tile, int]:
    order = list(Module).index(place.module)
    return place.pass_index, place.launch is None, place.launch or 0, place.tile, order


def _titler(profile: Profile, places: Sequence[TrackPlace]) -> Callable[[TrackPlace, bool], str]:
    several_passes = any(place.pass_index for place in places)
    several_launches = any(place.launch for place in places)

    def title(place: TrackPlace, unaligned: bool) -> str:
        parts = [f"{place.module.label} {place.tile}"]
        if profile.design and place.module is Module.CORE:
            parts += [kernel.name for kernel in profile.design.kernels_at(place.tile)]
        if place.launch is None:
            parts.append("counters")
        elif several_launches:
            parts.append(f"launch {place.launch}")
        if several_passes:
            parts.append(f"pass {place.pass_index}")
        if unaligned:
            parts.append("not aligned")
        return ", ".join(parts) + (" [model]" if profile.source is Source.MODEL else "")

    return title


def one_batch(batch: Batch) -> Batches:
    return lambda: iter([(0, batch)])


def _call_track(calls: Calls) -> Track:
    names = tuple(function.name for function in calls.functions)
    title = names[0] if len(names) == 1 else "functions"
    return Track(TrackKind.CALL, title, names, len(calls), partial(_call_batches, calls))


def _call_batches(calls: Calls) -> Iterator[tuple[int, Batch]]:
    """Cut only where no call is running."""
    first = latest_end = 0
    for stop in range(BLOCK_RUNS, len(calls), BLOCK_RUNS):
        latest_end = max(latest_end, int(calls.end[stop - BLOCK_RUNS : stop].max()))
        if latest_end <= calls.start[stop]:
            yield 0, _call_batch(calls, slice(first, stop))
            first = stop
    yield 0, _call_batch(calls, slice(first, None))


def _call_batch(calls: Calls, part: slice) -> Batch:
    return Batch(calls.start[part], calls.end[part], calls.function[part])


def _trace_tracks(trace: Trace) -> Iterator[Track]:
    if trace.gaps:
        start, end = np.array(sorted(trace.gaps), np.int64).T
        batch = Batch(start, end, (start == end).astype(np.int32))
        yield Track(TrackKind.LOST, "lost", _LOST_NAMES, len(start), one_batch(batch))
    sizes = trace.runs.slot_spans()
    batches = partial(_slot_batches, trace, [bit for bit in range(len(trace.slots)) if sizes[bit]])
    for bit, slot in enumerate(trace.slots):
        # A named slot that never fired says something, but an unknown one may be unused.
        if sizes[bit] or slot.event not in (None, "NONE"):
            yield Track(TrackKind.EVENT, slot.label, (slot.label,), sizes[bit], batches, bit)


def _slot_batches(trace: Trace, bits: Sequence[int]) -> Iterator[tuple[int, Batch]]:
    return ((bit, Batch(start, end)) for bit, start, end in trace.runs.slot_span_batches(bits))


def _counter_track(counter: Counter, timer: Cycles) -> Track:
    watched = (
        counter.port if counter.channel is None else counter.port or f"channel {counter.channel}"
    )
    title = counter.event if watched is None else f"{counter.event} ({watched})"
    elapsed = np.maximum(timer - timer[0], 0)
    batch = Batch(elapsed, elapsed, value=counter.values)
    return Track(TrackKind.COUNTER, title, (title,), len(elapsed), one_batch(batch))
