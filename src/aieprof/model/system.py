"""Limits that belong to the machine around the array, with each device's defaults.

They differ between machines that have the same device, so each has a range and a source.
docs/model.md gives the measurements.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import ceil
from typing import NamedTuple

from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Direction, PortKind
from aieprof.model.ddr import PortTraffic, two_way_share

DDR_BURST_BYTES = 64
"""A row takes as long as the whole bursts that hold it. On Phoenix, 32 bytes cost what 64 do."""
PORT_LAUNCH_US = 1.9
"""What each GMIO port adds to a launch. On Krackan, 30 more channels take 57 us (amd/IRON's CI)."""
_ROW_DDR_BYTES = {"npu2": 160}
"""What a strided row takes of DDR beyond its own bytes. In traces of GEMMs on Strix, tiling one
operand speeds up the other. The Phoenix measurements show no such cost."""


class Default(NamedTuple):
    value: float
    low: float
    high: float
    source: str


@dataclass(frozen=True, slots=True)
class System:
    """The values in force, under the names that they have in a design file."""

    clock_mhz: float
    ddr_mb_per_s: float
    launch_us: float
    row_ns: float
    task_cycles: float


_ROW_NS = Default(20, 14, 28, "strided GEMMs on a Ryzen 7 8700G")
_TASK_CYCLES = Default(2785, 2700, 2870, "traces of DMA tasks on Phoenix")
_VERSAL = {
    "clock_mhz": Default(1250, 1250, 1250, "the default of AMD's platforms"),
    "ddr_mb_per_s": Default(11_000, 10_500, 15_600, "GMIO benchmarks on a VCK190"),
    "launch_us": Default(0, 0, 0, "left out, since none is published for Versal"),
    "row_ns": Default(20, 0, 40, "assumed to be as on Phoenix"),
    "task_cycles": Default(2785, 0, 5600, "assumed to be as on Phoenix"),
}
_LATER_VERSAL = _VERSAL | {
    "ddr_mb_per_s": Default(11_000, 10_500, 48_000, "assumed to be as on a VCK190")
}
_DEFAULTS = {
    "vc1902": _VERSAL,
    "ve2802": _LATER_VERSAL,
    "vek385": _LATER_VERSAL,
    "npu1": {
        "clock_mhz": Default(1028, 800, 1800, "read on Linux; Windows runs it at 1,800"),
        "ddr_mb_per_s": Default(47_600, 10_000, 47_600, "reads on a Ryzen 7 8700G"),
        "launch_us": Default(166, 108, 620, "submit to wait on a Ryzen 7 8700G"),
        "row_ns": _ROW_NS,
        "task_cycles": _TASK_CYCLES,
    },
    "npu2": {
        "clock_mhz": Default(1800, 1560, 1800, "the top of the Linux driver's table"),
        "ddr_mb_per_s": Default(64_000, 47_000, 77_000, "GEMV and copies on Krackan"),
        "launch_us": Default(158, 52, 203, "amd/IRON's smallest operators on Krackan"),
        "row_ns": _ROW_NS,
        "task_cycles": _TASK_CYCLES,
    },
}


_ONE_WAY_DDR_MB_PER_S = {"vc1902": 15_600, "ve2802": 15_600, "vek385": 15_600, "npu2": 56_000}
"""For reads alone: mlir-aie's 16 reads on a VCK190, and GEMV on Krackan. Writes alone are assumed
to be the same. The defaults above are for as many writes as reads, where that is published."""


def device_of(geometry: Geometry) -> str:
    """The model's device that is most like this array."""
    alike = [name for name, known in DEVICES.items() if known.generation is geometry.generation]
    return max(alike, key=lambda name: DEVICES[name].hw_gen == geometry.hw_gen)


def strided_mb_per_s(row_bytes: int, stream_mb_per_s: float, row_ns: float) -> float:
    """What one channel moves if its data lies in DDR in separate rows of this length."""
    bursts = ceil(row_bytes / DDR_BURST_BYTES)
    return row_bytes / (row_ns / 1000 + bursts * DDR_BURST_BYTES / stream_mb_per_s)


def ddr_weight(device: str, row_bytes: int | None) -> float:
    """The bytes of DDR's limit that each byte of a port takes."""
    return 1 + _ROW_DDR_BYTES.get(device, 0) / row_bytes if row_bytes else 1.0


def defaults(device: str, gmios: Sequence[PortTraffic] = ()) -> dict[str, Default]:
    """The default of each field of `System`, for a design with these GMIO ports."""
    launch, ddr = _DEFAULTS[device]["launch_us"], _DEFAULTS[device]["ddr_mb_per_s"]
    one_way = _ONE_WAY_DDR_MB_PER_S.get(device, ddr.value)
    ddr = ddr._replace(value=round(one_way + (ddr.value - one_way) * two_way_share(gmios), -2))
    if launch.value:
        ports = round(len(gmios) * PORT_LAUNCH_US)
        launch = Default(
            launch.value + ports, launch.low + ports, launch.high + ports, launch.source
        )
    return _DEFAULTS[device] | {"launch_us": launch, "ddr_mb_per_s": ddr}


def machine_limits(flow: Dataflow) -> dict[str, Default]:
    """Each field of `System` for a graph: what its design states, or else the default."""
    design, device = flow.design, device_of(flow.design.geometry)
    gmios = [
        PortTraffic(
            port.direction is Direction.INPUT,
            sum(flow.volume(end.connection) or 0 for end in flow.ends(port.name)),
            ddr_weight(device, port.tasks.row_bytes if port.tasks else None),
        )
        for port in design.ports
        if port.kind is PortKind.GMIO
    ]
    stated = asdict(design.system) if design.system else {}
    return defaults(device, gmios) | {
        key: Default(value, value, value, "the design file")
        for key, value in stated.items()
        if value is not None
    }
