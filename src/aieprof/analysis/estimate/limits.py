"""The verdict and findings of an estimate, and the limit that would come next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from aieprof.analysis.conclusions import Basis, Evidence, Finding, Limit, Verdict
from aieprof.analysis.estimate.scenarios import Times, has_period
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import MOSTLY, TIE
from aieprof.analysis.verdict.ddr import DDR
from aieprof.analysis.verdict.decide import classify
from aieprof.analysis.whatif.buffer_sizing import lacking_room
from aieprof.analysis.whatif.build import Model
from aieprof.model.activity import Deadlock
from aieprof.notices import counted, listed

LAUNCH = "launch"
_HIDDEN_LAUNCH = 0.1
"""Of the wall time. A cheaper launch is within the model's own error."""


@dataclass(frozen=True, slots=True)
class NextLimit:
    kind: Limit
    subject: str
    period_cycles: float
    """The period that it allows."""


def steady_verdict(model: Model, steady: Steady, times: Times) -> Verdict:
    """What sets the period or, in a run too short to have one, the launch if that takes longest."""
    verdict = classify(steady) or _by_trying_more_room(model, steady, times)
    launch = model.layout.system.launch_us
    if launch >= MOSTLY * times.wall_us:
        cost = f"takes {launch:,.0f} of the {times.wall_us:,.0f} us that the host sees"
        if has_period(model):
            verdict = replace(verdict, message=f"{verdict.message} But the launch {cost}.")
        else:
            evidence = (Evidence("the array's run", times.run_cycles, "cycles"),)
            verdict = Verdict(Limit.OUTSIDE, LAUNCH, f"The launch {cost}.", evidence)
    elif not has_period(model):
        message = f"The run has one iteration. With more, this would hold. {verdict.message}"
        verdict = replace(verdict, message=message)
    return replace(verdict, basis=Basis.STATIC, next_step=None)


def deadlock_verdict(deadlock: Deadlock, cured: str | None) -> Verdict:
    """`cured` is the connection that must grow to end it, if one does."""
    path = tuple(dict.fromkeys(name for w in deadlock.waits for name in (w.node, w.connection)))
    subject = cured or deadlock.waits[0].connection
    return Verdict(Limit.DEADLOCK, subject, f"It hangs: {deadlock}.", (), path, basis=Basis.STATIC)


def launch_cost(model: Model, times: Times) -> Iterator[Finding]:
    system = model.layout.system
    share = system.launch_us / times.wall_us
    if share < MOSTLY:
        return
    iteration_us = times.period_cycles * model.inputs.periods / system.clock_mhz
    batch = ceil(system.launch_us * (1 / _HIDDEN_LAUNCH - 1) / iteration_us)
    yield Finding(
        "launch-cost",
        LAUNCH,
        f"A launch of {counted(model.spec.iterations, 'iteration')} costs more than the work in "
        f"it: {share:.0%} of the wall time.",
        (
            Evidence("launch", system.launch_us, "us"),
            Evidence("iterations that hide it", batch, "iterations"),
        ),
        f"Give each launch more work: with {batch:,} iterations, it costs a tenth. Or submit "
        "several runs as one run list.",
    )


def next_limit(steady: Steady, verdict: Verdict) -> NextLimit | None:
    """The busiest core, port, stream or DDR that is not the verdict's subject, or as busy as it."""
    loads = sorted(_loads(steady), key=lambda load: -load[0])
    if steady.period is None or not loads:
        return None
    if verdict.subject == DDR:
        loads = [load for load in loads if load[2] != DDR]
    # More buffers, or a cheaper launch, relieve no core and no stream.
    elif verdict.kind is not Limit.BUFFERING and verdict.subject != LAUNCH:
        top, top_kind, _ = loads[0]
        loads = [load for load in loads if load[1] is not top_kind or load[0] < top - TIE]
    if not loads:
        return None
    share, kind, subject = loads[0]
    return NextLimit(kind, subject, min(share, 1) * steady.period.cycles)


def _by_trying_more_room(model: Model, steady: Steady, times: Times) -> Verdict:
    """Where the loads do not show the limit, the model can still try more buffers."""
    message = f"No core or stream is busy for more than {steady.top_load:.0%} of the period."
    if lacking := [setting.name for setting in lacking_room(model, times.period_cycles)]:
        message += f" Stages take turns, for want of room in {listed(lacking)}."
        return Verdict(Limit.BUFFERING, lacking[0], message, ties=tuple(lacking[1:]))
    message += " Stages must run one after another, and more buffers do not help."
    return Verdict(Limit.UNKNOWN, None, message)


def _loads(steady: Steady) -> Iterator[tuple[float, Limit, str]]:
    yield from ((core.estimate, Limit.COMPUTE, core.subject) for core in steady.ranked_cores)
    ports = steady.ddr.ports if steady.ddr else ()
    slowed = {port.link.name: port.total for port in ports if port.slowed}
    for link in steady.ranked_links:
        if link.name in slowed:
            yield slowed[link.name], Limit.OUTSIDE, link.subject
        else:
            yield link.busy or 0, Limit.TRANSFER, link.subject
    if steady.ddr:
        yield steady.ddr.share, Limit.OUTSIDE, DDR
