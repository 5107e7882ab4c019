"""Throughput, frame period and latency from the time-stamped beats of simulated ports."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aieprof.analysis.frames import PS_PER_US, PortFrames
from aieprof.analysis.rows import Period, PortRow
from aieprof.analysis.simulation import profiled_cores, unstarted_graphs
from aieprof.arch.generations import Module
from aieprof.design.structure import Direction
from aieprof.notices import Notice, listed
from aieprof.profile.profile import Profile

if TYPE_CHECKING:
    from aieprof.profile.simulation import PortTransfers

_SAME_RATE = 0.005
"""Rates that differ by less are not worth a notice."""


def port_rows(profile: Profile) -> list[PortRow]:
    """One row for each simulated port in each pass."""
    iterations = _iterations(profile)
    return [_row(profile, port, iterations.get(port.pass_index)) for port in profile.transfers]


def output_period(profile: Profile) -> Period | None:
    """The cycles per iteration, by the output whose frames are furthest apart.

    A frame is one buffer, and an iteration may give several. Only a function profile shows that;
    without one, this is the time between frames.
    """
    iterations = _iterations(profile)
    periods = [
        steady.period_ps
        for port in profile.transfers
        if port.direction is not Direction.INPUT and iterations.get(port.pass_index) != 1
        if (steady := PortFrames(port).steady_rate(iterations.get(port.pass_index)))
        if steady.period_ps
    ]
    if not periods or profile.clock is None:
        return None
    slowest = max(periods, key=lambda period: period.cycles)
    per_ps = profile.clock.mhz / PS_PER_US
    return Period(slowest.cycles * per_ps, slowest.spread * per_ps, slowest.gaps)


def _iterations(profile: Profile) -> dict[int, int]:
    """By pass, the fewest calls of any core's longest-running kernel."""
    fewest: dict[int, int] = {}
    for core in profiled_cores(profile):
        if calls := core.kernel_calls:
            index = core.totals.pass_index
            fewest[index] = min(calls, fewest.get(index, calls))
    return fewest


def _row(profile: Profile, port: "PortTransfers", iterations: int | None) -> PortRow:
    row = PortRow(
        port.name,
        port.tile,
        port.direction,
        mb_per_s=port.stated_mb_per_s,
        stated_mb_per_s=port.stated_mb_per_s,
        pass_index=port.pass_index,
    )
    if not port.stamped:
        return row
    beats, frames = len(port.time_ps), PortFrames(port)
    if not beats:
        return replace(row, beats=0, bytes=0, frames=0)
    values, size = int(port.elements.sum(dtype=np.int64)), port.element_bytes
    total = round(values * size) if size else None
    mb_per_s = _per(total, frames.whole_run_us) or port.stated_mb_per_s
    steady, within = frames.steady_rate(iterations), frames.rates_within()
    return replace(
        row,
        beats=beats,
        bytes=total,
        bytes_per_cycle=_per(mb_per_s, profile.clock.mhz if profile.clock else None),
        mb_per_s=mb_per_s,
        steady_mb_per_s=steady.values_per_us * size if steady and size else None,
        beats_per_us=_per(beats, frames.whole_run_us),
        steady_beats_per_us=steady.values_per_us * beats / values if steady else None,
        period_ns=steady.period_ps.cycles / 1000 if steady and steady.period_ps else None,
        latency_ns=_latency_ns(profile, port),
        first_ns=int(port.time_ps[0]) / 1000,
        last_ns=int(port.time_ps[-1]) / 1000,
        frames=len(frames),
        frame_mb_per_s=within[1] * size if within and size else None,
        frame_beats_per_us=within[0] if within else None,
    )


def _per(amount: float | None, time: float | None) -> float | None:
    return amount / time if amount and time else None


def _latency_ns(profile: Profile, port: "PortTransfers") -> float | None:
    if port.direction is Direction.INPUT or not len(port.time_ps):
        return None
    first_input_ns = first_input_time_ns(profile, port.pass_index)
    if first_input_ns is None or first_input_ns > port.time_ps[0] / 1000:
        return None
    return int(port.time_ps[0]) / 1000 - first_input_ns


