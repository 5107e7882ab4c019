"""An annotation as JSON. Scripts depend on these names: add members freely, and rename none."""

from dataclasses import asdict
from typing import Any

from aieprof.analysis.kernels.annotation import Annotation
from aieprof.analysis.kernels.rows import LoopRow
from aieprof.arch.generations import Tile
from aieprof.program.lines import SourceLine
from aieprof.report.json_rows import Json, finding_row, place_members

SCHEMA = 1

_FUNCTION = ("pc", "bundles", "inlined", "calls", "cycles", "callee_cycles", "stall_cycles")
_LOOP = (
    *("kind", "start_pc", "end_pc", "nesting", "leaf", "straight", "body_bundles"),
    *("scheduled_ii", "resource_bound", "critical_cycle", "critical_cycle_max"),
    *("folded_iterations", "prologue_bundles", "epilogue_bundles", "fill_cycles"),
    *("entries", "trips", "cycles", "callee_cycles", "stall_cycles", "cycles_per_trip"),
    *("trips_per_entry", "source_trips_per_entry", "entries_per_call", "trips_per_call"),
    *("multiplies_per_cycle", "limit", "traced_cycles"),
)
_STALL = ("pc", "cause", "cause_pc", "cycles", "assembly", "buffers")
_LINE = ("cycles", "stall_cycles", "static_cycles", "bundles")
_ESTIMATE = ("min_cycles", "max_cycles", "marked_min_cycles", "marked_max_cycles", "reason")


def annotation_document(annotation: Annotation, *, bundles: bool = False) -> Json:
    document = {
        "schema": SCHEMA,
        "generation": annotation.generation,
        "notices": [asdict(notice) for notice in annotation.notices],
        "findings": [
            _owner(row.tile, row.function) | finding_row(row) | {"start_pc": row.start_pc}
            for row in annotation.findings
        ],
        "functions": [
            _row(row, (*_FUNCTION, "multiplies", "traced_cycles")) for row in annotation.functions
        ],
        "loops": [_loop(row) for row in annotation.loops],
        "stalls": [_row(row, _STALL) | _source(row.line) for row in annotation.stalls],
        "lines": [_row(row, _LINE) | _source(row.line) for row in annotation.lines],
        "estimates": [_row(row, _ESTIMATE) for row in annotation.estimates],
    }
    if bundles:
        document["bundles"] = [
            _owner(part.row.tile, part.row.function)
            | _members(row, ("pc", "assembly", "executions", "cycles"))
            | {"lines": [_source(line) for line in row.lines]}
            for part in annotation.parts
            for row in part.bundles
        ]
    return document


def _loop(row: LoopRow) -> Json:
    source = _source(row.line)
    if row.line is None and row.body_lines:
        source = _source(row.body_lines[0]) | {"source_line": None}
    body = sorted(line.number for line in row.body_lines if line.path == source["source_path"])
    per_trip = row.per_trip and asdict(row.per_trip)
    return _row(row, _LOOP) | source | {"body_source_lines": body, "per_trip": per_trip}


def _row(row: Any, names: tuple[str, ...]) -> Json:
    return _owner(row.tile, row.function) | _members(row, names)


def _members(row: object, names: tuple[str, ...]) -> Json:
    values = {name: getattr(row, name) for name in names}
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in values.items()
    }


def _owner(tile: Tile | None, function: str | None) -> Json:
    return place_members(tile) | {"function": function}


def _source(line: SourceLine | None) -> Json:
    file, number, path = (line.file, line.number, line.path) if line else (None, None, None)
    return {"source_file": file, "source_line": number, "source_path": path}
