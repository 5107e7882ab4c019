"""The columns of the report's tables, which the text and the HTML report share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from aieprof.analysis.rows import (
    SHARE_EVENTS,
    AddressRow,
    Distribution,
    EventRow,
    Metric,
    PortRow,
    StallingInstruction,
    TileRow,
)
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.profile.profile import Clock
from aieprof.report.text.page import number, percent

_Row = TypeVar("_Row")
Load = CoreLoad | LinkLoad


class _OfRun(Protocol):
    @property
    def launch(self) -> int: ...
    @property
    def pass_index(self) -> int: ...


@dataclass(frozen=True)
class Column(Generic[_Row]):
    title: str
    cell: Callable[[_Row], str]
    """A row's text; empty if it was not measured."""
    kind: str = "number"
    """`number`, `text` or `tile`."""
    brief: bool = False
    """Whether a tile's summary in the HTML report has it too."""
    help: str = ""
    wide: bool = False
    """True if only the HTML report has room for it."""


TILE: Column[Any] = Column("tile", lambda row: str(row.tile or ""), "tile")


def run_column(rows: Sequence[_OfRun]) -> Column[Any]:
    """The column that tells launches and passes apart. Its cells are empty if there is one."""
    launches = len({row.launch for row in rows}) > 1
    passes = len({row.pass_index for row in rows}) > 1
    if launches and passes:
        return Column("pass/launch", lambda row: f"{row.pass_index}/{row.launch}", brief=True)
    if launches:
        return Column("launch", lambda row: str(row.launch), brief=True)
    return Column("pass", lambda row: str(row.pass_index) if passes else "", brief=True)


def ranked_loads(steady: Steady) -> list[Load]:
    """Each core, and each link whose load is known, busiest first."""
    return sorted([*steady.cores.values(), *steady.ranked_links], key=lambda each: -_load(each))


def load_window(steady: Steady) -> str:
    """What the loads are shares of."""
    return "the whole run, with warm-up and drain" if steady.whole_run else "the steady state"


def _load(row: Load) -> float:
    return row.estimate if isinstance(row, CoreLoad) else row.busy or 0


def _load_text(row: Load) -> str:
    return f"up to {percent(_load(row))}" if row.busy is None else percent(_load(row))


def _load_kind(row: Load) -> str:
    if isinstance(row, CoreLoad):
        return "core"
    return "link" if row.measured else "link, by sizes"


def _load_waits(row: Load) -> float | None:
    if isinstance(row, LinkLoad):
        return row.stalled
    return sum(row.waits.values()) if row.waits else None


LOADS: Sequence[Column[Load]] = (
    Column("name", lambda row: row.subject, "text", brief=True),
    Column("is a", _load_kind, "text", help="A link by sizes was not watched, but calculated"),
    TILE,
    Column("load", _load_text, brief=True, help="The share of the time for which it is needed"),
    Column(
        "memory stalls",
        lambda row: percent(row.memory if isinstance(row, CoreLoad) else None),
        help="Part of the load",
    ),
    Column("waiting", lambda row: percent(_load_waits(row)), help="For data, or for room"),
)


def _share_column(key: str, event: str) -> Column[TileRow]:
    about = f"{event}, as a share of the whole capture"
    return Column(key.removesuffix("_stall"), lambda row: percent(row.shares.get(key)), help=about)


KERNELS: Column[TileRow] = Column("kernels", lambda row: ", ".join(row.kernels), "text")
TILE_SHARES: Sequence[Column[TileRow]] = (
    Column("cycles", lambda row: number(row.cycles), help="Those the data covers"),
    *(_share_column(key, event) for key, event in SHARE_EVENTS.items()),
)
TILE_SIZES: Sequence[Column[TileRow]] = (
    Column("instructions", lambda row: number(row.instructions)),
    Column("program bytes", lambda row: number(row.program_bytes)),
)


def length_columns(clock: Clock | None) -> Sequence[Column[Distribution]]:
    return (
        Column("min", lambda each: number(each.min), help="Own cycles of the shortest call"),
        Column("median", lambda each: number(each.median), help="Own cycles of the middle call"),
        Column(
            "mean", lambda each: number(each.mean), brief=True, help="Own cycles of a mean call"
        ),
        Column("max", lambda each: number(each.max), help="Own cycles of the longest call"),
        Column("mean ns", lambda each: number(clock.nanoseconds(each.mean) if clock else None)),
    )


