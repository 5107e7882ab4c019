"""Per-function figures from traced calls: lengths, where the cycles go, and the period."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import or_

import numpy as np

from aieprof.analysis.calls import own_part
from aieprof.analysis.period import median_of_sorted, steady_period
from aieprof.analysis.rows import STALL_EVENTS, CallGroup, Distribution, FunctionRow
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.profile.runs import Cycles
from aieprof.profile.traces import Calls, Trace

_STALLS = {**STALL_EVENTS, "stall": "GROUP_CORE_STALL"}
_MOST_GROUPS = 6
_CLEAR_RATIO = 1.2
_OBVIOUS_RATIO = 2
_CLEAR_CYCLES = 10


def traced_functions(cores: Sequence[CoreTrace]) -> list[FunctionRow]:
    return [row for core in cores for row in _rows(core)]


def split_calls(calls: Calls, traces: Sequence[Trace]) -> dict[str, Cycles]:
    """Each call's own cycles by the keys of `FunctionRow.split`; empty if none was traced."""
    parts: dict[str, Cycles] = {}
    vector = None
    for trace in traces:
        stalls = {
            key: mask
            for key, event in _STALLS.items()
            if key not in parts and (mask := trace.mask_of(event))
        }
        # Growing unions count a cycle with two causes once, under the first.
        masks = list(accumulate(stalls.values(), or_))
        vector_mask = trace.mask_of("INSTR_VECTOR") if vector is None else 0
        if not (masks or vector_mask):
            continue
        asked = [*masks, vector_mask] if vector_mask else masks
        within = trace.runs.cycles_within(asked, calls.start, calls.end)
        for key, cycles in zip(stalls, np.diff(within, axis=0, prepend=0), strict=False):
            parts[key] = own_part(calls, cycles)
        if vector_mask:
            vector = own_part(calls, within[-1])
    if not parts and vector is None:
        return {}
    rest = np.maximum(own_part(calls, calls.end - calls.start) - sum(parts.values()), 0)
    if vector is not None:
        # The pipeline reports an instruction and a stall in one cycle, but each takes its own.
        parts = {"vector": np.minimum(vector, rest), **parts}
        rest = rest - parts["vector"]
    return {**parts, "rest": rest}


def _rows(core: CoreTrace) -> Iterator[FunctionRow]:
    calls, traces = core.calls, core.traces
    inclusive = calls.end - calls.start
    own = own_part(calls, inclusive)
    parts = split_calls(calls, traces)
    breaks = [start for trace in traces for start, _ in trace.gaps]
    for index, function in enumerate(calls.functions):
        chosen = np.flatnonzero(calls.function == index)
        if not len(chosen):
            continue
        groups = _groups(core, chosen, own)
        yield FunctionRow(
            tile=calls.tile,
            name=function.name,
            pc=function.pc,
            calls=len(chosen),
            cycles=int(own[chosen].sum()),
            inclusive_cycles=int(inclusive[chosen].sum()),
            own=_distribution(own[chosen]),
            inclusive=_distribution(inclusive[chosen]),
            split=_means(parts, chosen),
            period=steady_period(calls.start[chosen], breaks=breaks),
            groups=tuple(
                CallGroup(
                    len(group),
                    _distribution(own[group]),
                    _means(parts, group),
                    steady_period(calls.start[group], breaks=breaks),
                    kernel,
                )
                for kernel, group in groups
            ),
            traced=True,
            launch=calls.launch,
            pass_index=calls.pass_index,
        )


def _groups(core: CoreTrace, chosen: Cycles, own: Cycles) -> list[tuple[str | None, Cycles]]:
    """Each group's kernel and the indices of its calls, longest calls first."""
    if core.marked and len(core.kernels) > 1:
        return sorted(core.kernels.items(), key=lambda item: -own[item[1]].mean())
    kernel = next(iter(core.kernels), None) if core.marked else None
    return [(kernel, chosen[members]) for members in _by_length(own[chosen])]


def _distribution(cycles: Cycles) -> Distribution:
    ordered = np.sort(cycles)
    return Distribution(
        min=int(ordered[0]),
        mean=int(ordered.sum()) / len(ordered),
        max=int(ordered[-1]),
        median=median_of_sorted(ordered),
        stdev=float(ordered.std()),
    )


def _means(parts: Mapping[str, Cycles], chosen: Cycles) -> dict[str, float]:
    return {key: int(cycles[chosen].sum()) / len(chosen) for key, cycles in parts.items()}


def _by_length(cycles: Cycles) -> list[Cycles]:
    """Indices of the calls in each group, longest first; none unless lengths clearly differ."""
    ordered = np.sort(cycles)
    jumps = 1 + np.flatnonzero(
        (ordered[1:] > _CLEAR_RATIO * ordered[:-1]) & (np.diff(ordered) >= _CLEAR_CYCLES)
    )
    clusters = np.split(ordered, jumps)
    floors = [upper[0] for lower, upper in pairwise(clusters) if _apart(lower, upper)]
    if not 0 < len(floors) < _MOST_GROUPS:
        return []
    group = np.searchsorted(floors, cycles, "right")
    return [np.flatnonzero(group == index) for index in range(len(floors), -1, -1)]


def _apart(lower: Cycles, upper: Cycles) -> bool:
    if upper[0] >= _OBVIOUS_RATIO * lower[-1]:
        return True
    widest = max(lower[-1] - lower[0], upper[-1] - upper[0])
    return bool(min(len(lower), len(upper)) > 1 and upper[0] - lower[-1] > widest)
