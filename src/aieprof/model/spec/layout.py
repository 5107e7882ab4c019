"""`lay_out`: from a `Spec` to a placed design, checking everything on the way."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

from aieprof.arch.generations import Tile
from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import (
    Access,
    Connection,
    Design,
    Endpoint,
    Graph,
    Kernel,
    Port,
    PortKind,
    SystemLimits,
)
from aieprof.design.symbols import Program, Symbol
from aieprof.model.constants import TILE_TRAITS
from aieprof.model.ddr import PortTraffic, delivered_mb_per_s
from aieprof.model.spec.actions import Action, kernel_calls
from aieprof.model.spec.interface import Interface, port_kind
from aieprof.model.spec.links import (
    Link,
    NodeKind,
    Terminal,
    make_links,
    settle_volumes,
    share_a_stream,
    terminals_by_node,
)
from aieprof.model.spec.memories import Memories
from aieprof.model.spec.mistakes import SpecError
from aieprof.model.spec.placement import place_kernels, usable_columns
from aieprof.model.spec.schema import Spec
from aieprof.model.system import Default, System, ddr_weight, defaults
from aieprof.notices import Notice, counted, listed

MAIN_INIT, MAIN, FINI, CXA_FINALIZE = "_main_init", "main", "_fini", "__cxa_finalize"
MAX_FUNCTIONS = 250
"""On one core."""
MAX_ITERATION_ACTIONS = 1_000_000
_CORES_PER_TRACE_PORT = 16
_MOST_TRACE_PORTS = 16


@dataclass(frozen=True)
class Layout:
    """Nodes are keyed by their names in the `Spec`."""

    spec: Spec
    design: Design
    system: System
    system_defaults: Mapping[str, Default]
    """What the design gets for each field of `System` that it leaves out."""
    links: Sequence[Link]
    terminals: Mapping[str, Sequence[Terminal]]
    cores: Mapping[Tile, Sequence[str]]
    """Each core's kernels, in the order in which it calls them."""
    calls: Mapping[str, list[list[Action]]]
    ports: Mapping[str, Port]
    notices: Sequence[Notice]

    @property
    def clock_mhz(self) -> float:
        return self.system.clock_mhz

    @property
    def stream_mb_per_s(self) -> float:
        return self.design.geometry.generation.traits.stream_bytes * self.clock_mhz

    @cached_property
    def ddr_mb_per_s(self) -> float:
        """What these ports get of DDR's limit."""
        traffic = _gmio_traffic(self.spec, self.terminals)
        return delivered_mb_per_s(traffic, self.stream_mb_per_s, self.system.ddr_mb_per_s)

    @cached_property
    def gmio_ends(self) -> list[Terminal]:
        return [end for name in self.ports for end in self.terminals[name] if end.is_gmio]

    @cached_property
    def packet_streams(self) -> dict[str, list[Link]]:
        """The connections that take turns on each packet-switched stream."""
        streams: dict[str, list[Link]] = {}
        for link in self.links:
            for name in link.spec.packet_stream:
                streams.setdefault(name, []).append(link)
        return streams


def _gmio_traffic(spec: Spec, terminals: Mapping[str, Sequence[Terminal]]) -> list[PortTraffic]:
    return [
        PortTraffic(
            terminals[name][0].is_source,
            sum(end.volume for end in terminals[name]),
            ddr_weight(spec.device, port.strided_row_bytes),
        )
        for name, port in spec.ports.items()
        if port_kind(spec, name) is PortKind.GMIO
    ]


def _system(spec: Spec, usual: Mapping[str, Default]) -> System:
    values = {key: float(default.value) for key, default in usual.items()}
    given = dict(spec.system, clock_mhz=spec.clock_mhz)
    return System(**values | {key: value for key, value in given.items() if value is not None})


