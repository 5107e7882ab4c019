"""Profiles of small graphs in which every wait is planted, on an AIE array at 1,000 MHz."""

import numpy as np

from aieprof.arch.generations import Generation, Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.structure import (
    Access,
    Connection,
    Design,
    Direction,
    Endpoint,
    Kernel,
    Port,
    PortKind,
    graphs_of,
)
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.profile.simulation import (
    CallCycles,
    CoreTotals,
    FunctionTotals,
    InstructionTotals,
    PortTransfers,
)

START_UP = 60
"""Cycles before a core asks for its first buffer."""
MAIN = 20
"""Cycles of `main` for each call."""
TILES = {"a": Tile(6, 1), "b": Tile(7, 1), "c": Tile(8, 1)}
_CODE = b"\x03\x00\x00\x00"
"""Only on the first generation does a bundle that starts so have four bytes."""


def core(
    name, work, *, lock_wait=0, stream_wait=0, words=0, calls=1, idle=500, inlined=False, also=()
):
    """A kernel of `work` cycles in all. One that reads `words` from a stream takes no locks.

    `also` lists bundles, each with its executions, that are part of the work.
    """
    rows, function = [], "main"

    def emit(assembly, count=1, stall=0):
        pc = 4 * len(rows)
        rows.append(InstructionTotals(pc, function, assembly, count, count + stall, _CODE))

    def pad(bundles, count=1):
        for _ in range(bundles):
            emit("NOP", count)

    def kernel():
        if words:
            emit("MOV r0, SS.md0[ 8]", words, stream_wait)
        for assembly, count in also:
            emit(assembly, count)
        emit("VMAC am0, xa, r0", work - words - sum(count for _, count in also))

    if not words:
        emit("ACQ r0, #1, r1", calls)
    pad(4, calls)
    emit("NOP", calls, lock_wait)
    if inlined:
        kernel()
    pad(MAIN - 13, calls)
    if not words:
        emit("REL r0, #1, r1", calls)
    emit("BNEZ r1,#0", calls)
    pad(5, calls)
    emit("EVENT #2")
    pad(1)
    emit("NOP", 1, idle)
    in_main = sum(row.cycles for row in rows)
    function = f"run_{name}"
    if not inlined:
        kernel()
    in_kernel = sum(row.cycles for row in rows) - in_main
    functions = [_totals("_main_init", 1, START_UP), _totals("main", 1, in_main)]
    if not inlined:
        functions.append(_totals(function, calls, in_kernel))
    cycles = START_UP + in_main + in_kernel
    return CoreTotals(TILES[name], cycles, work, 900, tuple(functions), tuple(rows))


def _totals(name, calls, cycles):
    each = CallCycles(cycles, cycles // calls, cycles // calls)
    return FunctionTotals(name, 0, calls, each, each)


def link(source, sink, size=1000, *, dma=True, **facts):
    """A buffer of `size` bytes, or without one a stream."""

    def end(node):
        if node not in TILES or not size:
            return Endpoint(f"g.{node}", Access.STREAM)
        memory, channel = (TILES[node], 0) if dma else (TILES[source], None)
        return Endpoint(f"g.{node}", Access.BUFFER, size, 2, memory, (), channel)

    return Connection(f"{source}>{sink}", end(source), (end(sink),), **facts)


def design(*connections, port_mhz=250):
    """Its PLIOs have 32 bits, so that at 250 MHz a byte takes one cycle."""
    nodes = {end.node[2:] for each in connections for end in (each.source, *each.sinks)}
    kernels = tuple(Kernel(f"g.{n}", f"run_{n}", "g", TILES[n]) for n in sorted(nodes & {*TILES}))
    ports = tuple(
        Port(f"g.{name}", "g", PortKind.PLIO, way, 6, 0, width_bits=32, clock_mhz=port_mhz)
        for name, way in (("in", Direction.INPUT), ("out", Direction.OUTPUT))
        if name in nodes
    )
    return Design(DEVICES["vc1902"], 1000, graphs_of(kernels), kernels, ports, (), connections)


def beats(name, direction, first_ns, count=250, beat_ns=4):
    times = (first_ns + beat_ns * np.arange(count)) * 1000
    last = np.arange(count) == count - 1
    return PortTransfers(name, direction, times, np.ones(count, np.int32), last, 4)


def profile(graph, *cores, ports=()):
    clock = Clock(1000, "the design")
    return Profile(Source.SIMULATOR, Generation.AIE, clock, graph, cores=cores, transfers=ports)


def two_kernels(first=5000, second=3000, late=0, **facts):
    """in -> a -> b -> out. Each port takes 1,000 cycles, and the kernels share their buffer."""
    graph = design(link("in", "a"), link("a", "b", dma=False), link("b", "out"))
    wait = 1000 + late - START_UP
    a = core("a", first, lock_wait=wait, idle=second + 100, **facts)
    b = core("b", second, lock_wait=wait + first + MAIN - 5, idle=100, **facts)
    return profile(graph, a, b, ports=(beats("g.out", Direction.OUTPUT, 77_000),))
