"""Every dump and hang message in one console's output."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aieprof.arch.core_status import decode_status
from aieprof.arch.generations import Tile
from aieprof.errors import InputError
from aieprof.formats import console
from aieprof.formats.reading import Context, InputFile
from aieprof.formats.status import kinds
from aieprof.formats.status.examine_text import read_examine_text
from aieprof.formats.status.npu_messages import driver_error, read_npu_messages
from aieprof.formats.status.stall_table import read_stall_table
from aieprof.formats.status.x86_deadlock import read_x86_deadlock
from aieprof.formats.status.xrt_tiles import REMEDY
from aieprof.formats.status.xrt_warnings import read_warnings
from aieprof.profile.merge import combine
from aieprof.profile.profile import Profile, Source
from aieprof.profile.status import CoreStatus, Reporter, Snapshot, TileStatus

# Source: Xilinx/mlir-aie 065f22ef18, `mlir_aie_print_tile_status` in test_library.cpp.
_CORE_LINE = re.compile(
    r"Core \[(\d{1,3}), (\d{1,3})\] status is ([\dA-F]{8}), timer is \d+,\s+PC\s+is\s+([\dA-F]{8})"
)
_DRIVER_REMEDY = (
    "If an earlier launch hung, give that program's output with the whole of `dmesg`. If no "
    "program can start, reload the amdxdna driver."
)


def read_messages(file: InputFile, context: Context) -> Profile:
    """A profile without snapshots if the file holds none."""
    path, text = file.path, console.without_colour(file.read_text(console.LIMIT_BYTES))
    text = text.replace(console.NO_BREAK_SPACE, " ")

    def has(marks: Sequence[str]) -> bool:
        return any(mark in text for mark in marks)

    parts = read_examine_text(text, path, context) if has(kinds.EXAMINE_MARKS) else []
    parts += read_warnings(text, path, context)
    for marks, read, source in (
        (kinds.NPU_MARKS, read_npu_messages, Source.HARDWARE),
        (kinds.TEST_LIBRARY_MARKS, _read_core_lines, None),
        (kinds.STALL_TABLE_MARKS, read_stall_table, Source.SIMULATOR),
        (kinds.X86_MARKS, read_x86_deadlock, Source.SIMULATOR),
    ):
        if has(marks) and (snapshot := read(text, path)):
            parts.append(Profile(source, snapshots=(snapshot,)))
    if not parts and has(kinds.REPORT_HEADINGS):
        raise InputError(path, "it is a status report that gives no tile's state", REMEDY)
    # A system log that merely lies beside a run may hold errors of any age.
    if not parts and file.named and (error := driver_error(text)):
        cause = f'it holds an error of the driver, "{error}", but the state of no launch or core'
        raise InputError(path, cause, _DRIVER_REMEDY)
    return replace(combine(parts), files=(path,))


def _read_core_lines(text: str, path: Path) -> Snapshot | None:
    """What mlir-aie's test library prints, on a board or in the simulator."""
    tiles = {
        Tile(int(column), int(row)): TileStatus(
            CoreStatus(*decode_status(int(word, 16)), pc=int(pc, 16))
        )
        for column, row, word, pc in _CORE_LINE.findall(text)
    }
    return Snapshot(Reporter.DUMP, path, tiles) if tiles else None