def lay_out(spec: Spec) -> Layout:
    if spec.device not in DEVICES:
        cause = f"{spec.device!r} is not a device that the model knows"
        raise SpecError("device", cause, f"Choose from {', '.join(DEVICES)}.")
    if not spec.kernels and not spec.shared_buffers:
        raise SpecError("kernels", "the design has none", "Add a kernel, or a shared buffer.")
    geometry = DEVICES[spec.device]
    links = make_links(spec)
    terminals = terminals_by_node(spec, links)
    calls = _all_calls(spec, terminals, geometry)
    for link in links:
        settle_volumes(spec, link)
    usual = defaults(spec.device, _gmio_traffic(spec, terminals))
    system = _system(spec, usual)
    tiles = place_kernels(spec, geometry, links, terminals)
    cores: dict[Tile, list[str]] = {}
    for name, tile in tiles.items():
        cores.setdefault(tile, []).append(name)
    _connect_cores(geometry, cores, terminals)

    columns = {name: tile.column for name, tile in tiles.items()}
    usable = usable_columns(spec, geometry)
    by_name = {link.name: link for link in links}

    def near(node: str) -> int:
        peers = (peer for end in terminals[node] for peer in by_name[end.connection].terminals)
        known = [columns[peer.node] for peer in peers if peer.node in columns]
        return median_low(known or columns.values() or usable[:1])

    memories = Memories(geometry, tiles)
    memories.place_kernel_buffers(links)
    shared = {}
    for name in sorted(spec.shared_buffers, key=lambda name: not spec.shared_buffers[name].tile):
        shared[name] = memories.place_shared_buffer(spec, name, terminals[name], near(name))
        columns[name] = shared[name].tile.column
    interface = Interface(spec, system)
    ports = {
        name: interface.place(name, terminals[name], near(name))
        for name in sorted(spec.ports, key=lambda name: _freedom(spec, name))
    }
    kernels = tuple(_kernel(spec, name, tiles[name], terminals[name], calls) for name in tiles)
    dma_tiles = tuple(sorted({tile for kernel in kernels for tile in kernel.dma_tiles}))
    stated = spec.system.model_dump(exclude_none=True)
    design = Design(
        geometry,
        system.clock_mhz,
        graphs=(Graph(spec.graph, tuple(sorted(cores)), dma_tiles),),
        kernels=kernels,
        ports=tuple(ports[name] for name in spec.ports),
        shared_buffers=tuple(shared[name] for name in spec.shared_buffers),
        connections=tuple(_connection(spec, link, terminals) for link in links),
        programs={tile: _program(names, calls) for tile, names in sorted(cores.items())},
        trace_ports=_trace_ports(interface, sorted(cores or (b.tile for b in shared.values()))),
        system=SystemLimits(**stated) if stated else None,
    )
    notices = _overfull(memories.overfull()) + _too_wide(spec, design)
    notices += (notice for name in shared for notice in _uneven_use(name, terminals[name]))
    return Layout(spec, design, system, usual, links, terminals, cores, calls, ports, notices)


def _all_calls(
    spec: Spec, terminals: Mapping[str, Sequence[Terminal]], geometry: Geometry
) -> dict[str, list[list[Action]]]:
    calls, actions = {}, 0
    for name, kernel in spec.kernels.items():
        calls[name] = kernel_calls(name, kernel, terminals[name], geometry.generation.traits)
        actions += sum(map(len, calls[name]))
        if actions > MAX_ITERATION_ACTIONS:
            cause = f"one iteration takes more than {MAX_ITERATION_ACTIONS:,} steps"
            raise SpecError("kernels", cause, "Lower `times` or `repetition`.")
    return calls


def _freedom(spec: Spec, port: str) -> tuple[bool, bool]:
    """A GMIO has fewer streams to choose from than a PLIO."""
    return spec.ports[port].column is None, spec.ports[port].kind is not PortKind.GMIO


def _connect_cores(
    geometry: Geometry, cores: Mapping[Tile, list[str]], terminals: Mapping[str, list[Terminal]]
) -> None:
    limits = {Access.STREAM: TILE_TRAITS[geometry.generation].core_streams, Access.CASCADE: 1}
    for tile, names in cores.items():
        users: dict[tuple[Access, bool], list[Terminal]] = defaultdict(list)
        for end in (end for name in names for end in terminals[name] if end.access in limits):
            earlier = users[end.access, end.is_source]
            sharing = (n for n, other in enumerate(earlier) if share_a_stream((end, other)))
            number = next(sharing, len(earlier))
            if number == limits[end.access]:
                way = "output" if end.is_source else "input"
                cause = f"the core of {end.node} has only {counted(number, f'{end.access} {way}')}"
                raise SpecError(end.key, cause, "Use a buffer for this one.")
            if number == len(earlier):
                earlier.append(end)
            end.tile = tile
            if end.access is Access.STREAM:
                end.switch_port = SwitchPort("core", not end.is_source, number)


def _kernel(
    spec: Spec,
    name: str,
    tile: Tile,
    ends: Iterable[Terminal],
    calls: Mapping[str, list[list[Action]]],
) -> Kernel:
    qualified = spec.qualified(name)
    graph = qualified.rpartition(".")[0]
    function = calls[name][0][0].enters or name
    dma_tiles = tuple(sorted({end.tile for end in ends if end.channel is not None}))
    repetition = spec.kernels[name].repetition
    selector = f"{function}.{qualified.rpartition('.')[2]}"
    return Kernel(qualified, function, graph, tile, repetition, selector, dma_tiles)


