"""`compute` and `memory-conflict`: a core that hardly ever waits for another."""

from collections.abc import Iterator

from aieprof.analysis.calls import REGION
from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import COSTLY_CONFLICTS, HELD_BACK, OUTSIDE_CALLS, SATURATED, TIE
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.banks import shared_banks
from aieprof.notices import listed


def has_costly_conflicts(core: CoreLoad) -> bool:
    """Whether measured memory stalls take `COSTLY_CONFLICTS` of the core's load."""
    return core.memory is not None and core.memory >= COSTLY_CONFLICTS * core.estimate > 0


def unmeasured_conflicts(core: CoreLoad) -> str:
    """A sentence to add if what seems to be work could be bank conflicts; otherwise empty."""
    if core.memory is None and "stall" not in core.waits:
        return " That includes any memory stalls, which were not measured."
    return ""


def busy_core(steady: Steady, core: CoreLoad) -> Verdict:
    """The verdict that this core is the bottleneck."""
    of_time, ties = wording.of_time(steady), _ties(steady, core)
    if has_costly_conflicts(core):
        return _conflict(steady, core, f"loses {core.memory:.0%} {of_time} to memory stalls")
    message = f"{wording.title(core)} sets the pace: it works for {core.estimate:.0%} {of_time}."
    message += _where_it_works(core)
    if sum(core.waits_for.values()) >= HELD_BACK:
        message += f" It waits for {wording.awaited(core)}."
    message += wording.stand_in(core)
    if ties:
        message += f" {wording.sentence(wording.is_or_are(ties))} as busy."
    if core.busy is None:
        message += " Not all its stalls were measured, so some of that time may be waiting."
    else:
        message += unmeasured_conflicts(core)
    return Verdict(
        Limit.COMPUTE,
        core.subject,
        wording.sentence(message),
        tuple(_evidence(steady, core)),
        wording.path_through(steady, *core.kernels),
        _next_step(steady, core, measured=core.busy is not None),
        ties=ties,
    )


def stalled_by_conflicts(steady: Steady) -> Verdict | None:
    """The one core whose stalls, counted without their cause, bank conflicts can all explain."""
    floor = steady.saturation
    suspects = [
        core
        for core in steady.ranked_cores
        if core.memory is None and core.conflicts and core.estimate < floor <= core.at_most
    ]
    if len(suspects) != 1 or suspects[0].at_most < steady.top_load:
        return None
    core = suspects[0]
    stalled = core.at_most - core.estimate
    if stalled < COSTLY_CONFLICTS:
        return busy_core(steady, core)
    loses = f"stalls for {stalled:.0%} {wording.of_time(steady)}"
    return _conflict(
        steady, core, f"{loses}, and bank conflicts are frequent enough to be the cause"
    )


def _where_it_works(core: CoreLoad) -> str:
    """A sentence to add if the subject is only a part of the core's work; otherwise empty."""
    load, outside = core.kernel_load(core.subject), core.between_calls
    if core.calls.marked and outside >= OUTSIDE_CALLS * core.estimate:
        name = core.subject if load else "The marked calls"
        return (
            f" {name} {'takes' if load else 'take'} only {load or core.in_kernels:.0%} of the "
            f"period, and {outside:.0%} goes to code outside event0() and event1()."
        )
    if load and len(core.kernels) > 1:
        return f" {core.subject} takes {load / core.estimate:.0%} of that."
    return ""


def _ties(steady: Steady, core: CoreLoad) -> tuple[str, ...]:
    others = (each for each in steady.ranked_cores if each is not core)
    return tuple(each.subject for each in others if each.estimate >= core.estimate - TIE)


def _next_step(steady: Steady, core: CoreLoad, *, measured: bool) -> str | None:
    if measured:
        return wording.whatif_command(steady)
    return wording.plan_command(steady, "stalls", core.kernels)


def _conflict(steady: Steady, core: CoreLoad, loses: str) -> Verdict:
    message = f"{wording.title(core)} sets the pace, and {loses}."
    names: tuple[str, ...] = ()
    if banks := shared_banks(steady.flow.design, core.tile) if steady.flow else []:
        memory, bank, names, count = banks[0]
        message += f" {count} buffers of {listed(names)} share bank {bank} of tile {memory}."
    return Verdict(
        Limit.MEMORY_CONFLICT,
        core.subject,
        wording.sentence(message),
        tuple(_evidence(steady, core)),
        tuple(dict.fromkeys((*names, *wording.path_through(steady, *core.kernels)))),
        _next_step(steady, core, measured=core.memory is not None),
        ties=_ties(steady, core),
    )


def _evidence(steady: Steady, core: CoreLoad) -> Iterator[Evidence]:
    calls = core.calls
    if call := calls.kernels.get(core.subject):
        yield Evidence(f"mean call of {core.subject}", call.cycles, "cycles", core.tile)
    elif calls.typical:
        name = REGION.name if calls.marked else calls.function or "its kernel"
        yield Evidence(f"mean call of {name}", calls.typical.cycles, "cycles", core.tile)
    if core.busy is None or not core.waits:
        yield Evidence(
            "in its kernels and their calling code", core.estimate, "fraction", core.tile
        )
    else:
        name = "stalled" if "stall" in core.waits else "waiting for locks, streams and cascades"
        yield Evidence(name, sum(core.waits.values()), "fraction", core.tile)
    if len(core.parts) > 1 or (calls.marked and core.in_kernels < SATURATED * core.estimate):
        for name in core.parts:
            yield Evidence(f"in {name}", core.kernel_load(name) or 0, "fraction", core.tile)
        if calls.between:
            yield Evidence("working between calls", core.between_calls, "fraction", core.tile)
    if core.memory:
        yield Evidence("memory stalls", core.memory, "fraction", core.tile)
    if core.conflicts:
        yield Evidence("bank conflicts in its memories", core.conflicts, "fraction", core.tile)
    yield from wording.rivals(steady, core)
