"""The rates of multiply-accumulates, as columns and as JSON."""

from collections.abc import Sequence

from aieprof.analysis.macs import MacRate
from aieprof.report.columns import Column
from aieprof.report.json_rows import Json, place_members
from aieprof.report.text.page import number, percent


def _share(row: MacRate, rate: float | None) -> float | None:
    return rate / row.peak if rate is not None and row.peak else None


def _place(row: MacRate) -> str:
    return f"{row.tile} +{row.cores - 1}" if row.cores > 1 else str(row.tile)


MACS: Sequence[Column[MacRate]] = (
    Column("kernel", lambda row: row.kernel, "text", brief=True),
    Column("tile", _place, "text", wide=True),
    Column("MACs", lambda row: number(row.macs), help="In one call"),
    Column("in a call", lambda row: number(row.in_call), brief=True, help="MACs a cycle"),
    Column("of peak", lambda row: percent(_share(row, row.in_call)), brief=True),
    Column("sustained", lambda row: number(row.sustained), help="MACs a cycle over the period"),
    Column("of peak", lambda row: percent(_share(row, row.sustained))),
    Column("peak", lambda row: number(row.peak), help="MACs a cycle on one core", wide=True),
    Column("for", lambda row: row.peak_type or "", "text", wide=True),
)


def macs_rows(rates: Sequence[MacRate]) -> list[Json]:
    return [
        {
            "kernel": row.kernel,
            **place_members(row.tile),
            "cores": row.cores,
            "macs": row.macs,
            "origin": row.origin,
            "macs_per_cycle": row.in_call,
            "sustained_macs_per_cycle": row.sustained,
            "peak_macs_per_cycle": row.peak,
            "peak_type": row.peak_type,
            "share_of_peak": _share(row, row.in_call),
            "sustained_share_of_peak": _share(row, row.sustained),
        }
        for row in rates
    ]
