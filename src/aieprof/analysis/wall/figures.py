"""`WallTime`: every figure about the wall time, from whichever host files a profile holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from aieprof.analysis.calls import Launches
from aieprof.analysis.wall import totals
from aieprof.analysis.wall.clocks import (
    Alignment,
    TimerFit,
    align_array,
    align_pl,
    fit_timer,
    shares_run_with_array,
)
from aieprof.analysis.wall.device_work import DeviceWork, device_work
from aieprof.analysis.wall.launch import LaunchSplit, split_launch, traced_cycles
from aieprof.analysis.wall.split import Gap, HostCalls, Part
from aieprof.analysis.wall.totals import LayerTotal, MoveTotal, UnitTotal
from aieprof.notices import Notice, counted, listed
from aieprof.profile.host import (
    NS_PER_MS,
    CallTotal,
    HostRun,
    Intervals,
    RunTotals,
    StreamTotal,
    union,
)
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls


@dataclass(frozen=True, eq=False, repr=False)
class WallTime:
    """Only `parts` add up. All else happens beside the host's calls, and may overlap."""

    run: HostRun = field(default_factory=lambda: HostRun(()))
    host: HostCalls | None = None
    span_ms: float | None = None
    """From the first host event to the last."""
    parts: tuple[Part, ...] = ()
    longest_gap: Gap | None = None
    work: DeviceWork | None = None
    calls: tuple[CallTotal, ...] = ()
    moves: tuple[MoveTotal, ...] = ()
    enqueues: tuple[CallTotal, ...] = ()
    ranges: tuple[CallTotal, ...] = ()
    units: tuple[UnitTotal, ...] = ()
    untimed_units: tuple[str, ...] = ()
    """Those that have no monitor, or whose monitor recorded nothing."""
    pl_busy_ms: float | None = None
    """How long any monitored unit ran. None unless the PL trace is whole."""
    streams: tuple[StreamTotal, ...] = ()
    layers: tuple[LayerTotal, ...] = ()
    timer_fit: TimerFit | None = None
    array_ms: float | None = None
    """How long the array was traced or, by its counters, its busiest core was active."""
    pl_alignment: Alignment | None = None
    array_alignment: Alignment | None = None
    launch: LaunchSplit | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def device_ms(self) -> float | None:
        """An upper bound on the work that the host launched and waited for."""
        return self.work.pending.total_ms if self.work else None

    @property
    def contents(self) -> list[str]:
        """What the host files hold, for a sentence."""
        run = self.run
        counts = {
            "host call": len(run.calls),
            "PL interval": sum(len(row) for each in run.monitors for row in each.rows.values()),
            "time stamp": len(run.timer_samples.timer) if run.timer_samples else 0,
            "layer timing": sum(layer.calls for layer in self.layers),
        }
        held = [counted(count, noun) for noun, count in counts.items() if count]
        return held if run.totals == RunTotals() else [*held, "XRT's totals"]

    @property
    def device_share(self) -> float | None:
        return (
            self.device_ms / self.span_ms if self.device_ms is not None and self.span_ms else None
        )


def measure_wall(
    profile: Profile, calls: Sequence[Calls], wall_us: float | None = None
) -> WallTime:
    """`calls` are the array's, and `wall_us` is the user's own timing of one launch."""
    wall = WallTime(launch=None if wall_us is None else split_launch(profile, calls, wall_us))
    if not profile.host_runs:
        return wall
    run = next((each for each in profile.host_runs if len(each.calls)), profile.host_runs[0])
    wall = _with_host_calls(replace(wall, run=run))
    units = totals.unit_totals(run)
    timed = {unit.name for unit in units}
    declared = (monitor.name for monitor in run.monitors if monitor.kind == "unit")
    fit = fit_timer(run.timer_samples) if run.timer_samples else None
    wall = replace(
        wall,
        calls=totals.call_totals(run.calls) or totals.longest_first(run.totals.calls),
        enqueues=totals.call_totals(run.enqueues) or run.totals.enqueues,
        ranges=totals.call_totals(run.ranges) or run.totals.ranges,
        units=units,
        untimed_units=tuple(dict.fromkeys(name for name in declared if name not in timed)),
        pl_busy_ms=_pl_busy_ms(run, units),
        streams=totals.stream_totals(run),
        layers=totals.layer_totals(run.layers),
        timer_fit=fit,
        array_ms=_array_ms(profile, fit),
        pl_alignment=align_pl(run, wall.work, wall.host.loads if wall.host else Intervals()),
        array_alignment=align_array(profile, fit),
    )
    return replace(wall, notices=tuple(_notices(wall, profile)))


def _with_host_calls(wall: WallTime) -> WallTime:
    run = wall.run
    if run.extent is None:
        return wall
    host = HostCalls(run.calls)
    span_ns = run.extent[1] - run.extent[0]
    return replace(
        wall,
        host=host,
        span_ms=span_ns / NS_PER_MS,
        parts=host.parts(span_ns),
        longest_gap=host.longest_gap(),
        work=device_work(host, run.enqueues),
        moves=tuple(totals.move_totals(run, host.profiler)),
    )


def _pl_busy_ms(run: HostRun, units: Sequence[UnitTotal]) -> float | None:
    running = [each for own in totals.monitor_rows(run, "unit", "running").values() for each in own]
    whole = not run.pl_trace_full and sum(map(len, running)) == sum(unit.calls for unit in units)
    return union(running).total_ms if running and whole else None


def _array_ms(profile: Profile, fit: TimerFit | None) -> float | None:
    mhz = fit.mhz if fit else profile.clock and profile.clock.mhz
    if not (mhz and shares_run_with_array(profile)):
        return None
    active = (counter.total for counter in profile.counters if counter.event == "ACTIVE")
    launches = Launches(profile.traces).by_run.values()
    cycles = sum(map(traced_cycles, launches)) or max(active, default=None)
    return None if cycles is None else cycles / mhz / 1000


def _notices(wall: WallTime, profile: Profile) -> Iterator[Notice]:
    run = wall.run
    if others := [each.files[0] for each in profile.host_runs if each is not run]:
        message = (
            f"The host files come from {counted(len(others) + 1, 'run')}, and the wall time is "
            f"that of {run.files[0]}. It leaves out {listed(others, 3)}. Name a run's files "
            "alone to report on it."
        )
        # The passes of one recording are runs of their own by design.
        yield (Notice.info if profile.passes > 1 else Notice.warning)("host-runs-left-out", message)
    if run.pl_trace_full:
        whole = " The compute units' totals come from counters, and are whole."
        yield Notice.warning(
            "pl-trace-full",
            "The PL trace filled its buffer and stops early."
            f"{whole if run.totals.units else ''} Raise trace_buffer_size, or set "
            "continuous_trace=true, under [Debug] in xrt.ini.",
        )
    for what, alignment in (("PL", wall.pl_alignment), ("array", wall.array_alignment)):
        if alignment and alignment.contradicted:
            message = f"{alignment.reason} So the {what} is not put on one timeline with the host."
            yield Notice.warning("clock-not-aligned", message)
    if run.timer_samples and not wall.timer_fit:
        message = (
            "The array's time stamps are too few, or its timer stood still, so they are unused."
        )
        yield Notice.warning("clock-not-aligned", message)
    if run.emulated:
        message = "The host files are from emulation, so their times say little about a board."
        yield Notice.info("emulation", message)
