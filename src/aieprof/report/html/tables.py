"""The views that are only tables: ports, counters and events."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.rows import Metric, PortRow
from aieprof.report import columns
from aieprof.report.columns import TILE, Column, metric_value
from aieprof.report.html.table import AnyColumn, RichColumn, column_table, present
from aieprof.report.json_rows import Json


def ports_view(analysis: Analysis) -> list[Json]:
    flow = analysis.loads.flow

    def connection(row: PortRow) -> str:
        end = flow.end_of(row.channel) if flow and row.channel else None
        return end.connection.name if end else ""

    # A metric set watches some channels whether the design uses them or not.
    rows = sorted(analysis.ports, key=lambda row: (row.direction is None, row.beats == 0))
    name, *figures = columns.port_columns(rows)
    every: list[AnyColumn] = [name, RichColumn("connection", connection, "name"), *figures]
    remark = "Over the whole capture, but for the steady rate."
    return present(column_table("Ports and DMA channels", every, rows, remark))


def counters_view(analysis: Analysis) -> list[Json]:
    passes = len({metric.pass_index for metric in analysis.metrics}) > 1
    every: list[Column[Metric]] = [
        Column("metric", lambda row: row.name, "text", brief=True),
        TILE,
        Column("of", lambda row: row.subject or row.module.label, "text", brief=True),
        Column("pass", lambda row: str(row.pass_index) if passes else ""),
        Column("value", metric_value, brief=True),
        Column("unit", lambda row: "" if row.unit in ("fraction", "count") else row.unit, "text"),
    ]
    remark = "Over the whole capture."
    return present(column_table("Metrics from counters", every, analysis.metrics, remark))


def events_view(analysis: Analysis) -> list[Json]:
    events = sorted(analysis.events, key=lambda row: (row.launch, not row.cycles))
    addresses, remark = analysis.addresses, "Over the whole capture."
    of_events = [*columns.unit_columns(events), *columns.EVENTS]
    return present(
        column_table("Traced events", of_events, events, remark),
        column_table("Events by address", columns.address_columns(addresses), addresses, remark),
    )
