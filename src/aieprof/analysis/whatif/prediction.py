"""`Prediction`: one run of the model with some changes, and running many of them."""

import os
import time
from collections.abc import Callable, Sequence, Set
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.whatif.bottleneck import Bottleneck, find_bottleneck
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.inputs import SYSTEM, Inputs, Key, Setting
from aieprof.analysis.whatif.simulate import period_of, simulate
from aieprof.errors import AieprofError
from aieprof.model import demands
from aieprof.model.activity import Deadlock
from aieprof.notices import Notice
from aieprof.progress import Progress

LEAST_GAIN = 0.005
"""Of the period or latency. A change that gains less is not listed."""
_POOL_WORTH_SECONDS = 2.0
"""Work that takes less does not repay starting processes, which import numpy under `spawn`."""
_CHUNKS_PER_WORKER = 4
_TASK = "Running the model"

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class ChangedInput:
    name: str
    key: Key
    before: float | None
    after: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """What the timing model says. It is no measurement."""

    asked: tuple[str, ...]
    """The changes, as `--set` takes them."""
    changes: tuple[ChangedInput, ...]
    period: float | None
    """In cycles. None if it deadlocks, or if the run did, which leaves timing unchecked."""
    gain: float | None
    """The fraction of the unchanged model's period that it saves."""
    bottleneck: Bottleneck | None
    """None where it only ends a deadlock."""
    notices: tuple[Notice, ...] = ()
    latency: float | None = None
    """In cycles, where the run was a single pass. `gain` is then a fraction of the latency."""


class Trial(NamedTuple):
    asked: tuple[str, ...]
    settings: Sequence[Setting]

    def touches(self, names: Set[str]) -> bool:
        return any(setting.name in names for setting in self.settings)


def binding_parts(model: Model, period: float) -> list[set[str]]:
    """For each core, link or DDR that needs the whole period: the names that could relieve it."""
    layout, inputs = model.layout, model.inputs
    limit = period * inputs.periods * (1 - LEAST_GAIN)
    parts = [
        {kernel.name for kernel in inputs.design.kernels_at(tile)}
        for tile, cycles in demands.core_cycles(layout).items()
        if cycles > limit
    ]
    connections = {each.name: each for each in inputs.design.connections}
    for link in layout.links:
        if demands.link_cycles(layout, link) > limit:
            parts.append({SYSTEM, *(p.name for p in inputs.flow.ports_of(connections[link.name]))})
    if demands.ddr_cycles(layout) > limit:
        parts.append({SYSTEM, *inputs.stated[Key.ROW_BYTES]})
    return parts


@dataclass(frozen=True)
class Predictor:
    """Can be sent to another process."""

    inputs: Inputs
    period: float | None
    """The unchanged model's. None if it deadlocks."""
    notices: tuple[Notice, ...]
    """Those of the unchanged model, which a change is not to blame for."""

    def predict(self, trial: Trial) -> Prediction:
        model = build(self.inputs.having(trial.settings))
        return self._prediction(trial, model, simulate(model))

    def predict_if_it_gains(self, trial: Trial) -> Prediction | None:
        """None if it gains nothing. Most such changes are told without running the model."""
        assert self.period is not None
        if not all(trial.touches(names) for names in self._binding_parts):
            return None
        target = self.period * (1 - LEAST_GAIN)
        model = build(self.inputs.having(trial.settings))
        if model.least_period > target:
            return None
        outcome = simulate(model)
        period = period_of(model, outcome)
        gains = period is not None and period <= target
        return self._prediction(trial, model, outcome) if gains else None

    def _prediction(self, trial: Trial, model: Model, outcome: ModelRuns | Deadlock) -> Prediction:
        period = gain = bottleneck = None
        if self.period is not None and (period := period_of(model, outcome)):
            gain = 1 - period / self.period
        if self.period is not None or isinstance(outcome, Deadlock):
            bottleneck = find_bottleneck(model, outcome)
        changes = tuple(
            ChangedInput(each.name, each.key, self.inputs.value(each.name, each.key), each.value)
            for each in trial.settings
        )
        notices = tuple(each for each in model.layout.notices if each not in self.notices)
        return Prediction(trial.asked, changes, period, gain, bottleneck, notices)

    @cached_property
    def _binding_parts(self) -> list[set[str]]:
        return binding_parts(build(self.inputs), self.period or 0)


def run_jobs(
    work: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    executor: Executor | None,
    progress: Progress,
) -> list[_Result]:
    """In order. Without an executor they start here, and move to a process pool if slow."""
    results: list[_Result] = []

    def finish_on(pool: Executor) -> None:
        rest = jobs[len(results) :]
        size = max(len(rest) // (_CHUNKS_PER_WORKER * _processors()), 1)
        for result in pool.map(work, rest, chunksize=size):
            results.append(result)
            progress(_TASK, len(results), len(jobs))

    if executor is not None:
        finish_on(executor)
    seconds: list[float] = []
    while left := len(jobs) - len(results):
        # In a ranking most jobs take no time, so one slow job says little about the rest.
        expected = min(seconds[-2:]) * left if len(seconds) > 1 else 0
        if (workers := min(left, _processors())) > 1 and expected > _POOL_WORTH_SECONDS:
            try:
                with ProcessPoolExecutor(workers) as pool:
                    finish_on(pool)
            except BrokenExecutor:
                raise AieprofError(
                    "A process of the sweep ended early. In a script, call whatif under "
                    '`if __name__ == "__main__":`, or pass an executor.'
                ) from None
        else:
            started = time.process_time()
            results.append(work(jobs[len(results)]))
            seconds.append(time.process_time() - started)
            progress(_TASK, len(results), len(jobs))
    return results


def _processors() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
