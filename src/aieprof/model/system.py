"""Limits that belong to the machine around the array, with each device's defaults.

They differ between machines that have the same device, so each has a range and a source.
docs/model.md gives the measurements.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from aieprof.arch.geometry import DEVICES, Geometry

DDR_BURST_BYTES = 64
"""A row takes as long as the whole bursts that hold it. On Phoenix, 32 bytes cost what 64 do."""
PORT_LAUNCH_US = 1.9
"""What each GMIO port adds to a launch. On Krackan, 30 more channels take 57 us (amd/IRON's CI)."""
_ROW_DDR_BYTES = {"npu2": 128}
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
    "ddr_mb_per_s": Default(11_000, 10_500, 15_600, "AMD's GMIO tutorial on a VCK190"),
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
        "ddr_mb_per_s": Default(58_000, 47_000, 74_000, "GEMV and copies on Krackan"),
        "launch_us": Default(158, 52, 203, "amd/IRON's smallest operators on Krackan"),
        "row_ns": _ROW_NS,
        "task_cycles": _TASK_CYCLES,
    },
}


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


def defaults(device: str, gmio_ports: int) -> dict[str, Default]:
    """The default of each field of `System`, for a design with so many GMIO ports."""
    launch = _DEFAULTS[device]["launch_us"]
    if launch.value:
        ports = round(gmio_ports * PORT_LAUNCH_US)
        launch = Default(
            launch.value + ports, launch.low + ports, launch.high + ports, launch.source
        )
    return _DEFAULTS[device] | {"launch_us": launch}
