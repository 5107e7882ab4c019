"""A core's loop with several kernels or with inline loops, as one kernel of a design file."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from aieprof.analysis.whatif.inputs import Inputs, Key
from aieprof.analysis.whatif.kernel_steps import call_cycles, kernel_table, usual_between_calls
from aieprof.design.core_loops import CoreLoop, Verb
from aieprof.model.spec.schema import KernelSpec, StepSpec

_STEP_CYCLES = 3
"""The least that the model gives a step: a call has a cycle on either side, and one before it."""


def whole_core(inputs: Inputs, loop: CoreLoop, turns: int) -> KernelSpec:
    """A table of which one call is one turn of the loop."""
    names = loop.names(Verb.CALL)
    usual = usual_between_calls(loop)
    given = (inputs.given(name, Key.BETWEEN_CALLS) for name in names)
    between = round(sum(usual if cycles is None else cycles for cycles in given))
    least = _STEP_CYCLES * len(loop.steps)
    inline = _inline_cycles(loop, between - max(usual * len(names), least))
    steps: list[StepSpec] = []
    for own, run in groupby(_steps_by_call(inputs, loop, inline)):
        times = len(list(run))
        steps += [StepSpec(times=times, steps=own)] if times > 1 else own
    cycles = sum(call_cycles(inputs, name) for name in names) + max(between - 1, least)
    table = kernel_table(inputs, names[0], cycles, turns, steps)
    return table.model_copy(update={"function": "core_loop", "between_calls": 1})


def _inline_cycles(loop: CoreLoop, spare: int) -> dict[int, int]:
    """By the step that they come before, the inline loops' shares of the time outside calls."""
    trips = [each.trips or 1 for each in loop.inline_loops]
    cycles: dict[int, int] = {}
    for each, own in zip(loop.inline_loops, trips, strict=True):
        if (share := spare * own // sum(trips)) > 0:
            cycles[each.before_step] = cycles.get(each.before_step, 0) + share
    return cycles


def _steps_by_call(
    inputs: Inputs, loop: CoreLoop, inline: dict[int, int]
) -> Iterator[tuple[StepSpec, ...]]:
    """The loop, cut after each call's releases. The calling code takes the `rest`."""
    rest = StepSpec(cycles="rest")
    steps, called = [rest], False
    for index, step in enumerate(loop.steps):
        if called and (step.verb is not Verb.RELEASE or index in inline):
            yield _merged(steps)
            steps, called = [rest], False
        if index in inline:
            steps.append(StepSpec(cycles=inline[index]))
        if step.verb is Verb.CALL:
            function = inputs.kernels[step.name].function
            steps.append(StepSpec(call=function, cycles=call_cycles(inputs, step.name)))
            called = True
        else:
            steps.append(StepSpec.model_validate({step.verb.value: step.name}))
    if len(loop.steps) in inline:
        steps.append(StepSpec(cycles=inline[len(loop.steps)]))
    yield _merged(steps)


def _merged(steps: Sequence[StepSpec]) -> tuple[StepSpec, ...]:
    """Neighbouring acquires as one step, and neighbouring releases likewise."""
    merged: list[StepSpec] = []
    for (acquires, releases), run in groupby(steps, lambda s: (bool(s.acquire), bool(s.release))):
        if acquires:
            merged.append(StepSpec(acquire=tuple(step.acquire[0] for step in run)))
        elif releases:
            merged.append(StepSpec(release=tuple(step.release[0] for step in run)))
        else:
            merged += run
    return tuple(merged)
