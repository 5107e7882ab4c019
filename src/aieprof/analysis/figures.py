"""`Figures`: every measured number, from whichever kinds of data a profile holds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from aieprof.analysis import events, simulation, transfers
from aieprof.analysis.calls import REGION, Launches, all_calls
from aieprof.analysis.design_fit import design_contradictions
from aieprof.analysis.functions import traced_functions
from aieprof.analysis.launch_sample import sample_launches
from aieprof.analysis.rows import (
    AddressRow,
    CoverageRow,
    EventRow,
    FunctionRow,
    Metric,
    Period,
    PortRow,
    StallingInstruction,
    TileRow,
)
from aieprof.analysis.simulation_notices import simulation_notices
from aieprof.analysis.steady.core_traces import core_trace
from aieprof.analysis.steady.iterations import PacingCore, pacing_core
from aieprof.analysis.steady.measured import measured_steady, period_notices, with_steady_rate
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.traced_ports import traced_ports
from aieprof.analysis.unit_launches import by_unit
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Channel, Dataflow
from aieprof.lazy import LazyModule
from aieprof.notices import Notice, worst_first
from aieprof.profile.profile import Profile, Source
from aieprof.profile.traces import Calls

if TYPE_CHECKING:
    from aieprof.analysis.single_pass import latency
else:
    latency = LazyModule("aieprof.analysis.single_pass.latency")

_AGREEMENT = 0.02
"""Figures of two passes or sources that differ by less are one measurement."""


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    profile: Profile
    notices: tuple[Notice, ...]
    """The profile's and the analysis's own, worst first."""
    coverage: tuple[CoverageRow, ...]
    events: tuple[EventRow, ...]
    addresses: tuple[AddressRow, ...]
    calls: tuple[Calls, ...]
    functions: tuple[FunctionRow, ...]
    tiles: tuple[TileRow, ...]
    metrics: tuple[Metric, ...]
    ports: tuple[PortRow, ...]
    stalling_instructions: tuple[StallingInstruction, ...]
    period: Period | None
    pace: PacingCore | None
    """The calls that the period comes from; None if it comes from the ports."""
    loads: Steady = field(default_factory=Steady, kw_only=True)
    """The steady state. All other figures but periods and steady rates cover the whole capture."""
    single_pass: "latency.SinglePass | None" = field(default=None, kw_only=True)
    """The latency and the critical path of a simulation of a few iterations."""


def measure(profile: Profile, open_sizes: Mapping[str, int] | None = None) -> Figures:
    """Every figure of a profile, without a verdict. `open_sizes` is as for `Dataflow`."""
    notices = list(profile.notices)
    design, clock = profile.design, profile.clock
    flow = Dataflow(design, clock.mhz if clock else None, open_sizes) if design else None
    event_rows = events.event_rows(profile)
    notices += events.wrong_configuration_notices(event_rows)
    calls = all_calls(profile, notices)
    launches = Launches(profile.traces)
    cores = [core_trace(each, launches, flow) for each in calls]
    notices += design_contradictions(cores, flow)
    traced = traced_functions(cores, cache(partial(_kernel_names, profile)))
    simulated = [_placed_in_design(row, profile) for row in simulation.function_rows(profile)]
    sample = sample_launches(profile.traces, cores, traced)
    pace = pacing_core(sample.cores, flow)
    notices += [*sample.notices, *(pace.notices() if pace else ())]
    port_files = [
        replace(row, channel=Channel(row.tile, None, row.name))
        for row in transfers.port_rows(profile)
    ]
    loads = measured_steady(profile, flow, sample, pace, simulated, port_files)
    notices += period_notices(loads.period)
    tiles = events.traced_tiles(profile.traces)
    ports = [*port_files, *traced_ports(profile)]
    metrics: Sequence[Metric] = ()
    if profile.counters:
        from aieprof.analysis.metrics.derive import counter_figures

        counted = counter_figures(profile)
        metrics = counted.metrics
        tiles += counted.tiles
        ports += counted.ports
        notices += counted.notices
    notices += [*simulation_notices(profile), *transfers.transfer_notices(profile)]
    notices += _unknowns(profile)
    return Figures(
        profile=profile,
        notices=worst_first(notices),
        coverage=tuple(events.coverage_rows(profile.traces)),
        events=tuple(event_rows),
        addresses=tuple(events.address_rows(profile)),
        calls=calls,
        functions=_distinct_functions([*traced, *simulated]),
        tiles=_joined_tiles([*tiles, *simulation.tile_rows(profile)], profile),
        metrics=tuple(metrics),
        ports=tuple(with_steady_rate(row, loads, profile) for row in _distinct_ports(ports)),
        stalling_instructions=tuple(simulation.stalling_instructions(profile)),
        period=loads.period,
        pace=pace,
        loads=loads,
        single_pass=_single_pass(profile, loads),
    )


def _single_pass(profile: Profile, loads: Steady) -> "latency.SinglePass | None":
    if not (profile.cores or profile.transfers):
        return None
    return latency.measure_pass(profile, loads)


def user_functions(figures: Figures) -> dict[Tile, list[FunctionRow]]:
    """By tile, the rows of the user's functions that were called, the likeliest kernel first."""

    def rank(row: FunctionRow) -> tuple[bool, int]:
        # Without symbols, `main` is an address that was hardly ever called.
        return row.name.startswith("0x") and row.calls <= 2, -row.total_cycles

    by_tile = defaultdict(list)
    for row in sorted(figures.functions, key=rank):
        if not row.wrapper and row.calls:
            by_tile[row.tile].append(row)
    return dict(by_tile)


