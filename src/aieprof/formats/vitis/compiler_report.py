"""Reads `compiler_report.json`, the only file that holds the whole graph.

AMD does not document it. Its members are known from real reports of Vitis 2022.2 to 2024.2.
"""

from dataclasses import replace
from pathlib import Path

from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Design, Direction, Kernel, Port, PortKind, graphs_of
from aieprof.errors import InputError
from aieprof.formats.json_tree import Node
from aieprof.formats.vitis.metadata import read_column, read_geometry, tile_of, unique_names
from aieprof.formats.vitis.netlist import BlockInstance, Netlist


def design_in_report(root: Node, config: Design | None = None) -> Design:
    """The design, added to what its control config gave. GMIOs and shared buffers need that."""
    path = root.path
    if config and not root["aie_driver_config"].present:
        geometry = config.geometry
    else:
        geometry = read_geometry(root["aie_driver_config"])
    netlist = Netlist(root, geometry)
    kernels = _kernels(netlist, geometry, root["scheduling"])
    ports = _plios(netlist, geometry)
    if config:
        _check_same_design(path, config, geometry, kernels, ports)
        kernels = _with_selectors(kernels, config)
        ports = _with_config_ports(ports, netlist, config)
    design = config or Design(geometry, origin=str(path))
    buffers = {buffer.name: buffer for buffer in design.shared_buffers}
    nodes = {key: buffers.get(block.name) for key, block in netlist.blocks.items()}
    connections, unmodelled = netlist.connections(
        {key: node for key, node in {**nodes, **kernels, **ports}.items() if node}
    )
    if len(buffers) < len(design.shared_buffers):
        unmodelled += ("a shared buffer that spans memory tiles",)
    places = {_place(port): port for port in (*design.ports, *ports.values())}
    return replace(
        design,
        graphs=design.graphs or graphs_of(kernels.values()),
        kernels=tuple(kernels.values()),
        ports=tuple(places.values()),
        connections=connections,
        unmodelled=unmodelled,
        trace_streams=len(root["event_trace_graph"]["trace_ports"].each()) or design.trace_streams,
    )


def _kernels(netlist: Netlist, geometry: Geometry, scheduling: Node) -> dict[str, Kernel]:
    """By instance id, and within a core in the order in which they run."""
    cores = {key: block.mapping["coreInfo"] for key, block in netlist.blocks.items()}
    keys = [key for key, core in cores.items() if core.present]
    keys.sort(key=lambda key: cores[key]["schedule"].otherwise(0).integer())
    kernels = {}
    for key, name in zip(keys, unique_names(netlist.blocks[key].name for key in keys), strict=True):
        block = netlist.blocks[key]
        function = block.type["function"].text()
        kernels[key] = Kernel(
            name,
            function,
            block.graph,
            tile_of(cores[key], geometry),
            repetition=scheduling[key]["repetition_count"].otherwise(1).integer(1),
            selector=f"{function}.{block.name.removeprefix(block.graph + '.')}",
            dma_tiles=netlist.dma_tiles(key),
        )
    return kernels


def _plios(netlist: Netlist, geometry: Geometry) -> dict[str, Port]:
    blocks = {key: each for key, each in netlist.blocks.items() if each.mapping["plioInfo"].present}
    names = unique_names(block.name for block in blocks.values())
    return {
        key: _plio(block, name, geometry)
        for (key, block), name in zip(blocks.items(), names, strict=True)
    }


def _plio(block: BlockInstance, name: str, geometry: Geometry) -> Port:
    place, instance = block.mapping["plioInfo"], block.instance
    return Port(
        name,
        block.graph,
        PortKind.PLIO,
        Direction.OUTPUT if place["direction"].text() == "aie2pl" else Direction.INPUT,
        read_column(place["column"], geometry),
        place["channel"].integer(0, 255),
        logical_name=instance["logicalName"].maybe(Node.text) or None,
        width_bits=instance["dataWidth"].maybe(Node.integer) or None,
        clock_mhz=instance["plFreq"].frequency(),
        element_type=block.element_type,
        data_file=instance["dataFile"].maybe(Node.text) or None,
    )


def _place(port: Port) -> tuple[object, ...]:
    # Several GMIOs can take turns on one channel.
    name = port.name if port.kind is PortKind.GMIO else None
    return port.kind, port.direction, port.column, port.stream_id, name


def _with_selectors(kernels: dict[str, Kernel], config: Design) -> dict[str, Kernel]:
    """XRT selects by the config's words, so those are kept where it has them."""
    listed = {(kernel.name, kernel.tile): kernel for kernel in config.kernels}
    merged = {}
    for key, kernel in kernels.items():
        known = listed.get((kernel.name, kernel.tile), kernel)
        dma_tiles = known.dma_tiles if config.metadata_schema >= 3 else kernel.dma_tiles
        merged[key] = replace(kernel, selector=known.selector, dma_tiles=dma_tiles)
    return merged


def _with_config_ports(plios: dict[str, Port], netlist: Netlist, config: Design) -> dict[str, Port]:
    """The PLIOs under the names that XRT knows them by, and the GMIOs."""
    names = {_place(port): port.name for port in config.ports}
    gmios = {port.name: port for port in config.ports if port.kind is PortKind.GMIO}
    return {
        key: replace(port, name=names.get(_place(port), port.name)) for key, port in plios.items()
    } | {
        key: replace(gmios[block.name], element_type=block.element_type)
        for key, block in netlist.blocks.items()
        if block.name in gmios
    }


def _check_same_design(
    path: Path,
    config: Design,
    geometry: Geometry,
    kernels: dict[str, Kernel],
    plios: dict[str, Port],
) -> None:
    cores = {kernel.tile for kernel in config.kernels} or {
        tile for graph in config.graphs for tile in graph.core_tiles
    }
    columns = {port.column for port in config.ports if port.kind is PortKind.PLIO}
    if (
        geometry.generation is not config.geometry.generation
        or (cores and cores != {kernel.tile for kernel in kernels.values()})
        or (columns and not columns >= {port.column for port in plios.values()})
    ):
        cause = f"it places the graph on other tiles than {config.origin} does, so it is left out"
        raise InputError(path, cause, "Use the files of one build.")
