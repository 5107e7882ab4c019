"""Asks the timing model whether a design deadlocks by itself, and which depth ends that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aieprof.analysis.hang.record import Cure
from aieprof.analysis.whatif.buffer_sizing import route_words, smallest_safe
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.gather import check_graph, size_readings, usual_ports
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin, Setting
from aieprof.analysis.whatif.simulate import simulate
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.model.activity import Deadlock
from aieprof.notices import listed

MOST_KERNELS = 64
"""The search runs the model dozens of times. For more, `whatif` does it on request."""
_ANY_CYCLES = 100
"""Timing does not decide a deadlock."""


@dataclass(frozen=True)
class ModelledDeadlock:
    model: Model
    deadlock: Deadlock

    @property
    def connections(self) -> set[str]:
        """Those that its cycle runs through."""
        return {wait.connection for wait in self.deadlock.waits}

    def cures(self) -> tuple[Cure, ...]:
        fixes = smallest_safe(self.model, self.deadlock)
        return tuple(Cure(tuple(map(str, fix)), self._message(fix)) for fix in fixes)

    def _message(self, fix: Sequence[Setting]) -> str:
        return f"In the timing model, the deadlock ends with {listed(map(self._change, fix))}."

    def _change(self, setting: Setting) -> str:
        value = int(setting.value)
        if setting.key is not Key.FIFO_DEPTH:
            return f"{value:,} buffers for {setting.name}"
        safe = value + route_words(self.model, setting.name)
        return f"a FIFO of {safe:,} words on {setting.name} (on the model's route, {value:,} do)"


def modelled_deadlock(design: Design) -> ModelledDeadlock | None:
    """The cycle in which the design stops with willing ports; None if it runs or has no model."""
    if len(design.kernels) > MOST_KERNELS:
        return None
    try:
        check_graph(design)
        bare = Inputs(replace(design, programs={}))
        times = (Setting(name, Key.CYCLES, _ANY_CYCLES, Origin.ASSUMED) for name in bare.calls)
        for inputs in size_readings(bare.having((*usual_ports(bare), *times))):
            model = build(inputs)
            if isinstance(outcome := simulate(model), Deadlock) and outcome.circular:
                return ModelledDeadlock(model, outcome)
    except AieprofError:
        return None
    return None
