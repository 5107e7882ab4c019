"""Where each marked region of a core lies in the core's loop.

Markers carry no name, a trace may begin anywhere in the loop, overruns lose calls, and not every
kernel has markers. But a kernel's calls take about the same time, and so does the code between two
calls, so the regions fit the loop in one way only.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.steady.call_times import MOST_CALL_OVERHEAD
from aieprof.analysis.steady.stalls import Stalls
from aieprof.design.core_loops import CoreLoop
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, Trace

_SAME_LENGTH = 0.2
"""Calls of one kernel differ by less, once their stalls are taken out."""
_LONGER = 1.05
"""From an open to a close that takes so much longer than any whole call, there are two calls."""
_MOST_UNMARKED = 2
"""Of a loop's kernels. Every choice of those without markers is tried."""
_MOST_FITTED = 256
"""The regions, and the places in the loop, that are tried against each other."""
_CALLS_PER_MISFIT = 2.5
"""Across lost data, one region of the wrong length outweighs so many calls that left no marker."""
_CLEARING = re.compile("zero|clear|fill", re.IGNORECASE)

_Times = NDArray[np.float64]


@dataclass(frozen=True)
class LoopPlaces:
    marked: tuple[int, ...]
    """The indices of the loop's calls that have markers."""
    numbers: Cycles
    """For each region, its number among the marked calls since some turn of the loop began."""
    kernels: dict[str, Cycles]
    """By kernel, the indices of its regions. Empty if the data leaves their names open."""
    starts: Cycles
    """Of every marked call from the first region on, with those that were lost filled in."""
    next_start: int | None
    """When the call after the last would begin. None if the code before it was never timed."""


class _Regions(NamedTuple):
    lengths: _Times
    """Without stalls."""
    gaps: _Times
    """The work before each. NaN for the first, after lost data, and without traced lock stalls."""
    segments: list[Cycles]
    """The indices of each unbroken run of regions."""


class _Pattern(NamedTuple):
    """What one turn of the loop looks like, if just these of its calls are marked."""

    marked: tuple[int, ...]
    kernels: NDArray[np.str_]
    long_gaps: NDArray[np.bool_]
    """Whether a loop of the core's own, or a kernel without markers, comes before each call."""


def place_in_loop(
    calls: Calls, traces: Sequence[Trace], stalls: Stalls, loop: CoreLoop
) -> LoopPlaces:
    """The place of each marked region in the core's loop, by the pattern that fits them best."""
    regions = _regions(calls, stalls)
    longest = max(regions.segments, key=len)
    fits = [
        (_misfits(regions, longest[:_MOST_FITTED], pattern, phase), pattern, phase)
        for pattern in _patterns(loop)
        for phase in _likely_phases(regions, longest, pattern)
    ]
    least = min(misfits for misfits, _, _ in fits)
    best = [(pattern, phase) for misfits, pattern, phase in fits if misfits == least]
    if regions.lengths.mean() > np.nan_to_num(regions.gaps).mean():
        # Clearing a tile takes less time than working on it.
        best = [each for each in best if not all(map(_CLEARING.search, each[0].kernels))] or best
    pattern = best[0][0]
    phases = [phase for each, phase in best if each is pattern]
    expected = _first_traced(calls, stalls, loop, pattern) + int(longest[0])
    if len(regions.segments) > 1:
        # Lost calls leave the expected place open.
        phases = _with_short_clearing(regions, longest[:_MOST_FITTED], pattern, phases)
    phase = expected % len(pattern.marked)
    template = _Template(regions, longest, pattern, phase if phase in phases else phases[0])
    numbers = template.numbers(_calls_lost(calls, traces, regions.segments))
    # Of two kernels that are called equally often, either may be the one with markers.
    named = len({each.marked for each, _ in best if len(each.marked) == len(pattern.marked)}) == 1
    return LoopPlaces(
        pattern.marked,
        numbers,
        template.kernels(numbers) if named else {},
        template.every_start(calls, numbers),
        template.next_start(calls, numbers),
    )


def _regions(calls: Calls, stalls: Stalls) -> _Regions:
    lengths = calls.end - calls.start - stalls.cycles(stalls.kinds, calls.start, calls.end)
    gaps = np.append(np.nan, stalls.work_between(calls.end[:-1], calls.start[1:]))
    breaks = 1 + np.flatnonzero(stalls.lost(calls.end[:-1], calls.start[1:]))
    return _Regions(lengths.astype(np.float64), gaps, np.split(np.arange(len(calls)), breaks))


