"""Totals of traced events: coverage, cycles per slot and per address, and each core's shares."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import filterfalse
from operator import itemgetter

import numpy as np

from aieprof.analysis.columns import rows_from
from aieprof.analysis.rows import (
    SHARE_EVENTS,
    STALL_EVENTS,
    AddressRow,
    CoverageRow,
    EventRow,
    TileRow,
)
from aieprof.analysis.unit_launches import by_unit
from aieprof.arch.generations import Tile
from aieprof.notices import Notice
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.profile import Profile
from aieprof.profile.run_arrays import BLOCK_RUNS, Cycles
from aieprof.profile.traces import PcTrace, Slot, Trace

_CALL_EVENTS = ("INSTR_CALL", "INSTR_RETURN")


def coverage_rows(traces: Sequence[Trace]) -> list[CoverageRow]:
    """The traces into which one unit's many signals were split give one row."""
    distinct = dict.fromkeys(
        (
            each.tile,
            each.module,
            each.start,
            each.end,
            each.cycles,
            each.aligned,
            each.stopped,
            len(each.gaps),
            each.launch,
            each.pass_index,
        )
        for each in traces
    )
    columns = {
        field.name: map(itemgetter(index), distinct)
        for index, field in enumerate(fields(CoverageRow))
    }
    return rows_from(CoverageRow, len(distinct), **columns)


def event_rows(profile: Profile) -> list[EventRow]:
    """One row per slot in use. An unused slot appears only if, against the rules, it fired."""
    rows = [
        EventRow(trace.tile, trace.module, slot, cycles, spans, trace.launch, trace.pass_index)
        for trace in profile.traces
        for slot, cycles, spans in zip(
            trace.slots, trace.runs.slot_cycles(), trace.runs.slot_spans(), strict=False
        )
        if cycles or slot.event != "NONE"
    ]
    for pcs in profile.pc_traces:
        for slot, cycles in zip(pcs.slots, pcs.slot_cycles(), strict=True):
            if cycles or slot.event != "NONE":
                rows.append(
                    EventRow(pcs.tile, pcs.module, slot, cycles, None, pcs.launch, pcs.pass_index)
                )
    return rows


def wrong_configuration_notices(events: Sequence[EventRow]) -> Iterator[Notice]:
    """A warning if a slot fired that the configuration leaves unused."""
    fired = next((row for row in events if row.cycles and row.slot.event == "NONE"), None)
    if fired:
        yield Notice.warning(
            "wrong-slot-names",
            f"Slot {fired.slot.number} of {fired.module.label} {fired.tile} recorded events, but "
            "the configuration leaves it unused. The configuration is not the one that ran, so "
            "trust no event's name. Give the right one with --design or --slots.",
        )


def address_rows(profile: Profile) -> list[AddressRow]:
    """Event-PC cycles by address, most first. Calls and returns are reported as functions."""
    rows = [
        row
        for pcs in profile.pc_traces
        for bit, slot in enumerate(pcs.slots)
        if slot.event not in _CALL_EVENTS
        for row in _addresses(pcs, bit, slot, profile)
    ]
    return sorted(rows, key=lambda row: -row.cycles)


def _addresses(pcs: PcTrace, bit: int, slot: Slot, profile: Profile) -> Iterator[AddressRow]:
    program = profile.design.programs.get(pcs.tile) if profile.design else None
    cycles = _cycles_by_address(pcs, bit)
    for pc in np.flatnonzero(cycles).tolist():
        symbol = program and program.symbol_at(pc)
        name = symbol.name if symbol else None
        yield AddressRow(pcs.tile, pc, name, slot, int(cycles[pc]), pcs.launch, pcs.pass_index)


def _cycles_by_address(pcs: PcTrace, bit: int) -> Cycles:
    cycles = np.zeros(int(pcs.pc.max(initial=0)) + 1, np.int64)
    for first in range(0, len(pcs.pc), BLOCK_RUNS):
        asserted = first + (pcs.mask[first : first + BLOCK_RUNS] & 1 << bit).nonzero()[0]
        np.add.at(cycles, pcs.pc[asserted], pcs.count[asserted].astype(np.int64))
    return cycles


def traced_tiles(traces: Sequence[Trace]) -> list[TileRow]:
    """Each tile's cycles and shares, over all launches of the pass that traced most of them."""
    passes = defaultdict(list)
    for launches in by_unit(traces):
        passes[launches[0].tile, launches[0].pass_index].append(launches)
    best: dict[Tile, TileRow] = {}
    for (tile, _), own in passes.items():
        row = _tile_row(tile, own)
        if tile not in best or len(row.shares) > len(best[tile].shares):
            best[tile] = row
    return list(best.values())


def _tile_row(tile: Tile, units: Sequence[Sequence[Trace]]) -> TileRow:
    """`units` is as `by_unit` gives them. An event that two traced counts once in each launch."""
    asserted: Counter[str] = Counter()
    counted: dict[str, set[int]] = defaultdict(set)
    covered: dict[int, tuple[bool, int]] = {}
    for traces in units:
        masks = _share_masks(traces[0])
        for trace in traces:
            # The unit that saw the core's events sets the launch's length.
            length = (bool(masks), trace.cycles)
            covered[trace.launch] = max(covered.get(trace.launch, length), length)
        runs = {trace.launch: trace.runs for trace in traces[::-1]} if masks else {}
        by_launches: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for key in masks:
            if new := tuple(filterfalse(counted[key].__contains__, runs)):
                counted[key].update(new)
                by_launches[new].append(key)
        for new, keys in by_launches.items():
            totals = EventRuns.total_cycles(map(runs.__getitem__, new), [masks[k] for k in keys])
            asserted.update(dict(zip(keys, totals, strict=True)))
    cycles = sum(length for _, length in covered.values())
    shares = {key: asserted[key] / cycles for key in SHARE_EVENTS if key in asserted and cycles}
    return TileRow(tile, cycles=cycles, shares=shares)


def _share_masks(trace: Trace) -> dict[str, int]:
    masks = {key: mask for key, event in SHARE_EVENTS.items() if (mask := trace.mask_of(event))}
    if masks.keys() >= STALL_EVENTS.keys():
        masks.setdefault("stall", trace.mask_of(*STALL_EVENTS.values()))
    return masks
