"""Calls so short that the code around them takes much of a core's time."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, Finding
from aieprof.analysis.findings.diagnosis import Diagnosis, busiest_first
from aieprof.analysis.findings.wording import others
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.verdict.wording import title

_COSTLY = 0.1


def call_overhead(diagnosis: Diagnosis) -> Iterator[Finding]:
    cores = diagnosis.steady.cores.values()
    costly = busiest_first(c for c in cores if _overhead(c) >= _COSTLY and diagnosis.limits(c))
    # Larger buffers would serve every core of the graph.
    saving = {core.tile: _overhead(core) * core.estimate for core in cores}
    if not diagnosis.worthwhile({core.tile: saving[core.tile] for core in costly}):
        return
    core = costly[0]
    between, inside = _cycles(core)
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


def _cycles(core: CoreLoad) -> tuple[float, float]:
    """The work between two calls and in one; zeros if either is unknown."""
    between, call = core.calls.between, core.calls.typical
    return (between, call.work) if between and call and call.work else (0, 0)


def _overhead(core: CoreLoad) -> float:
    between, inside = _cycles(core)
    return between / (between + inside or 1)
