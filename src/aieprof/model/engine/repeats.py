"""Skipping a steady state.

The engine is deterministic. So once everything is as it was some iterations ago, only later, that
stretch will repeat until an actor runs out of work. The repeats are taken off what remains to do,
and `History` writes them back into the logs.
"""

from collections.abc import Sequence
from math import inf

from aieprof.model.engine.parts import Actor, Fifo, Repeat

_DIGITS = 6
_LONGEST_PATTERN = 64
"""In iterations."""


class RepeatFinder:
    """Compares each iteration's state with one saved at growing intervals (Brent's method)."""

    def __init__(self, parts: Sequence[Actor | Fifo]) -> None:
        self._parts = parts
        self._actors = [part for part in parts if isinstance(part, Actor)]
        self._states: list[object] = []
        self._logs: list[tuple[int, int]] = []
        self._origin = 0.0
        self._age = self._lifetime = 1
        self._suspect = 0

    def skip(self, origin: float, now: float) -> float:
        """Called once an iteration, at the whole cycle `origin`. Returns the cycles skipped."""
        if self._states and origin > self._origin and self._same(origin, now):
            self._states = []
            return self._skip(origin - self._origin)
        self._age += 1
        if self._age >= self._lifetime:
            self._states = [_state(part, origin, now) for part in self._parts]
            self._logs = [(len(actor.starts), len(actor.changes)) for actor in self._actors]
            self._origin, self._age = origin, 0
            self._lifetime = min(2 * self._lifetime, _LONGEST_PATTERN)
        return 0

    def _same(self, origin: float, now: float) -> bool:
        # What differed last time probably still does, so the search begins there.
        for step in range(len(self._parts)):
            index = (self._suspect + step) % len(self._parts)
            if _state(self._parts[index], origin, now) != self._states[index]:
                self._suspect = index
                return False
        return True

    def _skip(self, period: float) -> float:
        trips = []
        for actor, (starts, _) in zip(self._actors, self._logs, strict=True):
            whole, extra = divmod(len(actor.starts) - starts, len(actor.schedule[-1][0]))
            if extra or not whole:
                return 0
            trips.append(whole)
        times = min(actor.trips_left // n for actor, n in zip(self._actors, trips, strict=True))
        if times:
            for actor, n, (starts, changes) in zip(self._actors, trips, self._logs, strict=True):
                actor.trips_left -= n * times
                logs = slice(starts, len(actor.starts)), slice(changes, len(actor.changes))
                actor.repeats.append(Repeat(*logs, period, times))
        return period * times


def _state(part: Actor | Fifo, origin: float, now: float) -> object:
    """All that decides the part's future, with times counted from `origin`."""
    due = round(part.due - origin, _DIGITS)
    if isinstance(part, Fifo):
        opens = round(max(part.opens, now) - origin, _DIGITS)
        return due, opens, part.stored, part.paused < now, part.paused == inf
    progress = part.progress + part.speed * (now - part.since)
    time = now if part.operation else part.time
    holds = [
        (
            hold.taken % hold.terminal.count,
            [
                (semaphore.awaited, [token - origin for token in semaphore.tokens])
                for semaphore in hold.waits_on
            ],
        )
        for hold in part.holds
    ]
    amounts = [round(amount, _DIGITS) for amount in (time - origin, progress, part.speed * 1e6)]
    turns = [resource.turn(part) for resource, _ in part.demands]
    return due, part.operation, part.cause, part.process is None, amounts, holds, turns
