"""`Diagnosis`: what a finding's rule reads, and the most that a change can save.

Taking cycles from some resources shortens the period by no more than those cycles, and never below
the highest load that remains. Everything here is a share of the period.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import SATURATED
from aieprof.arch.generations import Tile

WORTHWHILE = 0.03
"""A board and AMD's simulator differ by about as much, so a smaller gain would not be seen."""


class Diagnosis(NamedTuple):
    figures: Figures
    verdict: Verdict

    @property
    def steady(self) -> Steady:
        return self.figures.loads

    def limits(self, core: CoreLoad) -> bool:
        """Whether the core is, or ties with, what sets the period."""
        on_path = set(core.kernels) & set(self.verdict.path)
        if self.verdict.kind == Limit.BUFFERING:
            return bool(on_path)
        top_load = self.steady.top_load
        cycle = self.steady.critical_cycle if on_path and top_load < SATURATED else None
        in_cycle = cycle is not None and not on_path.isdisjoint(cycle.stages)
        return in_cycle or core.at_most >= SATURATED * top_load

    def worthwhile(self, saving: Mapping[Tile, float]) -> bool:
        """Whether taking so much from these cores would shorten the period noticeably."""
        cores = self.steady.cores
        return any(self.limits(cores[tile]) and part >= WORTHWHILE for tile, part in saving.items())

    def gain(self, saving: Mapping[Tile, float] | Mapping[str, float]) -> float:
        """The most that taking so much from cores, by tile, or links, by name, could save."""
        steady = self.steady
        taken: dict[object, float] = dict(saving.items())
        left = [core.estimate - taken.get(core.tile, 0) for core in steady.ranked_cores]
        left += [(link.busy or 0) - taken.get(link.name, 0) for link in steady.ranked_links]
        left += [steady.ddr.share] if steady.ddr else []
        # Shares of a whole run understate those of the steady state.
        most = sum(taken.values()) / (1 - steady.warmup_share)
        return max(min(most, 1 - max(left, default=0), 1.0), 0.0)


def busiest_first(cores: Iterable[CoreLoad]) -> list[CoreLoad]:
    return sorted(cores, key=lambda core: -core.estimate)
