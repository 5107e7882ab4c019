"""Finds the trace set-up in an instruction stream: `insts.txt` or `insts.bin`.

Layouts: Xilinx/aie-rt, xaie_txn.h, and Xilinx/mlir-aie, TxnEncoding.h.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aieprof.arch.geometry import DEVICES
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size, read_text
from aieprof.formats.reading import InputFile

if TYPE_CHECKING:
    from aieprof.formats.mlir.setup import TraceSetup

MAX_BYTES = 64 * MEGABYTE

_HEADER_WORDS = 4
_NPU_ROWS = 6
_DEVICES = {3: DEVICES["npu1"], 4: DEVICES["npu2"], 8: DEVICES["npu2"], 9: DEVICES["npu2"]}
_WRITE, _BLOCK_WRITE, _MASK_WRITE, _FIRST_CUSTOM = 0, 1, 3, 128
_HEX_WORD = re.compile(r"(?:0x)?[0-9a-f]{1,8}", re.IGNORECASE)
_REBUILD = "Build it again, or give the design's MLIR instead."


class _Layout(NamedTuple):
    """Word positions within an operation, and the sizes of those that state none."""

    address: int
    value: int
    block_size: int
    words: dict[int, int]


# By version (major, minor). Codes 4 to 8: mask poll, no-op, preempt, busy mask poll, load PDI.
_LAYOUTS = {
    (0, 1): _Layout(
        2, 4, 3, {_WRITE: 6, _MASK_WRITE: 7, 4: 7, 5: 1, 6: 1, 7: 7, 8: 4, 10: 4, 12: 3}
    ),
    (1, 0): _Layout(1, 2, 2, {_WRITE: 3, _MASK_WRITE: 4, 4: 4, 5: 1, 6: 1, 7: 4, 8: 4}),
}


def is_transactions(file: InputFile) -> bool:
    return _binary(file) or _is_header(_first_text_word(file))


def read_transactions(file: InputFile) -> "TraceSetup":
    from aieprof.formats.mlir.setup import TraceSetup

    words = _words(file)
    major, minor, device, _ = words[0].to_bytes(4, "little")
    layout = _LAYOUTS[major, minor]
    setup = TraceSetup(file.path, _DEVICES[device])
    if len(words) < _HEADER_WORDS or words[3] > 4 * len(words):
        raise InputError(file.path, "it is shorter than its header says", _REBUILD)
    position = _HEADER_WORDS
    for _ in range(words[2]):
        operation = _operation_at(words, position, layout, file.path)
        _apply(operation, layout, setup)
        position += len(operation)
    return setup


def _operation_at(words: list[int], position: int, layout: _Layout, path: Path) -> list[int]:
    head = [*words[position : position + 4], 0, 0, 0, 0]
    code = head[0] & 0xFF
    if code == _BLOCK_WRITE:
        size = head[layout.block_size] // 4
        size = size if size > layout.block_size else 0
    else:
        size = head[1] // 4 if code >= _FIRST_CUSTOM else layout.words.get(code, 0)
    if not 0 < size <= len(words) - position:
        cause = f"the operation at word {position:,} (code {code}) is unknown or cut short"
        raise InputError(path, cause, _REBUILD)
    return words[position : position + size]


def _apply(operation: Sequence[int], layout: _Layout, setup: "TraceSetup") -> None:
    code = operation[0] & 0xFF
    if code == _WRITE:
        setup.write_address(operation[layout.address], operation[layout.value])
    elif code == _MASK_WRITE:
        setup.write_address(operation[layout.address], *operation[layout.value : layout.value + 2])
    elif code == _BLOCK_WRITE:
        for index, value in enumerate(operation[layout.block_size + 1 :]):
            setup.write_address(operation[layout.address] + 4 * index, value)


def _words(file: InputFile) -> list[int]:
    if _binary(file):
        check_size(file.path, MAX_BYTES)
        words: list[int] = np.fromfile(file.path, "<u4").tolist()
        return words
    words = []
    for number, line in enumerate(read_text(file.path, MAX_BYTES).split("\n"), 1):
        for word in line.split():
            if not _HEX_WORD.fullmatch(word):
                raise InputError(file.path, f"{word[:20]!r} is no hex word", _REBUILD, number)
            words.append(int(word, 16))
    return words


def _binary(file: InputFile) -> bool:
    return _is_header(int.from_bytes(file.head[:4], "little"))


def _first_text_word(file: InputFile) -> int:
    first = file.text.split(maxsplit=1)[:1]
    return int(first[0], 16) if first and _HEX_WORD.fullmatch(first[0]) else 0


def _is_header(word: int) -> bool:
    major, minor, device, rows = word.to_bytes(4, "little")
    return (major, minor) in _LAYOUTS and device in _DEVICES and rows == _NPU_ROWS
