"""XRT's function tracing: the core's unit records addresses, and the memory module's the times."""

from collections.abc import Iterator, Sequence

import numpy as np

from aieprof.arch.generations import Module, Tile
from aieprof.design.symbols import Program
from aieprof.formats.xrt_trace.calls import whole_calls
from aieprof.formats.xrt_trace.marks import (
    NO_ADDRESS,
    Marks,
    addressed_marks,
    count_marks,
    pair,
    timed_marks,
)
from aieprof.formats.xrt_trace.slots import SlotNamer
from aieprof.notices import Notice, counted
from aieprof.profile.call_limits import CALL_LIMIT, PASS_CALL_LIMIT, too_many_calls
from aieprof.profile.counters import name_tiles
from aieprof.profile.event_runs import Cycles
from aieprof.profile.traces import Calls, PcTrace, Trace

MARK_LIMIT = 2 * CALL_LIMIT
"""Calls and returns of one core. Their addresses alone would fill 90 MB of trace buffer."""


class FunctionTracer:
    """Collects the calls of each core, and what is to be said about them."""

    def __init__(self, pc_traces: Sequence[PcTrace]) -> None:
        self.calls: list[Calls] = []
        self._pc_traces = {(trace.tile, trace.launch): trace for trace in pc_traces}
        self._room = 2 * PASS_CALL_LIMIT
        self._too_many: list[Tile] = []
        self._without_symbols: list[Tile] = []
        self._other_symbols: list[Tile] = []
        self._without_address: list[Tile] = []
        self._unknown_calls = 0
        self._inlined: dict[str, None] = {}

    def add(self, trace: Trace, namer: SlotNamer) -> None:
        count = count_marks(trace.slots, trace.runs.slot_cycles())
        if trace.mask_of("INSTR_CALL"):
            self._inlined |= dict.fromkeys(_inlined_kernels(namer))
        if count > min(self._room, MARK_LIMIT):
            self._too_many.append(trace.tile)
        elif count:
            self._room -= count
            self._add_calls(trace, namer)

    def _add_calls(self, trace: Trace, namer: SlotNamer) -> None:
        marks = timed_marks(trace)
        addresses = self._addresses(trace, marks, namer)
        program = namer.design.programs.get(trace.tile) if namer.design else None
        calls = whole_calls(trace, marks, addresses, program)
        self._check_names(calls, program)
        if len(calls) or calls.cut:
            self.calls.append(calls)

    def _addresses(self, trace: Trace, marks: Marks, namer: SlotNamer) -> Cycles:
        pcs = self._pc_traces.get((trace.tile, trace.launch))
        if pcs is None or not 0 < count_marks(pcs.slots, pcs.slot_cycles()) <= MARK_LIMIT:
            return np.full(len(marks), NO_ADDRESS, np.int64)
        core, memory = namer.config.units[Module.CORE], namer.config.units[trace.module]
        start = namer.event(Module.CORE, core.start_event)
        stop = namer.event(Module.CORE, core.stop_event)
        first = None
        if trace.aligned and pcs.start is not None:
            # Under a DMA set the memory unit starts at once, and only the core's waits for a delay.
            together = start in ("ACTIVE", namer.event(trace.module, memory.start_event))
            first = 0 if together else int(np.searchsorted(marks.value, pcs.start))
        end_together = stop == namer.event(trace.module, memory.stop_event)
        end_together &= trace.stopped and pcs.stopped
        return pair(marks, addressed_marks(pcs), first=first, end_together=end_together)

    def _check_names(self, calls: Calls, program: Program | None) -> None:
        unknown = [number for number, function in enumerate(calls.functions) if function.pc is None]
        if unknown:
            self._without_address.append(calls.tile)
            self._unknown_calls += int(np.isin(calls.function, unknown).sum())
        if any(function.name.startswith("0x") for function in calls.functions):
            (self._other_symbols if program else self._without_symbols).append(calls.tile)

    def notices(self) -> Iterator[Notice]:
        if self._too_many:
            yield too_many_calls(self._too_many)
        if self._without_address:
            count = self._unknown_calls
            yield Notice.warning(
                "unnamed-calls",
                f"On {name_tiles(self._without_address)}, {count:,} "
                f"{'call has' if count == 1 else 'calls have'} a time but no address, since part "
                "of the trace is missing. Such calls are listed as unknown, by nesting depth. "
                "Enlarge the trace buffer, or trace fewer tiles.",
            )
        if self._other_symbols:
            yield Notice.warning(
                "stale-symbols",
                f"The trace of {name_tiles(self._other_symbols)} has calls that fit no "
                "function in the design's symbols. If those are from another build, the other "
                "names are wrong. Give the Work folder of the build that ran with --design.",
            )
        if self._inlined:
            first, *others = self._inlined
            more = f", like {counted(len(others), 'more kernel')}" if others else ""
            yield Notice.info(
                "inlined-kernels",
                f"{first} has no symbol, so it is probably inlined into main{more}. An inlined "
                "function raises no call or return event. To time it, declare it with "
                "__attribute__((noinline)).",
            )
        if self._without_symbols:
            yield Notice.info(
                "no-symbols",
                f"The functions of {name_tiles(self._without_symbols)} go by the address that "
                "calls them. For their names, give the Work folder, with each core's map or ELF "
                "file, with --design.",
            )


def _inlined_kernels(namer: SlotNamer) -> Iterator[str]:
    design, tile = namer.design, namer.config.tile
    if design and tile in design.programs:
        for kernel in design.kernels_at(tile):
            if not any(kernel.calls(symbol.name) for symbol in design.programs[tile].symbols):
                yield kernel.name
