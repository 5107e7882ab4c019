"""What a `Work` folder's lesser reports tell when its JSON metadata is missing.

`scsim_config.json` gives the part, the clock and the PLIOs; the mapping analysis report gives the
kernels; and `Map_Report.csv` gives their full names.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.design.structure import Design, Direction, Kernel, Port, PortKind, graphs_of
from aieprof.errors import InputError
from aieprof.files import MEGABYTE
from aieprof.formats.json_tree import Node
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis.metadata import REMEDY, json_of, read_column, unique_names

_LIMIT_BYTES = 100 * MEGABYTE
_PLACE = re.compile(r"\s(?:CR\((\d{1,3}),(\d{1,2})\)|IO\(\d{1,3}\))\s")
_CLUSTER = re.compile(r'PT\d+,"?([^"]*)"?,"\((\d{1,3}), ?(\d{1,2})\)"')


@dataclass(frozen=True, slots=True)
class MappedBlock:
    """A row of the block mapping table."""

    key: str
    function: str
    variable: str
    graph: str
    core: tuple[int, int] | None
    """Column and relative row; None for a port."""


def read_simulator_config(file: InputFile) -> Design:
    path = file.path
    config = json_of(file)["SimulationConfig"]
    part = config["phy_device_file"].text()
    geometry = DEVICES.get(part.lower().partition("-")[0][2:])
    if geometry is None:
        cause = f"it names the part {part}, whose array aieprof knows only from a control config"
        raise InputError(path, cause, "Add Work/ps/c_rts/aie_control_config.json.")
    blocks = [block for block in config["pl_ip_block"].each() if block["axi_stream"].each()]
    names = unique_names(block["name"].text() for block in blocks)
    ports = (_plio(block, name, geometry) for block, name in zip(blocks, names, strict=True))
    return Design(geometry, _mhz(config["aie_freq"]), ports=tuple(ports), origin=str(path))


def _mhz(hertz: Node) -> float | None:
    frequency = hertz.frequency()
    return frequency and frequency / 1e6


def _plio(block: Node, name: str, geometry: Geometry) -> Port:
    stream = block["axi_stream"].each()[0]
    arguments = block["arguments"].each()
    return Port(
        name,
        "",
        PortKind.PLIO,
        Direction.INPUT if stream["direction"].text() == "pl_to_me" else Direction.OUTPUT,
        read_column(stream["column"], geometry),
        stream["stream_id"].integer(0, 255),
        logical_name=name,
        width_bits=stream["bus_width"].maybe(Node.integer) or None,
        clock_mhz=_mhz(block["pl_freq"]),
        data_file=arguments[0].text() if arguments else None,
    )


def read_block_mapping(file: InputFile) -> list[MappedBlock]:
    table = file.read_text(_LIMIT_BYTES).partition("Block Mapping Report")[2]
    blocks = []
    for line in table.partition("Port Mapping Report")[0].splitlines():
        place = _PLACE.search(line)
        cells = line[place.end() :].split() if place else []
        if place and len(cells) >= 2:
            key, _, function = line[: place.start()].strip().partition(":")
            core = (int(place[1]), int(place[2])) if place[1] else None
            blocks.append(MappedBlock(key, function, cells[-2], cells[-1], core))
    if not blocks:
        raise InputError(file.path, "its block mapping table is missing or empty", REMEDY)
    return blocks


def read_full_names(file: InputFile) -> dict[tuple[int, int], list[str]]:
    """The kernels' qualified names, by column and relative row."""
    rows = (_CLUSTER.match(line.strip()) for line in file.read_text(_LIMIT_BYTES).splitlines())
    return {(int(row[2]), int(row[3])): row[1].split(",") for row in rows if row}


def with_mapped_blocks(
    design: Design, blocks: Sequence[MappedBlock], full_names: Mapping[tuple[int, int], list[str]]
) -> Design:
    """The design with the table's kernels, and names for ports that had only an instance id."""
    geometry = design.geometry
    kernels = []
    for block in blocks:
        if block.core is None:
            continue
        tile = Tile(block.core[0], geometry.first_core_row + block.core[1])
        full = (n for n in full_names.get(block.core, ()) if n.endswith(f".{block.variable}"))
        name = next(full, f"{block.graph}.{block.variable}")
        if Module.CORE in geometry.modules_at(tile):
            selector = f"{block.function}.{block.variable}"
            graph = name.removesuffix(f".{block.variable}")
            kernels.append(Kernel(name, block.function, graph, tile, selector=selector))
    by_key = {block.key: block for block in blocks if block.core is None}
    ports = [_named(port, by_key.get(port.name)) for port in design.ports]
    names = iter(unique_names(node.name for nodes in (kernels, ports) for node in nodes))
    return replace(
        design,
        graphs=design.graphs or graphs_of(kernels),
        kernels=tuple(replace(kernel, name=next(names)) for kernel in kernels),
        ports=tuple(replace(port, name=next(names)) for port in ports),
    )


def _named(port: Port, block: MappedBlock | None) -> Port:
    if block is None:
        return port
    name = f"{block.graph}.{block.variable}"
    return replace(port, name=name, graph=block.graph, logical_name=None)
