"""`Estimate`: what the timing model expects of a design, from its inputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Finding, Verdict
from aieprof.analysis.estimate import limits
from aieprof.analysis.estimate.design_file import FileInputs
from aieprof.analysis.estimate.limits import NextLimit
from aieprof.analysis.estimate.listed_inputs import Input
from aieprof.analysis.estimate.scenarios import Range, has_period, ranges, times_of
from aieprof.analysis.estimate.sweep import SweepPoint
from aieprof.analysis.figures import Figures, measure
from aieprof.analysis.findings.diagnosis import Diagnosis
from aieprof.analysis.findings.rank import ranked_findings
from aieprof.analysis.macs import mac_rates
from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.whatif.buffer_sizing import route_notices, smallest_safe
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.inputs import SYSTEM, Key, Origin
from aieprof.analysis.whatif.reproduction import assumptions
from aieprof.analysis.whatif.simulate import predicted_steady, simulate
from aieprof.design.structure import PortKind
from aieprof.model.activity import Deadlock
from aieprof.notices import Notice, worst_first
from aieprof.profile.profile import Profile

_STATIC = Notice.info(
    "static-estimate",
    "Nothing was measured. These figures are the timing model's estimate from the design.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """All of it is the timing model's, and none is measured. After a deadlock, times are None."""

    inputs: tuple[Input, ...]
    assumptions: tuple[str, ...]
    clock_mhz: float
    iterations: int
    analysis: Analysis
    """The same as a report, whose loads and period are predicted."""
    period_cycles: float | None = None
    """None too if the run is too short to have one."""
    run_cycles: float | None = None
    """From the first transfer's start to the last one's end."""
    wall_us: float | None = None
    """What a host that times one launch would see."""
    ranges: Mapping[str, Range] = field(default_factory=dict)
    """By the names of those three, their spans over the uncertain inputs."""
    next_limit: NextLimit | None = None
    cures: tuple[tuple[str, ...], ...] = ()
    """After a deadlock: each set of least depths that ends it, as `--set` takes them."""
    sweep: tuple[SweepPoint, ...] = ()
    """The best first."""

    @property
    def verdict(self) -> Verdict:
        return self.analysis.verdict

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.analysis.findings

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.analysis.notices

    def __repr__(self) -> str:
        return f"<Estimate {self.verdict.kind}: {self.verdict.message}>"


def estimate_model(model: Model, inputs: Sequence[Input], profile: Profile) -> Estimate:
    """`profile` holds the design, its clock and the notices from reading it."""
    notices = worst_first([_STATIC, *profile.notices, *model.layout.notices])
    figures = replace(measure(profile), notices=notices)
    outcome = simulate(model)
    if isinstance(outcome, Deadlock):
        return _of_deadlock(model, inputs, figures, outcome)
    return _of_runs(model, inputs, figures, outcome)


def _of_runs(model: Model, inputs: Sequence[Input], figures: Figures, runs: ModelRuns) -> Estimate:
    steady, times = predicted_steady(model, runs), times_of(model, runs)
    repeats = has_period(model)
    figures = replace(figures, loads=steady, period=steady.period if repeats else None)
    verdict = limits.steady_verdict(model, steady, times)
    findings = (*limits.launch_cost(model, times), *ranked_findings(Diagnosis(figures, verdict)))
    spans = ranges(model, times, inputs)
    return replace(
        _described(
            model,
            inputs,
            Analysis(**vars(figures), verdict=verdict, findings=findings, macs=mac_rates(figures)),
        ),
        period_cycles=times.period_cycles if repeats else None,
        run_cycles=times.run_cycles,
        wall_us=times.wall_us,
        ranges={name: span for name, span in spans.items() if repeats or name != "period_cycles"},
        next_limit=limits.next_limit(steady, verdict),
    )


def _of_deadlock(
    model: Model, inputs: Sequence[Input], figures: Figures, deadlock: Deadlock
) -> Estimate:
    fixes = smallest_safe(model, deadlock)
    verdict = limits.deadlock_verdict(deadlock, fixes[0][0].name if fixes else None)
    notices = (*figures.notices, *(n for fix in fixes for n in route_notices(model, fix)))
    figures = replace(figures, notices=notices)
    estimate = _described(model, inputs, Analysis(**vars(figures), verdict=verdict, findings=()))
    return replace(estimate, cures=tuple(tuple(map(str, fix)) for fix in fixes))


def _described(model: Model, inputs: Sequence[Input], analysis: Analysis) -> Estimate:
    taken = tuple(_assumptions(model, inputs))
    return Estimate(tuple(inputs), taken, model.layout.clock_mhz, model.spec.iterations, analysis)


def _assumptions(model: Model, inputs: Sequence[Input]) -> Iterator[str]:
    if not isinstance(model.inputs, FileInputs):
        yield from assumptions(model)
    elif any(port.kind is PortKind.PLIO for port in model.layout.ports.values()):
        yield "The logic behind each PLIO keeps up, as far as its `mb_per_s` allows."
    if not model.layout.system.launch_us and model.inputs.given(SYSTEM, Key.LAUNCH_US) is None:
        yield "A launch costs nothing, since no figure is published for Versal."
    if any(each.origin is Origin.SCHEDULE for each in inputs):
        yield "Each call takes the longest path of its schedule, and has no memory stall."