def _placed_in_design(row: FunctionRow, profile: Profile) -> FunctionRow:
    kernel = _kernel_names(profile, row.tile, row.name)
    return replace(row, kernel=kernel, wrapper=simulation.is_wrapper(row.name))


def _kernel_names(profile: Profile, tile: Tile, function: str) -> str | None:
    kernels = profile.design.kernels_at(tile) if profile.design else ()
    names = [kernel.name for kernel in kernels if function == REGION.name or kernel.calls(function)]
    return ", ".join(names) or None


def _distinct_functions(rows: Sequence[FunctionRow]) -> tuple[FunctionRow, ...]:
    """Several passes, or a trace and a function profile, that agree give one row.

    The compiler's code waits for as long as each source watched it, so its rows never agree.
    """
    kept: dict[object, list[FunctionRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (not row.traced, -len(row.split))):
        same = kept[row.tile, row.name, row.pc, row.launch]
        if not same or not any(row.wrapper or _same_calls(other, row) for other in same):
            same.append(row)
    distinct = (row for same in kept.values() for row in same)
    return tuple(sorted(distinct, key=lambda row: (row.tile, row.launch, row.wrapper, -row.cycles)))


def _same_calls(first: FunctionRow, second: FunctionRow) -> bool:
    return first.calls == second.calls and _agree(first.cycles, second.cycles)


def _distinct_ports(rows: Sequence[PortRow]) -> tuple[PortRow, ...]:
    kept: dict[object, list[PortRow]] = defaultdict(list)
    for row in rows:
        same = kept[row.name, row.tile, row.launch]
        if not any(_agree(other.bytes, row.bytes) for other in same):
            same.append(row)
    return tuple(row for same in kept.values() for row in same)


def _joined_tiles(rows: Iterable[TileRow], profile: Profile) -> tuple[TileRow, ...]:
    by_tile: dict[Tile, list[TileRow]] = defaultdict(list)
    for row in rows:
        by_tile[row.tile].append(row)
    design = profile.design
    unmeasured = [pcs.tile for pcs in profile.pc_traces]
    if design and not profile.only_tiles:
        unmeasured += [kernel.tile for kernel in design.kernels]
    for tile in unmeasured:
        by_tile[tile].append(TileRow(tile))
    joined = []
    for tile, own in sorted(by_tile.items()):
        # Shares are fractions of `cycles`, so only sources that cover the same time may mix.
        main = max(own, key=lambda row: (len(row.shares), row.instructions is not None))
        alike = [row for row in own if _agree(row.cycles, main.cycles)]
        program = design.programs.get(tile) if design else None
        sizes = [*(row.program_bytes for row in own), program.size_bytes if program else None]
        joined.append(
            TileRow(
                tile,
                tuple(kernel.name for kernel in design.kernels_at(tile))
                if design
                else main.kernels,
                main.cycles,
                next((row.instructions for row in own if row.instructions is not None), None),
                next((size for size in sizes if size is not None), None),
                {key: share for row in (*alike, main) for key, share in row.shares.items()},
            )
        )
    return tuple(joined)


def _agree(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return False
    return abs(first - second) <= _AGREEMENT * max(first, second)


def _unknowns(profile: Profile) -> Iterable[Notice]:
    if profile.source == Source.MODEL:
        yield Notice.info(
            "model", "These figures come from aieprof's timing model, not from hardware."
        )
    if not (profile.has_measurements or profile.host_runs or profile.snapshots):
        lack = "These files hold no trace, counters or simulator profile, so nothing was measured."
        plan = " `aieprof plan overview --design Work` gives settings that record some."
        simulated = profile.source is Source.SIMULATOR
        yield Notice.warning("no-measurements", lack if simulated else lack + plan)
    elif profile.design is None and (profile.counters or profile.calls or profile.cores):
        yield Notice.info(
            "no-design",
            "No design was found, so tiles go by their coordinates. With --design Work the "
            "report adds the names of kernels, functions and ports, and follows waits through "
            "the graph.",
        )
    slots = (slot.event or "" for own in by_unit(profile.traces) for slot in own[0].slots)
    if profile.generation is None and any(event.startswith("PORT_RUNNING") for event in slots):
        yield Notice.info(
            "no-generation",
            "No file states the generation, so ports are given in beats and not in bytes. "
            "Pass --generation aie, aie-ml (npu1), aie2p (npu2) or aie2ps.",
        )
