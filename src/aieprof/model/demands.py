"""The cycles that each part of a design needs for one iteration if it never waits.

The period is never shorter than any of them.
"""

from aieprof.arch.generations import Tile
from aieprof.model.spec.actions import word_bytes
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import Link
from aieprof.model.spec.main_function import main_cycles


def kernel_cycles(layout: Layout, name: str) -> int:
    """A kernel's calls, with what `main` does around them."""
    around = main_cycles(layout.spec.kernels[name], layout.terminals[name]).total
    return sum(around + sum(action.cycles for action in call) for call in layout.calls[name])


def core_cycles(layout: Layout) -> dict[Tile, int]:
    return {
        tile: sum(kernel_cycles(layout, name) for name in names)
        for tile, names in layout.cores.items()
    }


def link_cycles(layout: Layout, link: Link) -> float:
    """A connection's data at the rate of its slowest end. 0 where the ends share memory."""
    if link.shares_memory:
        return 0.0
    traits = layout.design.geometry.generation.traits
    rate = min(word_bytes(end, traits) * end.top_speed for end in link.terminals)
    return link.source.volume / rate


def may_fill_ddr(layout: Layout) -> bool:
    """Whether the GMIO ports could ask for more than DDR gives, if all moved at once."""
    speeds = sum(end.top_speed * end.ddr_weight for end in layout.gmio_ends)
    return speeds * layout.stream_mb_per_s > layout.ddr_mb_per_s


def ddr_cycles(layout: Layout) -> float:
    weighted = sum(end.volume * end.ddr_weight for end in layout.gmio_ends)
    return weighted / layout.ddr_mb_per_s * layout.clock_mhz


def least_period(layout: Layout) -> float:
    links = (link_cycles(layout, link) for link in layout.links)
    return max(ddr_cycles(layout), *core_cycles(layout).values(), *links)
