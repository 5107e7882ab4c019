"""How the own cycles of each traced function's calls are spread, and which call was slowest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aieprof.analysis.calls import call_lengths_of, own_part
from aieprof.analysis.rows import FunctionRow
from aieprof.arch.generations import Tile
from aieprof.profile.traces import Calls, Function

_BINS = 20


class Called(NamedTuple):
    """One function on one tile in one launch."""

    pass_index: int
    launch: int
    tile: Tile
    function: Function

    @classmethod
    def of(cls, row: FunctionRow) -> "Called":
        return cls(row.pass_index, row.launch, row.tile, Function(row.name, row.pc))


@dataclass(frozen=True, slots=True)
class CallLengths:
    histogram: tuple[int, ...]
    """Calls in bins of equal width, from the shortest call to the longest."""
    slowest: tuple[int, int]
    """The start and end of the first call with the most own cycles."""


def call_lengths(every_calls: Sequence[Calls]) -> dict[Called, CallLengths]:
    """The histogram and the slowest call of each function that was called."""
    found = {}
    for calls in every_calls:
        own = own_part(calls, call_lengths_of(calls))
        for index, function in enumerate(calls.functions):
            chosen = np.flatnonzero(calls.function == index)
            if len(chosen):
                above = own[chosen] - own[chosen].min()
                width = int(above.max()) // _BINS + 1
                slowest = chosen[above.argmax()]
                found[Called(calls.pass_index, calls.launch, calls.tile, function)] = CallLengths(
                    tuple(np.bincount(above // width).tolist()),
                    (int(calls.start[slowest]), int(calls.end[slowest])),
                )
    return found
