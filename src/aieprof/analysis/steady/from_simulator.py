"""What a simulator's function profiles and port files observe. The profiles cover the whole run."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aieprof.analysis.rows import FunctionRow, Period, PortRow
from aieprof.analysis.simulation import is_wrapper
from aieprof.analysis.steady.call_times import CallTime, CoreCalls, inner_waits
from aieprof.analysis.steady.observation import IN_CALLS, STALLED_IN_CALLS, Observation
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow

if TYPE_CHECKING:
    from aieprof.profile.simulation import CoreTotals

ORIGIN = "simulator profile"
_FEWEST_CALLS_FOR_OVERHEAD = 8
"""With fewer, the one-off set-up in `main` would pass for a cost of each call."""
_PERIOD_SLACK, _RUN_SLACK = 1.02, 1.1
"""The outputs' period holds only if it has room for the kernels, and the run for it."""


def observe_simulator(
    cores: Sequence["CoreTotals"],
    functions: Sequence[FunctionRow],
    period: Period | None,
    flow: Dataflow | None,
) -> Observation:
    """Each core's time in calls: over its periods if the outputs show them, else over the run."""
    totals = {core.tile: core for core in reversed(cores)}
    rows: dict[Tile, list[FunctionRow]] = defaultdict(list)
    for row in functions:
        if row.calls and row.pass_index == totals[row.tile].pass_index:
            rows[row.tile].append(row)
    users = {tile: [row for row in own if not row.wrapper] for tile, own in rows.items()}
    users = {tile: own for tile, own in users.items() if own}
    seen = Observation(ORIGIN, calls={tile: _core_calls(rows[tile], flow) for tile in users})
    length: float = max((totals[tile].cycles or 0 for tile in users), default=0)
    if not length:
        return seen
    counts = {tile: _busiest(own).calls for tile, own in users.items()}
    in_calls = {tile: sum(row.cycles for row in own) for tile, own in users.items()}
    seen.iterations = min(counts.values())
    periodic = period.cycles * seen.iterations if period and period.gaps > 1 else 0
    if max(in_calls.values()) <= _PERIOD_SLACK * periodic <= _RUN_SLACK * length and periodic:
        length = periodic
    else:
        seen.whole_run = True
    seen.cycles = length
    for tile, count in counts.items():
        seen.cores[tile] = {IN_CALLS: min(in_calls[tile] / length, 1.0)}
        kernels = flow.design.kernels_at(tile) if flow else ()
        seen.periods[tile] = length * min((k.repetition for k in kernels), default=1) / count
        if instructions := totals[tile].by_instruction:
            stalls = (each.stall_cycles for each in instructions if not is_wrapper(each.function))
            # An inlined kernel's stalls are on instructions of `main`.
            listed = {each.function for each in instructions}
            inlined = (row for row in users[tile] if row.name not in listed)
            in_main = sum(row.split.get("stall", 0) * row.calls for row in inlined)
            seen.cores[tile][STALLED_IN_CALLS] = (sum(stalls) + in_main) / length
    return seen


def observe_port_files(ports: Sequence[PortRow], stream_mb_per_s: float) -> Observation:
    """The ports that have a steady rate."""
    return Observation(
        "port files",
        channels={
            row.channel: {"running": row.steady_mb_per_s / stream_mb_per_s}
            for row in ports
            if row.channel and row.steady_mb_per_s
        },
    )


def _busiest(rows: Sequence[FunctionRow]) -> FunctionRow:
    return max(rows, key=lambda row: row.total_cycles)


def _core_calls(rows: Sequence[FunctionRow], flow: Dataflow | None) -> CoreCalls:
    own = [row for row in rows if not row.wrapper]
    busiest = _busiest(own)
    kernels = {}
    if flow:
        for kernel in flow.design.kernels_at(busiest.tile):
            if row := next((row for row in own if kernel.calls(row.name)), None):
                kernels[kernel.name] = _call_time(row, own, waits=inner_waits(flow, kernel.name))
    # Only an instruction profile tells the work of `main` from its waiting.
    main = next((row for row in rows if row.name == "main" and row.split), None)
    calls = sum(row.calls for row in own if row.kernel)
    if main is None or calls < _FEWEST_CALLS_FOR_OVERHEAD or not all(row.split for row in own):
        return CoreCalls(kernels, busiest.name, _call_time(busiest, own, waits=set()))
    work = sum(row.split["rest"] * row.calls for row in own)
    typical = CallTime(ORIGIN, sum(row.cycles for row in own) / calls, work / calls)
    return CoreCalls(kernels, busiest.name, typical, main.split["rest"] * main.calls / calls)


def _call_time(row: FunctionRow, beside: Sequence[FunctionRow], waits: set[str]) -> CallTime:
    """The mean call. The instruction profile tells its stalls, but not their kind."""
    cycles, known = row.total_cycles / row.calls, "stall" in row.split
    if waits and not known:
        return CallTime(ORIGIN, cycles, None)
    # Callees' stalls are not listed by caller, so callers share them by time in callees.
    callees = [each for each in beside if not each.kernel and each is not row]
    stalls = sum(each.split.get("stall", 0) * each.calls for each in callees)
    stalls *= (row.total_cycles - row.cycles) / (sum(each.cycles for each in callees) or 1)
    stall = row.split.get("stall", 0) + stalls / row.calls
    return CallTime(ORIGIN, cycles, cycles - stall, stall if known and not waits else None)
