"""Files of 32-bit words: hex text, raw little-endian binary, or NumPy's `.npy`."""

import re
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size
from aieprof.formats.reading import InputFile
from aieprof.formats.trace.hex_text import HexBlock, parse_block, read_blocks
from aieprof.progress import Progress, no_progress

Words = NDArray[np.uint32]

FILE_LIMIT_BYTES = 1000 * MEGABYTE

_PADDED_LINE_BYTES = 9
"""Of mlir-aie's form, which gives a first guess at how many words a text holds."""
_NPY_MAGIC = b"\x93NUMPY"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_CUT_PADDED_WORD = re.compile(rb"(?:[\r\n][0-9a-fA-F]{8}\r?){8}[\r\n][0-9a-fA-F]{1,7}\Z")
_LEADING_ZERO = re.compile(rb"[\r\n]0[0-9a-fA-F]{7}")
_SAVE_AS_WORDS = "Save the trace buffer with numpy.save(path, buffer.view(numpy.uint32))."


class WordFile(NamedTuple):
    path: Path
    words: Words
    is_text: bool = False
    other_lines: int = 0
    """Lines below the first word that hold something else. A title above it does not count."""
    rotation: int = 0
    """Where in the file `words` begins. They go on at the file's start."""

    def rotated(self, first: int) -> "WordFile":
        """The words are moved in place where they may be, so this file is of no use afterwards."""
        words = self.words if self.words.flags.writeable else self.words.copy()
        head = words[:first].copy()
        words[:-first] = words[first:]
        words[-first:] = head
        return self._replace(words=words, rotation=first)

    def only(self, byte_ranges: Sequence[range]) -> "WordFile":
        """The file with all other words unused."""
        words = np.zeros_like(self.words)
        for each in byte_ranges:
            kept = slice(each.start // 4, each.stop // 4)
            words[kept] = self.words[kept]
        return self._replace(words=words)

    def place(self, index: int) -> str:
        """Where a word is, for a message. Slow for text, which is read again."""
        index = (index + self.rotation) % len(self.words)
        if not self.is_text:
            return f"word {index}"
        line, rest = 1, index
        for block in read_blocks(self.path):
            if rest < len(block.words):
                return f"line {line + block.lines_before(block.ends[rest])} (word {index})"
            rest -= len(block.words)
            line += block.lines_before(len(block.text))
        return f"word {index}"

    def first_other_line(self) -> int:
        """The number of the first of `other_lines`."""
        line, begun = 1, False
        for block in read_blocks(self.path):
            if len(offsets := _other_lines(block, begun)):
                return line + block.lines_before(offsets[0])
            begun |= len(block.words) > 0
            line += block.lines_before(len(block.text))
        return line


def read_words(path: Path, progress: Progress = no_progress) -> WordFile:
    """The file's words, with its form told by its content."""
    check_size(path, FILE_LIMIT_BYTES)
    head = InputFile.at(path).head
    if head.startswith(_NPY_MAGIC):
        return WordFile(path, _read_npy(path))
    if _CONTROL_BYTE.search(head):
        return WordFile(path, np.fromfile(path, "<u4").astype(np.uint32, copy=False))
    return _read_text(path, progress)


def words_of(file: InputFile, progress: Progress = no_progress) -> WordFile:
    """As `read_words`, also for bytes that lie in memory."""
    if file.content is None:
        return read_words(file.path, progress)
    if _CONTROL_BYTE.search(file.head):
        return WordFile(file.path, _from_bytes(file.content))
    return WordFile(file.path, parse_block(file.content).words)


def first_words(file: InputFile) -> Words:
    """The words in a file's head, or none. Never raises."""
    if file.head.startswith(_NPY_MAGIC):
        try:
            return array_words(_map_npy(file.path).ravel()[: len(file.head)])
        except (InputError, OSError):
            return np.empty(0, np.uint32)
    if _CONTROL_BYTE.search(file.head):
        return _from_bytes(file.head)
    return parse_block(file.text.encode()).words


def xrt_text(words: Words) -> bytes:
    """As XRT writes `aie_trace_*.txt`: `0x`, unpadded lower-case hex, and a last blank line."""
    return "".join([*map("0x%x\n".__mod__, words.tolist()), "\n"]).encode()


def _from_bytes(data: bytes) -> Words:
    return np.frombuffer(data, "<u4", len(data) // 4).astype(np.uint32, copy=False)


def _map_npy(path: Path) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, TypeError, OverflowError, TokenError) as error:
        cause = f"this .npy file is damaged or holds Python objects ({error})"
        raise InputError(path, cause, _SAVE_AS_WORDS) from error
    if array.dtype.kind not in "iu":
        raise InputError(path, f"it holds {array.dtype} values, not integers", _SAVE_AS_WORDS)
    return array


def _read_npy(path: Path) -> Words:
    return array_words(_map_npy(path).ravel())


def array_words(array: NDArray[Any]) -> Words:
    """Words stored one to an element, or a buffer seen through another integer type."""
    wide = array.itemsize > 4 and array.size and (array.min() < -(1 << 31) or array.max() >> 32)
    if array.itemsize < 4 or wide:
        return _from_bytes(array.astype(array.dtype.newbyteorder("<")).tobytes())
    return np.array(array).astype(np.uint32, copy=False)


def _read_text(path: Path, progress: Progress) -> WordFile:
    size = path.stat().st_size
    words = np.empty(size // _PADDED_LINE_BYTES, np.uint32)
    count = done = other_lines = 0
    begun = False
    for block in read_blocks(path):
        if (stop := count + len(block.words)) > len(words):
            words.resize(stop + (size - done) // _PADDED_LINE_BYTES, refcheck=False)
        words[count:stop], count = block.words, stop
        other_lines += len(_other_lines(block, begun))
        begun |= len(block.words) > 0
        done += len(block.text)
        progress(f"Reading {path.name}", done, size)
    words.resize(count, refcheck=False)
    # A file cut inside its last word would otherwise give that word's digits a wrong weight.
    if _CUT_PADDED_WORD.search(block.text[-100:]) and _LEADING_ZERO.search(block.text):
        words = words[:-1]
    return WordFile(path, words, is_text=True, other_lines=other_lines)


def _other_lines(block: HexBlock, begun: bool) -> NDArray[np.intp]:
    if begun:
        return block.other_lines
    first_word = block.ends[0] if len(block.words) else len(block.text)
    return block.other_lines[block.other_lines > first_word]
