"""The latency of a short simulation, and the steps that add up to it."""

from collections import defaultdict
from collections.abc import Sequence

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.single_pass.path import PathStep, StepKind
from aieprof.notices import counted
from aieprof.report.text.page import Page, number, percent


def critical_path(analysis: Analysis, page: Page) -> None:
    single = analysis.single_pass
    if single is None:
        return
    page.heading("Latency:", latency_text(analysis))
    steps = single.critical_path
    rows = [(step.name, step) for step in steps] if page.fits(steps) else _merged(steps)
    cells = [
        [name, step.kind, str(step.tile or ""), number(step.cycles), percent(share)]
        for name, step in rows
        for share in [step.cycles / single.latency_cycles]
    ]
    page.table(["critical path", "kind", "tile", "cycles", "share"], cells, names=(0, 1, 2))
    if len(rows) < len(steps):
        page.say(f"--all shows the {len(steps)} steps in order.")
    page.say(single.method)
    if expected := expected_text(analysis):
        page.heading("Predicted period:", expected)


def latency_text(analysis: Analysis) -> str:
    single, clock = analysis.single_pass, analysis.profile.clock
    if single is None:
        return ""
    time = f" ({number(clock.nanoseconds(single.latency_cycles))} ns)" if clock else ""
    over = f", over {single.iterations} iterations" if (single.iterations or 1) > 1 else ""
    return f"{number(single.latency_cycles)} cycles{time}, first input to last output{over}"


def expected_text(analysis: Analysis) -> str:
    return ""


def _merged(steps: Sequence[PathStep]) -> list[tuple[str, PathStep]]:
    """One row for each function, for each port, for the other transfers and for the waits."""
    groups: dict[tuple[StepKind, str | None], list[PathStep]] = defaultdict(list)
    for step in steps:
        groups[step.kind, step.function or step.port].append(step)
    rows = []
    for (kind, name), alike in groups.items():
        if len(alike) == 1:
            rows.append((alike[0].name, alike[0]))
            continue
        title = f"{name}, on {len(alike)} cores" if kind is StepKind.KERNEL else None
        title = title or f"{counted(len(alike), kind)} between kernels"
        rows.append((title, PathStep(title, kind, sum(step.cycles for step in alike))))
    return rows
