"""A roofline: work against the data that it needs, under the ceilings of cores, streams and DDR.

Work is counted in MACs if those of every core are known, and otherwise in a core's cycles. A path
that carries B bytes a cycle allows B times the work for each byte.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aieprof.analysis.macs import MacRate
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow


@dataclass(frozen=True, slots=True)
class Ceiling:
    name: str
    bytes_per_cycle: float


@dataclass(frozen=True, slots=True)
class RoofPoint:
    names: tuple[str, ...]
    """Cores with the same figures are one point."""
    work: float
    """In each cycle."""
    bytes_per_cycle: float | None
    """None for a core whose buffers all lie in shared memory."""

    @property
    def intensity(self) -> float | None:
        """The work for each byte."""
        return self.work / self.bytes_per_cycle if self.bytes_per_cycle else None


@dataclass(frozen=True, slots=True)
class Roofline:
    unit: str
    """`MACs` or `cycles of work`."""
    cores: int
    peak: int
    """The flat ceiling: the work that all those cores can do in a cycle."""
    ceilings: tuple[Ceiling, ...]
    """The sloping ones, lowest first."""
    points: tuple[RoofPoint, ...]


class _CoreWork(NamedTuple):
    unit: str
    peak: int
    """Of one core."""
    by_tile: Mapping[Tile, float]


def kernel_roofline(steady: Steady, macs: Sequence[MacRate] = ()) -> Roofline | None:
    """Each core against its busiest stream. None unless some core's and stream's load is known."""
    flow = steady.graph
    if flow is None:
        return None
    work = _core_work(steady, macs)
    links = {link.name: link for link in steady.ranked_links}
    alike: dict[tuple[float, float | None], list[str]] = {}
    for core in steady.ranked_cores:
        if done := work.by_tile.get(core.tile):
            rate = _busiest_stream(core, flow, links)
            figures = _rounded(done), _rounded(rate) if rate else None
            alike.setdefault(figures, []).append(core.subject)
    points = tuple(RoofPoint(tuple(names), *figures) for figures, names in alike.items())
    if not any(point.intensity for point in points):
        return None
    return Roofline(work.unit, 1, work.peak, (Ceiling("one stream", flow.stream_bytes),), points)


def design_roofline(steady: Steady, macs: Sequence[MacRate] = ()) -> Roofline | None:
    """All cores together against all ports. None unless every core's and port's load is known."""
    flow = steady.graph
    ports = [link for link in steady.links if link.port]
    each = _core_work(steady, macs)
    alike = {tile: 1 + len(core.stands_for) for tile, core in steady.cores.items()}
    work, cores = sum(each.by_tile[tile] * n for tile, n in alike.items()), sum(alike.values())
    if flow is None or steady.unobserved or any(link.running is None for link in ports):
        return None
    rate = flow.stream_bytes * sum(link.running or 0 for link in ports)
    if not (rate and work):
        return None
    ceilings = (Ceiling(name, rate / load) for name, load in _port_loads(steady, ports))
    return Roofline(
        each.unit,
        cores,
        cores * each.peak,
        tuple(sorted(ceilings, key=lambda ceiling: ceiling.bytes_per_cycle)),
        (RoofPoint(("the design",), work, rate),),
    )


def _core_work(steady: Steady, macs: Sequence[MacRate]) -> _CoreWork:
    by_tile: dict[Tile, float] = defaultdict(float)
    for rate in macs:
        by_tile[rate.tile] += rate.sustained or 0
    peaks = {rate.peak for rate in macs}
    if len(peaks) == 1 and (peak := peaks.pop()) and all(map(by_tile.get, steady.cores)):
        return _CoreWork("MACs", peak, by_tile)
    return _CoreWork("cycles of work", 1, {t: core.estimate for t, core in steady.cores.items()})


def _busiest_stream(core: CoreLoad, flow: Dataflow, links: dict[str, LinkLoad]) -> float:
    own = (links.get(end.connection.name) for end in flow.ends_at(core.tile))
    return flow.stream_bytes * max((link.running or 0 for link in own if link), default=0)


def _port_loads(steady: Steady, ports: list[LinkLoad]) -> Iterator[tuple[str, float]]:
    """Each limit on the ports' traffic, with the share of it that is in use."""
    yield "ports' streams", max(link.busy or 0 for link in ports)
    if ddr := steady.ddr:
        yield "DDR", ddr.used_mb_per_s / ddr.limit.value
        slowest = max(ddr.ports, key=lambda port: port.total)
        if slowest.slowed:
            yield "strided rows" if slowest.rows >= slowest.gaps else "DMA tasks", slowest.total


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
