"""Rebuilds a level from its two edges. XRT's `*_channels_stalls` sets trace one stall that way."""

from dataclasses import replace

import numpy as np

from aieprof.profile.event_runs import EventRuns
from aieprof.profile.traces import Slot, Trace

_EDGE_EVENTS = ("EDGE_DETECTION_EVENT_0", "EDGE_DETECTION_EVENT_1")


def level_between_edges(trace: Trace, slot: Slot) -> Trace | None:
    """A trace of `slot` alone, or None where the edges do not settle the level in every cycle."""
    rising, falling = (trace.mask_of(event) for event in _EDGE_EVENTS)
    if slot.event is None or not (rising and falling) or trace.gaps:
        return None
    edges = trace.runs.only(rising | falling)
    rises = edges.mask & rising > 0
    # With no edge at all, the level may have been high or low throughout.
    if not len(edges) or (edges.count > 1).any():
        return None
    if (rises[1:] == rises[:-1]).any() or (edges.mask == rising | falling).any():
        return None
    starts, ends = edges.time[rises], edges.time[~rises]
    if not rises[0]:
        starts = np.append(trace.start, starts)
    if rises[-1]:
        ends = np.append(ends, trace.end)
    return replace(trace, slots=(slot,), runs=EventRuns.from_spans([(starts, ends)]))
