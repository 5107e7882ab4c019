"""The order in which a core takes buffers, calls kernels and gives buffers back."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from aieprof.arch.generations import Tile


class Verb(StrEnum):
    ACQUIRE = "acquire"
    CALL = "call"
    RELEASE = "release"


@dataclass(frozen=True, slots=True)
class Step:
    verb: Verb
    name: str
    """The kernel that is called, or the connection of which one buffer is taken or given."""


@dataclass(frozen=True, slots=True)
class InlineLoop:
    """A loop in the core's own code that calls no kernel, such as one that clears a tile."""

    before_step: int
    trips: int | None
    """Of its innermost body. None if only the running program knows."""


@dataclass(frozen=True, slots=True)
class LoopCall:
    """One call of a core's loop, and what the core does between the call before and this one."""

    kernel: str
    acquires: tuple[str, ...]
    """The connections that the core may wait for before this call, in order."""
    inline_loops: tuple[InlineLoop, ...]


@dataclass(frozen=True)
class CoreLoop:
    """The shortest stretch after which a core's code repeats, with its inner loops unrolled.

    It releases as much as it acquires. For a GEMM it is one output tile.
    """

    steps: tuple[Step, ...]
    tile: Tile | None = None
    iterations: int = 1
    """The output objects that it makes. Above 1 where an input is held over several of them."""
    trips: int | None = None
    """How often the counted loops around it run it. None if only an endless loop does."""
    inline_loops: tuple[InlineLoop, ...] = ()
    kept: tuple[str, ...] = ()
    """Of a sliding window: its connection, once for each object that is held all the time."""

    def names(self, verb: Verb) -> list[str]:
        return [step.name for step in self.steps if step.verb is verb]

    @cached_property
    def calls(self) -> tuple[LoopCall, ...]:
        """Its calls in order. What follows the last one comes before the first."""
        places = [index for index, step in enumerate(self.steps) if step.verb is Verb.CALL]
        inline: dict[int, list[InlineLoop]] = {}
        for loop in self.inline_loops:
            inline.setdefault(loop.before_step % len(self.steps), []).append(loop)
        calls = []
        for number, place in enumerate(places):
            previous = places[number - 1] if number else places[-1] - len(self.steps)
            indices = [index % len(self.steps) for index in range(previous + 1, place + 1)]
            steps = [self.steps[index] for index in indices]
            acquires = dict.fromkeys(step.name for step in steps if step.verb is Verb.ACQUIRE)
            loops = [loop for index in indices for loop in inline.get(index, ())]
            calls.append(LoopCall(self.steps[place].name, tuple(acquires), tuple(loops)))
        return tuple(calls)
