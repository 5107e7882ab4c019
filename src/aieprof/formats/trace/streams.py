"""One unit's stream, cut at its Start and Stop frames and wherever data was lost."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import Module
from aieprof.formats.trace import frames
from aieprof.formats.trace.frames import NOT_PLAIN, Mode
from aieprof.formats.trace.packets import PAYLOAD_WORDS, Unit
from aieprof.formats.trace.payloads import UnitWords
from aieprof.formats.trace.words import Words

_LAYOUT_CHUNK_WORDS = 1 << 15
_SAMPLE_WORDS = 1 << 10
_PLAIN_SHARE = 0.8
_MODES = tuple(Mode)

_PLACEHOLDER = 0xA5A5_A5A5
"""No hardware can write this as payload, and mlir-aie's parser discards it."""


class Plain(NamedTuple):
    """Words that hold only event, Repeat, Sync and filler frames."""

    payload: UnitWords
    layout: NDArray[np.uint8]
    """One for each word of the payload."""
    start: int
    stop: int


class Break(NamedTuple):
    """Lost events: an overrun, which gives the timer at which tracing resumed, or damage."""

    timer: int | None = None


@dataclass(eq=False, slots=True)
class UnitLaunch:
    """What one unit sent from a Start to a Stop, either of which may be missing."""

    mode: Mode
    timer: int | None
    parts: list[Plain | Break] = field(default_factory=list)
    stop_delta: int | None = None


class _Scan(NamedTuple):
    layout: NDArray[np.uint8]
    stops: Sequence[int]
    """The indices at which plain words end."""


class Stream:
    """Collects one unit's launches."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.launches: list[UnitLaunch] = []
        self.undecoded = False
        """Whether it is in execution mode, of which nothing more can be read."""
        self._open: UnitLaunch | None = None
        self._lost = False

    def add(self, payload: UnitWords, losses: Sequence[int], most_launches: int) -> Iterator[int]:
        """Take the unit's part of one file, in which packets may be missing before `losses`.

        Yields the position of each faulty word. Stops once it has more than `most_launches`.
        """
        scan = cache(partial(_scan, payload))
        bounds = [0, *(PAYLOAD_WORDS * packet for packet in losses), len(payload)]
        for start, end in pairwise(bounds):
            yield from map(
                payload.position, self._add_unbroken(payload, start, end, scan, most_launches)
            )
            self._lost = True

    def drop_earlier_tail(self) -> bool:
        """Forget a first packet that only ends an earlier launch. True if there was one."""
        if len(self.launches) < 2:
            return False
        first = self.launches[0]
        words = sum(part.stop - part.start for part in first.parts if isinstance(part, Plain))
        is_tail = first.timer is None and first.stop_delta is not None and words < PAYLOAD_WORDS
        if is_tail:
            del self.launches[0]
        return is_tail

    def _add_unbroken(
        self,
        payload: UnitWords,
        at: int,
        stop: int,
        scan: Callable[[Mode], _Scan],
        most_launches: int,
    ) -> Iterator[int]:
        """Take whole packets with none missing between them. Yields each faulty word's index."""
        while at < stop and not self.undecoded and len(self.launches) <= most_launches:
            word = payload.word(at)
            if frames.is_start(word) and self._can_start(word >> 24):
                self._start(word, payload.word(at + 1) if at + 1 < stop else None)
                at += 2
                continue
            if frames.is_stop(word):
                self._stop(word)
                at += 1
                continue
            if word in (frames.FILLER_WORD, _PLACEHOLDER):
                at += 1
                continue
            if self._open:
                mode = self._open.mode
            else:
                mode = self._mode_without_start(payload.read(at, min(at + _SAMPLE_WORDS, stop)))
            if mode is Mode.EXECUTION:
                self.undecoded = True
                break
            layout, stops = scan(mode)
            end = min(stops[bisect_left(stops, at)], stop)
            if end > at:
                self._launch(mode).parts.append(Plain(payload, layout, at, end))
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
        mode = _MODES[word >> 24 & 3]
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

    def _mode_without_start(self, sample: Words) -> Mode:
        """The unit's last mode or, failing that, the mode whose frames fit the words."""
        if self.launches:
            return self.launches[-1].mode
        if self.unit.module is not Module.CORE:
            return Mode.EVENT_TIME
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


def _scan(payload: UnitWords, mode: Mode) -> _Scan:
    layout, stops = np.empty(len(payload), np.uint8), array("i")
    for start in range(0, len(payload), _LAYOUT_CHUNK_WORDS):
        words = payload.read(start, start + _LAYOUT_CHUNK_WORDS)
        chunk = layout[start : start + len(words)]
        chunk[:] = frames.layouts(words, mode)
        others = np.flatnonzero(chunk == NOT_PLAIN)
        placeholder = words[others] == _PLACEHOLDER
        chunk[others[placeholder]] = 0
        stops.frombytes((start + others[~placeholder]).astype(np.intc).tobytes())
    stops.append(len(payload))
    return _Scan(layout, stops)
