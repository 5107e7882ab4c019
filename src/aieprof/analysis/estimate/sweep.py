"""Estimates of many variants of a design, ranked."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from math import inf

from aieprof.analysis.estimate.scenarios import has_period, times_of
from aieprof.analysis.whatif.bottleneck import Bottleneck, find_bottleneck
from aieprof.analysis.whatif.build import build
from aieprof.analysis.whatif.changes import settings_of, sweep_points
from aieprof.analysis.whatif.inputs import Inputs
from aieprof.analysis.whatif.prediction import Trial, run_jobs
from aieprof.analysis.whatif.simulate import simulate
from aieprof.model.activity import Deadlock
from aieprof.progress import Progress


@dataclass(frozen=True, slots=True)
class SweepPoint:
    """One combination of values. Its times are None if it deadlocks."""

    asked: tuple[str, ...]
    """The values, as `--set` takes them."""
    period_cycles: float | None
    run_cycles: float | None
    wall_us: float | None
    bottleneck: Bottleneck
    fits: bool
    """False if its buffers do not fit in memory, so that it may not compile."""


def sweep(
    inputs: Inputs, axes: Sequence[str], executor: Executor | None, progress: Progress
) -> list[SweepPoint]:
    """Every combination: those that fit by wall time, then the others. Equals keep their order."""
    trials = [Trial(point, settings_of(point, inputs, "--sweep")) for point in sweep_points(axes)]
    points = run_jobs(partial(_point, inputs), trials, executor, progress)
    return sorted(points, key=_rank)


def _point(inputs: Inputs, trial: Trial) -> SweepPoint:
    model = build(inputs.having(trial.settings))
    outcome = simulate(model)
    bottleneck = find_bottleneck(model, outcome)
    fits = all(notice.code != "memory-overfull" for notice in model.layout.notices)
    if isinstance(outcome, Deadlock):
        return SweepPoint(trial.asked, None, None, None, bottleneck, fits)
    times = times_of(model, outcome)
    period = times.period_cycles if has_period(model) else None
    return SweepPoint(trial.asked, period, times.run_cycles, times.wall_us, bottleneck, fits)


def _rank(point: SweepPoint) -> tuple[bool, bool, float]:
    return point.wall_us is None, not point.fits, point.wall_us or inf
