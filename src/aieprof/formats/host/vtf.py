"""One file in XRT's trace layout (VTF): a header, rows, strings, and a line for each event.

The layout is that of XDP's `profile/writer`, from 2020.2 on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size
from aieprof.formats.host.cells import cells_of, separator_after
from aieprof.formats.host.kinds import REMEDY
from aieprof.formats.reading import InputFile
from aieprof.notices import Notice, counted
from aieprof.profile.host import NS_PER_MS

LIMIT_BYTES = 1000 * MEGABYTE
"""About 28 million events."""
MAX_HEAD_LINES = 1_000_000
LATEST_MS = 4e9
"""46 days. It leaves room to add up times in 64 bits."""

TYPES = (
    "API_CALL",
    "COPY_BUFFER",
    "COPY_BUFFER_P2P",
    "KERNEL_ENQUEUE",
    "LOP_KERNEL_ENQUEUE",
    "LOP_READ_BUFFER",
    "LOP_WRITE_BUFFER",
    "OPENCL_API_CALL",
    "READ_BUFFER",
    "READ_BUFFER_CL",
    "READ_BUFFER_P2P",
    "USER_MARKER",
    "USER_RANGE",
    "WRITE_BUFFER",
    "WRITE_BUFFER_CL",
    "WRITE_BUFFER_P2P",
)
"""The host's event types, sorted. A device's events go by their row, and have the type -1.

The ending `_CL` is ours. XRT gives OpenCL's transfers the HAL's types, but adds their address.
"""

EVENT = np.dtype(
    [("id", "i8"), ("opener", "i8"), ("time", "i8"), ("row", "i4"), ("type", "i1"), ("extra", "i8")]
)
"""`opener` is 0 on a line that opens an interval. `extra` is a string's id or a size."""

_TYPE_TEXT = "S20"
_LINE = np.dtype(
    [
        ("id", "i8"),
        ("opener", "i8"),
        ("ms", "f8"),
        ("row", "i4"),
        ("type", _TYPE_TEXT),
        ("extra", "i8"),
    ]
)
_LET_IT_END = "XRT writes its traces when the program ends normally, so let it end by itself."
_CHUNK_CHARACTERS = 1 << 20
_OPENCL_TRANSFER = re.compile(r"_BUFFER(?<!COPY_BUFFER)(?=,\d+,0X)")
_SECTIONS = ("HEADER", "STRUCTURE", "MAPPING", "EVENTS")
_ANY_EVENT = re.compile(
    r"(\d{1,18}),(\d{1,18}),(-?\d{1,12}(?:\.\d*)?(?:E[-+]?\d\d?)?),(\d{1,9}),([A-Z][A-Z_\d]*)"
    r"(?:,(\d{1,18})(?=,|$)|(?=,0X|,,|$))",
    re.ASCII,
)


class VtfRow(NamedTuple):
    name: str
    groups: tuple[str, ...]
    """The groups around it, outermost first."""


@dataclass
class Vtf:
    path: Path
    header: dict[str, str] = field(default_factory=dict)
    """By the key in lower case."""
    groups: list[str] = field(default_factory=list)
    rows: dict[int, VtfRow] = field(default_factory=dict)
    strings: dict[int, str] = field(default_factory=dict)
    events: NDArray[Any] = field(default_factory=lambda: np.zeros(0, EVENT))
    notices: list[Notice] = field(default_factory=list)


def read_vtf(file: InputFile) -> Vtf:
    path = file.path
    check_size(path, LIMIT_BYTES)
    separator = separator_after("VTF File Version", file.text)
    if separator is None:
        if file.text.strip():
            raise InputError(path, "it lacks the HEADER section of an XRT trace", REMEDY)
        raise InputError(path, "it is empty", _LET_IT_END)
    vtf = Vtf(path)
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines_read = _read_head(stream, separator, vtf)
        _read_events(stream, separator, lines_read, vtf)
    return vtf


def _read_head(stream: TextIO, separator: str, vtf: Vtf) -> int:
    """Fills in all that precedes the events, and returns how many lines that took."""
    section = ""
    open_groups: list[str] = []
    lines = _head_lines(stream, separator, vtf.path)
    for line in lines:
        cells = cells_of(line, separator)
        if len(cells) == 1 and cells[0].upper() in _SECTIONS:
            section = cells[0].upper()
        elif len(cells) < 2:
            continue
        elif section == "STRUCTURE":
            _add_structure(cells, open_groups, vtf)
        elif section != "MAPPING":
            vtf.header[cells[0].lower()] = cells[1]
        elif (string_id := _id_of(cells[0])) is not None:
            whole = line.partition(separator)[2].strip().rstrip(separator)
            vtf.strings[string_id] = whole if len(cells) > 2 else cells[1]
    return len(lines)


def _head_lines(stream: TextIO, separator: str, path: Path) -> list[str]:
    """Up to the title of the events. They are counted first, so that too many are soon refused."""
    lines = []
    for line in islice(stream, MAX_HEAD_LINES):
        lines.append(line)
        if "EVENTS" in line.upper() and cells_of(line.upper(), separator) == ["EVENTS"]:
            return lines
    if stream.readline():
        cause = f"it has more than {MAX_HEAD_LINES:,} lines before its events"
        raise InputError(path, cause, "Give fewer different names to your ranges and events.")
    remedy = f"{_LET_IT_END} If it did, copy the file again."
    raise InputError(path, "it has no EVENTS section, so it was cut short", remedy)


