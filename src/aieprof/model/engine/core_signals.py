"""A core's signals and calls, from its history.

Within a piece of fixed speed the work comes first, then the memory stall, then any other stall.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from aieprof.design.structure import Access
from aieprof.design.symbols import Program
from aieprof.model.activity import FOREVER, CallLog, CoreSignal, Cycles, Signal
from aieprof.model.engine.history import History
from aieprof.model.engine.parts import FINISHED, UNHINDERED
from aieprof.model.engine.programs import CoreOperation, CoreProgram

_INSTRUCTION_BYTES = 4


class CoreRecord:
    def __init__(self, history: History, program: CoreProgram, symbols: Program) -> None:
        self._history = history
        self._program = program
        self._symbols = symbols.symbols
        inside = np.flatnonzero(history.cause != FINISHED)
        self._owner, self._cause = history.owner[inside], history.cause[inside]
        self._bank = history.bank[inside]
        self._start, self._end = history.piece_start[inside], history.piece_end[inside]
        self._cycles = history.each(lambda code: code.cycles)
        self._worked = np.minimum(self._start + history.per_piece(self._cycles)[inside], self._end)
        slowdown = history.slowdown[inside]
        lost = np.rint((self._worked - self._start) * (slowdown - 1)).astype(np.int64)
        only_memory = (self._cause == UNHINDERED) & (slowdown > 1)
        only_memory |= history.each(lambda code: not code.flows, np.bool_)[self._owner]
        self._unblocked = np.where(
            only_memory, self._end, np.minimum(self._worked + lost, self._end)
        )

    def signal(self, name: CoreSignal) -> Signal:
        history = self._history
        match name:
            case CoreSignal.ACTIVE:
                return Signal.any_of(
                    [Signal.solid(history.start, history.end), self.signal(CoreSignal.LOCK_STALL)]
                )
            case CoreSignal.EXECUTING:
                return Signal.any_of([Signal.solid(self._start, self._worked)])
            case CoreSignal.MEMORY_STALL:
                return Signal.solid(self._worked, self._unblocked)
            case CoreSignal.STREAM_STALL | CoreSignal.CASCADE_STALL:
                kept = self._on_cascade == (name is CoreSignal.CASCADE_STALL)
                return Signal.solid(self._unblocked[kept], self._end[kept])
            case CoreSignal.LOCK_STALL:
                return Signal.solid(*history.lock_waits())
            case CoreSignal.LOCK_ACQUIRE:
                return _pulses(history.start[history.each(lambda c: bool(c.acquire), np.bool_)])
            case CoreSignal.LOCK_RELEASE:
                return _pulses(history.end[history.each(lambda c: bool(c.release), np.bool_)], -1)
            case CoreSignal.CALL:
                return _pulses(self.calls.start[1:])
            case CoreSignal.RETURN:
                return _pulses(np.sort(self.calls.end))
            case CoreSignal.EVENT_0 | CoreSignal.EVENT_1:
                number = int(name is CoreSignal.EVENT_1)
                return _pulses(history.start[history.each(lambda c: c.event == number, np.bool_)])
            case _:
                return self._instructions(name)

    def bank_stalls(self, bank: int) -> Signal:
        kept = self._bank == bank
        return Signal.solid(self._worked[kept], self._unblocked[kept])

    @cached_property
    def calls(self) -> CallLog:
        history = self._history
        numbers = {symbol.name: number for number, symbol in enumerate(self._symbols)}
        symbol = history.each(lambda code: numbers.get(code.enters, -1))
        enters, returns = symbol >= 0, history.each(lambda code: code.returns, np.bool_)
        depth = enters.cumsum() - returns.cumsum() + returns
        first = np.flatnonzero(enters)
        caller, end = np.full(len(first), -1), np.full(len(first), FOREVER)
        outer = np.empty(0, np.int64)
        for level in range(1, depth.max(initial=0) + 1):
            here = np.flatnonzero(depth[first] == level)
            ends = history.end[returns & (depth == level)]
            end[here[: len(ends)]] = ends
            if level > 1:
                caller[here] = outer[outer.searchsorted(here) - 1]
            outer = here
        symbol = symbol[first]
        address = np.array([each.address for each in self._symbols])[symbol]
        size = np.array([each.size for each in self._symbols])[symbol]
        call_pc = np.where(caller >= 0, (address + size // 2)[caller], 0)
        return_pc = address + size - _INSTRUCTION_BYTES
        return CallLog(symbol, caller, history.start[first], end, call_pc, return_pc)

    @cached_property
    def _on_cascade(self) -> Cycles:
        widest = max(len(code.flows) for code in self._program.code) or 1
        table = np.array([_cascades(code, widest) for code in self._program.code])
        kinds: Cycles = table[self._history.operation[self._owner], np.maximum(self._cause, 0)]
        return kinds

    def _instructions(self, name: CoreSignal) -> Signal:
        """A burst at the start of each stretch of work, in proportion to its length."""
        counts = self._history.each(lambda code: min(code.instructions.get(name, 0), code.cycles))
        kept = np.flatnonzero(counts[self._owner])
        owner, work = self._owner[kept], (self._worked - self._start)[kept]
        done = work.cumsum()
        done -= (done - work)[owner.searchsorted(owner)]
        count, cycles = counts[owner], self._cycles[owner]
        burst = done * count // cycles - (done - work) * count // cycles
        return Signal.solid(self._start[kept], self._start[kept] + burst)


def _cascades(code: CoreOperation, length: int) -> Sequence[bool]:
    kinds = [flow.terminal.access is Access.CASCADE for flow in code.flows]
    return kinds + [False] * (length - len(kinds))


def _pulses(cycles: Cycles, shift: int = 0) -> Signal:
    cycles = cycles[cycles < FOREVER] + shift
    return Signal.solid(cycles, cycles + 1)
