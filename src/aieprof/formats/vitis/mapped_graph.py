"""Restates the mapped graph of Vitis 2021 as the compiler report that later releases write.

Those releases leave the graph in `Work/temp/*_mapped.json`, and its DMA channels in
`dma_lock_report.json`. The members are known from real builds of 2021.1.
"""

from dataclasses import replace

from aieprof.design.structure import Design, Direction, Port, PortKind
from aieprof.formats.json_tree import Node
from aieprof.formats.vitis.compiler_report import design_in_report
from aieprof.formats.vitis.netlist import BANK_BYTES

_Object = dict[str, object]


def design_in_mapped_graph(graph: Node, dma_report: Node, config: Design) -> Design:
    """The design, added to what the control config or the simulator's config gave."""
    config = replace(config, ports=tuple(_named(port, graph) for port in config.ports))
    return design_in_report(_as_compiler_report(graph, dma_report, config), config)


def _named(port: Port, graph: Node) -> Port:
    """The simulator's config knows a port only by the id of its block."""
    if port.logical_name != port.name:
        return port
    logical_name = graph["blockInstances"][port.name]["logicalName"].maybe(Node.text)
    return replace(port, name=logical_name, logical_name=logical_name) if logical_name else port


def _as_compiler_report(graph: Node, dma_report: Node, config: Design) -> Node:
    instances = {
        key: _as_object(instance) | {"qualifiedName": _block_name(key, graph, config)}
        for key, instance in graph["blockInstances"].members().items()
    }
    blocks = {
        key: _block_mapping(place, graph["blockInstances"][key], config)
        for key, place in graph["mapping"]["blockInstanceMap"].members().items()
    }
    channels = _dma_channels(dma_report)
    bank_bytes = BANK_BYTES[config.geometry.generation]
    ports = {}
    for key, place in graph["mapping"]["portInstanceMap"].members().items():
        port = graph["portInstances"][key]
        owner = graph["blockInstances"][port["blockInstance"].text()]
        name = f"{_graph_name(owner)}.{port['portName'].otherwise('').text()}"
        buffers = place["bufferInfo"].each()
        homes = ((name, each["column"].integer(), each["row"].integer()) for each in buffers)
        ports[key] = {
            "bufferInfo": [_buffer(each, bank_bytes) for each in buffers],
            "dmaInfo": next((channels[home] for home in homes if home in channels), None),
        }
    mapping = {"blockInstanceMapping": blocks, "portInstanceMapping": ports}
    return replace(
        graph, value=_as_object(graph) | {"blockInstances": instances, "mapping": mapping}
    )


def _as_object(node: Node) -> _Object:
    return {key: member.value for key, member in node.members().items()}


def _graph_name(instance: Node) -> str:
    return instance["qualifiedGraphName"].otherwise(instance["graphName"].value or "").text()


def _block_name(key: str, graph: Node, config: Design) -> str:
    """A port's name in the control config, or a kernel's variable in its graph."""
    instance = graph["blockInstances"][key]
    logical_name = instance["logicalName"].maybe(Node.text)
    for port in config.ports:
        if logical_name and port.logical_name == logical_name:
            return port.name
    variable = graph["debugInfo"][key]["varName"].otherwise("").text() or key
    return instance["qualifiedName"].otherwise(f"{_graph_name(instance)}.{variable}").text()


def _block_mapping(place: Node, instance: Node, config: Design) -> _Object:
    if place["coreId"].present:
        return {"coreInfo": place.value}
    for port in config.ports:
        if port.kind is PortKind.PLIO and port.logical_name == instance["logicalName"].value:
            direction = "aie2pl" if port.direction is Direction.OUTPUT else "pl2aie"
            plio = {"column": port.column, "channel": port.stream_id, "direction": direction}
            return {"plioInfo": plio}
    return {}


def _buffer(buffer: Node, bank_bytes: int) -> _Object:
    """Its offset counts from its bank here, and from the start of the memory later."""
    offset = buffer["bankId"].otherwise(0).integer() * bank_bytes + buffer["offset"].integer()
    return _as_object(buffer) | {"offset": offset}


def _dma_channels(report: Node) -> dict[tuple[str, int, int], _Object]:
    """By a kernel's port, and the column and row of its buffer."""
    channels: dict[tuple[str, int, int], _Object] = {}
    for entry in (*report["S2MM"].each(), *report["MM2S"].each()):
        name = entry["KernelPort"]["VariableName"].otherwise("").text()
        for buffer in entry["BufferInfo"].each():
            column, row = buffer["Column"].integer(), buffer["Row"].integer()
            channel = buffer["Channel"].integer()
            channels[name, column, row] = {"column": column, "row": row, "channel": channel}
    return channels
