"""Calls that a capture shows only in part: at its ends, at lost events, or by narrowing."""

from dataclasses import replace

import numpy as np

from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, CutCall, Function, Trace

MOST_CUT_CALLS = 10_000
"""Of one core in one launch."""

_MARKERS = ("INSTR_EVENT_0", "INSTR_EVENT_1")
_NEVER = np.iinfo(np.int64).max


def recorded_stretches(trace: Trace) -> tuple[Cycles, Cycles]:
    """The starts and ends of the ranges that lie between the trace's gaps."""
    lost_from, lost_to = np.array(sorted(trace.gaps), np.int64).reshape(-1, 2).T
    return np.append(trace.start, lost_to), np.append(lost_from, trace.end)


def cut_regions(trace: Trace, region: Function) -> list[CutCall]:
    """The regions of which only `event0()` or only `event1()` was seen, in order."""
    if not all(map(trace.mask_of, _MARKERS)):
        return []
    starts, ends = recorded_stretches(trace)
    opens, closes = _first_and_last(trace, starts)
    cut = [
        CutCall(region, int(starts[i]), int(closes[0][i]), began=False, returned=True)
        for i in np.flatnonzero(closes[0] < opens[0])[:MOST_CUT_CALLS]
    ]
    cut += (
        CutCall(region, int(opens[1][i]), int(ends[i]), began=True, returned=False)
        for i in np.flatnonzero(opens[1] > closes[1])[:MOST_CUT_CALLS]
    )
    if trace.starts_in_region and opens[0][0] == closes[0][0] == _NEVER:
        cut.append(CutCall(region, trace.start, int(ends[0]), began=False, returned=False))
    return sorted(cut, key=lambda call: call.start)


def lies_in_region(trace: Trace, cycle: int) -> bool:
    """Whether the last marker before this cycle is `event0()`, with nothing lost since."""
    masks = [trace.mask_of(marker) for marker in _MARKERS]
    if not all(masks):
        return False
    before = trace.runs.window(trace.start, cycle)
    opened, closed = (extent[1] if (extent := before.extent(mask)) else -1 for mask in masks)
    return opened > closed and not any(opened <= end and start < cycle for start, end in trace.gaps)


def cut_by_range(calls: Calls, start: int, end: int) -> tuple[CutCall, ...]:
    """What lies in `[start, end)` of the calls that do not lie wholly in it."""
    overlapping = (calls.start < end) & (calls.end > start)
    crossing = np.flatnonzero(overlapping & ((calls.start < start) | (calls.end >= end)))
    whole = (
        CutCall(
            calls.functions[calls.function[i]], int(calls.start[i]), int(calls.end[i]), True, True
        )
        for i in crossing[:MOST_CUT_CALLS]
    )
    return tuple(
        replace(
            call,
            start=max(call.start, start),
            end=min(call.end, end),
            began=call.began and call.start >= start,
            returned=call.returned and call.end < end,
        )
        for call in (*calls.cut, *whole)
        if call.start < end and call.end > start
    )


def _first_and_last(trace: Trace, starts: Cycles) -> list[tuple[Cycles, Cycles]]:
    """Each marker's first and last cycle after each start; `_NEVER` and -1 where it has none."""
    bits = [trace.mask_of(marker).bit_length() - 1 for marker in _MARKERS]
    found = {bit: (np.full(len(starts), _NEVER), np.full(len(starts), -1)) for bit in bits}
    for bit, begins, ends in trace.runs.slot_span_batches(bits):
        stretch = np.maximum(np.searchsorted(starts, begins, "right") - 1, 0)
        np.minimum.at(found[bit][0], stretch, begins)
        np.maximum.at(found[bit][1], stretch, ends - 1)
    return list(found.values())
