"""The calls of which a function trace holds only the call, or only the return."""

from collections.abc import Iterator

import numpy as np

from aieprof.design.symbols import Program, Symbol
from aieprof.formats.xrt_trace.marks import NO_ADDRESS, Marks
from aieprof.profile.cut_calls import MOST_CUT_CALLS, recorded_stretches
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, CutCall, Function, Trace

_UNKNOWN = Function("unknown")
_MAIN = Function("main")
"""The one call of the start-up code that lasts."""
_MOST_COMPARED = 16


def cut_calls(
    trace: Trace,
    marks: Marks,
    addresses: Cycles,
    program: Program | None,
    whole: Calls,
    unpaired: Cycles,
) -> Iterator[CutCall]:
    """A call for each of the `unpaired` marks, to the edge of the stretch that it was seen in."""
    starts, ends = recorded_stretches(trace)
    names: dict[tuple[bool, int], Function] = {}
    for index in unpaired[:MOST_CUT_CALLS].tolist():
        cycle, is_call = int(marks.value[index]), bool(marks.is_call[index])
        if (key := (is_call, int(addresses[index]))) not in names:
            known = _as_before(index, marks, addresses, whole)
            names[key] = known or _by_symbol(index, marks, addresses, program)
        stretch = max(int(np.searchsorted(starts, cycle, "right")) - 1, 0)
        start, end = (cycle, int(ends[stretch])) if is_call else (int(starts[stretch]), cycle)
        if start < end:
            yield CutCall(names[key], start, end, began=is_call, returned=not is_call)


def _as_before(index: int, marks: Marks, addresses: Cycles, whole: Calls) -> Function | None:
    """The function of the whole calls that have a mark at this one's address, if they agree."""
    if addresses[index] == NO_ADDRESS:
        return None
    is_call = marks.is_call[index]
    cycles = marks.value[(addresses == addresses[index]) & (marks.is_call == is_call)]
    alike = np.isin(whole.start if is_call else whole.end, cycles[:_MOST_COMPARED])
    found = np.unique(whole.function[alike])
    return whole.functions[found[0]] if len(found) == 1 else None


def _by_symbol(index: int, marks: Marks, addresses: Cycles, program: Program | None) -> Function:
    """A return lies in its function. A call lies in the caller, but the next call in the callee."""

    def symbol_of(mark: int) -> Symbol | None:
        known = addresses[mark] != NO_ADDRESS
        return program.symbol_at(int(addresses[mark])) if program and known else None

    if (symbol := symbol_of(index)) is None:
        return _UNKNOWN
    if not marks.is_call[index] or symbol.address == addresses[index]:
        return Function(symbol.name, symbol.address)
    if index + 1 < len(marks) and index + 1 not in marks.breaks and (inner := symbol_of(index + 1)):
        return Function(inner.name, inner.address)
    return _MAIN if symbol.name == "_main_init" else Function(f"called from {symbol.name}")
