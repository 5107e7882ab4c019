"""Finding the packets in a buffer of words, and the next packet after damage.

A packet is a header and seven payload words. Source: AM020, "Packet-switched streams"; the packet
types are the convention of mlir-aie and of XRT, which uses 4 for the interface.
"""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.frames import is_start
from aieprof.formats.trace.words import Words

PACKET_WORDS = 8
PAYLOAD_WORDS = 7
UNKNOWN_ID = -1
"""The packet id of a unit that is known from something other than its packets."""

_MODULES = (Module.CORE, Module.MEMORY, Module.INTERFACE, Module.MEMORY_TILE, Module.INTERFACE)
_WORDS_AT_ONCE = 1 << 16
_RESERVED_BITS = 0x7000_8FE0
_COLUMN_SHIFT, _ROW_SHIFT, _TYPE_SHIFT = 21, 16, 12


class Unit(NamedTuple):
    """A trace unit, as its packet headers name it."""

    tile: Tile
    module: Module
    packet_type: int
    packet_id: int

    @classmethod
    def of_header(cls, header: int) -> Self:
        tile = Tile(header >> _COLUMN_SHIFT & 0x7F, header >> _ROW_SHIFT & 0x1F)
        packet_type = header >> _TYPE_SHIFT & 7
        return cls(tile, _MODULES[packet_type], packet_type, header & 0x1F)

    @property
    def header(self) -> int:
        word = self.tile.column << _COLUMN_SHIFT | self.tile.row << _ROW_SHIFT
        word |= self.packet_type << _TYPE_SHIFT | self.packet_id
        return word | (~word.bit_count() & 1) << 31

    def __str__(self) -> str:
        return f"{self.module.label} {self.tile}"


class Damage(NamedTuple):
    """Words that were passed over."""

    position: int
    words: int
    header: int | None
    """The header of the one unit that lost them, or None if it may be any."""


@dataclass(eq=False)
class PacketPositions:
    """Where the packets of one buffer are."""

    stretches: list[range] = field(default_factory=list)
    """The positions of the headers, in unbroken series."""
    damage: list[Damage] = field(default_factory=list)
    cut: list[range] = field(default_factory=list)
    """The words of each packet that ends early, at unused space or at the end of the file."""

    def __len__(self) -> int:
        return sum(map(len, self.stretches))


def find_packets(words: Words) -> PacketPositions:
    return _Search(words).run()


def is_trace(words: Words, packets: PacketPositions) -> bool:
    """Random data passes for a header now and then, so one packet proves nothing."""
    if any(len(each) > 1 and is_start(words[each.start + 1]) for each in packets.stretches):
        return True
    used = np.count_nonzero(words)
    if not len(packets) or 2 * PACKET_WORDS * len(packets) < used:
        return False
    if not _has_hex_letter(words):
        return False  # a list of decimal numbers, such as a port's input
    # In a buffer of small numbers most words are shaped like headers, and not one in eight.
    shaped = np.count_nonzero(words & _RESERVED_BITS == 0) - (len(words) - used)
    return bool(2 * shaped <= used)


def _has_hex_letter(words: Words) -> bool:
    """A digit above 9 has its bit 3 set, and bit 2 or bit 1."""
    parts = (words[at : at + _WORDS_AT_ONCE] for at in range(0, len(words), _WORDS_AT_ONCE))
    return any((each & 0x8888_8888 & (each << 1 | each << 2)).any() for each in parts)


def _header_positions(words: Words) -> NDArray[np.intp]:
    """Where the words are that are well formed and name a unit that the buffer bears out."""
    # The usual case needs no search: every eighth word is a header or unused.
    on_grid = words[::PACKET_WORDS].copy()
    valid = _are_headers(on_grid, np.append(words[1::PACKET_WORDS], np.uint32(0))[: len(on_grid)])
    if (valid | (on_grid == 0)).all():
        return np.flatnonzero(valid) * PACKET_WORDS

    at = np.flatnonzero(words[:-1] & _RESERVED_BITS == 0)
    at = at[_are_headers(words[at], words[at + 1])]
    neighbourly = np.pad(words == 0, PACKET_WORDS, constant_values=True)
    neighbourly[at + PACKET_WORDS] = True
    proven = (neighbourly[at] & neighbourly[at + 2 * PACKET_WORDS]) | is_start(words[at + 1])
    doubtful = np.flatnonzero(~proven)
    proven[doubtful] = np.isin(words[at[doubtful]], words[at[proven]])
    positions: NDArray[np.intp] = at[proven]
    return positions


