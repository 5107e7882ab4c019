"""What limits a model, by the rules that judge a measured run."""

from dataclasses import dataclass

from aieprof.analysis.conclusions import Limit
from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.verdict.decide import classify
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.simulate import predicted_steady
from aieprof.model.activity import Deadlock


@dataclass(frozen=True, slots=True)
class Bottleneck:
    kind: Limit
    subjects: tuple[str, ...]
    """Kernels, ports, connections or shared buffers. Several limit the design equally."""
    message: str


def find_bottleneck(model: Model, outcome: ModelRuns | Deadlock) -> Bottleneck:
    """The limit of a model's run; `unknown` if no rule finds one."""
    if isinstance(outcome, Deadlock):
        connections = dict.fromkeys(wait.connection for wait in outcome.waits)
        return Bottleneck(Limit.DEADLOCK, tuple(connections), f"{outcome}.")
    steady = predicted_steady(model, outcome)
    if verdict := classify(steady):
        subjects = (verdict.subject, *verdict.ties) if verdict.subject else ()
        return Bottleneck(verdict.kind, subjects, verdict.message)
    message = f"No core or stream is busy for more than {steady.top_load:.0%} of the period."
    return Bottleneck(Limit.UNKNOWN, (), message)
