"""How well the unchanged model reproduces the run, and what may be wrong if it does not."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.feedback import exchanges
from aieprof.analysis.whatif.gather import Measured
from aieprof.analysis.whatif.inputs import Key, Origin
from aieprof.analysis.whatif.simulate import period_of, simulate
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Direction, Endpoint
from aieprof.model.activity import Deadlock
from aieprof.notices import counted, listed

TOLERANCE = 0.05
"""A board and AMD's own simulator differ by up to 3.4% (Vitis-Tutorials, AIE-ML tutorial 13)."""
_FEWEST_STEADY_GAPS = 8


@dataclass(frozen=True, slots=True)
class Reproduction:
    measured_period: float | None
    """In cycles. None if the run deadlocked."""
    model_period: float | None
    """None if the model deadlocks."""
    doubts: tuple[str, ...] = ()
    """If it is not reproduced: the likely causes, each with its remedy."""

    @property
    def error(self) -> float | None:
        """Above 0 if the model is slower than the run."""
        if self.measured_period is None or self.model_period is None:
            return None
        return self.model_period / self.measured_period - 1

    @property
    def reproduced(self) -> bool:
        if self.error is None:
            return self.measured_period is None and self.model_period is None
        return abs(self.error) <= TOLERANCE


def reproduce(
    measured: Measured, analysis: Analysis
) -> tuple[Model, ModelRuns | Deadlock, Reproduction]:
    """The first reading of the design that reproduces the run, or else the last."""
    for inputs in measured.readings:
        model = build(inputs)
        outcome = simulate(model)
        period = period_of(model, outcome)
        if (result := Reproduction(measured.period, period)).reproduced:
            return model, outcome, result
    doubts = tuple(_doubts(model, outcome, measured.period, analysis))
    return model, outcome, Reproduction(measured.period, period, doubts)


def assumptions(model: Model) -> Iterator[str]:
    """What the model takes for granted, beyond the numbers that it lists."""
    inputs = model.inputs
    ends = _kernel_ends(model)
    if any(inputs.given(port.name, Key.MB_PER_S) is None for port in inputs.design.ports):
        yield "Whatever is outside the array keeps up with the ports."
    if looped := exchanges(inputs):
        yield f"Data goes round the loop through {listed(looped)} once, as each call starts."
    if streaming := [
        e.node for e in ends if e.access is not Access.BUFFER and e.node not in looped
    ]:
        yield f"Streams and cascades flow evenly through each call of {listed(streaming)}."
    if not inputs.design.core_loops and (held := [end.node for end in ends if end.asynchronous]):
        yield f"The asynchronous buffers of {listed(held)} are each held until the next is taken."
    if any(inputs.given(name, Key.MEMORY_STALL) for name in model.inputs.calls):
        yield "Memory stalls per call stay as measured, whatever else changes."


def _doubts(
    model: Model, outcome: ModelRuns | Deadlock, measured: float | None, analysis: Analysis
) -> Iterator[str]:
    inputs = model.inputs
    if measured is None:
        yield (
            "The hang depends on something that the design's files do not show: the order of reads "
            "and writes within a kernel, an input that ran dry, or a fault in the code."
        )
        return
    if isinstance(outcome, Deadlock):
        yield (
            f"In the model, {outcome}. The real graph may start with data on a feedback path, or "
            "order its reads and writes in a way that its files do not show."
        )
        return
    if analysis.period and 0 < analysis.period.gaps < _FEWEST_STEADY_GAPS:
        yield (
            f"The period rests on {counted(analysis.period.gaps, 'gap')}, so the run may not have "
            "reached its steady state. Record more iterations."
        )
    settings = inputs.settings.values()
    if unsure := [s.name for s in settings if s.origin in (Origin.SAME_FUNCTION, Origin.ASSUMED)]:
        yield f"Some inputs of {listed(unsure)} were not measured. State them with --assume."
    timed = {s.name: s.origin for s in settings if s.key is Key.CYCLES}
    if outcome.period / inputs.periods < measured:
        stall_free = [n for n in timed if inputs.given(n, Key.MEMORY_STALL) is None]
        if blind := [name for name in stall_free if timed[name] is Origin.COUNTERS]:
            yield f"Memory stalls were not counted for {listed(blind)}. Add a pass with `stalls`."
        yield from _slow_source(model, measured)
    if any(end.access is not Access.BUFFER for end in _kernel_ends(model)):
        yield (
            "A kernel may move its streams' data in bursts. Save the model with --emit, give the "
            "kernel `steps`, and use `aieprof run`."
        )


def _slow_source(model: Model, measured: float) -> Iterator[str]:
    inputs = model.inputs
    sources = {port.name for port in inputs.design.ports if port.direction is Direction.INPUT}
    volumes = {
        each.source.node: inputs.volumes[each.name]
        for each in inputs.design.connections
        if each.source.node in sources and each.name in inputs.volumes
    }
    if volumes:
        port = max(volumes, key=volumes.__getitem__)
        rate = volumes[port] / inputs.periods / measured * model.layout.clock_mhz
        setting = shlex.quote(f"{port}.{Key.MB_PER_S}={max(rate, 1):.0f}")
        yield (
            "Something outside the array may set the pace: DDR, the host or the PL. If you know "
            f"which port it holds up, state that port's rate, as in --assume {setting}."
        )


def _kernel_ends(model: Model) -> list[Endpoint]:
    ends = (end for connection in model.inputs.design.connections for end in endpoints(connection))
    return [end for end in ends if end.node in model.inputs.calls]
