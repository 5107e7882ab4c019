"""From the stuck cores of a run and the design's graph, who waits for whom.

A stall tells only the kind of wait. Which connection it is follows from the graph, from whether
the core was inside a call, and from how far each kernel had come.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count

from aieprof.analysis.steady.call_times import WAIT_KEYS
from aieprof.analysis.verdict.hang_state import HangState
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow, End
from aieprof.design.structure import Access

_MOST_STARTS = 64
_UNLIKELY = 3.0
_LAST_RESORT = 100.0
_IN_KERNEL_DEPTH = 2


@dataclass(frozen=True, eq=False)
class KernelWait:
    end: End
    """Where the kernel waits: for room if it writes, else for data."""
    on: End
    """Where the kernel that it waits for would have to act."""
    through: tuple[str, ...]
    """The connections and shared buffers from the one to the other."""
    doubt: float
    """Higher where the data speaks against it."""
    holds_data: bool
    """True if it is certain that data waits here. A graph that only ran dry has none."""


class WaitGraph:
    def __init__(
        self, flow: Dataflow, state: HangState, calls: Mapping[str, int], *, hung: bool
    ) -> None:
        self._flow, self._state, self._calls = flow, state, calls
        tiles = {kernel.tile for kernel in flow.design.kernels}
        # In a run that is known to hang, a core that was not watched closely may be stuck too.
        suspects = state.stalls.keys() | (tiles - state.watched if hung else set())
        self.by_tile = {tile: list(self._waits(tile)) for tile in sorted(suspects & tiles)}

    def cycle(self) -> list[KernelWait]:
        """The least doubtful closed chain of waits; empty if there is none."""
        waits = [wait for each in self.by_tile.values() for wait in each]
        # Some wait of a cycle is for room, or for a late reader, unless the graph has a loop.
        waits.sort(key=lambda wait: (not wait.holds_data, wait.on.writes, wait.doubt))
        cycles = filter(None, map(self._cycle_from, waits[:_MOST_STARTS]))
        return min(cycles, key=lambda cycle: sum(wait.doubt for wait in cycle), default=[])

    def leaves_data(self) -> bool:
        """Whether a kernel had finished a whole iteration more than one that reads from it."""
        waits = (wait for each in self.by_tile.values() for wait in each)
        return any(w.end.writes and (self._lead(w.end, w.on) or 0) >= 1 for w in waits)

    def _tile(self, end: End) -> Tile:
        return self._flow.kernels[end.node].tile

    def _cycle_from(self, first: KernelWait) -> list[KernelWait]:
        order = count()
        queue, reached = [(first.doubt, next(order), [first])], set()
        while queue:
            doubt, _, chain = heappop(queue)
            last = chain[-1]
            tile = self._tile(last.on)
            if tile == self._tile(first.end):
                if _may_follow(last, first):
                    return chain
            elif (tile, last.on) not in reached:
                reached.add((tile, last.on))
                visited = {self._tile(wait.end) for wait in chain[1:]} | {tile}
                for wait in self.by_tile.get(tile, ()):
                    if _may_follow(last, wait) and self._tile(wait.on) not in visited:
                        heappush(queue, (doubt + wait.doubt, next(order), [*chain, wait]))
        return []

    def _waits(self, tile: Tile) -> Iterator[KernelWait]:
        stalls = self._state.stalls.get(tile, set())
        kinds = stalls & set(WAIT_KEYS.values())
        ends = [
            end
            for end in self._flow.ends_at(tile)
            if not kinds or WAIT_KEYS[end.point.access] in kinds
        ]
        only_writes = bool(kinds) and all(end.writes for end in ends)
        for end in ends:
            for on, through in self._peers(end):
                doubt = 1 + self._doubt_of_place(tile, end) + self._doubt_of_progress(end, on)
                doubt += 0 if stalls else 1
                # `main` calls the kernels of one core in an order in which their buffers are ready.
                if self._tile(on) == tile and end.point.access is Access.BUFFER:
                    doubt += _LAST_RESORT
                ahead = self._lead(end, on)
                backlog = not on.writes and end.point.access is Access.BUFFER and (ahead or 0) > 0
                yield KernelWait(end, on, through, doubt, only_writes or backlog)

    def _peers(self, end: End) -> Iterator[tuple[End, tuple[str, ...]]]:
        """The kernels beyond a connection. One stopped sink of a multicast stops the others."""
        queue: list[tuple[End, tuple[str, ...]]] = [(end, (end.connection.name,))]
        seen = {end.connection.name}
        for near, through in queue:
            for far in self._flow.ends_of(near.connection):
                node = far.node
                if far is near:
                    continue
                if node in self._flow.kernels:
                    yield far, through
                if node not in self._flow.shared:
                    continue
                for onward in self._flow.ends(node):
                    if onward.writes != far.writes and onward.connection.name not in seen:
                        seen.add(onward.connection.name)
                        queue.append((onward, (*through, node, onward.connection.name)))

    def _doubt_of_place(self, tile: Tile, end: End) -> float:
        """`main` takes the locks of synchronous buffers. Every other wait is inside a call."""
        point, doubt = end.point, 0.0
        if (depth := self._state.depth.get(tile)) is not None:
            inside = point.asynchronous or point.access is not Access.BUFFER
            # A trace that began late has missed the call of `main`, so depth can be too low.
            in_call = depth >= _IN_KERNEL_DEPTH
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
