"""The steady state of a measured run, and each port's rate in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aieprof.analysis.calls import Launches
from aieprof.analysis.launch_sample import LaunchSample
from aieprof.analysis.rows import FunctionRow, Period, PortRow
from aieprof.analysis.steady.from_counters import observe_counters
from aieprof.analysis.steady.from_simulator import observe_port_files, observe_simulator
from aieprof.analysis.steady.from_traces import observe_traces
from aieprof.analysis.steady.iterations import PacingCore
from aieprof.analysis.steady.merge import steady_state
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import FULL
from aieprof.analysis.transfers import output_period
from aieprof.design.dataflow import Dataflow
from aieprof.notices import Notice
from aieprof.profile.profile import Profile

_FEWEST_STEADY_BEATS = 16
"""A port that moves fewer carries parameters, which have no rate."""
_UNBROKEN = 0.5
"""Of the capture. A port that runs for longer without a break is a steady flow."""
_CHANNELS_DISAGREE = 0.02
"""Of the period. In a steady state every channel shows the same one, to well within this."""


def measured_steady(
    profile: Profile,
    flow: Dataflow | None,
    sample: LaunchSample,
    pace: PacingCore | None,
    simulated: Sequence[FunctionRow],
    port_files: Sequence[PortRow],
) -> Steady:
    """The steady state by every kind of data that the profile holds, with traces trusted most."""
    period = pace.period if pace else output_period(profile)
    generation, clock = profile.generation, profile.clock
    stream_mb_per_s = generation.traits.stream_bytes * clock.mhz if generation and clock else None
    observations = [
        observe_traces(Launches(sample.traces), sample.cores, pace, flow),
        observe_counters(profile.counters, flow),
        observe_simulator(profile.cores, simulated, period, flow),
    ]
    # A single frame shows how fast a port bursts, and not how much of the time it is needed.
    if period and stream_mb_per_s:
        observations.append(observe_port_files(port_files, stream_mb_per_s))
    return steady_state(observations, flow, period, stream_mb_per_s)


def period_notices(period: Period | None) -> Iterator[Notice]:
    """A warning if the period follows from the rates of channels that do not agree on it."""
    if period and not period.gaps and period.spread > _CHANNELS_DISAGREE * period.cycles:
        yield Notice.warning(
            "period-uncertain",
            "The period follows from the rates of ports and channels, which disagree by "
            f"{2 * period.spread / period.cycles:.0%}, as they do while buffers fill or drain. It "
            "may be off by that much or more. Run more iterations, or trace the kernels' calls.",
        )


def with_steady_rate(row: PortRow, steady: Steady, profile: Profile) -> PortRow:
    """The row with its link's rate, so that every row of one flow of data shows the same."""
    link = steady.link_at(row.channel) if row.channel else None
    idle = row.beats is not None and row.beats < _FEWEST_STEADY_BEATS
    if link is None or link.running is None or steady.whole_run or idle or not profile.generation:
        return row
    # One call or one burst shows a port's top speed, and not what the design keeps up.
    one_call = steady.traces_calls or any(core.calls.typical for core in steady.cores.values())
    one_burst = link.running >= FULL and (row.running_share or 1) < _UNBROKEN
    # Data that moved only before and after the middle of the run was no steady flow either.
    if steady.period is None and (one_call or one_burst or not link.running):
        return row
    return replace(
        row,
        steady_bytes_per_cycle=link.running * profile.generation.traits.stream_bytes,
        steady_mb_per_s=steady.mb_per_s(link),
    )