def _are_headers(words: Words, following: Words) -> NDArray[np.bool_]:
    """Only the interface is in row 0. A word that the next one repeats is constant data."""
    kind = words >> _TYPE_SHIFT & 7
    in_row_0 = words & 0x1F << _ROW_SHIFT == 0
    valid: NDArray[np.bool_] = (words & _RESERVED_BITS == 0) & (np.bitwise_count(words) & 1 == 1)
    valid &= (kind < len(_MODULES)) & (in_row_0 == ((kind == 2) | (kind == 4)))
    valid &= words != following
    return valid


def _used_length(words: Words) -> int:
    """The length without trailing zeros."""
    return bytes(words != 0).rfind(1) + 1


class _Search:
    """Follows headers eight words apart, and decides at each break what can still be trusted."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self.found = PacketPositions()
        self.headers = _header_positions(words)
        lasts = self.headers[np.diff(self.headers, append=-1) != PACKET_WORDS]
        following = self.headers.searchsorted(lasts + PACKET_WORDS).clip(max=len(self.headers) - 1)
        lasts = lasts[self.headers[following] != lasts + PACKET_WORDS]
        self.lasts = [lasts[lasts % PACKET_WORDS == n].tolist() for n in range(PACKET_WORDS)]

    def run(self) -> PacketPositions:
        first = self._header_after(-1)
        self._pass_over(0, first)
        while first < len(self.words):
            lasts = self.lasts[first % PACKET_WORDS]
            last = lasts[bisect_left(lasts, first)]
            whole, following = self._judge_last(last)
            if stretch := range(first, last + whole, PACKET_WORDS):
                self.found.stretches.append(stretch)
            first = following
        return self.found

    def _header_after(self, position: int) -> int:
        index = self.headers.searchsorted(position, "right")
        return int(self.headers[index]) if index < len(self.headers) else len(self.words)

    def _judge_last(self, last: int) -> tuple[bool, int]:
        """Whether the last packet of a series can be decoded, and where the next series begins."""
        end = last + PACKET_WORDS
        following = self._header_after(end - 1)
        beyond = _used_length(self.words[end:following])
        if not self.words[end : end + min(beyond, 2)].any():
            size = _used_length(self.words[last:end])
            # With one word short, that word may be missing from anywhere in the packet.
            whole = size != PAYLOAD_WORDS
            if size < PAYLOAD_WORDS:
                self.found.cut.append(range(last, last + size))
        elif (early := self._header_after(last)) < end:
            whole, size, following = False, early - last, early
        else:
            # Only a bad or lost header leaves the packet before it beyond doubt.
            whole, size = beyond % PACKET_WORDS in (0, PAYLOAD_WORDS), PACKET_WORDS
        if not whole:
            self.found.damage.append(Damage(last, size, int(self.words[last])))
        self._pass_over(end, following)
        return whole, following

    def _pass_over(self, start: int, end: int) -> None:
        if length := _used_length(self.words[start:end]):
            position = start + int((self.words[start:end] != 0).argmax())
            count = start + length - position
            owner = self._owner(int(self.words[position])) if count == PACKET_WORDS else None
            self.found.damage.append(Damage(position, count, owner))

    def _owner(self, bad_header: int) -> int | None:
        """The only header from which this one differs by one bit."""
        near = self._known[np.bitwise_count(self._known ^ np.uint32(bad_header)) == 1]
        return int(near[0]) if len(near) == 1 else None

    @cached_property
    def _known(self) -> Words:
        return np.unique(self.words[self.headers])
