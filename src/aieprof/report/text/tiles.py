"""Tiles: a heat map of the array, and each tile's cycles and shares."""

from collections import defaultdict
from collections.abc import Sequence

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.heat import Heat, heat
from aieprof.analysis.rows import TileRow
from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.notices import counted, listed
from aieprof.report.columns import KERNELS, TILE_SHARES, TILE_SIZES, Column
from aieprof.report.text.page import Page, number
from aieprof.report.text.tables import add_table

_FEWEST_MAPPED_TILES = 4
_ROW_LABEL = 7
# Terminal colours from pale blue to orange, which colour-blind readers can also order.
_SHADES = (153, 153, 189, 189, 230, 229, 222, 215, 209, 202)


def heat_map(analysis: Analysis, page: Page) -> None:
    found = heat(analysis)
    if found is None or len(found.values) < _FEWEST_MAPPED_TILES:
        return
    used = {*found.values, *(row.tile for row in analysis.tiles if row.kernels)}
    first, last = min(tile.column for tile in used), max(tile.column for tile in used)
    cell = 3 if 3 * (last - first + 1) + _ROW_LABEL <= page.width else 1
    page.heading("Array", f"({found.title}; 0 is under 10%, 9 is 90% or more, ? is not measured)")
    band = (page.width - _ROW_LABEL) // cell
    for left in range(first, last + 1, band):
        columns = range(left, min(left + band, last + 1))
        for row in range(max(t.row for t in used), min(t.row for t in used) - 1, -1):
            marks = (_mark(Tile(column, row), found, used, cell, page) for column in columns)
            page.lines.append(f"  {row:>3}  {''.join(marks)}".rstrip())
        step = 1 if cell > 1 else 5
        ticks = "".join(str(column).center(cell).ljust(cell * step) for column in columns[::step])
        page.lines.append(page.styled(f"  col  {ticks}".rstrip(), dim=True))


def _mark(tile: Tile, found: Heat, used: set[Tile], cell: int, page: Page) -> str:
    if tile not in found.values:
        return ("?" if tile in used else ".").center(cell)
    tenth = min(int(found.values[tile] * 10), 9)
    return page.styled(str(tenth).center(cell), bg=_SHADES[tenth])


def tiles(analysis: Analysis, page: Page) -> None:
    rows = [
        row
        for row in analysis.tiles
        if row.kernels
        or row.instructions is not None
        or row.program_bytes
        # In a known design, a tile with no kernel is traced for its DMA alone.
        or (any(row.shares.values()) if analysis.profile.design else row.shares)
    ]
    timed = any(row.cycles or row.shares for row in rows)
    if not rows or (analysis.profile.snapshots and not timed):
        return
    classes = {core.tile: core.stands_for for core in analysis.loads.cores.values()}
    stood_for = set() if page.everything else {tile for same in classes.values() for tile in same}
    rows = [row for row in rows if row.tile not in stood_for]
    blank = []
    if timed and not page.everything:
        blank = [row for row in rows if not (row.cycles or row.shares)]
        rows = [row for row in rows if row.cycles or row.shares]
    groups = [[row] for row in rows] if page.fits(rows) else _by_kernel(rows, analysis)
    shown = page.first_of(groups)
    remark = "shares of the whole capture" if any(row.shares for row in rows) else ""
    if len(groups) < len(rows):
        remark = "; ".join(filter(None, (remark, "of those with one kernel, the busiest")))
    page.heading("Tiles", f"({remark})" if remark else "")
    others = {same[0].tile: f" +{len(same) - 1}" for same in shown if len(same) > 1}
    label: list[Column[TileRow]] = [
        Column("tile", lambda row: f"{row.tile}{others.get(row.tile, '')}", "tile"),
        KERNELS,
    ]
    firsts = [same[0] for same in shown]
    if any(row.shares for row in rows):
        add_table(page, [*label, *TILE_SHARES], firsts, gaps=True)
        if any(column.cell(row) for column in TILE_SIZES for row in firsts):
            page.lines.append("")
            add_table(page, [*label, *TILE_SIZES], firsts, gaps=True)
    else:
        add_table(page, [*label, *TILE_SHARES, *TILE_SIZES], firsts, gaps=True)
    page.count_rest(rows, shown)
    for tile, same in classes.items():
        if same:
            page.say(f"{tile} stands for {counted(len(same), 'untraced core')} with its program.")
    for cycles, lack in ((None, "Not measured"), (0, "Idle throughout")):
        if places := [row.tile for row in blank if row.cycles == cycles]:
            page.say(f"{lack}: {listed(places)}.")


def _by_kernel(rows: Sequence[TileRow], analysis: Analysis) -> list[list[TileRow]]:
    """Tiles that run the same functions, each group and the groups themselves busiest first."""
    found, design = heat(analysis), analysis.profile.design
    values = found.values if found else {}
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: -values.get(row.tile, -1)):
        kernels = design.kernels_at(row.tile) if design else ()
        groups[tuple(kernel.function for kernel in kernels) or row.tile].append(row)
    return list(groups.values())


def unmeasured_design(analysis: Analysis, page: Page) -> None:
    """For files that describe a design and measure nothing."""
    profile = analysis.profile
    if profile.design and not (profile.has_measurements or profile.snapshots):
        design_summary(profile.design, page)


def design_summary(design: Design, page: Page) -> None:
    if not (design.kernels or design.ports or design.shared_buffers):
        return  # Programs alone do not say what the graph holds.
    page.heading("Design")
    parts = (
        counted(len(design.kernels), "kernel")
        + " on "
        + counted(len({kernel.tile for kernel in design.kernels}), "core"),
        counted(len(design.ports), "port"),
        counted(len({each.name for each in design.shared_buffers}), "memory-tile buffer"),
        counted(len(design.connections), "known connection"),
    )
    page.say(", ".join(parts) + ".")
    if design.ports:
        shown = page.first_of(design.ports)
        rows = [
            [p.name, p.kind, p.direction, str(p.column), number(p.width_bits), p.element_type or ""]
            for p in shown
        ]
        page.table(
            ["port", "kind", "direction", "column", "bits", "type"], rows, names=(0, 1, 2, 5)
        )
        page.count_rest(design.ports, shown)
