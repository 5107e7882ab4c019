"""What a mean call of each kernel takes, and what its core does between calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Access
from aieprof.model.constants import ACQUIRE_CYCLES, CALL_CYCLES, RELEASE_CYCLES

LOCK_CYCLES = ACQUIRE_CYCLES + RELEASE_CYCLES
MOST_CALL_OVERHEAD = 250
"""Cycles of work between two marked calls. More is other code: real captures show 20 to 120."""
WAIT_KEYS = {
    Access.BUFFER: "lock_stall",
    Access.STREAM: "stream_stall",
    Access.CASCADE: "cascade_stall",
}


@dataclass(frozen=True, slots=True)
class CallTime:
    """The cycles of a mean call, with those of the functions that it calls."""

    origin: str
    """As `Observation.origin`."""
    cycles: float
    """From its start to its end."""
    work: float | None
    """Without stalls. None if it can wait in a way that was not measured."""
    memory: float | None = None
    """Memory stalls."""

    @property
    def busy(self) -> float:
        """The cycles for which it needs its core, as far as its waits are known."""
        return self.cycles if self.work is None else self.work + (self.memory or 0)


@dataclass(frozen=True, slots=True)
class CoreCalls:
    """The steady calls of one core."""

    kernels: Mapping[str, CallTime] = field(default_factory=dict)
    """By the design's name, for the kernels that the data tells apart."""
    function: str | None = None
    """The symbol that takes most of the core's time, if it has a name."""
    typical: CallTime | None = None
    """Over the calls of all its kernels."""
    between: float | None = None
    """The cycles from one call to the next in which the core does not wait."""
    marked: bool = False
    """True if its calls are regions between `event0()` and `event1()`."""

    def completed_by(self, other: "CoreCalls") -> "CoreCalls":
        """These calls, with what they lack taken from a less trusted source."""
        timed = {name: time for name, time in self.kernels.items() if time.work is not None}
        timing = other if self.between is None and other.between is not None else self
        return replace(
            timing,
            kernels={**self.kernels, **other.kernels, **timed},
            function=self.function or other.function,
            marked=self.marked,
        )


def inner_waits(flow: Dataflow, kernel: str) -> set[str]:
    """The keys of the stalls that can hold a kernel up inside a call.

    The compiler's `main` takes the locks of synchronous buffers, and an MLIR core's loop all.
    """
    in_loop = flow.kernels[kernel].tile in flow.core_loops
    points = (end.point for end in flow.ends(kernel))
    return {
        WAIT_KEYS[point.access]
        for point in points
        if point.access is not Access.BUFFER or (point.asynchronous and not in_loop)
    }


def main_cycles(flow: Dataflow, kernel: str) -> int:
    """About what the compiler's `main` adds to a call, if no lock makes it wait."""
    points = (end.point for end in flow.ends(kernel))
    locks = sum(point.access is Access.BUFFER and not point.asynchronous for point in points)
    return CALL_CYCLES + locks * LOCK_CYCLES
