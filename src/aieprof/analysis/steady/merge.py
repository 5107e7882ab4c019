"""`steady_state`: from what each kind of data observed to the one `Steady` record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from aieprof.analysis.rows import Period
from aieprof.analysis.steady.core_loads import CoreLoad, core_load
from aieprof.analysis.steady.link_loads import link_loads, rates_from_channels
from aieprof.analysis.steady.observation import IN_CALLS, Observation, Shares, slow_down
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import HELD_BACK, SATURATED
from aieprof.arch.generations import Tile
from aieprof.design.core_classes import core_classes
from aieprof.design.dataflow import Actor, Channel, Dataflow

_USUAL_WARMUP = 0.15
"""Of a run of about ten iterations, where no graph gives a better figure."""
_LONGEST_WARMUP = 0.35
"""With a larger allowance, a core that waits for a third of the time would pass for saturated."""
_WARMUP_MARGIN = 0.04
"""Of a run. An allowance for what the longest path leaves out, such as locks."""
_FEWEST_PERIODS = 1.2
"""In a shorter window, the words may all belong to one iteration's burst."""
_START_AND_END_CYCLES = 700
"""A core's start-up and exit code, and the first read and last write of DDR."""


def steady_state(
    observations: Sequence[Observation],
    flow: Dataflow | None,
    period: Period | None,
    stream_mb_per_s: float | None,
) -> Steady:
    """The record of these observations, the most trusted first. Rates may give a missing period."""
    early: set[Actor] = set()
    for each in observations:
        if flow:
            each.cores |= _waiting_unseen(each, flow)
            early |= _slow_early_groups(each, flow)
    seen = _merged(observations, flow)
    rates = _rates(seen, flow) if flow else {}
    used = [each for each in observations if each.cores or each.channels]
    window = seen.cycles or next((each.cycles for each in used), None)
    # Traced calls that do not repeat show that there is no period, whatever the links moved.
    traces_calls = any(each.traces_calls for each in observations)
    if period is None and flow and window and not (seen.whole_run or traces_calls):
        lasting = {group: rate for group, rate in rates.items() if group not in early}
        period = _period_of_rates(lasting, seen, flow, window)
    steady = Steady(
        flow,
        tuple(each.origin for each in used),
        window,
        period=period,
        cores=_core_loads(seen, flow),
        links=tuple(link_loads(seen.channels, flow, rates)),
        rates=rates,
        stream_mb_per_s=stream_mb_per_s,
        both_waiting=seen.both_waiting,
        traces_calls=traces_calls,
        system=seen.system,
    )
    return replace(steady, warmup_share=_warmup_share(seen, steady)) if seen.whole_run else steady


def _core_loads(seen: Observation, flow: Dataflow | None) -> dict[Tile, CoreLoad]:
    """Each observed core's load. The first of a class stands for those that were not observed."""
    cores = {tile: core_load(tile, seen, flow) for tile in sorted(seen.cores)}
    if flow and flow.core_loops:
        for tiles in core_classes(flow.design):
            if first := next((tile for tile in tiles if tile in cores), None):
                others = tuple(tile for tile in tiles if tile not in cores)
                cores[first] = replace(cores[first], stands_for=others)
    return cores


def _waiting_unseen(seen: Observation, flow: Dataflow) -> dict[Tile, Shares]:
    """The silent cores that can wait in a way which had no counter, as for a cascade on Versal."""
    as_if_running = replace(seen, cores=seen.silent)
    return {
        tile: shares
        for tile, shares in seen.silent.items()
        if flow.ends_at(tile) and seen.cores and "active" not in shares
        if core_load(tile, as_if_running, flow).busy is None
    }


def _slow_early_groups(seen: Observation, flow: Dataflow) -> set[Actor]:
    """Lower the shares of the parts that are not joined to the rest and finish first.

    Such a part limits nothing. Returns their groups.
    """
    lifetimes: dict[Actor, float] = {}
    for name, kernel in flow.kernels.items():
        lifetime = seen.lifetimes.get(kernel.tile, 1.0)
        lifetimes[flow.group(name)] = max(lifetime, lifetimes.get(flow.group(name), 0))
    early = {group: share for group, share in lifetimes.items() if share < SATURATED}
    for channel, shares in seen.channels.items():
        end = flow.end_of(channel)
        group = flow.group_of(end.connection) if end else None
        if group is not None and early.get(group):
            # A port that has finished looks as if the array waited for it.
            if shares.get("stalled", 1) < HELD_BACK:
                del shares["stalled"]
            if "running" in shares:
                shares["running"] *= early[group]
    for tile in seen.cores.keys() - seen.periods.keys():  # A timed core is slowed already.
        kernels = flow.design.kernels_at(tile)
        if kernels and (share := early.get(flow.group(kernels[0].name))):
            slow_down(seen.cores[tile], share)
    return set(early)


