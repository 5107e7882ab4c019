"""Traces of the first core of `tests.formats.mlir.gemm`, with the timing of a real NPU."""

from dataclasses import replace

import aieprof
from aieprof.analysis.steady.window import without
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.switch_ports import SwitchPort
from aieprof.formats.design_files import load_design
from aieprof.profile.profile import Profile, Source
from aieprof.profile.traces import Slot, Trace
from tests.captures import runs_of
from tests.formats.mlir import gemm

CORE = Tile(0, 2)
CALLS, LOCK = 4, 10
_SLOTS = (
    Slot(0, "INSTR_EVENT_0"),
    Slot(1, "INSTR_EVENT_1"),
    Slot(2, "LOCK_STALL"),
    Slot(3, "PORT_RUNNING_0", SwitchPort("dma", True, 0)),
)


def turn_cycles(matmul=2000, clear=500, waits=0):
    """Of one output tile, if each of its matmul calls waits for so long."""
    return clear + 2 * LOCK + CALLS * (matmul + waits + 4 * LOCK)


def gemm_trace(
    tiles=8, matmul=2000, clear=500, wait=lambda fifo, call: 0, *, marks_clear=True, hardware=True
):
    """The trace starts after the first clear, which needs no input, and ends with the next one.

    On hardware each lock operation stalls for a cycle. A's DMA is traced, and B's is not.
    """
    opens, closes, stalls, moves, now = [], [], [], [], 1

    def lock(waited=0):
        nonlocal now
        if waited or hardware:
            stalls.append((now, now + 1 + waited))
        now += waited + LOCK

    def call(cycles, marked=True):
        nonlocal now
        if marked:
            opens.append((now, now + 1))
            closes.append((now + cycles, now + cycles + 1))
        now += cycles

    for tile in range(tiles):
        for step in range(CALLS):
            number = tile * CALLS + step
            waited = wait("A0", number) if number else 3000
            if waited:
                moves.append((now + waited - 100, now + waited - 5))
            lock(waited)
            lock(wait("B", number))
            call(matmul)
            lock()
            lock()
        lock()
        lock()
        call(clear, marks_clear)
    return Trace(CORE, Module.CORE, _SLOTS, runs_of(opens, closes, stalls, moves), 0, now + 5)


def with_overruns(trace, *gaps):
    """The trace without the events in these ranges of cycles."""

    def kept(slot):
        spans = zip(*trace.runs.spans(slot), strict=True)
        return sorted(part for span in spans for part in without(span, gaps))

    return replace(trace, runs=runs_of(*map(kept, range(len(_SLOTS)))), gaps=gaps)


def analysis_of(trace, folder, *, macs=(), notices=(), **design):
    """With `lowered` MLIR, which states each FIFO's DMA channel."""
    path = folder / "aie.mlir"
    path.write_text(gemm.written(**design) if "depth_of_b" in design else gemm.lowered(**design))
    profile = Profile(
        Source.HARDWARE, Generation.AIE2P, None, load_design(path), notices, traces=(trace,)
    )
    return aieprof.analyze(profile, macs=macs)