def _add_structure(cells: list[str], open_groups: list[str], vtf: Vtf) -> None:
    word = cells[0].lower()
    if word in ("group_start", "group_summary_start"):
        open_groups.append(cells[1])
        vtf.groups.append(cells[1])
    elif word == "group_end":
        del open_groups[-1:]
    elif "_row" in word and len(cells) > 2 and (row_id := _id_of(cells[1])) is not None:
        vtf.rows[row_id] = VtfRow(cells[2], tuple(open_groups[-2:]))


def _id_of(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else None


def _read_events(stream: TextIO, separator: str, lines_read: int, vtf: Vtf) -> None:
    name = vtf.path.name
    parts, damaged = [vtf.events], _Damage()
    after_events = None
    for chunk in _chunks(stream):
        text, closing, rest = chunk.upper().partition("DEPENDENCIES")
        # A last line without its end may have lost digits.
        text = text[: text.rfind("\n") + 1]
        parts.append(_events_in(text, separator, lines_read, damaged))
        lines_read += text.count("\n")
        if closing:
            after_events = rest
            break
    vtf.events = np.concatenate(parts)
    if damaged.lines:
        message = (
            f"{name} has {counted(damaged.lines, 'line')} among its events that cannot be read, "
            f"first line {damaged.first_line:,}. The figures leave them out. {REMEDY}"
        )
        vtf.notices.append(Notice.warning("host-lines-skipped", message))
    if after_events is None:
        message = (
            f"{name} is cut short after line {lines_read:,}, so the figures cover only the start "
            f"of the run. {REMEDY}"
        )
        vtf.notices.append(Notice.warning("host-trace-cut", message))
    elif "VTF FILE" in after_events or any("VTF File" in chunk for chunk in _chunks(stream)):
        message = f"{name} holds several traces, and only the first is read. Save each by itself."
        vtf.notices.append(Notice.warning("host-traces-pasted", message))


def _chunks(stream: TextIO) -> Iterator[str]:
    while chunk := stream.read(_CHUNK_CHARACTERS):
        yield chunk + stream.readline()


@dataclass
class _Damage:
    lines: int = 0
    first_line: int = 0


def _events_in(text: str, separator: str, lines_before: int, damaged: _Damage) -> NDArray[Any]:
    try:
        return _parsed(text)
    except ValueError:
        return _parsed("".join(_clean_lines(text, separator, lines_before, damaged)))


def _clean_lines(text: str, separator: str, lines_before: int, damaged: _Damage) -> Iterator[str]:
    """The events as XRT would have written them. Other lines are counted in `damaged`."""
    for number, line in enumerate(text.split("\n"), lines_before + 1):
        cells = [cell.replace(",", ".").removesuffix(".0") for cell in cells_of(line, separator)]
        match = _ANY_EVENT.match(_with_opencl_types(",".join(cells)))
        if match and abs(float(match[3])) < LATEST_MS:
            yield ",".join(match.groups("0")) + "\n"
        elif cells:
            damaged.lines += 1
            damaged.first_line = damaged.first_line or number


def _parsed(text: str) -> NDArray[Any]:
    """Raises `ValueError` unless each line is an event as XRT writes it."""
    text = text.strip("\n")
    if not text:
        return np.zeros(0, EVENT)
    if '"' in text or " " in text:
        raise ValueError("a type may be quoted or padded")
    if "X" in text:
        # The light OpenCL trace has a thread's address where the others have a size.
        text = _with_opencl_types(text).replace(",0X", ",0,")
    # Some closing lines have no sixth cell.
    padded = (text.replace("\n", ",0\n") + ",0").split("\n")
    columns = range(len(_LINE.names or ()))
    lines = np.loadtxt(padded, _LINE, None, ",", usecols=columns, ndmin=1)
    if not (np.abs(lines["ms"]) < LATEST_MS).all():
        raise ValueError("a time is out of range")
    events = np.empty(len(lines), EVENT)
    for name in ("id", "opener", "row", "extra"):
        events[name] = lines[name]
    events["time"] = np.rint(lines["ms"] * NS_PER_MS)
    events["type"] = _type_numbers(lines["type"])
    return events


def _with_opencl_types(text: str) -> str:
    return _OPENCL_TRANSFER.sub("_BUFFER_CL", text)


def _type_numbers(types: NDArray[np.bytes_]) -> NDArray[np.intp]:
    """Looks up only the first of each run of one type, since most lines are calls."""
    known = np.array(TYPES, _TYPE_TEXT)
    changes = np.append(True, types[1:] != types[:-1])
    firsts = types[changes]
    numbers = np.minimum(np.searchsorted(known, firsts), len(known) - 1)
    return np.asarray(np.where(known[numbers] == firsts, numbers, -1)[np.cumsum(changes) - 1])
