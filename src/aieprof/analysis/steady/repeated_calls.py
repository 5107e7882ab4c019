"""For cores whose loop is not known: which calls mark the iterations, and their period."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aieprof.analysis.core_batches import stalls_over
from aieprof.analysis.period import pattern_sample, patterns, period_with_pattern
from aieprof.analysis.rows import Period
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.stalls import Stalls
from aieprof.design.dataflow import Dataflow
from aieprof.profile.event_runs import Cycles


class RepeatedCalls(NamedTuple):
    starts: Cycles
    per_iteration: int
    period: Period


def repeated_calls(
    cores: Sequence[CoreTrace], flow: Dataflow | None
) -> dict[CoreTrace, RepeatedCalls]:
    """The calls of each core's kernel or, without a design, of its busiest repeated function."""
    chosen = {core: own for core in cores if (own := _chosen_starts(core, flow))}
    samples = {core: pattern_sample(starts[::step]) for core, (starts, step) in chosen.items()}
    gaps = {core: each[1:] - each[:-1] for core, each in samples.items()}
    # Irregular waits hide a pattern, so it is also sought without them.
    timed = (core for core in chosen if core.marked and core.stalls.shows_lock_waits)
    waits = stalls_over({c: (samples[c][:-1], samples[c][1:]) for c in timed}, Stalls.lock_waits)
    unhindered = dict(zip(waits, patterns([gaps[c] - waits[c] for c in waits]), strict=True))
    found = {}
    for core, pattern in zip(gaps, patterns(list(gaps.values())), strict=True):
        starts, per_iteration = chosen[core]
        breaks = [start for trace in core.traces for start, _ in trace.gaps]
        longest = max(pattern, unhindered.get(core, 1))
        if period := period_with_pattern(starts, per_iteration, longest, breaks):
            found[core] = RepeatedCalls(starts, per_iteration, period)
    return found


def _chosen_starts(core: CoreTrace, flow: Dataflow | None) -> tuple[Cycles, int] | None:
    """The starts of the chosen function's calls, and how many of them an iteration has."""
    calls = core.calls
    kernels = flow.design.kernels_at(calls.tile) if flow else ()
    if core.marked:
        return (calls.start, sum(k.repetition for k in kernels) or 1) if len(calls) > 1 else None
    busy = np.bincount(calls.function, calls.end - calls.start)
    counts = np.bincount(calls.function)
    repeated = np.flatnonzero(counts > 1).tolist()
    candidates = [index for index in repeated if not is_wrapper(calls.functions[index].name)]
    if not candidates:
        return None

    def per_iteration(index: int) -> int:
        return sum(k.repetition for k in kernels if k.calls(calls.functions[index].name))

    # Without symbols, `main` and the exit code look like two calls of one function.
    chosen = max(candidates, key=lambda i: (per_iteration(i) > 0, counts[i] > 2, busy[i]))
    if not per_iteration(chosen) and any(map(per_iteration, np.flatnonzero(busy).tolist())):
        return None  # The kernel ran once, and what repeats is only a part of it.
    return calls.start[calls.function == chosen], per_iteration(chosen) or 1
