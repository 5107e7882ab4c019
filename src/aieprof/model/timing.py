"""A design's period and run time from the engine alone, with no trace and no counters.

Two short runs share their warm-up and drain, so their difference gives the period, and a long run
is extrapolated from them.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from aieprof.model.activity import Deadlock
from aieprof.model.demands import least_period
from aieprof.model.engine.array import Engine
from aieprof.model.spec.layout import Layout

_SPANS = ((1_000, 60), (8_000, 12))
"""Up to so many steps an iteration, the iterations to average: whole patterns of 2, 3 or 4."""
_SHORTEST_SPAN = 2
_BUSY_STEPS, _BUSY_SPAN = 16, 4
_WHOLE_RUN_STEPS = 30_000
_DIGITS = 6
"""Of a period. Further ones hold only rounding errors."""


@dataclass(frozen=True)
class SampleRuns:
    """A short and a long run of one design."""

    short: Engine
    long: Engine
    iterations: int
    """By which they differ."""
    gap_cycles: float
    """What the whole run loses between DMA tasks that are too long to show in these two."""

    @cached_property
    def slopes(self) -> list[float]:
        """By core and port, how much later each iteration makes it finish."""
        ends = zip(self.short.finish_times(), self.long.finish_times(), strict=True)
        return [(late - early) / self.iterations for early, late in ends]

    @cached_property
    def unbroken_period(self) -> float:
        """The period without `gap_cycles`."""
        # A deep pipeline's reads and writes do not yet meet in DDR within a short run.
        return round(max(*self.slopes, least_period(self.long.layout)), _DIGITS)

    @property
    def period(self) -> float:
        return self.unbroken_period + self.gap_cycles / self.long.layout.spec.iterations


def sample_runs(layout: Layout) -> SampleRuns | Deadlock:
    """Runs that are long enough to give the design's period, or the deadlock that ends one."""
    # A FIFO can hide amounts that do not balance for longer than the samples last.
    unbalanced = any(link.spec.unbalanced for link in layout.links)
    if unbalanced and (deadlock := Engine(layout).run(layout.spec.iterations).deadlock):
        return deadlock
    short, long = _sample_iterations(layout)
    rare = {
        name: port.tasks
        for name, port in layout.spec.ports.items()
        if port.tasks > 1 and layout.spec.iterations > port.tasks * (long - short)
    }
    # One gap between rare tasks is timed in a third run, and all are taken to cost as much.
    plans = [(short, 1), (long, 1), (long, 2)] if rare else [(short, 1), (long, 1)]
    engines, ends = [], []
    for iterations, parts in plans:
        engines.append(Engine(layout))
        tasks = _tasks_within(layout, iterations) | dict.fromkeys(rare, parts)
        outcome = engines[-1].run(iterations, tasks=tasks)
        if outcome.deadlock:
            return outcome.deadlock
        ends.append(outcome.end)
    gaps = (ends[-1] - ends[1]) * (max(rare.values(), default=1) - 1)
    return SampleRuns(engines[0], engines[1], long - short, gaps)


def run_cycles(runs: SampleRuns) -> float:
    """From the first transfer's start to the last one's end, in the design's own `iterations`."""
    layout = runs.long.layout
    iterations, sampled = layout.spec.iterations, _sample_iterations(layout)[1]
    tasks = sum(port.tasks for port in layout.spec.ports.values())
    if iterations <= sampled or iterations * _steps(layout) + tasks <= _WHOLE_RUN_STEPS:
        return Engine(layout).run(iterations).end
    ends = zip(runs.long.finish_times(), runs.slopes, strict=True)
    last = max(end + (iterations - sampled) * slope for end, slope in ends)
    return max(last, iterations * runs.unbroken_period) + runs.gap_cycles


def latency(layout: Layout) -> int | Deadlock:
    """One iteration alone, from the start of the run to the last transfer's end."""
    outcome = Engine(layout).run(1, tasks=_tasks_within(layout, 1))
    return outcome.deadlock or outcome.end


def _sample_iterations(layout: Layout) -> tuple[int, int]:
    """The lengths of the two short runs. Each holds whole DMA tasks, where those are short."""
    steps = _steps(layout)
    span = next((span for most, span in _SPANS if steps <= most), _SHORTEST_SPAN)
    # Where each part does much in an iteration, an iteration is itself a long average.
    if steps > _BUSY_STEPS * (len(layout.cores) + len(layout.links)) and steps > _SPANS[0][0]:
        span = min(span, _BUSY_SPAN)
    lengths = (ceil(layout.spec.iterations / port.tasks) for port in layout.spec.ports.values())
    unit = max((n for n in lengths if n <= span and n < layout.spec.iterations), default=1)
    first = unit * ceil(max(span // 2, _SHORTEST_SPAN) / unit)
    return first, first + unit * ceil(span / unit)


def _steps(layout: Layout) -> int:
    """Roughly what one iteration costs to simulate."""
    steps = sum(len(call) + 5 for calls in layout.calls.values() for call in calls)
    return steps + sum(end.volume // end.size for link in layout.links for end in link.terminals)


def _tasks_within(layout: Layout, iterations: int) -> dict[str, int]:
    """Each port's DMA tasks in a run of another length, if a task stays as long as it is."""
    share = iterations / layout.spec.iterations
    ports = layout.spec.ports.items()
    return {name: max(round(port.tasks * share), 1) for name, port in ports if port.tasks > 1}