def first_input_time_ns(profile: Profile, pass_index: int) -> float | None:
    """By the stamped input files or, without any, by the interface ports in the VCD."""
    stamps = [
        int(port.time_ps[0]) / 1000
        for port in profile.transfers
        if port.direction is Direction.INPUT and port.pass_index == pass_index and len(port.time_ps)
    ]
    if stamps or profile.clock is None:
        return min(stamps, default=None)
    cycles = [
        int(runs.time[0])
        for trace in profile.traces
        if trace.module is Module.INTERFACE and trace.pass_index == pass_index
        for bit, slot in enumerate(trace.slots)
        if slot.port and not slot.port.master and str(slot.event).startswith("PORT_RUNNING")
        if len(runs := trace.runs.only(1 << bit))
    ]
    return profile.clock.nanoseconds(min(cycles)) if cycles else None


def transfer_notices(profile: Profile) -> list[Notice]:
    """What the port figures lack, and what would supply it."""
    notices = []
    iterations = _iterations(profile)
    carrying = [port for port in profile.transfers if len(port.time_ps)]
    steady = [port for port in carrying if PortFrames(port).steady_rate()]
    stated = [port for port in profile.transfers if not port.stamped and port.stated_mb_per_s]
    empty = [port for port in profile.transfers if port not in (*carrying, *stated)]
    unstarted = _ports_of_unstarted_graphs(profile)
    unused = [port for port in empty if port.name in unstarted]

    def add(code: str, ports: Iterable["PortTransfers"], text: str, *, warn: bool = False) -> None:
        if names := listed(port.name for port in ports):
            make = Notice.warning if warn else Notice.info
            notices.append(make(code, text.format(names)))

    add(
        "port-empty",
        (port for port in empty if port not in unused),
        "No data passed through {}. Check the number of iterations and the input files.",
        warn=True,
    )
    add("port-empty", unused, "No data passed through {}, whose graph was not started.")
    add(
        "element-type-unknown",
        (port for port in carrying if port.element_bytes is None),
        "A PLIO file does not state its element type, so beats are counted and not bytes for "
        "{}. Pass --element-type (such as int32 or cint16), or --design with the Work folder.",
    )
    add(
        "no-steady-state",
        (port for port in carrying if port not in steady),
        "Only one frame or burst passed through {}. Its rate shows how fast the port drains a "
        "buffer, not what the graph sustains. Simulate more iterations.",
    )
    add(
        "one-iteration",
        (port for port in steady if iterations.get(port.pass_index) == 1),
        "A kernel was called only once, so the steady rate and period of {} may be those of "
        "frames within one iteration. Simulate more iterations to see what the graph sustains.",
    )
    add(
        "stated-throughput",
        stated,
        "For {}, throughput is the simulator's own whole-run average. No time-stamped file is "
        "known to be of the same port, so there is no steady-state figure.",
    )
    return [*notices, *_formula_notices(carrying)]


def _ports_of_unstarted_graphs(profile: Profile) -> set[str]:
    graphs, ports = unstarted_graphs(profile), profile.design.ports if profile.design else ()
    return {port.name for port in ports if port.graph.partition(".")[0] in graphs}


def _formula_notices(ports: Sequence["PortTransfers"]) -> Iterator[Notice]:
    """Where AMD's figure for a port is not ours, one notice says why."""
    for port in ports:
        frames, stated = PortFrames(port), port.stated_mb_per_s
        ours = _per(int(port.elements.sum()) * (port.element_bytes or 0), frames.whole_run_us)
        excess = (_per(frames.whole_run_us, frames.first_to_last_us) or 1) - 1
        if excess > _SAME_RATE:
            message = (
                f"The rate of {port.name} is that of its beats. AMD's formula, all data over the "
                f"time between the first and last stamps, gives {excess:.1%} more than the port "
                "can carry."
            )
        elif ours and stated and abs(stated / ours - 1) > _SAME_RATE:
            message = (
                f"The rate of {port.name} is over the time between its first and last stamps. The "
                f"simulator prints {stated:,.1f} MB/s, over a time that AMD does not state."
            )
        else:
            continue
        yield Notice.info("rate-formula", message)
        return
