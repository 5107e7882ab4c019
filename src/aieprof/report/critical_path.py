"""The words and rows of the critical path, which the reports share."""

from collections import defaultdict
from collections.abc import Sequence

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.single_pass.latency import SinglePass
from aieprof.analysis.single_pass.path import PathStep, StepKind
from aieprof.notices import counted
from aieprof.profile.profile import Clock
from aieprof.report.json_rows import Json, place_members
from aieprof.report.text.page import number, percent

HEADER = ("critical path", "kind", "tile", "cycles", "share")
NAME_COLUMNS = (0, 1, 2)


def latency_text(single: SinglePass, clock: Clock | None) -> str:
    over = f", over {single.iterations} iterations" if (single.iterations or 1) > 1 else ""
    return f"{_cycles(single.latency_cycles, clock)}, {single.span}{over}"


def expected_period_text(analysis: Analysis) -> tuple[str, str] | None:
    """The figure, and the sentences that say where it comes from."""
    expected = analysis.expected_period
    if expected is None:
        return None
    return (
        f"{_cycles(expected.cycles, analysis.profile.clock)}, by the TIMING MODEL",
        "That is what it expects with more iterations, and no measurement. Its latency for this "
        f"run is off by {abs(expected.latency_error):.1%}. The limit would be "
        f"{expected.bottleneck.kind}. {expected.bottleneck.message}",
    )


def latency_members(analysis: Analysis) -> Json:
    """For the JSON report."""
    single, expected = analysis.single_pass, analysis.expected_period
    single = None if single and single.partial else single
    return {
        "latency_cycles": single and single.latency_cycles,
        "latency_iterations": single and single.iterations,
        "critical_path": [_step_members(step) for step in single.critical_path] if single else None,
        "predicted_period_cycles": expected and expected.cycles,
    }


def _step_members(step: PathStep) -> Json:
    facts = {"kind": step.kind, "function": step.function, **place_members(step.tile)}
    return {"name": step.name, "cycles": step.cycles, **facts}


def cells(step: PathStep, single: SinglePass) -> list[str]:
    share = percent(step.cycles / single.latency_cycles)
    return [step.name, step.kind, str(step.tile or ""), number(step.cycles), share]


def merged(steps: Sequence[PathStep]) -> list[PathStep]:
    """One step for each function, one for each port, and one each for other transfers and waits."""
    groups: dict[tuple[StepKind, str | None], list[PathStep]] = defaultdict(list)
    for step in steps:
        groups[step.kind, step.function or step.port].append(step)
    return [alike[0] if len(alike) == 1 else _sum_of(alike) for alike in groups.values()]


def _sum_of(steps: Sequence[PathStep]) -> PathStep:
    kind = steps[0].kind
    name = f"{counted(len(steps), kind)} between kernels"
    if kind is StepKind.KERNEL:
        name = f"{steps[0].function}, in {len(steps)} stages"
    return PathStep(name, kind, sum(step.cycles for step in steps))


def _cycles(cycles: float, clock: Clock | None) -> str:
    time = f" ({number(clock.nanoseconds(cycles))} ns)" if clock else ""
    return f"{number(cycles)} cycles{time}"
