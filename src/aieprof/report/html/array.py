"""The array: its grid, the measures that colour it, and the tiles' figures as a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis
from aieprof.analysis.heat import heat
from aieprof.analysis.tile_measures import TileMeasure, tile_measures
from aieprof.arch.generations import Tile
from aieprof.notices import counted
from aieprof.report import columns
from aieprof.report.html.names import abbreviations, busiest_functions, short_names
from aieprof.report.html.page import tile_key
from aieprof.report.html.places import Places, dumped_cores, latency_ends
from aieprof.report.html.table import column_table
from aieprof.report.json_rows import Json
from aieprof.report.text.page import number, percent

_WIDEST_EMPTY_STRETCH = 2
_FEWEST_COLUMNS = 3
_LONGEST_LABEL = 20
_NARROWEST_SCALE = 0.05
"""Of the highest value. Values that lie closer still should look alike."""


@dataclass(frozen=True)
class ArrayView:
    columns: list[int | None]
    """None stands for a stretch of unused columns."""
    rows: list[tuple[int, str]]
    """From the top, each with its kind of tile, or none if that is unknown."""
    labels: dict[Tile, str]
    """By the tiles that are in use."""
    states: dict[Tile, str]
    """What a core was seen to do, for where it has no figure: `idle`, or its state in a dump."""
    limiting: Tile | None
    extent: str
    measures: list[Json]
    table: Json | None


def array_view(analysis: Analysis, places: Places) -> ArrayView | None:
    used, design = list(places.tiles), analysis.profile.design
    if not used:
        return None
    extent = f"{counted(len(used), 'tile')} in use"
    if design:
        extent += f", of {design.geometry.columns} columns by {design.geometry.rows} rows"
    idle = {row.tile for row in analysis.tiles if row.cycles == 0}
    dumped = {core.tile: core.state.value for core in dumped_cores(analysis)}
    subject = places.by_name.get(analysis.verdict.subject or "")
    top = max(tile.row for tile in used)
    return ArrayView(
        _columns(sorted({tile.column for tile in used}), design.geometry.columns if design else 0),
        [(row, places.kinds.get(row, "")) for row in range(top, -1, -1)],
        _labels(analysis, places),
        dumped | dict.fromkeys(idle, "idle"),
        next((tile for tile, place in places.tiles.items() if place is subject), None),
        extent,
        [_measure(measure) for measure in _measures(analysis, idle) if measure.values],
        _table(analysis),
    )


def _labels(analysis: Analysis, places: Places) -> dict[Tile, str]:
    """Each tile's main kernel, port or function, and how many more it has."""
    short, functions = short_names(analysis.profile.design), busiest_functions(analysis)
    flow, cores = analysis.loads.flow, analysis.loads.cores.values()
    parts = {name: part for core in cores for name, part in core.parts.items()}

    def importance(name: str) -> tuple[float, int]:
        return parts.get(name, 0), len(flow.ends(name)) if flow else 0

    names: dict[Tile, list[str]] = {}
    for tile, place in places.tiles.items():
        own = [short[name] for name in sorted(place.names, key=importance, reverse=True)]
        names[tile] = own or [row.name for row in functions.get(tile, ())[:1]] or [""]
    brief = abbreviations([own[0] for own in names.values()], _LONGEST_LABEL)
    return {
        tile: brief[first] + (f" +{len(more)}" if more else "")
        for tile, (first, *more) in names.items()
    }


def _columns(used: Sequence[int], device_columns: int) -> list[int | None]:
    if used[-1] - used[0] + 1 < _FEWEST_COLUMNS:
        beside = (column for column in (used[0] - 1, used[-1] + 1) if 0 <= column < device_columns)
        used = sorted([*used, *beside])
    shown: list[int | None] = [used[0]]
    for left, right in pairwise(used):
        between = range(left + 1, right)
        shown += [*(between if len(between) <= _WIDEST_EMPTY_STRETCH else [None]), right]
    return shown


def _measures(analysis: Analysis, idle: set[Tile]) -> Iterable[TileMeasure]:
    """A latency shows at both its ends, and an idle core stays out of the cores' scales."""
    ends = latency_ends(analysis)
    measures = tile_measures(analysis)
    if analysis.verdict.basis is Basis.SINGLE_PASS:
        # In one pass, a core's shares say how late it comes, and only its cycles how slow it is.
        measures.sort(key=lambda each: (each.group, each.unit) != ("Cores", "cycles"))
    for measure in measures:
        values = dict(measure.values)
        if measure.group == "Cores":
            values = {tile: value for tile, value in values.items() if tile not in idle}
        for tile, metric in ends:
            if metric.name == measure.title and metric.value is not None:
                values[tile] = max(metric.value, values.get(tile, 0))
        yield replace(measure, values=values)


def _measure(measure: TileMeasure) -> Json:
    """The colours run from the lowest value to the highest, so that close values differ."""
    share = measure.unit == "fraction"
    write = percent if share else number
    low, top = min(measure.values.values()), max(measure.values.values())
    if write(low) == write(top):
        low, top = 0, max(top, 1 if share else 0)
    low = min(low, (1 - _NARROWEST_SCALE) * top)
    unit = "" if measure.unit in ("fraction", "count") else f" {measure.unit}"
    return {
        "group": measure.group,
        "title": measure.title,
        "low": write(low),
        "top": write(top) + unit,
        "unit": unit,
        "several": measure.several,
        "tiles": {
            tile_key(tile): [round(max(value - low, 0) / (top - low or 1), 3), write(value)]
            for tile, value in measure.values.items()
        },
    }


def _table(analysis: Analysis) -> Json | None:
    """The tiles that have a figure, the busiest first."""
    busy = found.values if (found := heat(analysis)) else {}
    rows = [row for row in analysis.tiles if row.shares or row.instructions or row.program_bytes]
    rows.sort(key=lambda row: -busy.get(row.tile, -1))
    every = [columns.TILE, columns.KERNELS, *columns.TILE_SHARES, *columns.TILE_SIZES]
    return column_table("Tiles", every, rows, "Over the whole capture.", by_tile=False)
