"""The maximum cycle ratio of a timed event graph: the most time that an iteration needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ROUNDING = 1e-7
"""A smaller difference between two times is a rounding error."""
_ROUNDS_BETWEEN_SEARCHES = 8
"""Looking for a cycle costs more than one round of relaxing the edges."""


class Edge(NamedTuple):
    """Event `after` comes at least `time` later than event `before` of `lag` iterations ago."""

    before: int
    after: int
    time: float
    lag: int


def ratio_of(cycle: Sequence[Edge]) -> float:
    """The cycle's time per iteration; infinite if it waits for itself."""
    lag = sum(edge.lag for edge in cycle)
    return sum(edge.time for edge in cycle) / lag if lag > 0 else float("inf")


def slowest_cycle(edges: Sequence[Edge], least: float) -> list[int]:
    """The indices of its edges, in order. Empty if no cycle's ratio is above `least`."""
    slowest: list[int] = []
    while np.isfinite(least) and (cycle := _cycle_above(edges, least)):
        slowest, least = cycle, ratio_of([edges[index] for index in cycle]) + 100 * _ROUNDING
    return slowest


def _cycle_above(edges: Sequence[Edge], period: float) -> list[int]:
    """Bellman-Ford: at too short a period, some cycle pushes its own events ever later."""
    if not edges:
        return []
    table = np.array(edges)
    before, after = table[:, 0].astype(np.intp), table[:, 1].astype(np.intp)
    weight = table[:, 2] - period * table[:, 3]
    events = max(before.max(), after.max()) + 1
    time, cause = np.zeros(events), np.full(events, -1)
    for done in range(1, 2 * events + _ROUNDS_BETWEEN_SEARCHES):
        offered = time[before] + weight
        better = np.flatnonzero(offered > time[after] + _ROUNDING)
        if not len(better):
            break
        np.maximum.at(time, after[better], offered[better])
        best = better[offered[better] == time[after[better]]]
        cause[after[best]] = best
        if done % _ROUNDS_BETWEEN_SEARCHES:
            continue
        # Follow the causes by doubling. A walk that never ends has entered a cycle.
        ahead = np.append(np.where(cause >= 0, before[cause], events), events)
        for _ in range(int(events).bit_length()):
            ahead = ahead[ahead]
        if (first := ahead.min()) < events:
            cycle = [int(cause[first])]
            while before[cycle[-1]] != first:
                cycle.append(int(cause[before[cycle[-1]]]))
            return cycle[::-1]
    return []
