"""Which tiles and ports a selector's names stand for, as meant and as XRT matches them.

XRT's rules: Xilinx/XDP a251813ac6, aie_control_config_filetype.cpp and its two successors.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design, Graph, Kernel, Port, SharedBuffer, graphs_of
from aieprof.settings.entries import ALL, Named, Position, Reading, Scope


def position_of(tile: Tile, module: Module, design: Design) -> Position:
    """The tile as settings name it: within the partition, and from the first row of its kind."""
    return Position(tile.column - design.start_column, tile.row - design.geometry.first_row(module))


def column_of(port: Port, design: Design) -> int:
    """The port's column as settings name it."""
    return position_of(port.tile, Module.INTERFACE, design).column


class Use(NamedTuple):
    """Which halves of a compute tile XRT believes to be busy."""

    core: bool = True
    dma: bool = True


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def in_graph(path: str, graph: str) -> bool:
    """Whether `graph` is the dotted path, or whole parts of it."""
    return f".{graph}." in f".{path}."


def kernel_words(kernel: Kernel) -> list[str]:
    """The names by which XRT knows a kernel, the instance's last."""
    return (kernel.selector or f"{kernel.function}.{last_part(kernel.name)}").split(".")


def port_words(port: Port) -> list[str]:
    return [last_part(port.name), *filter(None, [port.logical_name])]


class Names:
    """A design's names under one reading."""

    def __init__(self, design: Design, reading: Reading, graphs: tuple[str, ...] = ()) -> None:
        """`all` stands for `graphs`, or for every graph if the design has none of those."""
        self.design = design
        self.reading = reading
        self._literal = reading is Reading.XRT
        self._graphs = design.graphs or graphs_of(design.kernels)
        self._everything = [name for name in graphs if name in self.graph_names]
        self._used: dict[Scope, dict[Tile, Use]] = {}

    @cached_property
    def graph_names(self) -> set[str]:
        """Every name that can stand for a graph or subgraph."""
        design = self.design
        paths = {graph.name for graph in self._graphs}
        paths |= {each.graph for each in design.kernels} | {each.graph for each in design.ports}
        paths |= {each.graph for each in design.shared_buffers}
        split = [path.split(".") for path in paths if path]
        prefixes = {".".join(parts[: n + 1]) for parts in split for n in range(len(parts))}
        return prefixes | {part for parts in split for part in parts}

    def members(self, module: Module) -> dict[str, str]:
        """The graph of each name that a graph-based entry for this module can give."""
        design = self.design
        if module is Module.INTERFACE:
            return {word: port.graph for port in design.ports for word in port_words(port)}
        if module is Module.MEMORY_TILE:
            return {last_part(each.name): each.graph for each in design.shared_buffers}
        return {word: each.graph for each in design.kernels for word in kernel_words(each)}

    def used_tiles(self, scope: Scope) -> dict[Tile, Use]:
        """The only tiles that can be selected."""
        if scope not in self._used:
            self._used[scope] = Names(self.design, self.reading).tiles(Named(ALL, ALL), scope)
        return self._used[scope]

    def tiles(self, target: Named, scope: Scope) -> dict[Tile, Use]:
        """The compute or memory tiles of a graph, a kernel or a buffer."""
        if scope.module is Module.MEMORY_TILE:
            return {each.tile: Use() for each in self._buffers(target)}
        schema = self.design.metadata_schema
        # XRT looks trace up as it does memory modules.
        with_dma = scope != (Kind.PROFILE, Module.CORE)
        if schema < 3 and target.name == ALL:
            return self._graph_tiles(target.graph)
        kernels = self.kernels(target)
        if schema == 1 and with_dma and self._literal:
            return self._graph_tiles(target.graph) if self.kernels(Named(ALL, target.name)) else {}
        served = [tile for each in kernels for tile in each.dma_tiles if schema >= 3 and with_dma]
        return dict.fromkeys(served, Use(core=False)) | {each.tile: Use() for each in kernels}

    def ports(self, target: Named, scope: Scope | None = None) -> list[Port]:
        """The ports of either direction. Without a scope, those of a latency's end."""
        checks_graph = self._literal and scope == (Kind.PROFILE, Module.INTERFACE)
        if checks_graph and target.graph not in (ALL, *self._listed_graphs):
            return []
        return [
            port
            for port in self.design.ports
            if target.name in (ALL, *port_words(port), *([] if self._literal else [port.name]))
            and self._in_graph(self._graph_of(port), target.graph)
        ]

    def _graph_of(self, port: Port) -> str:
        return (port.name.rpartition(".")[0] or port.graph) if self._literal else port.graph

    @cached_property
    def _listed_graphs(self) -> set[str]:
        if self.design.metadata_schema < 3:
            return {graph.name for graph in self._graphs}
        paths = {kernel.graph for kernel in self.design.kernels}
        return paths | {part for path in paths for part in path.split(".")}

    def _in_graph(self, path: str, graph: str) -> bool:
        if graph == ALL:
            return not self._everything or any(self._in_graph(path, g) for g in self._everything)
        return graph in path if self._literal else in_graph(path, graph)

    def _graph_tiles(self, name: str) -> dict[Tile, Use]:
        graphs: Iterable[Graph]
        if self._literal and name != ALL:
            graphs = [graph for graph in self._graphs if graph.name in name]
        else:
            graphs = [graph for graph in self._graphs if self._in_graph(graph.name, name)]
        cores = {tile for graph in graphs for tile in graph.core_tiles}
        if not self._literal:  # a subgraph's tiles are known only through its kernels
            cores |= {kernel.tile for kernel in self.kernels(Named(name, ALL))}
        dmas = {tile for graph in graphs for tile in graph.dma_tiles}
        return {tile: Use(tile in cores, tile in dmas) for tile in sorted(cores | dmas)}

    def kernels(self, target: Named) -> list[Kernel]:
        named = self.design.kernels if target.name == ALL else self._by_word.get(target.name, ())
        return [kernel for kernel in named if self._in_graph(kernel.graph, target.graph)]

    @cached_property
    def _by_word(self) -> dict[str, list[Kernel]]:
        by_word: dict[str, list[Kernel]] = {}
        for kernel in self.design.kernels:
            words = kernel_words(kernel)
            if self.design.metadata_schema >= 3 or not self._literal:
                words.append(".".join(words))
            if not self._literal:
                words += [kernel.name, kernel.name.partition(".")[2], last_part(kernel.name)]
            for word in set(words):
                by_word.setdefault(word, []).append(kernel)
        return by_word

    def _buffers(self, target: Named) -> list[SharedBuffer]:
        buffers = self.design.shared_buffers
        named = [each for each in buffers if target.name in (ALL, last_part(each.name))]
        if not self._literal:
            named = named or [each for each in buffers if target.name == each.name]
        elif named and target.name != ALL and self.design.metadata_schema == 1:
            named = [each for each in buffers if target.name in each.name]
        return [each for each in named if self._in_graph(each.graph, target.graph)]
