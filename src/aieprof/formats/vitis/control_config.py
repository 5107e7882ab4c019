"""Reads `aie_control_config.json` and `aie_trace_config.json`: what XRT knows of a design.

The members are those that Xilinx/XDP a251813ac6 reads in `static_info/filetypes/`.
"""

from dataclasses import replace

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.interface_dma import DESCRIPTORS
from aieprof.design.placement import moved
from aieprof.design.structure import (
    Design,
    Direction,
    DmaChannel,
    Graph,
    Kernel,
    Port,
    PortKind,
    SharedBuffer,
    graphs_of,
)
from aieprof.errors import InputError
from aieprof.formats.json_tree import Node
from aieprof.formats.vitis.metadata import (
    read_column,
    read_geometry,
    read_tile,
    tile_of,
    unique_names,
)

NEWEST_SCHEMA = 3
# A GMIO's `channel_number` is 0 or 1 for S2MM, and 2 or 3 for MM2S.
GMIO_CHANNELS = 2


def design_in_config(root: Node) -> Design:
    """The design that a parsed config describes, in the array's columns."""
    path = root.path
    # Read back from an xclbin, the trace config sits under the second name.
    metadata = root["aie_trace_metadata" if root["aie_trace_metadata"].present else "aie_metadata"]
    schema = root["schema_version"]["major"].otherwise(1).integer(1)
    if schema > NEWEST_SCHEMA:
        cause = f"its schema is {schema}, and this aieprof reads 1 to {NEWEST_SCHEMA}"
        raise InputError(path, cause, "Upgrade aieprof.")
    if metadata.present and not metadata["driver_config"].present:
        cause = "it has no driver_config, as when the graph is compiled for x86 simulation"
        raise InputError(path, cause, "Use the Work folder of a build with --target=hw.")
    geometry = read_geometry(metadata["driver_config"])
    kernels = _kernels(metadata, geometry, schema)
    options, driver = metadata["aiecompiler_options"], metadata["driver_config"]
    trace_ports = _trace_ports(root, metadata, geometry)
    design = Design(
        geometry,
        clock_mhz=metadata["DeviceData"]["AIEFrequency"].frequency(),
        graphs=_graphs(metadata, geometry, kernels, schema),
        kernels=kernels,
        ports=_ports(metadata, geometry, schema),
        shared_buffers=_shared_buffers(metadata, geometry, schema),
        trace_ports=trace_ports,
        dma_channels=_dma_channels(metadata, geometry, schema),
        metadata_schema=schema,
        event_trace=options["event_trace"].otherwise("runtime").text(),
        graph_iterator_event=options["graph_iterator_event"].flag(),
        origin=str(path),
        partition_width=driver["partition_num_cols"].maybe(Node.integer) or None,
        trace_streams=len(trace_ports) or (0 if _denies_trace(metadata) else None),
    )
    return _in_partition(design, driver["partition_overlay_start_cols"].each())


def _in_partition(design: Design, overlays: list[Node]) -> Design:
    """The design moved to its first overlay, as XRT does in every schema (aie_parser.cpp)."""
    if not overlays:
        return design
    start = read_column(overlays[0], design.geometry)
    tiles = [port.tile for port in (*design.ports, *design.trace_ports)]
    tiles += [tile for graph in design.graphs for tile in (*graph.core_tiles, *graph.dma_tiles)]
    last = start + max((tile.column for tile in tiles), default=0)
    if last >= design.geometry.columns:
        raise overlays[0].error(f"is {start}, which puts a tile in column {last}, off the array")
    return moved(design, start)


def _denies_trace(metadata: Node) -> bool:
    """Whether no trace GMIO means no trace. A build that states the option may use PLIOs."""
    stated = metadata["aiecompiler_options"]["event_trace"].present
    return metadata["TraceGMIOs"].present and not stated


def _trace_ports(root: Node, metadata: Node, geometry: Geometry) -> tuple[Port, ...]:
    dmas = root["mladf_metadata"]["TraceShimDMAs"]
    if dmas.present:
        return tuple(_trace_dma(each, number, geometry) for number, each in enumerate(dmas.each()))
    return tuple(_gmio(each, geometry) for each in metadata["TraceGMIOs"].each())


