"""Every call in a profile: those that were traced by name, and regions between markers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.notices import Notice
from aieprof.profile.counters import name_tiles
from aieprof.profile.profile import Profile
from aieprof.profile.runs import Cycles
from aieprof.profile.traces import Calls, Function, Trace

REGION = Function("event0..event1")
_LONG_CALL = 10_000
"""Cycles. A trace that ends sooner after a call's start may only have been stopped."""


class Launches:
    """Traces by pass and launch, within each of which they share one time axis."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.by_run: dict[tuple[int, int], list[Trace]] = defaultdict(list)
        self._by_tile: dict[tuple[int, int, Tile], list[Trace]] = defaultdict(list)
        for trace in traces:
            self.by_run[trace.pass_index, trace.launch].append(trace)
            self._by_tile[trace.pass_index, trace.launch, trace.tile].append(trace)

    def beside(self, calls: Calls) -> list[Trace]:
        """The traces of the tile and the launch in which these calls were made."""
        return self._by_tile.get((calls.pass_index, calls.launch, calls.tile), [])


def all_calls(profile: Profile, notices: list[Notice] | None = None) -> tuple[Calls, ...]:
    """The profile's calls, and each whole region from `event0()` to `event1()` as one more."""
    found = list(profile.calls)
    unpaired, unmarked = {}, []
    for trace in profile.traces:
        if trace.mask_of("INSTR_EVENT_0") and trace.mask_of("INSTR_EVENT_1"):
            regions, strays = _regions(trace)
            found.append(regions)
            if notices is not None and not strays:
                notices += _unfinished(trace, regions)
            if trace.runs.extent(trace.mask_of("INSTR_EVENT_0", "INSTR_EVENT_1")) is None:
                unmarked.append(trace.tile)
            if strays:
                unpaired[trace.tile] = strays
    if unpaired and notices is not None:
        tile, strays = next(iter(unpaired.items()))
        others = f", as on {len(unpaired) - 1} more tiles" if len(unpaired) > 1 else ""
        message = (
            f"On tile {tile}, {strays:,} event0() and event1() markers do not pair up{others}. "
            "Each event1() closes the latest event0(), so of nested regions only the innermost "
            "is measured. Mark one level only."
        )
        notices.append(Notice.warning("unpaired-markers", message))
    if unmarked and notices is not None and not any(map(len, found)):
        message = (
            f"On {name_tiles(unmarked)}, event0() and event1() were traced but never ran, so no "
            "call is timed. Put them at the start and the end of each kernel."
        )
        notices.append(Notice.info("no-markers", message))
    return tuple(calls for calls in found if len(calls))


def _unfinished(trace: Trace, regions: Calls) -> Iterator[Notice]:
    """A warning if the trace ends in a call that has run for far longer than any other."""
    opened = trace.runs.extent(trace.mask_of("INSTR_EVENT_0"))
    closed = trace.runs.extent(trace.mask_of("INSTR_EVENT_1"))
    if opened is None or (closed and closed[1] >= opened[1]):
        return
    start = opened[1] - 1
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


def own_part(calls: Calls, inclusive: Cycles) -> Cycles:
    """A quantity per call, less the part that belongs to the calls it made."""
    nested = np.flatnonzero(calls.parent >= 0)
    own = inclusive.copy()
    np.subtract.at(own, calls.parent[nested], inclusive[nested])
    return own


def _regions(trace: Trace) -> tuple[Calls, int]:
    """The regions, and how many markers no cut end or gap explains."""
    opening, closing = trace.mask_of("INSTR_EVENT_0"), trace.mask_of("INSTR_EVENT_1")
    markers = trace.runs.only(opening | closing)
    opens, closes = (markers.mask & opening) > 0, (markers.mask & closing) > 0
    # A run of repeated markers opens with its last and closes with its first.
    paired = np.flatnonzero(opens[:-1] & closes[1:])
    count = markers.count.astype(np.int64)
    start = markers.time[paired] + (count[paired] - 1) * markers.period[paired]
    end = markers.time[paired + 1].astype(np.int64)
    strays = int(count[opens].sum() + count[closes].sum()) - 2 * len(paired)
    if len(markers):
        strays -= int(closes[0]) + int(opens[-1]) + 2 * len(trace.gaps)
    if trace.gaps:
        gap_starts, gap_ends = np.array(sorted(trace.gaps)).T
        whole = np.searchsorted(gap_starts, end, "right") == np.searchsorted(
            gap_ends, start, "right"
        )
        start, end = start[whole], end[whole]
    regions = Calls(
        trace.tile,
        (REGION,),
        np.zeros(len(start), np.int32),
        start,
        end,
        np.full(len(start), -1, np.int32),
        trace.launch,
        trace.pass_index,
    )
    return regions, max(strays, 0)