def _connection(spec: Spec, link: Link, terminals: Mapping[str, list[Terminal]]) -> Connection:
    source, *sinks = (_endpoint(spec, end, terminals[end.node]) for end in link.terminals)
    return Connection(
        link.name,
        source,
        tuple(sinks),
        link.spec.fifo_depth or None,
        fifo_in_memory=link.spec.fifo_in_memory,
        packet_streams=link.spec.packet_stream,
    )


def _endpoint(spec: Spec, end: Terminal, siblings: list[Terminal]) -> Endpoint:
    node = spec.qualified(end.node)
    if end.kind is NodeKind.PORT:
        return Endpoint(node, end.access, end.size)
    number = [each for each in siblings if each.is_source == end.is_source].index(end)
    port = f"{'out' if end.is_source else 'in'}[{number}]"
    if end.access is not Access.BUFFER:
        return Endpoint(
            node, end.access, end.volume // spec.kernels[end.node].repetition, port=port
        )
    memory = end.buffer.tile if end.buffer else end.tile
    banks = tuple(copy[0] for copy in end.buffer.banks) if end.buffer else ()
    return Endpoint(
        node,
        end.access,
        end.size,
        end.count,
        memory,
        banks,
        end.channel,
        end.asynchronous,
        port,
        end.margin,
    )


def _program(kernels: Sequence[str], calls: Mapping[str, list[list[Action]]]) -> Program:
    """Made-up addresses, so that a trace's program counters can be looked up."""
    own = (action.enters for name in kernels for call in calls[name] for action in call)
    functions = list(dict.fromkeys(filter(None, own)))
    key = f"kernels.{kernels[0]}"
    if reserved := {MAIN_INIT, MAIN, FINI, CXA_FINALIZE}.intersection(functions):
        raise SpecError(key, f"{min(reserved)} is the compiler's function", "Choose another name.")
    if len(functions) > MAX_FUNCTIONS:
        cause = f"its core runs more than {MAX_FUNCTIONS} functions"
        raise SpecError(key, cause, "Fold the smallest into their callers.")
    names = [MAIN_INIT, MAIN, *functions, FINI, CXA_FINALIZE]
    size = 256 if len(names) <= 32 else 32
    return Program(tuple(Symbol(i * size, size, name) for i, name in enumerate(names)))


def _trace_ports(interface: Interface, cores: Sequence[Tile]) -> tuple[Port, ...]:
    count = min(-(-len(cores) // _CORES_PER_TRACE_PORT), _MOST_TRACE_PORTS)
    ports = (interface.trace_port(n, cores[n * len(cores) // count].column) for n in range(count))
    return tuple(port for port in ports if port)


def _overfull(tiles: Sequence[Tile]) -> list[Notice]:
    message = (
        f"The buffers do not fit in the memory of {listed(tiles)}. The model runs them "
        "anyway, but the design may not compile. Use fewer or smaller buffers, or move them."
    )
    return [Notice.warning("memory-overfull", message)] if tiles else []


def _too_wide(spec: Spec, design: Design) -> list[Notice]:
    columns = {kernel.tile.column for kernel in design.kernels}
    columns |= {buffer.tile.column for buffer in design.shared_buffers}
    columns |= {port.column for port in design.ports}
    used, usable = len(columns), len(design.geometry.usable_columns)
    message = (
        f"The design uses {used} columns, and the driver gives {spec.device} only {usable}. "
        "The model runs it anyway, but a board cannot."
    )
    return [Notice.warning("too-many-columns", message)] if used > usable else []


def _uneven_use(name: str, ends: Sequence[Terminal]) -> list[Notice]:
    """Hardware can read a buffer twice or in part, but more often a size is wrong."""
    written = sum(end.size for end in ends if not end.is_source)
    reads = [end.size for end in ends if end.is_source]
    if not (written and reads):
        unused = "read, so its data is dropped" if written else "written, so it is always full"
        message = f"{name} is never {unused}. Unless that is meant, add the missing connection."
        return [Notice.warning("shared-buffer-uneven", message)]
    if max(reads) <= written <= sum(reads):
        return []
    read = max(reads) if max(reads) > written else sum(reads)
    message = (
        f"Each time that {written:,} bytes are written to {name}, {read:,} are read from it. "
        "Unless that is meant, correct `bytes` on its connections, or its `repetition`."
    )
    return [Notice.warning("shared-buffer-uneven", message)]
