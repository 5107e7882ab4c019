"""The stages that the last output waited for, where no design says who feeds whom."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aieprof.analysis.frames import PS_PER_US, PortFrames
from aieprof.analysis.single_pass.core_work import CoreWork
from aieprof.analysis.single_pass.path import waiting
from aieprof.analysis.single_pass.stages import (
    Chain,
    core_stage,
    idle_before_exit,
    last_frame_cycles,
    port_stage,
    start_up_stage,
)
from aieprof.arch.generations import Tile
from aieprof.profile.simulation import PortTransfers

_LOCK_HANDOVER_CYCLES = 40
"""A core that starts work this close to another's last release was waiting for that buffer."""


def chain_of_cores(
    cores: Mapping[Tile, CoreWork], outputs: Sequence[PortTransfers], clock_mhz: float | None
) -> Chain:
    """The core that was done last, and each core at whose end the one after it began."""
    finishes = {
        tile: core.start_up + core.work if core.finish is None else core.finish
        for tile, core in cores.items()
    }
    last = core = cores[max(finishes, key=finishes.__getitem__)]
    end = finishes[last.tile] + idle_before_exit(cores, finishes[last.tile])
    stages = []
    while True:
        finish = finishes.pop(core.tile)
        stages.append(core_stage(core, finish, waiting("wait for data")))
        began = finish - core.work
        feeders = [t for t, done in finishes.items() if abs(done - began) <= _LOCK_HANDOVER_CYCLES]
        if len(feeders) != 1 or not core.by_instruction:
            break
        core = cores[feeders[0]]
    stages = [start_up_stage(core), *reversed(stages)]
    port = max(outputs, key=lambda each: each.time_ps[-1], default=None)
    if port and clock_mhz and last.uses_locks:
        drain = last_frame_cycles(port, clock_mhz)
        end += round(drain)
        stages.append(port_stage(port.name, port.tile, drain, end))
    return Chain(tuple(stages), 0, end)


def chain_of_ports(first: PortTransfers, last: PortTransfers, clock_mhz: float) -> Chain:
    """A stamped input and an output, where nothing is known of the cores between them."""
    feed, drain = (
        port_stage(
            port.name,
            port.tile,
            _sending_us(port) * clock_mhz,
            int(port.time_ps[-1]) / PS_PER_US * clock_mhz,
        )
        for port in (first, last)
    )
    stages = feed, replace(drain, wait=waiting("inside the array"))
    return Chain(stages, round(int(first.time_ps[0]) / PS_PER_US * clock_mhz), drain.end)


def _sending_us(port: PortTransfers) -> float:
    rates = PortFrames(port).rates_within()
    return len(port.time_ps) / rates[0] if rates else 0
