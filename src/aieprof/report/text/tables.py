"""Lays out the shared columns as text."""

from collections.abc import Sequence
from typing import TypeVar

from aieprof.report.columns import Column
from aieprof.report.text.page import Page, with_gaps

_Row = TypeVar("_Row")


def add_table(
    page: Page, columns: Sequence[Column[_Row]], rows: Sequence[_Row], *, gaps: bool = False
) -> None:
    """With `gaps`, a dash marks what was not measured."""
    shown = [column for column in columns if not column.wide]
    cells = [[column.cell(row) for column in shown] for row in rows]
    names = [index for index, column in enumerate(shown) if column.kind != "number"]
    page.table([column.title for column in shown], with_gaps(cells) if gaps else cells, names)
