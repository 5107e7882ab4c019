"""The shape and element type of a `memref<...>`."""

import math
import re
from typing import NamedTuple

_MEMREF = re.compile(
    r'memref<((?:\d{1,12}x){0,8})(?:!aiex\.bfp<"(\w+)">|([a-z]+(\d{1,3})(?:[A-Z]\w*)?)\b)'
)
# A block of mantissas and its shared exponent. Source: Xilinx/mlir-aie, AIEXDialect.cpp.
_BLOCK_BITS = {"v8bfp16ebs8": 72, "v16bfp16ebs16": 136}


class Memref(NamedTuple):
    shape: tuple[int, ...]
    element_type: str
    element_bits: int

    @property
    def size_bytes(self) -> int:
        return self.bytes_of(math.prod(self.shape))

    def bytes_of(self, elements: int) -> int:
        return elements * self.element_bits // 8


def first_memref(text: str) -> Memref | None:
    """The first memref in the text whose size is known."""
    match = _MEMREF.search(text)
    if match is None:
        return None
    bits = _BLOCK_BITS.get(match[2]) if match[2] else int(match[4])
    shape = tuple(int(size) for size in match[1].split("x")[:-1])
    return Memref(shape, match[2] or match[3], bits) if bits else None
