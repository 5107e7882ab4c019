"""The report as CSV, derived from its JSON form so that the two cannot differ."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

from aieprof.report.terminal import printable

TABLES = (
    "notices",
    "findings",
    "coverage",
    "functions",
    "tiles",
    "ports",
    "events",
    "addresses",
    "counters",
    "metrics",
    "stalling_instructions",
    "status",
    "host_calls",
    "compute_units",
    "pl_streams",
    "layers",
)

_KEYS = ("column", "row", "module", "launch", "pass", "slot", "channel", "pc")
_NAMES = ("name", "event", "label", "code", "rule", "function")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t")

_Row = dict[str, object]


def render_csv(document: Mapping[str, Any], table: str | None = None) -> str:
    """One table with a column per figure or, by default, all of them with a row per figure."""
    if table is None:
        rows = list(_every_figure(document))
        header = ["table", *_KEYS, "name", "figure", "value"]
    else:
        rows = [{"source": document["source"], **dict(_flat(row))} for row in document[table]]
        header = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_cell(row.get(name)) for name in header] for row in rows)
    return text.getvalue()


def _every_figure(document: Mapping[str, Any]) -> Iterator[_Row]:
    summary = {name: value for name, value in document.items() if name not in TABLES}
    for table, rows in {"report": [summary], **{name: document[name] for name in TABLES}}.items():
        for row in rows:
            figures = dict(_flat(row))
            keys = {key: figures.pop(key, None) for key in _KEYS}
            name = next((figures.pop(key) for key in _NAMES if figures.get(key)), None)
            for figure, value in figures.items():
                if value is not None:
                    yield {"table": table, **keys, "name": name, "figure": figure, "value": value}


def _flat(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            yield prefix + name, value
        elif value and isinstance(value[0], Mapping):
            yield from _flat({str(i): item for i, item in enumerate(value)}, f"{prefix}{name}.")
        elif value:
            yield prefix + name, "; ".join(value)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such a name as a formula.
    return printable(f"'{value}" if value.lstrip(" \n").startswith(_FORMULA_STARTS) else value)
