"""Reads a JSON report back, as far as a comparison needs it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from aieprof.analysis.calls import REGION
from aieprof.analysis.diff import Figure, FigureKind, Summary
from aieprof.analysis.rows import STALL_EVENTS
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.notices import Notice, Severity
from aieprof.report.json_report import SCHEMA
from aieprof.report.json_rows import Json
from aieprof.report.wall_json import wall_times

MAX_BYTES = 750 * MEGABYTE

_REMEDY = "Save it again with `aieprof report RUN -o FILE.json`."


def is_saved_report(path: Path) -> bool:
    if not path.is_file() or path.name == MANIFEST_NAME:
        return False
    head = InputFile.at(path).text
    members = r'"(?:addresses|clock_origin|period_cycles)"\s*:'
    return head.lstrip().startswith("{") and bool(re.search(members, head))


def read_saved_report(path: Path) -> Summary:
    try:
        document = json.loads(read_text(path, MAX_BYTES))
        if document["schema"] > SCHEMA:
            cause = f"its schema is {document['schema']}, and this aieprof reads up to {SCHEMA}"
            raise InputError(path, cause, "Upgrade aieprof.")
        return summary_of(document, str(path))
    except json.JSONDecodeError as error:
        raise InputError(path, f"it is not JSON ({error.msg})", _REMEDY, error.lineno) from None
    except KeyError as error:
        raise InputError(path, f"it is no report: the member {error} is missing", _REMEDY) from None
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(path, f"a member has the wrong type ({error})", _REMEDY) from None


def summary_of(document: Json, label: str) -> Summary:
    verdict = document["verdict"] or {}
    kernels = {_place(tile): ", ".join(tile["kernels"]) or None for tile in document["tiles"]}
    figures = [*_functions(document), *_ports(document, kernels), *_stalls(document, kernels)]
    figures += [*_wall(document), *_latency(document)]
    if (period := _number(document["period_cycles"])) is not None:
        spread = _number(document.get("period_spread_cycles"))
        figures.append(Figure(FigureKind.PERIOD, "period", period, "cycles", spread))
    return Summary(
        label,
        _text(document["source"]),
        _text(document["generation"]),
        _number(document["clock_mhz"]),
        _text(verdict.get("kind")),
        _text(verdict.get("subject")),
        tuple(figures),
        tuple(
            Notice(str(notice["code"]), Severity(notice["severity"]), str(notice["message"]))
            for notice in document["notices"]
            if notice["severity"] != Severity.INFO
        ),
        _period_method(document),
        _call_gap(document),
    )


def _period_method(document: Json) -> str | None:
    if not document.get("loads"):
        return None
    return "loop" if document["loads"].get("period_from_loop") else "gaps"


def _call_gap(document: Json) -> Figure | None:
    """The period of the marked calls on the core where it is longest."""
    rows = [row for row in document["functions"] if row["name"] == REGION.name]
    timed = [(cycles, row) for row in rows if (cycles := _number(row.get("period_cycles")))]
    if not timed:
        return None
    cycles, row = max(timed, key=lambda each: each[0])
    return Figure(
        FigureKind.PERIOD, "period", cycles, "cycles", _number(row.get("period_spread_cycles"))
    )


def _functions(document: Json) -> Iterator[Figure]:
    rows = [row for row in document["functions"] if row["calls"] and not row.get("wrapper")]
    kernels = {_place(row): row["kernel"] for row in rows if row.get("kernel")}
    for row in rows:
        called = _place(row) in kernels and not row.get("kernel")
        kind = FigureKind.FUNCTION if called else FigureKind.KERNEL
        instance = _text(row.get("kernel") or kernels.get(_place(row)))
        # Two kernels between the same markers would hide each other's change.
        groups = row.get("groups") if row["name"] == REGION.name else None
        named = {group.get("kernel") for group in groups or ()} - {None}
        for index, calls in enumerate(groups or [row], 1):
            lengths = ("inclusive_median", "inclusive_mean", "median", "mean")
            value = next((calls[key] for key in lengths if calls.get(key) is not None), None)
            if value is None and calls.get("inclusive_cycles"):
                # A kernel that was inlined has a total, and no lengths of single calls.
                value = calls["inclusive_cycles"] / calls["calls"]
            name = f"{row['name']} group {index}" if index > 1 else str(row["name"])
            spread = _number(calls.get("inclusive_stdev", calls.get("stdev")))
            if (cycles := _number(value)) is not None:
                own = _text(calls["kernel"]) if groups and len(named) == len(groups) else None
                yield Figure(
                    kind, name, cycles, "cycles", spread, instance, _place(row), own, index
                )


def _ports(document: Json, kernels: Mapping[str, str | None]) -> Iterator[Figure]:
    rates = {
        "steady_mb_per_s": "MB/s",
        "steady_bytes_per_cycle": "B/cycle",
        "steady_beats_per_us": "beats/us",
        "stated_mb_per_s": "average MB/s",
    }
    for row in document["ports"]:
        key = next((key for key in rates if row.get(key) is not None), None)
        if key and (rate := _number(row[key])):
            place = _place(row)
            yield Figure(
                FigureKind.PORT, str(row["name"]), rate, rates[key], None, kernels.get(place), place
            )


def _latency(document: Json) -> Iterator[Figure]:
    if (cycles := _number(document.get("latency_cycles"))) is not None:
        # Runs of different lengths have no latency in common.
        iterations = document.get("latency_iterations") or 1
        name = "latency" if iterations == 1 else f"latency of {iterations} iterations"
        yield Figure(FigureKind.LATENCY, name, cycles, "cycles")
    for row in document["ports"]:
        for end in ("first", "last"):
            if (time_ns := _number(row.get(f"{end}_ns"))) is not None:
                yield Figure(FigureKind.PORT_TIME, f"{row['name']}, {end} beat", time_ns, "ns")


def _stalls(document: Json, kernels: Mapping[str, str | None]) -> Iterator[Figure]:
    for tile in document["tiles"]:
        kinds = [key for key in STALL_EVENTS if key in tile["shares"]] or ["stall"]
        for key in kinds:
            if (share := _number(tile["shares"].get(key))) is not None:
                name, place = key.replace("_", " "), _place(tile)
                yield Figure(FigureKind.STALL, name, share, "fraction", None, kernels[place], place)


def _wall(document: Json) -> Iterator[Figure]:
    for name, value, gated in wall_times(document):
        if (ms := _number(value)) is not None:
            yield Figure(FigureKind.WALL if gated else FigureKind.HOST, name, ms, "ms")
    for layer in document.get("layers") or ():
        if (cycles := _number(layer["median_cycles"])) is not None:
            kind = FigureKind.KERNEL if layer["named"] else FigureKind.FUNCTION
            yield Figure(kind, str(layer["name"]), cycles, "cycles")


def _place(row: Json) -> str:
    return "" if row.get("column") is None else f"({row['column']:g}, {row['row']:g})"


def _number(value: Any) -> float | None:
    if value is not None and not math.isfinite(value):
        raise ValueError(f"{value} is not a figure")
    return None if value is None else float(value)


def _text(value: object) -> str | None:
    return None if value is None else str(value)
