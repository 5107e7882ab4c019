"""Traces each stall in an instruction profile back to the bundle that caused it.

The simulator charges a stall to the bundle that was issuing when the pipeline stopped, which is
a fixed number of bundles after the cause.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from aieprof.program.build import CoreBuild
from aieprof.program.code import Bundle, Count, Routine
from aieprof.program.operations import MEMORY, Role

_DONE_OFFSETS = range(1, 5)
_PIPELINE_DEPTH = 8

_Place = tuple[Routine, int]


class Cause(StrEnum):
    LOCK = "lock"
    MEMORY = "memory"
    STREAM = "stream"
    CASCADE = "cascade"
    DONE = "done"
    """The idle wait after the graph ends, which is no stall."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Stall:
    pc: int
    """Where it is charged."""
    cause: Cause
    cause_pc: int | None
    cycles: int
    function: str
    """The one that holds the cause."""


def traced_stalls(build: CoreBuild) -> list[Stall]:
    """In address order."""
    stalls = []
    for pc, count in sorted(each for each in build.counts.items() if each[1].stall_cycles):
        routine = build.code.routine_at(pc)
        if routine and pc in routine.index_of:
            cause, place = _cause(build, (routine, routine.index_of[pc]), count)
            cause_pc, function = (
                (_bundle(place).pc, place[0].name) if place else (None, routine.name)
            )
            stalls.append(Stall(pc, cause, cause_pc, count.stall_cycles, function))
    return stalls


def _cause(build: CoreBuild, charged: _Place, count: Count) -> tuple[Cause, _Place | None]:
    before = [[charged]]
    for _ in range(_PIPELINE_DEPTH):
        before.append(list(_ran_before(build, before[-1])))

    def holding(offset: int | None, *roles: Role) -> _Place | None:
        places = [] if offset is None else before[offset]
        return next((place for place in places if _bundle(place).has(*roles)), None)

    instructions = build.code.instructions
    if instructions and (place := holding(instructions.lock_stall_offset, Role.ACQUIRE)):
        return Cause.LOCK, place
    if place := next(filter(None, (holding(each, Role.DONE) for each in _DONE_OFFSETS)), None):
        return Cause.DONE, place
    if instructions is None or instructions.memory_stall_offset is None:
        return Cause.UNKNOWN, None
    if "ss" in _ports(charged):
        return Cause.STREAM, charged
    if place := holding(instructions.memory_stall_offset, *MEMORY):
        # Where a wait to write a stream or to use the cascade is charged is not known, so near
        # one only what a bank conflict can cost counts as memory.
        near_port = any(_ports(each) - {"ss"} for places in before for each in places)
        accesses = sum(each.role in MEMORY for each in _bundle(place).operations)
        if not near_port or count.stall_cycles <= accesses * count.executions:
            return Cause.MEMORY, place
    return Cause.UNKNOWN, None


def _ran_before(build: CoreBuild, places: list[_Place]) -> Iterator[_Place]:
    """The bundles that ran just before any of these, those that ran most often first."""
    seen = set()
    for place in places:
        runs = [
            (build.counts.get(_bundle(each).pc, Count()), each) for each in _before(build, place)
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
        if call is None or call.operation.role is not Role.CALL:
            yield routine, earlier
        elif callee := build.code.callee(call.target):
            for last, transfer in callee.flow.transfers.items():
                if transfer.operation.role is Role.RETURN and last < len(callee.bundles):
                    yield callee, last
    if index == 0:
        for caller in build.code.routines:
            for call in caller.flow.calls:
                if call.target == routine.pc and call.last < len(caller.bundles):
                    yield caller, call.last


def _bundle(place: _Place) -> Bundle:
    return place[0].bundles[place[1]]


def _ports(place: _Place) -> set[str]:
    return {port for operation in _bundle(place).operations for port in operation.ports}