INSTRUCTIONS: Sequence[Column[StallingInstruction]] = (
    TILE,
    Column("function", lambda row: row.function, "text"),
    Column("PC", lambda row: str(row.pc), brief=True),
    Column("runs", lambda row: number(row.executions)),
    Column("stalled", lambda row: number(row.stall_cycles), brief=True, help="Cycles"),
    Column("cause", lambda row: row.cause or "", "text", brief=True),
    Column("instruction", lambda row: " ".join((row.assembly or "").split()), "text", brief=True),
)


def _within_frames(row: PortRow) -> float | None:
    return row.frame_beats_per_us if row.mb_per_s is None else row.frame_mb_per_s


STAMPED: Sequence[Column[PortRow]] = (
    Column("first ns", lambda row: number(row.first_ns), help="From the simulation's start"),
    Column("last ns", lambda row: number(row.last_ns), help="From the simulation's start"),
    Column("frames", lambda row: number(row.frames or None), help="By TLAST, or else by pauses"),
    Column(
        "rate in frames", lambda row: number(_within_frames(row)), help="That rate within frames"
    ),
    Column("period ns", lambda row: number(row.period_ns), help="From one frame to the next"),
)
"""What only a simulator's time-stamped file gives."""


def port_columns(rows: Sequence[PortRow]) -> Sequence[Column[PortRow]]:
    """Rates are in MB/s if any row has a clock, and in beats for a row without a size."""
    timed = any(row.mb_per_s is not None for row in rows)

    def steady(row: PortRow) -> float | None:
        if row.mb_per_s is None and row.beats_per_us is not None:
            return row.steady_beats_per_us
        return row.steady_mb_per_s if timed else row.steady_bytes_per_cycle

    repeated = len({(row.name, row.tile) for row in rows}) < len(rows)
    whole = "Over the whole capture"
    return (
        Column("port", lambda row: row.name.removeprefix(f"{row.tile} "), "text", brief=True),
        TILE,
        run_column(rows if repeated else ()),
        Column("beats", lambda row: number(row.beats if row.bytes is None else None)),
        Column("bytes", lambda row: number(row.bytes)),
        Column(
            "beats/us",
            lambda row: number(row.beats_per_us if row.mb_per_s is None else None),
            help=whole,
        ),
        Column(
            "MB/s" if timed else "B/cycle",
            lambda row: number(row.mb_per_s if timed else row.bytes_per_cycle),
            brief=True,
            help=whole,
        ),
        Column("steady", lambda row: number(steady(row)), help="That rate in the steady state"),
        Column(
            "running",
            lambda row: percent(row.running_share),
            brief=True,
            help="The share of the whole capture in which data moved",
        ),
        Column(
            "stalled",
            lambda row: percent(row.stalled_share),
            brief=True,
            help="The share of the whole capture with the receiver not ready",
        ),
        *(replace(column, wide=True) for column in STAMPED),
        Column(
            "latency ns",
            lambda row: number(row.latency_ns),
            help="From the first input beat to this port's first beat",
        ),
    )


def unit_columns(rows: Sequence[EventRow]) -> Sequence[Column[EventRow]]:
    """Where and when an event was traced."""
    return TILE, Column("module", lambda row: row.module.label, "text"), run_column(rows)


EVENTS: Sequence[Column[EventRow]] = (
    Column("slot", lambda row: str(row.slot.number), brief=True),
    Column("event", lambda row: row.slot.label if row.slot.event else "", "text", brief=True),
    Column("cycles", lambda row: number(row.cycles), brief=True, help="Those with it asserted"),
    Column("spans", lambda row: number(row.spans), brief=True, help="Stretches of such cycles"),
)


def address_columns(rows: Sequence[AddressRow]) -> Sequence[Column[AddressRow]]:
    return (
        TILE,
        run_column(rows),
        Column("PC", lambda row: f"{row.pc:#x}", brief=True),
        Column("function", lambda row: row.function or "", "text"),
        Column("event", lambda row: row.slot.label, "text", brief=True),
        Column("cycles", lambda row: number(row.cycles), brief=True),
    )


def metric_value(metric: Metric) -> str:
    if metric.value is None:
        return "not measured"
    return percent(metric.value) if metric.unit == "fraction" else number(metric.value)
