"""Which of a core's buffers start in the same memory bank as another buffer."""

from collections import defaultdict
from typing import NamedTuple

from aieprof.arch.generations import Tile
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Design


class SharedBank(NamedTuple):
    memory: Tile
    bank: int
    connections: tuple[str, ...]
    """One name alone means that its ping and its pong are both there."""
    buffers: int


def shared_banks(design: Design, core: Tile) -> list[SharedBank]:
    """The banks that the core uses and that hold several buffers, fullest first."""
    kernels = {kernel.name for kernel in design.kernels_at(core)}
    occupants: dict[tuple[Tile, int], dict[object, str]] = defaultdict(dict)
    used = set()
    for connection in design.connections:
        for end in endpoints(connection):
            for copy, bank in enumerate(end.banks):
                if end.memory is not None:
                    # Ends without a DMA channel share one buffer.
                    own = None if end.dma_channel is None else end.node
                    occupants[end.memory, bank][connection.name, own, copy] = connection.name
                    if end.node in kernels:
                        used.add((end.memory, bank))
    banks = (
        SharedBank(*place, tuple(dict.fromkeys(names.values())), len(names))
        for place, names in occupants.items()
        if place in used and len(names) > 1
    )
    return sorted(banks, key=lambda each: -each.buffers)
