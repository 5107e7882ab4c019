"""A table's data. The script sorts, filters and prints it, and links the tiles and names in it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from aieprof.report.columns import Column
from aieprof.report.html.page import tile_key
from aieprof.report.json_rows import Json

MOST_ROWS = 12_000

Cell = str | Json
"""Text, or a `RichCell` of scripts/types.js."""


class RichColumn(NamedTuple):
    """As `Column`, with cells that the script draws. `kind` may also be `picture` or `name`."""

    title: str
    cell: Callable[[Any], Cell]
    kind: str = "picture"
    brief: bool = False
    help: str = ""


AnyColumn = Column[Any] | RichColumn


def column_table(
    title: str,
    columns: Sequence[AnyColumn],
    rows: Sequence[Any],
    remark: str = "",
    *,
    by_tile: bool = True,
) -> Json | None:
    """The table without its empty columns; None if it has no rows.

    With `by_tile`, a tile's panel shows the brief columns of the rows whose `tile` it is.
    """
    if not rows:
        return None
    kept = rows[:MOST_ROWS]
    cells = [(column, [column.cell(row) for row in kept]) for column in columns]
    used = [(column, own) for column, own in cells if any(own)]
    return {
        "title": title,
        "remark": remark,
        "columns": [
            {"title": c.title, "kind": c.kind, "brief": by_tile and c.brief, "help": c.help}
            for c, _ in used
        ],
        "rows": [
            [tile_key(row.tile) if by_tile else "", *(own[i] for _, own in used)]
            for i, row in enumerate(kept)
        ],
        "leftOut": len(rows) - len(kept),
    }


def text_table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    names: Collection[int],
    remark: str = "",
) -> Json | None:
    """As `column_table`, for cells that the text report shows too. `names` are its text columns."""

    def column(index: int) -> RichColumn:
        kind = "text" if index in names else "number"
        return RichColumn(header[index], lambda row: "" if row[index] == "-" else row[index], kind)

    columns = [column(index) for index in range(len(header))]
    return column_table(title, columns, rows, remark, by_tile=False)


def with_colour(cells: Sequence[str], colour: str) -> list[Cell]:
    """The cells, the first with a swatch of the colour in which the row is drawn."""
    return [{"text": cells[0], "colour": colour}, *cells[1:]]


def present(*tables: Json | None) -> list[Json]:
    """Those that have rows."""
    return [table for table in tables if table]
