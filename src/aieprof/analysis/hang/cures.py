"""Asks the timing model whether a design deadlocks by itself, and which depth ends that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from aieprof.analysis.hang.record import Cure
from aieprof.analysis.whatif.buffer_sizing import route_words, smallest_safe
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.gather import check_graph, size_readings, usual_ports
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin, Setting
from aieprof.analysis.whatif.simulate import simulate
from aieprof.design.dataflow import WORD_BYTES
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.model.activity import Deadlock
from aieprof.model.constants import TILE_TRAITS
from aieprof.notices import listed

MOST_KERNELS = 64
"""The search runs the model dozens of times. For more, `whatif` does it on request."""
_ANY_CYCLES = 100
"""Timing does not decide a deadlock."""


@dataclass(frozen=True)
class ModelledRun:
    model: Model
    deadlock: Deadlock | None
    """None if it runs."""

    @property
    def connections(self) -> set[str]:
        """Those that its cycle runs through, if it stops in one."""
        waits = self.deadlock.waits if self.deadlock and self.deadlock.circular else ()
        return {wait.connection for wait in waits}

    def cures(self, cycle: Iterable[str | None]) -> tuple[Cure, ...]:
        """What ends its deadlock; nothing unless that involves one of the `cycle`'s connections."""
        if self.deadlock is None or self.connections.isdisjoint(cycle):
            return ()
        cures: list[Cure] = []
        for fix in smallest_safe(self.model, self.deadlock):
            opening = (
                "It also ends with" if cures else "In the timing model, the deadlock ends with"
            )
            message = f"{opening} {listed(map(self._change, fix))}"
            message += "." if self._fits(fix) else ", which is more than a tile's memory holds."
            cures.append(Cure(tuple(map(str, fix)), message))
        return tuple(cures)

    def _change(self, setting: Setting) -> str:
        value = int(setting.value)
        if setting.key is not Key.FIFO_DEPTH:
            return f"{value:,} buffers for {setting.name}"
        # The real route may hold less than the model's, so its share is added.
        return (
            f"a FIFO of {value + route_words(self.model, setting.name):,} words on {setting.name}"
        )

    def _fits(self, fix: Sequence[Setting]) -> bool:
        room = TILE_TRAITS[self.model.inputs.design.geometry.generation].memory_bytes
        if any(each.key is Key.FIFO_DEPTH and each.value * WORD_BYTES > room for each in fix):
            return False
        notices = build(self.model.inputs.having(fix)).layout.notices
        return all(notice.code != "memory-overfull" for notice in notices)


def modelled_run(design: Design) -> ModelledRun | None:
    """How the design fares when its ports never hold it up; None if it cannot be modelled."""
    if len(design.kernels) > MOST_KERNELS:
        return None
    try:
        check_graph(design)
        bare = Inputs(replace(design, programs={}))
        times = (Setting(name, Key.CYCLES, _ANY_CYCLES, Origin.ASSUMED) for name in bare.calls)
        for inputs in size_readings(bare.having((*usual_ports(bare), *times))):
            model = build(inputs)
            if isinstance(outcome := simulate(model), Deadlock):
                return ModelledRun(model, outcome)
    except AieprofError:
        return None
    return ModelledRun(model, None)
