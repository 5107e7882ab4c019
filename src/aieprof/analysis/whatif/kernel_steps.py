"""A kernel's behaviour, as the steps of a design file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import lcm

from aieprof.analysis.whatif.inputs import CannotModelError, Inputs, Key
from aieprof.design.core_loops import CoreLoop, Step, Verb
from aieprof.model.constants import IRON_CALL_CYCLES, IRON_LOCK_CYCLES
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
    inputs: Inputs, name: str, calls: Sequence[Call], exchange: Sequence[StepSpec] = ()
) -> KernelSpec:
    """The table of a kernel that makes these calls in an iteration."""
    patterns: dict[Call, list[int]] = defaultdict(list)
    for number, call in enumerate(calls, 1):
        patterns[call].append(number)
    named = {step.name for call in patterns for step in call if step is not _WORK}
    by_steps = {each for each in named if not all(_encloses(call, each) for call in patterns)}
    steps, least = list(exchange), 1
    if by_steps:
        for call, numbers in patterns.items():
            kept = [step for step in call if step is _WORK or step.name in by_steps]
            steps += _step_specs(kept, tuple(numbers) if len(patterns) > 1 else ())
            least = max(least, len(kept) + 1)
    least += sum(step.cycles for step in exchange if isinstance(step.cycles, int))
    between = inputs.given(name, Key.BETWEEN_CALLS)
    if between is None and (loop := inputs.flow.core_loops.get(inputs.kernels[name].tile)):
        between = usual_between_calls(loop)
    table = kernel_table(inputs, name, max(call_cycles(inputs, name), least), len(calls), steps)
    return table if between is None else table.model_copy(update={"between_calls": round(between)})


def usual_between_calls(loop: CoreLoop) -> int:
    """What an IRON core's calling code takes for a mean call, without any inline loops."""
    calls, locks = len(loop.names(Verb.CALL)), len(loop.names(Verb.ACQUIRE))
    return IRON_CALL_CYCLES + IRON_LOCK_CYCLES * locks // calls


def call_cycles(inputs: Inputs, name: str) -> int:
    """The cycles of one call, with its memory stalls."""
    return max(round(sum(inputs.given(name, k) or 0 for k in (Key.CYCLES, Key.MEMORY_STALL))), 1)


def kernel_table(
    inputs: Inputs, name: str, cycles: int, repetition: int, steps: Sequence[StepSpec]
) -> KernelSpec:
    kernel = inputs.kernels[name]
    # The cycles hold the measured bank conflicts. With no accesses, the model adds none.
    return KernelSpec(
        cycles=cycles,
        function=kernel.function,
        repetition=repetition,
        tile=kernel.tile,
        parameters=len(kernel.parameters),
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
