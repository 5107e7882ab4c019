"""What a simulator reports beyond events: function and instruction totals, and port data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aieprof.arch.generations import Tile
from aieprof.design.structure import Direction


@dataclass(frozen=True, slots=True)
class CallCycles:
    """A function's cycles in all, and in its shortest and longest call."""

    total: int
    min: int | None
    max: int | None


@dataclass(frozen=True, slots=True)
class FunctionTotals:
    name: str
    pc: int | None
    calls: int
    own: CallCycles
    inclusive: CallCycles
    last_pc: int | None = None
    """The address of its last byte."""


@dataclass(frozen=True, slots=True)
class InstructionTotals:
    pc: int
    function: str
    assembly: str
    executions: int
    cycles: int
    code: bytes = b""
    """The bundle's bytes, in memory order."""

    @property
    def stall_cycles(self) -> int:
        # The report's own "Wait states" column is misplaced or too small in some releases.
        return max(self.cycles - self.executions, 0)


@dataclass(frozen=True, slots=True)
class CoreTotals:
    """One core's function and instruction profile."""

    tile: Tile
    cycles: int | None
    """The simulator's report cycle count."""
    instructions: int | None
    program_bytes: int | None
    functions: tuple[FunctionTotals, ...] = ()
    by_instruction: tuple[InstructionTotals, ...] = ()
    """The instructions that ran, with each function's in address order."""
    pass_index: int = 0
    unexecuted: tuple[InstructionTotals, ...] = ()
    """The instructions that never ran, where the reader was asked for them."""


@dataclass(frozen=True, eq=False)
class PortTransfers:
    """The time-stamped beats of one port.

    Times stay in picoseconds, since a port runs on the PL's clock and not on the array's.
    """

    name: str
    direction: Direction | None
    time_ps: NDArray[np.int64]
    elements: NDArray[np.int32]
    """Values in each beat."""
    last: NDArray[np.bool_]
    """Whether each beat ends a frame (TLAST)."""
    element_bytes: float | None = None
    """Bytes per value. A complex sample is two values."""
    stated_mb_per_s: float | None = None
    """The throughput that the simulator printed."""
    pass_index: int = 0
    tile: Tile | None = None
    stamped: bool = True
    """False if only the printed throughput is known, so that the empty arrays say nothing."""
