"""One unit's stream, cut at its Start and Stop frames and wherever data was lost."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import Module
from aieprof.formats.trace import frames
from aieprof.formats.trace.frames import NOT_PLAIN, Mode
from aieprof.formats.trace.packets import PACKET_WORDS, PAYLOAD_WORDS, PacketPositions, Unit
from aieprof.formats.trace.words import Words

_LAYOUT_CHUNK_WORDS = 1 << 14
_SAMPLE_WORDS = 1 << 10
_PLAIN_SHARE = 0.8

_PLACEHOLDER = 0xA5A5_A5A5
"""No hardware can write this as payload, and mlir-aie's parser discards it."""


class Plain(NamedTuple):
    """Words that hold only event, Repeat, Sync and filler frames."""

    words: Words
    layout: NDArray[np.uint8]


class Break(NamedTuple):
    """Lost events: an overrun, which gives the timer at which tracing resumed, or damage."""

    timer: int | None = None


@dataclass(eq=False)
class UnitLaunch:
    """What one unit sent from a Start to a Stop, either of which may be missing."""

    mode: Mode
    timer: int | None
    parts: list[Plain | Break] = field(default_factory=list)
    stop_delta: int | None = None


class UnitWords(NamedTuple):
    """The payload that one unit has in one file."""

    unit: Unit
    words: Words
    positions: NDArray[np.intp]
    """Where each packet is in the file."""
    losses: list[int]
    """The packets before which some may be missing."""


def split_by_unit(words: Words, packets: PacketPositions) -> Iterator[UnitWords]:
    positions = np.concatenate([np.arange(s.start, s.stop, s.step) for s in packets.stretches])
    headers = words[positions]
    # The packet id is left out: one stream is one column, row and type.
    streams = (headers >> 12 & 0xFFFF).astype(np.uint16)
    order = np.argsort(streams, kind="stable")
    damaged_at = np.array([each.position for each in packets.damage], np.intp)
    owners = np.array([each.header or 0 for each in packets.damage], np.uint32) >> 12 & 0xFFFF
    if positions[-1] + PACKET_WORDS > len(words):
        words = np.pad(words, (0, PACKET_WORDS))
    # As one opaque item, a payload is copied in one step and not word by word.
    item = np.dtype((np.void, 4 * PAYLOAD_WORDS))
    rows = np.ndarray(len(words) - PAYLOAD_WORDS, item, words, offset=4, strides=(4,))
    cut = {each.start: len(each) - 1 for each in packets.cut}
    for own in np.split(order, np.flatnonzero(np.diff(streams[order])) + 1):
        at = positions[own]
        payload = rows[at].view(np.uint32).reshape(-1, PAYLOAD_WORDS)
        losses = np.searchsorted(at, damaged_at[(owners == 0) | (owners == streams[own[0]])])
        short = np.flatnonzero(np.isin(at, list(cut))).tolist() if cut else []
        for packet in short:
            payload[packet, cut[at[packet]] :] = frames.FILLER_WORD
        after = sorted({*losses.tolist(), *(packet + 1 for packet in short)})
        yield UnitWords(Unit.of_header(int(headers[own[0]])), payload.ravel(), at, after)


