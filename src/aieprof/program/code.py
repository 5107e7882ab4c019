"""`Code`: a core's functions, bundle by bundle."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from aieprof.arch.generations import Generation
from aieprof.program.operations import Operation, Role, operations_in

_RUNTIME = frozenset({"main_init", "cxa_finalize", "fini", "start"})
_MAIN_PREFIXES = ("core_", "main_core_")


class Bundle(NamedTuple):
    """One VLIW instruction. It issues in one cycle."""

    pc: int
    encoding: bytes
    """In memory order."""
    assembly: str = ""
    """Empty if only the ELF is known."""

    @property
    def next_pc(self) -> int:
        return self.pc + len(self.encoding)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return operations_in(self.assembly)

    def has(self, *roles: Role) -> bool:
        return any(operation.role in roles for operation in self.operations)


class Count(NamedTuple):
    """What the simulator measured at one bundle."""

    executions: int = 0
    cycles: int = 0

    @property
    def stall_cycles(self) -> int:
        return max(self.cycles - self.executions, 0)


@dataclass(frozen=True)
class Routine:
    """One function's machine code."""

    name: str
    bundles: tuple[Bundle, ...]
    """In address order, and never empty."""
    marked_loops: tuple[tuple[int, int], ...] = ()
    """The first and last bundle of each hardware loop that symbols or a listing's marks give."""

    @property
    def pc(self) -> int:
        return self.bundles[0].pc

    @property
    def has_assembly(self) -> bool:
        return bool(self.bundles[0].assembly)

    @property
    def is_main(self) -> bool:
        """Whether it is the generated function that takes locks and calls the kernels."""
        if self.name.startswith(_MAIN_PREFIXES):
            return self.name.replace("_", "").rpartition("core")[2].isdigit()
        return self.name == "main"

    @property
    def is_runtime(self) -> bool:
        return is_runtime(self.name)

    @cached_property
    def index_of(self) -> dict[int, int]:
        """Each bundle's position, by its address."""
        return {bundle.pc: index for index, bundle in enumerate(self.bundles)}


@dataclass(frozen=True, slots=True)
class DataSymbol:
    address: int
    size: int
    name: str


@dataclass(frozen=True)
class Code:
    generation: Generation | None
    routines: tuple[Routine, ...]
    """In address order."""
    linked: bool = True
    """False for an object file, in which every function starts at address 0."""

    @property
    def main(self) -> Routine | None:
        return next((routine for routine in self.routines if routine.is_main), None)

    def named(self, name: str) -> Routine | None:
        return next((routine for routine in self.routines if routine.name == name), None)

    def routine_at(self, pc: int) -> Routine | None:
        index = bisect_right(self.routines, pc, key=lambda routine: routine.pc) - 1
        if self.linked and index >= 0 and pc < self.routines[index].bundles[-1].next_pc:
            return self.routines[index]
        return None

    def callee(self, target: int | str | None) -> Routine | None:
        """The function that starts at this address, or that has this name."""
        if isinstance(target, str):
            return self.named(target)
        routine = None if target is None else self.routine_at(target)
        return routine if routine and routine.pc == target else None


def is_runtime(name: str) -> bool:
    """Whether the function is the start-up or exit code that runs around `main`."""
    return name.startswith("_") and name.lstrip("_") in _RUNTIME
