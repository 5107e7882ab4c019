"""Shares each bundle's cycles among the user's source lines."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from aieprof.analysis.kernels.rows import BundleRow, LineRow
from aieprof.analysis.kernels.scopes import Scope
from aieprof.analysis.kernels.static.estimates import Estimate
from aieprof.analysis.kernels.timing import Timing
from aieprof.program.code import Routine
from aieprof.program.lines import DebugInfo, SourceLine
from aieprof.program.operations import is_nop


@lru_cache(maxsize=256)
def lines_by_bundle(routine: Routine, debug: DebugInfo) -> list[tuple[SourceLine, ...]]:
    """A bundle that the compiler ties to none of the user's lines continues the one before it."""
    found: list[tuple[SourceLine, ...]] = []
    lines: tuple[SourceLine, ...] = ()
    for bundle in routine.bundles:
        lines = tuple(sorted(debug.users_lines(bundle.pc, routine.pc))) or lines
        found.append(lines)
    first = next(filter(None, found), ())
    return [lines or first for lines in found]


def line_rows(
    timing: Timing, scope: Scope, debug: DebugInfo, estimate: Estimate
) -> Iterator[LineRow]:
    """In source order. A stall counts on the lines of its cause, and a call on its caller's."""
    routine = scope.routine
    lines = lines_by_bundle(routine, debug)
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
            static += share * estimate.executions.get((routine.name, index), 0)
        yield LineRow(
            timing.build.tile,
            scope.name,
            line,
            len(indices),
            round(issued + stalls, 2) if measured else None,
            round(stalls, 2) if measured else None,
            round(static, 2) if estimate.cycles else None,
        )


def bundle_rows(timing: Timing, scope: Scope, debug: DebugInfo | None) -> Iterator[BundleRow]:
    routine = scope.routine
    for index in sorted(scope.indices):
        bundle = routine.bundles[index]
        count = timing.count(routine, index) if timing.build.counts else (None, None)
        lines = lines_by_bundle(routine, debug)[index] if debug else ()
        parts = (part.strip() for part in bundle.assembly.split(";"))
        assembly = "; ".join(part for part in parts if not is_nop(part))
        yield BundleRow(bundle.pc, assembly or bundle.assembly[:3], lines, *count)
