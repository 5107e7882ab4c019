"""Every figure that can be given as one number per tile, for a map of the array."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aieprof.analysis.figures import Figures
from aieprof.analysis.heat import heat
from aieprof.analysis.rows import SHARE_EVENTS
from aieprof.arch.generations import Module, Tile

_Reading = tuple[str, str, str, Tile | None, float | None]
"""Group, title, unit, tile and value."""


@dataclass(frozen=True)
class TileMeasure:
    group: str
    title: str
    unit: str
    values: Mapping[Tile, float]
    several: bool = False
    """True if some tile has several channels, ports or runs. Its value is then their largest."""


def tile_measures(figures: Figures) -> list[TileMeasure]:
    """The one that best shows where the work is comes first."""
    found: dict[tuple[str, str, str], dict[Tile, list[float]]] = defaultdict(dict)
    for group, title, unit, tile, value in (
        *_of_cores(figures),
        *_of_ports(figures),
        *_of_counters(figures),
        *_of_events(figures),
    ):
        if tile is not None and value is not None:
            found[group, title, unit].setdefault(tile, []).append(value)
    measures = [
        TileMeasure(
            *key,
            {tile: max(values) for tile, values in by_tile.items()},
            any(len(values) > 1 for values in by_tile.values()),
        )
        for key, by_tile in found.items()
    ]
    best = heat(figures)
    if best is None or len(best.values) < 2:
        return measures
    if all(best.values != each.values for each in measures):
        return [TileMeasure("Cores", best.title, "fraction", best.values), *measures]
    return sorted(measures, key=lambda each: each.values != best.values)


def _of_cores(figures: Figures) -> Iterator[_Reading]:
    for key in SHARE_EVENTS:
        title = f"{key.replace('_', ' ')} share of the whole capture"
        yield from (("Cores", title, "fraction", r.tile, r.shares.get(key)) for r in figures.tiles)
    for function in figures.functions:
        if function.own and function.calls and not function.wrapper:
            yield "Cores", "own cycles of a mean call", "cycles", function.tile, function.own.mean
    for row in figures.tiles:
        yield "Cores", "instructions", "count", row.tile, row.instructions
        yield "Cores", "program memory", "bytes", row.tile, row.program_bytes


def _of_ports(figures: Figures) -> Iterator[_Reading]:
    for port in figures.ports:
        yield "Ports", "steady throughput", "MB/s", port.tile, port.steady_mb_per_s
        yield "Ports", "throughput over the capture", "MB/s", port.tile, port.mb_per_s
        yield "Ports", "running share of cycles", "fraction", port.tile, port.running_share
        yield "Ports", "stalled share of cycles", "fraction", port.tile, port.stalled_share


def _of_counters(figures: Figures) -> Iterator[_Reading]:
    for metric in figures.metrics:
        yield (
            f"Counters: {metric.module.label}",
            metric.name,
            metric.unit,
            metric.tile,
            metric.value,
        )


def _of_events(figures: Figures) -> Iterator[_Reading]:
    covered: Counter[tuple[Tile, Module, int, int]] = Counter()
    for unit in figures.coverage:
        key = (unit.tile, unit.module, unit.pass_index, unit.launch)
        covered[key] = max(covered[key], unit.cycles)
    for row in figures.events:
        event = row.slot.event
        cycles = covered[row.tile, row.module, row.pass_index, row.launch]
        shown_elsewhere = event in SHARE_EVENTS.values() or (event or "").startswith("PORT_")
        timed = cycles and row.spans is not None and not row.slot.unmasked
        if timed and event != "NONE" and not shown_elsewhere:
            title = f"{event or row.slot.label}, share of cycles"
            yield f"Trace: {row.module.label}", title, "fraction", row.tile, row.cycles / cycles
