"""Cores that run the same program on the same sizes, so that one can stand for the others."""

from collections import defaultdict
from collections.abc import Hashable

from aieprof.arch.generations import Tile
from aieprof.design.core_loops import CoreLoop, Verb
from aieprof.design.structure import Design

_EndSizes = dict[tuple[Tile, str], Hashable]
"""By core and connection: the direction, the size and the number of its buffers."""


def core_classes(design: Design) -> list[tuple[Tile, ...]]:
    """The design's cores in classes, each sorted. A core whose loop is not known stands alone."""
    sizes = _end_sizes(design)
    classes: dict[Hashable, list[Tile]] = defaultdict(list)
    for tile in sorted({kernel.tile for kernel in design.kernels}):
        loop = design.loop_at(tile)
        classes[_program(design, tile, loop, sizes) if loop else tile].append(tile)
    return [tuple(tiles) for tiles in classes.values()]


def _end_sizes(design: Design) -> _EndSizes:
    tiles = {kernel.name: kernel.tile for kernel in design.kernels}
    return {
        (tiles[end.node], connection.name): (end is connection.source, end.size_bytes, end.count)
        for connection in design.connections
        for end in (connection.source, *connection.sinks)
        if end.node in tiles
    }


def _program(design: Design, tile: Tile, loop: CoreLoop, sizes: _EndSizes) -> Hashable:
    """The loop, with each name replaced by what it stands for."""
    functions = {k.name: (k.symbol or k.function, k.arguments) for k in design.kernels_at(tile)}
    steps = tuple(
        (step.verb, functions[step.name] if step.verb is Verb.CALL else sizes[tile, step.name])
        for step in loop.steps
    )
    return steps, loop.inline_loops
