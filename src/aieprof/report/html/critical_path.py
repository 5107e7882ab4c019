"""The critical path: a bar in the order of the data, and a row for each step."""

from dataclasses import dataclass
from typing import NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.single_pass.path import StepKind
from aieprof.report.critical_path import (
    HEADER,
    NAME_COLUMNS,
    cells,
    expected_period_text,
    latency_text,
    merged,
)

_MOST_ROWS = 16
_COLOURS = {
    StepKind.KERNEL: "function",
    StepKind.TRANSFER: "transfer",
    StepKind.WAIT: "lock_stall",
    StepKind.START_UP: "wrapper",
}


class DrawnStep(NamedTuple):
    cycles: int
    colour: str
    cells: list[str]


@dataclass(frozen=True)
class CriticalPathView:
    latency: str
    method: str
    steps: list[DrawnStep]
    summary: list[DrawnStep]
    """The steps of a long path, merged. Empty for a short one."""
    expected_period: tuple[str, str] | None
    header = HEADER
    name_columns = NAME_COLUMNS


def critical_path_view(analysis: Analysis) -> CriticalPathView | None:
    single = analysis.single_pass
    if single is None:
        return None
    path = single.critical_path
    steps, summary = (
        [DrawnStep(step.cycles, _COLOURS[step.kind], cells(step, single)) for step in each]
        for each in (path, merged(path) if len(path) > _MOST_ROWS else ())
    )
    latency = latency_text(single, analysis.profile.clock)
    return CriticalPathView(latency, single.method, steps, summary, expected_period_text(analysis))
