"""What the GMIO ports ask of DDR: their total rate, and the time that rows and DMA tasks take."""

from collections.abc import Iterable
from dataclasses import dataclass

from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.thresholds import HELD_BACK
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Direction, PortKind
from aieprof.model.constants import DDR_READ_START_CYCLES
from aieprof.model.ddr import PortTraffic, delivered_mb_per_s
from aieprof.model.system import (
    Default,
    System,
    ddr_weight,
    device_of,
    machine_limits,
    strided_mb_per_s,
)


@dataclass(frozen=True, slots=True)
class GmioLoad:
    """One port. Its figures are shares of the period."""

    link: LinkLoad
    words: float
    """Moving its words at the stream's full rate."""
    rows: float
    """What it takes longer because its data lies in rows."""
    gaps: float
    """Waiting for its next DMA task."""
    row_bytes: int | None
    tasks: int

    @property
    def total(self) -> float:
        return self.words + self.rows + self.gaps

    @property
    def slowed(self) -> bool:
        """Whether its rows and tasks clearly hold it up."""
        return self.rows + self.gaps >= HELD_BACK


@dataclass(frozen=True, slots=True)
class DdrLoad:
    mb_per_s: float
    """Of all ports, reads and writes."""
    rows_mb_per_s: float
    """What strided rows take of DDR's limit beyond that."""
    limit: Default
    predicted: bool
    """True if the limits are those that the model ran with, and not the device's defaults."""
    ports: tuple[GmioLoad, ...]
    delivered_mb_per_s: float
    """What these ports can get of the limit, as they queue for it."""

    @property
    def share(self) -> float:
        """Of the highest limit that the machine may have."""
        return self.used_mb_per_s / self.limit.high

    @property
    def used_mb_per_s(self) -> float:
        return self.mb_per_s + self.rows_mb_per_s


def ddr_load(
    links: Iterable[LinkLoad], flow: Dataflow, stream_mb_per_s: float | None, system: System | None
) -> DdrLoad | None:
    """DDR's load by `system` or the design's limits; None if no GMIO's rate is known."""
    moving = [x for x in links if x.port and x.port.kind is PortKind.GMIO and x.running]
    if not moving:
        return None
    device = device_of(flow.design.geometry)
    usual = machine_limits(flow)
    stream = stream_mb_per_s or flow.stream_bytes * usual["clock_mhz"].value
    limit = usual["ddr_mb_per_s"]
    row_ns, task_cycles = usual["row_ns"].value, usual["task_cycles"].value
    if system:
        given = system.ddr_mb_per_s
        limit = Default(given, given, given, "the model's limit")
        row_ns, task_cycles = system.row_ns, system.task_cycles
    ports = []
    for link in moving:
        words, tasks = link.running or 0.0, link.port.tasks if link.port else None
        if tasks is None:
            ports.append(GmioLoad(link, words, 0.0, 0.0, None, 1))
            continue
        rate = strided_mb_per_s(tasks.row_bytes, stream, row_ns) if tasks.row_bytes else stream
        run_cycles = tasks.total_bytes / (words * flow.stream_bytes)
        gaps = (tasks.batches - 1) * (task_cycles + DDR_READ_START_CYCLES) / run_cycles
        rows = words * (stream / rate - 1)
        ports.append(GmioLoad(link, words, rows, gaps, tasks.row_bytes, tasks.batches))
    total = stream * sum(port.words for port in ports)
    traffic = [
        PortTraffic(p.link.direction is Direction.INPUT, p.words, ddr_weight(device, p.row_bytes))
        for p in ports
    ]
    used = stream * sum(port.amount * port.weight for port in traffic)
    delivered = delivered_mb_per_s(traffic, stream, limit.value)
    return DdrLoad(total, used - total, limit, system is not None, tuple(ports), delivered)
