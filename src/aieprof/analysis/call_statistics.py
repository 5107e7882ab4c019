"""Statistics of many sets of calls at once. Sets of one size are the rows of one table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.period import medians_of_sorted, steady_period, steady_periods
from aieprof.analysis.rows import Distribution, Period
from aieprof.profile.event_runs import Cycles

Lengths = NDArray[np.signedinteger[Any]]
"""Cycles for each call, in the narrowest type that holds the longest call."""

_MOST_GROUPS = 6
"""Calls that fall into more have lengths that simply vary."""
_CLEAR_RATIO = 1.2
"""Between neighbouring lengths. A smaller step does not part two groups."""
_OBVIOUS_RATIO = 2
"""Such a step parts two groups, however few or varied their calls."""
_CLEAR_CYCLES = 10
"""Very short calls differ by `_CLEAR_RATIO` through a few stalls alone."""


class CallSets(NamedTuple):
    """Set i is the calls `members[bounds[i] : bounds[i + 1]]`, in order, and is never empty."""

    members: NDArray[np.intp]
    bounds: NDArray[np.intp]

    @classmethod
    def of(cls, sets: Sequence[NDArray[np.intp]]) -> "CallSets":
        return cls(np.concatenate([np.empty(0, np.intp), *sets]), np.cumsum([0, *map(len, sets)]))

    @property
    def sizes(self) -> list[int]:
        sizes: list[int] = np.diff(self.bounds).tolist()
        return sizes

    def one(self, index: int) -> NDArray[np.intp]:
        return self.members[self.bounds[index] : self.bounds[index + 1]]

    def tables(self, values: Lengths) -> Iterator[tuple[list[int], Lengths]]:
        """For each size, the sets that have it, and a row of their calls' values for each."""
        sizes = np.diff(self.bounds)
        order = sizes.argsort(kind="stable")
        for sets in np.split(order, np.diff(sizes[order]).nonzero()[0] + 1):
            firsts = self.bounds[sets]
            windows = np.lib.stride_tricks.sliding_window_view(self.members, sizes[sets[0]])
            alone = slice(firsts[0], firsts[0] + 1)
            yield sets.tolist(), values[windows[alone if len(sets) == 1 else firsts]]


def totals(sets: CallSets, cycles: Lengths) -> list[int]:
    """The sum of each set's cycles."""
    sums: list[int] = np.add.reduceat(
        cycles[sets.members], sets.bounds[:-1], dtype=np.int64
    ).tolist()
    return sums


def means(sets: CallSets, parts: Mapping[str, Lengths]) -> list[dict[str, float]]:
    """For each set, the mean of each part of its calls."""
    found: list[dict[str, float]] = [{} for _ in sets.bounds[1:]]
    sizes = sets.sizes
    for key, cycles in parts.items():
        for own, total, size in zip(found, totals(sets, cycles), sizes, strict=True):
            own[key] = total / size
    return found


def distributions(sets: CallSets, cycles: Lengths) -> list[Distribution]:
    """The statistics of each set's cycles."""
    found: dict[int, Distribution] = {}
    for indices, table in sets.tables(cycles):
        table.sort()
        columns = (
            table[:, 0],
            table.sum(axis=1, dtype=np.int64) / table.shape[1],
            table[:, -1],
            medians_of_sorted(table),
            table.std(axis=1),
        )
        found.update(zip(indices, map(Distribution, *(c.tolist() for c in columns)), strict=True))
    return [found[index] for index in range(len(found))]


def periods(
    sets: CallSets, starts: Cycles, breaks: Mapping[int, Sequence[int]]
) -> list[Period | None]:
    """Each set's period. `breaks` has the cycles at which a set lost data."""
    found: dict[int, Period | None] = {}
    for indices, table in sets.tables(starts):
        found.update(zip(indices, steady_periods(table), strict=True))
    for index, own in breaks.items():
        found[index] = steady_period(starts[sets.one(index)], breaks=own)
    return [found[index] for index in range(len(found))]


def groups_by_length(sets: CallSets, cycles: Lengths) -> dict[int, list[NDArray[np.intp]]]:
    """For each set whose lengths clearly differ, the calls of each group, longest first."""
    found = {}
    for indices, table in sets.tables(cycles):
        table.sort()
        shorter, longer = table[:, :-1], table[:, 1:]
        jumps = (longer > _CLEAR_RATIO * shorter) & (longer - shorter >= _CLEAR_CYCLES)
        for row in np.flatnonzero(jumps.any(axis=1)).tolist():
            floors = _floors(table[row], jumps[row].nonzero()[0] + 1)
            if 0 < len(floors) < _MOST_GROUPS:
                members = sets.one(indices[row])
                group = np.searchsorted(floors, cycles[members], "right")
                found[indices[row]] = [members[group == n] for n in range(len(floors), -1, -1)]
    return found


class _Cluster(NamedTuple):
    calls: int
    shortest: int
    longest: int


def _floors(ordered: Lengths, jumps: NDArray[np.intp]) -> list[int]:
    """The shortest length of each group but the first."""
    clusters = [
        _Cluster(stop - first, int(ordered[first]), int(ordered[stop - 1]))
        for first, stop in pairwise([0, *jumps.tolist(), len(ordered)])
    ]
    return [upper.shortest for lower, upper in pairwise(clusters) if _apart(lower, upper)]


def _apart(lower: _Cluster, upper: _Cluster) -> bool:
    if upper.shortest >= _OBVIOUS_RATIO * lower.longest:
        return True
    widest = max(lower.longest - lower.shortest, upper.longest - upper.shortest)
    return min(lower.calls, upper.calls) > 1 and upper.shortest - lower.longest > widest
