"""The blocks and nets of a compiler report, and the `Connection`s that they make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from aieprof.arch.generations import Generation, Tile
from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Access, Connection, Endpoint, Kernel, Port, SharedBuffer
from aieprof.formats.json_tree import Node
from aieprof.formats.vitis.metadata import tile_of, unique_names

GraphNode = Kernel | Port | SharedBuffer

_ACCESS = {
    "mem": Access.BUFFER,
    "stream": Access.STREAM,
    "pktstream": Access.STREAM,
    "cascade": Access.CASCADE,
}
_PACKET_BLOCKS = _SPLIT, _MERGE = "pktsplit", "pktmerge"
# The default of the compiler's --swfifo-threshold (UG1079). A shorter FIFO lies in the switches.
_SHORTEST_DMA_FIFO_WORDS = 40
_KNOWN_NET_MEMBERS = {"srcInstance", "srcPort", "dstInstance", "dstPort", "varNames", "locs"}
# A core sees its data memory as four banks: 32 KB in all (AM009), then 64 KB (AM020).
BANK_BYTES = dict.fromkeys(Generation, 16384) | {Generation.AIE: 8192}


@dataclass(frozen=True, slots=True)
class BlockInstance:
    """One instance in the graph: a kernel, a port, a packet switch or the host."""

    name: str
    graph: str
    instance: Node
    type: Node
    mapping: Node

    @property
    def kind(self) -> str:
        return self.type["type"].otherwise("unknown").text()

    @property
    def element_type(self) -> str | None:
        """That of its first port. A packet stream has none."""
        types = [port["elementType"].maybe(Node.text) for port in self.type["ports"].each()]
        return types[0] if types and types[0] != "pktstream" else None


@dataclass(frozen=True, slots=True)
class _Pin:
    """One port of one block, by their ids."""

    block: str
    port: str


@dataclass(frozen=True, slots=True)
class _NetRoute:
    """The way from a source to the sinks that all get the same data."""

    sinks: tuple[_Pin, ...]
    nets: tuple[Node, ...]
    packet_streams: tuple[str, ...]


class Netlist:
    def __init__(self, report: Node, geometry: Geometry) -> None:
        self._report = report
        self._geometry = geometry
        self._port_mappings = report["mapping"]["portInstanceMapping"]
        self._has_dma_fifos = bool(report["mapping"]["DMAFIFO"].members())
        if not report["mapping"]["blockInstanceMapping"].members():
            raise report.error("places nothing on the array")
        self.blocks = {
            key: self._block(key, instance)
            for key, instance in report["blockInstances"].members().items()
        }
        self._ports_of: dict[str, list[str]] = {}
        for key, port in report["portInstances"].members().items():
            self._ports_of.setdefault(port["blockInstance"].text(), []).append(key)
        self._nets: dict[_Pin, list[tuple[_Pin, Node]]] = {}
        for net in report["nets"].each():
            self._nets.setdefault(self._pin(net, "src"), []).append((self._pin(net, "dst"), net))

    def dma_tiles(self, block: str) -> tuple[Tile, ...]:
        dmas = (dma for port in self._ports_of.get(block, ()) for dma in self._dmas(port))
        return tuple(sorted({tile_of(dma, self._geometry) for dma in dmas}))

    def connections(
        self, nodes: Mapping[str, GraphNode]
    ) -> tuple[tuple[Connection, ...], tuple[str, ...]]:
        """The connections between these nodes, and what of the graph they leave out."""
        unmodelled: set[str] = set()
        connections = []
        for source in self._nets:
            if self.blocks[source.block].kind in _PACKET_BLOCKS:
                continue
            for route in self._routes(source, unmodelled):
                if connection := self._connection(source, route, nodes, unmodelled):
                    connections.append(connection)
        if self._has_dma_fifos and not any(each.fifo_in_memory for each in connections):
            unmodelled.add("a DMA FIFO whose connection is not stated")
        names = unique_names(connection.name for connection in connections)
        unique = (replace(each, name=name) for each, name in zip(connections, names, strict=True))
        return tuple(unique), tuple(sorted(unmodelled))

    def _block(self, key: str, instance: Node) -> BlockInstance:
        graph = instance["qualifiedGraphName"].otherwise(instance["graphName"].value or "").text()
        return BlockInstance(
            instance["qualifiedName"].otherwise("").text() or f"{graph}.{key}".lstrip("."),
            graph,
            instance,
            self._report["blockTypes"][instance["blockType"].text()],
            self._report["mapping"]["blockInstanceMapping"][key],
        )

    def _pin(self, net: Node, side: str) -> _Pin:
        block = net[f"{side}Instance"]
        if block.text() not in self.blocks:
            raise block.error(f"is {block.text()}, which blockInstances does not list")
        return _Pin(block.text(), net[f"{side}Port"].text())

    def _routes(self, source: _Pin, unmodelled: set[str]) -> Iterator[_NetRoute]:
        """The direct sinks as one multicast, then those at each output of a packet switch."""
        outputs: list[tuple[list[_Pin], _NetRoute]] = [([source], _NetRoute((), (), ()))]
        passed: set[str] = set()
        for pins, before in outputs:
            leaving = [each for pin in pins for each in self._nets.get(pin, ())]
            nets = (*before.nets, *(net for _, net in leaving))
            kinds = {sink.block: self.blocks[sink.block].kind for sink, _ in leaving}
            direct = tuple(sink for sink, _ in leaving if kinds[sink.block] not in _PACKET_BLOCKS)
            yield _NetRoute(direct, nets, before.packet_streams)
            splits, merges = (
                [block for block in kinds if kinds[block] == kind and block not in passed]
                for kind in _PACKET_BLOCKS
            )
            passed.update(splits, merges)
            if splits and self.blocks[pins[0].block].kind == _MERGE:
                unmodelled.add("packets from a merge to a split, whose routes are in the data")
            for switches in filter(None, (splits, *([merge] for merge in merges))):
                name = self.blocks[switches[0]].name
                onward = _NetRoute((), nets, (*before.packet_streams, name))
                outputs += [(alike, onward) for alike in self._ports_by_number(switches)]

    def _ports_by_number(self, switches: Sequence[str]) -> list[list[_Pin]]:
        """A packet that is broadcast to several splits leaves each by the same output."""
        by_number: dict[str, list[_Pin]] = {}
        for switch in switches:
            for port in self._ports_of.get(switch, ()):
                by_number.setdefault(port.rpartition("_")[2], []).append(_Pin(switch, port))
        return list(by_number.values())

    def _connection(
        self, source: _Pin, route: _NetRoute, nodes: Mapping[str, GraphNode], unmodelled: set[str]
    ) -> Connection | None:
        first = self._endpoint(source, nodes, unmodelled)
        sinks = tuple(filter(None, (self._endpoint(pin, nodes, unmodelled) for pin in route.sinks)))
        if not (first and sinks):
            return None
        named = first if isinstance(nodes[source.block], Kernel) else sinks[0]
        depth = _fifo_depth(route.nets, unmodelled)
        return Connection(
            f"{named.node}.{named.port}" if named.port else named.node,
            first,
            sinks,
            depth,
            fifo_in_memory=self._has_dma_fifos and (depth or 0) >= _SHORTEST_DMA_FIFO_WORDS,
            packet_streams=route.packet_streams,
        )

    def _endpoint(
        self, pin: _Pin, nodes: Mapping[str, GraphNode], unmodelled: set[str]
    ) -> Endpoint | None:
        block, node = self.blocks[pin.block], nodes.get(pin.block)
        instance = self._report["portInstances"][pin.port]
        key = instance["port"].otherwise(pin.port.rpartition("_")[2]).text()
        declared = block.type["ports"][key]
        access = _ACCESS.get(declared["type"].otherwise("").text())
        if node is None or (access is None and isinstance(node, Kernel)):
            # Run-time parameters join kernels to the host. They are no connections.
            if access is not None and block.kind != "function":
                unmodelled.add(f"{block.kind} blocks")
            return None
        if isinstance(node, Port):
            return Endpoint(node.name, Access.STREAM, dma_channel=node.channel)
        port = declared["portName"].otherwise(key).text().rpartition(".")[2]
        if isinstance(node, SharedBuffer):
            # No real report with one was at hand, so its tiling patterns are not read.
            size = instance["blockSize"].maybe(Node.integer) or None
            return Endpoint(node.name, Access.BUFFER, size, memory=node.tile, port=port)
        if access is not Access.BUFFER:
            return Endpoint(node.name, access or Access.STREAM, port=port)
        return self._buffer(Endpoint(node.name, access, port=port), pin.port, declared)

    def _buffer(self, endpoint: Endpoint, port: str, declared: Node) -> Endpoint:
        buffers = self._port_mappings[port]["bufferInfo"].each()
        dmas = self._dmas(port)
        # A buffer's own `size` is padded for alignment; `blockSize` is what moves.
        size = self._report["portInstances"][port]["blockSize"].maybe(Node.integer)
        bank_bytes = BANK_BYTES[self._geometry.generation]
        return replace(
            endpoint,
            size_bytes=size or (buffers[0]["size"].integer(1) if buffers else None),
            count=len(buffers) or None,
            memory=tile_of(buffers[0], self._geometry) if buffers else None,
            banks=tuple(buffer["offset"].integer() // bank_bytes for buffer in buffers),
            locks=tuple(lock.integer() for buffer in buffers for lock in buffer["lock"].each()),
            dma_channel=dmas[0]["channel"].integer() if dmas else None,
            asynchronous="async" in declared["cppDataType"].otherwise("").text(),
            margin_bytes=self._report["portInstances"][port]["margin"].otherwise(0).integer(),
        )

    def _dmas(self, port: str) -> list[Node]:
        dma = self._port_mappings[port]["dmaInfo"]
        return [dma] if isinstance(dma.value, dict) and dma.value else dma.each()


def _fifo_depth(nets: Sequence[Node], unmodelled: set[str]) -> int | None:
    """The deepest that the nets ask for. Any other member that is new to us may change timing."""
    depths = set()
    for net in nets:
        extras = {key: each for key, each in net.members().items() if key not in _KNOWN_NET_MEMBERS}
        depth = None
        for key, member in extras.items():
            if key.lower().replace("_", "") == "fifodepth":
                depth = member.integer() or None
            else:
                unmodelled.add(f"the connection setting {key}")
        depths.add(depth)
    return max(filter(None, depths), default=None)
