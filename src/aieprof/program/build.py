"""`CoreBuild`: all that the given files say about one core."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from aieprof.arch.generations import Tile
from aieprof.program.code import Code, Count, DataSymbol
from aieprof.program.flow import LoopKind
from aieprof.program.lines import DebugInfo, DebugReader, SourceLine


@dataclass(frozen=True, slots=True)
class Schedule:
    """How the compiler scheduled one loop, by its log."""

    kind: LoopKind
    line: SourceLine
    ii: int
    """The initiation interval: cycles from the start of one trip to the next."""
    critical_cycle: int | None
    """The longest chain of dependences from one trip to the next."""
    resource_bound: int | None
    folded: int | None
    """The trips that pipelining moved into the prologue and epilogue."""
    number: int
    """The compiler's number for the loop, which grows with what precedes it in its function."""


@dataclass(frozen=True, eq=False)
class CoreBuild:
    tile: Tile | None
    """None if no file tells, as for an object file."""
    code: Code
    read_debug: DebugReader | None = None
    """None without an ELF that has a line table."""
    data: tuple[DataSymbol, ...] = ()
    schedules: tuple[Schedule, ...] | None = None
    """None without a log."""
    counts: Mapping[int, Count] = field(default_factory=dict)
    """By address. Empty without an instruction profile."""
    total_cycles: int | None = None
    """The simulation's length, which includes a wait that was still open at its end."""
    kernels: Mapping[str, int] = field(default_factory=dict)
    """The functions that the design runs on it, with their calls in one graph iteration."""
    lock_buffers: Mapping[int, str] = field(default_factory=dict)
    """The buffer that each lock number guards."""
    traced: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    """From an event-PC trace: for each event, its cycles by address."""

    @property
    def debug(self) -> DebugInfo | None:
        return self.read_debug() if self.read_debug else None
