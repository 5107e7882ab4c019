"""The loads that the verdict was decided from, and the rates of multiply-accumulates."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.report.columns import LOADS, Load, load_window, ranked_loads
from aieprof.report.html.table import AnyColumn, Cell, RichColumn, column_table, present
from aieprof.report.json_rows import Json
from aieprof.report.macs import MACS


def loads_view(analysis: Analysis) -> list[Json]:
    verdict = analysis.verdict
    limiting = {verdict.subject, *verdict.ties}

    def bar(row: Load) -> Cell:
        colour = "function" if isinstance(row, CoreLoad) else "transfer"
        share = row.estimate if isinstance(row, CoreLoad) else row.busy
        return {
            "text": "",
            "share": share,
            "colour": "limit" if row.subject in limiting else colour,
        }

    every: list[AnyColumn] = [RichColumn("name", _name, "text")]
    for column in LOADS[1:]:
        every += [column, RichColumn("", bar)] if column.title == "load" else [column]
    # In a single pass, every core and link waits for most of the time.
    rows = [] if verdict.basis is Basis.SINGLE_PASS else ranked_loads(analysis.loads)
    remark = f"The share of the time for which each is needed, in {load_window(analysis.loads)}."
    return present(
        column_table("Loads", every, rows, remark, by_tile=False),
        column_table("MACs a cycle", MACS, analysis.macs, "In the steady state."),
    )


def _name(row: Load) -> Cell:
    """With the other names that it goes by: a core's kernels, or a port's connection."""
    others = row.kernels if isinstance(row, CoreLoad) else (row.name,)
    return {"text": row.subject, "note": ", ".join(each for each in others if each != row.subject)}