class Stream:
    """Collects one unit's launches."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.launches: list[UnitLaunch] = []
        self.undecoded = False
        """Whether it is in execution mode, of which nothing more can be read."""
        self._open: UnitLaunch | None = None
        self._lost = False

    def add(self, payload: UnitWords) -> list[int]:
        """Take the unit's part of one file. Returns the positions of the words that are faulty."""
        faults = []
        bounds = [0, *(PAYLOAD_WORDS * packet for packet in payload.losses), len(payload.words)]
        for start, end in pairwise(bounds):
            for index in self._add_unbroken(payload.words[start:end]):
                packet, word = divmod(start + index, PAYLOAD_WORDS)
                faults.append(int(payload.positions[packet]) + 1 + word)
            self._lost = True
        return faults

    def drop_earlier_tail(self) -> bool:
        """Forget a first packet that only ends an earlier launch. True if there was one."""
        if len(self.launches) < 2:
            return False
        first = self.launches[0]
        words = sum(len(part.words) for part in first.parts if isinstance(part, Plain))
        is_tail = first.timer is None and first.stop_delta is not None and words < PAYLOAD_WORDS
        if is_tail:
            del self.launches[0]
        return is_tail

    def _add_unbroken(self, words: Words) -> Iterator[int]:
        """Take whole packets with none missing between them. Yields each faulty word's index."""
        scans: dict[Mode, tuple[NDArray[np.uint8], list[int]]] = {}
        at = 0
        while at < len(words) and not self.undecoded:
            word = int(words[at])
            if frames.is_start(word) and self._can_start(word >> 24):
                self._start(word, int(words[at + 1]) if at + 1 < len(words) else None)
                at += 2
                continue
            if frames.is_stop(word):
                self._stop(word)
                at += 1
                continue
            if word in (frames.FILLER_WORD, _PLACEHOLDER):
                at += 1
                continue
            mode = self._open.mode if self._open else self._mode_without_start(words[at:])
            if mode is Mode.EXECUTION:
                self.undecoded = True
                break
            if mode not in scans:
                scans[mode] = _scan(words, mode)
            layout, stops = scans[mode]
            end = stops[bisect_left(stops, at)]
            if end > at:
                self._launch(mode).parts.append(Plain(words[at:end], layout[at:end]))
                at = end
            else:
                yield at
                self._lost = True
                at += PAYLOAD_WORDS - at % PAYLOAD_WORDS

    def _can_start(self, first_byte: int) -> bool:
        """Whether this Start is possible here. Any other is a damaged word."""
        mode = first_byte & 3
        if self._open and (first_byte & frames.RESTART_BIT or mode == Mode.EXECUTION):
            return mode == self._open.mode
        return mode == Mode.EVENT_TIME or (mode != 3 and self.unit.module is Module.CORE)

    def _start(self, word: int, low_word: int | None) -> None:
        mode = Mode(word >> 24 & 3)
        timer = None if low_word is None else (word & 0xFF_FFFF) << 32 | low_word
        if mode is Mode.EXECUTION:
            self.undecoded = True
        elif word >> 24 & frames.RESTART_BIT:
            self._launch(mode).parts.append(Break(timer))
        else:
            self._begin(mode, timer)

    def _stop(self, word: int) -> None:
        if self._open:
            self._launch(self._open.mode).stop_delta = word & frames.SYNC_CYCLES - 1
            self._open = None

    def _begin(self, mode: Mode, timer: int | None) -> UnitLaunch:
        self._open = UnitLaunch(mode, timer)
        self._lost = False
        self.launches.append(self._open)
        return self._open

    def _launch(self, mode: Mode) -> UnitLaunch:
        """The launch that more frames belong to, with any loss before them marked."""
        launch = self._open or self._begin(mode, None)
        if self._lost:
            launch.parts.append(Break())
            self._lost = False
        return launch

    def _mode_without_start(self, words: Words) -> Mode:
        """The unit's last mode or, failing that, the mode whose frames fit the words."""
        if self.launches:
            return self.launches[-1].mode
        if self.unit.module is not Module.CORE:
            return Mode.EVENT_TIME
        sample = words[:_SAMPLE_WORDS]
        sample = sample[: np.append(frames.is_start(sample[1:]), True).argmax() + 1]
        is_pc = sample & 0xFC03_C000 == frames.EVENT_PC << 24
        fits_pc = is_pc | (sample >> 24 >= frames.REPEAT_1) & _fits(sample, Mode.EVENT_PC)
        if is_pc.any() and fits_pc.mean() > _PLAIN_SHARE:
            return Mode.EVENT_PC
        if _fits(sample, Mode.EVENT_TIME).mean() > _PLAIN_SHARE:
            return Mode.EVENT_TIME
        return Mode.EXECUTION


def _fits(words: Words, mode: Mode) -> NDArray[np.bool_]:
    fits: NDArray[np.bool_] = frames.layouts(words, mode) != NOT_PLAIN
    fits |= frames.is_stop(words) | (words == _PLACEHOLDER)
    return fits


def _scan(words: Words, mode: Mode) -> tuple[NDArray[np.uint8], list[int]]:
    """Each word's layout, and the indices at which plain words end."""
    layout = np.empty(len(words), np.uint8)
    for start in range(0, len(words), _LAYOUT_CHUNK_WORDS):
        chunk = slice(start, start + _LAYOUT_CHUNK_WORDS)
        layout[chunk] = frames.layouts(words[chunk], mode)
    stops = np.flatnonzero(layout == NOT_PLAIN)
    placeholder = words[stops] == _PLACEHOLDER
    layout[stops[placeholder]] = 0
    return layout, [*stops[~placeholder].tolist(), len(words)]
