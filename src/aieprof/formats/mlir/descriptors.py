"""How much a buffer descriptor moves and in what pieces, in each form that mlir-aie has used."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from aieprof.formats.mlir.memrefs import first_memref
from aieprof.formats.mlir.syntax import INTEGER, VALUE, MlirOp

_NUMBER = rf"{INTEGER}|{VALUE}"
_LENGTH = re.compile(rf"len\s*=\s*({_NUMBER})|>\s*,\s*(?:{_NUMBER})\s*,\s*({_NUMBER})")
_PAIR = re.compile(r"<\s*size\s*=\s*(\d{1,12})\s*,\s*stride\s*=\s*(\d{1,12})\s*>")
_NAMED_LISTS = re.compile(r"sizes\s*=\s*\[([^\[\]]*)\]\s*strides\s*=\s*\[([^\[\]]*)\]")
_COPY_LISTS = re.compile(r"\]\s*\[([^\]]*)\]\s*\[([^\]]*)\]")


class Descriptor(NamedTuple):
    size_bytes: int
    row_bytes: int | None
    """The length of its contiguous pieces. None if it is one piece."""
    pitch_bytes: int | None


def read_descriptor(operation: MlirOp) -> Descriptor | None:
    """Of an `aie.dma_bd` or a `dma_memcpy_nd`. None if only the running program knows its size."""
    memref = first_memref(operation.text)
    dimensions = _dimensions(operation)
    if memref is None or dimensions is None:
        return None
    if operation.name != "aie.dma_bd":
        length: int | None = math.prod(size for size, _ in dimensions)
    elif stated := _LENGTH.search(operation.text):
        length = operation.number(stated[1] or stated[2])
    else:
        length = math.prod(memref.shape)
    if not length or length < 0:
        return None
    rows = _rows(dimensions)
    row, pitch = map(memref.bytes_of, rows) if rows else (None, None)
    return Descriptor(memref.bytes_of(length), row, pitch)


def _dimensions(operation: MlirOp) -> list[tuple[int, int]] | None:
    """Sizes and strides in elements, outermost first. None if one is not a constant."""
    pattern = _NAMED_LISTS if operation.name == "aie.dma_bd" else _COPY_LISTS
    lists = pattern.search(operation.text)
    if lists is None:
        return [(int(size), int(stride)) for size, stride in _PAIR.findall(operation.text)]
    sizes, strides = (
        [operation.number(each) for each in re.findall(_NUMBER, text)] for text in lists.groups()
    )
    # Early releases left out the innermost stride, which was always 1.
    pairs = list(zip(sizes, [*strides, 1], strict=False))
    known = [(size, stride) for size, stride in pairs if size is not None and stride is not None]
    return known if len(known) == len(sizes) else None


def _rows(dimensions: Sequence[tuple[int, int]]) -> tuple[int, int] | None:
    """The elements in one contiguous piece, and from the start of one piece to the next."""
    row = 1
    for size, stride in reversed(dimensions):
        if size > 1 and stride > 0:
            if stride != row:
                return row, stride
            row *= size
    return None
