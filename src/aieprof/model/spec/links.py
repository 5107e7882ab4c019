"""Connections with their defaults filled in. Placement completes their terminals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from aieprof.arch.generations import Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Access
from aieprof.model.spec.mistakes import SpecError, suggestion
from aieprof.model.spec.schema import ConnectionSpec, EndSpec, Spec


class NodeKind(Enum):
    KERNEL = auto()
    PORT = auto()
    SHARED_BUFFER = auto()


@dataclass(eq=False, slots=True)
class Buffer:
    """Copies of one size that take turns in a compute tile's memory."""

    tile: Tile
    banks: list[tuple[int, ...]]
    """For each copy, the banks that it covers."""


@dataclass(eq=False, slots=True)
class Terminal:
    """One end of a link."""

    connection: str
    node: str
    kind: NodeKind
    is_source: bool
    access: Access
    size: int
    """Bytes in one transfer."""
    count: int
    wanted_banks: tuple[int, ...]
    wanted_memory: Tile | None
    margin: int = 0
    """Bytes that a kernel's input buffer keeps from the call before."""
    packet_streams: tuple[str, ...] = ()
    top_speed: float = 1.0
    """A port's own limit, as a fraction of a stream's rate."""
    ddr_weight: float = 1.0
    """The bytes of DDR's limit that each byte of a GMIO takes."""
    volume: int = 0
    """Bytes in one iteration of the graph."""
    asynchronous: bool = False
    tile: Tile = field(default=Tile(0, 0))
    """Where its data meets the stream switch or the cascade."""
    switch_port: SwitchPort | None = None
    channel: int | None = None
    buffer: Buffer | None = None

    @property
    def key(self) -> str:
        return f"connections.{self.connection}.{'from' if self.is_source else 'to'}"

    @property
    def is_kernel_buffer(self) -> bool:
        return self.kind is NodeKind.KERNEL and self.access is Access.BUFFER

    @property
    def is_kernel_stream(self) -> bool:
        return self.kind is NodeKind.KERNEL and self.access is Access.STREAM

    @property
    def is_gmio(self) -> bool:
        return self.kind is NodeKind.PORT and self.channel is not None


@dataclass(eq=False, slots=True)
class Link:
    name: str
    spec: ConnectionSpec
    source: Terminal
    sinks: tuple[Terminal, ...]

    @property
    def terminals(self) -> tuple[Terminal, ...]:
        return (self.source, *self.sinks)

    @property
    def shares_memory(self) -> bool:
        return self.source.buffer is not None and self.source.buffer is self.sinks[0].buffer


def make_links(spec: Spec) -> list[Link]:
    kinds = _node_kinds(spec)
    links = []
    for name, connection in spec.connections.items():
        if not connection.to:
            raise SpecError(f"connections.{name}.to", "it is empty", "Name at least one node.")
        source, *sinks = (
            _terminal(name, connection, end, kinds, is_source=index == 0)
            for index, end in enumerate((connection.source, *connection.to))
        )
        links.append(Link(name, connection, source, tuple(sinks)))
        _check_link(links[-1])
    return links


def terminals_by_node(spec: Spec, links: list[Link]) -> dict[str, list[Terminal]]:
    by_node: dict[str, list[Terminal]] = {name: [] for name in _node_kinds(spec)}
    for link in links:
        for terminal in link.terminals:
            by_node[terminal.node].append(terminal)
    for name in spec.ports:
        if len(by_node[name]) != 1 and not share_a_stream(by_node[name]):
            cause = f"it is in {len(by_node[name])} connections, and a port needs exactly one"
            remedy = (
                "For a multicast, list several nodes in one connection's `to`. For packet "
                "switching, give them the same `packet_stream`."
            )
            raise SpecError(f"ports.{name}", cause, remedy if by_node[name] else "Connect it.")
    for name in spec.shared_buffers:
        if not by_node[name]:
            raise SpecError(f"shared_buffers.{name}", "it is in no connection", "Connect it.")
    return by_node


def share_a_stream(ends: Sequence[Terminal]) -> bool:
    """Whether these ends all go one way on one packet-switched stream."""
    if len({end.is_source for end in ends}) != 1:
        return False
    return bool(set.intersection(*(set(end.packet_streams) for end in ends)))


