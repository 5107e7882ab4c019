"""Trace buffers and MLIR that a host program holds, as inputs that are no files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aieprof.errors import AieprofError
from aieprof.formats.reading import InputFile
from aieprof.formats.trace.words import array_words

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build


def trace_buffers(buffers: Sequence[object]) -> list[InputFile]:
    """Each is bytes, or anything that NumPy takes as an array."""
    names = [f"<buffer {number}>" for number in range(1, len(buffers) + 1)]
    return [_buffer(data, Path(name)) for data, name in zip(buffers, names, strict=True)]


def _buffer(data: object, name: Path) -> InputFile:
    if isinstance(data, bytes | bytearray):
        return InputFile.holding(name, bytes(data), named=True)
    array = np.asarray(data)
    if array.ndim == 0 or array.dtype.kind in "OSU":
        raise AieprofError(
            f"A value of type {type(data).__name__} is neither a path nor a trace buffer. Give "
            "each path as an argument of its own, and a buffer as bytes or as an array of numbers."
        )
    # A buffer that shares its memory with the design's output may have the output's type.
    words = array_words(array.ravel()).astype("<u4") if array.dtype.kind in "iu" else array
    return InputFile.holding(name, words.tobytes(), named=True)


def path_or_builds(design: object) -> Path | tuple["Build", ...]:
    """What `load` was given as the design: a path, or MLIR as text or through `str()`."""
    if isinstance(design, PathLike):
        return Path(design)
    text = design.decode(errors="replace") if isinstance(design, bytes) else str(design)
    if "aie.device" in text.lower() and "{" in text:
        from aieprof.formats.mlir.reader import read_builds

        content = text.encode(errors="replace")
        return tuple(read_builds(InputFile.holding(Path("<design>"), content, named=True)))
    if isinstance(design, str) and "\n" not in design:
        return Path(design)
    raise AieprofError(
        f"This design, of type {type(design).__name__}, is neither a path nor MLIR with an "
        "aie.device. From IRON, give what resolve_program() or as_mlir() returns."
    )
