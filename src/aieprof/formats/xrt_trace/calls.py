"""Turns calls and returns into nested, named `Calls`."""

from dataclasses import replace

import numpy as np

from aieprof.design.symbols import Program
from aieprof.formats.xrt_trace.cut_calls import cut_calls
from aieprof.formats.xrt_trace.marks import NO_ADDRESS, Marks
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, Function, Trace

_DEEPEST_NAMED = 8


def whole_calls(trace: Trace, marks: Marks, addresses: Cycles, program: Program | None) -> Calls:
    """The calls whose start and end were both seen, with nothing lost between them.

    The others are its `cut`.
    """
    piece = np.searchsorted(marks.breaks, np.arange(len(marks)), "right")
    level = np.cumsum(np.where(marks.is_call, 1, -1)) + ~marks.is_call
    level -= level.min(initial=0)
    # Within one level, each call is followed directly by its own return.
    order = np.argsort(level.astype(np.min_scalar_type(level.max(initial=0))), kind="stable")
    before, after = order[:-1], order[1:]
    whole = marks.is_call[before] & ~marks.is_call[after]
    whole &= (level[before] == level[after]) & (piece[before] == piece[after])
    calls, returns = before[whole], after[whole]

    key = level[calls] * len(marks) + calls
    outer = np.searchsorted(key, key - len(marks)) - 1
    inside = (outer >= 0) & (calls[outer] < calls) & (returns[outer] > returns)
    by_start = np.argsort(calls, kind="stable")
    rank = np.empty(len(calls), np.int32)
    rank[by_start] = np.arange(len(calls))
    parent = np.where(inside, rank[outer], -1)[by_start].astype(np.int32)
    calls, returns = calls[by_start], returns[by_start]

    # A call is named only if all within it lined up; its two ends alone may be chance.
    unknown = np.cumsum(addresses == NO_ADDRESS)
    named = (unknown[returns] == unknown[calls]) & (addresses[calls] != NO_ADDRESS)
    outermost = np.maximum.accumulate(np.where(parent < 0, np.arange(len(calls)), 0))
    depth = np.minimum(level[calls] - level[calls[outermost]] + 1, _DEEPEST_NAMED)
    codes = np.where(named, addresses[calls] << 16 | addresses[returns], -depth)
    functions, function = _functions(codes, program)
    start, end = marks.value[calls], marks.value[returns]
    found = Calls(
        trace.tile, functions, function.astype(np.int32), start, end, parent, trace.launch
    )
    unpaired = np.ones(len(marks), np.bool_)
    unpaired[calls] = unpaired[returns] = False
    cut = cut_calls(trace, marks, addresses, program, found, np.flatnonzero(unpaired))
    return replace(found, cut=tuple(cut))


def _functions(codes: Cycles, program: Program | None) -> tuple[tuple[Function, ...], Cycles]:
    """`codes` holds each call's two addresses, or minus its depth where they are unknown."""
    distinct, inverse = np.unique(codes, return_inverse=True)
    numbers: dict[Function, int] = {}
    first_site: dict[int, int] = {}
    indices = []
    for code in distinct.tolist():
        if code < 0:
            function = Function(f"unknown (depth {-code})")
        else:
            site, last = divmod(code, 1 << 16)
            function = _function(site, last, first_site.setdefault(last, site), program)
        indices.append(numbers.setdefault(function, len(numbers)))
    return tuple(numbers), np.array(indices, np.int64)[inverse]


def _function(site: int, last: int, first_site: int, program: Program | None) -> Function:
    """A call's address is the caller's instruction, so it is the return's that names the callee.

    Without symbols, calls that return from one address go by the lowest address that made one.
    """
    if program is not None:
        caller, callee = program.symbol_at(site), program.symbol_at(last)
        if caller and caller.address == site:
            return Function(caller.name, site)  # No function begins with a call: this is its entry.
        if callee and not (callee is caller and callee.name == "main"):
            return Function(callee.name, callee.address)
    return Function(f"{first_site:#x}", first_site)
