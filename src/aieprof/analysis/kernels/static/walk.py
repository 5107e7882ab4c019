"""`Walk`: runs a function's bundles, one cycle each, down both sides of each branch on data.

Paths are joined where they meet, so the work grows with the trips and not with the paths.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

from aieprof.analysis.kernels.static.effects import Effect, effects_of, source
from aieprof.analysis.kernels.static.state import Span, State
from aieprof.arch.vliw import InstructionSet
from aieprof.program.code import Code, Routine
from aieprof.program.flow import ControlFlow, Loop, LoopKind, Transfer
from aieprof.program.operations import OperationRole

DATA_DEPENDENT = "the trips of a loop depend on data"
ENDLESS = "it never returns"
UNKNOWN_TARGET = "it calls or jumps to code that the files do not show"

_RETURNED = -1
_DEEPEST_NESTING = 64
_WORTH_SKIPPING = 64
"""The bundles left in a hardware loop above which its trips are multiplied and not walked."""
_WORTH_BLURRING = 10_000
"""The same for a body that branches. Skipping forgets the counter, on which a branch may depend."""
_TAKEN_IF_ZERO = ("BEQZ", "JZ")

Paths = dict[int, State]
"""States by the index of the bundle that each has reached."""


class TooLongError(Exception):
    """The walk has used up its steps."""


@dataclass(frozen=True, slots=True)
class _BasicBlock:
    """Bundles that always run together."""

    indices: range
    effects: tuple[tuple[Effect, ...], ...]
    markers: dict[int, str]
    transfer: Transfer | None
    closes: Loop | None
    """The hardware loop whose last bundle it holds."""


class Walk:
    def __init__(self, code: Code, instructions: InstructionSet, steps: int) -> None:
        self.code = code
        self.instructions = instructions
        self.steps = steps
        """How many more bundles it may walk."""
        self.executions: Counter[tuple[ControlFlow, range]] = Counter()
        """How often each block of each function runs, on the paths that reach it."""
        self.entries: Counter[Loop] = Counter()
        self.weight = 1
        """How many times the bundles being walked count."""
        self._nesting = 0

    def call(self, routine: Routine, state: State) -> State | None:
        """The state when the function returns. None if it cannot."""
        _, exits = self.region(routine.flow, None, {0: state})
        return exits.get(_RETURNED)

    def region(
        self, flow: ControlFlow, loop: Loop | None, pending: Paths
    ) -> tuple[State | None, Paths]:
        """One trip, or a whole function: the state that goes round, and those that leave."""
        self._nesting += 1
        if self._nesting > _DEEPEST_NESTING:
            raise TooLongError
        inner = loop.children if loop else [each for each in flow.loops if each.parent is None]
        again: State | None = None
        exits: Paths = {}
        while pending:
            index = min(pending)
            state = pending.pop(index)
            if child := next((each for each in inner if each.first <= index <= each.last), None):
                self.entries[child] += self.weight
                reached = self.run_loop(flow, child, {index: state})
            else:
                reached = self._run_block(flow, index, state)
            for index, state in reached.items():
                if loop and index == loop.first:
                    again = state.joined(again)
                elif index == _RETURNED or (loop and not loop.first <= index <= loop.last):
                    exits[index] = state.joined(exits.get(index))
                else:
                    pending[index] = state.joined(pending.get(index))
        self._nesting -= 1
        return again, exits

    def run_loop(self, flow: ControlFlow, loop: Loop, entering: Paths) -> Paths:
        """The states that leave the loop."""
        worth = _WORTH_SKIPPING if _is_straight(flow, loop) else _WORTH_BLURRING
        while True:
            steps = self.steps
            again, exits = self.region(flow, loop, entering)
            if again is None:
                return exits
            if exits or not _has_exit(flow, loop):
                return self.run_unbounded(flow, loop, again, exits)
            left = again.registers.get("lc", 0) if loop.kind is LoopKind.HARDWARE else 0
            if left > 2 and left * (steps - self.steps) > worth:
                again = self._skip_trips(flow, loop, again, left - 1)
            entering = {loop.first: again}

    def run_unbounded(self, flow: ControlFlow, loop: Loop, state: State, exits: Paths) -> Paths:
        """The states that leave a loop after any number of trips."""
        _, later = self._uncounted_trip(flow, loop, self.at_any_trip(flow, loop, state))
        for index, leaving in later.items():
            exits[index] = leaving.joined(exits.get(index))
        return {
            index: replace(leaving, unbounded=leaving.unbounded or DATA_DEPENDENT)
            for index, leaving in exits.items()
        }

    def at_any_trip(
        self, flow: ControlFlow, loop: Loop, state: State, lc: int | None = None
    ) -> State:
        """What is known at the start of this trip and of every later one."""
        while True:
            again, _ = self._uncounted_trip(flow, loop, state)
            if again and lc is not None:
                again.write("lc", lc)
            widened = replace(state.joined(again), cycles=state.cycles)
            if widened.knows_the_same(state):
                return widened
            state = widened

    def visit(self, flow: ControlFlow, index: int, state: State) -> None:
        """Called before each bundle, for a walk that wants to see values."""

    def cycles_of(self, flow: ControlFlow, indices: range) -> int:
        return len(indices)

    def enter(self, flow: ControlFlow, call: Transfer, state: State) -> State | None:
        """The state after a call."""
        if (callee := self.code.callee(call.target)) and callee.has_assembly:
            return self.call(callee, state)
        stack = {name: value for name, value in state.registers.items() if name == "sp"}
        return replace(state, registers=stack, variables={}, arriving=[], unbounded=UNKNOWN_TARGET)

    def _uncounted_trip(
        self, flow: ControlFlow, loop: Loop, state: State
    ) -> tuple[State | None, Paths]:
        weight, self.weight = self.weight, 0
        result = self.region(flow, loop, {loop.first: state.copy()})
        self.weight = weight
        return result

    def _skip_trips(self, flow: ControlFlow, loop: Loop, state: State, trips: int) -> State:
        """The state before a hardware loop's last trip. Unchanged if the trips are not alike."""
        typical = self.at_any_trip(flow, loop, state, trips + 1).restarted()
        again, exits = self._uncounted_trip(flow, loop, typical)
        if again is None or exits or again.unbounded:
            return state
        weight, self.weight = self.weight, self.weight * trips
        self.region(flow, loop, {loop.first: typical})
        self.weight = weight
        again.write("lc", 1)
        cycles = state.cycles.plus(again.cycles, trips)
        return replace(again, cycles=cycles, unbounded=state.unbounded, at_marker=state.at_marker)

    def _run_block(self, flow: ControlFlow, first: int, state: State) -> Paths:
        block = _block(flow, first, self.instructions)
        self.steps -= len(block.indices)
        if self.steps < 0:
            raise TooLongError
        self.executions[flow, block.indices] += self.weight
        transfer, taken = block.transfer, None
        for index, effects in enumerate(block.effects, first):
            if transfer and index == transfer.index:
                taken = _is_taken(transfer, state)
            self.visit(flow, index, state)
            for effect in effects:
                effect(state)
            if state.arriving:
                state.advance()
        for index, marker in block.markers.items():
            _mark(state, marker, index - first)
        cycles = self.cycles_of(flow, block.indices)
        state.cycles = Span(state.cycles.low + cycles, state.cycles.high + cycles)
        return self._onward(flow, block, state, taken)

    def _onward(
        self, flow: ControlFlow, block: _BasicBlock, state: State, taken: bool | None
    ) -> Paths:
        following, transfer = block.indices.stop, block.transfer
        role = transfer and transfer.operation.role
        target = flow.target_index(transfer) if transfer else None
        if role is OperationRole.RETURN:
            return {_RETURNED: state}
        if transfer and target is None and taken is not False:
            after = self.enter(flow, transfer, state)
            if after is None or role is not OperationRole.CALL:
                return {} if after is None else {_RETURNED: after}
            state = after
        paths: Paths = {}
        if target is not None and taken is not False:
            if taken:
                return {target: state}
            paths[target] = state.copy()
        if block.closes:
            left = state.registers.get("lc")
            state.write("lc", None if left is None else left - 1)
            if left is None or left > 1:
                paths[block.closes.first] = state.copy() if left is None else state
            if left is not None and left > 1:
                return paths
        if following < len(flow.bundles):
            paths[following] = state.joined(paths.get(following))
        return paths


