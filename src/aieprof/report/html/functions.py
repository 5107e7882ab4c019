"""The functions over the whole capture, and the instructions that stall most."""

from collections.abc import Sequence
from typing import NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.call_lengths import Called, CallLengths, call_lengths
from aieprof.analysis.rows import Distribution, FunctionRow
from aieprof.report import columns
from aieprof.report.columns import TILE, Column
from aieprof.report.html.table import AnyColumn, Cell, RichColumn, column_table, present
from aieprof.report.json_rows import Json
from aieprof.report.text.page import number

_TOTALS: Sequence[Column[FunctionRow]] = (
    Column("calls", lambda row: number(row.calls), brief=True),
    Column(
        "own",
        lambda row: number(row.cycles),
        brief=True,
        help="Cycles in all calls: callees excluded, stalls included",
    ),
    Column(
        "inclusive",
        lambda row: number(row.inclusive_cycles),
        help="Cycles in all calls, with those of the functions that it calls",
    ),
)
_PERIOD: Column[FunctionRow] = Column(
    "period",
    lambda row: number(row.period.cycles if row.period else None),
    help="Cycles from one call to the next, in steady state",
)


class FunctionsView(NamedTuple):
    tables: list[Json]
    parts: list[str]
    """The kinds of cycles into which a mean call is split."""


def functions_view(analysis: Analysis) -> FunctionsView | None:
    stalling = analysis.stalling_instructions
    tables = present(
        _functions(analysis),
        column_table("Instructions that stall most", columns.INSTRUCTIONS, stalling),
    )
    parts = {key: None for row in analysis.functions for key, own in row.split.items() if own}
    return FunctionsView(tables, list(parts)) if tables else None


def _functions(analysis: Analysis) -> Json | None:
    rows = [row for row in analysis.functions if row.calls or row.cycles]
    rows.sort(key=lambda row: (row.wrapper, -row.cycles))
    lengths = call_lengths(analysis.calls)
    mixed = len({row.traced for row in rows}) > 1

    def name(row: FunctionRow) -> Cell:
        remarks = [
            "the compiler's code" if row.wrapper else row.kernel,
            "function profile" if mixed and not row.traced else None,
        ]
        return {"text": row.name, "note": ", ".join(filter(None, remarks)), "dim": row.wrapper}

    def traced(row: FunctionRow) -> CallLengths | None:
        return lengths.get(Called.of(row)) if row.traced else None

    every: list[AnyColumn] = [
        RichColumn("function", name, "text", brief=True),
        TILE,
        columns.run_column(rows),
        *_TOTALS,
        *map(_of_own_cycles, columns.length_columns(analysis.profile.clock)),
        _PERIOD,
        RichColumn(
            "per call",
            lambda row: _histogram(row, traced(row)),
            help="How many calls took how long, from min to max",
        ),
        RichColumn("mean call", _split, help="Where a mean call's own cycles go"),
        RichColumn(
            "slowest",
            lambda row: _slowest(row, traced(row)),
            "action",
            brief=True,
            help="Shows the slowest call on the timeline",
        ),
    ]
    remark = "In cycles, over the whole capture. Own time has stalls in it, and no callees."
    return column_table("Functions", every, rows, remark)


def _of_own_cycles(column: Column[Distribution]) -> Column[FunctionRow]:
    def cell(row: FunctionRow) -> str:
        return column.cell(row.own) if row.own else ""

    return Column(column.title, cell, brief=column.brief, help=column.help)


def _histogram(row: FunctionRow, lengths: CallLengths | None) -> Cell:
    if not (lengths and row.own and row.calls > 1):
        return ""
    groups = [
        f"{group.calls:,} of about {number(group.own.mean)}"
        + (f" ({group.kernel})" if group.kernel else "")
        for group in row.groups
    ]
    extent = " to ".join(dict.fromkeys(map(number, (row.own.min, row.own.max))))
    text = f"{extent} cycles" + (f": {', '.join(groups)}" if groups else "")
    return {"text": text, "histogram": lengths.histogram}


def _split(row: FunctionRow) -> Cell:
    parts = {key: cycles for key, cycles in row.split.items() if cycles}
    text = ", ".join(f"{key.replace('_', ' ')} {number(cycles)}" for key, cycles in parts.items())
    return {"text": text, "parts": list(parts.items())} if parts else ""


def _slowest(row: FunctionRow, lengths: CallLengths | None) -> Cell:
    if lengths is None:
        return ""
    start, end = lengths.slowest
    call = {"pass": row.pass_index, "launch": row.launch, "start": start, "end": end}
    return {"text": "show", "call": {"name": row.name, **call}}
