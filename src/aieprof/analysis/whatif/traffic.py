"""The sizes that a design leaves open, from the traffic that was measured."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import lcm
from statistics import median

from aieprof.analysis.figures import Figures
from aieprof.analysis.rows import PortRow
from aieprof.analysis.single_pass.core_work import CoreWork, core_work
from aieprof.analysis.whatif.inputs import Inputs, Key, Origin, Setting
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import WORD_BYTES, Dataflow, transfer_bytes
from aieprof.design.structure import Access, Connection


def measured_sizes(figures: Figures, inputs: Inputs) -> Iterator[Setting]:
    """The bytes in an iteration of each connection whose ends do not state them."""
    flow = inputs.flow
    rows: dict[str, list[PortRow]] = defaultdict(list)
    for row in figures.ports:
        if row.channel and (end := flow.end_of(row.channel)):
            rows[end.connection.name].append(row)
    iterations, cores = _iterations(figures, flow, rows), core_work(figures.profile)
    for connection in flow.design.connections:
        if connection.name not in inputs.stated[Key.BYTES] or flow.volume(connection):
            continue
        own = rows[connection.name]
        totals = [row.bytes for row in own if row.bytes] or _core_bytes(figures, flow, connection)
        totals = totals or _profiled_bytes(cores, flow, connection)
        rates = [row.steady_bytes_per_cycle for row in own if row.steady_bytes_per_cycle]
        if totals and iterations:
            measured = min(totals) / iterations / inputs.periods
        elif rates and figures.period:
            measured = min(rates) * figures.period.cycles
        else:
            continue
        unit = _smallest_amount(flow, connection)
        yield Setting(
            connection.name, Key.BYTES, max(round(measured / unit), 1) * unit, Origin.TRAFFIC
        )


def _iterations(
    figures: Figures, flow: Dataflow, rows: Mapping[str, Sequence[PortRow]]
) -> float | None:
    """The iterations in the whole run: by the calls, or else by the bytes."""
    by_calls = [
        row.calls / flow.firings(row.kernel)
        for row in figures.functions
        if row.kernel and row.kernel in flow.kernels and row.calls and not row.traced
    ]
    by_bytes = [
        row.bytes / volume
        for connection in flow.design.connections
        for row in rows[connection.name]
        if row.bytes and (volume := flow.volume(connection))
    ]
    return median(by_calls or by_bytes) if by_calls or by_bytes else None


def _core_bytes(figures: Figures, flow: Dataflow, connection: Connection) -> list[int]:
    """Each core's count of stream or cascade bytes, if it has only this connection that way."""
    wanted = set()
    for end in flow.ends_of(connection):
        if end.node in flow.kernels and end.point.access is not Access.BUFFER:
            tile, way = flow.kernels[end.node].tile, (end.point.access, end.writes)
            if sum((each.point.access, each.writes) == way for each in flow.ends_at(tile)) == 1:
                wanted.add((tile, f"{end.point.access}_{'write' if end.writes else 'read'}_bytes"))
    return [int(m.value) for m in figures.metrics if m.value and (m.tile, m.name) in wanted]


def _profiled_bytes(
    cores: Mapping[Tile, CoreWork], flow: Dataflow, connection: Connection
) -> list[int]:
    """What its ends moved by their instruction profiles, where no other one can be meant."""
    totals = []
    for end in flow.ends_of(connection):
        core = cores.get(flow.kernels[end.node].tile) if end.node in flow.kernels else None
        way = end.point.access, end.writes
        if core is None or way not in core.traffic:
            continue
        amounts = core.traffic[way]
        alike = sum((each.point.access, each.writes) == way for each in flow.ends_at(core.tile))
        if alike == 1:
            totals.append(sum(amounts))
        elif alike == len(amounts) and len({*amounts}) == 1:
            totals.append(amounts[0])
    # A profile cuts a long bundle's text short, so an end can only count too little.
    return [max(totals)] if totals else []


def _smallest_amount(flow: Dataflow, connection: Connection) -> int:
    """The bytes that make whole buffers, and whole words in each call."""
    ends = (end for end in flow.ends_of(connection) if end.node in flow.kernels)
    return lcm(*(transfer_bytes(e.point) or WORD_BYTES * flow.calls_per_loop(e.node) for e in ends))
