"""The times that the model gives for one set of inputs, and for the ends of their ranges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from aieprof.analysis.estimate.listed_inputs import Input
from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.inputs import SYSTEM, Key, Origin, Setting
from aieprof.analysis.whatif.simulate import simulate
from aieprof.model.activity import Deadlock
from aieprof.model.demands import ddr_cycles
from aieprof.model.timing import run_cycles

_FEWEST_PERIODS = 2
"""A period lies between two iterations."""
_NEARLY_ALL = 0.97
"""Of the run. What sums then leave out is small beside any range."""
_NEGLIGIBLE_DDR = 0.25
"""DDR that needs less of the period than this, at its slowest, hardly ever holds a port up."""


@dataclass(frozen=True, slots=True)
class Times:
    period_cycles: float
    """Of the steady state, even if the run is too short to reach one."""
    run_cycles: float
    wall_us: float


class Range(NamedTuple):
    low: float
    high: float


def times_of(model: Model, runs: ModelRuns) -> Times:
    return _with_wall(model, runs.period / model.inputs.periods, run_cycles(runs.samples))


def has_period(model: Model) -> bool:
    """Whether the run is long enough for its pattern to repeat."""
    return model.spec.iterations * model.inputs.periods >= _FEWEST_PERIODS


def ranges(model: Model, likely: Times, inputs: Sequence[Input]) -> dict[str, Range]:
    """By field of `Times`, its span when every uncertain input is at its best, and at its worst."""
    uncertain = [each for each in inputs if each.low < each.high and _matters(each, model, likely)]
    clocks = [model.layout.clock_mhz]
    if clock := next((e for e in uncertain if (e.name, e.key) == (SYSTEM, Key.CLOCK_MHZ)), None):
        # A faster clock shortens the wall time, and makes a wait for DDR last more cycles.
        uncertain.remove(clock)
        clocks = [clock.low, clock.high]
    ends = product(clocks, (True, False))
    cases = [likely, *(_scenario(model, likely, uncertain, mhz, fast=fast) for mhz, fast in ends)]
    return {
        name: Range(min(getattr(c, name) for c in cases), max(getattr(c, name) for c in cases))
        for name in Times.__slots__
    }


def _matters(each: Input, model: Model, likely: Times) -> bool:
    if each.key != Key.DDR_MB_PER_S:
        return True
    slowest = ddr_cycles(model.layout) * each.value / each.low / model.inputs.periods
    return slowest >= _NEGLIGIBLE_DDR * likely.period_cycles


def _scenario(
    model: Model, likely: Times, uncertain: Sequence[Input], mhz: float, *, fast: bool
) -> Times:
    ends = ((e, e.high if (e.key == Key.DDR_MB_PER_S) == fast else e.low) for e in uncertain)
    values = {(each.name, Key(each.key)): end for each, end in ends if end != each.value}
    launch = values.pop((SYSTEM, Key.LAUNCH_US), model.layout.system.launch_us)
    times = likely
    if values or mhz != model.layout.clock_mhz:
        inputs = replace(model.inputs, design=replace(model.inputs.design, clock_mhz=mhz))
        settings = (Setting(*place, value, Origin.ASSUMED) for place, value in values.items())
        changed = build(inputs.having(settings))
        if _is_bound_by_one_part(model, likely):
            times = _at_least_period(changed, likely)
        elif not isinstance(runs := simulate(changed), Deadlock):
            times = times_of(changed, runs)
    return replace(times, wall_us=times.wall_us + launch - model.layout.system.launch_us)


def _is_bound_by_one_part(model: Model, times: Times) -> bool:
    """Whether the busiest part's work is nearly all of the run, so that sums can predict it."""
    periods = model.spec.iterations * model.inputs.periods
    return model.least_period * periods >= _NEARLY_ALL * times.run_cycles


def _at_least_period(changed: Model, before: Times) -> Times:
    period, periods = changed.least_period, changed.spec.iterations * changed.inputs.periods
    return _with_wall(
        changed, period, before.run_cycles + periods * (period - before.period_cycles)
    )


def _with_wall(model: Model, period: float, run: float) -> Times:
    system = model.layout.system
    return Times(period, run, system.launch_us + run / system.clock_mhz)
