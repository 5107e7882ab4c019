"""Runs a model to its steady state, and gives that in the user's names."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from aieprof.analysis.rows import Period
from aieprof.analysis.steady.call_times import CallTime, CoreCalls
from aieprof.analysis.steady.from_model import ModelRuns, run_to_steady_state
from aieprof.analysis.steady.merge import steady_state
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.inputs import Key
from aieprof.analysis.whatif.kernel_steps import call_cycles
from aieprof.design.dataflow import Dataflow
from aieprof.model.activity import Deadlock


def simulate(model: Model) -> ModelRuns | Deadlock:
    """The model's runs to a steady state, or its deadlock in the user's names."""
    outcome = run_to_steady_state(model.layout)
    if not isinstance(outcome, Deadlock):
        return outcome
    names = model.names
    waits = (replace(wait, node=names[wait.node], on=names[wait.on]) for wait in outcome.waits)
    return replace(outcome, waits=tuple(waits))


def period_of(model: Model, outcome: ModelRuns | Deadlock) -> float | None:
    """The period in the measured one's unit; None after a deadlock."""
    return None if isinstance(outcome, Deadlock) else outcome.period / model.inputs.periods


def predicted_steady(model: Model, runs: ModelRuns) -> Steady:
    """The model's steady state, on the user's graph with the changes made."""
    inputs, seen = model.inputs, runs.observation()
    flow = Dataflow(inputs.changed_design(), model.layout.clock_mhz, inputs.open_sizes)
    seen.channels = {
        channel._replace(name=model.names[channel.name or ""]): shares
        for channel, shares in seen.channels.items()
    }
    for tile, shares in seen.cores.items():
        names = [kernel.name for kernel in flow.design.kernels_at(tile)]
        times = {name: _call_time(model, name) for name in names}
        seen.calls[tile] = _core_calls(model, times, marked=tile in flow.core_loops)
        seen.periods[tile] = runs.period / flow.loops(names[0])
        # The model counts the measured memory stalls as part of each call.
        stalls = sum(flow.firings(name) * (times[name].memory or 0) for name in names)
        shares["memory_stall"] += stalls / runs.period
    period = Period(runs.period / inputs.periods, spread=0, gaps=0)
    return steady_state([seen], flow, period, flow.stream_bytes * model.layout.clock_mhz)


def _core_calls(model: Model, times: Mapping[str, CallTime], *, marked: bool) -> CoreCalls:
    """With the code between marked calls, so that it is not counted as the kernels' own."""
    inputs = model.inputs
    gaps = [inputs.given(name, Key.BETWEEN_CALLS) or 0 for name in times]
    if not (marked and any(gaps)):
        return CoreCalls(times)
    calls = [inputs.flow.calls_per_loop(name) for name in times]
    cycles = fmean([each.cycles for each in times.values()], calls)
    return CoreCalls(times, None, CallTime("model", cycles, None), fmean(gaps, calls), marked)


def _call_time(model: Model, kernel: str) -> CallTime:
    cycles, memory = call_cycles(model.inputs, kernel), model.inputs.value(kernel, Key.MEMORY_STALL)
    return CallTime("model", cycles, cycles - (memory or 0), memory)
