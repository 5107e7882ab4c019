"""Reaches the limits of docs/limits.md that bound memory, under its cap, and goes beyond them.

python -m benchmarks.limits [NAME...]     all of them take most of an hour
python -m benchmarks.limits --share 0.05  at a twentieth of each limit, projected to it
"""

import argparse
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import captures
from benchmarks.limit_builds import BUILD_FILES
from benchmarks.limit_counts import COUNTS
from benchmarks.limit_files import BYTES, RUN_FILES, Arguments, Limit
from benchmarks.measure import AIEPROF, MEMORY_CAP_KB, Cost, measure, show

REFUSAL_SECONDS = 2
LIMITS = RUN_FILES | BUILD_FILES | COUNTS

_REFUSAL = re.compile(
    r"the limit (for|is \d)|limits?( of|:)|not enough memory|than any array|has over"
    r"|it (holds|has) [^.]*(more than|over)"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(LIMITS)}")
    parser.add_argument("--share", type=float, default=1, help="of each limit")
    arguments = parser.parse_args()
    captures.require_corpus()
    idle, share = measure([*AIEPROF, "report", captures.SMALL], repeats=1), arguments.share
    for name in arguments.names or LIMITS:
        limit = LIMITS[name]
        cost, refusal = at_and_beyond(limit, int(share * limit.size))
        peak_mb = idle.peak_mb + (cost.peak_mb - idle.peak_mb) / share
        show(f"{name}, {limit.size:,} {limit.unit}", peak_mb, "MB", at_most=MEMORY_CAP_KB / 1000)
        show("  time", idle.cpu_seconds + (cost.cpu_seconds - idle.cpu_seconds) / share, "s")
        show("  beyond it", refusal.cpu_seconds, "s", at_most=REFUSAL_SECONDS)
        if cost.status not in (0, 1) or "Traceback" in cost.output:
            print(f"  MISSED, since it failed: {cost.output[-240:]}")
        elif found := _REFUSAL.search(cost.output):
            print(
                f"  MISSED, since it was refused: {cost.output[max(found.start() - 80, 0) :][:240]}"
            )
        if not _REFUSAL.search(refusal.output):
            print(f"  MISSED, since more was not refused: {refusal.output[:240]}")


def at_and_beyond(limit: Limit, size: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        command = made(limit, Path(first), size)
        cost = measure([*AIEPROF, *command], repeats=1, status=None)
        if limit.unit == BYTES:
            os.truncate(command[-1], limit.size + 1)
        else:
            command = made(limit, Path(second), limit.size + 1)
        return cost, measure([*AIEPROF, *command], repeats=1, status=None)


def made(limit: Limit, folder: Path, size: int) -> Arguments:
    """In another process, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(limit.make, folder, size).result()


if __name__ == "__main__":
    main()
