"""Collects the nodes that an MLIR design's connections meet."""

from dataclasses import dataclass, field, replace

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.switch_ports import interface_dma_port
from aieprof.design.core_loops import CoreLoop
from aieprof.design.structure import (
    Access,
    Connection,
    Direction,
    Endpoint,
    Port,
    PortKind,
    SharedBuffer,
)
from aieprof.formats.mlir.cores import Core
from aieprof.formats.mlir.memrefs import Memref


@dataclass
class GraphParts:
    name: str
    geometry: Geometry
    cores: dict[Tile, Core]
    ports: list[Port] = field(default_factory=list)
    shared_buffers: dict[str, SharedBuffer] = field(default_factory=dict)
    connections: list[Connection] = field(default_factory=list)
    core_loops: list[CoreLoop] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)

    def module_at(self, tile: Tile) -> Module | None:
        return next(iter(self.geometry.modules_at(tile)), None)

    def add_port(
        self, name: str, tile: Tile, channel: int | None, memref: Memref | None, *, sink: bool
    ) -> Endpoint:
        """The end at a new port. `channel` is None if the interface tile has none left for it."""
        port = Port(
            name,
            self.name,
            PortKind.GMIO,
            Direction.OUTPUT if sink else Direction.INPUT,
            tile.column,
            interface_dma_port(s2mm=sink, channel=channel or 0).number,
            channel,
            element_type=memref.element_type if memref else None,
        )
        self.ports.append(port)
        return Endpoint(name, Access.STREAM, memref.size_bytes if memref else None)

    def meet_shared_buffer(self, end: Endpoint, tile: Tile, *, sink: bool) -> Endpoint:
        """Add the end's channel to its buffer. The largest object passing through sizes it."""
        known = self.shared_buffers.get(end.node, SharedBuffer(end.node, self.name, tile))
        if (end.size_bytes or 0) > (known.size_bytes or 0):
            known = replace(known, size_bytes=end.size_bytes, count=end.count)
        channel = () if end.dma_channel is None else (end.dma_channel,)
        if sink:
            known = replace(known, s2mm_channels=(*known.s2mm_channels, *channel))
        else:
            known = replace(known, mm2s_channels=(*known.mm2s_channels, *channel))
        self.shared_buffers[end.node] = known
        return end


def dma_channels(module: Module | None) -> int:
    """The DMA channels that such a tile has in each direction (AM020)."""
    return 6 if module is Module.MEMORY_TILE else 2


def link_name(first_input: str) -> str:
    """The name of the memory-tile buffer through which a link passes its FIFOs' data."""
    return f"{first_input}.link"
