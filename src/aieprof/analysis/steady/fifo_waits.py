"""Which object FIFO a core waits for in its lock stalls, or the fewest that the trace allows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.stalls import Stalls
from aieprof.analysis.steady.window import Stretch
from aieprof.design.core_loops import CoreLoop, Step, Verb
from aieprof.design.dataflow import Channel, Dataflow
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Trace

FifoWaits = dict[tuple[str, ...], float]
"""Shares of the time, each by the names of the connections of which one was waited for."""

_FREE_LOCK_CYCLES = 2
"""A lock that is free stalls the core for no longer."""
_HANDOVER_CYCLES = 32
"""A DMA frees its lock within this time of its last word, even behind a trace's own delay."""
_MOST_WAITS = 2048
"""More would take time, and hardly move a share."""

_Wait = tuple[int, int, tuple[str, ...]]
"""Its cycles, when it ended, and the connections that it may have been for."""


def fifo_waits(
    core: CoreTrace | None, traces: Sequence[Trace], window: Stretch, flow: Dataflow
) -> FifoWaits:
    """Each wait's part of all lock waits in the window. `traces` are those of one core's tile."""
    loop = flow.core_loops[traces[0].tile]
    begun, ended = Stalls(traces).lock_spans(*window)
    if core and core.places:
        waits = list(_waits_before_calls(core, loop, begun, ended))
    else:
        every = tuple(dict.fromkeys(loop.names(Verb.ACQUIRE)))
        long = np.flatnonzero(ended - begun > _FREE_LOCK_CYCLES)[:_MOST_WAITS]
        waits = [(int(ended[i] - begun[i]), int(ended[i]), every) for i in long]
    ends = np.array([end for _, end, _ in waits], np.int64)
    moved = _moved_before(ends, traces, flow)
    cycles: Counter[tuple[str, ...]] = Counter()
    for index, (length, _, names) in enumerate(waits):
        # A wait ends when a transfer does, so a traced channel that stood still was not its cause.
        just_ended = tuple(name for name in names if name in moved and moved[name][index])
        untraced = tuple(name for name in names if name not in moved)
        cycles[just_ended or untraced or names] += length
    return {names: own / cycles.total() for names, own in cycles.most_common()}


def _waits_before_calls(
    core: CoreTrace, loop: CoreLoop, begun: Cycles, ended: Cycles
) -> Iterator[_Wait]:
    """All waiting between two calls, charged to the last lock that kept the core waiting."""
    assert core.places is not None
    calls, steps = core.calls, _lock_steps(loop, core.places.marked)
    firsts, stops = begun.searchsorted(calls.end[:-1]), begun.searchsorted(calls.start[1:])
    whole = ~core.stalls.lost(calls.end[:-1], calls.start[1:])
    for gap in np.flatnonzero(whole & (stops > firsts))[:_MOST_WAITS]:
        own = slice(firsts[gap], stops[gap])
        lengths = ended[own] - begun[own]
        long = np.flatnonzero(lengths > _FREE_LOCK_CYCLES)
        locks = steps[core.places.numbers[gap + 1] % len(steps)]
        names = tuple(dict.fromkeys(step.name for step in locks if step.verb is Verb.ACQUIRE))
        if len(long) and names:
            # On hardware each lock operation stalls, so their order says which one waited.
            if len(lengths) == len(locks) and locks[long[-1]].verb is Verb.ACQUIRE:
                names = (locks[long[-1]].name,)
            yield int(lengths[long].sum()), int(ended[own][long[-1]]), names


def _lock_steps(loop: CoreLoop, marked: Sequence[int]) -> list[list[Step]]:
    """For each marked call, the lock operations since the one before."""
    calls = [index for index, step in enumerate(loop.steps) if step.verb is Verb.CALL]
    places = [calls[index] for index in marked]
    previous = [places[-1] - len(loop.steps), *places[:-1]]
    between = (
        [loop.steps[index] for index in range(first + 1, stop)]
        for first, stop in zip(previous, places, strict=True)
    )
    # Several objects are taken in one operation.
    return [[s for s, _ in groupby(steps) if s.verb is not Verb.CALL] for steps in between]


def _moved_before(times: Cycles, traces: Sequence[Trace], flow: Dataflow) -> dict[str, Cycles]:
    """By traced connection, the words that it moved just before each of these times."""
    moved = {}
    for trace in traces:
        for bit, slot in enumerate(trace.slots):
            end = flow.end_of(Channel(trace.tile, slot.port))
            if end and (slot.event or "").startswith("PORT_RUNNING"):
                within = trace.runs.cycles_within([1 << bit], times - _HANDOVER_CYCLES, times)
                moved[end.connection.name] = within[0]
    return moved
