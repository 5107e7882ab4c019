"""Times a command in B: the CPU time of a process that turns 23 MB of hex text into integers.

A shared machine's speed can halve from one minute to the next, so B is taken beside every run.
"""

import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks import captures
from benchmarks.measure import measure

_READ_INTEGERS = "import sys; [int(x, 16) for x in open(sys.argv[1])]"


class RelativeCost(NamedTuple):
    in_b: float
    peak_mb: float


@dataclass(frozen=True)
class Baseline:
    text: Path
    """A real capture, repeated to 10 MB."""

    def seconds(self) -> float:
        return measure([sys.executable, "-c", _READ_INTEGERS, self.text], repeats=1).cpu_seconds

    def cost_of(self, command: Sequence[str | Path], repeats: int = 5) -> RelativeCost:
        """The median of several runs, each against the B before it and the B after it."""
        baselines, costs = [self.seconds()], []
        for _ in range(repeats):
            costs.append(measure(command, repeats=1))
            baselines.append(self.seconds())
        around = map(statistics.mean, pairwise(baselines))
        ratios = (cost.cpu_seconds / b for cost, b in zip(costs, around, strict=True))
        return RelativeCost(statistics.median(ratios), max(cost.peak_mb for cost in costs))


@contextmanager
def baseline() -> Iterator[Baseline]:
    captures.require_corpus()
    with tempfile.TemporaryDirectory() as folder:
        capture = captures.CAPTURE.read_bytes()
        yield Baseline(captures.repeated(Path(folder, "trace.txt"), b"", capture, captures.COPIES))