def _calls_lost(calls: Calls, traces: Sequence[Trace], segments: Sequence[Cycles]) -> _Times:
    """After each segment but the last, about how many calls did not give a whole region.

    Most of them left one marker or both. Others fit into a long stretch of lost data.
    """
    trace = next(each for each in traces if each.mask_of("INSTR_EVENT_0", "INSTR_EVENT_1"))
    if len(segments) == 1 or not trace.gaps:
        return np.zeros(len(segments) - 1)
    slots = (trace.mask_of(f"INSTR_EVENT_{n}").bit_length() - 1 for n in "01")
    opens, closes = map(trace.runs.pulses, slots)
    # A call's start was lost if no open precedes its close, or only that of an earlier call.
    latest = opens.searchsorted(closes)
    too_long = closes - opens[latest - 1] > _LONGER * (calls.end - calls.start).max()
    seen = np.sort(np.concatenate([opens, closes[(np.diff(latest, prepend=0) == 0) | too_long]]))
    gap_starts, gap_ends = np.array(sorted(trace.gaps)).T
    beyond_a_call = np.maximum(gap_ends - gap_starts - np.median(calls.end - calls.start), 0)
    unseen = np.cumsum(np.append(0, beyond_a_call)) * len(seen) / max(trace.cycles, 1)
    starts = calls.end[[segment[-1] for segment in segments[:-1]]]
    ends = calls.start[[segment[0] for segment in segments[1:]]]
    with_markers = seen.searchsorted(ends) - seen.searchsorted(starts, "right")
    without = unseen[gap_starts.searchsorted(ends)] - unseen[gap_starts.searchsorted(starts)]
    return np.asarray(with_markers + without)


def _patterns(loop: CoreLoop) -> Iterator[_Pattern]:
    """Each choice of the kernels that have markers, with all of them first."""
    names = list(dict.fromkeys(call.kernel for call in loop.calls))
    choices = [
        set(names) - set(unmarked)
        for count in range(min(_MOST_UNMARKED + 1, len(names)))
        for unmarked in combinations(names, count)
    ]
    for chosen in choices[:_MOST_FITTED]:
        marked = tuple(i for i, call in enumerate(loop.calls) if call.kernel in chosen)
        long_gaps = [
            bool(loop.calls[i].inline_loops) or loop.calls[i - 1].kernel not in chosen
            for i in marked
        ]
        kernels = np.array([loop.calls[index].kernel for index in marked])
        yield _Pattern(marked, kernels, np.array(long_gaps))


def _likely_phases(regions: _Regions, segment: Cycles, pattern: _Pattern) -> Sequence[int]:
    """The places in the pattern at which the segment may begin: all, unless it is very long."""
    count = len(pattern.marked)
    if count <= _MOST_FITTED:
        return range(count)
    # What sets one place apart from its neighbour must meet the region that differs most.
    odd_places = np.flatnonzero(
        pattern.long_gaps | (pattern.kernels != np.roll(pattern.kernels, 1))
    )
    times = (regions.lengths + np.nan_to_num(regions.gaps))[segment[:count]]
    odd_region = int(np.abs(times - np.median(times)).argmax())
    return [0, *((odd_places[:_MOST_FITTED] - odd_region) % count).tolist()]


def _misfits(regions: _Regions, chosen: Cycles, pattern: _Pattern, phase: int) -> tuple[int, int]:
    """How many regions have the wrong length for their kernel, and how many the wrong gap."""
    places = (phase + np.arange(len(chosen))) % len(pattern.marked)
    lengths, kernels = regions.lengths[chosen], pattern.kernels[places]
    by_kernel = [lengths[kernels == name] for name in set(kernels)]
    usual = np.array([np.median(own) for own in by_kernel])
    wrong = sum(int(_differ(*each).sum()) for each in zip(by_kernel, usual, strict=True))
    wrong_gaps = _wrong_gaps(regions.gaps[chosen], pattern.long_gaps[places])
    # Equal lengths fit any number of kernels, so there only the gaps speak for several.
    alike = len(usual) > 1 and not _differ(usual, usual.max()).any()
    return wrong + wrong_gaps if alike else wrong, wrong_gaps


def _with_short_clearing(
    regions: _Regions, chosen: Cycles, pattern: _Pattern, phases: list[int]
) -> list[int]:
    """The phases that best give the short regions, and no others, to kernels that clear a tile."""
    clears = np.array([bool(_CLEARING.search(name)) for name in pattern.kernels])
    short = 2 * regions.lengths[chosen] < regions.lengths.max()
    places = np.add.outer(phases, np.arange(len(chosen))) % len(clears)
    wrong = (clears[places] != short).sum(axis=1)
    return [phase for phase, count in zip(phases, wrong, strict=True) if count == wrong.min()]


def _differ(lengths: _Times, usual: _Times | np.floating) -> NDArray[np.bool_]:
    return np.abs(lengths - usual) > _SAME_LENGTH * usual


def _wrong_gaps(gaps: _Times, long: NDArray[np.bool_]) -> int:
    return int(
        np.count_nonzero(np.where(long, gaps < MOST_CALL_OVERHEAD, gaps >= MOST_CALL_OVERHEAD))
    )


def _first_traced(calls: Calls, stalls: Stalls, loop: CoreLoop, pattern: _Pattern) -> int:
    """The likeliest place of the first region.

    An NPU's cores start before its trace does, and run until they need their first input.
    """
    waited = stalls.cycles(["lock_stall"], np.zeros(1, np.int64), calls.start[:1])[0]
    later = (p for p, index in enumerate(pattern.marked) if index and loop.calls[index].acquires)
    place = next(later, 0)
    # An input is taken again for each call, and the output that comes before it only once.
    needs_input = len(loop.calls[0].acquires) > 1
    return place if waited >= MOST_CALL_OVERHEAD and not needs_input else 0


