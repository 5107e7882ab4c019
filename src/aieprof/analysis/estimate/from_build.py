"""From a compiled design and its kernels' schedules to the model's inputs, with no run."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aieprof.analysis.kernels.rows import EstimateRow
from aieprof.analysis.whatif.changes import settings_of
from aieprof.analysis.whatif.gather import check_graph, size_readings, usual_ports
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin, Setting
from aieprof.design.core_loops import Verb
from aieprof.design.structure import Design, Kernel
from aieprof.design.symbols import bare_name
from aieprof.errors import AieprofError
from aieprof.notices import listed

_MOST_OPTIONS = 8


class MissingInputsError(AieprofError):
    """The build does not state some numbers. `options` would, once their values are filled in."""

    def __init__(self, causes: Sequence[str], options: Sequence[str]) -> None:
        super().__init__(causes, options)
        self.cause = " ".join(causes)
        words = (f"--assume {shlex.quote(option)}" for option in options[:_MOST_OPTIONS])
        self.options = " ".join(words)

    def __str__(self) -> str:
        return f"No estimate yet. {self.cause} Add {self.options}"


def build_inputs(
    design: Design, schedules: Sequence[EstimateRow], assume: Sequence[str], iterations: int | None
) -> Inputs:
    """Raises `MissingInputsError`, which asks for all that is unknown at once."""
    check_graph(design)
    # Symbols are large, and every job of a sweep carries the design.
    inputs = Inputs(replace(design, programs={}), iterations=iterations)
    inputs = inputs.having([*usual_ports(inputs), *_scheduled(design, schedules)])
    inputs = inputs.having(settings_of(assume, inputs, "--assume"))
    if questions := [*_untimed(inputs, schedules), *_inline_loops(inputs), *_open_streams(inputs)]:
        causes, options = zip(*questions, strict=True)
        raise MissingInputsError(causes, [option for own in options for option in own])
    return size_readings(inputs)[0]


def schedule_of(kernel: Kernel, schedules: Sequence[EstimateRow]) -> EstimateRow | None:
    """The kernel's row: that of its own core, or else one that belongs to no core."""
    rows = (row for row in schedules if row.tile in (kernel.tile, None))
    named = (row for row in rows if kernel.calls(row.function))
    return min(named, key=lambda row: row.tile is None, default=None)


def _scheduled(design: Design, schedules: Sequence[EstimateRow]) -> Iterator[Setting]:
    for kernel in design.kernels:
        row = schedule_of(kernel, schedules)
        if row and row.max_cycles:
            yield Setting(kernel.name, Key.CYCLES, row.max_cycles, Origin.SCHEDULE)


def _untimed(inputs: Inputs, schedules: Sequence[EstimateRow]) -> Iterator[tuple[str, list[str]]]:
    untimed = [inputs.kernels[n] for n in inputs.calls if inputs.given(n, Key.CYCLES) is None]
    if not untimed:
        return
    names = _shortest_names(untimed, inputs)
    row = schedule_of(untimed[0], schedules)
    why = f"for {names[0]}, {row.reason}" if row and row.reason else "the files hold no assembly"
    cause = f"The cycles of a call of {listed(names)} are not known: {why}."
    yield cause, [f"{name}.cycles=N" for name in names]


def _inline_loops(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    """A loop in a core's own code has no schedule, and may take longer than its kernels."""
    called = (loop.names(Verb.CALL) for loop in inputs.design.core_loops if loop.inline_loops)
    unknown = [
        inputs.kernels[names[0]]
        for names in called
        if all(inputs.given(name, Key.BETWEEN_CALLS) is None for name in names)
    ]
    if unknown:
        names = _shortest_names(unknown, inputs)
        cause = (
            f"The core of {listed(names)} runs a loop of its own, so the mean cycles between two "
            "calls are not known."
        )
        yield cause, [f"{name}.between_calls=N" for name in names]


def _open_streams(inputs: Inputs) -> Iterator[tuple[str, list[str]]]:
    unknown = [
        connection.name
        for connection in inputs.design.connections
        if connection.name in inputs.stated[Key.BYTES]
        if not inputs.given(connection.name, Key.BYTES)
        if not any(end.size_bytes for end in inputs.buffer_ends(connection))
    ]
    if unknown:
        cause = f"The build does not say how many bytes {listed(unknown, 3)} carry in an iteration."
        if len(unknown) > _MOST_OPTIONS:
            cause += " A pattern states many at once, and a later --assume corrects single ones."
            unknown = ["*"]
        yield cause, [f"{name}.bytes=N" for name in unknown]


def _shortest_names(kernels: Sequence[Kernel], inputs: Inputs) -> list[str]:
    """A function's name where all its kernels are meant, and otherwise each kernel's own."""
    meant = {kernel.name for kernel in kernels}
    mixed = {k.function for k in inputs.kernels.values() if k.name not in meant}
    names = (k.name if k.function in mixed else bare_name(k.function) for k in kernels)
    return list(dict.fromkeys(names))
