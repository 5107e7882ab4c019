"""`Code`: a core's functions, bundle by bundle."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from aieprof.arch.generations import Generation
from aieprof.arch.vliw import INSTRUCTION_SETS, InstructionSet
from aieprof.program.flow import BoundWrite, ControlFlow, flow_of
from aieprof.program.operations import Operation, OperationRole, operations_in, roles_in
from aieprof.program.runtime import is_runtime

_MAIN = re.compile(r"main|(\w+_)?core_\d+_\d+")
_SOFT_FLOAT = re.compile(
    r"f(16|32|64)_\w+|u?i(32|64)_to_f\d+|softfloat_\w+|float(32|64)_\w+"
    r"|__[a-z]+[sd]f([23]|[sd]i)?"
)
_LIBRARY = re.compile(r"llvm_\w+|__\w+|me_primitive::.+|mem(cpy|set|move)|v?[fs]?n?printf")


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

    def has(self, *roles: OperationRole) -> bool:
        return not roles_in(self.assembly).isdisjoint(roles)


class Count(NamedTuple):
    """What the simulator measured at one bundle."""

    executions: int = 0
    cycles: int = 0

    @property
    def stall_cycles(self) -> int:
        return max(self.cycles - self.executions, 0)


NOT_RUN = Count()


@dataclass(frozen=True)
class Routine:
    """One function's machine code."""

    name: str
    bundles: tuple[Bundle, ...]
    """In address order, and never empty."""
    marked_loops: tuple[tuple[int, int], ...] = ()
    """The first and last bundle of each hardware loop that symbols or a listing's marks give."""
    jump_targets: frozenset[int] = frozenset()
    """By an ELF's labels, which are all that shows a branch where there is no assembly."""
    bound_writes: tuple[BoundWrite, ...] = ()
    float_helpers: tuple[str, ...] = ()
    """The software floating point that it calls. These two are by the bits of an ELF's bundles."""

    def __hash__(self) -> int:
        return hash((self.name, self.bundles[0], self.bundles[-1], len(self.bundles)))

    @property
    def pc(self) -> int:
        return self.bundles[0].pc

    @property
    def has_assembly(self) -> bool:
        return bool(self.bundles[0].assembly)

    @property
    def is_main(self) -> bool:
        """Whether it is the generated function that takes locks and calls the kernels."""
        return _MAIN.fullmatch(self.name) is not None

    @property
    def is_mlir_aie_main(self) -> bool:
        return self.is_main and self.name != "main"

    @property
    def is_users(self) -> bool:
        """Whether it is a kernel, or a function of a kernel's own."""
        library = _LIBRARY.fullmatch(self.name) or emulates_float(self.name)
        return not (self.is_main or self.is_runtime or library)

    @property
    def is_runtime(self) -> bool:
        return is_runtime(self.name)

    @cached_property
    def flow(self) -> ControlFlow:
        return flow_of(self)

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
    def instructions(self) -> InstructionSet | None:
        return INSTRUCTION_SETS.get(self.generation) if self.generation else None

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


def emulates_float(name: str) -> bool:
    """Whether the function does floating point in software, as SoftFloat and compiler-rt do."""
    return _SOFT_FLOAT.fullmatch(name) is not None
