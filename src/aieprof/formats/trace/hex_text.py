"""Hex words in text, parsed a block at a time with no Python work per word."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLOCK_BYTES = 9 << 15
_DIGITS = 8

# What a character is, where it is not a digit's value.
_X, _OTHER, _SPACE, _LINE_END = 0x10, 0x20, 0x40, 0x80


def _kind(character: str) -> int:
    if character in "0123456789abcdefABCDEF":
        return int(character, 16)
    if character in "\r\n":
        return _LINE_END
    if character in "xX":
        return _X
    return _SPACE if character in " \t\f\x1a\xa0,;\"'[]" else _OTHER


_KINDS = bytes(_kind(chr(code)) for code in range(256))
_LAST_BYTES = np.array([(1 << 64) - (1 << 8 * (8 - n)) for n in range(9)], np.uint64)


class HexBlock(NamedTuple):
    """The words of some whole lines. A line that holds anything else gives none."""

    text: bytes
    words: NDArray[np.uint32]
    ends: NDArray[np.intp] | range
    """Where in `text` each word ends."""
    other_lines: NDArray[np.intp]
    """An offset into each line that was passed over."""

    def lines_before(self, offset: int) -> int:
        before = self.text[:offset]
        return before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")


def read_blocks(path: Path) -> Iterator[HexBlock]:
    with path.open("rb") as stream:
        text = stream.read(_BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
        while more := stream.read(_BLOCK_BYTES):
            cut = _last_break(text)
            yield parse_block(text[:cut])
            text = text[cut:] + more
        yield parse_block(text)


def _last_break(text: bytes) -> int:
    """After the last line end or, in one endless line, the last separator. Never inside CR LF."""
    breaks = (text.rfind(b"\n"), *(text.rfind(mark, 0, -1) for mark in (b"\r", b" ", b",")))
    return next((at + 1 for at in breaks if at >= 0), len(text))


def parse_block(text: bytes) -> HexBlock:
    return _parse_padded_lines(text) or _parse_any(text)


def _parse_padded_lines(text: bytes) -> HexBlock | None:
    """The quick way for mlir-aie's form: eight digits and a line feed."""
    lines, rest = divmod(len(text), _DIGITS + 1)
    if rest or text[_DIGITS :: _DIGITS + 1] != b"\n" * lines:
        return None
    try:
        data = bytes.fromhex(text.decode("ascii"))
    except ValueError:
        return None
    if len(data) != 4 * lines:
        return None
    words = np.frombuffer(data, ">u4").astype(np.uint32)
    return HexBlock(text, words, range(_DIGITS, len(text), _DIGITS + 1), np.empty(0, np.intp))


def _parse_any(text: bytes) -> HexBlock:
    # The margin lets every word be read as the eight characters that end it.
    padded = (b" " * _DIGITS + text + b" ").translate(_KINDS)
    kinds = np.frombuffer(padded, np.uint8)[_DIGITS:]
    inside = np.frombuffer(padded, np.uint8)[_DIGITS - 1 :] < _SPACE
    edges = np.flatnonzero(inside[1:] != inside[:-1])
    starts, ends = edges[::2], edges[1::2]
    prefixed = (kinds.take(starts + 1) == _X) & (kinds.take(starts) == 0)
    digits = ends - starts - 2 * prefixed
    faults = starts[(digits < 1) | (digits > _DIGITS)]
    strange = (kinds & (_X | _OTHER)) != 0
    if np.count_nonzero(strange) > np.count_nonzero(prefixed):
        strange[starts[prefixed] + 1] = False
        faults = np.concatenate([faults, np.flatnonzero(strange)])
    if len(faults):
        line = np.cumsum(kinds == _LINE_END)
        other, first = np.unique(line[faults], return_index=True)
        kept = ~np.isin(line[starts], other)
        ends, digits, faults = ends[kept], digits[kept], faults[first]
    windows = np.ndarray(len(text) + 1, "<u8", padded, strides=(1,))
    return HexBlock(text, _pack_digits(windows[ends] & _LAST_BYTES.take(digits)), ends, faults)


def _pack_digits(digits: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """Words from eight digit values each, the most significant in the lowest byte."""
    pairs = digits.astype("<u8", copy=False).view("<u2")
    octets: NDArray[np.uint8] = (pairs << 4 | pairs >> 8).astype(np.uint8)
    return octets.view(">u4").astype(np.uint32)
