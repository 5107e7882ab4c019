"""A design and its trace set-up from one MLIR file or instruction stream."""

import re
from pathlib import Path

from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Design, graphs_of
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.mlir.build import Build
from aieprof.formats.mlir.core_loop import add_core_loops
from aieprof.formats.mlir.cores import read_cores
from aieprof.formats.mlir.devices import main_device
from aieprof.formats.mlir.flows import add_flows
from aieprof.formats.mlir.graph import GraphParts
from aieprof.formats.mlir.object_fifos import add_object_fifos
from aieprof.formats.mlir.sequence import resolve_parameters, with_tasks
from aieprof.formats.mlir.syntax import Operation, parse_module
from aieprof.formats.mlir.trace_ops import read_trace_setup
from aieprof.formats.mlir.transactions import is_transactions, read_transactions
from aieprof.formats.reading import InputFile

MAX_BYTES = 256 * MEGABYTE


def claims(file: InputFile) -> bool:
    device = re.search(r"^\s*aie\.device\s*\(", file.text, re.IGNORECASE | re.MULTILINE)
    # A long comment or list of locations may push the device past the file's head.
    return bool(device) or file.path.suffix.lower() == ".mlir" or is_transactions(file)


def read_build(file: InputFile) -> Build:
    if is_transactions(file):
        return Build(read_transactions(file), None)
    device, geometry = main_device(
        parse_module(read_text(file.path, MAX_BYTES), file.path), file.path
    )
    return Build(
        read_trace_setup(device, geometry, file.path), _design(device, geometry, file.path)
    )


def _design(device: Operation, geometry: Geometry, path: Path) -> Design:
    name = re.match(r"\s*\([^)]*\)\s*@([\w$]+)", device.text)
    graph = name[1] if name else "main"
    resolve_parameters(device)
    parts = GraphParts(graph, geometry, read_cores(device, graph))
    add_object_fifos(device, parts)
    add_flows(device, parts)
    add_core_loops(parts)
    if any("DMA" in source.text for source in device.walk("aie.packet_source")):
        parts.unmodelled.append("packet switching")
    if any(device.walk("aie.cascade_flow", "aie.configure_cascade")):
        parts.unmodelled.append("cascades whose traffic the MLIR does not state")
    kernels = tuple(kernel for core in parts.cores.values() for kernel in core.kernels.values())
    return Design(
        geometry,
        graphs=graphs_of(kernels),
        kernels=kernels,
        ports=tuple(with_tasks(parts.ports, device)),
        shared_buffers=tuple(parts.shared_buffers.values()),
        connections=tuple(parts.connections),
        unmodelled=tuple(dict.fromkeys(parts.unmodelled)),
        origin=str(path),
        core_loops=tuple(parts.core_loops),
    )
