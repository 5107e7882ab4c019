"""For how much of the time an interface tile's DMA channels had a task from the host."""

from collections.abc import Iterator

import numpy as np

from aieprof.analysis.steady.window import Stretch
from aieprof.design.dataflow import Channel
from aieprof.profile.counters import dma_channel_of
from aieprof.profile.traces import Trace

_MOST_TASKS = 1_000_000
"""Each is listed, so more would take too much memory."""


def tasked_shares(trace: Trace, window: Stretch) -> Iterator[tuple[Channel, float]]:
    """For each channel whose tasks' starts and ends were traced, the share with a task running."""
    start, end = max(window[0], trace.start), min(window[1], trace.end)
    if trace.gaps or end <= start:
        return
    for bit, slot in enumerate(trace.slots):
        event = slot.event or ""
        finish = trace.mask_of(event.replace("START_TASK", "FINISHED_TASK"))
        port = dma_channel_of(event)
        if not (event.endswith("START_TASK") and finish and port):
            continue
        slots = bit, finish.bit_length() - 1
        if max(trace.runs.slot_cycles()[each] for each in slots) > _MOST_TASKS:
            continue
        starts, finishes = map(trace.runs.pulses, slots)
        if len(finishes) and not (len(starts) and starts[0] < finishes[0]):
            starts = np.append(trace.start, starts)  # That task began before the trace.
        # A channel runs one task at a time, so each lasts until the next finish.
        ends = np.append(finishes, trace.end)[finishes.searchsorted(starts, "right")]
        ends = np.minimum(ends, np.append(starts[1:], trace.end))
        running = (ends.clip(start, end) - starts.clip(start, end)).sum()
        yield Channel(trace.tile, port), int(running) / (end - start)
