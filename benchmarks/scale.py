"""Traces that are as large as a board can record: in bytes, in calls and in launches.

    python -m benchmarks.scale [--full]

Every command runs under the cap on memory.
"""

import argparse
import os
import tempfile
from pathlib import Path

from aieprof.formats.trace.capture import LAUNCH_LIMIT
from aieprof.formats.trace.words import FILE_LIMIT_BYTES
from aieprof.profile.call_limits import CALL_LIMIT, PASS_CALL_LIMIT
from benchmarks import captures
from benchmarks.baseline import Baseline, baseline
from benchmarks.captures import CAPTURE_BYTES, SIX_SLOTS, SLOTS, TWO_SLOTS
from benchmarks.limits import REFUSAL_SECONDS
from benchmarks.measure import AIEPROF, MEMORY_CAP_KB, Cost, measure, show

_EXPORT = ("export", "--format", "perfetto", "-o", os.devnull, "--force")
_HTML = ("report", "--format", "html")
_CAP_MB = MEMORY_CAP_KB / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="also reach the limits: some minutes")
    full = parser.parse_args().full
    with tempfile.TemporaryDirectory() as folder, baseline() as b:
        path = Path(folder, "trace")
        many_bytes(path, b, full)
        many_calls(path, b, full)
        many_launches(path, b, full)


def many_bytes(path: Path, b: Baseline, full: bool) -> None:
    copies = FILE_LIMIT_BYTES // CAPTURE_BYTES
    for name, command in (("report", ("report",)), ("Perfetto export", _EXPORT)):
        tenth = b.cost_of([*AIEPROF, *command, captures.binary(path, copies // 10), *SLOTS], 3)
        show(f"{name}, 100 MB", tenth.in_b, "B")
        show("  memory", tenth.peak_mb, "MB", at_most=500)
        if full:
            whole = b.cost_of([*AIEPROF, *command, captures.binary(path, copies), *SLOTS], 1)
            show(f"{name}, 1,000 MB", whole.in_b / tenth.in_b, "x", at_most=12)
            show("  memory", whole.peak_mb, "MB", at_most=_CAP_MB)


def many_calls(path: Path, b: Baseline, full: bool) -> None:
    html = b.cost_of([*AIEPROF, *_HTML, captures.calls(path, 9_000_000), *SIX_SLOTS], 1)
    show("HTML, 9 million calls", html.in_b, "B")
    show("  memory", html.peak_mb, "MB", at_most=1000)
    cost = once("report", captures.calls(path, CALL_LIMIT + 100), *SIX_SLOTS)
    show("report, too many calls", cost.cpu_seconds, "s", at_most=REFUSAL_SECONDS)
    if full:
        cost = once(*_HTML, captures.calls(path, PASS_CALL_LIMIT // 3, cores=3), *SIX_SLOTS)
        show(f"HTML, {PASS_CALL_LIMIT:,} calls", cost.peak_mb, "MB", at_most=_CAP_MB)


def many_launches(path: Path, b: Baseline, full: bool) -> None:
    tenth, whole = (
        b.cost_of([*AIEPROF, "report", captures.launches(path, count), *TWO_SLOTS])
        for count in (LAUNCH_LIMIT // 10, LAUNCH_LIMIT)
    )
    show(f"report, {LAUNCH_LIMIT:,} launches", whole.in_b, "B", at_most=10)
    show("  against a tenth as many", whole.in_b / tenth.in_b, "x", at_most=11)
    show("  memory", whole.peak_mb, "MB", at_most=1000)
    if full:
        for name in ("json", "html"):
            cost = once("report", "--format", name, path, *TWO_SLOTS)
            show(f"  as {name}", cost.peak_mb, "MB", at_most=_CAP_MB)
    cost = measure([*AIEPROF, "report", captures.launches(path, 10 * LAUNCH_LIMIT)], status=2)
    show("report, too many launches", cost.cpu_seconds, "s", at_most=REFUSAL_SECONDS)


def once(*arguments: str | Path) -> Cost:
    return measure([*AIEPROF, *arguments], repeats=1)


if __name__ == "__main__":
    main()
