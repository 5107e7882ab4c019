"""From the stuck cores of a run and the design's graph, who waits for whom.

A stall tells only the kind of wait. Which connection it is follows from the graph, from whether
the core was inside a call, and from how far each kernel had come.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from aieprof.analysis.steady.call_times import WAIT_KEYS
from aieprof.analysis.verdict.hang_state import HangState
from aieprof.arch.core_status import CoreStall, memory_at
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow, End
from aieprof.design.structure import Access

if TYPE_CHECKING:
    from aieprof.analysis.verdict.buffer_fill import Fill

SURE = 2.5
"""Nothing speaks clearly against a wait that is no more doubtful than this."""
IN_KERNEL_DEPTH = 2
"""The open calls of a core inside a kernel: `main` and the kernel."""

_MOST_STARTS = 64
"""Each costs a search of the graph, and the likeliest waits are tried first."""
_UNLIKELY = 3.0
"""The doubt that one contrary sign adds. It alone exceeds `SURE`."""
_LAST_RESORT = 100.0
"""The doubt of a wait that is chosen only if no other closes a cycle."""


@dataclass(frozen=True, eq=False, slots=True)
class KernelWait:
    end: End
    """Where the kernel waits: for room if it writes, else for data."""
    on: End
    """Where the kernel or port that it waits for would have to act."""
    tile: Tile
    on_tile: Tile | None
    """None for a port."""
    through: tuple[str, ...]
    """The connections and shared buffers from the one to the other."""
    doubt: float
    """Higher where the data speaks against it."""
    holds_data: bool
    """True if it is certain that data waits here. A graph that only ran dry has none."""


Waits = Mapping[Tile, Sequence[KernelWait]]
"""For each stuck core, the waits that it may be in."""


def find_cycle(by_tile: Waits) -> list[KernelWait]:
    """The least doubtful closed chain of waits, from the place that lacks room; or none."""
    waits = [wait for each in by_tile.values() for wait in each if wait.on_tile]
    # Some wait of a cycle is for room, or for a late reader, unless the graph has a loop.
    waits.sort(key=lambda wait: (not wait.holds_data, wait.on.writes, wait.doubt))
    cycles = filter(None, (_cycle_from(wait, by_tile) for wait in waits[:_MOST_STARTS]))
    cycle = min(cycles, key=lambda cycle: sum(wait.doubt for wait in cycle), default=[])
    first = next((index for index, wait in enumerate(cycle) if not wait.on.writes), 0)
    return [*cycle[first:], *cycle[:first]]


def _cycle_from(first: KernelWait, by_tile: Waits) -> list[KernelWait]:
    order = count()
    queue, reached = [(first.doubt, next(order), [first])], set()
    while queue:
        doubt, _, chain = heappop(queue)
        last = chain[-1]
        if last.on_tile == first.tile:
            if _may_follow(last, first):
                return chain
        elif last.on_tile and last.on not in reached:
            reached.add(last.on)
            visited = {wait.tile for wait in chain[1:]} | {last.on_tile}
            for wait in by_tile.get(last.on_tile, ()):
                if _may_follow(last, wait) and wait.on_tile not in visited:
                    heappush(queue, (doubt + wait.doubt, next(order), [*chain, wait]))
    return []


class WaitGraph:
    def __init__(
        self, flow: Dataflow, state: HangState, calls: Mapping[str, int], *, hung: bool
    ) -> None:
        self._flow, self._state, self._calls = flow, state, calls
        self._fills: dict[End, Fill] = {}
        tiles = {kernel.tile for kernel in flow.design.kernels}
        # In a run that is known to hang, a core that was not watched closely may be stuck too.
        suspects = state.stalls.keys() | (tiles - state.watched if hung else set())
        self.by_tile = {tile: list(self._waits(tile)) for tile in sorted(suspects & tiles)}

    def leaves_data(self) -> bool:
        """Whether a kernel had finished a whole iteration more than one that reads from it."""
        waits = (wait for each in self.by_tile.values() for wait in each)
        return any(w.end.writes and (self._lead(w.end, w.on) or 0) >= 1 for w in waits)

    def _waits(self, tile: Tile) -> Iterator[KernelWait]:
        stalls = self._state.stalls.get(tile, set())
        kinds = stalls & set(WAIT_KEYS.values())
        ends = [
            end
            for end in self._flow.ends_at(tile)
            if (not kinds or WAIT_KEYS[end.point.access] in kinds) and self._may_wait(tile, end)
        ]
        only_writes = bool(kinds) and all(end.writes for end in ends)
        for end in ends:
            own = (1 if stalls else 2) + self._doubt_of_place(tile, end)
            own += self._doubt_of_side(tile, end)
            for on, through in self._obstacles(end):
                kernel = self._flow.kernels.get(on.node)
                on_tile = kernel.tile if kernel else None
                doubt = own + self._doubt_of_progress(end, on) + self._doubt_of_port(on)
                # `main` calls the kernels of one core in an order in which their buffers are ready.
                if on_tile == tile and end.point.access is Access.BUFFER:
                    doubt += _LAST_RESORT
                ahead = self._lead(end, on)
                backlog = not on.writes and end.point.access is Access.BUFFER and (ahead or 0) > 0
                holds_data = only_writes or backlog
                yield KernelWait(end, on, tile, on_tile, through, doubt, holds_data)

    def _may_wait(self, tile: Tile, end: End) -> bool:
        """False if the stall is in the other direction, or the locks would let the core go on."""
        directions = {stall.writes for stall in self._stalls_at(tile, end)} or {None}
        return bool(directions & {None, end.writes}) and not self._fill(end).ready

    def _stalls_at(self, tile: Tile, end: End) -> list[CoreStall]:
        status = self._state.tiles.get(tile)
        stalls = status.core.stalls if status and status.core else ()
        return [each for each in stalls if f"{each.kind}_stall" == WAIT_KEYS[end.point.access]]

    def _fill(self, end: End) -> "Fill":
        from aieprof.analysis.verdict.buffer_fill import Fill, buffer_fill

        if end not in self._fills:
            kernel = self._flow.kernels.get(end.node)
            depth = self._state.depth.get(kernel.tile) if kernel else None
            in_call = None if depth is None else depth >= IN_KERNEL_DEPTH
            self._fills[end] = buffer_fill(end, self._state.tiles, in_call) if kernel else Fill()
        return self._fills[end]

    def _obstacles(self, end: End) -> list[tuple[End, tuple[str, ...]]]:
        """The peers that can hold an end up. A full sink does so whatever the others do."""
        peers = [peer for peer in self._peers(end) if self._fill(peer[0]).full is not False]
        near = [(on, through) for on, through in peers if on.connection is end.connection]
        return [peer for peer in near if self._fill(peer[0]).full] or peers

    def _peers(self, end: End) -> Iterator[tuple[End, tuple[str, ...]]]:
        """The kernels and ports beyond a connection.

        One stopped sink of a multicast stops the others, and so does one of a shared buffer.
        """
        queue: list[tuple[End, tuple[str, ...]]] = [(end, (end.connection.name,))]
        seen = {end.connection.name}
        for near, through in queue:
            for far in self._flow.ends_of(near.connection):
                if far is near:
                    continue
                if far.node not in self._flow.shared:
                    yield far, through
                    continue
                for onward in self._flow.ends(far.node):
                    if onward.connection.name not in seen:
                        seen.add(onward.connection.name)
                        queue.append((onward, (*through, far.node, onward.connection.name)))

    def _doubt_of_side(self, tile: Tile, end: End) -> float:
        """A lock stall names the memory that holds the lock, and so the buffer."""
        generation = self._flow.design.geometry.generation
        sides = filter(None, (stall.side for stall in self._stalls_at(tile, end)))
        memories = {memory_at(generation, tile, side) for side in sides}
        return _UNLIKELY if memories and end.point.memory not in (None, *memories) else 0

    def _doubt_of_port(self, on: End) -> float:
        port = self._flow.ports.get(on.node)
        drains = self._state.outputs_drain and port and port.data_file and not on.writes
        return _UNLIKELY if drains else 0

    def _doubt_of_place(self, tile: Tile, end: End) -> float:
        """`main` takes the locks of synchronous buffers. Every other wait is inside a call."""
        point, doubt = end.point, 0.0
        if (depth := self._state.depth.get(tile)) is not None:
            inside = point.asynchronous or point.access is not Access.BUFFER
            # A trace that began late has missed the call of `main`, so depth can be too low.
            in_call = depth >= IN_KERNEL_DEPTH
            if in_call != inside:
                doubt += _UNLIKELY if in_call else 1
        if end.writes and point.access is Access.BUFFER:
            # Its buffers began empty, and `main` takes those of the inputs first.
            done = self._calls.get(point.node)
            doubt += 0.25 if done is None or done >= (point.count or 1) else _UNLIKELY
        return doubt + (0.25 if end.writes and point.asynchronous else 0)

    def _doubt_of_progress(self, end: End, on: End) -> float:
        """No kernel waits for one that has already done what its next call needs."""
        lead = self._lead(end, on)
        if lead is None:
            return 0
        if end.point.asynchronous or on.point.asynchronous:
            return _UNLIKELY if lead <= -1 else 0
        step = Fraction(1, self._flow.firings(end.node))
        doubt = _UNLIKELY if lead + step <= 0 else 0
        if not on.writes and end.point.access is Access.BUFFER and lead <= 0:
            doubt += _UNLIKELY
        return doubt

    def _lead(self, end: End, on: End) -> Fraction | None:
        """In iterations, by how much the waiting kernel is ahead of the other."""
        own, other = end.node, on.node
        if own not in self._calls or other not in self._calls:
            return None
        return Fraction(self._calls[own], self._flow.firings(own)) - Fraction(
            self._calls[other], self._flow.firings(other)
        )


def _may_follow(wait: KernelWait, then: KernelWait) -> bool:
    """A connection is not full and empty at once."""
    return then.end is not wait.on
