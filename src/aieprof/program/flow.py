"""`ControlFlow`: where each bundle of a function leads, and the loops that this makes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from aieprof.arch.vliw import DELAY_SLOTS
from aieprof.program.operations import CONTROL, Operation, OperationRole, immediate

if TYPE_CHECKING:
    from aieprof.program.code import Bundle, Routine

_MOST_COPIES = 8
"""How many moves and spills are followed back from a register to its constant."""


class LoopKind(StrEnum):
    HARDWARE = "hardware"
    BRANCH = "branch"


class BoundWrite(NamedTuple):
    """A write of `ls` or `le`, which hold a hardware loop's first and last address."""

    bundle: int
    """Its index."""
    register: str
    address: int | None


@dataclass(frozen=True, slots=True)
class Transfer:
    """A jump, branch, call or return."""

    index: int
    operation: Operation
    target: int | str | None
    """An address; a function's name in an object file; None for a return or a computed one."""

    @property
    def last(self) -> int:
        """The index of its last delay slot."""
        return self.index + DELAY_SLOTS


@dataclass(eq=False)
class Loop:
    kind: LoopKind
    first: int
    last: int
    """Indices of bundles. The last one is part of the body."""
    parent: "Loop | None" = None
    children: "list[Loop]" = field(default_factory=list)

    @property
    def indices(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def depth(self) -> int:
        """1 for an outermost loop."""
        depth, outer = 1, self.parent
        while outer:
            depth, outer = depth + 1, outer.parent
        return depth


class ControlFlow:
    """Bundles go by their index in the routine. It may lack those that never ran."""

    def __init__(self, routine: "Routine") -> None:
        self.routine = routine
        self.bundles = routine.bundles
        self.transfers = {transfer.last: transfer for transfer in self._transfers()}
        """By the bundle after which each takes effect."""
        self._hardware = {last: first for first, last in self._hardware_spans()}

    @cached_property
    def successors(self) -> list[list[int]]:
        """For each bundle, those that can run next. A call leads to its return address."""
        return [self._successors(index) for index in range(len(self.bundles))]

    def _successors(self, index: int) -> list[int]:
        transfer = self.transfers.get(index)
        role = transfer and transfer.operation.role
        found = [self._hardware[index]] if index in self._hardware else []
        if transfer and (target := self.target_index(transfer)) is not None:
            found.append(target)
        following = self.routine.index_of.get(self.bundles[index].next_pc)
        if following is not None and role not in (OperationRole.JUMP, OperationRole.RETURN):
            found.append(following)
        return found

    def target_index(self, transfer: Transfer) -> int | None:
        """Where a jump or branch leads within this function."""
        if transfer.operation.role is OperationRole.CALL or not isinstance(transfer.target, int):
            return None
        return self.routine.index_of.get(transfer.target)

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for index, successors in enumerate(self.successors):
            for successor in successors:
                found.setdefault(successor, []).append(index)
        return found

    @cached_property
    def calls(self) -> list[Transfer]:
        """Calls, and jumps to another function."""
        return [
            transfer
            for transfer in self.transfers.values()
            if transfer.operation.role in (OperationRole.CALL, OperationRole.JUMP)
            and self.target_index(transfer) is None
        ]

    @cached_property
    def loops(self) -> list[Loop]:
        """In address order, each before those inside it."""
        loops = [Loop(LoopKind.BRANCH, first, last) for first, last in self._branch_spans()]
        loops += [Loop(LoopKind.HARDWARE, first, last) for last, first in self._hardware.items()]
        loops.sort(key=lambda loop: (loop.first, -loop.last))
        enclosing: list[Loop] = []
        for loop in loops:
            while enclosing and enclosing[-1].last < loop.last:
                enclosing.pop()
            if enclosing:
                loop.parent = enclosing[-1]
                loop.parent.children.append(loop)
            enclosing.append(loop)
        return loops

    def body(self, loop: Loop) -> "tuple[Bundle, ...]":
        return self.bundles[loop.first : loop.last + 1]

    def loop_at(self, index: int) -> Loop | None:
        """The innermost loop that holds the bundle."""
        return next((loop for loop in reversed(self.loops) if index in loop.indices), None)

    def is_straight(self, loop: Loop) -> bool:
        """Whether every trip runs each bundle of the body once, and nothing else."""
        if not self.routine.has_assembly:
            return self.routine.jump_targets.isdisjoint(each.pc for each in self.body(loop)[1:])
        inside = [each for each in self.transfers.values() if each.index in loop.indices]
        return not loop.children and len(inside) == (loop.kind is LoopKind.BRANCH)

    def set_up(self, loop: Loop) -> list[int]:
        """The bundles that make it a loop: those that write `ls` and `le`, or its branch."""
        if loop.kind is LoopKind.BRANCH:
            return [self.transfers[loop.last].index]
        wanted = {("ls", self.bundles[loop.first].pc), ("le", self.bundles[loop.last].pc)}
        return [index for index, register, pc in self._bounds if (register, pc) in wanted]

    def last_write(self, register: str, before: int) -> tuple[int, Operation] | None:
        """The nearest operation at a lower address that writes the register or stack slot."""
        for index in range(before - 1, -1, -1):
            for operation in self.bundles[index].operations:
                if _destination(operation) == register:
                    return index, operation
        return None

    def _constant(self, operand: str, before: int) -> int | None:
        """The address that an operand holds. The compilers write such a register only once."""
        for _ in range(_MOST_COPIES):
            if operand.startswith("#"):
                return immediate(operand)
            write = self.last_write(operand, before)
            if write is None or (source := _copied(write[1])) is None:
                break
            before, operand = write[0], source
        return None

    def _transfers(self) -> Iterator[Transfer]:
        for index, bundle in enumerate(self.bundles):
            for operation in bundle.operations:
                if operation.role in CONTROL:
                    yield Transfer(index, operation, self._target(operation, index))

    def _target(self, operation: Operation, index: int) -> int | str | None:
        if operation.role is OperationRole.RETURN or not operation.operands:
            return None
        operand = operation.operands[-1]
        return operand[1:-1] if operand.startswith("<") else self._constant(operand, index)

    @cached_property
    def _bounds(self) -> list[BoundWrite]:
        return list(self.routine.bound_writes) or [
            BoundWrite(index, operation.operands[0], self._constant(source, index))
            for index, bundle in enumerate(self.bundles)
            for operation in bundle.operations
            if _destination(operation) in ("ls", "le") and (source := _copied(operation))
        ]

    def _hardware_spans(self) -> Iterator[tuple[int, int]]:
        index_of = self.routine.index_of
        starts = {pc for _, name, pc in self._bounds if name == "ls" and pc is not None}
        ends = {pc for _, name, pc in self._bounds if name == "le" and pc is not None}
        for start, end in self.routine.marked_loops or paired(starts, ends):
            if start in index_of and end in index_of:
                yield index_of[start], index_of[end]

    def _branch_spans(self) -> Iterable[tuple[int, int]]:
        spans = {}
        for last, transfer in self.transfers.items():
            first = self.target_index(transfer)
            if first is not None and first <= last < len(self.bundles) and self._leads(first, last):
                spans[first] = last
        return spans.items()

    def _leads(self, first: int, last: int) -> bool:
        """Whether a path inside the span joins its ends. A jump back to shared code has none."""
        seen, pending = {first}, [first]
        while pending and last not in seen:
            for each in self.successors[pending.pop()]:
                if first <= each <= last and each not in seen:
                    seen.add(each)
                    pending.append(each)
        return last in seen


@lru_cache(maxsize=1024)
def flow_of(routine: "Routine") -> ControlFlow:
    """One flow for all the cores that run the same code."""
    return ControlFlow(routine)


def paired(starts: Iterable[int], ends: Iterable[int]) -> list[tuple[int, int]]:
    """Each end with the nearest start at or before it. Hardware loops do not nest."""
    ordered = sorted(starts)
    nearest = {end: [start for start in ordered if start <= end][-1:] for end in sorted(ends)}
    return [(start, end) for end, found in nearest.items() for start in found]


def _destination(operation: Operation) -> str | None:
    if operation.role is OperationRole.STORE:
        return operation.address
    writes = (
        operation.role in (OperationRole.MOVE, OperationRole.LOAD, OperationRole.SCALAR)
        and operation.operands
    )
    return operation.operands[0] if writes else None


def _copied(operation: Operation) -> str | None:
    """The operand whose value the operation passes on unchanged."""
    if len(operation.operands) != 2 or operation.mnemonic == "MOVT":
        return None
    if operation.on_stack:
        return operation.operands[operation.role is OperationRole.LOAD]
    return operation.operands[1] if operation.role is OperationRole.MOVE else None
