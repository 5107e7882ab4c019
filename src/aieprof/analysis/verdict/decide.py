"""`decide` and `classify`: the one thing that limits a design. docs/diagnosis.md mirrors the rules.

The first rule that returns a verdict wins, and they run from the most direct evidence to the least.
A victim waits and so has a low load: only the origin of the waiting fills the period.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from aieprof.analysis.conclusions import Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.single_pass import missing_profiles
from aieprof.analysis.single_pass import rules as single_pass
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.verdict import buffering, ddr, outside, remarks, saturation, supply, undecided
from aieprof.analysis.verdict.deadlock import deadlock
from aieprof.analysis.verdict.one_call import one_call
from aieprof.analysis.verdict.start_up import unless_start_up

if TYPE_CHECKING:
    from aieprof.analysis.wall.figures import WallTime

_Data = TypeVar("_Data", Figures, Steady)

RUN_RULES: tuple[Callable[[Figures], Verdict | None], ...] = (
    deadlock,
    single_pass.one_or_two_iterations,
    missing_profiles.kernels_hidden_in_main,
    undecided.no_finished_call,
    one_call,
)
"""For runs that have no steady state to judge."""

LOAD_RULES: tuple[Callable[[Steady], Verdict | None], ...] = (
    ddr.full_ddr,
    ddr.slow_access,
    ddr.busy_ddr,
    outside.blocked_output,
    saturation.saturated,
    outside.slow_port,
    saturation.saturated_unseen,
    buffering.shallow_stream,
    saturation.nearly_saturated,
    buffering.by_elimination,
    supply.waiting_core,
    outside.unobserved,
)
"""For a steady state, measured or predicted."""

LAST_RULES: tuple[Callable[[Figures], Verdict | None], ...] = (
    single_pass.few_iterations,
    missing_profiles.ports_alone,
    missing_profiles.build_alone,
)
"""For a simulation whose loads decide nothing, or a build that has none yet."""

REMARKS: tuple[Callable[[Figures, Verdict], Verdict], ...] = (
    unless_start_up,
    remarks.hottest_loop,
    remarks.long_pauses,
)
"""Each may withdraw or add to the verdict that a load rule gave on a measured run."""


def decide(figures: Figures, wall: "WallTime | None" = None) -> Verdict:
    """The verdict on a measured run. It is about the host if nothing in the array was measured."""
    if wall and not figures.profile.has_measurements:
        from aieprof.analysis.wall.verdict import host_verdict

        return host_verdict(wall)
    if verdict := _first(RUN_RULES, figures):
        return verdict
    if (verdict := classify(figures.loads)) is None:
        return _first(LAST_RULES, figures) or undecided.undecided(figures)
    for remark in REMARKS:
        verdict = remark(figures, verdict)
    return verdict


def classify(steady: Steady) -> Verdict | None:
    """The limit of a steady state; None if its loads do not show one."""
    return _first(LOAD_RULES, steady)


def _first(rules: Iterable[Callable[[_Data], Verdict | None]], data: _Data) -> Verdict | None:
    return next(filter(None, (rule(data) for rule in rules)), None)
