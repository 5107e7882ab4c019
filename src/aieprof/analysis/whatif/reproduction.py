"""How well the unchanged model reproduces the run, and what may be wrong if it does not."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.analysis.steady.from_model import ModelRuns
from aieprof.analysis.whatif.bottleneck import Bottleneck
from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.calibration import supply_assumptions
from aieprof.analysis.whatif.feedback import exchanges
from aieprof.analysis.whatif.gather import Measured
from aieprof.analysis.whatif.inputs import Key, Origin
from aieprof.analysis.whatif.latency import model_latency
from aieprof.analysis.whatif.simulate import period_of, simulate
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Direction, Endpoint, PortKind
from aieprof.model.activity import Deadlock
from aieprof.notices import Notice, counted, listed
from aieprof.profile.profile import Source

TOLERANCE = 0.05
"""A board and AMD's own simulator differ by up to 3.4% (Vitis-Tutorials, AIE-ML tutorial 13)."""
LATENCY_TOLERANCE = 0.1
"""Wider, since a latency also holds the lengths of the routes, which the model estimates."""
_FEWEST_STEADY_GAPS = 8
_IN_THE_CORES = (Limit.COMPUTE, Limit.MEMORY_CONFLICT)


@dataclass(frozen=True, slots=True)
class Reproduction:
    measured_period: float | None
    """In cycles. None if the run deadlocked, or was a single pass."""
    model_period: float | None
    """None if the model deadlocks."""
    doubts: tuple[str, ...] = ()
    """If it is not reproduced: the likely causes, each with its remedy."""
    measured_latency: float | None = None
    """From first input to last output. Where it is given, the check is of this."""
    model_latency: float | None = None
    iterations: int | None = None
    """Those that both latencies cover."""

    @property
    def compared(self) -> tuple[float | None, float | None]:
        """The run's figure and the model's. Each is None after a deadlock."""
        if self.measured_latency is None:
            return self.measured_period, self.model_period
        return self.measured_latency, self.model_latency

    @property
    def is_single_pass(self) -> bool:
        """Whether the run has a latency and no period, so that predictions are of latency."""
        return self.measured_latency is not None and self.measured_period is None

    @property
    def tolerance(self) -> float:
        return LATENCY_TOLERANCE if self.is_single_pass else TOLERANCE

    @property
    def error(self) -> float | None:
        """Above 0 if the model is slower than the run."""
        measured, model = self.compared
        return None if measured is None or model is None else model / measured - 1

    @property
    def reproduced(self) -> bool:
        if self.error is None:
            return self.compared == (None, None)
        return abs(self.error) <= self.tolerance


def reproduce(
    measured: Measured, analysis: Analysis
) -> tuple[Model, ModelRuns | Deadlock, Reproduction]:
    """The first reading of the design that reproduces the run, or else the last."""
    for inputs in measured.readings:
        model = build(inputs)
        outcome = simulate(model)
        result = Reproduction(measured.period, period_of(model, outcome))
        if (run := measured.whole_run) and run.iterations:
            result = replace(
                result,
                measured_latency=run.latency_cycles,
                model_latency=model_latency(model, run.iterations),
                iterations=run.iterations,
            )
        if result.reproduced:
            return model, outcome, result
    return model, outcome, replace(result, doubts=tuple(_doubts(model, outcome, result, analysis)))


def contradictions(model: Model, bottleneck: Bottleneck, analysis: Analysis) -> Iterator[Notice]:
    """An assumption can fit the period and yet put the limit where the run shows that it is not."""
    verdict = analysis.verdict
    given = [str(s) for s in model.inputs.settings.values() if s.origin is Origin.GIVEN]
    in_a_core = verdict.basis is Basis.STEADY and verdict.kind in _IN_THE_CORES
    if given and in_a_core and bottleneck.kind in (Limit.TRANSFER, Limit.OUTSIDE):
        yield Notice.warning(
            "assumption-moves-limit",
            f"With {listed(given)}, the model's limit is {bottleneck.kind}, but the run shows "
            f"that {verdict.subject} sets the pace. The model then fits for the wrong reason, and "
            "its predictions do not hold.",
        )