@lru_cache(maxsize=1 << 14)
def _block(flow: ControlFlow, first: int, instructions: InstructionSet) -> _BasicBlock:
    last = first
    while (
        last not in flow.transfers
        and flow.successors[last] == [last + 1]
        and flow.predecessors[last + 1] == [last]
    ):
        last += 1
    bundles = flow.bundles[first : last + 1]
    markers = {
        index: operation.operands[0]
        for index, bundle in enumerate(bundles, first)
        for operation in bundle.operations
        if operation.role is OperationRole.MARKER and operation.operands
    }
    hardware = (loop for loop in flow.loops if loop.kind is LoopKind.HARDWARE)
    return _BasicBlock(
        range(first, last + 1),
        tuple(effects_of(bundle.assembly, instructions) for bundle in bundles),
        markers,
        flow.transfers.get(last),
        next((loop for loop in hardware if loop.last == last), None),
    )


_is_straight = lru_cache(maxsize=1024)(ControlFlow.is_straight)


@lru_cache(maxsize=1024)
def _has_exit(flow: ControlFlow, loop: Loop) -> bool:
    returns = (
        each for each in flow.transfers.values() if each.operation.role is OperationRole.RETURN
    )
    return any(each.index in loop.indices for each in returns) or any(
        successor not in loop.indices
        for index in loop.indices
        for successor in flow.successors[index]
    )


def _is_taken(transfer: Transfer, state: State) -> bool | None:
    operation = transfer.operation
    if operation.role is not OperationRole.BRANCH:
        return True
    value = source(operation.operands[-2])(state) if len(operation.operands) > 1 else None
    return None if value is None else (value == 0) == (operation.mnemonic in _TAKEN_IF_ZERO)


def _mark(state: State, marker: str, offset: int) -> None:
    now = state.cycles.plus(Span(offset, offset))
    if marker == "#0":
        state.at_marker = now
    elif marker == "#1" and state.at_marker:
        state.marked = now.since(state.at_marker)
