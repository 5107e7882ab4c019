"""The changes that are tried when the user names none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set

from aieprof.analysis.conclusions import Limit
from aieprof.analysis.steady.call_times import MOST_CALL_OVERHEAD
from aieprof.analysis.whatif.bottleneck import Bottleneck
from aieprof.analysis.whatif.buffer_sizing import lacking_room
from aieprof.analysis.whatif.build import Model
from aieprof.analysis.whatif.changes import RANGES, settings_of
from aieprof.analysis.whatif.inputs import Inputs, Key, Setting
from aieprof.analysis.whatif.prediction import Trial, binding_parts
from aieprof.design.dataflow import WORD_BYTES, endpoints, transfer_bytes
from aieprof.design.structure import Access

_WIDER = (64, 128)
_FASTEST_PL_SHARE = 0.5
"""Of the array's clock (UG1079)."""
_MOST_TRIED_BLINDLY = 100
"""Of more changes than this, only those at the bottleneck are tried."""
_NUMBERED = re.compile(r"(?:(?<=_)\d+(?:_\d+){0,8}|(?<![\d_])\d+)(?=(?:\.link)?$)")


def candidates(model: Model, bottleneck: Bottleneck, period: float) -> list[Trial]:
    """Each single change. Where several parts limit the design, also one kind of change to all."""
    inputs = model.inputs
    changes = [*_buffer_changes(inputs), *_port_changes(model), *_row_changes(inputs)]
    singles = [*_kernel_trials(inputs), *_trials_of(changes, inputs)]
    binding = binding_parts(model, period)
    limiting = set(bottleneck.subjects).union(*binding)
    many = len(singles) > _MOST_TRIED_BLINDLY
    if bottleneck.kind is Limit.UNKNOWN or (bottleneck.kind is Limit.BUFFERING and not many):
        limiting |= {setting.name for setting in lacking_room(model, period)}
    if many and not binding:
        nearby = _with_neighbours(limiting, inputs)
        singles = [trial for trial in singles if trial.touches(nearby)]
    together: dict[Key, list[Trial]] = defaultdict(list)
    for trial in singles:
        key = trial.settings[0].key
        if trial.touches(limiting) or key is Key.ROW_BYTES:
            together[key].append(trial)
    return singles + [
        Trial(tuple(t.asked[0] for t in trials), [s for t in trials for s in t.settings])
        for trials in together.values()
        if len(trials) > 1
    ]


def _with_neighbours(names: Set[str], inputs: Inputs) -> set[str]:
    """These nodes and connections, with each connection that meets one and the nodes on it."""
    nearby = set(names)
    for connection in inputs.design.connections:
        members = {connection.name, *(end.node for end in endpoints(connection))}
        if members & names:
            nearby |= members
    return nearby


def _kernel_trials(inputs: Inputs) -> Iterator[Trial]:
    """Faster code speeds up every kernel that calls the function, so they change together."""
    by_function = defaultdict(list)
    for name in inputs.calls:
        by_function[inputs.kernels[name].function].append(name)

    def trial(function: str, key: Key, text: str, factor: float) -> Trial:
        names = by_function[function]
        values = (round((inputs.value(name, key) or 0) * factor) for name in names)
        settings = [Setting(name, key, value) for name, value in zip(names, values, strict=True)]
        return Trial((f"{names[0] if len(names) == 1 else function}.{key}={text}",), settings)

    for function, names in by_function.items():
        if all((inputs.value(each, Key.CYCLES) or 0) > 1 for each in names):
            yield trial(function, Key.CYCLES, "50%", 0.5)
        if any(inputs.value(each, Key.MEMORY_STALL) for each in names):
            yield trial(function, Key.MEMORY_STALL, "0", 0)
        if all(_has_unmarked_work(inputs, each) for each in names):
            yield trial(function, Key.BETWEEN_CALLS, "50%", 0.5)


def _has_unmarked_work(inputs: Inputs, kernel: str) -> bool:
    loop = inputs.flow.core_loops.get(inputs.kernels[kernel].tile)
    between = inputs.given(kernel, Key.BETWEEN_CALLS) or 0
    return bool(loop and between and (loop.inline_loops or between >= MOST_CALL_OVERHEAD))


def _trials_of(settings: Iterable[Setting], inputs: Inputs) -> Iterator[Trial]:
    """One for each setting. FIFOs that one loop of an IRON program made change together."""
    alike: dict[str, list[Setting]] = defaultdict(list)
    for each in settings:
        pattern = _NUMBERED.sub("*", each.name) if inputs.design.core_loops else each.name
        alike[str(Setting(pattern, each.key, each.value))].append(each)
    for text, members in alike.items():
        # The pattern may also fit others, such as the links that are named after these FIFOs.
        fitting = settings_of([text], inputs) if len(members) > 1 else []
        if fitting and all(
            each.value > (inputs.value(each.name, each.key) or 0) for each in fitting
        ):
            yield Trial((text,), fitting)
        else:
            yield from (Trial((str(each),), [each]) for each in members)


def _buffer_changes(inputs: Inputs) -> Iterator[Setting]:
    """One more buffer, and a stream FIFO that holds one more call's data."""
    for name in inputs.stated[Key.COUNT]:
        count = inputs.value(name, Key.COUNT) or 1
        if (name in inputs.volumes or name in inputs.fillings) and count < RANGES[Key.COUNT][1]:
            yield Setting(name, Key.COUNT, count + 1)
    for each in inputs.design.connections:
        streaming = (end.node for end in endpoints(each) if end.access is Access.STREAM)
        if kernel := next((node for node in streaming if node in inputs.calls), None):
            one_call = inputs.volumes[each.name] // inputs.calls[kernel] // WORD_BYTES
            depth = (inputs.value(each.name, Key.FIFO_DEPTH) or 0) + one_call
            yield Setting(each.name, Key.FIFO_DEPTH, min(depth, RANGES[Key.FIFO_DEPTH][1]))


def _port_changes(model: Model) -> Iterator[Setting]:
    """A wider and a faster PLIO, where it carries less than a stream could."""
    inputs, clock_mhz = model.inputs, model.layout.clock_mhz
    stream_rate = 8 * model.layout.stream_mb_per_s
    for name in inputs.stated[Key.WIDTH_BITS]:
        width, mhz = (inputs.value(name, key) or 1 for key in (Key.WIDTH_BITS, Key.CLOCK_MHZ))
        if width * mhz >= stream_rate:
            continue
        if width < _WIDER[-1]:
            enough = (bits for bits in _WIDER if bits * mhz >= stream_rate)
            yield Setting(name, Key.WIDTH_BITS, next(enough, _WIDER[-1]))
        if (faster := min(2 * mhz, _FASTEST_PL_SHARE * clock_mhz)) > mhz:
            yield Setting(name, Key.CLOCK_MHZ, faster)


def _row_changes(inputs: Inputs) -> Iterator[Setting]:
    """Data that lies in DDR tile by tile, so that each of a port's objects is one row."""
    for name in inputs.stated[Key.ROW_BYTES]:
        row = inputs.value(name, Key.ROW_BYTES)
        size = max((transfer_bytes(end.point) for end in inputs.flow.ends(name)), default=0)
        if row and row < size and not inputs.given(name, Key.MB_PER_S):
            yield Setting(name, Key.ROW_BYTES, size)
