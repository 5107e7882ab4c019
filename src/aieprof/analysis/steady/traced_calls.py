"""What the steady calls of one traced core take, and what it does between them."""

import numpy as np

from aieprof.analysis.kernel_calls import is_kernel_call, outermost
from aieprof.analysis.steady.call_times import WAIT_KEYS, CallTime, CoreCalls, inner_waits
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.iterations import IterationCalls
from aieprof.design.dataflow import Dataflow
from aieprof.profile.event_runs import Cycles

_MOST_CALLS = 1024
"""More would take time, and hardly move a mean."""


def traced_calls(
    core: CoreTrace, iterations: IterationCalls | None, flow: Dataflow | None
) -> CoreCalls:
    """The mean times of the calls in the steady window or, without iterations, of all calls."""
    calls = core.calls
    if core.kernels:
        every = np.unique(np.concatenate(list(core.kernels.values())))
    else:
        every = iterations.outermost() if iterations else outermost(calls, is_kernel_call(calls))
    window = _in_window(calls.start[every], iterations)
    steady = every[window]
    if not len(steady):
        return CoreCalls()
    kernels = {}
    for name, own in core.kernels.items():
        chosen = np.intersect1d(own, steady, assume_unique=True)
        waits = inner_waits(flow, name) if flow else set()
        kernels[name] = _call_time(core, chosen if len(chosen) else own[:_MOST_CALLS], waits)
    lengths = (calls.end - calls.start)[steady]
    busiest = calls.functions[int(np.bincount(calls.function[steady], lengths).argmax())]
    between = _between(core, every[window.start : window.stop + 1])
    return CoreCalls(
        kernels,
        None if core.marked or busiest.name.startswith("0x") else busiest.name,
        next(iter(kernels.values())) if len(kernels) == 1 else _call_time(core, steady, set()),
        _between(core, every[:_MOST_CALLS]) if between is None else between,
        core.marked,
    )


def _in_window(starts: Cycles, iterations: IterationCalls | None) -> slice:
    """The calls that start in the longest steady stretch, up to a limit of whole iterations."""
    if iterations is None:
        return slice(0, _MOST_CALLS)
    first, stop = np.searchsorted(starts, iterations.window[0]).tolist()
    repeat = iterations.per_iteration * iterations.period.pattern
    return slice(first, min(stop, first + max(_MOST_CALLS // repeat, 1) * repeat))


def _call_time(core: CoreTrace, chosen: Cycles, waits: set[str]) -> CallTime:
    """The mean of the chosen calls, inside which the core can wait in these ways."""
    starts, ends, stalls = core.calls.start[chosen], core.calls.end[chosen], core.stalls
    cycles, traced = float((ends - starts).mean()), stalls.kinds
    if not (waits <= traced or "stall" in traced):
        return CallTime("trace", cycles, None)
    stalled = float(stalls.cycles(traced, starts, ends).mean())
    memory = None
    if "memory_stall" in traced and not waits <= traced:
        memory = float(stalls.cycles(["memory_stall"], starts, ends).mean())
    elif waits <= traced and traced & {"memory_stall", "stall"}:
        memory = stalled - float(stalls.cycles(WAIT_KEYS.values(), starts, ends).mean())
    return CallTime("trace", cycles, cycles - stalled, memory)


def _between(core: CoreTrace, chosen: Cycles) -> float | None:
    """The mean work from each of these calls to the next. None if the waits there are unknown."""
    if not core.stalls.shows_lock_waits:
        return None
    work = core.stalls.work_between(core.calls.end[chosen[:-1]], core.calls.start[chosen[1:]])
    known = ~np.isnan(work)
    if not known.any():
        return None
    # Each place in the loop counts once, however many of its gaps were lost.
    places = np.zeros(len(work), np.int64)
    if core.places:
        places = core.places.numbers[chosen[1:]] % len(core.places.marked)
    counts, sums = np.bincount(places[known]), np.bincount(places[known], work[known])
    return float((sums[counts > 0] / counts[counts > 0]).mean())
