"""Small captures for tests, built from frames in hex or from runs."""

import numpy as np

from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.packets import Unit

CORE = Unit(Tile(1, 2), Module.CORE, 0, 1)
MEMORY = Unit(Tile(1, 2), Module.MEMORY, 1, 2)
OTHER_CORE = Unit(Tile(3, 4), Module.CORE, 0, 3)


def start(timer, first_byte=0xF0):
    return f"{first_byte:02x}{timer >> 32:06x} {timer & 0xFFFFFFFF:08x}"


def stop(delta=0):
    return f"dc{delta:06x}"


def packet(*texts, unit=CORE):
    """One packet. Each group of hex digits is a word; fillers complete words and the packet."""
    words = [int((word + "fe" * 3)[:8], 16) for text in texts for word in text.split()]
    assert len(words) <= 7
    return [unit.header, *words] + [0xFEFEFEFE] * (7 - len(words))


def save(path, *parts):
    np.array([word for part in parts for word in part], "<u4").tofile(path)
    return path


def notices(capture):
    return {notice.code: notice.message for notice in capture.notices}


def padded_text(words):
    """As mlir-aie's host code writes `trace.txt`: eight digits to a line."""
    return words.astype(">u4").tobytes().hex("\n", 4).encode() + b"\n"
