"""What the rest of a run's data adds to a verdict on its steady state."""

from dataclasses import replace
from shlex import quote

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.figures import Figures

_LONG_PAUSES = 0.25
"""Of the run. The period then says little of the time that the user waits."""


def long_pauses(figures: Figures, verdict: Verdict) -> Verdict:
    """The verdict, saying so if its period leaves out much of the run."""
    share = figures.pace.paused_share if figures.pace else 0
    if share < _LONG_PAUSES:
        return verdict
    return _adding(verdict, f"This leaves out pauses that take {share:.0%} of the run.")


def hottest_loop(figures: Figures, verdict: Verdict) -> Verdict:
    """A `compute` verdict, with the kernel's hottest loop if an instruction profile shows it."""
    core = next((c for c in figures.loads.cores.values() if c.subject == verdict.subject), None)
    if verdict.kind is not Limit.COMPUTE or core is None or not figures.profile.cores:
        return verdict
    from aieprof.analysis.kernels import measured

    flow = figures.loads.flow
    kernel = flow.kernels.get(core.subject) if flow else None
    function = kernel.function if kernel else core.calls.function
    loop = measured.hottest_loop(figures.profile, core.tile, function)
    if loop is None or function is None:
        return verdict
    next_step = f"aieprof annotate RUN --kernel {quote(function)}"
    return replace(_adding(verdict, loop), next_step=next_step)


def _adding(verdict: Verdict, sentence: str) -> Verdict:
    return replace(verdict, message=f"{verdict.message} {sentence}")
