"""The critical path: a bar in the order of the data, and a row for each step."""

from collections.abc import Sequence
from dataclasses import dataclass

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.single_pass.latency import SinglePass
from aieprof.analysis.single_pass.path import PathStep, StepKind
from aieprof.report.critical_path import (
    HEADER,
    NAME_COLUMNS,
    cells,
    expected_period_text,
    latency_text,
    merged,
)
from aieprof.report.html.table import present, text_table, with_colour
from aieprof.report.json_rows import Json

_MOST_ROWS = 16
_COLOURS = {
    StepKind.KERNEL: "function",
    StepKind.TRANSFER: "transfer",
    StepKind.WAIT: "lock_stall",
    StepKind.START_UP: "wrapper",
}


@dataclass(frozen=True)
class CriticalPathView:
    latency: str
    method: str
    parts: list[tuple[str, int, str]]
    """Each step's name, cycles and colour."""
    tables: list[Json]
    expected_period: tuple[str, str] | None


def critical_path_view(analysis: Analysis) -> CriticalPathView | None:
    single = analysis.single_pass
    if single is None:
        return None
    path = single.critical_path
    return CriticalPathView(
        latency_text(single, analysis.profile.clock),
        single.method,
        [(step.name, step.cycles, _COLOURS[step.kind]) for step in path],
        present(
            _table("Like steps together", merged(path) if len(path) > _MOST_ROWS else (), single),
            _table("Steps in order", path, single),
        ),
        expected_period_text(analysis),
    )


def _table(title: str, steps: Sequence[PathStep], single: SinglePass) -> Json | None:
    rows = [with_colour(cells(step, single), _COLOURS[step.kind]) for step in steps]
    return text_table(title, HEADER, rows, NAME_COLUMNS)
