"""`RunArrays`: some thousand runs of trace events as plain columns, and the arithmetic on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Cycles = NDArray[np.int64]

BLOCK_RUNS = 1 << 15
"""So many runs or spans are worked on at once, which keeps temporaries small and in cache."""


@dataclass(frozen=True, eq=False, slots=True)
class RunArrays:
    """Run i asserts the slots in `mask[i]` at cycles `time[i] + k * period[i]`, k < `count[i]`.

    Runs are in time order, and each ends before the next begins. Period and count are at least 1,
    and may have a narrow type: widen them before multiplying.
    """

    time: Cycles
    mask: NDArray[np.uint8]
    period: NDArray[np.integer[Any]]
    count: NDArray[np.integer[Any]]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = ((each.time, each.mask, each.period, each.count) for each in (NO_RUNS, *parts))
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, which: slice | NDArray[np.intp]) -> "RunArrays":
        return RunArrays(self.time[which], self.mask[which], self.period[which], self.count[which])

    def later_by(self, cycles: int | Cycles) -> "RunArrays":
        return RunArrays(self.time + cycles, self.mask, self.period, self.count)

    def hits(self, mask: int) -> NDArray[np.bool_]:
        """Which runs assert any slot of `mask`."""
        hits: NDArray[np.bool_] = self.mask & np.uint8(mask) != 0
        return hits

    def are_pulses(self) -> NDArray[np.bool_]:
        """Which runs are several separate cycles, and not one level."""
        return (self.period > 1) & (self.count > 1)

    def lasts(self) -> Cycles:
        """Each run's last cycle."""
        lasts: Cycles = np.multiply(self.count - 1, self.period, dtype=np.int64)
        lasts += self.time
        return lasts

    def last_of(self, run: int | np.intp) -> int:
        return int(self.time[run]) + (int(self.count[run]) - 1) * int(self.period[run])

    def only(self, mask: int) -> "RunArrays":
        """The runs that assert any slot of `mask`, with the other slots cleared."""
        kept = self[self.hits(mask).nonzero()[0]]
        return RunArrays(kept.time, kept.mask & np.uint8(mask), kept.period, kept.count)

    def window(self, start: int, end: int) -> "RunArrays":
        """The cycles in `[start, end)`."""
        first, stop = self.time.searchsorted([start, end])
        if first and start < end and self._first_from(first - 1, start) < end:
            first -= 1
        runs = self[first:stop]
        if not len(runs):
            return runs
        skipped, reached = runs._begun(0, start), runs._begun(-1, end)
        time, count = runs.time, runs.count
        if skipped or reached < count[-1]:
            count = count.copy()
            count[-1] = reached
            count[0] -= skipped
        if skipped:
            time = time.copy()
            time[0] += skipped * int(runs.period[0])
        return RunArrays(time, runs.mask, runs.period, count)

    def cycles_before(self, masks: Sequence[int], times: Cycles) -> Cycles:
        """Row m, column i: the cycles with any slot of `masks[m]` before `times[i]`, which rise."""
        index = np.maximum(self.time.searchsorted(times) - 1, 0)
        begun = -((self.time[index] - times) // self.period[index])
        begun = np.minimum(np.maximum(begun, 0), self.count[index])
        # A sum ends where the next begins, and the last at the end. An empty one is not zero.
        firsts = np.concatenate([[0], index])
        moved = index > firsts[:-1]
        fits = int(self.count.max()) * len(self) < 1 << 31
        count = self.count.astype(np.int32 if fits else np.int64, copy=False)
        before = np.empty((len(masks), len(times)), np.int64)
        for row, mask in zip(before, masks, strict=True):
            hits = self.hits(mask)
            sums = np.add.reduceat(count * hits, firsts, dtype=count.dtype)
            np.add.accumulate(sums[:-1] * moved, dtype=np.int64, out=row)
            row += begun * hits[index]
        return before

    def unfolded(self) -> Iterator[tuple[Cycles, Cycles]]:
        """Batches of starts and ends, with one span for a level and one for each pulse."""
        pulsed = self.are_pulses()
        if not pulsed.any():
            if len(self):
                yield self.time, self.time + self.count
            return
        spans = np.where(pulsed, self.count, 1).astype(np.int64)
        length = np.where(pulsed, 1, self.count)
        firsts = np.cumsum(spans) - spans
        total = int(spans.sum())
        for first in range(0, total, BLOCK_RUNS):
            span = np.arange(first, min(first + BLOCK_RUNS, total))
            run = np.searchsorted(firsts, span, "right") - 1
            starts = self.time[run] + (span - firsts[run]) * self.period[run]
            yield starts, starts + length[run]

    def _begun(self, run: int | np.intp, cycle: int) -> int:
        """How many of a run's cycles come before `cycle`."""
        begun = -((int(self.time[run]) - cycle) // int(self.period[run]))
        return min(max(begun, 0), int(self.count[run]))

    def _first_from(self, run: int | np.intp, cycle: int) -> float:
        """A run's first cycle that is not before `cycle`."""
        begun = self._begun(run, cycle)
        if begun == self.count[run]:
            return np.inf
        return int(self.time[run]) + begun * int(self.period[run])


NO_RUNS = RunArrays(*(np.empty(0, kind) for kind in (np.int64, np.uint8, np.int32, np.int32)))
