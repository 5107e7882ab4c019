"""What the wall time comes to: the share that the device had, and where the rest went."""

import re
from collections.abc import Iterator

from aieprof.analysis.conclusions import Basis, Evidence, Limit, Verdict
from aieprof.analysis.thresholds import MOSTLY
from aieprof.analysis.wall.figures import WallTime
from aieprof.analysis.wall.launch import LaunchSplit
from aieprof.analysis.wall.split import Part, Role, role_of
from aieprof.analysis.wall.wording import as_percent, in_ms
from aieprof.notices import counted
from aieprof.profile.host import NS_PER_MS, CallTotal, StreamTotal

_MUCH_STALLED = 0.2
"""Of the PL's working time. A stream that stalls for less does not explain a slow run."""
_ARRAY_OUTPUT = re.compile(r"ai_engine_\d+/.*")
_ARRAY_INPUT = re.compile(r".*-ai_engine_\d+/.*")
_ADVICE = {
    Role.SET_UP: "Set up once, and keep the device, kernels and buffers for many launches.",
    Role.SYNCS: "Sync less data, or sync one buffer while the device works on another.",
    Role.WAITS: "Those waits are for buffer transfers: move less, or overlap them with kernels.",
    Role.OTHER: "Make fewer register and parameter accesses.",
    Role.PROFILER: "A run without profiling is spared that. Lower trace_buffer_size in xrt.ini.",
    Role.OUTSIDE: "That is the program's own work, or calls that XRT does not trace, such as GMIO "
    "transfers and run lists. Mark it with xrt::profile::user_range to tell which.",
}


def host_verdict(wall: WallTime) -> Verdict:
    """The verdict of a run that measured nothing in the array."""
    evidence = tuple(_evidence(wall))
    share = wall.device_share
    if share is None:
        step = "aieprof plan wall-time"
        message = " ".join(_without_a_bound(wall))
        return Verdict(Limit.UNKNOWN, None, message, evidence, next_step=step, basis=Basis.HOST)
    if share >= MOSTLY:
        waits = next(part for part in wall.parts if part.name == Role.WAITS)
        message = (
            f"{device_sentence(wall)} The host waited for {_with_share(waits.ms, wall)}. "
            f"{_busiest_unit(wall)}Host traces do not show what limits the device."
        )
        step = "aieprof plan overview --design Work"
        return Verdict(Limit.UNKNOWN, None, message, evidence, next_step=step, basis=Basis.HOST)
    # Launches are the device's time, and so are waits unless OpenCL times its kernels apart.
    own = (Role.LAUNCHES,) if len(wall.run.enqueues) else (Role.LAUNCHES, Role.WAITS)
    largest = max((part for part in wall.parts if part.name not in own), key=lambda part: part.ms)
    message = f"{device_sentence(wall)} {_about(largest, wall)} {_ADVICE[Role(largest.name)]}"
    return Verdict(Limit.OUTSIDE, largest.name, message, evidence, basis=Basis.HOST)


def device_sentence(wall: WallTime) -> str:
    """Empty if the host's calls do not bound the device's work."""
    work, share = wall.work, wall.device_share
    if work is None or share is None:
        return ""
    if len(wall.run.enqueues):
        how = "in kernel enqueues"
    elif len(work.launches):
        how = "between launches and the waits for them"
    else:
        return (
            f"The host waited on the device for {as_percent(share)} of its "
            f"{in_ms(wall.span_ms or 0)}: {in_ms(work.pending.total_ms)}. The trace has no launch, "
            "so the work may have begun before that."
        )
    sentence = (
        f"The device had at most {as_percent(share)} of the host's {in_ms(wall.span_ms or 0)}: "
        f"{in_ms(work.pending.total_ms)} {how}."
    )
    if work.unawaited:
        launches = counted(work.unawaited, "launch", "launches")
        sentence += f" That leaves out any later work of {launches} with no wait."
    return sentence


def launch_sentence(launch: LaunchSplit) -> str:
    """How much of a launch's wall time the trace and its kernels cover."""
    traced = (
        f"{as_percent(launch.traced_ms / launch.wall_ms)} of the launch's {in_ms(launch.wall_ms)}"
    )
    if launch.kernels_ms is None:
        return f"The trace covers {traced}."
    least = "" if launch.whole else "at least "
    kernels = as_percent(launch.kernels_ms / launch.wall_ms)
    return f"The trace covers {traced}. Its kernels, with their waits, take {least}{kernels}."


