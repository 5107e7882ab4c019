"""Each core's iterations, from its traced calls, and the period of the slowest core."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.kernel_calls import is_kernel_call, outermost
from aieprof.analysis.period import steady_period
from aieprof.analysis.regions import REGION
from aieprof.analysis.rows import Period
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.repeated_calls import RepeatedCalls, repeated_calls
from aieprof.analysis.steady.window import Stretch, steady_part, without
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow
from aieprof.notices import Notice, counted
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls

if TYPE_CHECKING:
    from aieprof.analysis.steady.loop_places import LoopPlaces

_PAUSE_PERIODS = 4
"""A gap of so many periods that does not recur is no slow iteration, but a pause."""
_MOST_PAUSES = 2
"""More of them, in the turns of a known loop, are the way in which its supply comes."""
_NOTABLE_PAUSE_SHARE = 0.05
"""Of the run. Shorter pauses are left out without a notice."""
_EVEN, _FEWEST_UNEVEN_TURNS = 0.05, 8
"""A few turns of uneven length have no steady part, so all of them count."""
_MOST_STRETCHES = 8
"""Each costs a pass over the traces, and the longest few hold most of the time."""


class IterationCalls(NamedTuple):
    """The calls that mark one core's iterations, in one launch."""

    calls: Calls
    starts: Cycles
    per_iteration: int
    period: Period
    window: list[Stretch]
    """Whole repeats of the timing, without warm-up, drain and pauses. Longest first."""
    pauses: list[Stretch]
    """The gaps between calls that last several periods and do not recur."""
    settled: bool = True
    """False if the turns of its loop are too few and uneven to have a steady part."""

    @property
    def run(self) -> tuple[int, int]:
        """The pass and the launch."""
        return self.calls.pass_index, self.calls.launch

    def outermost(self) -> Cycles:
        """The indices of kernels' calls. Without symbols, `main` shows only by its times."""
        calls = self.calls
        if calls.functions == (REGION,):
            return np.arange(calls.start.searchsorted(self.starts[-1], "right"))
        encloses = (calls.start < self.starts[0]) & (calls.end > self.starts[-1])
        return outermost(
            calls, is_kernel_call(calls) & ~encloses & (calls.start <= self.starts[-1])
        )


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

    @property
    def settled(self) -> bool:
        """Whether its iterations have a steady part in any launch."""
        return any(each.settled for each in self.beats[self.tile])

    def notices(self) -> Iterator[Notice]:
        if not self.settled:
            yield Notice.info(
                "never-settled",
                f"The loop of tile {self.tile} made {counted(self.period.gaps, 'whole turn')}, too "
                "few to show a steady part. The period and the loads are means over all of them, "
                "start-up included. Run more than eight turns to leave that out.",
            )
        if self.paused_share >= _NOTABLE_PAUSE_SHARE:
            lengths = [end - start for each in self.pauses.values() for start, end in each]
            often = "once," if len(lengths) == 1 else f"{len(lengths):,} times, at most"
            yield Notice.info(
                "pauses",
                f"The calls on tile {self.tile} pause {often} for {max(lengths):,} cycles. That "
                f"is {self.paused_share:.0%} of the time from the first call to the last, and the "
                "period and steady rates leave it out.",
            )


def pacing_core(cores: Sequence[CoreTrace], flow: Dataflow | None) -> PacingCore | None:
    """None if no core repeats a kernel."""
    by_tile = defaultdict(list)
    repeated = repeated_calls([core for core in cores if not (core.places and flow)], flow)
    for core in cores:
        if core.places and flow:
            found = _by_loop(core, core.places, flow)
        else:
            found = _by_gaps(core, repeated.get(core))
        if found:
            by_tile[core.calls.tile].append(found)
    if not by_tile:
        return None
    slowest = max(by_tile.values(), key=lambda runs: typical_period(runs).cycles)
    pauses = {each.run: each.pauses for each in slowest}
    paused = sum(end - start for each in pauses.values() for start, end in each)
    share = paused / max(sum(int(each.starts[-1] - each.starts[0]) for each in slowest), 1)
    return PacingCore(slowest[0].calls.tile, typical_period(slowest), pauses, share, dict(by_tile))


