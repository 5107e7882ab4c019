"""Predictions of latency, for a run that is too short to have a period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aieprof.analysis.single_pass.latency import SinglePass
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.inputs import Key
from aieprof.analysis.whatif.prediction import LEAST_GAIN, Prediction, Predictor, Trial
from aieprof.model.engine.array import Engine


def model_latency(model: Model, iterations: int) -> int | None:
    """From the start to the last transfer's end, in so many of the graph's iterations.

    None if the model deadlocks.
    """
    outcome = Engine(model.layout).run(max(iterations // model.inputs.periods, 1))
    return None if outcome.deadlock else outcome.end


@dataclass(frozen=True)
class LatencyPredictor:
    """A `Predictor` whose gains are fractions of the latency."""

    of_period: Predictor
    iterations: int
    latency: float
    """The unchanged model's."""

    def predict(self, trial: Trial) -> Prediction:
        return self._prediction(trial, self._latency(trial))

    def predict_if_it_gains(self, trial: Trial) -> Prediction | None:
        latency = self._latency(trial)
        gains = latency is not None and latency <= self.latency * (1 - LEAST_GAIN)
        return self._prediction(trial, latency) if gains else None

    def _latency(self, trial: Trial) -> int | None:
        return model_latency(build(self.of_period.inputs.having(trial.settings)), self.iterations)

    def _prediction(self, trial: Trial, latency: int | None) -> Prediction:
        gain = None if latency is None else 1 - latency / self.latency
        return replace(self.of_period.predict(trial), latency=latency, gain=gain)


def on_critical_path(trials: Sequence[Trial], single: SinglePass) -> Iterator[Trial]:
    """The trials that can shorten the path. One iteration never needs a further buffer."""
    names = {step.name for step in single.critical_path}
    for trial in trials:
        spare_buffer = single.iterations == 1 and trial.settings[0].key is Key.COUNT
        is_port = trial.settings[0].key in (Key.WIDTH_BITS, Key.CLOCK_MHZ)
        if not spare_buffer and (is_port or any(each.name in names for each in trial.settings)):
            yield trial
