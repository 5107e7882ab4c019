"""Tells which files hold a status dump or a hang message."""

import re

from aieprof.formats import console
from aieprof.formats.host.kinds import kind_of as host_kind
from aieprof.formats.reading import InputFile
from aieprof.formats.simulator.runs import SimulatorFile
from aieprof.formats.simulator.runs import kind_of as simulator_kind

REPORT_HEADINGS = ("Aie_Metadata", "No AIE columns are active", "Shim Status")
EXAMINE_MARKS = (*REPORT_HEADINGS, "Program Counter", "_lock_stall", "stream_stall_")
WARNING_MARKS = ("Potential deadlock/hang", "Potential stuck cores", "Error(s) found in tile")
STALL_TABLE_MARKS = ("Core Stall Status", "in Hang State for", "are in stalled state", " stall ->")
X86_MARKS = ("Detected deadlock", "Deadlock diagnosis", "is blocked while")
NPU_MARKS = (
    "ERT_CMD_STATE_",
    "txn_op_idx",
    "Firmware timeout state",
    "amdxdna",
    "Kernel did not complete",
    "unexpected command state",
    "DRM_IOCTL_AMDXDNA",
)
TEST_LIBRARY_MARKS = (", timer is ",)

_DUMP_NAME = re.compile(r"aie(shim|mem)?_status.*\.json(\.xz)?", re.I)
_JSON_MARKS = (b'"Aie_Metadata"', b'"Aie_Shim_Status"', b'"Aie_Mem_Status"', b'"aie_core"')
_CONSOLE_MARKS = (*EXAMINE_MARKS, *WARNING_MARKS, *X86_MARKS, *NPU_MARKS, *TEST_LIBRARY_MARKS)


def is_json_dump(file: InputFile) -> bool:
    """The name alone is enough, so that an empty or cut dump is reported and not passed over."""
    if _DUMP_NAME.fullmatch(file.path.name):
        return True
    if any(mark in file.head for mark in _JSON_MARKS):
        return file.path.suffix.lower() == ".json" or console.may_be_console(file)
    # `xrt-smi` may put other reports first.
    return b'"creation_date"' in file.head and console.holds(file, _JSON_MARKS)


def may_hold_messages(file: InputFile) -> bool:
    """A simulator's log is left to its own reader, unless it holds another tool's message."""
    if not console.may_be_console(file):
        return False
    # A waveform or a host trace can be large, and its names can look like the marks.
    simulated = simulator_kind(file)
    if simulated not in (None, SimulatorFile.LOG) or host_kind(file):
        return False
    marks = _CONSOLE_MARKS if simulated else (*_CONSOLE_MARKS, *STALL_TABLE_MARKS)
    from_web_page = console.NO_BREAK_SPACE in file.text
    return from_web_page or console.holds(file, [mark.encode() for mark in marks])
