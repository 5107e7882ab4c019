"""`State`: what is known at one point of the walk, over all the paths that lead there."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

ADDRESS_MASK = (1 << 20) - 1
STACK = range(0xD0000, 0xF0000)
"""Addresses that no generation uses for data. The walk puts the stack in the middle of them."""

_Key = TypeVar("_Key")


class Span(NamedTuple):
    """Cycles on the shortest and the longest path."""

    low: int = 0
    high: int = 0

    def plus(self, other: "Span", times: int = 1) -> "Span":
        return Span(self.low + other.low * times, self.high + other.high * times)

    def since(self, earlier: "Span") -> "Span":
        return self.plus(earlier, -1)

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.low, other.low), max(self.high, other.high))


@dataclass(slots=True)
class State:
    """A register or a word of the stack that is absent holds an unknown value."""

    registers: dict[str, int] = field(default_factory=lambda: {"sp": STACK[len(STACK) // 2]})
    spills: dict[int, int] = field(default_factory=dict)
    """Words stored at an offset from `sp`."""
    variables: dict[int, int] = field(default_factory=dict)
    """Words stored to the stack through a pointer. A store through an unknown one may hit them."""
    arriving: list[tuple[int, str, int | None]] = field(default_factory=list)
    """Results still in the pipeline, with the bundles until each arrives. Nothing waits for one."""
    cycles: Span = field(default_factory=Span)
    unbounded: str | None = None
    """Why `cycles` is no total."""
    at_marker: Span | None = None
    """`cycles` at the last `event0()`."""
    marked: Span | None = None
    """The cycles from there to `event1()`."""

    def copy(self) -> "State":
        return replace(
            self,
            registers=dict(self.registers),
            spills=dict(self.spills),
            variables=dict(self.variables),
            arriving=list(self.arriving),
        )

    def restarted(self) -> "State":
        """A copy with the same values, and no cycles."""
        return replace(self.copy(), cycles=Span(), unbounded=None, at_marker=None, marked=None)

    def write(self, register: str, value: int | None) -> None:
        if value is None:
            self.registers.pop(register, None)
        else:
            self.registers[register] = value

    def advance(self) -> None:
        """Let the results arrive that are due after this bundle."""
        waiting = []
        for left, register, value in self.arriving:
            if left > 1:
                waiting.append((left - 1, register, value))
            else:
                self.write(register, value)
        self.arriving = waiting

    def knows_the_same(self, other: "State") -> bool:
        mine = (self.registers, self.spills, self.variables)
        theirs = (other.registers, other.spills, other.variables)
        return mine == theirs and set(self.arriving) == set(other.arriving)

    def joined(self, other: "State | None") -> "State":
        """What holds on both paths."""
        if other is None:
            return self
        common = [each for each in self.arriving if each in other.arriving]
        differing = {each[:2] for each in (*self.arriving, *other.arriving) if each not in common}
        return State(
            _agreed(self.registers, other.registers),
            _agreed(self.spills, other.spills),
            _agreed(self.variables, other.variables),
            [*common, *((left, register, None) for left, register in sorted(differing))],
            self.cycles.joined(other.cycles),
            self.unbounded or other.unbounded,
            self.at_marker if self.at_marker == other.at_marker else None,
            self.marked.joined(other.marked) if self.marked and other.marked else None,
        )


def _agreed(one: dict[_Key, int], other: dict[_Key, int]) -> dict[_Key, int]:
    return dict(one.items() & other.items())
