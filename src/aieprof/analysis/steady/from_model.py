"""What the timing model's engine observes, so that a prediction is classified as a run is."""

from collections.abc import Callable
from dataclasses import dataclass

from aieprof.analysis.rows import STALL_EVENTS
from aieprof.analysis.steady.observation import Observation
from aieprof.arch.generations import Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.dataflow import Channel
from aieprof.model.activity import CoreSignal, Deadlock, Signal
from aieprof.model.engine.array import Engine
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import Node

_SPANS = ((2_000, 60), (20_000, 12))
"""Up to so many steps an iteration, the iterations to average: whole patterns of 2, 3 or 4."""
_SHORTEST_SPAN = 2


@dataclass(frozen=True)
class ModelRuns:
    """A short and a long run. They share their warm-up and drain, so their difference is steady."""

    layout: Layout
    short: Engine
    long: Engine
    iterations: int
    cycles: int
    """The iterations and the cycles by which the runs differ."""

    @property
    def period(self) -> float:
        """The cycles of one of the model's iterations."""
        return self.cycles / self.iterations

    def observation(self) -> Observation:
        """Each core's stalls and each port's, with ports keyed by their names in the layout."""
        seen = Observation("model", self.cycles, both_waiting=self._both_waiting)
        for tile in self.layout.cores:
            seen.cores[tile] = {
                key: self._share(Engine.core, tile, CoreSignal(key))
                for key in ("active", *STALL_EVENTS)
            }
            seen.periods[tile] = self.period
            seen.lifetimes[tile] = seen.cores[tile]["active"]
        for link in self.layout.links:
            for end in link.terminals:
                if end.kind is Node.PORT and end.switch_port:
                    channel = Channel(end.tile, None, self.layout.ports[end.node].name)
                    stalled = self._share(_stalls, end.tile, end.switch_port)
                    seen.channels[channel] = {"stalled": stalled}
        return seen

    def _both_waiting(self, first: Tile, second: Tile) -> float:
        return 1 - self._share(_either_busy, first, second)

    def _share(self, signal: Callable[..., Signal], *place: object) -> float:
        high = signal(self.long, *place).count() - signal(self.short, *place).count()
        return min(max(high / self.cycles, 0.0), 1.0)


def run_to_steady_state(layout: Layout) -> ModelRuns | Deadlock:
    """Runs of a design that are long enough to give its period, or the deadlock that ends one."""
    steps = sum(len(call) + 5 for calls in layout.calls.values() for call in calls)
    steps += sum(end.volume // end.size for link in layout.links for end in link.terminals)
    span = next((span for most, span in _SPANS if steps <= most), _SHORTEST_SPAN)
    warmup = max(span // 2, _SHORTEST_SPAN)
    engines, ends = (Engine(layout.spec), Engine(layout.spec)), []
    for engine, iterations in zip(engines, (warmup, warmup + span), strict=True):
        outcome = engine.run(iterations)
        if outcome.deadlock:
            return outcome.deadlock
        ends.append(outcome.end)
    return ModelRuns(layout, *engines, span, ends[1] - ends[0])


def _stalls(engine: Engine, tile: Tile, port: SwitchPort) -> Signal:
    return engine.port(tile, port).stalled


def _either_busy(engine: Engine, *tiles: Tile) -> Signal:
    busy = (CoreSignal.EXECUTING, CoreSignal.MEMORY_STALL)
    return Signal.any_of(engine.core(tile, signal) for tile in tiles for signal in busy)
