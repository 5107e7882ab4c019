"""Divides a latency among the stages of a path, so that their cycles add up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from aieprof.arch.generations import Tile

_HANDOVER_CYCLES = 100
"""A shorter gap between stages is their own latency: locks, a DMA's start and the switches."""


class StepKind(StrEnum):
    KERNEL = "kernel"
    TRANSFER = "transfer"
    WAIT = "wait"
    START_UP = "start-up"


@dataclass(frozen=True, slots=True)
class PathStep:
    """One part of the critical path."""

    name: str
    kind: StepKind
    cycles: int
    tile: Tile | None = None
    function: str | None = None
    """A kernel's."""
    port: str | None = None
    """The graph's port that a transfer passes through, or that a wait is for."""


@dataclass(frozen=True, slots=True)
class Stage:
    """A core or a transfer that was busy for `busy` cycles, and was done at `end`."""

    parts: tuple[PathStep, ...]
    """What it is shown as. Their `cycles` are only proportions."""
    busy: int
    end: int
    wait: PathStep
    """What time before it is shown as, if no stage of the path was busy then."""


def waiting(name: str, port: str | None = None) -> PathStep:
    """A step of waiting, whose cycles `divide` fills in."""
    return PathStep(name, StepKind.WAIT, 0, port=port)


UNPLACED = waiting("main and waits")
"""Time that a function profile shows to have passed, but not where."""


def divide(stages: Sequence[Stage], start: int, end: int) -> list[PathStep]:
    """The steps from `start` to `end`, in the order of `stages`.

    Each stage is taken to be busy just before its end. Where stages overlap, the time goes to
    the busiest, since the others keep pace with it.
    """
    spans = [(max(min(s.end, end) - s.busy, start), min(s.end, end)) for s in stages]
    edges = sorted({start, end, *(edge for span in spans for edge in span if edge >= start)})
    own = [0] * len(stages)
    gaps = [0] * (len(stages) + 1)
    for left, right in pairwise(edges):
        busy = [i for i, (first, last) in enumerate(spans) if first <= left and right <= last]
        if busy:
            own[max(busy, key=lambda i: stages[i].busy)] += right - left
        else:
            later = (i for i, (first, _) in enumerate(spans) if first >= right)
            gaps[next(later, len(stages))] += right - left
    _fill_gaps(stages, own, gaps)
    steps = []
    for stage, cycles, gap in zip(stages, own, gaps, strict=False):
        steps += [replace(stage.wait, cycles=gap), *_shared_out(stage.parts, cycles)]
    steps.append(replace(UNPLACED, cycles=gaps[-1]))
    return [step for step in steps if step.cycles or step.kind is StepKind.KERNEL]


def _fill_gaps(stages: Sequence[Stage], own: list[int], gaps: list[int]) -> None:
    """Move to the stages what they explain of the gaps."""
    for index in range(len(gaps)):
        # A stage that a busier one held back did the rest of its work earlier.
        for earlier in reversed(range(index)):
            if stages[earlier].parts[0].kind is StepKind.KERNEL and index < len(stages):
                hidden = min(max(stages[earlier].busy - own[earlier], 0), gaps[index])
                own[earlier] += hidden
                gaps[index] -= hidden
        if stages and gaps[index] <= _HANDOVER_CYCLES:
            after_transfer = index > 0 and stages[index - 1].parts[0].kind is StepKind.TRANSFER
            own[index - 1 if after_transfer or index == len(stages) else index] += gaps[index]
            gaps[index] = 0


def _shared_out(parts: Sequence[PathStep], cycles: int) -> list[PathStep]:
    total = sum(part.cycles for part in parts) or 1
    shares = [cycles * part.cycles // total for part in parts]
    shares[-1] += cycles - sum(shares)
    return [replace(part, cycles=share) for part, share in zip(parts, shares, strict=True)]
