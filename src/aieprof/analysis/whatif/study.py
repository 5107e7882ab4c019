"""`whatif`: check a model against a run, then predict changes with it."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from enum import StrEnum

from aieprof.analysis.analyze import Analysis, analyze
from aieprof.analysis.whatif.bottleneck import Bottleneck, find_bottleneck
from aieprof.analysis.whatif.buffer_sizing import route_notices, smallest_safe
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.candidates import candidates
from aieprof.analysis.whatif.changes import settings_of, sweep_points
from aieprof.analysis.whatif.gather import gather
from aieprof.analysis.whatif.inputs import Setting
from aieprof.analysis.whatif.latency import LatencyPredictor, on_critical_path
from aieprof.analysis.whatif.prediction import LEAST_GAIN, Prediction, Predictor, Trial, run_jobs
from aieprof.analysis.whatif.reproduction import (
    Reproduction,
    assumptions,
    contradictions,
    reproduce,
)
from aieprof.model.activity import Deadlock
from aieprof.model.spec.loading import spec_text
from aieprof.model.spec.schema import Spec
from aieprof.notices import Notice, cautions
from aieprof.profile.profile import Profile, Source
from aieprof.progress import Progress, no_progress

_FILE_HEADER = """\
# A timing model that `aieprof whatif` built from a design and a run of it.
# A kernel's `cycles` holds its measured memory stalls, so its `loads` and `stores` are 0.
"""


class StudyKind(StrEnum):
    CHANGE = "change"
    SWEEP = "sweep"
    RANKING = "ranking"
    SAFE_DEPTH = "safe-depth"


@dataclass(frozen=True)
class WhatIf:
    question: StudyKind
    source: Source | None
    """Where the measurement came from. All predictions are the timing model's."""
    clock_mhz: float | None
    notices: tuple[Notice, ...]
    inputs: tuple[Setting, ...]
    """Every number that the model took from anywhere but the design."""
    assumptions: tuple[str, ...]
    reproduction: Reproduction
    _spec: Spec = field(repr=False)
    bottleneck: Bottleneck | None = None
    """Of the unchanged model. None if that does not reproduce the run."""
    predictions: tuple[Prediction, ...] = ()
    """Empty if the run is not reproduced. In the order asked or, if none were, by gain."""
    without_gain: tuple[str, ...] = ()
    """When ranking: the single changes that were tried and gain nothing."""

    def design_toml(self) -> str:
        """The model, with the changes but without any sweep, as a file for `aieprof run`."""
        warning = "" if self.reproduction.reproduced else "# It does NOT reproduce that run.\n"
        return _FILE_HEADER + warning + spec_text(self._spec)


def whatif(
    profile: Profile | Analysis,
    *changes: str,
    assume: Sequence[str] = (),
    sweep: Sequence[str] = (),
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> WhatIf:
    """Predict the period after `changes`, such as `"fir.cycles=200"` or `"in.width_bits=64"`.

    For a run of a single pass it predicts the latency too, and gains are fractions of that.

    With no changes it ranks single ones by gain or, after a deadlock, finds the smallest safe
    depths. Each of `sweep` lists values, as `"fir.cycles=100,200"` does, and every combination is
    tried. `assume` states what the files lack. Raises `AieprofError` if no model can be built.
    """
    assume, sweep = ([texts] if isinstance(texts, str) else texts for texts in (assume, sweep))
    analysis = profile if isinstance(profile, Analysis) else analyze(profile)
    model, outcome, reproduction = reproduce(gather(analysis, assume), analysis)
    inputs = model.inputs
    settings = settings_of(changes, inputs)
    points = sweep_points(sweep) if changes or sweep else []
    trials = [
        Trial((*changes, *point), _latest([*settings, *settings_of(point, inputs, "--sweep")]))
        for point in points
    ]
    unasked = StudyKind.SAFE_DEPTH if isinstance(outcome, Deadlock) else StudyKind.RANKING
    result = WhatIf(
        StudyKind.SWEEP if sweep else StudyKind.CHANGE if changes else unasked,
        analysis.profile.source,
        inputs.design.clock_mhz,
        cautions(analysis.notices),
        tuple(sorted(inputs.settings.values(), key=lambda setting: setting.name)),
        tuple(assumptions(model)),
        reproduction,
        build(inputs.having(settings)).spec if settings else model.spec,
    )
    if not reproduction.reproduced:
        return result
    bottleneck = find_bottleneck(model, outcome)
    notices = (*result.notices, *contradictions(model, bottleneck, analysis))
    result = replace(result, bottleneck=bottleneck, notices=notices)
    predictor = Predictor(inputs, reproduction.model_period, tuple(model.layout.notices))
    if not trials and isinstance(outcome, Deadlock):
        fixes = smallest_safe(model, outcome)
        return replace(result, predictions=tuple(_cure(model, predictor, fix) for fix in fixes))
    judge = _judge(predictor, reproduction)
    if not trials and (period := reproduction.model_period):
        trials = candidates(model, bottleneck, period)
        if reproduction.is_single_pass and analysis.single_pass:
            trials = list(on_critical_path(trials, analysis.single_pass))
        found = run_jobs(judge.predict_if_it_gains, trials, executor, progress)
        return _ranked(result, trials, found)
    return replace(result, predictions=tuple(run_jobs(judge.predict, trials, executor, progress)))


def _judge(predictor: Predictor, check: Reproduction) -> Predictor | LatencyPredictor:
    """What measures a change's gain: by the period or, for a single pass, by the latency."""
    if check.is_single_pass and check.iterations and check.model_latency:
        return LatencyPredictor(predictor, check.iterations, check.model_latency)
    return predictor


def _cure(model: Model, predictor: Predictor, fix: Sequence[Setting]) -> Prediction:
    prediction = predictor.predict(Trial(tuple(map(str, fix)), fix))
    return replace(prediction, notices=(*route_notices(model, fix), *prediction.notices))


def _ranked(result: WhatIf, trials: Sequence[Trial], found: Sequence[Prediction | None]) -> WhatIf:
    gaining = sorted(filter(None, found), key=lambda p: (-round(p.gain or 0, 3), len(p.asked)))
    alone = {each.asked[0]: each.gain or 0 for each in gaining if len(each.asked) == 1}
    # Changes made together are of interest only if they gain more than the best of them alone.
    gaining = [
        each
        for each in gaining
        if len(each.asked) == 1
        or (each.gain or 0) > LEAST_GAIN / 2 + max(alone.get(text, 0) for text in each.asked)
    ]
    idle = (trial.asked for trial, each in zip(trials, found, strict=True) if each is None)
    without_gain = tuple(asked[0] for asked in idle if len(asked) == 1)
    return replace(result, predictions=tuple(gaining), without_gain=without_gain)


def _latest(settings: Sequence[Setting]) -> list[Setting]:
    return list({(each.name, each.key): each for each in settings}.values())
