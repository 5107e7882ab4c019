"""Traces that are as large as a board can record: in bytes, in calls and in launches.

    python -m benchmarks.scale [--full]

B is as in `benchmarks.trace`. Every command runs under the cap on memory.
"""

import argparse
import os
import tempfile
from pathlib import Path

from aieprof.formats.trace.capture import LAUNCH_LIMIT
from aieprof.formats.trace.words import FILE_LIMIT_BYTES
from aieprof.profile.call_limits import CALL_LIMIT, PASS_CALL_LIMIT
from benchmarks import captures
from benchmarks.captures import CAPTURE_BYTES, SIX_SLOTS, SLOTS, TWO_SLOTS
from benchmarks.limits import REFUSAL_SECONDS
from benchmarks.measure import AIEPROF, MEMORY_CAP_KB, Cost, measure, show
from benchmarks.trace import baseline_seconds

_EXPORT = ("export", "--format", "perfetto", "-o", os.devnull, "--force")
_HTML = ("report", "--format", "html")
_CAP_MB = MEMORY_CAP_KB / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="also reach the limits: some minutes")
    full = parser.parse_args().full
    baseline = baseline_seconds()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace")
        many_bytes(path, baseline, full)
        many_calls(path, baseline, full)
        many_launches(path, baseline, full)


def many_bytes(path: Path, baseline: float, full: bool) -> None:
    copies = FILE_LIMIT_BYTES // CAPTURE_BYTES
    for name, command in (("report", ("report",)), ("Perfetto export", _EXPORT)):
        tenth = once(*command, captures.binary(path, copies // 10), *SLOTS)
        show(f"{name}, 100 MB", tenth.cpu_seconds / baseline, "B")
        show("  memory", tenth.peak_mb, "MB", at_most=500)
        if full:
            whole = once(*command, captures.binary(path, copies), *SLOTS)
            show(f"{name}, 1,000 MB", whole.cpu_seconds / tenth.cpu_seconds, "x", at_most=12)
            show("  memory", whole.peak_mb, "MB", at_most=_CAP_MB)


def many_calls(path: Path, baseline: float, full: bool) -> None:
    cost = once(*_HTML, captures.calls(path, 9_000_000), *SIX_SLOTS)
    show("HTML, 9 million calls", cost.cpu_seconds / baseline, "B")
    show("  memory", cost.peak_mb, "MB", at_most=1000)
    cost = once("report", captures.calls(path, CALL_LIMIT + 100), *SIX_SLOTS)
    show("report, too many calls", cost.cpu_seconds, "s", at_most=REFUSAL_SECONDS)
    if full:
        cost = once(*_HTML, captures.calls(path, PASS_CALL_LIMIT // 3, cores=3), *SIX_SLOTS)
        show(f"HTML, {PASS_CALL_LIMIT:,} calls", cost.peak_mb, "MB", at_most=_CAP_MB)


def many_launches(path: Path, baseline: float, full: bool) -> None:
    tenth = once("report", captures.launches(path, LAUNCH_LIMIT // 10), *TWO_SLOTS)
    whole = once("report", captures.launches(path, LAUNCH_LIMIT), *TWO_SLOTS)
    show(f"report, {LAUNCH_LIMIT:,} launches", whole.cpu_seconds / baseline, "B", at_most=10)
    show("  against a tenth as many", whole.cpu_seconds / tenth.cpu_seconds, "x", at_most=11)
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
