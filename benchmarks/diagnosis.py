"""Scores the verdict on random designs with a planted bottleneck. These are results on the model.

python -m benchmarks.diagnosis [--graphs 450] [--first-seed 900000]
"""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import chain

from aieprof.analysis.figures import Figures, measure
from aieprof.analysis.verdict.decide import decide
from aieprof.design.structure import Design
from benchmarks.measure import show
from tests.analysis.verdict.scoring import (
    COUNTERS,
    TRACES,
    judge,
    recordings,
    sparse_recordings,
)
from tests.model.planted import Planted, planted

TARGETS = {TRACES: 95, COUNTERS: 85}
SIMPLE_RULES = ("most stalled tile", "busiest kernel")
MOST_WRONG = 2


def simple_rules(case: Planted, figures: Figures, design: Design) -> dict[str, bool]:
    """They name only a tile, which counts as right if it is at, or at an end of, the fault."""
    at_fault = {case.spec.qualified(name) for name in case.culprits}
    for connection in design.connections:
        nodes = {end.node for end in (connection.source, *connection.sinks)}
        if connection.name in case.culprits or nodes & set(
            map(case.spec.qualified, _buffers(case))
        ):
            at_fault |= nodes
    tiles = {kernel.tile for kernel in design.kernels if kernel.name in at_fault}
    stalled = max(figures.tiles, key=lambda row: _stall_share(row.shares))
    kernels = [row for row in figures.functions if not row.wrapper]
    busiest = max(kernels, key=lambda row: row.cycles, default=None)
    return {
        "most stalled tile": stalled.tile in tiles,
        "busiest kernel": busiest is not None and busiest.tile in tiles,
    }


def _buffers(case: Planted) -> list[str]:
    return [name for name in case.culprits if name in case.spec.shared_buffers]


def _stall_share(shares: dict[str, float]) -> float:
    return shares.get("stall", sum(share for key, share in shares.items() if "_stall" in key))


def score(seed: int) -> tuple[str, dict[str, str]]:
    """The fault of this seed, and the outcome for each recording and each simple rule."""
    case, outcomes = planted(seed), {}
    for name, profile in chain(recordings(case), sparse_recordings(case)):
        figures = measure(profile)
        outcomes[name] = judge(case, decide(figures), profile.design)
        if name == TRACES:
            rules = simple_rules(case, figures, profile.design)
            outcomes |= {rule: "right" if hit else "wrong" for rule, hit in rules.items()}
    return case.fault, outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=450)
    parser.add_argument("--first-seed", type=int, default=900_000)
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.graphs)
    totals, by_fault = defaultdict(Counter), defaultdict(Counter)
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed, (fault, outcomes) in zip(seeds, pool.map(score, seeds), strict=True):
            by_fault[fault]["graphs"] += 1
            for name, outcome in outcomes.items():
                totals[name][outcome] += 1
                by_fault[fault][name] += outcome == "right"
                if name not in SIMPLE_RULES and outcome == "wrong":
                    print(f"seed {seed}, {fault}: wrong from {name}")
    print(f"Results on the timing model, for {options.graphs} graphs")
    for name, counts in totals.items():
        percent = {outcome: 100 * counts[outcome] / options.graphs for outcome in counts}
        show(f"{name}: right", percent.get("right", 0), "%", at_least=TARGETS.get(name))
        if name not in SIMPLE_RULES:
            show(f"{name}: undecided", percent.get("undecided", 0), "%")
            show(f"{name}: wrong", percent.get("wrong", 0), "%", at_most=MOST_WRONG)
    print("Right, by fault:", ", ".join(("graphs", *totals)))
    for fault, counts in by_fault.items():
        print(f"{fault:<16}", *(f"{counts[name]:>4}" for name in ("graphs", *totals)))


if __name__ == "__main__":
    main()
