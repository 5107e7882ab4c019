"""Says of each stall which operations, which source line and which buffers are behind it."""

from collections.abc import Iterator, Mapping, Sequence

from aieprof.analysis.kernels.rows import StallRow
from aieprof.analysis.kernels.scopes import KernelScope
from aieprof.analysis.kernels.stalls import Cause, Stall, causes_of
from aieprof.analysis.kernels.static.state import STACK
from aieprof.analysis.kernels.static.survey import first_uses
from aieprof.analysis.kernels.timing import Timing
from aieprof.program.build import CoreBuild
from aieprof.program.lines import RoutineLines
from aieprof.program.operations import operations_in

_STALL_EVENTS = {
    "LOCK_STALL": Cause.LOCK,
    "MEMORY_STALL": Cause.MEMORY,
    "STREAM_STALL": Cause.STREAM,
    "CASCADE_STALL": Cause.CASCADE,
}

_Uses = Mapping[int, Sequence[int | None]]


def stall_uses(timing: Timing) -> dict[int, list[int | None]]:
    """The addresses or lock of each bundle that causes a stall, if the files can name them."""
    build = timing.build
    nameable = {Cause.MEMORY: bool(build.data), Cause.LOCK: bool(build.lock_buffers)}
    pcs = {each.cause_pc for each in timing.stalls if each.cause_pc and nameable.get(each.cause)}
    instructions = build.code.instructions
    return first_uses(build.code, instructions, pcs) if instructions else {}


def stall_rows(
    timing: Timing, scope: KernelScope, known: RoutineLines | None, uses: _Uses
) -> Iterator[StallRow]:
    build, routine = timing.build, scope.routine
    for stall in timing.stalls_in(scope):
        index = routine.index_of[stall.cause_pc or stall.pc]
        lines = known.users[index] if known and scope.is_users else ()
        causing = [
            text.strip()
            for text in routine.bundles[index].assembly.split(";")
            if stall.cause_pc
            and any(stall.cause in causes_of(each) for each in operations_in(text))
        ]
        yield StallRow(
            build.tile,
            scope.name,
            stall.pc,
            stall.cause,
            stall.cause_pc,
            stall.cycles,
            "; ".join(causing) or None,
            lines[0] if len(lines) == 1 else None,
            _buffers(build, stall, uses),
        )
    yield from _traced(build, scope)


def _traced(build: CoreBuild, scope: KernelScope) -> Iterator[StallRow]:
    """The event tells the cause. How far the address is from the causing bundle is not known."""
    for event, by_pc in build.traced.items():
        for pc, cycles in sorted(by_pc.items()):
            if event in _STALL_EVENTS and scope.routine.index_of.get(pc) in scope.indices:
                yield StallRow(build.tile, scope.name, pc, _STALL_EVENTS[event], None, cycles)


def _buffers(build: CoreBuild, stall: Stall, uses: _Uses) -> tuple[str, ...]:
    values = [value for value in uses.get(stall.cause_pc or -1, ()) if value is not None]
    if stall.cause is Cause.LOCK:
        names = [build.lock_buffers.get(value) for value in values]
    else:
        names = [_buffer_at(build, value) for value in values]
    return tuple(dict.fromkeys(filter(None, names)))


def _buffer_at(build: CoreBuild, address: int) -> str | None:
    if address in STACK:
        return "stack"
    return next((each.name for each in build.data if 0 <= address - each.address < each.size), None)
