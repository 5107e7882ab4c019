"""`Dataflow`: a design as a synchronous dataflow (SDF) graph.

It alone says who is joined to whom, how often each node fires in an iteration (the repetition
vector), what each connection carries and how fast, and which connection a measurement belongs to.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from aieprof.arch.generations import Tile
from aieprof.arch.switch_ports import SwitchPort, interface_dma_port
from aieprof.design.core_loops import Step, Verb
from aieprof.design.structure import Access, Connection, Design, Direction, Endpoint, Port

if TYPE_CHECKING:
    from aieprof.design.repetition import RepetitionVector

WORD_BYTES = 4
"""A DMA moves whole 32-bit words (AM009, AM020)."""

Actor = Tile | str
"""What runs one loop: a core, for all its kernels, or a shared buffer."""


class Channel(NamedTuple):
    """The key of a watched switch port or DMA channel. A simulator's data file has only a name."""

    tile: Tile | None
    port: SwitchPort | None
    name: str | None = None


@dataclass(frozen=True, eq=False, slots=True)
class End:
    """Where a connection meets a node. Each exists once, so ends compare by identity."""

    connection: Connection
    point: Endpoint
    writes: bool

    @property
    def node(self) -> str:
        return self.point.node

    @property
    def peers(self) -> tuple[Endpoint, ...]:
        """The ends at the other side of the connection."""
        return self.connection.sinks if self.writes else (self.connection.source,)


def endpoints(connection: Connection) -> tuple[Endpoint, ...]:
    """The source, and then the sinks."""
    return (connection.source, *connection.sinks)


