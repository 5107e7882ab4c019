"""The period that the timing model expects of a design whose run was too short to show one."""

from dataclasses import dataclass

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.whatif.bottleneck import Bottleneck, find_bottleneck
from aieprof.analysis.whatif.gather import gather
from aieprof.analysis.whatif.reproduction import reproduce
from aieprof.errors import AieprofError


@dataclass(frozen=True, slots=True)
class ExpectedPeriod:
    """A prediction, and no measurement."""

    cycles: float
    bottleneck: Bottleneck
    latency_error: float
    """By how much the same model misses the measured latency."""


def expected_period(analysis: Analysis) -> ExpectedPeriod | None:
    """None where there is no model, or where it does not reproduce the run's latency."""
    try:
        model, outcome, check = reproduce(gather(analysis, ()), analysis)
    except AieprofError:
        return None  # `whatif` says why.
    if not check.reproduced or check.model_period is None or check.error is None:
        return None
    return ExpectedPeriod(check.model_period, find_bottleneck(model, outcome), check.error)
