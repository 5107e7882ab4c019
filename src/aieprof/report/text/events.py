"""Traced events, by slot and by address."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.rows import EventRow
from aieprof.report.columns import EVENTS, Column, address_columns, unit_columns
from aieprof.report.text.page import Page
from aieprof.report.text.tables import add_table

_PORT_STATES = (" running", " stalled")
_MOST_EVENTS = 24
_MOST_ADDRESSES = 10


def events(analysis: Analysis, page: Page) -> None:
    rows: Sequence[EventRow] = analysis.events
    named = {row.tile for row in rows if row.slot.event == "INSTR_CALL"}
    named |= {calls.tile for calls in analysis.profile.calls}
    if named and not page.everything:
        # The tables of calls, tiles and ports already say what these events would.
        rows = [r for r in rows if r.tile not in named and not r.slot.label.endswith(_PORT_STATES)]
    if not page.fits(rows, _MOST_EVENTS):
        rows = [row for row in rows if row.cycles]
    if not rows:
        return
    shown = page.first_of(rows, _MOST_EVENTS)
    # Each unit is named in its first row only.
    repeats = {later for earlier, later in pairwise(shown) if _unit(earlier) == _unit(later)}
    units = [_blank_in(column, repeats) for column in unit_columns(shown)]
    page.heading("Events")
    add_table(page, [*units, *EVENTS], shown)
    page.count_rest(analysis.events, shown)


def _unit(row: EventRow) -> tuple[object, ...]:
    return row.tile, row.module, row.launch, row.pass_index


def _blank_in(column: Column[EventRow], rows: set[EventRow]) -> Column[EventRow]:
    return replace(column, cell=lambda row: "" if row in rows else column.cell(row))


def addresses(analysis: Analysis, page: Page) -> None:
    if not analysis.addresses:
        return
    shown = page.first_of(analysis.addresses, _MOST_ADDRESSES)
    page.heading("Events by address")
    add_table(page, address_columns(shown), shown)
    page.count_rest(analysis.addresses, shown)