def settle_volumes(spec: Spec, link: Link) -> None:
    """Size the ends that are not kernels from those that are, and check that they balance."""
    kernels = [end for end in link.terminals if end.kind is NodeKind.KERNEL]
    shared = [end for end in link.terminals if end.kind is NodeKind.SHARED_BUFFER]
    first = (kernels or shared)[0]
    if not kernels:
        first.volume = first.size * spec.shared_buffers[first.node].repetition
    for end in kernels:
        if end.volume != first.volume and not link.spec.unbalanced:
            raise SpecError(
                f"connections.{link.name}",
                f"in one iteration {first.node} moves {first.volume:,} bytes "
                f"and {end.node} moves {end.volume:,}",
                "Correct `bytes` or `repetition`, or set `unbalanced = true` to model the hang.",
            )
    for end in shared:
        buffer = spec.shared_buffers[end.node]
        end.volume, end.size, end.count = (
            first.volume,
            first.volume // buffer.repetition,
            buffer.count,
        )
        if end.volume % (4 * buffer.repetition):
            cause = f"it does not divide the {end.volume:,} bytes of {link.name} into whole words"
            raise SpecError(f"shared_buffers.{end.node}.repetition", cause, "Correct it.")
    for end in link.terminals:
        if end.kind is NodeKind.PORT:
            peer = first if end.is_source or link.source.kind is NodeKind.PORT else link.source
            end.volume = peer.volume
            end.size = peer.size if peer.volume % peer.size == 0 else peer.volume


def _node_kinds(spec: Spec) -> dict[str, NodeKind]:
    kinds: dict[str, NodeKind] = {}
    taken: set[str] = set()
    for section, kind in zip(("kernels", "ports", "shared_buffers"), NodeKind, strict=True):
        for name in getattr(spec, section):
            if spec.qualified(name) in taken:
                raise SpecError(f"{section}.{name}", "another node has this name", "Rename one.")
            taken.add(spec.qualified(name))
            kinds[name] = kind
    return kinds


def _terminal(
    name: str,
    connection: ConnectionSpec,
    end: EndSpec,
    kinds: dict[str, NodeKind],
    *,
    is_source: bool,
) -> Terminal:
    key = f"connections.{name}.{'from' if is_source else 'to'}"
    if end.node not in kinds:
        cause = f"{end.node!r} is not a kernel, a port or a shared buffer"
        raise SpecError(key, cause, suggestion(end.node, kinds))
    kind = kinds[end.node]
    if kind is not NodeKind.KERNEL and end != EndSpec(node=end.node):
        cause = f"{end.node} is not a kernel, so this end takes no keys"
        raise SpecError(key, cause, "Write its name alone.")
    access = {NodeKind.PORT: Access.STREAM, NodeKind.SHARED_BUFFER: Access.BUFFER}.get(kind)
    terminal = Terminal(
        name,
        end.node,
        kind,
        is_source,
        access or end.access or connection.access,
        end.bytes or connection.bytes,
        end.count or connection.count,
        end.banks or connection.banks,
        Tile(*end.memory) if end.memory else None,
        packet_streams=connection.packet_stream,
    )
    if terminal.is_kernel_buffer and not is_source:
        terminal.margin = connection.margin if end.margin is None else end.margin
    elif end.margin:
        raise SpecError(f"{key}.margin", "only a kernel's input buffer has one", "Remove it.")
    return terminal


def _check_link(link: Link) -> None:
    key = f"connections.{link.name}"
    if all(end.kind is NodeKind.PORT for end in link.terminals):
        raise SpecError(key, "it joins only ports", "Connect a kernel or a shared buffer.")
    if len({sink.node for sink in link.sinks}) < len(link.sinks):
        raise SpecError(f"{key}.to", "it names a node twice", "Use a connection for each input.")
    if any(sink.node == link.source.node for sink in link.sinks):
        raise SpecError(key, "it joins a node to itself", "Remove it: the model holds no data.")
    cascades = sum(end.access is Access.CASCADE for end in link.terminals)
    if cascades and (cascades, len(link.sinks), link.spec.fifo_depth) != (2, 1, 0):
        cause = "a cascade joins exactly two kernels, and has no FIFO"
        raise SpecError(key, cause, 'Use `access = "stream"` for anything else.')
