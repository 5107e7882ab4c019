"""The rows of one launch on the timeline: one for each function, and for each traced event."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from aieprof.analysis.calls import REGION, Launches
from aieprof.analysis.rows import SHARE_EVENTS
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.core_traces import core_trace
from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import Dataflow
from aieprof.profile.cut_calls import cut_regions
from aieprof.profile.event_runs import Cycles, EventRuns
from aieprof.profile.traces import Calls, CutCall, Function, Slot, Trace

_CALL_WEIGHT = 8
"""Calls say more than events do, so a function's row may be this many times longer."""
_KINDS = {event: key for key, event in SHARE_EVENTS.items()}
_CALL_EVENTS = ("INSTR_CALL", "INSTR_EVENT_0")
_ORDER = ("wrapper", "function", *SHARE_EVENTS)
_NO_CYCLES: Cycles = np.empty(0, np.int64)


@dataclass(frozen=True)
class Row:
    title: str
    kind: str
    size: int
    cycles: int
    batches: Callable[[], Iterable[tuple[Cycles, Cycles]]]
    within: Callable[[Cycles], Cycles]
    """The cycles covered between each edge and the next."""
    trace: Trace | None
    """What recorded it, and so says when nothing was recorded."""
    minor: bool = False
    """Hidden at first: it is empty, or start-up code."""
    cut: Sequence[CutCall] = ()
    """In order, and none within another. `size` and `cycles` leave them out."""

    @property
    def weight(self) -> int:
        return _CALL_WEIGHT if self.kind == "function" else 1


def rows_by_tile(
    traces: Sequence[Trace], calls: Sequence[Calls], flow: Dataflow | None
) -> dict[Tile, list[Row]]:
    cut: dict[Tile, dict[Function, list[CutCall]]] = defaultdict(lambda: defaultdict(list))
    for tile, some in (
        *((each.tile, each.cut) for each in calls),
        *((trace.tile, cut_regions(trace, REGION)) for trace in traces),
    ):
        for call in some:
            cut[tile][call.function].append(call)
    rows: dict[Tile, list[Row]] = defaultdict(list)
    of_calls = {trace.tile: trace for trace in traces if trace.mask_of(*_CALL_EVENTS)}
    launches = Launches(traces)
    for each in calls:
        for function, chosen in _calls_by_function(each, launches, flow):
            spans = each.start[chosen], each.end[chosen]
            own_cut = cut[each.tile].pop(function, [])
            rows[each.tile].append(_call_row(function, spans, own_cut, of_calls.get(each.tile)))
    for tile, rest in cut.items():
        for function, own_cut in rest.items():
            none = _NO_CYCLES, _NO_CYCLES
            rows[tile].append(_call_row(function, none, own_cut, of_calls.get(tile)))
    called = set(rows)
    for trace in traces:
        rows[trace.tile] += _event_rows(trace, named=trace.tile in called)
    ranks = {kind: rank for rank, kind in enumerate(_ORDER)}
    return {
        tile: sorted(rows[tile], key=lambda row: ranks.get(row.kind, len(ranks)))
        for tile in sorted(rows)
    }


def _calls_by_function(
    calls: Calls, launches: Launches, flow: Dataflow | None
) -> Iterator[tuple[Function, Cycles | slice]]:
    """The indices of each function's calls. Marked regions go by kernel, if a core has several."""
    if calls.functions == (REGION,) and flow and len(flow.design.kernels_at(calls.tile)) > 1:
        unnamed = np.ones(len(calls), np.bool_)
        for kernel, chosen in core_trace(calls, launches, flow).kernels.items():
            unnamed[chosen] = False
            yield Function(kernel), chosen
        if unnamed.any():
            yield REGION, np.flatnonzero(unnamed)
        return
    if len(calls.functions) == 1 and len(calls):
        yield calls.functions[0], slice(None)
        return
    for index, function in enumerate(calls.functions):
        if len(chosen := np.flatnonzero(calls.function == index)):
            yield function, chosen


def _call_row(
    function: Function, spans: tuple[Cycles, Cycles], cut: Iterable[CutCall], trace: Trace | None
) -> Row:
    starts, ends = spans
    outermost = np.ones(len(starts), np.bool_)
    outermost[1:] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    if not outermost.all():
        starts, ends = starts[outermost], ends[outermost]
    outermost_cut: list[CutCall] = []
    for call in sorted(cut, key=lambda call: (call.start, -call.end)):
        if not outermost_cut or call.start >= outermost_cut[-1].end:
            outermost_cut.append(call)
    wrapper = is_wrapper(function.name)
    return Row(
        function.name,
        "wrapper" if wrapper else "function",
        len(starts),
        int(ends.sum() - starts.sum()),
        partial(list, [(starts, ends)]),
        partial(_spans_within, starts, ends),
        trace,
        minor=wrapper and function.name != "main",
        cut=outermost_cut,
    )


def _event_rows(trace: Trace, *, named: bool) -> Iterator[Row]:
    """`named` says that the tile has rows of functions, which show its calls better."""
    sizes, cycles = trace.runs.slot_spans(), trace.runs.slot_cycles()
    for bit, slot in enumerate(trace.slots):
        if slot.event == "NONE" and not sizes[bit]:
            continue
        unknown_memory = slot.event is None and trace.module is Module.MEMORY
        yield Row(
            f"memory {slot.label}" if unknown_memory else slot.label,
            _kind(slot),
            sizes[bit],
            cycles[bit],
            partial(trace.runs.span_batches, bit),
            partial(_runs_within, trace.runs, bit),
            trace,
            minor=not sizes[bit] or (named and slot.event in ("INSTR_CALL", "INSTR_RETURN")),
        )


def _runs_within(runs: EventRuns, bit: int, edges: Cycles) -> Cycles:
    covered: Cycles = runs.cycles_within([1 << bit], edges[:-1], edges[1:])[0]
    return covered


def _spans_within(starts: Cycles, ends: Cycles, edges: Cycles) -> Cycles:
    """The spans are in order, and do not overlap."""
    last = np.maximum(starts.searchsorted(edges) - 1, 0)
    through_last = np.cumsum(ends - starts)[last]
    return np.diff(through_last - (ends[last] - np.clip(edges, starts[last], ends[last])))


def _kind(slot: Slot) -> str:
    event = slot.event or ""
    if event in _KINDS and not slot.unmasked:
        return _KINDS[event]
    if any(word in event for word in ("STALLED", "BACKPRESSURE", "STARVATION")):
        return "blocked"
    return "transfer" if event.startswith(("PORT_RUNNING", "DMA_", "NOC0_DMA_")) else "event"
