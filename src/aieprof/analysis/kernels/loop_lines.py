"""Finds a loop's source line, and its entry in the compiler's log."""

from collections import Counter
from collections.abc import Iterable, Sequence

from aieprof.program.build import Schedule
from aieprof.program.flow import ControlFlow, Loop, LoopKind
from aieprof.program.lines import RoutineLines, SourceLine


def body_lines(loop: Loop, lines: RoutineLines) -> Counter[SourceLine]:
    """The user's lines in the body, with how many bundles each has a part in."""
    return Counter(line for index in loop.indices for line in lines.users[index])


def loop_line(flow: ControlFlow, loop: Loop, lines: RoutineLines) -> SourceLine | None:
    """The `for` or `while`. It is among the lines of the bundles that set the loop up."""
    rows = _rows(lines, flow.set_up(loop))
    candidates = [line for line in rows if line.is_users]
    generated = next((line for line in rows if line.is_generated), None)
    if not candidates or (generated and loop.kind is LoopKind.BRANCH):
        return generated
    body = body_lines(loop, lines)

    def heads_body(line: SourceLine) -> tuple[int, int, int]:
        below = sum(n for each, n in body.items() if each.path == line.path and each >= line)
        return rows[line], below, line.number

    return max(candidates, key=heads_body)


def logged(
    flow: ControlFlow, loop: Loop, lines: RoutineLines | None, schedules: Sequence[Schedule]
) -> list[Schedule]:
    """The log's entries that fit the loop, all of one source line.

    The log has no addresses, and it also lists functions that were never linked. A kernel that was
    inlined is compiled twice, alone and within `main`. Two instances of a template may both fit.
    """
    if loop.children:
        return []
    fitting = [each for each in schedules if (each.kind, each.ii) == (loop.kind, len(loop.indices))]
    if lines and fitting:
        places = set(map(str, _rows(lines, flow.set_up(loop) or _leading_to(flow, loop))))
        fitting = [each for each in fitting if str(each.line) in places]
    if len({str(each.line) for each in fitting}) > 1:
        line = lines and loop_line(flow, loop, lines)
        fitting = [each for each in fitting if str(each.line) == str(line)]
    # In main, the loops over the graph's iterations come first and raise its number.
    number = (max if flow.routine.is_main else min)((each.number for each in fitting), default=0)
    return [each for each in fitting if each.number == number]


def _rows(lines: RoutineLines, indices: Iterable[int]) -> Counter[SourceLine]:
    return Counter(line for index in indices for line in lines.rows[index])


def _leading_to(flow: ControlFlow, loop: Loop) -> range:
    """Without assembly the set-up is not known, but it lies after the loop before this one."""
    first = max((other.last for other in flow.loops if other.last < loop.first), default=0)
    return range(first, loop.last + 1)
