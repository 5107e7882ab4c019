"""Whether the PL's and the array's times can be put on the host's clock, and how exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aieprof.analysis.wall.device_work import DeviceWork
from aieprof.analysis.wall.totals import monitor_rows
from aieprof.analysis.wall.wording import in_ms
from aieprof.profile.host import NS_PER_MS, HostRun, Intervals, TimerSamples, union
from aieprof.profile.profile import Profile, Source

_TOLERANCE_NS = 20_000
"""XRT takes the PL's offset from register writes, which cost some microseconds each."""
_WIDE_BRACKET = 3
"""Of the median time to read the timer. The host was interrupted in a slower read."""
_TORN_CYCLES = 1 << 31
"""The timer's halves are read one after the other, so a sample may be 2^32 off."""
_FEWEST_SAMPLES = 3
"""Any two fit a line, so only a third can show an error."""
_EXTRAPOLATION_NS = 100 * NS_PER_MS
"""How far beyond its samples the fitted clock is trusted."""


@dataclass(frozen=True, slots=True)
class Alignment:
    aligned: bool
    reason: str
    """Whole sentences."""
    error_ms: float | None = None
    contradicted: bool = False
    """True if the files show the clock to be wrong, and do not merely fail to confirm it."""


@dataclass(frozen=True, slots=True)
class TimerFit:
    """The line through the time stamps."""

    samples: int
    first_timer: int
    first_ns: float
    """The host's time at `first_timer`."""
    last_timer: int
    mhz: float
    error_ns: float

    def host_ns(self, timer: int) -> float:
        return self.first_ns + (timer - self.first_timer) * 1000 / self.mhz


def pl_activity(run: HostRun) -> Intervals:
    """When any compute unit ran or, if none is monitored, when any other monitor saw traffic."""
    running = union(each for own in monitor_rows(run, "unit", "running").values() for each in own)
    if len(running):
        return running
    return union(row for monitor in run.monitors for row in monitor.rows.values())


def align_pl(run: HostRun, work: DeviceWork | None, loads: Intervals) -> Alignment | None:
    """XRT converts PL times by a nominal frequency, so they are held against the host's calls."""
    activity = pl_activity(run)
    if not len(activity):
        return None
    if run.emulated:
        return Alignment(False, "In emulation the PL runs on simulated time, not the host's.")
    if work is None:
        return Alignment(False, "No wait of the host was traced to check the PL's clock against.")
    first, last = work.window
    opener = "the first launch"
    if not len(work.launches):
        first = int(loads.end[0]) if len(loads) else 0
        opener = "the xclbin is loaded"
    early, late = last - int(activity.end[-1]), int(activity.start[0]) - first
    if min(early, late) < -_TOLERANCE_NS:
        fault = (
            f"ends {in_ms(-early / NS_PER_MS)} after the host's last wait returns"
            if early < late
            else f"begins {in_ms(-late / NS_PER_MS)} before {opener}"
        )
        reason = (
            f"The PL's work {fault}. Either XRT converted its times with a wrong clock, and its "
            "durations are off too, or it ran without the host waiting for it."
        )
        return Alignment(False, reason, contradicted=True)
    if len(work.launches) and (slack := _slack(activity, work.pending)):
        early, late = slack
    early_ms, late_ms = (max(each, _TOLERANCE_NS) / NS_PER_MS for each in (early, late))
    reason = (
        "XRT put the PL on the host's clock. By the host's calls around it, it is at most "
        f"{in_ms(early_ms)} early or {in_ms(late_ms)} late."
    )
    return Alignment(True, reason, max(early_ms, late_ms))


def _slack(activity: Intervals, pending: Intervals) -> tuple[int, int] | None:
    """How far the activity could move later and earlier, if each piece lies within a launch."""
    around = np.maximum(np.searchsorted(pending.start, activity.start, "right") - 1, 0)
    later = int((pending.end[around] - activity.end).min())
    earlier = int((activity.start - pending.start[around]).min())
    return (later, earlier) if min(later, earlier) >= 0 else None


def fit_timer(samples: TimerSamples) -> TimerFit | None:
    """None if too few sound samples remain to draw a line through."""
    bracket = (samples.after - samples.before).astype(np.float64)
    sound = (bracket >= 0) & (bracket <= _WIDE_BRACKET * np.median(bracket))
    host = (samples.before + bracket / 2)[sound]
    timer = samples.timer[sound]
    sound = _untorn(host, timer.astype(np.float64))
    host, timer = host[sound], timer[sound]
    if len(host) < _FEWEST_SAMPLES or timer[-1] <= timer[0]:
        return None
    cycles = (timer - timer[0]).astype(np.float64)
    spread = cycles - cycles.mean()
    cycle_ns = float(spread @ (host - host.mean()) / (spread @ spread))
    if cycle_ns <= 0:
        return None
    first_ns = float(host.mean() - cycle_ns * cycles.mean())
    residual = np.abs(host - first_ns - cycle_ns * cycles)
    error = max(float(np.median(bracket)) / 2, float(residual.max()))
    return TimerFit(len(host), int(timer[0]), first_ns, int(timer[-1]), 1000 / cycle_ns, error)


def _untorn(host: NDArray[np.float64], timer: NDArray[np.float64]) -> NDArray[np.bool_]:
    steps = np.diff(host) > 0
    if not steps.any():
        return np.zeros(len(host), np.bool_)
    rate = np.median(np.diff(timer)[steps] / np.diff(host)[steps])
    offset = timer - rate * host
    return np.asarray(np.abs(offset - np.median(offset)) < _TORN_CYCLES)


def shares_run_with_array(profile: Profile) -> bool:
    """Whether the array's data can be from the process that wrote the host files."""
    on_board = profile.source in (Source.HARDWARE, None)
    return profile.has_measurements and on_board and profile.passes == len(profile.host_runs) == 1


def align_array(profile: Profile, fit: TimerFit | None) -> Alignment | None:
    """Whether the array's trace can be put on the host's clock; None if it has no measurements."""
    if not profile.has_measurements:
        return None
    if profile.source in (Source.SIMULATOR, Source.MODEL):
        return Alignment(False, f"The array's figures are the {profile.source}'s, not this run's.")
    if not shares_run_with_array(profile):
        return Alignment(False, "The array's data is not from this one run of the host program.")
    if not profile.traces:
        return Alignment(False, "Only an event-time trace of the array can be placed in time.")
    if fit is None:
        reason = (
            "No time stamps tie the array's timer to the host's clock. On Versal, set "
            "enable_system_timeline=true under [AIE_trace_settings]; an NPU takes none."
        )
        return Alignment(False, reason)
    margin = _EXTRAPOLATION_NS * fit.mhz / 1000
    for trace in profile.traces:
        if trace.timer_origin is None:
            return Alignment(False, f"The trace of tile {trace.tile} has no Start frame to place.")
        if not fit.first_timer - margin <= trace.timer_origin <= fit.last_timer + margin:
            reason = (
                f"The trace starts at timer value {trace.timer_origin:,}, but the time stamps "
                f"cover {fit.first_timer:,} to {fit.last_timer:,}. They may be another run's."
            )
            return Alignment(False, reason, contradicted=True)
    error_ms = fit.error_ns / NS_PER_MS
    reason = (
        f"{fit.samples:,} time stamps put the array on the host's clock to within "
        f"{in_ms(error_ms)}, at {fit.mhz:.2f} MHz, if all tiles share the sampled tile's time."
    )
    return Alignment(True, reason, error_ms)
