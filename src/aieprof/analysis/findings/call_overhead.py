"""Cores that spend much of their time in the code around their calls."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, Finding
from aieprof.analysis.findings.diagnosis import Diagnosis, busiest_first
from aieprof.analysis.findings.wording import others
from aieprof.analysis.steady.call_times import MOST_CALL_OVERHEAD
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.thresholds import OUTSIDE_CALLS
from aieprof.analysis.verdict.wording import of_time, title
from aieprof.notices import listed


def call_overhead(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`call-overhead` or, if marked calls have too much work between them, `unmarked-code`."""
    cores = diagnosis.steady.cores.values()
    costly = busiest_first(
        c for c in cores if _overhead(c) >= OUTSIDE_CALLS and diagnosis.limits(c)
    )
    # Larger buffers would serve every core of the graph.
    saving = {core.tile: core.between_calls for core in cores}
    if not diagnosis.worthwhile({core.tile: saving[core.tile] for core in costly}):
        return
    core = costly[0]
    between, inside = _cycles(core)
    if core.calls.marked and between > MOST_CALL_OVERHEAD:
        yield _unmarked_code(diagnosis, core, diagnosis.gain(saving))
        return
    advice = (
        "Taking locks and calling cost the same for any size, so handle larger buffers in fewer "
        "calls."
    )
    if core.calls.marked:
        advice += " Any code outside event0() and event1() counts here too."
    yield Finding(
        "call-overhead",
        core.subject,
        f"{title(core)} works for {between:,.0f} cycles between calls of {inside:,.0f}, which is "
        f"{_overhead(core):.0%} of its work{others(len(costly) - 1)}.",
        (
            Evidence("between calls, not stalled", between, "cycles", core.tile),
            Evidence("in a call, not stalled", inside, "cycles", core.tile),
        ),
        advice,
        diagnosis.gain(saving),
    )


def _unmarked_code(diagnosis: Diagnosis, core: CoreLoad, gain: float) -> Finding:
    steady, outside = diagnosis.steady, core.between_calls
    loop = steady.flow.core_loops.get(core.tile) if steady.flow else None
    message = (
        f"{title(core)} runs outside event0() and event1() for {outside:.0%} {of_time(steady)}."
    )
    advice = "Mark the rest of its code too, to see which part is slow."
    if loop and loop.inline_loops:
        trips = sum(each.trips or 0 for each in loop.inline_loops)
        message += " Its code in the MLIR has a loop of its own"
        if trips and steady.flow and steady.period:
            cycles = outside * steady.period.cycles * loop.iterations
            message += f", with {trips:,} trips of about {cycles / trips:,.0f} cycles each"
        message += "."
        advice = (
            "Such a loop is scalar. Call a vector kernel for it, such as one that clears a tile."
        )
    elif core.parts and (unmarked := [name for name in core.kernels if name not in core.parts]):
        message += f" No markers were seen in {listed(unmarked)}."
    evidence = (Evidence("working between calls", outside, "fraction", core.tile),)
    return Finding("unmarked-code", core.subject, message, evidence, advice, gain)


def _cycles(core: CoreLoad) -> tuple[float, float]:
    """The work between two calls and in one; zeros if either is unknown."""
    between, call = core.calls.between, core.calls.typical
    return (between, call.work) if between and call and call.work else (0, 0)


def _overhead(core: CoreLoad) -> float:
    between, inside = _cycles(core)
    return between / (between + inside or 1)
