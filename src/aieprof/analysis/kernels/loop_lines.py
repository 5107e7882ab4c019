"""Finds a loop's source line, and its entry in the compiler's log."""

from collections import Counter
from collections.abc import Sequence

from aieprof.program.build import Schedule
from aieprof.program.flow import ControlFlow, Loop, LoopKind
from aieprof.program.lines import DebugInfo, SourceLine


def body_lines(flow: ControlFlow, loop: Loop, debug: DebugInfo) -> Counter[SourceLine]:
    """The user's lines in the body, with how many bundles each has a part in."""
    start = flow.routine.pc
    lines = (sorted(debug.users_lines(bundle.pc, start)) for bundle in flow.body(loop))
    return Counter(line for each in lines for line in each)


def loop_line(flow: ControlFlow, loop: Loop, debug: DebugInfo) -> SourceLine | None:
    """The `for` or `while`. It is among the lines of the bundles that set the loop up."""
    rows = _set_up_rows(flow, loop, debug)
    candidates = {line: count for line, count in rows.items() if line.is_users}
    body = body_lines(flow, loop, debug)
    generated = next((line for line in rows if line.is_generated), None)
    if not candidates or (generated and loop.kind is LoopKind.BRANCH):
        return generated

    def heads_body(line: SourceLine) -> tuple[int, int, int]:
        below = sum(n for each, n in body.items() if each.path == line.path and each >= line)
        return candidates[line], below, line.number

    return max(candidates, key=heads_body)


def logged(
    flow: ControlFlow, loop: Loop, debug: DebugInfo | None, schedules: Sequence[Schedule]
) -> list[Schedule]:
    """The log's entries that fit the loop, all of one source line.

    The log has no addresses, and it also lists functions that were never linked. A kernel that was
    inlined is compiled twice, so two entries may fit.
    """
    if loop.children:
        return []
    fitting = [each for each in schedules if (each.kind, each.ii) == (loop.kind, len(loop.indices))]
    if debug and fitting:
        rows = _set_up_rows(flow, loop, debug) or _rows_leading_to(flow, loop, debug)
        places = {(line.file, line.number) for line in rows}
        fitting = [each for each in fitting if (each.line.file, each.line.number) in places]
    if len({str(each.line) for each in fitting}) > 1:
        line = debug and loop_line(flow, loop, debug)
        fitting = [each for each in fitting if str(each.line) == str(line)]
    return fitting


def _set_up_rows(flow: ControlFlow, loop: Loop, debug: DebugInfo) -> Counter[SourceLine]:
    start = flow.routine.pc
    pcs = [flow.bundles[index].pc for index in flow.set_up(loop)]
    return Counter(line for pc in pcs for line in debug.rows_at(pc, start))


def _rows_leading_to(flow: ControlFlow, loop: Loop, debug: DebugInfo) -> Counter[SourceLine]:
    """Without assembly the set-up is not known, but it lies after the loop before this one."""
    first = max((other.last for other in flow.loops if other.last < loop.first), default=0)
    bundles = flow.bundles[first : loop.last + 1]
    return Counter(line for bundle in bundles for line in debug.rows.get(bundle.pc, ()))
