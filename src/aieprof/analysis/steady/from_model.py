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
from aieprof.model.spec.links import NodeKind
from aieprof.model.timing import SampleRuns, sample_runs


@dataclass(frozen=True)
class ModelRuns:
    """A short and a long run. They share their warm-up and drain, so their difference is steady."""

    layout: Layout
    samples: SampleRuns

    @property
    def period(self) -> float:
        """The cycles of one of the model's iterations."""
        return self.samples.period

    @property
    def cycles(self) -> int:
        """The cycles by which the runs differ."""
        return round(self.samples.iterations * self.samples.unbroken_period)

    def observation(self) -> Observation:
        """Each core's stalls and each port's, with ports keyed by their names in the layout."""
        seen = Observation(
            "model", self.cycles, both_waiting=self._both_waiting, system=self.layout.system
        )
        for tile in self.layout.cores:
            seen.cores[tile] = {
                key: self._share(Engine.core, tile, CoreSignal(key))
                for key in ("active", *STALL_EVENTS)
            }
            seen.periods[tile] = self.period
            seen.lifetimes[tile] = seen.cores[tile]["active"]
        for link in self.layout.links:
            for end in link.terminals:
                if end.kind is NodeKind.PORT and end.switch_port:
                    channel = Channel(end.tile, None, self.layout.ports[end.node].name)
                    stalled = self._share(_stalls, end.tile, end.switch_port)
                    seen.channels[channel] = {"stalled": stalled}
                    # Data that passes no core has only its ports to give its rate.
                    if not any(each.kind is NodeKind.KERNEL for each in link.terminals):
                        seen.channels[channel]["running"] = self._running(end.node)
        return seen

    def _running(self, port: str) -> float:
        word = self.layout.design.geometry.generation.traits.stream_bytes
        return sum(end.volume for end in self.layout.terminals[port]) / word / self.period

    def _both_waiting(self, first: Tile, second: Tile) -> float:
        return 1 - self._share(_either_busy, first, second)

    def _share(self, signal: Callable[..., Signal], *place: object) -> float:
        long, short = self.samples.long, self.samples.short
        high = signal(long, *place).count() - signal(short, *place).count()
        return min(max(high / self.cycles, 0.0), 1.0)


def run_to_steady_state(layout: Layout) -> ModelRuns | Deadlock:
    """Runs of a design that are long enough to give its period, or the deadlock that ends one."""
    samples = sample_runs(layout)
    return samples if isinstance(samples, Deadlock) else ModelRuns(layout, samples)


def _stalls(engine: Engine, tile: Tile, port: SwitchPort) -> Signal:
    return engine.port(tile, port).stalled


def _either_busy(engine: Engine, *tiles: Tile) -> Signal:
    busy = (CoreSignal.EXECUTING, CoreSignal.MEMORY_STALL)
    return Signal.any_of(engine.core(tile, signal) for tile in tiles for signal in busy)
