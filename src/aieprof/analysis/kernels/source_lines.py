"""Shares each bundle's cycles among the user's source lines."""

from collections import defaultdict
from collections.abc import Iterator

from aieprof.analysis.kernels.loop_lines import loop_line
from aieprof.analysis.kernels.rows import BundleRow, LineRow
from aieprof.analysis.kernels.scopes import KernelScope
from aieprof.analysis.kernels.static.estimates import CallEstimate
from aieprof.analysis.kernels.timing import Timing
from aieprof.program.lines import RoutineLines, SourceLine
from aieprof.program.operations import is_nop


def line_rows(
    timing: Timing, scope: KernelScope, known: RoutineLines, estimate: CallEstimate
) -> Iterator[LineRow]:
    """In source order. A stall counts on the lines of its cause, and a call on its caller's."""
    routine = scope.routine
    lines = _without_lines_above_loops(scope, known)
    stalled: dict[int, float] = defaultdict(float)
    for stall in timing.stalls_in(scope):
        stalled[routine.index_of[stall.cause_pc or stall.pc]] += stall.cycles
    called = {call.index: timing.callee_cycles(routine, [call.index]) for call in scope.flow.calls}
    by_line: dict[SourceLine, list[int]] = defaultdict(list)
    for index in sorted(scope.indices):
        for line in lines[index]:
            by_line[line].append(index)
    measured = bool(timing.build.counts)
    for line, indices in sorted(by_line.items()):
        issued = stalls = static = 0.0
        for index in indices:
            share = 1 / len(lines[index])
            issued += share * (timing.count(routine, index).executions + called.get(index, 0))
            stalls += share * stalled.get(index, 0)
            static += share * estimate.executions.get((routine.flow, index), 0)
        yield LineRow(
            timing.build.tile,
            scope.name,
            line,
            len(indices),
            round(issued + stalls, 2) if measured else None,
            round(stalls, 2) if measured else None,
            round(static, 2) if estimate.cycles else None,
        )


def _without_lines_above_loops(
    scope: KernelScope, known: RoutineLines
) -> list[tuple[SourceLine, ...]]:
    """Each bundle's lines. A spill in a loop may carry the line that first used its value."""
    lines = list(known.users)
    opening = lines[min(scope.indices)]
    for loop in scope.loops:
        head = loop_line(scope.flow, loop, known)
        # What lies above the function's own first line is a helper that was inlined.
        starts = [line for line in opening if head and line.path == head.path]
        if head and starts:
            for index in loop.indices:
                inside = tuple(line for line in lines[index] if not max(starts) <= line < head)
                lines[index] = inside or lines[index]
    return lines


def bundle_rows(
    timing: Timing, scope: KernelScope, known: RoutineLines | None
) -> Iterator[BundleRow]:
    routine = scope.routine
    for index in sorted(scope.indices):
        bundle = routine.bundles[index]
        count = timing.count(routine, index) if timing.build.counts else (None, None)
        lines = known.users[index] if known else ()
        parts = (part.strip() for part in bundle.assembly.split(";"))
        assembly = "; ".join(part for part in parts if not is_nop(part))
        yield BundleRow(bundle.pc, assembly or bundle.assembly[:3], lines, *count)
