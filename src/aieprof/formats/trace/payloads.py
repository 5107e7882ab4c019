"""Each unit's payload in one buffer, read in place through the positions of its packets."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from aieprof.formats.trace.frames import FILLER_WORD
from aieprof.formats.trace.packets import PACKET_WORDS, PAYLOAD_WORDS, PacketPositions, Unit
from aieprof.formats.trace.words import Words

_READ_AHEAD_PACKETS = 1 << 8
_PAYLOAD = np.dtype((np.void, 4 * PAYLOAD_WORDS))
"""As one opaque item, a payload is copied in one step and not word by word."""


class UnitWords:
    """The payload words that one unit has in one buffer. They are copied only when asked for."""

    def __init__(self, buffer: Words, positions: NDArray[np.int32], cut: Sequence[range]) -> None:
        """`cut` holds the words of the buffer's packets that end early, whoever sent them."""
        self.unit = Unit.of_header(int(buffer[positions[0]]))
        self._buffer = buffer
        self._positions = positions
        self._rows = np.ndarray(len(buffer) - PAYLOAD_WORDS, _PAYLOAD, buffer, 4, (4,))
        self._first, self._stop, self._held = 0, 0, buffer[:0]
        self._integers = self._held.data
        places = self.packets_from(np.array([each.start for each in cut], np.int32))
        self._cut = {
            packet: len(words) - 1
            for words, packet in zip(cut, places, strict=True)
            if packet < len(positions) and positions[packet] == words.start
        }
        self.cut_packets = list(self._cut)

    def __len__(self) -> int:
        return PAYLOAD_WORDS * len(self._positions)

    def read(self, start: int, stop: int) -> Words:
        """Those from `start` to before `stop`, with fillers for what a cut packet lacks."""
        if start < self._first or stop > self._stop:
            first = start // PAYLOAD_WORDS
            last = max(-(-stop // PAYLOAD_WORDS), first + _READ_AHEAD_PACKETS)
            self._first, self._held = first * PAYLOAD_WORDS, self._packets(first, last)
            self._stop, self._integers = self._first + len(self._held), self._held.data
        return self._held[start - self._first : stop - self._first]

    def word(self, index: int) -> int:
        if not self._first <= index < self._stop:
            self.read(index, index + 1)
        return self._integers[index - self._first]

    def position(self, index: int) -> int:
        """Where in the buffer a payload word is."""
        packet, word = divmod(index, PAYLOAD_WORDS)
        return int(self._positions[packet]) + 1 + word

    def packets_from(self, positions: NDArray[np.int32]) -> list[int]:
        """For each position in the buffer, the unit's first packet that does not lie before it."""
        packets: list[int] = self._positions.searchsorted(positions).tolist()
        return packets

    def _packets(self, first: int, stop: int) -> Words:
        at = np.minimum(self._positions[first:stop], len(self._rows) - 1, dtype=np.intp)
        payload = self._rows[at].view(np.uint32).reshape(-1, PAYLOAD_WORDS)
        cut = self.cut_packets
        for packet in cut[bisect_left(cut, first) : bisect_left(cut, stop)]:
            start, size = self._positions[packet] + 1, self._cut[packet]
            payload[packet - first] = FILLER_WORD
            payload[packet - first, :size] = self._buffer[start : start + size]
        return payload.ravel()


def split_by_unit(words: Words, packets: PacketPositions) -> Iterator[tuple[UnitWords, list[int]]]:
    """Each unit's words, and its packets before which some may be missing."""
    if len(words) < PACKET_WORDS:
        words = np.pad(words, (0, PACKET_WORDS))
    stretches = packets.stretches
    positions = np.concatenate(
        [np.arange(s.start, s.stop, s.step, dtype=np.int32) for s in stretches]
    )
    streams = _stream_of(np.concatenate([words[s.start : s.stop : s.step] for s in stretches]))
    order = np.argsort(streams, kind="stable")
    positions, streams = positions[order], streams[order]
    del order
    damaged_at = np.array([each.position for each in packets.damage], np.int32)
    owners = _stream_of(np.array([each.header or 0 for each in packets.damage], np.uint32))
    firsts = [0, *(np.flatnonzero(streams[1:] != streams[:-1]) + 1).tolist()]
    for stream, own in zip(streams[firsts], np.split(positions, firsts[1:]), strict=True):
        payload = UnitWords(words, own, packets.cut)
        losses = payload.packets_from(damaged_at[(owners == 0) | (owners == stream)])
        yield payload, sorted({*losses, *(packet + 1 for packet in payload.cut_packets)})


def _stream_of(headers: Words) -> NDArray[np.uint16]:
    """The packet id is left out: one stream is one column, row and type."""
    return (headers >> 12).astype(np.uint16)
