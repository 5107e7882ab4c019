"""What traces observe of the steady state, over whole iterations of each launch."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from aieprof.analysis.calls import REGION, Launches
from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_KEYS, STALL_EVENTS
from aieprof.analysis.steady.call_times import WAIT_KEYS
from aieprof.analysis.steady.core_traces import CoreTrace
from aieprof.analysis.steady.dma_tasks import tasked_shares
from aieprof.analysis.steady.fifo_waits import fifo_waits
from aieprof.analysis.steady.iterations import IterationCalls, PacingCore, typical_period
from aieprof.analysis.steady.observation import IN_CALLS, Observation, slow_down
from aieprof.analysis.steady.traced_calls import traced_calls
from aieprof.analysis.steady.traced_shares import tally
from aieprof.analysis.steady.window import Stretch, steady_time
from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import Channel, Dataflow
from aieprof.profile.traces import Calls, Trace

_WAITS = [STALL_EVENTS[key] for key in WAIT_KEYS.values()]
_WORK = ("INSTR_", "PORT_RUNNING")
_MOST_COMPARED_PERIODS = 32
"""Two cores' waits are compared span by span, and more periods would hardly move the share."""


def observe_traces(
    launches: Launches, cores: Sequence[CoreTrace], pace: PacingCore | None, flow: Dataflow | None
) -> Observation:
    """Each core over its own iterations, and other units over those of the pacing core."""
    iterations = pace.beats if pace else {}
    seen = Observation("trace")
    windowed = list(_windows(launches, pace))
    _add_shares(seen, windowed, pace, _running_cores(launches) | iterations.keys())
    marked = {((c.calls.pass_index, c.calls.launch), c.calls.tile): c for c in cores if c.marked}
    for trace, window in windowed:
        if trace.module is Module.INTERFACE:
            for channel, share in tasked_shares(trace, window[0]):
                seen.channels.setdefault(channel, {}).setdefault("tasked", share)
        has_loop = flow and trace.tile in flow.core_loops and trace.mask_of("LOCK_STALL")
        if flow and has_loop and trace.tile not in seen.waits_for:
            core = marked.get(((trace.pass_index, trace.launch), trace.tile))
            seen.waits_for[trace.tile] = fifo_waits(core, [trace], window[0], flow)
    every_trace = (trace for traces in launches.by_run.values() for trace in traces)
    seen.traces_calls = bool(cores) or any(t.mask_of("INSTR_CALL") for t in every_trace)
    if pace:
        _add_iterations(seen, pace, flow)
        seen.both_waiting = partial(_both_waiting, launches, pace)
    _add_calls(seen, cores, {each.calls: each for own in iterations.values() for each in own}, flow)
    return seen


def _windows(launches: Launches, pace: PacingCore | None) -> Iterator[tuple[Trace, list[Stretch]]]:
    """Each trace that has a steady window, with it."""
    iterations = pace.beats if pace else {}
    own = {(tile, each.run): each.window for tile, runs in iterations.items() for each in runs}
    for run, traces in launches.by_run.items():
        common = (pace and own.get((pace.tile, run))) or _middle_of_work(traces)
        for trace in traces:
            if trace.tile in iterations:
                window = own.get((trace.tile, run), [])
            else:
                window = common if trace.aligned else _middle_of_work([trace])
            if window:
                yield trace, window


def _add_shares(
    seen: Observation,
    windowed: Sequence[tuple[Trace, list[Stretch]]],
    pace: PacingCore | None,
    running: set[Tile],
) -> None:
    """Add the shares of each channel and each running core, over all its launches."""
    repeat = pace.period.cycles * pace.period.pattern if pace else None
    asserted, covered = tally(windowed, repeat)
    seen.cycles = max(covered.values(), default=None)
    for (subject, key), length in covered.items():
        if isinstance(subject, Channel):
            seen.channels.setdefault(subject, {})[key] = asserted[subject, key] / length
        elif subject in running:
            seen.cores.setdefault(subject, {})[key] = asserted[subject, key] / length


def _middle_of_work(traces: Sequence[Trace]) -> list[Stretch]:
    """The steady window of a launch without repeated calls."""
    extents = [extent for trace in traces if (extent := _working_extent(trace))]
    if not extents:
        return []
    first, last = min(start for start, _ in extents), max(end for _, end in extents)
    part = steady_time(last - first)
    return [(first + part.start, first + part.stop)]