class _Template:
    """The usual cycles of each marked call, and of the work before it, by its place."""

    def __init__(self, regions: _Regions, segment: Cycles, pattern: _Pattern, phase: int) -> None:
        self._regions, self._pattern, self._count = regions, pattern, len(pattern.marked)
        self._anchor = int(segment[0]), phase
        seen = pattern.kernels[(phase + np.arange(len(segment))) % self._count]
        usual = {name: np.median(regions.lengths[segment][seen == name]) for name in set(seen)}
        # A kernel that the segment lacks has the length of the regions that fit no other.
        odd = np.all([_differ(regions.lengths, each) for each in usual.values()], axis=0)
        other = np.median(regions.lengths[odd] if odd.any() else regions.lengths)
        self.lengths = np.array([usual.get(name, other) for name in pattern.kernels])
        long, short = (
            regions.gaps[regions.gaps >= MOST_CALL_OVERHEAD],
            regions.gaps[regions.gaps < MOST_CALL_OVERHEAD],
        )
        gaps = [
            np.median(each) if len(each) else 0.0 for each in (long, short if len(short) else long)
        ]
        self.gaps = np.where(pattern.long_gaps, *gaps)
        self._offsets = np.cumsum(self.gaps + self.lengths) - self.lengths
        self._turn = max(float((self.gaps + self.lengths).sum()), 1.0)

    def numbers(self, lost: _Times) -> Cycles:
        """Each region's number, counted outwards from the longest unbroken run."""
        segments, (first, phase) = self._regions.segments, self._anchor
        index = next(i for i, segment in enumerate(segments) if segment[0] == first)
        numbers = np.zeros(len(self._regions.lengths), np.int64)
        numbers[segments[index]] = phase + np.arange(len(segments[index]))
        skips = np.arange(min(self._count, _MOST_FITTED))
        for later in range(index + 1, len(segments)):
            segment, least = segments[later], 1 + round(lost[later - 1])
            numbers[segment] = self._placed(segment, numbers[segment[0] - 1] + least + skips)
        for earlier in range(index - 1, -1, -1):
            segment, least = segments[earlier], len(segments[earlier]) + round(lost[earlier])
            numbers[segment] = self._placed(segment, numbers[segment[-1] + 1] - least - skips)
        return numbers

    def kernels(self, numbers: Cycles) -> dict[str, Cycles]:
        """Each kernel's regions: by place, unless a region's length is clearly another's."""
        places, lengths = numbers % self._count, self._regions.lengths
        names = self._pattern.kernels[places]
        wrong = _differ(lengths, self.lengths[places])
        for name, usual in dict(zip(self._pattern.kernels, self.lengths, strict=True)).items():
            names[wrong & ~_differ(lengths, usual)] = name
        found = {str(name): np.flatnonzero(names == name) for name in self._pattern.kernels}
        return {name: own for name, own in found.items() if len(own)}

    def every_start(self, calls: Calls, numbers: Cycles) -> Cycles:
        """The starts of all calls from the first region to the last."""
        every = self._time(np.arange(numbers[0], numbers[-1] + 1))
        return np.asarray(np.interp(every, self._time(numbers), calls.start).round(), np.int64)

    def next_start(self, calls: Calls, numbers: Cycles) -> int | None:
        """The last call's end, and the mean gap that was seen before the next place in the loop."""
        place = (numbers[-1] + 1) % self._count
        alike = (numbers[1:] % self._count == place) & (np.diff(numbers) == 1)
        gaps = (calls.start[1:] - calls.end[:-1])[alike]
        if not len(gaps) and self._pattern.long_gaps[place]:
            return None
        return int(calls.end[-1] + (gaps.mean() if len(gaps) else self.gaps[place]))

    def _time(self, numbers: Cycles) -> _Times:
        """When these calls would start on a core that never stalls."""
        turns, places = np.divmod(numbers, self._count)
        return np.asarray(turns * self._turn + self._offsets[places])

    def _placed(self, segment: Cycles, firsts: Cycles) -> Cycles:
        """A segment's numbers, from the candidate for its first that fits best, or is earliest."""
        sample = segment[:_MOST_FITTED]
        places = (firsts[:, np.newaxis] + np.arange(len(sample))) % self._count
        misfits = _differ(self._regions.lengths[sample], self.lengths[places]).sum(axis=1)
        long_gaps = self._regions.gaps[sample] >= MOST_CALL_OVERHEAD
        misfits += (long_gaps & (self.gaps[places] < MOST_CALL_OVERHEAD)).sum(axis=1)
        best = (misfits * _CALLS_PER_MISFIT + np.arange(len(firsts))).argmin()
        return int(firsts[best]) + np.arange(len(segment))
