"""What XRT, mlir-aie's hosts and the NPU's driver print when a launch does not complete.

Sources: Xilinx/XRT 963c58ee22, xrt_kernel.cpp and hw_queue.cpp; amd/xdna-driver, aie2_ctx.c,
aie2_error.c and its watchdog (TDR).
"""

import re
from collections.abc import Iterator
from pathlib import Path

from aieprof.arch.core_status import CoreState
from aieprof.arch.events import event_names
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.profile.status import CoreStatus, FailedCommand, Reporter, Snapshot, TileStatus

_TIMEOUT = "ERT_CMD_STATE_TIMEOUT"
_STATE = re.compile(r"ERT_CMD_STATE_(?:TIMEOUT|ABORT|ERROR|NORESPONSE)\b")
_STATE_NUMBER = re.compile(r"Kernel did not complete\. Returned status: *(\d)\b")
_STATES = {
    "5": "ERT_CMD_STATE_ERROR",
    "6": "ERT_CMD_STATE_ABORT",
    "8": _TIMEOUT,
    "9": "ERT_CMD_STATE_NORESPONSE",
}
_DRIVER_TIMEOUT = re.compile(
    r"Firmware timeout state|Dumping ctx |txn_op_idx\s*=\s*0x"
    r"|Device isn.t making progress|TDR timeout detected|aie2_set_cmd_timeout"
)
_ABANDONED = re.compile(r"wait\(\)\s+unexpected\s+command\s+state")
_DRIVER_ERROR = re.compile(
    r"DRM_IOCTL_AMDXDNA\w{1,40} IOCTL failed.{0,80}|amdxdna.{0,60}\*ERROR\* (.{1,120})"
    r"|Received Hw err.{0,40}"
)
_REGISTERS = {
    "txn_op_idx": "TXN OP ID",
    "ctx_pc": "Context PC",
    "fatal_error_type": "Fatal error type",
    "fatal_error_exception_type": "Fatal error exception type",
    "fatal_error_exception_pc": "Fatal error exception PC",
    "fatal_error_app_module": "Fatal error app module",
}
"""XRT's names, and the driver's."""
_PAGE_FAULT = re.compile(r"amdxdna[^\n]{0,120}IO_PAGE_FAULT")
_OLDER_ERROR = re.compile(r"Row: (\d{1,2}), Col: (\d{1,2}), module (\d), event ID (\d{1,3})")
_ERROR = re.compile(r"Tile location \(Row, Column\)\W{1,8}(\d{1,2})\W{1,4}(\d{1,2})")
_EVENT = re.compile(r"Event \(ID\)\W{1,8}([^\n]{1,80})")
_LONGEST_ERROR = 800
_FIRST_CORE_ROW = 2


def read_npu_messages(text: str, path: Path) -> Snapshot | None:
    """The last failure's registers, with every hardware error. None if nothing failed."""
    states = [*_STATE.findall(text), *map(_STATES.get, _STATE_NUMBER.findall(text))]
    # After a timeout the driver aborts the commands that were queued behind it.
    timed_out = _TIMEOUT in states or (not states and _DRIVER_TIMEOUT.search(text))
    state = _TIMEOUT if timed_out else next(filter(None, states), None)
    registers = {
        name: int(values[-1], 16)
        for name, label in _REGISTERS.items()
        if (values := re.findall(rf"(?:{name}|{label})\s*[=:]\s*0x([\da-fA-F]{{1,8}})\b", text))
    }
    errors: dict[Tile, dict[str, None]] = {}
    for tile, event in _errors(text):
        errors.setdefault(tile, {})[event] = None
    tiles = {
        tile: TileStatus(
            CoreStatus(CoreState.ERROR) if tile.row >= _FIRST_CORE_ROW else None,
            errors=tuple(events),
        )
        for tile, events in errors.items()
    }
    page_faults, abandoned = len(_PAGE_FAULT.findall(text)), bool(_ABANDONED.search(text))
    if not (state or tiles or page_faults or abandoned):
        return None
    command = FailedCommand(state, registers, page_faults, abandoned)
    return Snapshot(Reporter.NPU, path, tiles, command=command)


def driver_error(text: str) -> str | None:
    """The driver's first complaint, which need not be about a launch."""
    found = _DRIVER_ERROR.search(text)
    return found and (found[1] or found[0]).strip()


def _errors(text: str) -> Iterator[tuple[Tile, str]]:
    """The driver gives the row first."""
    for row, column, kind, number in _OLDER_ERROR.findall(text):
        memory = Module.MEMORY if int(row) >= _FIRST_CORE_ROW else Module.MEMORY_TILE
        module = {"0": memory, "1": Module.CORE}.get(kind, Module.INTERFACE)
        name = event_names(Generation.AIE_ML, module).get(int(number), f"event {number}")
        yield Tile(int(column), int(row)), name
    for found in _ERROR.finditer(text):
        event = _EVENT.search(text, found.end(), found.end() + _LONGEST_ERROR)
        yield Tile(int(found[2]), int(found[1])), event[1].strip() if event else "an unnamed error"