def _working_extent(trace: Trace) -> Stretch | None:
    events = [s.event for s in trace.slots if s.event and s.event.startswith(_WORK)]
    if extent := trace.runs.extent(trace.mask_of(*events)):
        return extent
    # From the end of the first stall to the start of the last.
    edges = [
        (len(runs), int(runs.time[0]) + int(runs.count[0]), int(runs.time[-1]))
        for runs in trace.runs.batches(trace.mask_of(*ANY_STALL_EVENTS))
    ]
    return (edges[0][1], edges[-1][2]) if sum(count for count, _, _ in edges) > 1 else None


def _running_cores(launches: Launches) -> set[Tile]:
    """The cores that were seen to run. One that only lends its memory never stalls either."""
    core_events = {*SHARE_KEYS, "INSTR_CALL", "INSTR_EVENT_0"}
    return {
        trace.tile
        for traces in launches.by_run.values()
        for trace in traces
        for slot, cycles in zip(trace.slots, trace.runs.slot_cycles(), strict=False)
        if cycles and slot.event in core_events
    }


def _add_iterations(seen: Observation, pace: PacingCore, flow: Dataflow | None) -> None:
    """Add each core's period and its time in calls."""
    paced = _count(pace.beats[pace.tile])
    for tile, runs in pace.beats.items():
        shares = seen.cores.setdefault(tile, {})
        inside, whole = np.sum([_in_calls(each) for each in runs], axis=0).tolist()
        shares[IN_CALLS] = inside / max(whole, 1)
        period = typical_period(runs).cycles
        if _count(runs) == paced and 0 < period < pace.period.cycles:
            seen.lifetimes[tile] = period / pace.period.cycles
            period = pace.period.cycles
            slow_down(shares, seen.lifetimes[tile])
        seen.periods[tile] = period * (flow.periods_per_loop(tile) if flow else 1)


def _add_calls(
    seen: Observation,
    cores: Sequence[CoreTrace],
    iterations: Mapping[Calls, IterationCalls],
    flow: Dataflow | None,
) -> None:
    """Of a core's passes and launches, named calls go before regions, and many before few."""
    untried: dict[Tile, deque[CoreTrace]] = defaultdict(deque)
    for core in sorted(cores, key=lambda each: (each.marked, -len(each.calls))):
        untried[core.calls.tile].append(core)
    # Where one shows nothing between the calls, twice as many of the next are tried.
    at_once = 1
    while untried:
        tried = [own.popleft() for own in untried.values() for _ in range(min(at_once, len(own)))]
        for core, found in traced_calls({c: iterations.get(c.calls) for c in tried}, flow).items():
            known = seen.calls.get(core.calls.tile)
            if known is None or known.between is None:
                seen.calls[core.calls.tile] = known.completed_by(found) if known else found
        untried = {t: own for t, own in untried.items() if own and seen.calls[t].between is None}
        at_once *= 2


def _count(runs: Sequence[IterationCalls]) -> int:
    return sum(len(each.starts) // each.per_iteration for each in runs)


def _in_calls(iterations: IterationCalls) -> tuple[int, int]:
    """The cycles of the window that lie inside the user's functions, and all its cycles."""
    calls, outermost, window = iterations.calls, iterations.outermost(), iterations.window
    starts, ends = calls.start[outermost], calls.end[outermost]
    overlaps = (np.minimum(ends, last) - np.maximum(starts, first) for first, last in window)
    inside = sum(int(np.maximum(each, 0).sum()) for each in overlaps)
    if calls.functions == (REGION,):
        # The calls that overruns cut took as long as the others.
        whole, every = (
            sum(stop - first for first, stop in each.searchsorted(window).tolist())
            for each in (starts, iterations.starts)
        )
        inside = round(inside * every / max(whole, 1))
    return inside, sum(end - start for start, end in window)


def _both_waiting(launches: Launches, pace: PacingCore, first: Tile, second: Tile) -> float | None:
    """The share of the steady state in which neither core works. It needs one time base."""
    if first not in pace.beats:
        return None
    iterations = pace.beats[first][0]
    start, end = iterations.window[0]
    end = min(end, start + round(_MOST_COMPARED_PERIODS * iterations.period.cycles))
    stalls = {
        trace.tile: trace
        for trace in launches.by_run[iterations.run]
        if trace.tile in (first, second) and trace.mask_of(*_WAITS)
    }
    usable = [t for t in stalls.values() if t.aligned and t.start <= start < end <= t.end]
    if len(usable) != 2 or any(trace.gaps for trace in usable):
        return None
    one, other = usable
    window, mask = one.runs.window(start, end), other.mask_of(*_WAITS)
    waits = (window.spans(bit) for bit, slot in enumerate(one.slots) if slot.event in _WAITS)
    together = sum(int(other.runs.cycles_within([mask], *spans).sum()) for spans in waits)
    return together / (end - start)
