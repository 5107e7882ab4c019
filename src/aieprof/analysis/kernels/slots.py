"""What one trip of a loop asks of each slot, and what that leaves for pipelining to win."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from aieprof.notices import counted
from aieprof.program.code import Bundle
from aieprof.program.flow import ControlFlow, Loop
from aieprof.program.operations import MEMORY, Operation, OperationRole

# Operations a cycle, on every generation (UG1079 and AM020). Moves fit several slots.
SLOT_WIDTHS = {"load": 2, "store": 1, "multiply": 1, "scalar": 1}
_NARROW_BITS = re.compile(r"[su](8|16)")


@dataclass(frozen=True, slots=True)
class SlotUse:
    """Counts for one trip."""

    operations: int
    empty_bundles: int
    vector_multiplies: int
    vector_operations: int
    """All that touch a vector register, loads and stores too."""
    scalar_operations: int
    """Arithmetic and logic."""
    loads: int
    stores: int
    stack_accesses: int
    """Spills, or accesses to a local array."""
    stream_ops: int
    cascade_ops: int
    calls: int
    scalar_bytes: int
    """The most that scalar loads, or scalar stores, move."""

    @property
    def cycles_by_slot(self) -> dict[str, int]:
        """The fewest cycles in which each kind of slot could do its share."""
        counts = (self.loads, self.stores, self.vector_multiplies, self.scalar_operations)
        return {
            slot: -(-count // width)
            for (slot, width), count in zip(SLOT_WIDTHS.items(), counts, strict=True)
        }

    @property
    def bound(self) -> int:
        return max(1, *self.cycles_by_slot.values())

    def work(self) -> str:
        """What a trip does, as a verb phrase: `moves one value`."""
        if self.vector_multiplies:
            return f"does {counted(self.vector_multiplies, 'vector multiply', 'vector multiplies')}"
        if self.stores and self.operations == self.loads + self.stores:
            noun = "vector" if self.vector_operations else "value"
            return f"moves one {noun}" if self.stores == 1 else f"moves {self.stores} {noun}s"
        kind = "" if self.vector_operations else " on scalars"
        return f"does {counted(self.operations, 'operation')}{kind}"


@lru_cache(maxsize=1024)
def slot_use(body: tuple[Bundle, ...]) -> SlotUse:
    operations = [operation for bundle in body for operation in bundle.operations]
    roles = Counter(operation.role for operation in operations)
    return SlotUse(
        operations=len(operations),
        empty_bundles=sum(not bundle.operations for bundle in body),
        vector_multiplies=roles[OperationRole.MULTIPLY],
        vector_operations=sum(each.is_vector for each in operations),
        scalar_operations=roles[OperationRole.SCALAR],
        loads=roles[OperationRole.LOAD],
        stores=roles[OperationRole.STORE],
        stack_accesses=sum(each.on_stack for each in operations),
        stream_ops=sum(bool(each.ports & {"ss", "ms"}) for each in operations),
        cascade_ops=sum(bool(each.ports & {"scd", "mcd"}) for each in operations),
        calls=roles[OperationRole.CALL],
        scalar_bytes=max(_scalar_bytes(operations, role) for role in MEMORY),
    )


def _scalar_bytes(operations: Sequence[Operation], role: OperationRole) -> int:
    scalar = [each for each in operations if each.role is role and not each.is_vector]
    widths = [_NARROW_BITS.match(each.suffix) for each in scalar]
    return sum(int(width[1]) // 8 if width else 4 for width in widths)


def pipeline_ends(flow: ControlFlow, loop: Loop) -> tuple[int, int]:
    """The lengths of the prologue and the epilogue, in bundles.

    Pipelining copies the body's operations into the straight code before and after it, so each
    reaches as far as the furthest such copy.
    """
    copied = {
        operation
        for bundle in flow.body(loop)
        for operation in bundle.operations
        if operation.role in (*MEMORY, OperationRole.MULTIPLY) and not operation.on_stack
    }
    before, after = range(loop.first - 1, -1, -1), range(loop.last + 1, len(flow.bundles))
    return _reach(flow, loop, before, copied), _reach(flow, loop, after, copied)


def _reach(flow: ControlFlow, loop: Loop, indices: range, copied: set[Operation]) -> int:
    reach = 0
    for distance, index in enumerate(indices, 1):
        inward = index - indices.step
        earlier, later = sorted((index, inward))
        joined = inward in loop.indices or flow.predecessors.get(later) == [earlier]
        jumps = earlier in flow.transfers and earlier != loop.last
        if jumps or not joined or flow.loop_at(index) is not loop.parent:
            break
        if copied.intersection(flow.bundles[index].operations):
            reach = distance
    return reach
