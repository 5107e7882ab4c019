"""`decide` and `classify`: the one thing that limits a design. docs/diagnosis.md mirrors the rules.

The first rule that returns a verdict wins, and they run from the most direct evidence to the least.
A victim waits and so has a low load: only the origin of the waiting fills the period.
"""

from collections.abc import Callable

from aieprof.analysis.conclusions import Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.verdict import buffering, outside, remarks, saturation, undecided
from aieprof.analysis.verdict.deadlock import deadlock

RUN_RULES: tuple[Callable[[Figures], Verdict | None], ...] = (
    deadlock,
    undecided.no_finished_call,
    undecided.single_iteration,
)
"""For runs that have no steady state to judge."""

LOAD_RULES: tuple[Callable[[Steady], Verdict | None], ...] = (
    outside.blocked_output,
    saturation.saturated,
    outside.slow_port,
    saturation.saturated_unseen,
    buffering.shallow_stream,
    saturation.nearly_saturated,
    buffering.by_elimination,
    outside.unobserved,
)
"""For a steady state, measured or predicted."""

REMARKS: tuple[Callable[[Figures, Verdict], Verdict], ...] = (
    remarks.hottest_loop,
    remarks.long_pauses,
)
"""Each may add to the verdict that a load rule gave on a measured run."""


def decide(figures: Figures) -> Verdict:
    """The verdict on a measured run."""
    if verdict := next(filter(None, (rule(figures) for rule in RUN_RULES)), None):
        return verdict
    if (verdict := classify(figures.loads)) is None:
        return undecided.undecided(figures)
    for remark in REMARKS:
        verdict = remark(figures, verdict)
    return verdict


def classify(steady: Steady) -> Verdict | None:
    """The limit of a steady state; None if its loads do not show one."""
    return next(filter(None, (rule(steady) for rule in LOAD_RULES)), None)
