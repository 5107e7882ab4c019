"""Each core's iterations, from its traced calls, and the period of the slowest core."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aieprof.analysis.calls import REGION, Launches
from aieprof.analysis.period import steady_period
from aieprof.analysis.rows import Period
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.window import Stretch, steady_part, without
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow
from aieprof.notices import Notice
from aieprof.profile.runs import Cycles
from aieprof.profile.traces import Calls, Trace

_PAUSE_PERIODS = 4
"""A gap of so many periods that does not recur is no slow iteration, but a pause."""
_NOTABLE_PAUSE_SHARE = 0.05
_MOST_STRETCHES = 8
"""Each costs a pass over the traces, and the longest few hold most of the time."""


class IterationCalls(NamedTuple):
    """The calls that mark one core's iterations, in one launch."""

    calls: Calls
    starts: Cycles
    per_iteration: int
    period: Period

    @property
    def run(self) -> tuple[int, int]:
        """The pass and the launch."""
        return self.calls.pass_index, self.calls.launch

    def outermost(self) -> Cycles:
        """The indices of kernels' calls. Without symbols, `main` shows only by its times."""
        calls = self.calls
        users = np.array([not is_wrapper(function.name) for function in calls.functions])
        encloses = (calls.start < self.starts[0]) & (calls.end > self.starts[-1])
        own = users[calls.function] & ~encloses & (calls.start <= self.starts[-1])
        return np.flatnonzero(own & ~(own[calls.parent] & (calls.parent >= 0)))

    def pauses(self) -> list[Stretch]:
        """The gaps between calls that last several periods and do not recur."""
        longest = _PAUSE_PERIODS * self.period.cycles * self.period.pattern
        before = np.flatnonzero(np.diff(self.starts) > longest)
        return [(int(self.starts[index]), int(self.starts[index + 1])) for index in before]

    def window(self) -> list[Stretch]:
        """Whole repeats of the timing, without warm-up, drain and pauses. Longest first."""
        marks = self.starts[:: self.per_iteration * self.period.pattern]
        part = steady_part(len(marks) - 1)
        stretches = without((int(marks[part.start]), int(marks[part.stop])), self.pauses())
        return stretches[:_MOST_STRETCHES] or [(int(self.starts[0]), int(self.starts[-1]))]


@dataclass(frozen=True)
class PacingCore:
    """The core with the longest period. In a short run, cores upstream of it may run ahead."""

    tile: Tile
    period: Period
    pauses: Mapping[tuple[int, int], list[Stretch]]
    """By pass and launch."""
    paused_share: float
    beats: Mapping[Tile, Sequence[IterationCalls]]
    """The iterations of every core with repeated calls."""

    def notices(self) -> Iterator[Notice]:
        if self.paused_share >= _NOTABLE_PAUSE_SHARE:
            lengths = [end - start for each in self.pauses.values() for start, end in each]
            often = "once," if len(lengths) == 1 else f"{len(lengths):,} times, at most"
            yield Notice.info(
                "pauses",
                f"The calls on tile {self.tile} pause {often} for {max(lengths):,} cycles. That "
                f"is {self.paused_share:.0%} of the time from the first call to the last, and the "
                "period and steady rates leave it out.",
            )


def pacing_core(
    every_calls: Sequence[Calls], launches: Launches, flow: Dataflow | None
) -> PacingCore | None:
    """None if no core repeats a kernel."""
    by_tile = defaultdict(list)
    for calls in every_calls:
        if found := _iteration_calls(calls, launches.beside(calls), flow):
            by_tile[calls.tile].append(found)
    if not by_tile:
        return None
    slowest = max(by_tile.values(), key=lambda runs: typical_period(runs).cycles)
    pauses = {each.run: each.pauses() for each in slowest}
    paused = sum(end - start for each in pauses.values() for start, end in each)
    share = paused / max(sum(int(each.starts[-1] - each.starts[0]) for each in slowest), 1)
    return PacingCore(slowest[0].calls.tile, typical_period(slowest), pauses, share, dict(by_tile))


def typical_period(runs: Sequence[IterationCalls]) -> Period:
    """The middle period of a core's launches and passes."""
    return sorted((each.period for each in runs), key=lambda p: p.cycles)[(len(runs) - 1) // 2]


def _iteration_calls(
    calls: Calls, traces: Sequence[Trace], flow: Dataflow | None
) -> IterationCalls | None:
    """The calls of the core's kernel or, without a design, of its busiest repeated function."""
    kernels = flow.design.kernels_at(calls.tile) if flow else ()
    busy = np.bincount(calls.function, calls.end - calls.start)
    counts = np.bincount(calls.function)
    repeated = np.flatnonzero(counts > 1).tolist()
    candidates = [index for index in repeated if not is_wrapper(calls.functions[index].name)]
    if not candidates:
        return None

    def per_iteration(index: int) -> int:
        function = calls.functions[index]
        own = (k for k in kernels if function == REGION or k.calls(function.name))
        return sum(flow.calls_per_loop(kernel.name) for kernel in own) if flow else 0

    # Without symbols, `main` and the exit code look like two calls of one function.
    chosen = max(candidates, key=lambda i: (per_iteration(i) > 0, counts[i] > 2, busy[i]))
    if not per_iteration(chosen) and any(map(per_iteration, np.flatnonzero(busy).tolist())):
        return None  # The kernel ran once, and what repeats is only a part of it.
    starts = calls.start[calls.function == chosen]
    repetition = per_iteration(chosen) or 1
    breaks = [start for trace in traces for start, _ in trace.gaps]
    period = steady_period(starts, repetition, breaks)
    return IterationCalls(calls, starts, repetition, period) if period else None
