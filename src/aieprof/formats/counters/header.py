"""Everything above the samples: device, generation, clock, metric sets and column names."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aieprof.arch.generations import Module
from aieprof.errors import InputError
from aieprof.formats.counters import layout

MAX_HEADER_LINES = 10_000
"""The largest array has under 1,000 modules, each with one line."""

COLUMN_NAMES = re.compile(
    r"^(?=.*\btimestamp\b)(?=.*\bcolumn\b)(?=.*\bstart\b)[\w\" ]*([,;\t|])",
    re.IGNORECASE | re.MULTILINE,
)
"""The line of column names, in any order. Its group is the delimiter."""
_REQUIRED_COLUMNS = ("timestamp", "column", "row", "start", "value")
_FACT = re.compile(
    r"(file version|target device|hardware generation|clock frequency \(mhz\))\W+(.*)", re.I
)
_SET_LINE = re.compile(r"(\d{1,3})\W+(\d{1,3})\W+([a-z]\w*)((?:\W+\d{1,20})*)", re.I)
_HEADINGS = {heading.lower(): module for module, heading in layout.SET_HEADINGS.items()}


@dataclass(frozen=True, slots=True)
class SetLine:
    """A metric set that was asked for. The column and row are as written."""

    module: Module
    column: int
    row: int
    name: str
    arguments: tuple[int, ...] = ()
    """The bytes of a byte count; the beats and, from 2025.1, the stream id of a latency."""


@dataclass
class Header:
    path: Path
    version: float | None = None
    device: str | None = None
    hw_gen: int | None = None
    clock_mhz: float | None = None
    sets: list[SetLine] = field(default_factory=list)
    has_microcontroller_sets: bool = False
    columns: tuple[str, ...] = ()
    delimiter: str = ","
    lines: int = 0


def read_header(path: Path, lines: Iterator[str]) -> Header:
    """Consume the lines up to and including the column names."""
    header = Header(path)
    heading = ""
    for header.lines, line in zip(range(1, MAX_HEADER_LINES), lines, strict=False):
        if names := COLUMN_NAMES.match(line):
            _read_columns(header, line, names[1])
            return header
        # A spreadsheet quotes cells and pads each line with delimiters.
        text = line.replace('"', "").strip(",;|\t \n")
        if fact := _FACT.match(text):
            _read_fact(header, fact[1].lower(), fact[2])
        elif text.startswith("#"):
            heading = text.lower()
        elif entry := _SET_LINE.fullmatch(text):
            _read_set(header, heading, entry)
    if not header.lines:
        raise InputError(
            path,
            "the file is empty",
            "XRT writes it as the application exits: let the application end normally.",
        )
    raise InputError(
        path,
        "it has no line of column names (timestamp,column,row,...), so no samples",
        "Copy the whole file again, as XRT or XSDB wrote it.",
    )


def _read_columns(header: Header, line: str, delimiter: str) -> None:
    names = line.lower().replace('"', "").rstrip(f"{delimiter} \n").split(delimiter)
    header.columns = tuple(name.strip() for name in names)
    header.delimiter = delimiter
    for name in _REQUIRED_COLUMNS:
        if name not in header.columns:
            cause = f"the column {name!r} is missing"
            raise InputError(header.path, cause, "Use the file as it was written.", header.lines)


def _read_fact(header: Header, name: str, text: str) -> None:
    if name == "target device":
        header.device = text
        return
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return
    if not 0 < number < math.inf:
        return
    if name == "hardware generation":
        header.hw_gen = int(number)
    elif name == "file version":
        header.version = number
    else:
        header.clock_mhz = number


def _read_set(header: Header, heading: str, entry: re.Match[str]) -> None:
    if heading == layout.MICROCONTROLLER_HEADING.lower():
        header.has_microcontroller_sets = True
    elif module := _HEADINGS.get(heading):
        arguments = tuple(map(int, re.findall(r"\d+", entry[4])))
        line = SetLine(module, int(entry[1]), int(entry[2]), entry[3].lower(), arguments)
        header.sets.append(line)