def _merged(observations: Sequence[Observation], flow: Dataflow | None) -> Observation:
    """One observation, to which each adds only what those before it lack."""
    merged = Observation("several")
    for each in observations:
        added = [tile for tile in each.cores if _adds_to(merged, tile, each.cores[tile], flow)]
        merged.cores |= {tile: each.cores[tile] | merged.cores.get(tile, {}) for tile in added}
        for channel, shares in each.channels.items():
            merged.channels[channel] = shares | merged.channels.get(channel, {})
        for tile, calls in each.calls.items():
            merged.calls[tile] = merged.calls.get(tile, calls).completed_by(calls)
        merged.waits_for = each.waits_for | merged.waits_for
        merged.conflicts = each.conflicts | merged.conflicts
        if added or not merged.cores:
            merged.periods = each.periods | merged.periods
            if each.whole_run and not merged.whole_run:
                merged.whole_run, merged.cycles = True, each.cycles
        merged.iterations = merged.iterations or each.iterations
        merged.both_waiting = merged.both_waiting or each.both_waiting
        merged.system = merged.system or each.system
    return merged


def _adds_to(known: Observation, tile: Tile, shares: Shares, flow: Dataflow | None) -> bool:
    """Whether these shares of a core settle something that is still open."""
    if tile not in known.cores:
        return True
    load, keys = core_load(tile, known, flow), known.cores[tile].keys()
    if load.busy == load.at_most and load.memory is not None:
        return False
    # Time in calls, over a whole run, adds nothing to measured stalls.
    has_stalls = bool(keys - {IN_CALLS, "active", "vector"})
    return bool(shares.keys() - keys) and not (IN_CALLS in shares and has_stalls)


def _rates(seen: Observation, flow: Dataflow) -> dict[Actor, float]:
    """Iterations per cycle of each group: by its slowest timed core, or else by its channels."""
    timed: dict[Actor, float] = {}
    for tile, period in seen.periods.items():
        kernels = flow.design.kernels_at(tile)
        if kernels and period > 0:
            rate, group = 1 / (flow.loops(kernels[0].name) * period), flow.group(kernels[0].name)
            timed[group] = min(rate, timed.get(group, rate))
    # An input runs ahead while buffers fill, and ends early, so any other channel goes before it.
    inner = {at: shares for at, shares in seen.channels.items() if not _is_input(at, flow)}
    watched = rates_from_channels(flow, seen.channels) | rates_from_channels(flow, inner)
    return {group: float(np.median(each)) for group, each in watched.items()} | timed


def _is_input(channel: Channel, flow: Dataflow) -> bool:
    end = flow.end_of(channel)
    return end is not None and end.connection.source.node in flow.ports


def _period_of_rates(
    rates: Mapping[Actor, float], seen: Observation, flow: Dataflow, window: float
) -> Period | None:
    """The longest period of any core, which is what traced calls would give."""
    periods = [
        (1 / (rates[flow.group(node)] * flow.periods(node)), flow.group(node))
        for node in flow.kernels or flow.shared
        if flow.group(node) in rates
    ]
    if not periods:
        return None
    cycles, group = max(periods, key=lambda each: each[0])
    if window < _FEWEST_PERIODS * cycles:
        return None
    by_channel = rates_from_channels(flow, seen.channels).get(group, [rates[group]])
    low, high = np.quantile(by_channel, [0.25, 0.75]) / rates[group]
    return Period(cycles, spread=cycles * float(high - low) / 2, gaps=0)


def _warmup_share(seen: Observation, steady: Steady) -> float:
    """The part of a whole run that the first iteration's way through all stages may take."""
    rate = min(steady.rates.values(), default=0)
    iterations = seen.iterations or (seen.cycles or 0) * rate
    if not (steady.graph and iterations and seen.cycles):
        return _USUAL_WARMUP
    kernels = {name: core.estimate for core in steady.cores.values() for name in core.kernels}
    way = steady.graph.longest_path(kernels, {link.name: link.busy or 0 for link in steady.links})
    share = max(way - 1, 0) / iterations + _START_AND_END_CYCLES / seen.cycles + _WARMUP_MARGIN
    return min(share, _LONGEST_WARMUP)
