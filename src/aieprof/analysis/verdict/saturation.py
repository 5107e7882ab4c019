"""The rules that look for the bottleneck: a core, a link or a critical cycle that is never idle."""

from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import DOMINANT, FULL, NEARLY_SATURATED, SATURATED
from aieprof.analysis.verdict.buffering import has_little_room, stages_in_turn
from aieprof.analysis.verdict.busy_core import busy_core, stalled_by_conflicts
from aieprof.analysis.verdict.busy_link import busy_link, saturated_stream

if TYPE_CHECKING:
    from aieprof.analysis.steady.critical_cycle import CriticalCycle

_CYCLE_HANDICAP = 0.02
"""A critical cycle's load is an estimate, so it must beat a measured one clearly."""


def saturated(steady: Steady) -> Verdict | None:
    """The core, link or critical cycle with the highest load, if that is `SATURATED`."""
    return _highest_load(steady, SATURATED) or _always_in_its_kernel(steady)


def saturated_unseen(steady: Steady) -> Verdict | None:
    """What would be saturated but for stalls of unknown cause, or for warm-up and drain."""
    if verdict := stalled_by_conflicts(steady):
        return verdict
    # In a whole run every load is too low alike, but a low one convinces only if all are known.
    cores_known = not steady.unobserved and len(steady.ranked_cores) == len(steady.cores)
    if steady.whole_run and cores_known and steady.links and steady.all_links_known:
        return nearly_saturated(steady, 1 - steady.warmup_share)
    return None


def nearly_saturated(steady: Steady, least: float = NEARLY_SATURATED) -> Verdict | None:
    """The highest load, unless the rest of the period may hide a busier core or a wait for room."""
    verdict = _highest_load(steady, least)
    if verdict is None or verdict.kind is not Limit.COMPUTE or not steady.ranked_cores:
        return verdict
    load = steady.ranked_cores[0].estimate
    hidden = any(core.busy is None and core.at_most > load for core in steady.cores.values())
    spare = load < min(DOMINANT, 1 - steady.warmup_share / 2)
    return None if hidden or (spare and has_little_room(steady)) else verdict


def _highest_load(steady: Steady, least: float) -> Verdict | None:
    core, link = next(iter(steady.ranked_cores), None), next(iter(steady.ranked_links), None)
    core_load, link_load = core.estimate if core else 0, link.occupied if link else 0
    highest = max(core_load, link_load)
    cycle = steady.critical_cycle if highest < FULL else None
    if cycle and not _has_dominant_stage(steady, cycle):
        load = min(cycle.load, 1) - _CYCLE_HANDICAP
        if load > highest and load >= least:
            return stages_in_turn(steady, cycle)
    if core and core_load >= max(link_load, least):
        stream = saturated_stream(steady, core)
        return busy_link(steady, stream) if stream else busy_core(steady, core)
    return busy_link(steady, link) if link and link_load >= least else None


def _has_dominant_stage(steady: Steady, cycle: "CriticalCycle") -> bool:
    """Whether one stage is so busy that it has to get faster itself."""
    cores = [c.estimate for c in steady.ranked_cores[:1] if cycle.stages.keys() & set(c.kernels)]
    links = [link.busy or 0 for link in steady.ranked_links[:1] if link.name in cycle.stages]
    return max((*cores, *links), default=0) >= DOMINANT


def _always_in_its_kernel(steady: Steady) -> Verdict | None:
    """The one core that never leaves its kernel, though its waits were not all measured.

    A core that waits inside its kernel looks the same, so the graph must not show that it can.
    """
    suspects = [c for c in steady.cores.values() if c.busy is None and c.at_most >= SATURATED]
    if len(suspects) != 1:
        return None
    core, flow = suspects[0], steady.flow
    # An MLIR core takes its locks between calls.
    if flow and flow.ends_at(core.tile) and not flow.core_loops:
        return None
    if flow and core.tile in flow.core_loops and "lock_stall" not in core.waits:
        loop = flow.core_loops[core.tile]
        if loop.inline_loops or len(core.parts) < len(core.kernels):
            return None
    # Marked regions come from mlir-aie, whose kernels seldom use streams. Those of Vitis often do.
    usual_waits = core.waits.keys() >= {"lock_stall", "stream_stall"}
    return busy_core(steady, core) if core.calls.marked or usual_waits else None
