"""Finds the overruns in a trace that mlir-aie's parser has read.

That parser leaves no sign of one, and cuts its time out. A core's markers still show it: one of a
pair is missing, or a kernel that always takes the same cycles has one call that is shorter.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aieprof.notices import Notice, counted
from aieprof.profile.counters import name_tiles
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Trace

_STALLS = ("MEMORY_STALL", "LOCK_STALL", "STREAM_STALL", "CASCADE_STALL")
_SHORTEST_CUT = 0.25
"""Of the usual call. With no marker missing, a shorter one is more likely another kernel's."""
_SAME_LENGTH = 0.02


def with_hidden_gaps(traces: Sequence[Trace]) -> tuple[tuple[Trace, ...], tuple[Notice, ...]]:
    """The traces with a gap of no known length wherever events were dropped, and a warning."""
    marked = tuple(replace(each, gaps=tuple((at, at) for at in _losses(each))) for each in traces)
    damaged = [each for each in marked if each.gaps]
    if not damaged:
        return marked, ()
    places = counted(sum(len(each.gaps) for each in damaged), "place")
    message = (
        f"In {places} on {name_tiles([each.tile for each in damaged])}, a marker is missing or a "
        "call is cut short, as after an overrun. The parser drops that time, so the calls and the "
        "period leave those places out. Trace fewer events or fewer tiles."
    )
    return marked, (Notice.warning("overrun", message),)


def _losses(trace: Trace) -> list[int]:
    """A cycle within each stretch that lost events."""
    masks = [trace.mask_of(f"INSTR_EVENT_{number}") for number in "01"]
    if not all(masks):
        return []
    opens, closes = (trace.runs.pulses(mask.bit_length() - 1) for mask in masks)
    times = np.concatenate([opens, closes])
    order = times.argsort(kind="stable")
    times, closing = times[order], order >= len(opens)
    doubled = np.flatnonzero(closing[:-1] == closing[1:])
    lost_opens = int(closing[doubled].sum())
    if 0 < lost_opens < len(doubled) and abs(2 * lost_opens - len(doubled)) <= 1:
        return []  # Regions that nest double both kinds of marker alike.
    pairs = np.flatnonzero(~closing[:-1] & closing[1:])
    cut = _cut_short(trace, times[pairs], times[pairs + 1], 0 if len(doubled) else _SHORTEST_CUT)
    before = np.sort(np.concatenate([doubled, pairs[cut]]))
    return list(map(int, (times[before] + times[before + 1]) // 2))


def _cut_short(trace: Trace, starts: Cycles, ends: Cycles, least: float) -> Cycles:
    """The indices of the calls that are short and like no other, where most are alike."""
    if not len(starts):
        return starts
    work = ends - starts - trace.runs.cycles_within([trace.mask_of(*_STALLS)], starts, ends)[0]
    usual, ordered = np.median(work), np.sort(work)
    alike = ordered.searchsorted(work * (1 + _SAME_LENGTH), "right")
    alike -= ordered.searchsorted(work * (1 - _SAME_LENGTH))
    if 2 * np.count_nonzero(work == usual) <= len(work):
        return starts[:0]
    return np.flatnonzero((alike == 1) & (work < usual) & (work > least * usual))
