"""What counters observe of the steady state: the middle samples of each pass, or its totals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from aieprof.analysis.rows import ANY_STALL_EVENTS, SHARE_KEYS
from aieprof.analysis.steady.call_times import LOCK_CYCLES, CallTime, CoreCalls
from aieprof.analysis.steady.link_loads import iterations_of_words
from aieprof.analysis.steady.observation import Observation, channel_state, slow_down
from aieprof.analysis.steady.sampling import NEVER_PAUSING, steady_rates
from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import Actor, Channel, Dataflow
from aieprof.design.structure import Access
from aieprof.model import constants
from aieprof.profile.counters import STOPWATCHES, Counter, dma_channel_of

_FILLS_CAPTURE = 0.25
"""If some core stalled for this much of a pass, the graph ran for at least as long."""
_START_AND_EXIT_CYCLES = (
    constants.CORE_START_CYCLES + constants.CXA_FINALIZE_CYCLES + constants.FINI_CYCLES
)

_Totals = Mapping[Tile, Mapping[str, int]]
"""Each core's counts over the whole run, by the keys of `SHARE_EVENTS`."""


def observe_counters(counters: Sequence[Counter], flow: Dataflow | None) -> Observation:
    """The shares that counters show. Of several passes that count one thing, the first is used."""
    counters = [each for each in counters if each.event not in STOPWATCHES]
    seen = Observation("counters")
    for counter, rate in _rates(counters, seen).items():
        if counter.module is Module.CORE and counter.event in SHARE_KEYS:
            seen.cores.setdefault(counter.tile, {}).setdefault(
                SHARE_KEYS[counter.event], min(rate, 1)
            )
        elif counter.module is Module.MEMORY and counter.event == "GROUP_MEMORY_CONFLICT":
            seen.conflicts.setdefault(counter.tile, min(rate, 1))
        elif state := channel_state(counter.event, counter.module):
            seen.channels.setdefault(counted_channel(counter), {}).setdefault(state, min(rate, 1))
        elif flow and (words := _words_per_count(counter, flow)):
            seen.channels.setdefault(counted_channel(counter), {}).setdefault(
                "running", rate * words
            )
    totals: dict[Tile, dict[str, int]] = defaultdict(dict)
    for counter in counters:
        if counter.event in SHARE_KEYS:
            totals[counter.tile].setdefault(SHARE_KEYS[counter.event], counter.total)
    _slow_cores_that_ran_ahead(seen, totals)
    silent = [tile for tile in seen.cores if not any(totals[tile].values())]
    seen.silent = {tile: seen.cores.pop(tile) for tile in silent}
    if not seen.whole_run:
        seen.lifetimes = _lifetimes(counters)
    if flow:
        seen.calls = _calls(totals, _iterations(counters, flow), flow)
    return seen


def counted_channel(counter: Counter) -> Channel:
    """The key of the port or DMA channel that a counter watches."""
    if port := counter.port or dma_channel_of(counter.event):
        return Channel(counter.tile, port)
    name = f"{counter.direction or 'monitor'} port of tile {counter.tile}"
    return Channel(counter.tile, None, name)


def _rates(counters: Sequence[Counter], seen: Observation) -> dict[Counter, float]:
    """Each counter's counts per cycle, in the order of the passes. Notes the window in `seen`."""
    passes = defaultdict(list)
    for counter in sorted(counters, key=lambda each: each.pass_index):
        passes[counter.pass_index].append(counter)
    sampled = [(each, *steady_rates(each)) for each in passes.values()]
    # Steady rates and whole-run rates differ by a factor, so one kind must serve for all passes.
    if all(rates or not _any_moved(each) for each, rates, _ in sampled):
        seen.cycles = max((cycles for *_, cycles in sampled), default=0) or None
        return {counter: rate for _, rates, _ in sampled for counter, rate in rates.items()}
    active = max((c.total for c in counters if c.event == "ACTIVE"), default=0)
    lengths = {index: _run_length(each, active) for index, each in passes.items()}
    seen.whole_run, seen.cycles = True, max(lengths.values()) or None
    return {
        c: c.total / length for index, length in lengths.items() if length for c in passes[index]
    }


