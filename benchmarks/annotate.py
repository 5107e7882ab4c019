"""Scores `aieprof annotate` against expected values, and times it.

Usage: python benchmarks/annotate.py EXPECTED.json CASES

CASES holds a folder for each case in EXPECTED.json. Every value that is not null must match
exactly, except that a static estimate may be 3% off. The exit status is 1 if any does not.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aieprof.annotating import annotate
from aieprof.report.annotation.json_report import annotation_document

Json = dict[str, Any]
Check = tuple[str, Any, Any]
"""What is compared, the expected value, and ours."""

TOLERANCE = 0.03
SAME_NAME = (
    *("kind", "end_pc", "leaf", "nesting", "body_bundles", "scheduled_ii", "source_file"),
    *("source_line", "body_source_lines", "resource_bound", "critical_cycle", "folded_iterations"),
    *("entries", "cycles", "stall_cycles", "source_trips_per_entry"),
    *("entries_per_call", "trips_per_call"),
)
RENAMED = {"total_trips": "trips", "lc_immediate": "trips_per_entry"}


def loop_checks(expected: Json, document: Json) -> Iterator[Check]:
    place = f"loop {expected['start_pc']}"
    rows = [row for row in document["loops"] if row["start_pc"] == expected["start_pc"]]
    # In an object file, every function starts at address 0.
    row = next((row for row in rows if row["function"] == expected["function"]), None)
    row = row or next(iter(rows), None)
    yield place, True, row is not None
    if row is None:
        return
    for theirs, ours in {**{name: name for name in SAME_NAME}, **RENAMED}.items():
        yield f"{place} {theirs}", expected.get(theirs), row[ours]
    measured = row["cycles_per_trip"] and round(row["cycles_per_trip"], 2)
    yield f"{place} cycles a trip", expected.get("measured_cycles_per_trip"), measured
    for name, count in (expected.get("per_trip") or {}).items():
        yield f"{place} {name}", count, (row["per_trip"] or {}).get(name)


def stall_checks(case: Json, document: Json) -> Iterator[Check]:
    totals: Counter[str] = Counter()
    for row in document["stalls"]:
        totals[row["cause"]] += row["cycles"]
    # Totals with a scope come from a trace of times, which is for `report` to read.
    if case.get("stall_cycles") and "scope" not in case["stall_cycles"]:
        for cause, cycles in case["stall_cycles"].items():
            yield f"{cause} stalls", cycles, totals[cause]


def estimate_checks(case: Json, document: Json) -> Iterator[Check]:
    rows = [row for row in document["estimates"] if row["function"] == case["function"]]
    low, high = (rows[0]["min_cycles"], rows[0]["max_cycles"]) if rows else (None, None)
    if expected := case.get("static_estimate"):
        paths = expected.get("paths") or [expected["cycles"]]
        for name, theirs, ours in (("shortest", min(paths), low), ("longest", max(paths), high)):
            close = ours is not None and abs(ours - theirs) <= TOLERANCE * theirs
            yield f"{name} path", theirs, theirs if close else ours
    elif "static_estimate" in case:
        yield "has no estimate", True, high is None


def inlined_checks(case: Json, document: Json) -> Iterator[Check]:
    if expected := case.get("inlined"):
        row = next((row for row in document["functions"] if row["inlined"]), {})
        yield "inlined kernel", expected["kernel"], row.get("function")
        yield "its calls", expected["iterations"], row.get("calls")
        yield "its cycles", expected.get("kernel_cycles_per_iteration"), row.get("cycles")


def checks(case: Json, document: Json) -> Iterator[Check]:
    for loop in case["loops"]:
        yield from loop_checks(loop, document)
    for family in (stall_checks, estimate_checks, inlined_checks):
        yield from family(case, document)


def main(expected: Path, folder: Path) -> int:
    matched = total = 0
    for name, case in json.loads(expected.read_text())["cases"].items():
        start = time.process_time()
        document = annotation_document(annotate(folder / name))
        seconds = time.process_time() - start
        stated = [check for check in checks(case, document) if check[1] is not None]
        wrong = [check for check in stated if check[1] != check[2]]
        print(f"{name:22} {len(stated) - len(wrong):3} of {len(stated):3} values  {seconds:.2f} s")
        for what, theirs, ours in wrong:
            print(f"    {what}: expected {theirs}, got {ours}")
        matched, total = matched + len(stated) - len(wrong), total + len(stated)
    print(f"{matched} of {total} values match")
    return int(matched < total)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
