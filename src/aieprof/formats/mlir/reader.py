"""A design and its trace set-up from one MLIR file or instruction stream."""

from dataclasses import replace
from pathlib import Path

from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Design, graphs_of
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.mlir.build import Build
from aieprof.formats.mlir.core_loop import add_core_loops
from aieprof.formats.mlir.cores import read_cores
from aieprof.formats.mlir.devices import device_name, devices_of, geometry_of, trace_slices
from aieprof.formats.mlir.flows import add_flows
from aieprof.formats.mlir.graph import GraphParts
from aieprof.formats.mlir.object_fifos import add_object_fifos
from aieprof.formats.mlir.placing import place_tiles
from aieprof.formats.mlir.sequence import resolve_parameters, with_tasks
from aieprof.formats.mlir.syntax import MlirOp, parse_module
from aieprof.formats.mlir.trace_ops import read_trace_setup
from aieprof.formats.mlir.transactions import is_transactions, read_transactions
from aieprof.formats.reading import InputFile
from aieprof.notices import listed

MAX_BYTES = 100 * MEGABYTE


def read_builds(file: InputFile) -> list[Build]:
    """One for each device that the file traces, and at least one."""
    if is_transactions(file):
        return [Build(read_transactions(file), None)]
    path = file.path
    text = file.content.decode() if file.content else read_text(path, MAX_BYTES)
    module = parse_module(text, path)
    devices, slices = devices_of(module, path), trace_slices(module)
    builds = []
    for device in devices:
        geometry, name = geometry_of(device, path), device_name(device)
        assumed = place_tiles(device, geometry)
        setup = read_trace_setup(device, geometry, path)
        build = Build(setup, _design(device, geometry, path), places_assumed=assumed)
        if len(devices) > 1:
            build = replace(build, device=name, slices=tuple(slices.get(name, ())))
        builds.append(build)
    return builds


def read_device(path: Path) -> Build | None:
    """For `aie.mlir@name`, that device of the file. None if the path is not of this form."""
    file_name, _, device = path.name.rpartition("@")
    if path.exists() or not file_name or not path.with_name(file_name).is_file():
        return None
    builds = read_builds(InputFile.at(path.with_name(file_name), named=True))
    by_name = {build.device: build for build in builds if build.device}
    if device not in by_name:
        remedy = f"Choose from {listed(by_name)}." if by_name else f"Leave out @{device}."
        cause = f"@{device} is not one of several devices that it traces"
        raise InputError(path.with_name(file_name), cause, remedy)
    return by_name[device]


def _design(device: MlirOp, geometry: Geometry, path: Path) -> Design:
    graph = device_name(device)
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
