"""Scores the verdict and the period on real Ryzen AI captures.

Each folder of CASES holds a trace and its MLIR, as the corpus's `lay_out` writes them. A folder of
the same name in EXPECTED holds its `expected.json`, whose `limit` is model-labelled.

    python -m benchmarks.real_captures CASES EXPECTED
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import aieprof
from aieprof.analysis.conclusions import Limit
from aieprof.formats.trace.words import read_words
from benchmarks.measure import show

PERIOD_TOLERANCE = 0.25
"""`cycles_a_tile` is a mean that includes the launch's start and end, which a period leaves out."""
SMALLER_BUFFERS_KB = (2, 4, 8, 12, 16, 24, 32, 64, 128)


def has_right_limit(analysis: aieprof.Analysis, label: str) -> bool:
    """`compute` with a kernel for a core, and `transfer` or `outside` with a FIFO for data."""
    verdict, design = analysis.verdict, analysis.profile.design
    if label.startswith("core"):
        return verdict.kind is Limit.COMPUTE and verdict.subject in {k.name for k in design.kernels}
    fifos = {connection.name for connection in design.connections}
    return verdict.kind in (Limit.TRANSFER, Limit.OUTSIDE) and verdict.subject in fifos


def when_cut_short(whole: aieprof.Analysis, label: str) -> Iterator[str]:
    """How the verdict fares with each smaller buffer, which keeps only the run's beginning."""
    trace, design = whole.profile.files
    words = np.trim_zeros(read_words(trace).words, "f")
    if any(notice.code == "wrapped-buffer" for notice in whole.notices):
        return
    for size in (1024 * kilobytes // 4 for kilobytes in SMALLER_BUFFERS_KB):
        if size < np.count_nonzero(words):
            analysis = aieprof.analyze(aieprof.load(words[:size], design=design))
            if analysis.verdict.kind is Limit.UNKNOWN:
                yield "unknown"
            else:
                yield "right" if has_right_limit(analysis, label) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("expected", type=Path)
    options = parser.parse_args()
    limits, errors, labelled = [], [], []
    for case in sorted(options.cases.iterdir()):
        expected = json.loads((options.expected / case.name / "expected.json").read_text())
        analysis = aieprof.analyze(aieprof.load(case))
        line = f"{case.name:<24} {analysis.verdict.kind}: {analysis.verdict.subject}"
        if "limit" in expected:
            limits.append(has_right_limit(analysis, expected["limit"]))
            labelled.append((analysis, expected["limit"]))
            line += f" ({'right' if limits[-1] else 'wrong'})"
        if "cycles_a_tile" in expected:
            period = analysis.period.cycles if analysis.period else 0
            errors.append(period / expected["cycles_a_tile"] - 1)
            line += f", period {period:,.0f} ({errors[-1]:+.1%})"
        print(line)
    near = sum(abs(error) <= PERIOD_TOLERANCE for error in errors)
    show("right limit, with its subject", sum(limits), f"of {len(limits)}", at_least=len(limits))
    show("period within 25%", near, f"of {len(errors)}", at_least=len(errors))
    cut = Counter(outcome for case in labelled for outcome in when_cut_short(*case))
    for outcome in ("right", "unknown", "wrong"):
        show(f"in a smaller buffer: {outcome}", cut[outcome], f"of {cut.total()}")


if __name__ == "__main__":
    main()
