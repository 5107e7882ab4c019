"""Each kernel's cycles as the model's inputs: measured, or else borrowed from a like kernel."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from statistics import median_low

from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin, Setting
from aieprof.design.core_loops import Verb
from aieprof.design.structure import Kernel

_TIMES = (Key.CYCLES, Key.MEMORY_STALL, Key.BETWEEN_CALLS)


def measured_times(steady: Steady) -> Iterator[Setting]:
    """The times of each kernel whose work could be told from its waiting."""
    for core in steady.cores.values():
        for name, call in core.calls.kernels.items():
            if call.work is None:
                continue
            origin = Origin(call.origin)
            yield Setting(name, Key.CYCLES, max(round(call.work), 1), origin)
            if call.memory is not None:
                yield Setting(name, Key.MEMORY_STALL, round(call.memory), origin)
            if core.calls.between is not None and core.parts:
                yield Setting(name, Key.BETWEEN_CALLS, round(core.calls.between), origin)
        for name in _unmarked(core, steady):
            yield Setting(name, Key.CYCLES, 1, Origin.UNMARKED)
            yield Setting(name, Key.BETWEEN_CALLS, 0, Origin.UNMARKED)


def _unmarked(core: CoreLoad, steady: Steady) -> list[str]:
    """The kernels without markers, whose time lies between the marked calls of the others."""
    calls = core.calls
    loop = steady.flow.core_loops.get(core.tile) if steady.flow else None
    if not (loop and calls.marked and calls.kernels and calls.between is not None):
        return []
    return [name for name in dict.fromkeys(loop.names(Verb.CALL)) if name not in calls.kernels]


def borrowed_times(inputs: Inputs) -> Iterator[Setting]:
    """For a kernel that was not measured, the times of others that make the same call."""
    known: dict[tuple[Hashable, Key], list[float]] = defaultdict(list)
    for (name, key), setting in inputs.settings.items():
        if key in _TIMES:
            known[_call_of(inputs.kernels[name]), key].append(setting.value)
    for name, kernel in inputs.kernels.items():
        for key in _TIMES:
            values = known.get((_call_of(kernel), key))
            if values and inputs.given(name, Key.CYCLES) is None:
                yield Setting(name, key, median_low(values), Origin.SAME_FUNCTION)


def _call_of(kernel: Kernel) -> Hashable:
    return kernel.symbol or kernel.function, kernel.arguments
