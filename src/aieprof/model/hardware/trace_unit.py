"""What a trace unit records between its start and stop events."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from aieprof.model.hardware.spans import Spans
from aieprof.profile.event_runs import EventRuns

_CYCLES_PER_REPEAT = 1023


class Launch(NamedTuple):
    """From one Start frame to its Stop frame."""

    start: int
    timer: int
    mode: int
    packet_type: int
    packet_id: int
    pieces: tuple[EventRuns, ...] = ()
    stop: int | None = None
    frames: int = 0
    """Roughly how many the pieces take: one for each run, and more for a long one."""


class TraceState(NamedTuple):
    """A trace unit between two cycles."""

    launches: tuple[Launch, ...] = ()
    start_is_spent: bool = False
    """The start event was high in the last cycle, so it must fall before it starts another launch.

    XRT starts units on levels such as TRUE and stops them for good with one pulse.
    """

    @property
    def running(self) -> bool:
        return bool(self.launches) and self.launches[-1].stop is None


class TraceInputs(NamedTuple):
    begin: Spans
    halt: Spans
    slots: Sequence[Spans]
    launch_at: Callable[[int], Launch]


def advanced(state: TraceState, inputs: TraceInputs, start: int, end: int) -> TraceState:
    """The state after the cycles in `[start, end)`."""
    rises, _ = inputs.begin.edges(start, was_high=state.start_is_spent)
    rises, halt = rises.within(start, end), inputs.halt.within(start, end)
    launches = list(state.launches)
    current = launches.pop() if state.running else None
    cycle = start
    while True:
        if current is None:
            if (rise := rises.first_from(cycle)) is None:
                break
            current, cycle = inputs.launch_at(rise), rise
        stop = halt.first_from(max(cycle, current.start + 1))
        slots = [slot.within(cycle, end if stop is None else stop) for slot in inputs.slots]
        piece = EventRuns.from_spans([(slot.starts, slot.ends) for slot in slots])
        frames = current.frames + len(piece) + int(piece.count.sum()) // _CYCLES_PER_REPEAT
        launches.append(current._replace(pieces=(*current.pieces, piece), stop=stop, frames=frames))
        if stop is None:
            break
        current, cycle = None, stop + 1
    return TraceState(tuple(launches), inputs.begin.is_high(end - 1))
