"""`Steady`: the share of the period for which each core and each link is needed.

A resource with a load of 1 is the bottleneck, and sets the period. Relieving it cannot shorten the
period below the next highest load.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from aieprof.analysis.rows import Period
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.observation import BothWaiting
from aieprof.analysis.thresholds import HELD_BACK, SATURATED
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Actor, Channel, Dataflow
from aieprof.design.structure import Direction, Kernel

if TYPE_CHECKING:
    from aieprof.analysis.steady.critical_cycle import CriticalCycle
    from aieprof.analysis.steady.ddr_loads import DdrLoad
    from aieprof.model.system import System


@dataclass(frozen=True, eq=False)
class Steady:
    """The same record for a measured run and a predicted one."""

    flow: Dataflow | None = None
    origins: tuple[str, ...] = ()
    """The kinds of data that it comes from, the most trusted first."""
    window_cycles: float | None = None
    """The time that the first of them was measured over."""
    warmup_share: float = 0.0
    """If the loads cover a whole run: how much of it warm-up and drain may take. Otherwise 0."""
    period: Period | None = None
    cores: Mapping[Tile, CoreLoad] = field(default_factory=dict)
    links: tuple[LinkLoad, ...] = ()
    rates: Mapping[Actor, float] = field(default_factory=dict)
    """Iterations per cycle, by `Dataflow.group`."""
    stream_mb_per_s: float | None = None
    """What a stream carries if it runs in every cycle."""
    both_waiting: BothWaiting | None = None
    traces_calls: bool = False
    """True if repeated calls would have been seen."""
    system: "System | None" = None
    """The machine's limits, which only a prediction knows."""

    @property
    def whole_run(self) -> bool:
        """Whether the loads include warm-up and drain, and so are all too low."""
        return self.warmup_share > 0

    @property
    def saturation(self) -> float:
        """The load that counts as `SATURATED`, allowing for warm-up and drain."""
        return SATURATED - self.warmup_share

    @property
    def graph(self) -> Dataflow | None:
        """`flow`, if the design states its connections."""
        return self.flow if self.flow and self.flow.design.connections else None

    @cached_property
    def busiest(self) -> CoreLoad:
        """The core with the highest estimated load. There must be one."""
        return max(self.cores.values(), key=lambda core: core.estimate)

    @cached_property
    def ranked_cores(self) -> list[CoreLoad]:
        """The cores with a certain load, busiest first."""
        certain = [core for core in self.cores.values() if core.busy is not None]
        return sorted(certain, key=lambda core: -core.estimate)

    @cached_property
    def ranked_links(self) -> list[LinkLoad]:
        """The links with a known load, busiest first. Of equals, a port's comes first."""
        known = [link for link in self.links if link.busy is not None]
        return sorted(known, key=lambda link: (-round(link.occupied, 3), link.direction is None))

    @cached_property
    def top_load(self) -> float:
        """The highest certain load of any core or link."""
        cores = (core.estimate for core in self.ranked_cores)
        return max((*cores, *(link.busy or 0 for link in self.links)), default=0.0)

    @property
    def all_links_known(self) -> bool:
        return len(self.ranked_links) == len(self.links)

    @cached_property
    def unobserved(self) -> list[Kernel]:
        """The kernels on cores that have no load, and for which no core of their class stands."""
        known = {tile for core in self.cores.values() for tile in (core.tile, *core.stands_for)}
        kernels = self.flow.design.kernels if self.flow else ()
        return [kernel for kernel in kernels if kernel.tile not in known]

    @cached_property
    def limit_is_inside(self) -> bool:
        """Whether the array was seen to hold every input back, and every output was watched."""
        inputs = [link for link in self.links if link.direction is Direction.INPUT]
        outputs = [link for link in self.links if link.direction is Direction.OUTPUT]
        held_back = all((link.stalled or 0) >= HELD_BACK for link in inputs)
        return bool(inputs) and held_back and all(link.stalled is not None for link in outputs)

    @cached_property
    def critical_cycle(self) -> "CriticalCycle | None":
        """The chain of stages that take turns for the largest part of the period."""
        if self.flow is None:
            return None
        from aieprof.analysis.steady.critical_cycle import critical_cycle

        return critical_cycle(self.flow, list(self.cores.values()), self.links, self.rates)

    @cached_property
    def ddr(self) -> "DdrLoad | None":
        """What the GMIO ports ask of DDR, if any has a known rate."""
        if self.flow is None:
            return None
        from aieprof.analysis.steady.ddr_loads import ddr_load

        return ddr_load(self.links, self.flow, self.stream_mb_per_s, self.system)

    def mb_per_s(self, link: LinkLoad) -> float | None:
        """A link's throughput; None if its share or the clock is not known."""
        if link.running is None or self.stream_mb_per_s is None:
            return None
        return link.running * self.stream_mb_per_s

    def link_at(self, channel: Channel) -> LinkLoad | None:
        """The link that a measured channel belongs to."""
        return self._by_channel.get(channel)

    @cached_property
    def _by_channel(self) -> dict[Channel, LinkLoad]:
        return {channel: link for link in self.links for channel in link.channels}