def assumptions(model: Model) -> Iterator[str]:
    """What the model takes for granted, beyond the numbers that it lists."""
    inputs = model.inputs
    ends = _kernel_ends(model)
    plios = (port.name for port in inputs.design.ports if port.kind is PortKind.PLIO)
    if any(inputs.given(name, Key.MB_PER_S) is None for name in plios):
        yield "Whatever is outside the array keeps up with the ports."
    yield from supply_assumptions(inputs)
    if looped := exchanges(inputs):
        yield f"Data goes round the loop through {listed(looped)} once, as each call starts."
    if streaming := [
        e.node for e in ends if e.access is not Access.BUFFER and e.node not in looped
    ]:
        yield f"Streams and cascades flow evenly through each call of {listed(streaming)}."
    if not inputs.design.core_loops and (held := [end.node for end in ends if end.asynchronous]):
        yield f"The asynchronous buffers of {listed(held)} are each held until the next is taken."
    if waiting := [
        k.name for k in inputs.kernels.values() if any(p.synchronous for p in k.parameters)
    ]:
        yield f"The host serves the run-time parameters of {listed(waiting)} in time."
    if any(each.packet_streams for each in inputs.design.connections):
        yield "Packets that share a stream take turns, in the order of the graph's connections."
    if any(inputs.given(name, Key.MEMORY_STALL) for name in model.inputs.calls):
        yield "Memory stalls per call stay as measured, whatever else changes."


def _doubts(
    model: Model, outcome: ModelRuns | Deadlock, check: Reproduction, analysis: Analysis
) -> Iterator[str]:
    inputs = model.inputs
    if check.compared[0] is None:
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
    if (
        check.measured_latency is None
        and analysis.period
        and 0 < analysis.period.gaps < _FEWEST_STEADY_GAPS
    ):
        yield (
            f"The period rests on {counted(analysis.period.gaps, 'gap')}, so the run may not have "
            "reached its steady state. Record more iterations."
        )
    settings = inputs.settings.values()
    if unsure := [s.name for s in settings if s.origin in (Origin.SAME_FUNCTION, Origin.ASSUMED)]:
        yield f"Some inputs of {listed(unsure)} were not measured. State them with --assume."
    timed = {s.name: s.origin for s in settings if s.key is Key.CYCLES}
    if (check.error or 0) < 0:
        stall_free = [n for n in timed if inputs.given(n, Key.MEMORY_STALL) is None]
        if blind := [name for name in stall_free if timed[name] is Origin.COUNTERS]:
            yield f"Memory stalls were not counted for {listed(blind)}. Add a pass with `stalls`."
        yield from _lost_time(model, check, analysis)
    if any(end.access is not Access.BUFFER for end in _kernel_ends(model)):
        yield (
            "A kernel may move its streams' data in bursts. Save the model with --emit, give the "
            "kernel `steps`, and use `aieprof run`."
        )


def _lost_time(model: Model, check: Reproduction, analysis: Analysis) -> Iterator[str]:
    """A slow port can be made to fit any period, so it is offered only where the cores wait."""
    inputs, verdict = model.inputs, analysis.verdict
    unmeasured = [name for name in inputs.calls if inputs.given(name, Key.BETWEEN_CALLS) is None]
    hides_main = bool(unmeasured) and analysis.profile.source is Source.SIMULATOR
    if hides_main:
        yield (
            f"The time in main between the calls of {listed(unmeasured)} was not measured. Add "
            "profile_instr_C_R.txt, which aiesimulator --profile writes."
        )
    cores_wait = verdict.kind is Limit.OUTSIDE or not (hides_main or verdict.kind in _IN_THE_CORES)
    if cores_wait and check.measured_period:
        yield from _slow_source(model, check.measured_period)
    elif verdict.subject:
        yield f"The run's limit is {verdict.kind}, at {verdict.subject}. Check its inputs below."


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