def _any_moved(counters: Sequence[Counter]) -> bool:
    return any(
        each.total for each in counters if each.event in SHARE_KEYS or "RUNNING" in each.event
    )


def _run_length(counters: Sequence[Counter], longest_active: int) -> int:
    """The cycles of one pass's run. Sampling begins before it and ends after it, `ACTIVE` not."""
    elapsed = max(counter.elapsed_cycles or 0 for counter in counters)
    own_active = max((c.total for c in counters if c.event == "ACTIVE"), default=0)
    if own_active or longest_active:
        return own_active or min(longest_active, elapsed or longest_active)
    stalled = [counter.total for counter in counters if counter.event in ANY_STALL_EVENTS]
    return 0 if stalled and max(stalled) < _FILLS_CAPTURE * elapsed else elapsed


def _words_per_count(counter: Counter, flow: Dataflow) -> float | None:
    """The stream words that one count stands for: a word itself, or a kernel's buffer."""
    if channel_state(counter.event, counter.module) == "running":
        return 1
    if counter.module is Module.MEMORY and counter.event.endswith("FINISHED_BD"):
        end = flow.end_of(counted_channel(counter))
        return end.point.size_bytes / flow.stream_bytes if end and end.point.size_bytes else None
    return None


def _iterations(counters: Sequence[Counter], flow: Dataflow) -> dict[Actor, float]:
    """The iterations of each group of nodes in the whole run, by the words that it moved."""
    moved = (
        (counted_channel(counter), counter.total * words)
        for counter in counters
        if counter.total and (words := _words_per_count(counter, flow))
    )
    return {
        group: float(np.median(each)) for group, each in iterations_of_words(flow, moved).items()
    }


def _calls(
    totals: _Totals, iterations: Mapping[Actor, float], flow: Dataflow
) -> dict[Tile, CoreCalls]:
    """The mean call of each kernel that has a core to itself, from the cycles not stalled."""
    found = {}
    for tile, counted in totals.items():
        names = [kernel.name for kernel in flow.design.kernels_at(tile)]
        if len(names) != 1 or not counted.keys() >= {"active", "stall"}:
            continue
        if calls := flow.firings(names[0]) * iterations.get(flow.group(names[0]), 0):
            locks = sum(end.point.access is Access.BUFFER for end in flow.ends(names[0]))
            work = (counted["active"] - counted["stall"] - _START_AND_EXIT_CYCLES) / calls
            work = max(work - constants.CALL_CYCLES - locks * LOCK_CYCLES, 1)
            memory = counted["memory_stall"] / calls if "memory_stall" in counted else None
            time = CallTime("counters", work + (memory or 0), work, memory)
            found[tile] = CoreCalls({names[0]: time})
    return found


def _slow_cores_that_ran_ahead(seen: Observation, totals: _Totals) -> None:
    """Of several cores that never stall, those with less work in all were only filling buffers."""
    work = {
        tile: totals[tile]["active"] - totals[tile]["stall"]
        for tile, shares in seen.cores.items()
        if shares.get("active", 0) - shares.get("stall", 1) >= NEVER_PAUSING
    }
    most = max([1, *work.values()])
    for tile, own in work.items():
        slow_down(seen.cores[tile], own / most)


def _lifetimes(counters: Sequence[Counter]) -> dict[Tile, float]:
    """How long each core ran, as a share of the longest: by `ACTIVE`, or to its last stall."""
    cycles = {c.tile: c.total for c in reversed(counters) if c.event == "ACTIVE" and c.total}
    if not cycles:
        for counter in counters:
            if counter.event in ANY_STALL_EVENTS and counter.timer is not None:
                last = min(int(counter.values.searchsorted(counter.total)), len(counter.timer) - 1)
                until = int(counter.timer[last] - counter.timer[0])
                cycles[counter.tile] = max(until, cycles.get(counter.tile, 0))
    longest = max(cycles.values(), default=0) or 1
    return {tile: own / longest for tile, own in cycles.items()}
