"""The rows of an annotation. What the files cannot tell is None."""

from collections.abc import Mapping
from dataclasses import dataclass

from aieprof.analysis.conclusions import Finding
from aieprof.analysis.kernels.slots import SlotUse
from aieprof.analysis.kernels.stalls import Cause
from aieprof.arch.generations import Tile
from aieprof.program.flow import LoopKind
from aieprof.program.lines import SourceLine

CLEARLY_ABOVE = 1.25
"""The ratio from which an II is more than its bound, or one bound more than another."""


class _InSource:
    """The source line under the names that JSON gives it."""

    __slots__ = ()
    line: SourceLine | None

    @property
    def source_file(self) -> str | None:
        return self.line.file if self.line else None

    @property
    def source_line(self) -> int | None:
        return self.line.number if self.line else None


@dataclass(frozen=True, slots=True)
class KernelRow:
    """A function, a kernel that was inlined into `main`, or the rest of `main`."""

    tile: Tile | None
    function: str
    pc: int
    bundles: int
    users: bool
    """False for `main`, and for the libraries' functions."""
    inlined: bool
    calls: int | None
    cycles: int | None
    """Of all calls, with its stalls, and without the functions that it calls."""
    callee_cycles: int | None
    stall_cycles: int | None
    multiplies: int | None
    """Vector multiplies issued in all calls."""
    traced_cycles: Mapping[str, int]
    """By event, from an event-PC trace."""

    @property
    def cycles_a_call(self) -> float | None:
        if not self.calls or self.cycles is None:
            return None
        return (self.cycles + (self.callee_cycles or 0)) / self.calls


@dataclass(frozen=True, slots=True)
class LoopRow(_InSource):
    tile: Tile | None
    function: str | None
    """None for a loop that only a log tells of."""
    kind: LoopKind
    start_pc: int | None = None
    end_pc: int | None = None
    """The address of its last bundle."""
    nesting: int | None = None
    """1 for an outermost loop of the linked function."""
    leaf: bool | None = True
    """Whether it has no loop inside it."""
    straight: bool = True
    """Whether its body has no branch and no call, so that each trip runs the same bundles."""
    body_bundles: int | None = None
    line: SourceLine | None = None
    """Its `for` or `while`."""
    body_lines: tuple[SourceLine, ...] = ()
    """The user's lines in its body, the most frequent first."""
    scheduled_ii: int | None = None
    resource_bound: int | None = None
    critical_cycle: int | None = None
    critical_cycle_max: int | None = None
    """Above `critical_cycle` if the log has two entries that fit the loop."""
    folded_iterations: int | None = None
    per_trip: SlotUse | None = None
    prologue_bundles: int | None = None
    epilogue_bundles: int | None = None
    trips_per_entry: float | None = None
    """Executions of the body each time that the loop is started, measured or static."""
    entries_per_call: float | None = None
    trips_per_call: float | None = None
    """These two are static."""
    entries: int | None = None
    trips: int | None = None
    cycles: int | None = None
    """Of all trips, without the functions that it calls."""
    callee_cycles: int | None = None
    stall_cycles: int | None = None
    traced_cycles: Mapping[str, int] | None = None

    @property
    def cycles_per_trip(self) -> float | None:
        return self.cycles / self.trips if self.trips and self.cycles is not None else None

    @property
    def source_trips_per_entry(self) -> float | None:
        if self.trips_per_entry is None or self.folded_iterations is None:
            return None
        return self.trips_per_entry + self.folded_iterations

    @property
    def multiplies_per_cycle(self) -> float | None:
        cycles = self.cycles_per_trip or self.scheduled_ii
        return self.per_trip.vector_multiplies / cycles if self.per_trip and cycles else None

    @property
    def fill_cycles(self) -> int | None:
        """What the prologue and epilogue cost at each entry, beyond the trips that they do."""
        ii, folded = self.scheduled_ii, self.folded_iterations
        if ii is None or folded is None or self.prologue_bundles is None:
            return None
        ends = self.prologue_bundles + (self.epilogue_bundles or 0)
        return max(ends - folded * ii, 0) if folded else 0

    @property
    def limit(self) -> str | None:
        """What sets its cycles a trip: `stalls`, `branches`, `dependence`, a slot, or `schedule`.

        The last means that it is slower than its known bounds.
        """
        if self.scheduled_ii is None:
            return None
        if self.cycles and 2 * (self.stall_cycles or 0) >= self.cycles:
            return "stalls"
        if not self.straight:
            return "branches"
        slots = self.per_trip.cycles_by_slot if self.per_trip else {}
        busiest = sorted(slots.items(), key=lambda slot: -slot[1])[:1]
        # Breaking a dependence wins little where the slots are full too. In this order, one more
        # file can only name the resource, and never changes the answer.
        bounds = (*busiest, ("resources", self.resource_bound), ("dependence", self.critical_cycle))
        for name, bound in bounds:
            if bound and bound * CLEARLY_ABOVE > self.scheduled_ii:
                return name
        return "schedule" if self.critical_cycle else None

    @property
    def place(self) -> str:
        """For a sentence: `line 8 of fir.cc`."""
        if self.line:
            return f"line {self.line.number} of {self.line.file}"
        return f"address {self.start_pc}"


@dataclass(frozen=True, slots=True)
class StallRow(_InSource):
    tile: Tile | None
    function: str
    pc: int
    """Where it is charged."""
    cause: Cause
    cause_pc: int | None
    cycles: int
    assembly: str | None = None
    """Of the operations that caused it."""
    line: SourceLine | None = None
    buffers: tuple[str, ...] = ()
    """Those that the cause uses in the first iteration. The stack is `stack`."""


@dataclass(frozen=True, slots=True)
class LineRow(_InSource):
    tile: Tile | None
    function: str
    line: SourceLine
    bundles: int
    """Those in which it has a part."""
    cycles: float | None
    """Of all calls. A bundle's cycles are shared equally among its lines."""
    stall_cycles: float | None
    static_cycles: float | None
    """Of one call without stalls, if the line is reached."""


@dataclass(frozen=True, slots=True)
class BundleRow:
    pc: int
    assembly: str
    lines: tuple[SourceLine, ...]
    executions: int | None
    cycles: int | None


@dataclass(frozen=True, slots=True)
class EstimateRow:
    """One call without stalls, over its paths, with the functions that it calls."""

    tile: Tile | None
    function: str
    min_cycles: int | None
    max_cycles: int | None
    marked_min_cycles: int | None = None
    marked_max_cycles: int | None = None
    """From `event0()` to `event1()`."""
    reason: str | None = None
    """Why there is no total."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FindingRow(Finding):
    """Its gain is a fraction of the function's cycles."""

    tile: Tile | None
    function: str | None
    start_pc: int | None = None
    """Of the loop that it is about."""