def transfer_bytes(point: Endpoint) -> int:
    """The size of one transfer in whole words; 0 if it is not stated."""
    return -(-(point.size_bytes or 0) // WORD_BYTES) * WORD_BYTES


class Dataflow:
    """An iteration is the shortest stretch in which every connection delivers what it took in.

    `open_sizes` gives the bytes in an iteration of connections whose ends do not state them.
    """

    def __init__(
        self,
        design: Design,
        clock_mhz: float | None = None,
        open_sizes: Mapping[str, int] | None = None,
    ) -> None:
        self.design = design
        self.clock_mhz = clock_mhz or design.clock_mhz
        self.stream_bytes = design.geometry.generation.traits.stream_bytes
        self.kernels = {kernel.name: kernel for kernel in design.kernels}
        self.ports = {port.name: port for port in design.ports}
        self.shared = {buffer.name: buffer for buffer in design.shared_buffers}
        self.core_loops = {
            self.kernels[name].tile: loop
            for loop in design.core_loops
            for name in loop.names(Verb.CALL)[:1]
        }
        self._steps = {tile: Counter(loop.steps) for tile, loop in self.core_loops.items()}
        self._open_sizes = open_sizes or {}
        self._by_node: dict[str, list[End]] = defaultdict(list)
        self._by_connection: dict[str, list[End]] = {}
        for connection in design.connections:
            ends = [End(connection, connection.source, writes=True)]
            ends += (End(connection, sink, writes=False) for sink in connection.sinks)
            self._by_connection[connection.name] = ends
            for end in ends:
                self._by_node[end.node].append(end)

    def ends(self, node: str) -> Sequence[End]:
        """The ends at a kernel, port or shared buffer."""
        return self._by_node.get(node, ())

    def ends_at(self, tile: Tile) -> list[End]:
        """The ends at all of a core's kernels."""
        return [end for kernel in self.design.kernels_at(tile) for end in self.ends(kernel.name)]

    def ends_of(self, connection: Connection) -> Sequence[End]:
        """The source's end, and then the sinks'."""
        return self._by_connection[connection.name]

    def end_of(self, channel: Channel) -> End | None:
        """The end that a measured channel serves, if the design has it."""
        key = Channel(None, None, channel.name) if channel.name else channel
        return self._channels.get(key)

    def ports_of(self, connection: Connection) -> list[Port]:
        return [self.ports[end.node] for end in endpoints(connection) if end.node in self.ports]

    def shares_memory(self, connection: Connection) -> bool:
        """Whether its kernels use the same buffers, so that no data is moved."""
        return all(
            end.node in self.kernels and end.access is Access.BUFFER and end.dma_channel is None
            for end in endpoints(connection)
        )

    def is_routed(self, connection: Connection) -> bool:
        """Whether it runs through the stream switches, and not shared memory or a cascade."""
        cascade = connection.source.access is Access.CASCADE
        return not (cascade or self.shares_memory(connection))

    def top_speed(self, port: Port) -> float | None:
        """A port's peak rate as a fraction of a stream's; None if its width or clock is unknown."""
        if port.channel is not None:
            return 1.0
        if not (port.width_bits and port.clock_mhz and self.clock_mhz):
            return None
        return min(port.width_bits / 8 * port.clock_mhz / (self.stream_bytes * self.clock_mhz), 1.0)

    def calls_per_loop(self, kernel: str) -> int:
        """How often a kernel is called in one turn of its core's loop."""
        own = self.kernels[kernel]
        return (
            self._count(own.tile, Verb.CALL, kernel) if self._has_loop(kernel) else own.repetition
        )

    def periods_per_loop(self, tile: Tile) -> int:
        """The output objects that one turn of a core's loop makes. Each has a period of its own."""
        return self.core_loops[tile].iterations if tile in self.core_loops else 1

    def periods(self, node: str) -> int:
        """The periods of a kernel's core, or the fillings of a shared buffer, in an iteration."""
        kernel = self.kernels.get(node)
        return self.loops(node) * (self.periods_per_loop(kernel.tile) if kernel else 1)

    def actor(self, node: str) -> Actor:
        """A kernel's core, or any other node itself."""
        return self.kernels[node].tile if node in self.kernels else node

    def loops(self, node: str) -> int:
        """The turns of a kernel's core, or the fillings of a shared buffer, in an iteration."""
        return self._repetition_vector.counts[self.actor(node)]

    def firings(self, node: str) -> int:
        """A kernel's calls, or a shared buffer's fillings, in an iteration."""
        return self.loops(node) * (self.calls_per_loop(node) if node in self.kernels else 1)

    def group(self, node: str) -> Actor:
        """A key that nodes share if their rates are in a known ratio."""
        return self._repetition_vector.groups[self.actor(node)]

    def group_of(self, connection: Connection) -> Actor | None:
        """The `group` whose iterations move its data; None if its volume is unknown."""
        actor = next(iter(self._amounts[connection.name]), None)
        return None if actor is None else self._repetition_vector.groups[actor]

    def volume(self, connection: Connection) -> int | None:
        """The bytes that it carries in an iteration; None if no end states them."""
        amounts, counts = self._amounts[connection.name], self._repetition_vector.counts
        return next((counts[actor] * amount for actor, amount in amounts.items()), None)

    def words(self, connection: Connection) -> float | None:
        """`volume` in stream words, of which a stream moves one in a cycle."""
        volume = self.volume(connection)
        return volume / self.stream_bytes if volume else None

    def words_at(self, end: End) -> float:
        """The `words` that pass an end. With packet switching, a port has several connections."""
        ends = self.ends(end.node) if end.node in self.ports else [end]
        return sum(self.words(each.connection) or 0 for each in ends)

    def transfer_cycles(self, connection: Connection) -> float:
        """The cycles that an iteration's data needs at top speed; 0 if unknown or not routed."""
        words = self.words(connection) or 0
        return words / self.route_speed(connection) if self.is_routed(connection) else 0

    def route_speed(self, connection: Connection) -> float:
        """The top speed of its slowest part whose speed is known, as a share of a stream's."""
        ports = (self.top_speed(port) or 1 for port in self.ports_of(connection))
        return min([self.top_speed_inside(connection), *ports])

    def top_speed_inside(self, connection: Connection) -> float:
        """As a share of a stream's rate: less than 1 where a core's own stream port is narrower."""
        ends = self.ends_of(connection)
        at_core = any(e.node in self.kernels and e.point.access is Access.STREAM for e in ends)
        traits = self.design.geometry.generation.traits
        return traits.core_stream_bytes / traits.stream_bytes if at_core else 1.0

    @property
    def unbalanced(self) -> Sequence[str]:
        """The connections whose ends move different amounts, whatever the repetition vector."""
        return self._repetition_vector.unbalanced

    def loop_bytes(self, end: End) -> int | None:
        """The bytes through an end in one of its node's `loops`; None if they are not stated."""
        size = transfer_bytes(end.point)
        if not size or end.node in self.ports:
            return None
        if end.node in self.shared:
            return size
        if self._has_loop(end.node):
            tile = self.kernels[end.node].tile
            return size * self._count(tile, Verb.ACQUIRE, end.connection.name)
        return None if end.point.asynchronous else size * self.kernels[end.node].repetition

    def path_to(self, *nodes: str) -> tuple[str, ...]:
        """The nodes and connections from the farthest input, through one of these, to an output."""
        before = self.farthest(nodes, downstream=False)
        after = self.farthest(before[-1:], downstream=True)
        return tuple(dict.fromkeys((*before, *reversed(after))))

    def farthest(self, nodes: Sequence[str], *, downstream: bool) -> list[str]:
        """The nodes and connections from the farthest node in one direction, to one of these."""
        next_steps: dict[str, tuple[str, ...]] = dict.fromkeys(nodes, ())
        reached = list(next_steps)
        for node in reached:
            for connection, peer in self._neighbours(node, downstream=downstream):
                if peer not in next_steps:
                    next_steps[peer] = connection, node
                    reached.append(peer)
        path = reached[-1:]
        while step := next_steps[path[-1]]:
            path += step
        return path

    def nodes_in_order(self) -> list[str]:
        """Every connected node after its sources. A loop is cut once."""
        unmet = {node: sum(not end.writes for end in ends) for node, ends in self._by_node.items()}
        ready, order = [node for node, inputs in unmet.items() if not inputs], []
        while unmet:
            node = ready.pop() if ready else next(iter(unmet))
            del unmet[node]
            order.append(node)
            for _, sink in self._neighbours(node, downstream=True):
                if sink in unmet:
                    unmet[sink] -= 1
                    if not unmet[sink]:
                        ready.append(sink)
        return order

    def longest_path(self, nodes: Mapping[str, float], connections: Mapping[str, float]) -> float:
        """The largest sum of these weights along the flow of data. A loop is gone round once."""
        arrival: dict[str, float] = defaultdict(float)
        longest = 0.0
        for node in self.nodes_in_order():
            done = arrival[node] + nodes.get(node, 0)
            longest = max(longest, done)
            for connection, sink in self._neighbours(node, downstream=True):
                arrival[sink] = max(arrival[sink], done + connections.get(connection, 0))
        return longest

    def _neighbours(self, node: str, *, downstream: bool) -> Iterator[tuple[str, str]]:
        for end in self.ends(node):
            if end.writes == downstream:
                yield from ((end.connection.name, peer.node) for peer in end.peers)

    def _has_loop(self, kernel: str) -> bool:
        return self.kernels[kernel].tile in self.core_loops

    def _count(self, tile: Tile, verb: Verb, name: str) -> int:
        return self._steps[tile][Step(verb, name)]

    @cached_property
    def _amounts(self) -> dict[str, dict[Actor, int]]:
        """By connection, the bytes that each actor moves through it in one of its loops."""
        amounts: dict[str, dict[Actor, int]] = {}
        for name, ends in self._by_connection.items():
            sizes = ((end, self.loop_bytes(end)) for end in ends)
            amounts[name] = {self.actor(end.node): size for end, size in sizes if size}
            if given := self._open_sizes.get(name):
                cores = [self.actor(end.node) for end in ends if end.node in self.kernels]
                # Cores with loops of their own need not turn equally often.
                amounts[name] |= dict.fromkeys(cores[:1] if self.core_loops else cores, given)
        return amounts

    @cached_property
    def _repetition_vector(self) -> "RepetitionVector[Actor]":
        from aieprof.design.repetition import repetition_vector

        actors = dict.fromkeys(map(self.actor, (*self.kernels, *self.shared)))
        # Without loops of their own, all cores run the same graph iterations.
        return repetition_vector(list(actors), self._amounts, common=not self.core_loops)

    @cached_property
    def _channels(self) -> dict[Channel, End]:
        channels: dict[Channel, End] = {}
        for node, ends in self._by_node.items():
            for end in ends:
                point = end.point
                if point.memory is not None and point.dma_channel is not None:
                    port = SwitchPort("dma", not end.writes, point.dma_channel)
                    channels[Channel(point.memory, port)] = end
                if node in self.ports:
                    channels |= dict.fromkeys(_keys_of(self.ports[node]), end)
        return channels


def _keys_of(port: Port) -> Iterator[Channel]:
    """The ways in which traces, counters and data files refer to a port."""
    leaves = port.direction is Direction.OUTPUT
    yield Channel(None, None, port.name)
    yield Channel(port.tile, SwitchPort("south", leaves, port.stream_id))
    if port.channel is not None:
        yield Channel(port.tile, SwitchPort("dma", leaves, port.channel))
        yield Channel(port.tile, interface_dma_port(s2mm=leaves, channel=port.channel))
