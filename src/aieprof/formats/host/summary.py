"""The totals in XRT's `summary.csv`: calls, compute units, streams and the program's run time."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from aieprof.errors import InputError
from aieprof.files import read_text
from aieprof.formats.host.cells import cells_of, moment_of, separator_after
from aieprof.formats.host.kinds import REMEDY
from aieprof.formats.reading import InputFile
from aieprof.formats.xrt_run import SUMMARY_LIMIT_BYTES, is_summary
from aieprof.notices import Notice
from aieprof.profile.host import CallTotal, RunTotals, StreamTotal

_NUMBER = re.compile(r"\d{1,20}(\.\d*)?(e[-+]?\d\d?)?", re.ASCII | re.IGNORECASE)
_HEADINGS = ("api name", "kernel", "device", "label", "parameter", "compute unit")
"""The first columns of the tables that have a header line."""
_LAST_CELLS = "Parameter|API Name|Device|Kernel|Label|API Calls|XRT_INI_SETTING"


class RunSummary(NamedTuple):
    path: Path
    written: datetime | None
    totals: RunTotals
    emulated: bool
    pl_trace_full: bool
    notices: tuple[Notice, ...]


@dataclass
class _Table:
    title: str
    """In lower case, with any other lone lines above the columns."""
    columns: list[str] = field(default_factory=list)
    """In lower case, without markup and spaces."""
    rows: list[list[str]] = field(default_factory=list)


def read_summary(file: InputFile) -> RunSummary:
    path = file.path
    text = read_text(path, SUMMARY_LIMIT_BYTES)
    if not is_summary(file):
        cause = "it lacks the title `Profile Summary`" if text.strip() else "it is empty"
        raise InputError(path, cause, REMEDY)
    text, *others = re.split(
        r"(?<=\n)(?=.?Profile Summary)", text[text.lower().find("profile s") :]
    )
    reader = _Tables(text)
    guidance = {
        (row[0].upper(), row[1]): row[2]
        for table in reader.tables
        for row in table.rows
        if "guidance" in table.title and len(row) > 2
    }
    run_ms = (value for (key, _), value in guidance.items() if key == "APPLICATION_RUN_TIME_MS")
    totals = RunTotals(
        run_ms=reader.number(next(run_ms, "")) or None,
        calls=reader.totals("api calls", "apiname", "numberofcalls", "totaltime(ms)"),
        enqueues=reader.totals("kernel execution", "kernel", "numberofenqueues", "totaltime(ms)"),
        units=reader.totals("unit utilization", "computeunit", "numberofcalls", "totaltime(ms)"),
        streams=tuple(reader.streams()),
        ranges=reader.totals("level ranges", "label", "count", "totaltimeduration(ms)"),
    )
    notices = []
    if others:
        message = f"{path.name} holds several summaries, and only the first is read."
        notices.append(Notice.warning("host-traces-pasted", message))
    if reader.skipped or not guidance:
        fault = "has rows that cannot be read" if guidance else "is cut short"
        message = f"{path.name} {fault}, so some of its totals may be missing. {REMEDY}"
        notices.append(Notice.warning("host-lines-skipped", message))
    written = re.search(r"Generated on: *([-\d]+ [:\d]+)", text, re.IGNORECASE)
    return RunSummary(
        path,
        written and moment_of(written[1]),
        totals,
        emulated=bool(re.search(r"Flow mode: *\w+ Emulation", text, re.IGNORECASE)),
        pl_trace_full=any(
            key == "TRACE_BUFFER_FULL" and value.lower() in ("true", "1")
            for (key, _), value in guidance.items()
        ),
        notices=tuple(notices),
    )


class _Tables:
    """Both styles of table: a title above a header line, or `TITLE:`, `COLUMN:` and `ENTRY:`."""

    def __init__(self, text: str) -> None:
        self._separator = separator_after(_LAST_CELLS, text) or ","
        self.tables = [_Table("")]
        self.skipped = 0
        lines = text.split("\n")
        if "APPLICATION_RUN_TIME_MS" not in text.upper():
            lines.pop()  # It may be cut within a number.
        for line in lines:
            if cells := cells_of(line, self._separator):
                self._add(cells)

    def _add(self, cells: list[str]) -> None:
        table = self.tables[-1]
        tag, _, rest = cells[0].partition(":")
        tag = tag.upper()
        if tag == "COLUMN":
            table.columns.append(_column_key(rest))
        elif tag == "ENTRY":
            table.rows.append([rest, *cells[1:]])
        elif len(cells) == 1 and tag != "SECTION":
            if table.columns or table.rows:
                self.tables.append(_Table(""))
            self.tables[-1].title += cells[0].lower()
        elif not table.columns and cells[0].lower() in _HEADINGS:
            table.columns = [_column_key(cell) for cell in cells]
        elif tag != "SECTION":
            table.rows.append(cells)

    def number(self, text: str) -> float | None:
        text = text.replace(",", ".") if self._separator != "," else text
        return float(text) if _NUMBER.fullmatch(text) else None

    def _records(self, title: str, *columns: str) -> Iterator[dict[str, str]]:
        for table in self.tables:
            if title not in table.title:
                continue
            if set(columns) <= set(table.columns):
                yield from (dict(zip(table.columns, row, strict=False)) for row in table.rows)
            elif columns[0] in table.columns and columns[1] in table.columns:
                self.skipped += len(table.rows)

    def totals(self, title: str, name: str, count: str, time: str) -> tuple[CallTotal, ...]:
        """A compute unit has a row for each work size, and those are added up."""
        rows = defaultdict(list)
        for record in self._records(title, name, count, time):
            calls, ms = self.number(record.get(count, "")), self.number(record.get(time, ""))
            if calls is None or ms is None:
                self.skipped += 1
            else:
                rows[record[name]].append((int(calls), ms))
        return tuple(
            CallTotal(key, sum(calls for calls, _ in own), sum(ms for _, ms in own))
            for key, own in rows.items()
        )

    def streams(self) -> Iterator[StreamTotal]:
        figures = (
            "numberoftransfers",
            "averagesize(kb)",
            "transferrate(mb/s)",
            "linkstall(%)",
            "linkstarve(%)",
        )
        for record in self._records("streams", "masterport", "slaveport", *figures):
            numbers = [self.number(record.get(column, "")) for column in figures]
            known = [number for number in numbers if number is not None]
            if len(known) < len(figures):
                self.skipped += 1
            else:
                yield _stream(f"{record['masterport']}-{record['slaveport']}", *known)


def _stream(
    name: str, transfers: float, average_kb: float, mb_per_s: float, stall: float, starve: float
) -> StreamTotal:
    """The percentages are of a window that the size and the rate give away."""
    size = round(transfers * average_kb * 1000)
    if not mb_per_s:
        return StreamTotal(name, None, None, None, size)
    window_ms = size / mb_per_s / 1000
    if transfers == 1:
        # Without TLAST the window stays open, and starves, until XRT reads the counters.
        return StreamTotal(name, None, window_ms * stall / 100, None, size)
    return StreamTotal(name, window_ms, window_ms * stall / 100, window_ms * starve / 100, size)


def _column_key(text: str) -> str:
    return re.sub(r"</?\w+>|\s", "", unicodedata.normalize("NFKC", text)).lower()
