"""The tables and sentences of an estimate, which its text and its HTML share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aieprof.analysis.conclusions import Limit
from aieprof.analysis.estimate.estimate import Estimate
from aieprof.analysis.estimate.listed_inputs import Input
from aieprof.analysis.whatif.inputs import SYSTEM, Origin
from aieprof.notices import counted, listed
from aieprof.report.text.page import number


class Cells(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: tuple[int, ...]
    """The columns that hold text."""


class EstimateTables(NamedTuple):
    times: Cells
    outlook: list[str]
    """The next limit, or what ends a deadlock."""
    sweep: Cells
    inputs: Cells
    assumptions: Sequence[str]


def estimate_tables(estimate: Estimate) -> EstimateTables:
    times = Cells(("of", "estimate", "range", "time"), list(_times(estimate)), (0,))
    outlook = list(_outlook(estimate))
    return EstimateTables(times, outlook, _sweep(estimate), _inputs(estimate), estimate.assumptions)


def _times(estimate: Estimate) -> Iterator[list[str]]:
    run = f"run of {counted(estimate.iterations, 'iteration')}"
    for title, name in (("period", "period_cycles"), (run, "run_cycles")):
        if cycles := getattr(estimate, name):
            time = f"{number(cycles / estimate.clock_mhz)} us"
            yield [title, f"{number(cycles)} cycles", _span(*estimate.ranges[name]), time]
    if estimate.run_cycles and estimate.wall_us != estimate.run_cycles / estimate.clock_mhz:
        wall = f"{number(estimate.wall_us)} us"
        yield ["run and launch", wall, _span(*estimate.ranges["wall_us"]), wall]


def _outlook(estimate: Estimate) -> Iterator[str]:
    if after := estimate.next_limit:
        period = number(round(after.period_cycles))
        yield f"The next limit is {after.subject} ({after.kind}), at a period of {period} cycles."
    if estimate.cures:
        cures = (listed(cure, len(cure)) for cure in estimate.cures)
        yield f"The least room that ends it is {', or else '.join(cures)}."
    elif estimate.verdict.kind is Limit.DEADLOCK:
        yield "No depth or count ends it. The graph's structure or sizes must change."


def _sweep(estimate: Estimate) -> Cells:
    keys = [text.rpartition("=")[0] for point in estimate.sweep[:1] for text in point.asked]
    rows = []
    for point in estimate.sweep:
        limit = ": ".join((point.bottleneck.kind, *point.bottleneck.subjects[:1]))
        values = [text.rpartition("=")[2] for text in point.asked]
        times = number(point.period_cycles), number(point.wall_us)
        rows.append([*values, *times, limit if point.fits else f"{limit} (memory overfull)"])
    return Cells((*keys, "period", "wall us", "limit"), rows, (len(keys) + 2,))


def _inputs(estimate: Estimate) -> Cells:
    alike: dict[object, list[Input]] = defaultdict(list)
    for each in estimate.inputs:
        alike[each.name == SYSTEM, each.key, each.value, each.origin, each.low].append(each)
    rows = []
    for first, *others in alike.values():
        whose = f"{first.name} +{len(others):,}" if others else first.name
        origin = "default" if first.origin is Origin.DEFAULT else first.origin
        rows.append([first.key, whose, number(first.value), _span(first.low, first.high), origin])
    return Cells(("input", "of", "value", "range", "from"), rows, (0, 1, 4))


def _span(low: float, high: float) -> str:
    return "" if number(low) == number(high) else f"{number(low)} to {number(high)}"
