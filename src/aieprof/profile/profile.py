"""`Profile`: everything that one or more runs of one design measured."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.arch.generations import Generation, Tile
from aieprof.design.structure import Design
from aieprof.lazy import LazyModule
from aieprof.notebook import NotebookSummary
from aieprof.notices import Notice
from aieprof.profile.counters import Counter
from aieprof.profile.traces import Calls, PcTrace, Trace

if TYPE_CHECKING:
    from aieprof.profile import host, simulation, status
else:
    host = LazyModule("aieprof.profile.host")
    simulation = LazyModule("aieprof.profile.simulation")
    status = LazyModule("aieprof.profile.status")


class Source(StrEnum):
    HARDWARE = "hardware"
    SIMULATOR = "simulator"
    MODEL = "model"


@dataclass(frozen=True, slots=True)
class Clock:
    mhz: float
    origin: str
    """Who says so: an option such as `--clock-mhz`, or a file's name."""

    def nanoseconds(self, cycles: float) -> float:
        return cycles * 1000 / self.mhz


@dataclass(frozen=True, eq=False, repr=False)
class Profile(NotebookSummary):
    """What was not measured is absent or `None`, never 0."""

    source: Source | None = None
    generation: Generation | None = None
    clock: Clock | None = None
    design: Design | None = None
    notices: tuple[Notice, ...] = ()
    traces: tuple[Trace, ...] = ()
    pc_traces: tuple[PcTrace, ...] = ()
    calls: tuple[Calls, ...] = ()
    counters: tuple[Counter, ...] = ()
    cores: tuple["simulation.CoreTotals", ...] = ()
    transfers: tuple["simulation.PortTransfers", ...] = ()
    files: tuple[Path, ...] = ()
    """The files that it was read from."""
    only_tiles: tuple[Tile, ...] = ()
    """The tiles that it was narrowed to, if any."""
    host_runs: tuple["host.HostRun", ...] = ()
    """XRT's traces of the host and the PL. They are no measurements of the array."""
    snapshots: tuple["status.Snapshot", ...] = ()
    """Status dumps and hang messages. They time nothing, so they are no measurements either."""

    @property
    def has_measurements(self) -> bool:
        return any(getattr(self, name) for name in MEASUREMENTS)

    @cached_property
    def passes(self) -> int:
        """How many runs of the design it holds."""
        items = chain.from_iterable(getattr(self, name) for name in MEASUREMENTS)
        return int(max(map(attrgetter("pass_index"), items), default=-1)) + 1

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(getattr(self, name))}" for name in MEASUREMENTS)
        return f"<Profile source={self.source}, generation={self.generation}, {sizes}>"


MEASUREMENTS = ("traces", "pc_traces", "calls", "counters", "cores", "transfers")
"""The fields of `Profile` that hold data. Each item of theirs has a `pass_index`."""
