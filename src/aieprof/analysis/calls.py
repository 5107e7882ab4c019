"""Every call in a profile: those that were traced by name, and regions between markers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from aieprof.analysis.call_statistics import Lengths
from aieprof.analysis.regions import CLOSING, OPENING, REGION, Regions, regions_of
from aieprof.analysis.unit_launches import JoinedTraces, by_unit
from aieprof.arch.generations import Tile
from aieprof.notices import Notice
from aieprof.profile.call_limits import CALL_LIMIT, PASS_CALL_LIMIT, too_many_calls
from aieprof.profile.counters import name_tiles
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls, Trace

__all__ = ["REGION", "Launches", "all_calls", "call_lengths_of", "own_part"]

_LONG_CALL = 10_000
"""Cycles. A trace that ends sooner after a call's start may only have been stopped."""


class Launches:
    """Traces by pass and launch, within each of which they share one time axis."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = traces
        self._by_tile: dict[tuple[int, int, Tile], list[Trace]] = defaultdict(list)
        for trace in traces:
            self._by_tile[trace.pass_index, trace.launch, trace.tile].append(trace)

    @cached_property
    def by_run(self) -> dict[tuple[int, int], list[Trace]]:
        by_run = defaultdict(list)
        for trace in self._traces:
            by_run[trace.pass_index, trace.launch].append(trace)
        return by_run

    def beside(self, calls: Calls) -> list[Trace]:
        """The traces of the tile and the launch in which these calls were made."""
        return self._by_tile.get((calls.pass_index, calls.launch, calls.tile), [])


def all_calls(profile: Profile, notices: list[Notice] | None = None) -> tuple[Calls, ...]:
    """The profile's calls, and each whole region from `event0()` to `event1()` as one more."""
    found, too_many = _marked_regions(profile)
    if notices is not None:
        for trace, regions in found.items():
            if regions.left_open is not None and not regions.strays:
                notices += _unfinished(trace, regions.calls, regions.left_open)
        notices += _about_markers(found, profile)
        if too_many:
            notices.append(too_many_calls(too_many))
    every = (*profile.calls, *(regions.calls for regions in found.values()))
    return tuple(calls for calls in every if len(calls.start))


def _marked_regions(profile: Profile) -> tuple[dict[Trace, Regions], list[Tile]]:
    """In the order of the traces; and the tiles that have more than the limits allow."""
    alike: dict[tuple[int, int], list[Trace]] = defaultdict(list)
    too_many = []
    taken: Counter[int] = Counter()
    for calls in profile.calls:
        taken[calls.pass_index] += len(calls)
    for traces in by_unit(profile.traces):
        unit = traces[0]
        markers = unit.mask_of(OPENING), unit.mask_of(CLOSING)
        if not all(markers):
            continue
        runs = [trace.runs for trace in traces]
        count = min(EventRuns.total_cycles(runs, markers))
        if count > min(CALL_LIMIT, PASS_CALL_LIMIT - taken[unit.pass_index]):
            too_many.append(unit.tile)
        else:
            taken[unit.pass_index] += count
            alike[markers] += traces
    found: dict[Trace, Regions] = {}
    for markers, traces in alike.items():
        found.update(zip(traces, regions_of(JoinedTraces(traces), *markers), strict=True))
    return {trace: found[trace] for trace in profile.traces if trace in found}, too_many


def _about_markers(found: Mapping[Trace, Regions], profile: Profile) -> Iterator[Notice]:
    if unpaired := {trace.tile: each.strays for trace, each in found.items() if each.strays}:
        tile, strays = next(iter(unpaired.items()))
        others = f", as on {len(unpaired) - 1} more tiles" if len(unpaired) > 1 else ""
        message = (
            f"On tile {tile}, {strays:,} event0() and event1() markers do not pair up{others}. "
            "Each event1() closes the latest event0(), so of nested regions only the innermost "
            "is measured. Mark one level only."
        )
        yield Notice.warning("unpaired-markers", message)
    unmarked = [trace.tile for trace, each in found.items() if not each.markers]
    if unmarked and not any(map(len, (*profile.calls, *(each.calls for each in found.values())))):
        message = (
            f"On {name_tiles(unmarked)}, event0() and event1() were traced but never ran, so no "
            "call is timed. Put them at the start and the end of each kernel."
        )
        yield Notice.info("no-markers", message)


def _unfinished(trace: Trace, regions: Calls, start: int) -> Iterator[Notice]:
    """A warning if the last call, which never ends, has run for far longer than any other."""
    length, longest = trace.end - start, int((regions.end - regions.start).max(initial=0))
    if length < max(2 * longest, _LONG_CALL) or any(end > start for _, end in trace.gaps):
        return
    waits = trace.mask_of("LOCK_STALL", "STREAM_STALL", "CASCADE_STALL")
    waited = trace.runs.cycles_within([waits], np.array([start]), np.array([trace.end]))[0, 0]
    message = (
        f"On tile {trace.tile}, a call began at cycle {start:,} and had not returned when the "
        f"trace ended, {length:,} cycles later. It is in no table."
    )
    if waits and 2 * waited < length:
        message += (
            " The core was running, so the kernel is slow or loops for ever, and waits for "
            "nothing. Ryzen AI's driver resets a context that has not finished after 2 s."
        )
    yield Notice.warning("call-unfinished", message)


def call_lengths_of(calls: Calls) -> Lengths:
    """Each call's cycles, those of the calls that it made included."""
    lengths = calls.end - calls.start
    return lengths.astype(np.min_scalar_type(-1 - lengths.max(initial=0)))


def own_part(calls: Calls, inclusive: Lengths) -> Lengths:
    """A quantity per call, less the part that belongs to the calls it made.

    It is the same array if no call made another.
    """
    nested = np.flatnonzero(calls.parent >= 0)
    if not len(nested):
        return inclusive
    own = inclusive.copy()
    np.subtract.at(own, calls.parent[nested], inclusive[nested])
    return own
