"""The part of a design that a question is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Design, Direction, Kernel, Port, SharedBuffer
from aieprof.errors import AieprofError
from aieprof.notices import listed
from aieprof.settings.diagnostics import closest
from aieprof.settings.entries import ALL, Named, Reading
from aieprof.settings.names import Names, in_graph

_Node = TypeVar("_Node", Kernel, Port, SharedBuffer)
_CHANNELS_OF_A_COMPUTE_TILE = [(s2mm, number) for number in (0, 1) for s2mm in (True, False)]


@dataclass(frozen=True, slots=True)
class Focus:
    """With neither kernels nor ports, the whole graph; with no graph either, the whole design."""

    graph: str | None = None
    kernel: str | Sequence[str] | None = None
    port: str | Sequence[str] | None = None


class TileChannel(NamedTuple):
    """A DMA channel of a compute or memory tile."""

    tile: Tile
    s2mm: bool
    number: int


class DesignPart:
    """A `Focus` looked up in a design. Raises `AieprofError` for a name that it lacks."""

    def __init__(self, design: Design, focus: Focus) -> None:
        self.design = design
        names = Names(design, Reading.INTENDED)
        self._graph = graph = focus.graph or ALL
        if graph != ALL and graph not in names.graph_names:
            raise _unknown("graph", graph, sorted(names.graph_names), "The design")
        kernels, ports = _several(focus.kernel), _several(focus.port)
        self.is_whole = not (kernels or ports)
        everything = [ALL] if self.is_whole else []
        by_kernel = {name: names.kernels(Named(graph, name)) for name in kernels or everything}
        by_port = {name: names.ports(Named(graph, name)) for name in ports or everything}
        self.kernels = self._found("kernel", by_kernel, design.kernels)
        self.ports = self._found("port", by_port, design.ports)
        self.buffers = self._within(design.shared_buffers) if self.is_whole else []
        self._graphs = [g for g in design.graphs if self.is_whole and self._holds(g.name)]

    def _holds(self, path: str) -> bool:
        return self._graph == ALL or in_graph(path, self._graph)

    def _within(self, nodes: Iterable[_Node]) -> list[_Node]:
        return [each for each in nodes if self._holds(each.graph)]

    def _found(
        self, word: str, by_name: Mapping[str, list[_Node]], nodes: Sequence[_Node]
    ) -> list[_Node]:
        for name, found in by_name.items():
            if not found and name != ALL:
                owner = "The design" if self._graph == ALL else f"The graph {self._graph}"
                raise _unknown(word, name, [each.name for each in self._within(nodes)], owner)
        return list({each: None for found in by_name.values() for each in found})

    @cached_property
    def cores(self) -> list[Tile]:
        listed_tiles = {tile for graph in self._graphs for tile in graph.core_tiles}
        return sorted({kernel.tile for kernel in self.kernels} | listed_tiles)

    @cached_property
    def memories(self) -> list[Tile]:
        """The compute tiles that hold its kernels, or its kernels' buffers."""
        nodes = {kernel.name for kernel in self.kernels}
        ends = (end for c in self.design.connections for end in endpoints(c))
        tiles = {end.memory for end in ends if end.node in nodes and end.memory}
        return sorted(tiles | {*self.cores} | self._dma_tiles)

    @cached_property
    def _dma_tiles(self) -> set[Tile]:
        return {t for each in self.kernels for t in each.dma_tiles} | {
            tile for graph in self._graphs for tile in graph.dma_tiles
        }

    @cached_property
    def channels(self) -> list[TileChannel]:
        """Those that the design uses; in a tile for which it does not say, all four."""
        design = self.design
        nodes = {each.name for each in self.kernels} | {each.name for each in self.buffers}
        found = {
            TileChannel(end.memory, index > 0, end.dma_channel)
            for connection in design.connections
            for index, end in enumerate(endpoints(connection))
            if end.node in nodes and end.memory and end.memory.row and end.dma_channel is not None
        }
        for buffer in self.buffers:
            found |= {TileChannel(buffer.tile, True, number) for number in buffer.s2mm_channels}
            found |= {TileChannel(buffer.tile, False, number) for number in buffer.mm2s_channels}
        if not design.connections:
            with_dma = {tile for graph in design.graphs for tile in graph.dma_tiles}
            tiles = self._dma_tiles | ({*self.cores} & with_dma)
            named = {TileChannel(d.tile, d.s2mm, d.number) for d in design.dma_channels}
            found |= {each for each in named if each.tile in tiles}
            for tile in tiles - {each.tile for each in named}:
                found |= {TileChannel(tile, *each) for each in _CHANNELS_OF_A_COMPUTE_TILE}
        return sorted(found, key=lambda each: (each.number, not each.s2mm, each.tile))

    def module_of(self, tile: Tile) -> Module:
        return self.design.geometry.modules_at(tile)[0]

    def paths(self) -> list[tuple[Port, Port]]:
        """Inputs and outputs in pairs: each output, or each named port, with one that it meets."""
        ports = self.design.ports
        inputs, outputs = ([p for p in ports if p.direction is way] for way in Direction)
        wanted = [*self.ports] if not self.is_whole else [p for p in outputs if p in self.ports]
        kernels = set() if self.is_whole else {kernel.name for kernel in self.kernels}
        wanted += [port for port in outputs if kernels and kernels & self._upstream(port)]
        load = {port.column: 0 for port in ports}
        pairs: list[tuple[Port, Port]] = []
        for port in sorted(wanted, key=lambda each: each.direction is Direction.INPUT):
            if any(port in pair for pair in pairs):
                continue
            if port.direction is Direction.OUTPUT:
                others = [each for each in inputs if self._feeds(each, port)]
            else:
                others = [each for each in outputs if self._feeds(port, each)]
            if others:
                other = min(others, key=lambda p: (p not in self.ports, load[p.column]))
                pairs.append((other, port) if port.direction is Direction.OUTPUT else (port, other))
                for column in {port.column, other.column}:
                    load[column] += 1
        return pairs

    def _feeds(self, source: Port, sink: Port) -> bool:
        if self.design.connections:
            return source.name in self._upstream(sink)
        return source.graph.partition(".")[0] == sink.graph.partition(".")[0]

    def _upstream(self, port: Port) -> set[str]:
        if port not in self._reached:
            seen, waiting = {port.name}, [port.name]
            while waiting:
                new = self._sources.get(waiting.pop(), set()) - seen
                seen |= new
                waiting += new
            self._reached[port] = seen
        return self._reached[port]

    @cached_property
    def _reached(self) -> dict[Port, set[str]]:
        return {}

    @cached_property
    def _sources(self) -> dict[str, set[str]]:
        sources: dict[str, set[str]] = {}
        for connection in self.design.connections:
            for sink in connection.sinks:
                sources.setdefault(sink.node, set()).add(connection.source.node)
        return sources


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [*(names or ())]


def _unknown(word: str, name: str, choices: Sequence[str], owner: str) -> AieprofError:
    guess = closest(name, [*choices, *(each.rpartition(".")[2] for each in choices)])
    advice = f"Did you mean {guess}?" if guess else f"It has {listed(choices, most=8) or 'none'}."
    return AieprofError(f"{owner} has no {word} {name}. {advice}")
