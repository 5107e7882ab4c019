"""The arrays that `aie.device` can name."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.errors import InputError
from aieprof.formats.mlir.syntax import SYMBOL, MlirOp

# Source: Xilinx/mlir-aie, AIEAttrs.td and AIETargetModel.h. `ipu` and `npu` are npu1's old names.
_GEOMETRIES = {
    "ipu": DEVICES["npu1"],
    "npu": DEVICES["npu1"],
    "npu1": DEVICES["npu1"],
    "npu2": DEVICES["npu2"],
    "xcvc1902": DEVICES["vc1902"],
    "xcve2802": DEVICES["ve2802"],
    "xcve2302": replace(DEVICES["ve2802"], columns=17, memory_tile_rows=1, core_rows=2),
}


def devices_of(module: MlirOp, path: Path) -> list[MlirOp]:
    """The devices that set up a trace or, if none does, the one with the most cores."""
    devices = list(module.walk("aie.device"))
    if not devices:
        raise InputError(path, "it has no aie.device", "Give the MLIR that aiecc compiled.")
    traced = [device for device in devices if _is_traced(device)]
    return traced or [max(devices, key=lambda device: len(list(device.walk("aie.core"))))]


def device_name(device: MlirOp) -> str:
    name = re.match(rf"\s*\([^)]*\)\s*{SYMBOL}", device.text)
    return name[1] if name else "main"


def geometry_of(device: MlirOp, path: Path) -> Geometry:
    if re.match(r"\s*\(\s*\)", device.text):
        raise InputError(
            path,
            "it is in MLIR's generic form, which aieprof does not read",
            "Convert it with `aie-opt FILE -o aie.mlir`. Python prints a module in this form "
            "when it fails verification.",
            device.line,
        )
    name = re.match(r"\s*\(\s*([a-z\d]*)", device.text.lower())
    if not name or name[1] not in _GEOMETRIES:
        raise InputError(
            path,
            f"aieprof does not know the device {name[1] if name else ''!r}",
            "Leave this file out, and name the slots with --slots and --generation.",
            device.line,
        )
    return _GEOMETRIES[name[1]]


def trace_slices(module: MlirOp) -> dict[str, list[range]]:
    """By device, the bytes of the trace buffer that a sequence over several devices gives it."""
    slices = defaultdict(list)
    for sequence in module.walk("aie.runtime_sequence"):
        for fields in re.findall(r"#aie\.trace_slice<([^<>]*)>", sequence.text):
            attribute = MlirOp("aie.trace_slice", sequence.line, text=fields)
            offset, size = attribute.integer("offset"), attribute.integer("size")
            if (device := attribute.word("device")) and offset is not None and size:
                slices[device].append(range(offset, offset + size))
    return slices


def _is_traced(device: MlirOp) -> bool:
    traces = device.walk("aie.trace", "aie.trace.config", "aie.packet_source", "aie.flow")
    return any(each.name.startswith("aie.trace") or "Trace" in each.text for each in traces)
