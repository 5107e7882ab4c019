"""`RunArrays`: some thousand runs of trace events as plain columns, and the arithmetic on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Cycles = NDArray[np.int64]

BLOCK_RUNS = 1 << 15
"""So many runs or spans are worked on at once, which keeps temporaries small and in cache."""


@dataclass(eq=False, slots=True)
class RunArrays:
    """Run i asserts the slots in `mask[i]` at cycles `time[i] + k * period[i]`, k < `count[i]`.

    Runs are in time order, and each ends before the next begins. Period and count are at least 1,
    and may have a narrow type: widen them before multiplying. So may the times on a block's own
    axis, until `later_by` places them.
    """

    time: Cycles
    mask: NDArray[np.uint8]
    period: NDArray[np.integer[Any]]
    count: NDArray[np.integer[Any]]

    @staticmethod
    def joined(parts: Sequence["RunArrays"]) -> "RunArrays":
        if len(parts) == 1:
            return parts[0]
        columns = ((each.time, each.mask, each.period, each.count) for each in (NO_RUNS, *parts))
        return RunArrays(*map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, which: slice | NDArray[np.intp]) -> "RunArrays":
        return RunArrays(self.time[which], self.mask[which], self.period[which], self.count[which])

    def later_by(self, cycles: int | Cycles) -> "RunArrays":
        return RunArrays(
            np.add(self.time, cycles, dtype=np.int64), self.mask, self.period, self.count
        )

    def hits(self, mask: int) -> NDArray[np.bool_]:
        """Which runs assert any slot of `mask`."""
        return (self.mask & mask).astype(bool)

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

    def runs_before(self, cycles: ArrayLike) -> NDArray[np.intp]:
        """For each cycle, how many runs begin before it."""
        # A search for wider numbers would widen all the times first.
        near = np.minimum(np.maximum(cycles, self.time[0]), self.time[-1] + 1)
        runs: NDArray[np.intp] = self.time.searchsorted(near.astype(self.time.dtype))
        return runs

    def only(self, mask: int) -> "RunArrays":
        """The runs that assert any slot of `mask`, with the other slots cleared."""
        hits = self.hits(mask)
        kept = self if hits.all() else self[hits.nonzero()[0]]
        return RunArrays(kept.time, kept.mask & np.uint8(mask), kept.period, kept.count)

    def window(self, start: int, end: int) -> "RunArrays":
        """The cycles in `[start, end)`."""
        first, stop = self.runs_before([start, end])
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
        index = np.maximum(self.runs_before(times) - 1, 0)
        begun = -((self.time[index] - times) // self.period[index])
        begun = np.minimum(np.maximum(begun, 0), self.count[index])
        # A sum ends where the next begins, and the last at the end. An empty one is not zero.
        firsts = np.concatenate([[0], index])
        moved = index > firsts[:-1]
        fits = self.last_of(-1) + 1 - self.time.item(0) < 1 << 31
        count = self.count.astype(np.int32 if fits else np.int64, copy=False)
        sums = np.empty((len(masks), len(firsts)), count.dtype)
        for row, mask in zip(sums, masks, strict=True):
            np.add.reduceat(count * self.hits(mask), firsts, out=row)
        before: Cycles = np.add.accumulate(sums[:, :-1] * moved, axis=1, dtype=np.int64)
        before += begun * (self.mask[index] & np.array(masks, np.uint8)[:, np.newaxis] > 0)
        return before

    def each_cycle(self) -> "RunArrays":
        """One run for each asserted cycle."""
        count = self.count.astype(np.int64)
        runs = self[np.repeat(np.arange(len(self)), count)]
        step = np.arange(len(runs)) - np.repeat(np.cumsum(count) - count, count)
        return RunArrays(runs.time + step * runs.period, runs.mask, runs.period, np.ones_like(step))

    def with_few_pulses(self) -> Iterator["RunArrays"]:
        """The same cycles, cut into windows whose pulses are few enough to unfold."""
        pulses = self[self.are_pulses().nonzero()[0]]
        stops = np.cumsum(pulses.count, dtype=np.int64)
        start = int(self.time[0])
        for pulse in range(BLOCK_RUNS, int(stops[-1]) if len(pulses) else 0, BLOCK_RUNS):
            run = stops.searchsorted(pulse, "right")
            end = pulses.last_of(run) - (int(stops[run]) - 1 - pulse) * int(pulses.period[run])
            yield self.window(start, end)
            start = end
        yield self if start == self.time[0] else self.window(start, self.last_of(-1) + 1)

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


NO_RUNS = RunArrays(
    np.empty(0, np.int64), np.empty(0, np.uint8), np.empty(0, np.int32), np.empty(0, np.int32)
)
