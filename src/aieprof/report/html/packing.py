"""Columns of whole numbers, packed into one compressed block for scripts/packed.js."""

import zlib
from base64 import b64encode

import numpy as np

from aieprof.profile.event_runs import Cycles

Column = tuple[int, int, int]
"""The offset in the block, the number of values, and the bytes of each."""


class Packer:
    def __init__(self) -> None:
        self._block = bytearray()

    def add(self, values: Cycles) -> Column:
        """All low bytes go first, then all second bytes: like bytes compress better together.

        No value may be negative.
        """
        width = (int(values.max(initial=0)).bit_length() + 7) // 8
        column = len(self._block), len(values), width
        self._block += values.astype("<u8").view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()
        return column

    def text(self) -> str:
        return b64encode(zlib.compress(self._block, 4)).decode()