def _trace_dma(dma: Node, number: int, geometry: Geometry) -> Port:
    descriptors = dma["buffer_descriptor_ids"].each()
    return Port(
        f"trace{number}",
        "",
        PortKind.GMIO,
        Direction.OUTPUT,
        read_column(dma["shim_column"], geometry),
        dma["stream_id"].otherwise(0).integer(0, 255),
        channel=dma["channel_number"].integer(0, 255),
        descriptor=descriptors[0].integer(0, DESCRIPTORS - 1) if descriptors else None,
    )


def _graphs(
    metadata: Node, geometry: Geometry, kernels: tuple[Kernel, ...], schema: int
) -> tuple[Graph, ...]:
    if schema >= 3:
        return _mapped_graphs(metadata, geometry, kernels)
    listed = {
        graph["name"].text(): graph
        for graph in (*metadata["graphs"].each(), *metadata["EventGraphs"].each())
    }
    return tuple(
        Graph(name, _tile_list(graph, "core", geometry), _tile_list(graph, "dma", geometry))
        for name, graph in listed.items()
    ) or graphs_of(kernels)


def _mapped_graphs(
    metadata: Node, geometry: Geometry, kernels: tuple[Kernel, ...]
) -> tuple[Graph, ...]:
    """The kernels' graphs, with the DMA tiles of the entries that have no core."""
    graphs = {graph.name: graph for graph in graphs_of(kernels)}
    for entry in _kernel_entries(metadata, schema=3):
        name = entry["graph"].text().partition(".")[0]
        if not _has_core(entry):
            graph = graphs.get(name, Graph(name))
            tiles = {*graph.dma_tiles, *_dma_tiles(entry, geometry)}
            graphs[name] = replace(graph, dma_tiles=tuple(sorted(tiles)))
    return tuple(graphs.values())


def _tile_list(graph: Node, kind: str, geometry: Geometry) -> tuple[Tile, ...]:
    columns, rows = graph[f"{kind}_columns"].each(), graph[f"{kind}_rows"].each()
    if len(columns) != len(rows):
        raise graph.error(f"has {len(columns)} {kind}_columns but {len(rows)} {kind}_rows")
    tiles = (read_tile(column, row, geometry) for column, row in zip(columns, rows, strict=True))
    return tuple(dict.fromkeys(tiles))


def _kernel_entries(metadata: Node, schema: int) -> list[Node]:
    """The kernel mapping. From schema 3 on, XRT passes over entries that lack a name."""
    return [
        entry
        for entry in metadata["TileMapping"]["AIEKernelToTileMapping"].each()
        if schema < 3 or all(entry[key].otherwise("").text() for key in ("graph", "function"))
    ]


def _has_core(entry: Node) -> bool:
    return entry["tile"].otherwise("").text() == "aie"


def _dma_tiles(entry: Node, geometry: Geometry) -> list[Tile]:
    return sorted({tile_of(dma, geometry) for dma in entry["dmaChannels"].each()})


def _buffer_entries(metadata: Node) -> list[Node]:
    return metadata["TileMapping"]["SharedBufferToTileMapping"].each()


def _occupants(entry: Node, key: str, schema: int) -> list[tuple[str, str]]:
    """The graph and name of each thing in a mapping entry. Schema 2 on may list several."""
    graph, name = entry["graph"].text(), entry[key].text()
    graphs, names = graph.split(), name.split()
    if schema > 1 and len(graphs) == len(names) > 1:
        return list(zip(graphs, names, strict=True))
    return [(graph, name)]


