"""Splits the time that a user measured around one launch by what its trace shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from aieprof.analysis.calls import Launches
from aieprof.analysis.kernel_calls import is_kernel_call
from aieprof.analysis.wall.split import Part
from aieprof.errors import AieprofError
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls, Trace

_LONGEST_US = 1e12


@dataclass(frozen=True, slots=True)
class LaunchSplit:
    wall_ms: float
    traced_ms: float
    kernels_ms: float | None
    """From the first kernel call's start to the last one's end, on any traced core."""
    parts: tuple[Part, ...]
    whole: bool
    """False if the trace ends before the launch does."""
    remarks: tuple[str, ...]


def traced_cycles(traces: Sequence[Trace]) -> int:
    """From the start of the first of these traces to the end of the last."""
    return max(trace.end for trace in traces) - min(trace.start for trace in traces)


def split_launch(profile: Profile, calls: Sequence[Calls], wall_us: float) -> LaunchSplit:
    """The parts of `wall_us`. Of several launches, the one of median length is split."""
    if not (math.isfinite(wall_us) and 0 < wall_us < _LONGEST_US):
        raise AieprofError(f"--wall-us {wall_us:g} is no time. Give microseconds, as in 850.")
    if any(notice.code == "narrowed" for notice in profile.notices):
        raise AieprofError("--wall-us splits a whole launch, so it goes without --from and --to.")
    launches = sorted(Launches(profile.traces).by_run.values(), key=traced_cycles)
    if not launches:
        raise AieprofError(
            "--wall-us splits a launch by its event-time trace, and these files hold none. "
            "Give the trace too, or leave the option out."
        )
    traces = launches[len(launches) // 2]
    cycles = traced_cycles(traces)
    cycles_per_ms = 1000 * _fitting_mhz(profile, cycles, wall_us)
    wall_ms, traced_ms = wall_us / 1000, cycles / cycles_per_ms
    start = min(trace.start for trace in traces)
    whole = all(trace.stopped for trace in traces)
    remarks = []
    if len(launches) > 1:
        remarks.append(f"Of {len(launches):,} traced launches, this is the one of median length.")

    parts = {}
    origin = traces[0].timer_origin
    if len(launches) == 1 and origin and (origin + cycles) / cycles_per_ms <= wall_ms:
        parts["before the trace"] = origin / cycles_per_ms
        remarks.append(
            "The time before the trace is the tile's timer at the trace's start. It belongs to "
            "this launch only if the launch reset the array, as a first one does."
        )
    else:
        remarks.append("The time before the trace is not known, and is part of the rest.")
    kernels_ms = None
    if extent := _kernel_extent(calls, traces[0]):
        kernels_ms = (extent[1] - extent[0]) / cycles_per_ms
        parts["first input"] = (extent[0] - start) / cycles_per_ms
        parts["kernels"] = kernels_ms
        tail = "last output" if whole else "after the last whole call"
        parts[tail] = (start + cycles - extent[1]) / cycles_per_ms
    else:
        parts["traced"] = traced_ms
        remarks.append("Mark the kernels with event0() and event1() to split the traced part.")
    parts["rest"] = max(wall_ms - sum(parts.values()), 0)
    if not whole:
        remarks.append(
            "The trace has no Stop frame, so the array may have worked on during the rest."
        )
    listed = tuple(Part(name, ms) for name, ms in parts.items())
    return LaunchSplit(wall_ms, traced_ms, kernels_ms, listed, whole, tuple(remarks))


def _fitting_mhz(profile: Profile, cycles: int, wall_us: float) -> float:
    least = f"{math.ceil(cycles / wall_us):,} MHz"
    if profile.clock is None:
        raise AieprofError(
            "--wall-us needs the array's clock, which an NPU changes with its power mode. Pass "
            f"--clock-mhz. To fit {cycles:,} traced cycles, it was at least {least}."
        )
    if cycles > wall_us * profile.clock.mhz:
        raise AieprofError(
            f"The trace alone lasts {cycles / profile.clock.mhz:,.1f} us at "
            f"{profile.clock.mhz:g} MHz, which is more than --wall-us {wall_us:g}. Time the same "
            f"launch in microseconds, or check --clock-mhz: it would take {least}."
        )
    return profile.clock.mhz


def _kernel_extent(calls: Sequence[Calls], trace: Trace) -> tuple[int, int] | None:
    starts, ends = [], []
    for own in calls:
        kept = is_kernel_call(own)
        if (own.pass_index, own.launch) == (trace.pass_index, trace.launch) and kept.any():
            starts.append(int(own.start[kept].min()))
            ends.append(int(own.end[kept].max()))
    return (min(starts), max(ends)) if starts else None
