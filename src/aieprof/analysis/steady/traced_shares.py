"""For how much of the steady window each traced core and channel was in each of its states."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from aieprof.analysis.rows import SHARE_KEYS
from aieprof.analysis.steady.observation import channel_state
from aieprof.analysis.steady.window import Stretch, cycles_in
from aieprof.analysis.unit_launches import JoinedTraces
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Channel
from aieprof.profile.counters import dma_channel_of
from aieprof.profile.traces import Slot, Trace

Measured = tuple[Tile | Channel, str]
"""A core or a channel, and the key of one of its shares."""


class Tally(NamedTuple):
    asserted: Counter[Measured]
    covered: Counter[Measured]
    """Of how many cycles."""


_Part = tuple[Trace, int, int]
"""A trace from one cycle to before another."""


def traced_channel(tile: Tile, slot: Slot) -> Channel:
    """The key of the port or DMA channel that a slot watches."""
    event = slot.event or ""
    if port := slot.port or dma_channel_of(event):
        return Channel(tile, port)
    return Channel(tile, None, slot.name or f"monitor port {event[-1:]} of tile {tile}")


def tally(windowed: Sequence[tuple[Trace, list[Stretch]]], repeat: float | None) -> Tally:
    """Summed over the traces' windows. `repeat` is the cycles after which the timing repeats."""
    stretches = [(trace, start, end) for trace, window in windowed for start, end in window]
    tails = [(trace, end - 1, trace.runs.reach[1]) for trace, _, end in stretches]
    cycles = _slot_cycles([*stretches, *tails] if repeat else stretches)
    chosen: list[tuple[_Part, dict[Measured, int]]] = []
    for part, tail in zip(stretches, tails, strict=True):
        bits = dict(_bits(part[0]))
        ends = _early_ends(part, bits, cycles[tail], repeat) if repeat else {}
        by_part: dict[_Part, dict[Measured, int]] = defaultdict(dict)
        for what, bit in bits.items():
            by_part[part[0], part[1], ends.get(what[0], part[2])][what] = bit
        chosen += by_part.items()
    cycles |= _slot_cycles([part for part, _ in chosen if part not in cycles])
    found = Tally(Counter(), Counter())
    for part, bits in chosen:
        if (length := _covered(*part)) > 0:
            for what, bit in bits.items():
                found.asserted[what] += cycles[part][bit]
                found.covered[what] += length
    return found


def _early_ends(
    part: _Part, bits: dict[Measured, int], in_tail: dict[int, int], repeat: float
) -> dict[Tile | Channel, int]:
    """An input runs ahead of the cores, and so ends whole periods before they do."""
    trace, start, _ = part
    stopped = (
        (subject, trace.runs.extent(1 << bit))
        for (subject, key), bit in bits.items()
        if key == "running" and not in_tail[bit]
    )
    return {
        subject: start + round((flow[1] - start) // repeat * repeat)
        for subject, flow in stopped
        if flow and start + repeat <= flow[1]
    }


def _within_trace(trace: Trace, start: int, end: int) -> Stretch:
    return max(start, trace.start), min(end, trace.end)


def _covered(trace: Trace, start: int, end: int) -> int:
    start, end = _within_trace(trace, start, end)
    return end - start - cycles_in((start, end), trace.gaps)


def _bits(trace: Trace) -> Iterator[tuple[Measured, int]]:
    for bit, slot in enumerate(trace.slots):
        if slot.event is None or slot.unmasked:
            continue
        if slot.event in SHARE_KEYS:
            yield (trace.tile, SHARE_KEYS[slot.event]), bit
        elif state := channel_state(slot.event, trace.module):
            yield (traced_channel(trace.tile, slot), state), bit


def _slot_cycles(parts: Sequence[_Part]) -> dict[_Part, dict[int, int]]:
    """For each part, the asserted cycles of the slots that `_bits` gives, by bit."""
    in_order = sorted(parts, key=lambda part: (part[0].module, part[0].pass_index, part[0].tile))
    found: dict[_Part, dict[int, int]] = {}
    for _, alike in groupby(in_order, lambda part: (part[0].module, part[0].slots)):
        own = list(alike)
        traces = [trace for trace, _, _ in own]
        bits = [bit for _, bit in _bits(traces[0])]
        joined = JoinedTraces(list(dict.fromkeys(traces)))
        spans = joined.placed(traces, np.array([_within_trace(*part) for part in own]).T)
        cycles = joined.runs.cycles_within([1 << bit for bit in bits], spans[0], spans.max(axis=0))
        rows = (dict(zip(bits, row, strict=True)) for row in cycles.T.tolist())
        found.update(zip(own, rows, strict=True))
    return found
