"""The tables' data. The script sorts and filters them, and shows each tile its own rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.call_lengths import Called, CallLengths, call_lengths
from aieprof.analysis.heat import heat
from aieprof.analysis.rows import Distribution, FunctionRow, Metric
from aieprof.report import columns
from aieprof.report.columns import TILE, Column
from aieprof.report.html.page import Json, tile_key
from aieprof.report.html.timeline import Launch
from aieprof.report.text.page import number, percent

MOST_ROWS = 12_000

Cell = str | Json


class _RichColumn(NamedTuple):
    """As `Column`, with cells that the script draws. `kind` may also be `picture`."""

    title: str
    cell: Callable[[FunctionRow], Cell]
    kind: str = "picture"
    brief: bool = False
    help: str = ""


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


def tables(analysis: Analysis, launches: Mapping[Launch, int]) -> dict[str, Json]:
    """Those that have rows. `launches` are the ones on the timeline."""
    # A metric set watches some channels whether the design uses them or not.
    ports = sorted(analysis.ports, key=lambda row: (row.direction is None, row.beats == 0))
    events = sorted(analysis.events, key=lambda row: (row.launch, not row.cycles))
    loads, addresses = analysis.loads, analysis.addresses
    every = {
        "loads": _table(
            f"Loads in {columns.load_window(loads)}", columns.LOADS, columns.ranked_loads(loads)
        ),
        "tiles": _tiles(analysis),
        "functions": _functions(analysis, launches),
        "instructions": _table(
            "Instructions that stall most", columns.INSTRUCTIONS, analysis.stalling_instructions
        ),
        "ports": _table("Ports and DMA channels", columns.port_columns(ports), ports),
        "metrics": _metrics(analysis),
        "events": _table("Traced events", [*columns.unit_columns(events), *columns.EVENTS], events),
        "addresses": _table("Events by address", columns.address_columns(addresses), addresses),
    }
    return {name: table for name, table in every.items() if table["rows"]}


def _table(title: str, every: Sequence[Column[Any] | _RichColumn], rows: Sequence[Any]) -> Json:
    """The table's data, without the columns that are empty in every row."""
    kept = rows[:MOST_ROWS]
    cells = [(column, [column.cell(row) for row in kept]) for column in every]
    used = [(column, own) for column, own in cells if any(own)]
    return {
        "title": title,
        "columns": [
            {"title": each.title, "kind": each.kind, "brief": each.brief, "help": each.help}
            for each, _ in used
        ],
        "rows": [[tile_key(row.tile), *(own[i] for _, own in used)] for i, row in enumerate(kept)],
        "leftOut": len(rows) - len(kept),
    }


def _tiles(analysis: Analysis) -> Json:
    found = heat(analysis)
    busy = found.values if found else {}
    rows = [
        row
        for row in sorted(analysis.tiles, key=lambda row: -busy.get(row.tile, -1))
        if row.kernels or row.shares or row.instructions is not None or row.program_bytes
    ]
    every = [TILE, columns.KERNELS, *columns.TILE_SHARES, *columns.TILE_SIZES]
    return _table("Tiles over the whole capture", every, rows)


def _functions(analysis: Analysis, launches: Mapping[Launch, int]) -> Json:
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

    every: list[Column[Any] | _RichColumn] = [
        _RichColumn("function", name, "text", brief=True),
        TILE,
        columns.run_column(rows),
        *_TOTALS,
        *map(_of_own_cycles, columns.length_columns(analysis.profile.clock)),
        _PERIOD,
        _RichColumn(
            "per call",
            lambda row: _histogram(row, traced(row)),
            help="How many calls took how long, from min to max",
        ),
        _RichColumn("mean call", _split, help="Where a mean call's own cycles go"),
        _RichColumn(
            "slowest",
            lambda row: _slowest(row, traced(row), launches),
            brief=True,
            help="Shows the slowest call on the timeline",
        ),
    ]
    return _table("Functions", every, rows)


def _of_own_cycles(column: Column[Distribution]) -> Column[FunctionRow]:
    def cell(row: FunctionRow) -> str:
        return column.cell(row.own) if row.own else ""

    return Column(column.title, cell, brief=column.brief, help=column.help)


def _histogram(row: FunctionRow, lengths: CallLengths | None) -> Cell:
    if not (lengths and row.own and row.calls > 1):
        return ""
    groups = [f"{group.calls:,} of about {number(group.own.mean)}" for group in row.groups]
    extent = " to ".join(dict.fromkeys(map(number, (row.own.min, row.own.max))))
    text = f"{extent} cycles" + (f": {', '.join(groups)}" if groups else "")
    return {"text": text, "histogram": lengths.histogram}


def _split(row: FunctionRow) -> Cell:
    parts = {key: cycles for key, cycles in row.split.items() if cycles}
    text = ", ".join(f"{key.replace('_', ' ')} {number(cycles)}" for key, cycles in parts.items())
    return {"text": text, "parts": list(parts.items())} if parts else ""


def _slowest(row: FunctionRow, lengths: CallLengths | None, launches: Mapping[Launch, int]) -> Cell:
    launch = launches.get((row.pass_index, row.launch))
    if lengths is None or launch is None:
        return ""
    start, end = lengths.slowest
    return {
        "text": "show",
        "call": {"launch": launch, "name": row.name, "start": start, "end": end},
    }


def _metrics(analysis: Analysis) -> Json:
    def value(metric: Metric) -> str:
        if metric.value is None:
            return "not measured"
        return percent(metric.value) if metric.unit == "fraction" else number(metric.value)

    passes = len({metric.pass_index for metric in analysis.metrics}) > 1
    every: list[Column[Metric]] = [
        Column("metric", lambda row: row.name, "text", brief=True),
        TILE,
        Column("of", lambda row: row.subject or row.module.label, "text", brief=True),
        Column("pass", lambda row: str(row.pass_index) if passes else ""),
        Column("value", value, brief=True),
        Column("unit", lambda row: "" if row.unit in ("fraction", "count") else row.unit, "text"),
    ]
    return _table("Metrics from counters", every, analysis.metrics)
