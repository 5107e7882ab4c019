"""Finds function calls in a core's program counter over time."""

from dataclasses import replace

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.design.symbols import Program
from aieprof.profile.cut_calls import MOST_CUT_CALLS
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, CutCall, Function

_UNFINISHED = -1


def calls_from_pc(tile: Tile, time: Cycles, pc: Cycles, program: Program, end: int) -> Calls:
    """The calls that were seen from their first instruction to their return, or cut at `end`.

    Arriving at a function's first address from another function is a call, and arriving
    elsewhere in a caller is a return. Direct recursion therefore counts as one call.
    """
    addresses = np.array([symbol.address for symbol in program.symbols], np.int64)
    sizes = np.array([symbol.size for symbol in program.symbols], np.int64)
    symbol = np.searchsorted(addresses, pc, "right") - 1
    # Fetching runs past the end of a function, into padding that belongs to none.
    known = np.flatnonzero((symbol >= 0) & (pc < (addresses + sizes)[symbol]))
    moves = known[np.diff(symbol[known], prepend=-1) != 0]
    at_entry = pc[moves] == addresses[symbol[moves]]

    calls: list[list[int]] = []
    stack: list[int] = []
    for cycle, function, entered in zip(
        time[moves].tolist(), symbol[moves].tolist(), at_entry.tolist(), strict=True
    ):
        # Address 0 is also where the counter rests in reset, so it starts a call of unknown time.
        if entered and addresses[function]:
            calls.append([function, cycle, _UNFINISHED, stack[-1] if stack else -1])
            stack.append(len(calls) - 1)
        elif entered:
            stack.clear()
        else:
            while stack and calls[stack[-1]][0] != function:
                calls[stack.pop()][2] = cycle
    unfinished = ((program.symbols[calls[i][0]], calls[i][1]) for i in stack[:MOST_CUT_CALLS])
    cut = tuple(
        CutCall(Function(each.name, each.address), start, end, began=True, returned=False)
        for each, start in unfinished
    )
    return replace(_whole_calls(tile, np.array(calls, np.int64).reshape(-1, 4), program), cut=cut)


def _whole_calls(tile: Tile, calls: Cycles, program: Program) -> Calls:
    whole = calls[:, 2] != _UNFINISHED
    renumbered = np.append(np.where(whole, np.cumsum(whole) - 1, -1), -1)
    symbol, start, end, parent = calls[whole].T
    used, function = np.unique(symbol, return_inverse=True)
    return Calls(
        tile,
        tuple(Function(program.symbols[i].name, program.symbols[i].address) for i in used),
        function.astype(np.int32),
        start,
        end,
        renumbered[parent].astype(np.int32),
    )
