"""The notices on how an NPU capture fits its design."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from aieprof.arch.generations import Module, Tile
from aieprof.formats.mlir.choosing import PLACED_DESIGN, BuildFit
from aieprof.formats.trace.capture import Capture
from aieprof.formats.trace.launches import SAME_START_CYCLES
from aieprof.notices import Notice, counted, listed
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Trace

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build

_Key = tuple[Tile, Module]


def about_match(fit: BuildFit, capture: Capture) -> Iterator[Notice]:
    build, match = fit
    name = build.setup.path.name
    shift = f" Its column 0 is the hardware's column {match.shift}." if match.shift else ""
    yield Notice.info("slot-names", f"Slot names come from {name}.{shift}")
    if build.places_assumed:
        yield Notice.info(
            "places-assumed",
            f"{name} leaves it to the compiler to place its tiles, so those that were not traced "
            f"may lie elsewhere than this report says. {PLACED_DESIGN}",
        )
    if match.ambiguous:
        yield Notice.warning(
            "column-shift-unsure",
            f"The capture fits {name} at more than one column shift, with different slot names. "
            f"A shift of {match.shift} was taken. Give each traced unit its own packet id.",
        )
    if match.silent:
        silent = [(Tile(u.tile.column + match.shift, u.tile.row), u.module) for u in match.silent]
        yield Notice.warning(
            "silent-units",
            f"{name} also traces {_units(silent)}, which sent nothing. A unit sends only whole "
            "packets, so check that it has a stop event and a route to the buffer.",
        )
    yield from _about_set_ups(fit)
    if renamed := _named_otherwise(fit, capture):
        yield Notice.warning(
            "slots-differ",
            f"The parser gave the slots of {_units(renamed)} other names than {name} does, whose "
            "names were used. Check that this is the build that ran.",
        )


def _about_set_ups(fit: BuildFit) -> Iterator[Notice]:
    name = fit.build.setup.path.name
    for key, unit in fit.match.units.items():
        if unit.rivals:
            symbols = listed(f"@{each}" for each in (unit.declaration, *unit.rivals))
            outcome = (
                "The capture does not tell which held, so name the slots with --slots."
                if unit.changes
                else f"The packets carry the id of @{unit.declaration}, so its events were taken."
            )
            yield Notice.warning(
                "slots-reconfigured",
                f"{counted(len(unit.rivals) + 1, 'aie.trace operation')} in {name} set up "
                f"{_units([key])}: {symbols}. A unit holds one set-up at a time. {outcome}",
            )
    units = fit.match.units.items()
    if changing := [key for key, unit in units if unit.changes and not unit.rivals]:
        yield Notice.warning(
            "slots-reconfigured",
            f"{name} sets the slots of {_units(changing)} in more than one way, so no one list "
            "of names holds. Name the slots with --slots.",
        )


def _named_otherwise(fit: BuildFit, capture: Capture) -> list[_Key]:
    """The units whose slots came with names that are not the build's."""
    return [
        (trace.tile, trace.module)
        for trace in capture.traces
        if (unit := fit.match.units.get((trace.tile, trace.module)))
        and any(
            given.event not in (None, configured.event)
            for given, configured in zip(trace.slots, unit.slots, strict=True)
        )
    ]


def about_unnamed(capture: Capture, named: Container[_Key]) -> Iterator[Notice]:
    decoded = [(trace.tile, trace.module) for trace in capture.traces]
    decoded += [(trace.tile, Module.CORE) for trace in capture.pc_traces]
    if unnamed := [key for key in dict.fromkeys(decoded) if key not in named]:
        yield Notice.info(
            "no-slot-names",
            f"Nothing names the slots of {_units(unnamed)}, so events go by number. For calls, "
            "stalls and port rates, give the design's MLIR or insts file with --design, or list "
            "the events with --slots.",
        )


def about_timers(traces: Sequence[Trace]) -> Iterator[Notice]:
    """One broadcast starts all columns within a few cycles, and resets their timers with that."""
    if len({trace.tile.column for trace in traces}) < 2:
        return
    launches: dict[int, dict[int, int]] = defaultdict(dict)
    for trace in traces:
        if trace.aligned:
            starts, column = launches[trace.launch], trace.tile.column
            starts[column] = min(trace.start, starts.get(column, trace.start))
    for starts in launches.values():
        first, last = min(starts, key=starts.__getitem__), max(starts, key=starts.__getitem__)
        if (apart := starts[last] - starts[first]) > SAME_START_CYCLES:
            yield Notice.warning(
                "timers-apart",
                f"By their timers, column {last} started tracing {apart:,} cycles after column "
                f"{first}. So each column was started on its own, and their timers may not be "
                "synchronised. Durations hold, but the order of events across columns may not. "
                "Start all tiles from one broadcast that also resets their timers.",
            )
            return


def about_devices(profiles: Sequence[tuple["Build", Profile]]) -> Iterator[Notice]:
    """For the devices that shared one buffer, of which the first is reported."""
    if len(profiles) < 2:
        return
    total = sum(traced_cycles(profile) for _, profile in profiles) or 1
    summaries = "; ".join(_device_summary(build, profile, total) for build, profile in profiles)
    yield Notice.warning(
        "several-devices",
        f"The buffer holds the traces of {len(profiles)} devices: {summaries}. This report is of "
        f"@{profiles[0][0].device} alone. For another, give --design {profiles[1][0].label}.",
    )


def traced_cycles(profile: Profile) -> int:
    """The sum, over the launches, of the longest trace in each."""
    longest: dict[int, int] = defaultdict(int)
    for trace in profile.traces:
        longest[trace.launch] = max(longest[trace.launch], trace.end - trace.start)
    return sum(longest.values())


def _device_summary(build: "Build", profile: Profile, total: int) -> str:
    cycles = traced_cycles(profile)
    kernels = build.design.kernels if build.design else ()
    functions = f" ({listed(kernel.function for kernel in kernels)})" if kernels else ""
    summary = f"@{build.device}{functions} took {cycles:,} cycles, {cycles / total:.0%} of them all"
    for trace in profile.traces:
        starts = trace.mask_of("INSTR_EVENT_0")
        [calls], extent = EventRuns.total_cycles([trace.runs], [starts]), trace.runs.extent(starts)
        if calls > 1 and extent:
            return f"{summary}, with a call every {(extent[1] - 1 - extent[0]) / (calls - 1):,.0f}"
    return summary


def _units(units: Sequence[_Key]) -> str:
    return listed(f"{module.label} {tile}" for tile, module in units)