def _kernels(metadata: Node, geometry: Geometry, schema: int) -> tuple[Kernel, ...]:
    kernels = []
    for entry in _kernel_entries(metadata, schema):
        if schema >= 3 and not _has_core(entry):
            continue
        for graph, selector in _occupants(entry, "function", schema):
            function, _, instance = selector.partition(".")
            kernels.append(
                Kernel(
                    f"{graph}.{instance or function}",
                    function,
                    graph,
                    tile_of(entry, geometry),
                    selector=selector,
                    dma_tiles=tuple(_dma_tiles(entry, geometry)),
                )
            )
    names = unique_names(kernel.name for kernel in kernels)
    return tuple(replace(kernel, name=name) for kernel, name in zip(kernels, names, strict=True))


def _shared_buffers(metadata: Node, geometry: Geometry, schema: int) -> tuple[SharedBuffer, ...]:
    buffers = []
    for entry in _buffer_entries(metadata):
        tile = tile_of(entry, geometry, Module.MEMORY_TILE)
        channels = [_dma_channel(dma, tile, "name") for dma in entry["dmaChannels"].each()]
        s2mm = tuple(dma.number for dma in channels if dma.s2mm)
        mm2s = tuple(dma.number for dma in channels if not dma.s2mm)
        buffers += [
            SharedBuffer(name, graph, tile, s2mm_channels=s2mm, mm2s_channels=mm2s)
            for graph, name in _occupants(entry, "bufferName", schema)
        ]
    return tuple(buffers)


def _dma_channels(metadata: Node, geometry: Geometry, schema: int) -> tuple[DmaChannel, ...]:
    of_kernels = [
        _dma_channel(dma, tile_of(dma, geometry), "portName")
        for entry in _kernel_entries(metadata, schema)
        for dma in entry["dmaChannels"].each()
    ]
    of_buffers = [
        _dma_channel(dma, tile_of(entry, geometry, Module.MEMORY_TILE), "name")
        for entry in _buffer_entries(metadata)
        for dma in entry["dmaChannels"].each()
    ]
    return tuple(dma for dma in (*of_kernels, *of_buffers) if dma.name)


def _dma_channel(dma: Node, tile: Tile, name_key: str) -> DmaChannel:
    s2mm = dma["direction"].text().lower() == "s2mm"
    return DmaChannel(tile, s2mm, dma["channel"].integer(), dma[name_key].otherwise("").text())


def _ports(metadata: Node, geometry: Geometry, schema: int) -> tuple[Port, ...]:
    ports = [
        _port(plio, "name", PortKind.PLIO, plio["slaveOrMaster"].flag(), geometry)
        for plio in metadata["PLIOs"].each()
    ]
    # Types above 1 join memory to the programmable logic, and never enter the array.
    gmios = [gmio for gmio in metadata["GMIOs"].each() if gmio["type"].integer() <= 1]
    ports += [_gmio(gmio, geometry) for gmio in gmios]
    if not gmios and schema > 1:
        ports += [
            _port(each, "portName", PortKind.GMIO, each["direction"].text() == "s2mm", geometry)
            for each in metadata["ExternalBuffer"].each()
        ]
    widths = {
        each["logical_name"].maybe(Node.text): each["data_width"].maybe(Node.integer)
        for each in metadata["AIEConfigsForTraceAndProfile"]["PLIOs"].each()
    }
    return tuple(
        replace(port, name=name, width_bits=widths.get(port.logical_name or "") or None)
        for port, name in zip(ports, unique_names(port.name for port in ports), strict=True)
    )


def _gmio(gmio: Node, geometry: Geometry) -> Port:
    return _port(gmio, "name", PortKind.GMIO, gmio["type"].integer() == 1, geometry)


def _port(entry: Node, name_key: str, kind: PortKind, output: bool, geometry: Geometry) -> Port:
    logical_name = entry["logical_name"].maybe(Node.text) or None
    name = entry[name_key].text() or logical_name or kind.value
    is_gmio = kind is PortKind.GMIO
    return Port(
        name,
        name.rpartition(".")[0],
        kind,
        Direction.OUTPUT if output else Direction.INPUT,
        read_column(entry["shim_column"], geometry),
        entry["stream_id"].integer(0, 255),
        channel=entry["channel_number"].integer() % GMIO_CHANNELS if is_gmio else None,
        logical_name=logical_name,
    )
