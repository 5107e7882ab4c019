"""A map of the array with a letter for each set, and a legend of what each letter counts."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from string import ascii_letters

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.notices import counted, listed
from aieprof.report.terminal import paragraph
from aieprof.settings.allocation.counters import is_served
from aieprof.settings.entries import Reading
from aieprof.settings.plan import Plan
from aieprof.settings.selection import Selection, takes_channel

_IDLE, _EMPTY = "-", "."
_CELL = 3
_LABEL = 16


def array_map(selections: Sequence[Selection], plan: Plan, design: Design, width: int) -> list[str]:
    """For the selections of one kind."""
    lost = {(each.kind, each.module, each.tile, each.metric_set): each for each in plan.shortfalls}
    groups: dict[object, list[Selection]] = {}
    marks: dict[Tile, list[str]] = {}
    letters: dict[object, str] = {None: _IDLE}
    unused = chain(ascii_letters.swapcase(), repeat("?"))
    for each in selections:
        kind, module, tile, _ = each.site
        shortfall = lost.get((kind, module, tile, each.set_name))
        like = module, each.set_name, _detail(each, design), shortfall.events if shortfall else ()
        group = like if is_served(each, Reading.XRT, design) else None
        groups.setdefault(group, []).append(each)
        letter = letters.get(group) or letters.setdefault(group, next(unused))
        cell = marks.setdefault(tile, [_EMPTY] * 2 if _has_halves(each) else [])
        if _has_halves(each):
            cell[module is Module.MEMORY] = letter
        elif letter not in cell:
            cell.append(letter)
    lines = [*_grid(marks, design, width), ""]
    for key in filter(None, groups):
        first = groups[key][0]
        shortfall = lost.get((*first.site[:3], first.set_name))
        text = _legend(groups[key], shortfall.events if shortfall else (), design)
        lines += paragraph(text, width, first=f"  {letters[key]}  ")
    if None in groups:
        text = "Selected, but XRT passes it over as unused."
        lines += paragraph(text, width, first=f"  {_IDLE}  ")
    return lines


def _has_halves(selection: Selection) -> bool:
    kind, module = selection.site.scope
    return kind is Kind.PROFILE and module in (Module.CORE, Module.MEMORY)


def _grid(marks: dict[Tile, list[str]], design: Design, width: int) -> Iterator[str]:
    """Only the columns and rows in use, numbered as typed, in bands that fit the width."""
    columns = sorted({tile.column for tile in marks})
    per_band = (width - _LABEL) // _CELL
    for start in range(0, len(columns), per_band):
        band = columns[start : start + per_band]
        if start:
            yield ""
        if design.start_column:
            yield _column_heading("array column", band)
        yield _column_heading("column", [column - design.start_column for column in band])
        for row in sorted({tile.row for tile in marks if tile.column in band}, reverse=True):
            cells = ("".join(marks.get(Tile(column, row), ())) for column in band)
            text = "".join(f"{cell[:2]:>{_CELL}}" for cell in cells)
            yield f"  {_row_name(row, design.geometry)}".ljust(_LABEL) + text.rstrip()


def _column_heading(label: str, columns: Sequence[int]) -> str:
    return f"  {label}".ljust(_LABEL) + "".join(f"{column:>{_CELL}}" for column in columns)


def _row_name(row: int, geometry: Geometry) -> str:
    if row >= geometry.first_core_row:
        return f"compute row {row - geometry.first_core_row}"
    return f"memory row {row - 1}" if row else "interface"


def _detail(selection: Selection, design: Design) -> str:
    if latency := selection.latency:
        word = f", word {latency.beats:,}" if latency.beats else ""
        return f" from {latency.source.name} to {latency.destination.name}{word}"
    if selection.byte_count is not None:
        return f" for {counted(selection.byte_count, 'byte')}"
    generation = design.geometry.generation
    if selection.site.module is Module.INTERFACE:
        return ""
    if not takes_channel(selection.metric_set, generation):
        return ""
    channels = selection.channels[: 1 + (selection.site.kind is Kind.TRACE)]
    return f" on channel{'s' * (len({*channels}) > 1)} {listed(channels)}"


def _legend(group: Sequence[Selection], lost: Sequence[str], design: Design) -> str:
    first = group[0]
    module = first.site.module
    if first.ports and not first.latency:
        profiled = first.site.kind is Kind.PROFILE
        names = ((" or " if profiled else ", ").join(p.name for p in each.ports) for each in group)
        where = f" at {listed(names, most=6)}"
    elif first.latency:
        where = ""
    else:
        noun = "compute tile" if first.site.scope == (Kind.TRACE, Module.CORE) else module.label
        where = f" in {counted(len(group), noun)}"
    text = f"{first.set_name}{_detail(first, design)}{where}. {first.metric_set.summary}."
    return f"{text} Left out: {listed(lost, most=8)}." if lost else text
