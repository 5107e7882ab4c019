"""Traces each stall in an instruction profile back to the bundle that caused it.

The simulator charges a stall to the bundle that was issuing when the pipeline stopped, which is
a fixed number of bundles after the cause. Where that number is not known, the cause is found by
elimination: it is among the operations that were in the pipeline.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from aieprof.program.build import CoreBuild
from aieprof.program.code import NOT_RUN, Bundle, Count, Routine
from aieprof.program.operations import MEMORY, Operation, OperationRole

_DONE_OFFSETS = range(1, 5)
_PIPELINE_DEPTH = 12
"""More bundles than any generation's pipeline holds."""
LONGEST_CONFLICT = 8
"""The cycles that one access may wait for its bank. The longest in a real profile is 6."""

_Place = tuple[Routine, int]


class Cause(StrEnum):
    LOCK = "lock"
    MEMORY = "memory"
    STREAM = "stream"
    CASCADE = "cascade"
    DONE = "done"
    """The idle wait after the graph ends, which is no stall."""
    UNKNOWN = "unknown"


_ROLES = {
    Cause.LOCK: {OperationRole.ACQUIRE},
    Cause.MEMORY: MEMORY,
    Cause.DONE: {OperationRole.DONE},
}
_CAUSE_BY_PORT = {
    "ss": Cause.STREAM,
    "ms": Cause.STREAM,
    "scd": Cause.CASCADE,
    "mcd": Cause.CASCADE,
}


@dataclass(frozen=True, slots=True)
class Stall:
    pc: int
    """Where it is charged."""
    cause: Cause
    cause_pc: int | None
    cycles: int
    function: str
    """The one that holds the cause."""
    by_elimination: bool = False


class _Origin(NamedTuple):
    cause: Cause
    place: _Place | None = None
    by_elimination: bool = False


def causes_of(operation: Operation) -> set[Cause]:
    """What the operation can wait for."""
    by_port = {_CAUSE_BY_PORT[port] for port in operation.ports}
    return by_port | {cause for cause, roles in _ROLES.items() if operation.role in roles}


def traced_stalls(build: CoreBuild) -> list[Stall]:
    """In address order."""
    stalls = []
    for pc, count in sorted(each for each in build.counts.items() if each[1].stall_cycles):
        routine = build.code.routine_at(pc)
        if routine and pc in routine.index_of:
            cause, place, by_elimination = _origin(build, (routine, routine.index_of[pc]), count)
            cause_pc, function = (
                (_bundle(place).pc, place[0].name) if place else (None, routine.name)
            )
            stalls.append(Stall(pc, cause, cause_pc, count.stall_cycles, function, by_elimination))
    return stalls


def _origin(build: CoreBuild, charged: _Place, count: Count) -> _Origin:
    before = [[charged]]
    for _ in range(_PIPELINE_DEPTH):
        before.append(list(_ran_before(build, before[-1])))

    def holding(cause: Cause, *offsets: int | None) -> list[_Place]:
        """The bundles at these distances before the charged one that can wait for this."""
        places = (place for each in offsets if each is not None for place in before[each])
        return [place for place in dict.fromkeys(places) if _operations(place, cause)]

    instructions = build.code.instructions
    lock_offset = instructions.lock_stall_offset if instructions else None
    memory_offset = instructions.memory_stall_offset if instructions else None
    if places := holding(Cause.LOCK, lock_offset):
        return _Origin(Cause.LOCK, places[0])
    if places := holding(Cause.DONE, *_DONE_OFFSETS):
        return _Origin(Cause.DONE, places[0])
    if memory_offset and any("ss" in each.ports for each in _bundle(charged).operations):
        return _Origin(Cause.STREAM, charged)
    anywhere = range(len(before))
    suspects = {
        Cause.LOCK: [] if lock_offset else holding(Cause.LOCK, *anywhere),
        Cause.MEMORY: holding(Cause.MEMORY, *([memory_offset] if memory_offset else anywhere)),
        Cause.STREAM: holding(Cause.STREAM, *anywhere),
        Cause.CASCADE: holding(Cause.CASCADE, *anywhere),
    }
    accesses = max(
        (len(_operations(each, Cause.MEMORY)) for each in suspects[Cause.MEMORY]), default=0
    )
    conflict = accesses * count.executions
    if memory_offset and accesses:
        waiting = suspects[Cause.CASCADE] or any(map(_writes_stream, suspects[Cause.STREAM]))
        if not waiting or count.stall_cycles <= conflict:
            return _Origin(Cause.MEMORY, suspects[Cause.MEMORY][0])
    if count.stall_cycles > LONGEST_CONFLICT * conflict:
        del suspects[Cause.MEMORY]
    return _only_one(suspects)


def _only_one(suspects: dict[Cause, list[_Place]]) -> _Origin:
    """The cause if no other has a suspect, and its bundle if it has just one."""
    possible = [(cause, places) for cause, places in suspects.items() if places]
    if len(possible) != 1:
        return _Origin(Cause.UNKNOWN)
    cause, places = possible[0]
    return _Origin(cause, places[0] if len(places) == 1 else None, by_elimination=True)


def _ran_before(build: CoreBuild, places: list[_Place]) -> Iterator[_Place]:
    """The bundles that ran just before any of these, those that ran most often first."""
    seen = set()
    for place in places:
        runs = [
            (build.counts.get(_bundle(each).pc, NOT_RUN), each) for each in _before(build, place)
        ]
        for count, each in sorted(runs, key=lambda run: -run[0].executions):
            if count.executions and _bundle(each).pc not in seen:
                seen.add(_bundle(each).pc)
                yield each


def _before(build: CoreBuild, place: _Place) -> Iterator[_Place]:
    routine, index = place
    flow = routine.flow
    for earlier in flow.predecessors.get(index, ()):
        call = flow.transfers.get(earlier)
        if call is None or call.operation.role is not OperationRole.CALL:
            yield routine, earlier
        elif callee := build.code.callee(call.target):
            for last, transfer in callee.flow.transfers.items():
                if transfer.operation.role is OperationRole.RETURN and last < len(callee.bundles):
                    yield callee, last
    if index == 0:
        for caller in build.code.routines:
            for call in caller.flow.calls:
                if call.target == routine.pc and call.last < len(caller.bundles):
                    yield caller, call.last


def _bundle(place: _Place) -> Bundle:
    return place[0].bundles[place[1]]


def _operations(place: _Place, cause: Cause) -> list[Operation]:
    return [each for each in _bundle(place).operations if cause in causes_of(each)]


def _writes_stream(place: _Place) -> bool:
    return any("ms" in operation.ports for operation in _bundle(place).operations)
