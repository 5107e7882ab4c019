"""A kernel's or a core's behaviour, as the steps of a design file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import lcm

from aieprof.analysis.steady.call_times import LOCK_CYCLES
from aieprof.analysis.whatif.inputs import CannotModelError, Inputs, Key
from aieprof.design.core_loops import CoreLoop, Step, Verb
from aieprof.model.constants import CALL_CYCLES
from aieprof.model.spec.actions import MAX_ACTIONS
from aieprof.model.spec.schema import KernelSpec, StepSpec

Call = tuple[Step, ...]
"""One call with the locking around and within it. Each `CALL` is an equal part of the work."""

_WORK = Step(Verb.CALL, "")


def calls_in_loop(loop: CoreLoop) -> list[Call]:
    """Releases go with the call before them, and all else with the call after."""
    calls: list[list[Step]] = []
    pending: list[Step] = []
    for step in loop.steps:
        if step.verb is Verb.CALL:
            calls.append([*pending, _WORK])
            pending = []
        elif calls and not pending and step.verb is Verb.RELEASE:
            calls[-1].append(step)
        else:
            pending.append(step)
    calls[-1] += pending
    return [tuple(call) for call in calls]


def evenly_held(kernel: str, calls: int, acquisitions: Mapping[str, int]) -> list[Call]:
    """The calls of an iteration, in which each buffer is taken so often and held for as long."""
    slices = lcm(calls, *acquisitions.values())
    check_length(kernel, slices * (1 + len(acquisitions)))
    spans = {name: slices // times for name, times in acquisitions.items()}
    steps: list[list[Step]] = [[] for _ in range(calls)]
    for index in range(slices):
        steps[index * calls // slices] += [
            *(Step(Verb.ACQUIRE, name) for name, span in spans.items() if index % span == 0),
            _WORK,
            *(Step(Verb.RELEASE, name) for name, span in spans.items() if (index + 1) % span == 0),
        ]
    return [tuple(call) for call in steps]


def check_length(kernel: str, steps: int) -> None:
    if steps > MAX_ACTIONS:
        raise CannotModelError(
            f"{kernel} takes {steps:,} steps before the graph's pattern repeats, and the model "
            f"runs at most {MAX_ACTIONS:,}",
            "Profile the design with shorter loops.",
        )


def single_kernel(
    inputs: Inputs,
    name: str,
    calls: Sequence[Call],
    buffers: int,
    exchange: Sequence[StepSpec] = (),
) -> tuple[KernelSpec, int]:
    """The kernel's table, and what one call takes of its core. `buffers` counts all it has."""
    patterns: dict[Call, list[int]] = defaultdict(list)
    for number, call in enumerate(calls, 1):
        patterns[call].append(number)
    named = {step.name for call in patterns for step in call if step is not _WORK}
    by_steps = {each for each in named if not all(_encloses(call, each) for call in patterns)}
    steps, least = list(exchange), 1
    if not by_steps:
        patterns.clear()
    for call, numbers in patterns.items():
        kept = [step for step in call if step is _WORK or step.name in by_steps]
        steps += _step_specs(kept, tuple(numbers) if len(patterns) > 1 else ())
        least = max(least, len(kept))
    # The model's `main` has a fixed cost, so the kernel takes up what the real one's differs by.
    in_main = CALL_CYCLES + LOCK_CYCLES * (buffers - len(by_steps))
    between = inputs.given(name, Key.BETWEEN_CALLS)
    cycles = call_cycles(inputs, name) + (0 if between is None else round(between) - in_main)
    cycles = max(cycles, least + sum(s.cycles for s in exchange if isinstance(s.cycles, int)))
    return _table(inputs, name, cycles, len(calls), steps), cycles + in_main


def whole_core(inputs: Inputs, loop: CoreLoop, turns: int) -> tuple[KernelSpec, int]:
    """As `single_kernel`, for a loop that calls several: one call of the table is one turn."""
    names = loop.names(Verb.CALL)
    steps: list[StepSpec] = []
    for verb, run in groupby(loop.steps, key=lambda step: step.verb):
        if verb is not Verb.CALL:
            steps += _step_specs(list(run), ())
            continue
        for step in run:
            function, cycles = inputs.kernels[step.name].function, call_cycles(inputs, step.name)
            steps += [StepSpec(cycles="rest"), StepSpec(call=function, cycles=cycles)]
    locks = len(loop.steps) - len(names)
    usual = CALL_CYCLES + LOCK_CYCLES * locks / 2 / len(names)
    between = sum(inputs.given(name, Key.BETWEEN_CALLS) or usual for name in names)
    cycles = sum(call_cycles(inputs, name) for name in names)
    cycles += max(round(between) - CALL_CYCLES, locks + 3 * len(names))
    table = _table(inputs, names[0], cycles, turns, steps)
    return table.model_copy(update={"function": "core_loop"}), cycles + CALL_CYCLES


def call_cycles(inputs: Inputs, name: str) -> int:
    return max(round(sum(inputs.given(name, k) or 0 for k in (Key.CYCLES, Key.MEMORY_STALL))), 1)


def _table(
    inputs: Inputs, name: str, cycles: int, repetition: int, steps: Sequence[StepSpec]
) -> KernelSpec:
    kernel = inputs.kernels[name]
    # The cycles hold the measured bank conflicts. With no accesses, the model adds none.
    return KernelSpec(
        cycles=cycles,
        function=kernel.function,
        repetition=repetition,
        tile=kernel.tile,
        loads=0,
        stores=0,
        steps=tuple(steps),
    )


def _encloses(call: Call, buffer: str) -> bool:
    """Whether the call just holds one such buffer throughout, as `main` does by itself."""
    verbs = [step.verb for step in call if step is _WORK or step.name == buffer]
    return verbs == [Verb.ACQUIRE, *[Verb.CALL] * call.count(_WORK), Verb.RELEASE]


def _step_specs(steps: Sequence[Step], on_call: tuple[int, ...]) -> list[StepSpec]:
    specs = []
    for verb, run in groupby(steps, key=lambda step: step.verb):
        keys = {"cycles": "rest"} if verb is Verb.CALL else {verb.value: [s.name for s in run]}
        specs.append(StepSpec.model_validate({"on_call": on_call, **keys}))
    return specs
