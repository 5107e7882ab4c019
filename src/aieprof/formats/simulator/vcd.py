"""Opens a value change dump through pywellen, and turns its failures into messages."""

import lzma
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size
from aieprof.formats.reading import InputFile
from aieprof.notices import Notice
from aieprof.profile.event_runs import Cycles

LIMIT_BYTES = 2000 * MEGABYTE

_REMEDY = "Run aiesimulator with --dump-vcd again, or copy the file again."
_XZ_MAGIC = b"\xfd7zXZ\0"
_HEADER = re.compile(rb"\s*\$(?:date|version|timescale|comment|scope)\s")
_TIME = re.compile(rb"\n#(\d{1,18})\s")
_BLOCK = 1 << 22


def is_vcd(file: InputFile) -> bool:
    return bool(_HEADER.match(file.head)) or file.path.name.lower().endswith((".vcd", ".vcd.xz"))


class Dump:
    """A VCD's signals, with times in picoseconds."""

    def __init__(self, waveform: Any, last_time: int) -> None:
        self._waveform = waveform
        scale = waveform.timescale
        if scale is None or scale.unit.to_exponent() is None:
            raise RuntimeError("it states no timescale")
        self._tick_ps: float = scale.factor * 10.0 ** (scale.unit.to_exponent() + 12)
        self.end_ps = round(last_time * self._tick_ps)

    def matching(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], Any]]:
        """Each signal whose full name holds the pattern, as a handle for `changes`."""
        found = ((pattern.search(each.full_name), each) for each in self._waveform.all_vars())
        return [(match, signal) for match, signal in found if match]

    def changes(self, signal: Any) -> tuple[Cycles, Cycles]:
        """When the signal takes a value, and that value. An unknown one (`x`, `z`) is -1."""
        history = signal.tv
        pairs = history[:] if len(history) else []  # pywellen refuses an empty slice.
        try:
            flat = np.fromiter(chain.from_iterable(pairs), np.int64, 2 * len(pairs))
        except (ValueError, TypeError, OverflowError):
            flat = np.fromiter(map(_whole, chain.from_iterable(pairs)), np.int64)
        times = flat[::2]
        if self._tick_ps != 1:
            times = np.rint(times * self._tick_ps).astype(np.int64)
        return times, flat[1::2]


def _whole(value: object) -> int:
    return value if isinstance(value, int) and value < 1 << 62 else -1


@contextmanager
def opened(file: InputFile, notices: list[Notice]) -> Iterator[Dump]:
    """The dump. Its body is parsed on first use, so damage may surface within the block."""
    try:
        import pywellen
    except ImportError:
        remedy = "Read it on Linux or macOS, where pywellen installs."
        raise InputError(file.path, "reading a VCD needs pywellen", remedy) from None
    check_size(file.path, LIMIT_BYTES)
    if _HEADER.match(file.head) and b"\r" in file.head and b"\n" not in file.head:
        raise InputError(file.path, "its lines end with bare carriage returns", _REMEDY)
    with tempfile.TemporaryDirectory(prefix="aieprof-") as scratch:
        plain = _whole_lines(file, Path(scratch) / "dump.vcd", notices)
        chatter = Path(scratch) / "chatter"
        try:
            with _output_diverted(chatter):
                yield Dump(pywellen.Waveform(str(plain)), _last_time(plain))
        except BaseException as error:
            # A Rust panic arrives as a BaseException whose class cannot be imported.
            if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
                raise
            raise InputError(file.path, _cause(error), _REMEDY) from None
        if b"time decreased" in chatter.read_bytes():
            raise InputError(file.path, "its time goes backwards, so it is damaged", _REMEDY)


def _cause(error: BaseException) -> str:
    detail = str(error).rpartition("\n")[2].removeprefix("[vcd] ")[:100]
    telling = isinstance(error, RuntimeError) and "I/O operation" not in detail
    return f"this VCD is damaged ({detail})" if telling else "this VCD is damaged or cut short"


@contextmanager
def _output_diverted(path: Path) -> Iterator[None]:
    """Rust prints panics and warnings straight to the process's descriptors 1 and 2."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    with path.open("wb") as sink, ExitStack() as restore:
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            restore.callback(os.close, saved)
            restore.callback(os.dup2, saved, descriptor)
            os.dup2(sink.fileno(), descriptor)
        yield


def _whole_lines(file: InputFile, copy: Path, notices: list[Notice]) -> Path:
    """The file itself, or a copy that is unpacked and ends with a whole line."""
    packed = file.head.startswith(_XZ_MAGIC)
    with file.path.open("rb") as raw:
        raw.seek(max(file.path.stat().st_size - 1, 0))
        if not packed and raw.read(1) == b"\n":
            return file.path
        raw.seek(0)
        with lzma.open(raw) if packed else raw as source, copy.open("wb") as target:
            whole = _copy_lines(file.path, source, target)
    if not whole:
        message = (
            f"{file.path} ends in the middle of a line, as when a simulation is killed. "
            "The figures cover the time up to there."
        )
        notices.append(Notice.warning("vcd-cut", message))
    return copy


def _copy_lines(path: Path, source: Any, target: BinaryIO) -> bool:
    """Copy up to the last line end, and say whether that was all."""
    line_end, whole = 0, True
    try:
        while block := source.read1(_BLOCK):
            if b"\n" in block:
                line_end = target.tell() + block.rindex(b"\n") + 1
            target.write(block)
            if target.tell() > LIMIT_BYTES:
                cause = f"it unpacks to more than the limit of {LIMIT_BYTES // MEGABYTE:,} MB"
                raise InputError(path, cause, "Dump fewer signals or a shorter run.")
    except EOFError:
        whole = False
    except lzma.LZMAError:
        raise InputError(path, "its compressed data is damaged", _REMEDY) from None
    whole &= line_end == target.tell()
    target.truncate(line_end)
    return whole


def _last_time(path: Path) -> int:
    """The last time stamp, which pywellen does not give unless a signal changes at it."""
    with path.open("rb") as stream:
        end = path.stat().st_size
        while end > 0:
            start = max(end - _BLOCK // 16, 0)
            stream.seek(start)
            if times := _TIME.findall(stream.read(end - start + 32)):
                return int(times[-1])
            end = start
    return 0