def typical_period(runs: Sequence[IterationCalls]) -> Period:
    """The middle period of a core's launches and passes."""
    return sorted((each.period for each in runs), key=lambda p: p.cycles)[(len(runs) - 1) // 2]


def _by_loop(core: CoreTrace, places: "LoopPlaces", flow: Dataflow) -> IterationCalls | None:
    """The turns of the core's loop. Their mean is the period, since a supply comes in bursts."""
    starts, count = places.starts, len(places.marked)
    if len(starts) < max(count, 2):
        return None
    rough = steady_period(starts, count)
    pauses = _pauses(core, starts, rough) if rough else []
    if len(pauses) > _MOST_PAUSES:
        pauses = []
    pattern = rough.pattern if rough else 1
    marks = _steady_turns(starts[:: count * pattern])
    settled = marks is not None
    if marks is None:
        pattern, marks = 1, _every_turn(core, places)
    if len(marks) < 2:
        return None
    left_out = _turns_in(pauses, marks)
    if left_out.all():
        return _by_gaps(core, repeated_calls([core], flow).get(core))
    if not (also_cut := left_out | _turns_in(_untimed(core), marks)).all():
        left_out = also_cut
    outputs = pattern * flow.periods_per_loop(core.calls.tile)
    lengths = np.diff(marks)[~left_out] / outputs
    low, high = np.quantile(lengths, [0.25, 0.75])
    period = Period(float(lengths.mean()), float(high - low) / 2, len(lengths), outputs)
    holes = [(int(marks[i]), int(marks[i + 1])) for i in np.flatnonzero(left_out)]
    window = without((int(marks[0]), int(marks[-1])), holes)[:_MOST_STRETCHES]
    per_output = max(count * pattern // outputs, 1)
    return IterationCalls(core.calls, starts, per_output, period, window, pauses, settled)


def _untimed(core: CoreTrace) -> list[Stretch]:
    """From one whole call's start to the next, wherever data of no known length was lost."""
    times = [start for trace in core.traces for start, end in trace.gaps if start == end]
    bounds = np.concatenate([[0], core.calls.start, [core.traces[0].end]])
    after = core.calls.start.searchsorted(times) + 1
    return list(zip(bounds[after - 1].tolist(), bounds[after].tolist(), strict=True))


def _turns_in(stretches: Sequence[Stretch], marks: Cycles) -> NDArray[np.bool_]:
    """For each turn between these bounds, whether it overlaps one of the stretches."""
    starts, ends = np.sort(np.array(stretches, np.int64).reshape(-1, 2).T)
    return np.asarray(starts.searchsorted(marks[1:]) > ends.searchsorted(marks[:-1], "right"))


def _steady_turns(marks: Cycles) -> Cycles | None:
    """The bounds of the turns after warm-up and before drain; None if those are few and uneven."""
    part = steady_part(len(marks) - 1)
    lengths = np.diff(marks)[part]
    even = len(lengths) > 1 and np.ptp(lengths) <= _EVEN * lengths.mean()
    return marks[part.start : part.stop + 1] if even or len(marks) > _FEWEST_UNEVEN_TURNS else None


def _every_turn(core: CoreTrace, places: "LoopPlaces") -> Cycles:
    """The bounds of all whole turns, for a run that never settles."""
    count, calls, trace = len(places.marked), core.calls, core.traces[0]
    following = [] if places.next_start is None else [places.next_start]
    marks = np.append(places.starts, np.array(following, np.int64))[::count]
    waited = int(core.stalls.lock_waits(marks[:1], marks[-1:])[0])
    first_wait, length = marks[0] - trace.start, marks[-1] - marks[0]
    whole_turns = len(places.starts) == count * (len(marks) - 1)
    # A core that mostly waits runs at its supply's pace, and the supply began with the launch.
    if 2 * waited > length and whole_turns and first_wait * (len(marks) - 1) < length:
        marks[0], marks[-1] = trace.start, calls.end[-1]
    return marks


def _by_gaps(core: CoreTrace, repeated: RepeatedCalls | None) -> IterationCalls | None:
    if repeated is None:
        return None
    starts, repetition, period = repeated
    pauses = _pauses(core, starts, period)
    # After each pause the buffers fill anew, so each part has its own warm-up and drain.
    cuts = starts.searchsorted([end for _, end in pauses]).tolist()
    parts = [starts[first:stop] for first, stop in pairwise([0, *cuts, len(starts)])]
    parts = sorted(parts, key=len, reverse=True)[:_MOST_STRETCHES]
    stretches = (_steady_stretch(each[:: repetition * period.pattern]) for each in parts)
    window = [each for each in stretches if each[0] < each[1]] or [
        (int(starts[0]), int(starts[-1]))
    ]
    return IterationCalls(core.calls, starts, repetition, period, window, pauses)


def _steady_stretch(marks: Cycles) -> Stretch:
    part = steady_part(len(marks) - 1)
    return int(marks[part.start]), int(marks[part.stop])


def _pauses(core: CoreTrace, starts: Cycles, period: Period) -> list[Stretch]:
    longest = _PAUSE_PERIODS * period.cycles * period.pattern
    before = (starts[1:] - starts[:-1] > longest).nonzero()[0]
    if not len(before):
        return []
    first, last = starts[before], starts[before + 1]
    if core.marked and core.stalls.shows_lock_waits:
        # An NPU's core is never stopped, so in a gap without stalls it works.
        idle = 2 * core.stalls.cycles(core.stalls.kinds, first, last) >= last - first
        first, last = first[idle], last[idle]
    return list(zip(first.tolist(), last.tolist(), strict=True))
