"""An actor's log as arrays, rounded to whole cycles so that every total stays exact."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aieprof.model.activity import FOREVER, Cycles
from aieprof.model.engine.parts import (
    CHANGE_COLUMNS,
    FINISHED,
    UNHINDERED,
    Actor,
    Repeat,
    TimedOperation,
)
from aieprof.model.engine.scheduler import TIME_SLACK

Floats = NDArray[np.float64]

_LONGEST_PIECE = 1 << 31
"""So that a pulse train's arithmetic fits in 64 bits."""
_AMOUNT_SLACK = 7.3 * TIME_SLACK


class History:
    """Two tables: the operations begun, and the pieces of time in which the actor's speed is fixed.

    The pieces cover all time from 0. Those between operations have the cause `FINISHED`.
    """

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        starts, changes = _full_logs(actor)
        self.operation = _operations_begun(actor, len(starts))
        self.start = _whole(starts)
        self._cycles = self.each(lambda operation: operation.cycles, np.float64)
        owner, (times, progress, cause, self.slowdown, bank) = self._pieces(starts, changes)
        self._times = np.maximum.accumulate(times)
        self.owner = owner
        """Each piece's operation, as an index into those begun. The first piece has -1."""
        self._share = progress / np.append(self._cycles, 1)[owner]
        self.cause = cause.astype(np.int64)
        self.bank = bank.astype(np.int64)
        self.piece_start = _whole(self._times)
        self.piece_end = np.append(self.piece_start[1:], FOREVER)
        self._rounded = np.flatnonzero(self.piece_start != self._times)
        ended = self.piece_start[np.flatnonzero(self.cause == FINISHED)[1:]]
        self.end = np.append(ended, np.full(len(starts) - len(ended), FOREVER))

    def each(self, value: Callable[[Any], object], dtype: type = np.int64) -> NDArray[Any]:
        """A property of each operation begun."""
        values: NDArray[Any] = np.array([value(each) for each in self.actor.operations], dtype)
        return values[self.operation]

    def per_piece(self, amounts: NDArray[Any]) -> Cycles:
        """Whole units in each piece, of an amount that each operation gets through evenly."""
        amounts = np.append(amounts, 0)
        earlier = np.append(0, amounts.cumsum())[:-1]
        earlier[-1] = 0
        totals = earlier[self.owner] + amounts[self.owner] * self._share
        totals[self._rounded] = np.interp(self.piece_start[self._rounded], self._times, totals)
        reached = np.maximum.accumulate((totals + _AMOUNT_SLACK).astype(np.int64))
        return np.diff(reached, append=reached[-1])

    def lock_waits(self) -> tuple[Cycles, Cycles]:
        """From the end of an operation to the start of the next, where that acquires a lock."""
        ended = np.append(self.actor.started_at, self.end)
        locked = self.each(lambda operation: operation.acquire is not None, np.bool_)
        waiting = self.actor.process is not None and self.actor.operation is None
        kept = np.append(locked, waiting)
        return ended[kept], np.append(self.start, FOREVER)[kept]

    def _pieces(self, starts: Floats, logged: Floats) -> tuple[Cycles, Floats]:
        """The owners, and a column for each piece. Plain operations logged none, and get two."""
        coupled = self.each(_is_coupled, np.bool_)
        bounds = np.concatenate([[0], np.flatnonzero(logged[:, 2] == FINISHED) + 1, [len(logged)]])
        counts = np.full(len(starts), 2)
        counts[coupled] = np.diff(bounds)[: np.count_nonzero(coupled)]
        owner = np.append(-1, np.arange(len(starts)).repeat(counts))
        table = np.empty((CHANGE_COLUMNS, len(owner)))
        table[:] = np.array([0, 0, FINISHED, 1, 0])[:, None]
        places = np.flatnonzero(coupled.repeat(counts)) + 1
        for row, values in zip(table, logged.T, strict=True):
            row[places] = values
        plain = np.flatnonzero(~coupled)
        last = counts.cumsum()[plain]
        times, progress, cause = table[:3]
        times[last - 1], cause[last - 1] = starts[plain], UNHINDERED
        times[last], progress[last] = starts[plain] + self._cycles[plain], self._cycles[plain]
        return _cut_long_pieces(owner, table)


def _is_coupled(operation: TimedOperation) -> bool:
    return bool(operation.flows or operation.uses)


def _full_logs(actor: Actor) -> tuple[Floats, Floats]:
    starts, changes = np.array(actor.starts), np.array(actor.changes)
    for repeat in reversed(actor.repeats):
        starts = _unfolded(starts, repeat.starts, 1, repeat)
        changes = _unfolded(changes, repeat.changes, CHANGE_COLUMNS, repeat)
    return starts, changes.reshape(-1, CHANGE_COLUMNS)


def _unfolded(log: Floats, stretch: slice, columns: int, repeat: Repeat) -> Floats:
    """`log` is flat, and each row begins with a time."""
    copies = np.tile(log[stretch], (repeat.times, 1))
    copies[:, ::columns] += repeat.period * np.arange(1, repeat.times + 1)[:, None]
    log[stretch.stop :: columns] += repeat.period * repeat.times
    return np.insert(log, stretch.stop, copies.ravel())


def _operations_begun(actor: Actor, begun: int) -> Cycles:
    trips = (
        np.tile(np.arange(loop.start, loop.stop), min(times, begun))
        for loop, times in actor.schedule
    )
    return np.concatenate([np.empty(0, np.int64), *trips])[:begun]


def _cut_long_pieces(owner: Cycles, table: Floats) -> tuple[Cycles, Floats]:
    times, progress, cause = table[:3]
    for i in np.flatnonzero((np.diff(times) > _LONGEST_PIECE) & (cause[:-1] != FINISHED))[::-1]:
        cuts = np.arange(times[i], times[i + 1], _LONGEST_PIECE)[1:]
        extra = table[:, [i] * len(cuts)]
        extra[:2] = cuts, np.interp(cuts, times[i : i + 2], progress[i : i + 2])
        table = np.insert(table, [i + 1], extra, axis=1)
        owner = np.insert(owner, i + 1, np.full(len(cuts), owner[i]))
    return owner, table


def _whole(times: Floats) -> Cycles:
    return np.ceil(times - TIME_SLACK).astype(np.int64)