def back_pressure(wall: WallTime) -> str:
    """Who holds whom back at the array's edge. Empty if no stream there stalls for long."""
    working_ms = wall.pl_busy_ms or max((unit.total_ms for unit in wall.units), default=0)

    def most_stalled(pattern: re.Pattern[str]) -> StreamTotal | None:
        long = (s for s in wall.streams if (s.stalled_ms or 0) > _MUCH_STALLED * working_ms > 0)
        return next((stream for stream in long if pattern.fullmatch(stream.name)), None)

    def stall(stream: StreamTotal) -> str:
        return f"{stream.name} stalls for {in_ms(stream.stalled_ms or 0)}"

    into, out_of = most_stalled(_ARRAY_INPUT), most_stalled(_ARRAY_OUTPUT)
    beside = f"while the PL's units run for {in_ms(working_ms)}"
    if into and out_of:
        return (
            f"The array's input {stall(into)}, but its output {stall(out_of)} too, {beside}. "
            "So some of that back pressure starts in the PL."
        )
    if out_of:
        return f"The PL holds the array back: {stall(out_of)}, {beside}."
    return f"The array is slow to take its input: {stall(into)}, {beside}." if into else ""


def _with_share(ms: float, wall: WallTime) -> str:
    return f"{in_ms(ms)} ({as_percent(ms / wall.span_ms)})" if wall.span_ms else in_ms(ms)


def _about(part: Part, wall: WallTime) -> str:
    amount = _with_share(part.ms, wall)
    if part.name == Role.OUTSIDE:
        return f"{amount} passed outside traced calls{_about_gap(wall)}."
    if part.name == Role.PROFILER:
        return f"{amount} went to XRT's own trace buffers."
    if not part.largest:
        return f"{amount} went to {part.name}."
    name, ms = part.largest[0]
    return f"{amount} went to {part.name}, {in_ms(ms)} of it in {name}."


def _about_gap(wall: WallTime) -> str:
    gap = wall.longest_gap
    if gap is None:
        return ""
    place = f"after {gap.after}"
    if wall.work and gap.start_ms * NS_PER_MS >= wall.work.window[1]:
        place = "after the last wait"
    if gap.before_profiler:
        place += ", which may hold the profiler's own shutdown"
    return f", {in_ms(gap.ms)} of it in one gap {place}"


def _busiest_unit(wall: WallTime) -> str:
    if not wall.units:
        return ""
    unit = wall.units[0]
    return f"The PL unit {unit.name} ran for {in_ms(unit.total_ms)}, with its waits for data. "


def _without_a_bound(wall: WallTime) -> Iterator[str]:
    run_ms = wall.run.totals.run_ms
    if wall.parts:
        yield "The host trace has no wait for the device, so the device's share is not known."
        yield _about(max(wall.parts, key=lambda part: part.ms), wall)
    elif run_ms:
        yield f"The program ran for {in_ms(run_ms)}."
    if wall.calls and not wall.parts:
        call = wall.calls[0]
        yield f"Of XRT's calls, {call.name} took longest: {in_ms(call.total_ms)}."
        wait = next((each for each in wall.calls if role_of(each.name) is Role.WAITS), None)
        if wait and run_ms:
            yield _summed_wait(wait, run_ms)
    if wall.units:
        yield _busiest_unit(wall).strip()
    if wall.layers:
        layer = next((each for each in wall.layers if each.named), wall.layers[0])
        kind = "named layer" if layer.named else "timed stretch"
        yield f"The longest {kind} is {layer.name}, at {layer.median_cycles:,.0f} cycles a pass."
    if fit := wall.timer_fit:
        yield f"By {fit.samples:,} time stamps, the array's clock ran at {fit.mhz:.2f} MHz."
    if not wall.parts:
        yield "Without a trace of the host's calls, the wall time cannot be split."


def _summed_wait(wait: CallTotal, run_ms: float) -> str:
    """A summary adds up the calls of all threads, which may wait at once."""
    if wait.total_ms > run_ms:
        return f"Several threads waited at once in {wait.name}, so its total exceeds the run."
    share = as_percent(wait.total_ms / run_ms)
    return f"The host waited in {wait.name} for at most {in_ms(wait.total_ms)} ({share})."


def _evidence(wall: WallTime) -> Iterator[Evidence]:
    if wall.device_share is not None:
        yield Evidence("device's share of the host's span", wall.device_share, "fraction")
    if wall.pl_busy_ms is not None:
        yield Evidence("monitored PL units busy", wall.pl_busy_ms, "ms")
    for part in wall.parts:
        if part.name == Role.PROFILER:
            yield Evidence("the profiler's own buffers", part.ms, "ms")
    if wall.run.totals.run_ms and wall.parts:
        yield Evidence("the program's whole run", wall.run.totals.run_ms, "ms")
