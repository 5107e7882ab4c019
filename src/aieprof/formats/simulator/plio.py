"""Time-stamped PLIO data: a `T <time> <unit>` line, perhaps `TLAST`, then one line of values.

Files reach hundreds of megabytes, so their lines are classified with numpy, a block at a time.
"""

import csv
import io
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aieprof.errors import AieprofError, InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile
from aieprof.notices import Notice
from aieprof.profile.simulation import PortTransfers

LIMIT_BYTES = 400 * MEGABYTE
PICOSECONDS = {"fs": 1e-3, "ps": 1.0, "ns": 1e3, "us": 1e6, "ms": 1e9, "s": 1e12}

_REMEDY = "Use the file as the simulator wrote it."
_STAMP = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)[ \t]*T[ \t]+\d[\d.e+]*[ \t]+[fpnum]?s\s", re.I)
_CSV_HEADER = re.compile(r"^[ \t\"]*CMD[ \t\"]*([,;\t])[^\n]*\bTIME_NS\b", re.M | re.I)
_TYPE = re.compile(r"c?(?:u?int(4|8|16|32|64)|float(8|16|32)?|bfloat(8|16))(?:_t)?")
_LONGEST_TIME_PS = 2.0**53
_BLOCK = 1 << 20
_TOKEN_BYTES = 24
_STAMP_LINE, _LAST_LINE, _DATA_LINE, _OTHER_LINE = range(4)
_LOWER = 0x20
_STARTS_NUMBER = np.isin(np.arange(256), np.frombuffer(b"0123456789+-.", np.uint8))


def value_bytes(element_type: str) -> float | None:
    """The size of one printed value of this type. A complex sample is printed as two."""
    match = _TYPE.fullmatch(element_type.strip().lower())
    return int(match[1] or match[2] or match[3] or 32) / 8 if match else None


def checked_value_bytes(element_type: str) -> float:
    size = value_bytes(element_type)
    if size is None:
        raise AieprofError(
            f"{element_type!r} is not an element type. Use a name such as int8, uint16, int32, "
            "int64, float, bfloat16, cint16 or cfloat."
        )
    return size


def is_port_data(file: InputFile) -> bool:
    return bool(_STAMP.search(file.head[:1024]) or _CSV_HEADER.search(file.text[:1024]))


def read_port_data(path: Path, notices: list[Notice]) -> PortTransfers:
    """The file's beats, under its own name. It states neither direction nor element type."""
    text = read_text(path, LIMIT_BYTES)
    header = _CSV_HEADER.search(text[:1024])
    if header:
        return _read_csv(path, text, header, notices)
    blocks = _classified_blocks(text)
    kind, value, line = (np.concatenate(column) for column in zip(*blocks, strict=True))
    stamps = np.flatnonzero(kind == _STAMP_LINE)
    _check_times(path, value[stamps], line[stamps])

    # A beat is a line of values straight after its stamp, or after its stamp and TLAST.
    before = np.append([_OTHER_LINE] * 2, kind)
    last = (before[1:-1] == _LAST_LINE) & (before[:-2] == _STAMP_LINE)
    beats = np.flatnonzero((kind == _DATA_LINE) & (last | (before[1:-1] == _STAMP_LINE)))
    ends_inside = len(beats) > 1 and beats[-1] == len(kind) - 1 and not text[-1].isspace()
    if ends_inside and value[beats[-1]] < value[beats[-2]] and not last[beats[-1]]:
        beats = beats[:-1]
    own_stamp = beats - 1 - last[beats]

    unused = np.ones(len(kind), np.bool_)
    unused[beats] = unused[beats - 1] = unused[own_stamp] = False
    if len(stamps):
        unused[: stamps[0]] &= kind[: stamps[0]] != _OTHER_LINE  # A title is no loss.
    _warn_of_skipped(path, line[unused], notices)
    time_ps = np.rint(value[own_stamp]).astype(np.int64)
    return PortTransfers(path.stem, None, time_ps, value[beats].astype(np.int32), last[beats])


_Lines = tuple[NDArray[np.int8], NDArray[np.float64], NDArray[np.int32]]


def _classified_blocks(text: str) -> list[_Lines]:
    blocks = []
    start, first_line = 0, 1
    while start <= len(text):
        end = text.find("\n", start + _BLOCK)
        end = len(text) if end < 0 else end
        block = text[start:end]
        blocks.append(_classify(block.encode(errors="replace"), first_line))
        start, first_line = end + 1, first_line + block.count("\n") + 1
    return blocks


