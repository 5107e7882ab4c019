"""The stages of a critical path: cores, transfers and the start-up."""

from collections.abc import Mapping
from dataclasses import dataclass

from aieprof.analysis.frames import PS_PER_US, PortFrames
from aieprof.analysis.single_pass.core_work import CoreWork
from aieprof.analysis.single_pass.path import PathStep, Stage, StepKind, waiting
from aieprof.arch.generations import Tile
from aieprof.profile.simulation import PortTransfers


@dataclass(frozen=True, slots=True)
class Chain:
    """Times are on the cores' clock."""

    stages: tuple[Stage, ...]
    start: int
    end: int


def core_stage(core: CoreWork, finish: int, wait: PathStep) -> Stage:
    """A core's kernels, which were done at `finish`."""
    parts = (
        PathStep(k.name, StepKind.KERNEL, k.cycles, core.tile, k.function) for k in core.kernels
    )
    return Stage(tuple(parts), core.work - (core.traced_waits or 0), finish, wait)


def transfer_stage(name: str, busy: float, end: float) -> Stage:
    """A transfer between two nodes inside the array."""
    part = PathStep(name, StepKind.TRANSFER, 1)
    return Stage((part,), round(busy), round(end), waiting(f"wait to send {name}"))


def port_stage(name: str, tile: Tile | None, busy: float, end: float) -> Stage:
    """A transfer through one of the graph's ports."""
    part = PathStep(name, StepKind.TRANSFER, 1, tile, port=name)
    return Stage((part,), round(busy), round(end), waiting(f"wait for {name}", name))


def start_up_stage(core: CoreWork) -> Stage:
    """A core's time before its first call."""
    part = PathStep("start-up", StepKind.START_UP, 1, core.tile)
    return Stage((part,), core.start_up, core.start_up, waiting("wait for the cores to start"))


def last_frame_cycles(port: PortTransfers, clock_mhz: float) -> float:
    """From the start of the port's last frame to its end."""
    frames = PortFrames(port)
    span_ps = port.time_ps[-1] - port.time_ps[frames.starts[-1]] + (frames.beat_ps or 0)
    return int(span_ps) / PS_PER_US * clock_mhz


def idle_before_exit(cores: Mapping[Tile, CoreWork], finish: int) -> int:
    """By how much the graph was done later than `finish`, where some cores' own are not known."""
    if all(core.finish is not None for core in cores.values()):
        return 0
    return max(min(core.lifetime or finish for core in cores.values()) - finish, 0)
