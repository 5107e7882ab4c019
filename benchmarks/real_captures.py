"""Scores the verdict and the period on real Ryzen AI captures.

Each folder of CASES holds a trace and its MLIR, as the corpus's `lay_out` writes them. A folder of
the same name in EXPECTED holds its `expected.json`, whose `limit` is model-labelled.

    python -m benchmarks.real_captures CASES EXPECTED
"""

import argparse
import json
from pathlib import Path

import aieprof
from aieprof.analysis.conclusions import Limit
from benchmarks.measure import show

PERIOD_TOLERANCE = 0.25
"""`cycles_a_tile` is a mean that includes the launch's start and end, which a period leaves out."""


def has_right_limit(analysis: aieprof.Analysis, label: str) -> bool:
    """`compute` with a kernel for a core, and `transfer` or `outside` with a FIFO for data."""
    verdict, design = analysis.verdict, analysis.profile.design
    if label.startswith("core"):
        return verdict.kind is Limit.COMPUTE and verdict.subject in {k.name for k in design.kernels}
    fifos = {connection.name for connection in design.connections}
    return verdict.kind in (Limit.TRANSFER, Limit.OUTSIDE) and verdict.subject in fifos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("expected", type=Path)
    options = parser.parse_args()
    limits, errors = [], []
    for case in sorted(options.cases.iterdir()):
        expected = json.loads((options.expected / case.name / "expected.json").read_text())
        analysis = aieprof.analyze(aieprof.load(case))
        line = f"{case.name:<24} {analysis.verdict.kind}: {analysis.verdict.subject}"
        if "limit" in expected:
            limits.append(has_right_limit(analysis, expected["limit"]))
            line += f" ({'right' if limits[-1] else 'wrong'})"
        if "cycles_a_tile" in expected:
            period = analysis.period.cycles if analysis.period else 0
            errors.append(period / expected["cycles_a_tile"] - 1)
            line += f", period {period:,.0f} ({errors[-1]:+.1%})"
        print(line)
    near = sum(abs(error) <= PERIOD_TOLERANCE for error in errors)
    show("right limit, with its subject", sum(limits), f"of {len(limits)}", at_least=len(limits))
    show("period within 25%", near, f"of {len(errors)}", at_least=len(errors))


if __name__ == "__main__":
    main()
