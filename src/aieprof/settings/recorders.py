"""XRT's recorders other than the array's counters and trace: of the host, the PL and hangs."""

from typing import NamedTuple

from aieprof.settings import keys
from aieprof.settings.keys import Key


class XrtRecorder(NamedTuple):
    key: Key
    label: str
    files: tuple[str, ...]
    """Patterns for what it writes. With continuous_trace, later parts start with a number."""


_NATIVE, _OPENCL, _HAL = "*native_trace.csv", "*opencl_trace.csv", "*hal_host_trace.csv"

# Source: Xilinx/XDP a251813ac6, the writers of each plug-in.
RECORDERS = (
    XrtRecorder(keys.NATIVE_TRACE, "native API calls", (_NATIVE,)),
    XrtRecorder(keys.OPENCL_TRACE, "OpenCL calls", (_OPENCL,)),
    XrtRecorder(keys.HAL_TRACE, "driver calls", (_HAL,)),
    XrtRecorder(keys.HOST_TRACE, "host calls", (_NATIVE, _OPENCL, _HAL)),
    XrtRecorder(keys.DEVICE_TRACE, "PL monitors", ("*device_trace_*.csv",)),
    XrtRecorder(keys.STATUS, "core status", ("aie_status_*.json", "aieshim_status_*.json")),
)