def _classify(block: bytes, first_line: int) -> _Lines:
    """For each line that is not blank: its kind, its time or count of values, and its number."""
    data = np.frombuffer(b"\n" + block + b"\n" + b" " * _TOKEN_BYTES, np.uint8)
    solid = data > ord(" ")
    edges = np.flatnonzero(solid[1:] != solid[:-1]) + 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    token_after = np.searchsorted(starts, np.flatnonzero(data == ord("\n")))
    lines = np.flatnonzero(np.diff(token_after))
    first, tokens = token_after[lines], np.diff(token_after)[lines]

    def words(indices: NDArray[np.intp]) -> NDArray[np.bytes_]:
        width = min(int(lengths[indices].max(initial=1)), _TOKEN_BYTES)
        letters = np.lib.stride_tricks.sliding_window_view(data, width)[starts[indices]] | _LOWER
        letters *= np.arange(width) < lengths[indices, None]
        return letters.view(f"S{width}")[:, 0]

    kind = np.where(_STARTS_NUMBER[data[starts[first]]], _DATA_LINE, _OTHER_LINE).astype(np.int8)
    lettered = np.flatnonzero(kind == _OTHER_LINE)
    word = words(first[lettered])
    kind[lettered[word == b"t"]] = _STAMP_LINE
    kind[lettered[word == b"tlast"]] = _LAST_LINE
    kind[lettered[(word == b"nan") | (word == b"inf")]] = _DATA_LINE
    kind[(kind == _STAMP_LINE) & (tokens != 3)] = _OTHER_LINE

    stamps = np.flatnonzero(kind == _STAMP_LINE)
    unit = words(first[stamps] + 2)
    scale = np.select([unit == name.encode() for name in PICOSECONDS], [*PICOSECONDS.values()])
    value = tokens.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        value[stamps] = _numbers(words(first[stamps] + 1)) * scale
    kind[stamps[(scale == 0) | np.isnan(value[stamps])]] = _OTHER_LINE
    return kind, value, (lines + first_line).astype(np.int32)


def _numbers(words: NDArray[np.bytes_]) -> NDArray[np.float64]:
    try:
        return words.astype(np.float64)
    except ValueError:
        return np.array([_number(word) for word in words.tolist()])


def _number(word: bytes | str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan


def _check_times(path: Path, time_ps: NDArray[np.float64], line: NDArray[np.int32]) -> None:
    absurd = np.flatnonzero((time_ps < 0) | (time_ps > _LONGEST_TIME_PS))
    if len(absurd):
        raise InputError(path, "no simulation reaches this time", _REMEDY, int(line[absurd[0]]))
    backwards = np.flatnonzero(np.diff(time_ps) < 0)
    if len(backwards):
        cause = "time goes backwards here, as if two runs were joined"
        raise InputError(path, cause, _REMEDY, int(line[backwards[0] + 1]))


def _warn_of_skipped(path: Path, lines: NDArray[np.int32], notices: list[Notice]) -> None:
    if len(lines):
        more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        message = (
            f"{path} is damaged or cut short: line {lines[0]:,}{more} could not be read as part "
            "of a whole, time-stamped beat. The figures count the other beats only."
        )
        notices.append(Notice.warning("port-data-damaged", message))


def _read_csv(path: Path, text: str, header: re.Match[str], notices: list[Notice]) -> PortTransfers:
    """The CSV form of UG1076: `CMD, D, ..., TLAST, TKEEP, TIME_NS`, with a row for each beat."""
    rows = csv.reader(io.StringIO(text[header.start() :]), delimiter=header[1])
    lines_above = text.count("\n", 0, header.start())
    beats, skipped = [], []
    try:
        names = [name.strip(' "').upper() for name in next(rows)]
        data = [index for index, name in enumerate(names) if name == "D"]
        for row in rows:
            cells = dict(zip(names, map(str.strip, row), strict=False))
            whole = len(row) >= len(names) and not "".join(row[len(names) :]).strip()
            time_ns = _number(cells.get("TIME_NS", "")) if whole else np.nan
            line = lines_above + rows.line_num
            if "," in cells.get("TIME_NS", ""):
                cause = "a comma in TIME_NS could mark decimals or thousands"
                raise InputError(path, cause, _REMEDY, line)
            if cells.get("CMD", "").upper() in ("DATA", "DATA:1") and not np.isnan(time_ns):
                values = sum(bool(row[index].strip()) for index in data)
                beats.append((time_ns * 1e3, values, _number(cells.get("TLAST", "")) == 1, line))
            elif any(cells.values()):
                skipped.append(line)
    except csv.Error as error:
        raise InputError(path, str(error), _REMEDY, lines_above + rows.line_num) from None
    if not text.endswith("\n") and len(beats) > 1 and beats[-1][0] < beats[-2][0]:
        skipped.append(beats.pop()[3])  # Cut within its time.
    time_ps, elements, last, lines = np.array(beats, np.float64).reshape(-1, 4).T
    _check_times(path, time_ps, lines.astype(np.int32))
    _warn_of_skipped(path, np.array(skipped, np.int32), notices)
    return PortTransfers(
        path.stem, None, np.rint(time_ps).astype(np.int64), elements.astype(np.int32), last > 0
    )
