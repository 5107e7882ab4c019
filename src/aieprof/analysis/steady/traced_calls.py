"""The steady calls of one traced core: which kernel each belongs to, and what it takes."""

from collections.abc import Collection, Sequence

import numpy as np

from aieprof.analysis.calls import REGION
from aieprof.analysis.rows import SHARE_EVENTS, STALL_EVENTS
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.call_times import WAIT_KEYS, CallTime, CoreCalls, inner_waits
from aieprof.analysis.steady.iterations import IterationCalls
from aieprof.design.core_loops import Verb
from aieprof.design.dataflow import Dataflow
from aieprof.profile.runs import Cycles
from aieprof.profile.traces import Calls, Trace

_STALLS = {**STALL_EVENTS, "stall": SHARE_EVENTS["stall"]}
_MOST_CALLS = 1024
"""More would take time, and hardly move a mean."""
_EXPLAINED = 0.25
"""Telling regions apart must leave at most this share of the variance of their lengths."""


def traced_calls(
    calls: Calls, iterations: IterationCalls | None, traces: Sequence[Trace], flow: Dataflow | None
) -> CoreCalls:
    """The mean times of the calls in the steady window or, without iterations, of all calls."""
    members = _calls_of_kernels(calls, traces, flow) if flow else {}
    if members:
        every = np.unique(np.concatenate(list(members.values())))
    else:
        every = iterations.outermost() if iterations else _outermost(calls)
    steady = _in_window(calls, every, iterations)
    stalls = _Stalls(traces)
    kernels = {}
    for name, own in members.items():
        chosen = np.intersect1d(own, steady, assume_unique=True)
        waits = inner_waits(flow, name) if flow else set()
        kernels[name] = stalls.call_time(calls, chosen if len(chosen) else own[:_MOST_CALLS], waits)
    if not len(steady):
        return CoreCalls(kernels)
    lengths = (calls.end - calls.start)[steady]
    busiest = calls.functions[int(np.bincount(calls.function[steady], lengths).argmax())]
    only = list(kernels.values()) if len(kernels) == 1 else []
    return CoreCalls(
        kernels,
        None if busiest == REGION or busiest.name.startswith("0x") else busiest.name,
        only[0] if only else stalls.call_time(calls, steady, set()),
        stalls.between(calls, steady),
        marked=busiest == REGION,
    )


def _outermost(calls: Calls) -> Cycles:
    users = np.array([not is_wrapper(each.name) for each in calls.functions])[calls.function]
    return np.flatnonzero(users & ~(users[calls.parent] & (calls.parent >= 0)))


def _in_window(calls: Calls, chosen: Cycles, iterations: IterationCalls | None) -> Cycles:
    """Those that start in the longest steady stretch, up to a limit of whole iterations."""
    if iterations is None:
        return chosen[:_MOST_CALLS]
    start, end = iterations.window()[0]
    first, stop = np.searchsorted(calls.start[chosen], [start, end])
    most = max(_MOST_CALLS // iterations.per_iteration, 1) * iterations.per_iteration
    return chosen[first:stop][:most] if stop - first > 1 else chosen[:most]


def _calls_of_kernels(calls: Calls, traces: Sequence[Trace], flow: Dataflow) -> dict[str, Cycles]:
    """By kernel, the indices of its calls. A kernel that cannot be told apart is absent."""
    kernels = flow.design.kernels_at(calls.tile)
    if calls.functions == (REGION,):
        if len(kernels) == 1:
            return {kernels[0].name: np.arange(len(calls))}
        loop = flow.core_loops.get(calls.tile)
        order = loop.names(Verb.CALL) if loop else []
        return _regions_of_kernels(calls, order, all(trace.aligned for trace in traces))
    found = {}
    for kernel in kernels:
        functions = [i for i, each in enumerate(calls.functions) if kernel.calls(each.name)]
        if len(own := np.flatnonzero(np.isin(calls.function, functions))):
            found[kernel.name] = own
    return found


def _regions_of_kernels(calls: Calls, order: Sequence[str], from_start: bool) -> dict[str, Cycles]:
    """Markers carry no name. Regions take the loop's order, from where that fits their lengths."""
    names = list(dict.fromkeys(order))
    if len(names) <= 1:
        return dict.fromkeys(names, np.arange(len(calls)))
    lengths = (calls.end - calls.start)[:_MOST_CALLS].astype(np.float64)
    pattern = np.array([names.index(name) for name in order])
    fits = []
    for shift in range(1 if from_start else len(order)):
        owner = pattern[(np.arange(len(lengths)) + shift) % len(order)]
        groups = [np.flatnonzero(owner == index) for index in range(len(names))]
        if all(map(len, groups)):
            unexplained = sum(lengths[group].var() * len(group) for group in groups)
            if unexplained < _EXPLAINED * lengths.var() * len(lengths):
                fits.append(groups)
    return dict(zip(names, fits[0], strict=True)) if len(fits) == 1 else {}


class _Stalls:
    """The stalls that were traced on one core in one launch."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = {
            key: trace
            for trace in reversed(traces)
            for key, event in _STALLS.items()
            if trace.mask_of(event)
        }

    def call_time(self, calls: Calls, chosen: Cycles, waits: set[str]) -> CallTime:
        """The mean of the chosen calls, inside which the core can wait in these ways."""
        starts, ends, traced = calls.start[chosen], calls.end[chosen], self._traces.keys()
        cycles = float((ends - starts).mean())
        if not (waits <= traced or "stall" in traced):
            return CallTime("trace", cycles, None)
        stalled = float(self._cycles(traced, starts, ends).mean())
        memory = None
        if "memory_stall" in traced and not waits <= traced:
            memory = float(self._cycles(["memory_stall"], starts, ends).mean())
        elif waits <= traced and traced & {"memory_stall", "stall"}:
            memory = stalled - float(self._cycles(WAIT_KEYS.values(), starts, ends).mean())
        return CallTime("trace", cycles, cycles - stalled, memory)

    def between(self, calls: Calls, chosen: Cycles) -> float | None:
        """The mean cycles from one call to the next, less the waits. None if those are unknown."""
        key = "lock_stall" if "lock_stall" in self._traces else "stall"
        trace = self._traces.get(key)
        starts, ends = calls.end[chosen[:-1]], calls.start[chosen[1:]]
        if trace is None or not len(starts):
            return None
        whole = ends >= starts
        for first, last in trace.gaps:
            whole &= (ends < first) | (starts > last)
        slot = trace.mask_of(_STALLS[key]).bit_length() - 1
        begun, ended = trace.runs.window(int(starts[0]), int(ends[-1])).spans(slot)
        # On hardware every lock operation stalls for one cycle, even if the lock is free.
        unavoidable = begun[ended - begun == 1]
        waited = self._cycles([key], starts, ends)
        waited -= np.searchsorted(unavoidable, ends) - np.searchsorted(unavoidable, starts)
        return float((ends - starts - waited)[whole].mean()) if whole.any() else None

    def _cycles(self, keys: Collection[str], starts: Cycles, ends: Cycles) -> Cycles:
        """For each span, the cycles with any of these stalls that was traced."""
        masks: dict[Trace, int] = {}
        for key in self._traces.keys() & ({"stall"} if "stall" in keys else keys):
            trace = self._traces[key]
            masks[trace] = masks.get(trace, 0) | trace.mask_of(_STALLS[key])
        total = np.zeros(len(starts), np.int64)
        for trace, mask in masks.items():
            runs = trace.runs.window(int(starts.min()), int(ends.max()))
            total += runs.cycles_within([mask], starts, ends)[0]
        return total
