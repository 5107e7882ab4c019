"""The roofline: two charts on logarithmic axes, each with its figures in a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Limit
from aieprof.analysis.roofline import Roofline, RoofPoint, design_roofline, kernel_roofline
from aieprof.notices import counted
from aieprof.report.html.table import text_table
from aieprof.report.json_rows import Json
from aieprof.report.text.page import number, percent

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 468, 24, 256
"""The plot's edges, within the 480 x 300 of templates/roofline.html."""
_HEADER = ("name", "work a cycle", "bytes a cycle", "work a byte", "lowest ceiling", "of that")
_MARGIN = 0.2
"""In decades, around the points and the ridges."""
_COLOURS = {"DDR": "memory_stall", "strided rows": "cascade_stall", "DMA tasks": "cascade_stall"}


class Tick(NamedTuple):
    position: float
    text: str


class DrawnCeiling(NamedTuple):
    path: str
    colour: str
    text: str


class DrawnPoint(NamedTuple):
    x: float
    y: float
    name: str
    streamed: bool
    cells: tuple[str, ...]


@dataclass(frozen=True)
class RooflineChart:
    title: str
    about: str
    unit: str
    """Of work."""
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    ceilings: list[DrawnCeiling]
    points: list[DrawnPoint]
    left, right, top, bottom = _LEFT, _RIGHT, _TOP, _BOTTOM

    @property
    def table(self) -> Json | None:
        return text_table(self.title, _HEADER, [point.cells for point in self.points], (0, 4))


@dataclass(frozen=True)
class _Axis:
    low: int
    high: int
    """Powers of ten."""
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (log10(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[Tick]:
        values = (10.0**power for power in range(self.low, self.high + 1))
        return [Tick(self.at(value), f"{value:,g}") for value in values]


def roofline_view(analysis: Analysis) -> list[RooflineChart]:
    """No chart unless the design's graph is known, and the cores' loads in a steady state."""
    steady, verdict = analysis.loads, analysis.verdict
    if verdict.basis not in (Basis.STEADY, Basis.STATIC) or verdict.kind is Limit.DEADLOCK:
        return []
    charts = (
        ("Each kernel", "Its core's work, against its busiest stream.", kernel_roofline),
        ("The design", "All cores' work, against all ports' bytes.", design_roofline),
    )
    found = ((title, about, build(steady, analysis.macs)) for title, about, build in charts)
    return [_chart(title, about, roofline) for title, about, roofline in found if roofline]


def _chart(title: str, about: str, roofline: Roofline) -> RooflineChart:
    ridges = [roofline.peak / ceiling.bytes_per_cycle for ceiling in roofline.ceilings]
    x = _axis([*ridges, *filter(None, (p.intensity for p in roofline.points))], _LEFT, _RIGHT)
    y = _axis([roofline.peak, *(point.work for point in roofline.points)], _BOTTOM, _TOP)
    points = [_point(point, roofline, x, y) for point in roofline.points]
    ceilings = list(_ceilings(roofline, x, y))
    return RooflineChart(title, about, roofline.unit, x.ticks(), y.ticks(), ceilings, points)


def _axis(values: list[float], start: float, end: float) -> _Axis:
    return _Axis(floor(log10(min(values)) - _MARGIN), ceil(log10(max(values))), start, end)


def _ceilings(roofline: Roofline, x: _Axis, y: _Axis) -> Iterator[DrawnCeiling]:
    peak, flat = roofline.peak, y.at(roofline.peak)
    first_ridge = x.at(peak / roofline.ceilings[-1].bytes_per_cycle)
    cores = counted(roofline.cores, "core")
    cores += "" if peak == roofline.cores else f", {peak:,} {roofline.unit} a cycle"
    yield DrawnCeiling(f"M{first_ridge} {flat}H{_RIGHT}", "vector", cores)
    for ceiling in roofline.ceilings:
        rate = ceiling.bytes_per_cycle
        start = max(10.0**x.low, 10.0**y.low / rate)
        path = f"M{x.at(start)} {y.at(start * rate)}L{x.at(peak / rate)} {flat}"
        text = f"{ceiling.name}, {number(rate)} bytes a cycle"
        yield DrawnCeiling(path, _COLOURS.get(ceiling.name, "function"), text)


def _point(point: RoofPoint, roofline: Roofline, x: _Axis, y: _Axis) -> DrawnPoint:
    first, *others = point.names
    name = f"{first} and {len(others):,} more" if others else first
    intensity, lowest = point.intensity, roofline.ceilings[0]
    limit, most = "core" if roofline.cores == 1 else "cores", float(roofline.peak)
    if intensity and intensity * lowest.bytes_per_cycle < most:
        limit, most = lowest.name, intensity * lowest.bytes_per_cycle
    figures = map(number, (point.work, point.bytes_per_cycle, intensity))
    cells = (name, *(each or "-" for each in figures), limit, percent(point.work / most))
    return DrawnPoint(
        x.at(intensity) if intensity else _RIGHT, y.at(point.work), name, bool(intensity), cells
    )
