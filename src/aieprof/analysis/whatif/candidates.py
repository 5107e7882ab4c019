"""The changes that are tried when the user names none."""

from collections import defaultdict
from collections.abc import Iterator

from aieprof.analysis.conclusions import Limit
from aieprof.analysis.whatif.bottleneck import Bottleneck
from aieprof.analysis.whatif.buffer_sizing import lacking_room
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.changes import RANGES, settings_of
from aieprof.analysis.whatif.inputs import Key, Setting
from aieprof.analysis.whatif.prediction import Trial
from aieprof.design.dataflow import WORD_BYTES, endpoints
from aieprof.design.structure import Access

_WIDER = (64, 128)
_FASTEST_PL_SHARE = 0.5
"""Of the array's clock (UG1079)."""


def candidates(model: Model, bottleneck: Bottleneck, period: float) -> list[Trial]:
    """Each single change. Where several parts limit the design, also one kind of change to all."""
    limiting = set(bottleneck.subjects)
    if bottleneck.kind in (Limit.BUFFERING, Limit.UNKNOWN):
        limiting |= {setting.name for setting in lacking_room(model, period)}
    singles = [*_kernel_trials(model), *(Trial((str(s),), [s]) for s in _graph_changes(model))]
    together: dict[Key, list[Trial]] = defaultdict(list)
    for trial in singles:
        if any(setting.name in limiting for setting in trial.settings):
            together[trial.settings[0].key].append(trial)
    return singles + [
        Trial(tuple(t.asked[0] for t in trials), [s for t in trials for s in t.settings])
        for trials in together.values()
        if len(trials) > 1
    ]


def _kernel_trials(model: Model) -> Iterator[Trial]:
    """Faster code speeds up every kernel that calls the function, so they change together."""
    inputs = model.inputs
    by_function = defaultdict(list)
    for name in model.inputs.calls:
        by_function[inputs.kernels[name].function].append(name)
    for function, names in by_function.items():
        name = names[0] if len(names) == 1 else function
        texts = []
        if all((inputs.value(each, Key.CYCLES) or 0) > 1 for each in names):
            texts.append(f"{name}.{Key.CYCLES}=50%")
        if any(inputs.value(each, Key.MEMORY_STALL) for each in names):
            texts.append(f"{name}.{Key.MEMORY_STALL}=0")
        yield from (Trial((text,), settings_of([text], inputs)) for text in texts)


def _graph_changes(model: Model) -> Iterator[Setting]:
    inputs = model.inputs
    for name in inputs.stated[Key.COUNT]:
        count = inputs.value(name, Key.COUNT) or 1
        if (name in inputs.volumes or name in inputs.fillings) and count < RANGES[Key.COUNT][1]:
            yield Setting(name, Key.COUNT, count + 1)
    for each in inputs.design.connections:
        ends = endpoints(each)
        if streams := [
            e.node for e in ends if e.access is Access.STREAM and e.node in inputs.calls
        ]:
            one_call = inputs.volumes[each.name] // inputs.calls[streams[0]] // WORD_BYTES
            depth = (inputs.value(each.name, Key.FIFO_DEPTH) or 0) + one_call
            yield Setting(each.name, Key.FIFO_DEPTH, min(depth, RANGES[Key.FIFO_DEPTH][1]))
    clock_mhz = model.layout.clock_mhz
    stream_rate = clock_mhz * 8 * inputs.design.geometry.generation.traits.stream_bytes
    for name in inputs.stated[Key.WIDTH_BITS]:
        width, mhz = (inputs.value(name, key) or 1 for key in (Key.WIDTH_BITS, Key.CLOCK_MHZ))
        if width * mhz >= stream_rate:
            continue
        if width < _WIDER[-1]:
            enough = (bits for bits in _WIDER if bits * mhz >= stream_rate)
            yield Setting(name, Key.WIDTH_BITS, next(enough, _WIDER[-1]))
        if (faster := min(2 * mhz, _FASTEST_PL_SHARE * clock_mhz)) > mhz:
            yield Setting(name, Key.CLOCK_MHZ, faster)
