"""Which functions a design runs on a core."""

from collections import Counter

from aieprof.arch.generations import Tile
from aieprof.design.structure import Design


def kernel_calls(design: Design | None, tile: Tile | None) -> Counter[str]:
    """Each function's calls in one iteration of the graph."""
    calls: Counter[str] = Counter()
    if design and tile:
        for kernel in design.kernels_at(tile):
            calls[kernel.function] += kernel.repetition
    return calls
