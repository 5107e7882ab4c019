"""What the steady calls of each traced core take, and what it does between them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.core_batches import Spans, stalls_over
from aieprof.analysis.kernel_calls import is_kernel_call, outermost
from aieprof.analysis.steady.call_times import WAIT_KEYS, CallTime, CoreCalls, inner_waits
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.iterations import IterationCalls
from aieprof.analysis.steady.stalls import Stalls
from aieprof.design.dataflow import Dataflow
from aieprof.profile.event_runs import Cycles

_MOST_CALLS = 1024
"""More would take time, and hardly move a mean."""


class _Chosen(NamedTuple):
    """Indices of one core's calls."""

    every: Cycles
    """Those of its kernels."""
    steady: Cycles
    with_next: Cycles
    """The steady ones, and the one after them."""
    kernels: Mapping[str, Cycles]
    """Each kernel's steady calls or, if it has none, its first."""
    timed: Cycles
    """All of `steady` and `kernels`, in order."""


def traced_calls(
    cores: Mapping[CoreTrace, IterationCalls | None], flow: Dataflow | None
) -> dict[CoreTrace, CoreCalls]:
    """The mean times of the calls in the steady window or, without iterations, of all calls."""
    chosen = {core: own for core, each in cores.items() if (own := _choose(core, each))}
    timed: dict[CoreTrace, Spans] = {
        core: (core.calls.start[own.timed], core.calls.end[own.timed])
        for core, own in chosen.items()
    }
    cycles = stalls_over(timed, _cycles_of_calls)
    between = _between({core: own.with_next for core, own in chosen.items()})
    between |= _between(
        {core: own.every[:_MOST_CALLS] for core, own in chosen.items() if core not in between}
    )
    return {
        core: _core_calls(core, chosen[core], cycles[core], between.get(core), flow)
        if core in chosen
        else CoreCalls()
        for core in cores
    }


def _choose(core: CoreTrace, iterations: IterationCalls | None) -> _Chosen | None:
    calls = core.calls
    if core.kernels:
        every = np.unique(np.concatenate(list(core.kernels.values())))
    else:
        every = iterations.outermost() if iterations else outermost(calls, is_kernel_call(calls))
    window = _in_window(calls.start[every], iterations)
    timed = steady = every[window]
    if not len(steady):
        return None
    kernels = {}
    for name, own in core.kernels.items():
        kernels[name] = np.intersect1d(own, steady, assume_unique=True)
        if not len(kernels[name]):
            kernels[name] = own[:_MOST_CALLS]
            timed = np.union1d(timed, kernels[name])
    return _Chosen(every, steady, every[window.start : window.stop + 1], kernels, timed)


def _in_window(starts: Cycles, iterations: IterationCalls | None) -> slice:
    """The calls that start in the longest steady stretch, up to a limit of whole iterations."""
    if iterations is None:
        return slice(0, _MOST_CALLS)
    first, stop = starts.searchsorted(iterations.window[0]).tolist()
    repeat = iterations.per_iteration * iterations.period.pattern
    return slice(first, min(stop, first + max(_MOST_CALLS // repeat, 1) * repeat))


def _cycles_of_calls(stalls: Stalls, starts: Cycles, ends: Cycles) -> Cycles:
    """Rows: each call's length, and its cycles with any stall, a memory stall and a wait."""
    kinds = [stalls.kinds, ["memory_stall"], WAIT_KEYS.values()]
    return np.vstack([ends - starts, stalls.cycles_by_kinds(kinds, starts, ends)])


def _core_calls(
    core: CoreTrace, chosen: _Chosen, cycles: Cycles, between: float | None, flow: Dataflow | None
) -> CoreCalls:
    """`cycles` is as `_cycles_of_calls` gives it for `chosen.timed`."""

    def of(calls: Cycles) -> Cycles:
        return cycles if calls is chosen.timed else cycles[:, chosen.timed.searchsorted(calls)]

    kernels = {
        name: _call_time(core, of(own), inner_waits(flow, name) if flow else set())
        for name, own in chosen.kernels.items()
    }
    steady = of(chosen.steady)
    totals = np.bincount(core.calls.function[chosen.steady], steady[0])
    busiest = core.calls.functions[totals.argmax()]
    return CoreCalls(
        kernels,
        None if core.marked or busiest.name.startswith("0x") else busiest.name,
        next(iter(kernels.values())) if len(kernels) == 1 else _call_time(core, steady, set()),
        between,
        core.marked,
    )


def _call_time(core: CoreTrace, of_calls: Cycles, waits: set[str]) -> CallTime:
    """The mean of some calls, inside which the core can wait in these ways."""
    cycles, stalled, in_memory, waited = (of_calls.sum(axis=1) / of_calls.shape[1]).tolist()
    traced = core.stalls.kinds
    if not (waits <= traced or "stall" in traced):
        return CallTime("trace", cycles, None)
    memory = None
    if "memory_stall" in traced and not waits <= traced:
        memory = in_memory
    elif waits <= traced and traced & {"memory_stall", "stall"}:
        memory = stalled - waited
    return CallTime("trace", cycles, cycles - stalled, memory)


def _between(chosen: Mapping[CoreTrace, Cycles]) -> dict[CoreTrace, float]:
    """The mean work from each of these calls to the next, where the waits there are known."""
    gaps: dict[CoreTrace, Spans] = {
        core: (core.calls.end[own[:-1]], core.calls.start[own[1:]])
        for core, own in chosen.items()
        if core.stalls.shows_lock_waits
    }
    return {
        core: mean
        for core, work in stalls_over(gaps, Stalls.work_between).items()
        if (mean := _mean_work(core, chosen[core][1:], work)) is not None
    }


def _mean_work(core: CoreTrace, following: Cycles, work: NDArray[np.float64]) -> float | None:
    known = work[is_known := ~np.isnan(work)]
    if not len(known):
        return None
    if core.places is None:
        return float(known.sum() / len(known))
    # Each place in the loop counts once, however many of its gaps were lost.
    places = core.places.numbers[following[is_known]] % len(core.places.marked)
    counts, sums = np.bincount(places), np.bincount(places, known)
    return float((sums[counts > 0] / counts[counts > 0]).mean())
