"""Follows every wait that a core may be in to where it ends, to tell the proven from the possible.

Where a stall fits several of a kernel's ends, a cause is proven only if all of them lead to it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto

from aieprof.analysis.verdict.wait_cycle import SURE, KernelWait, Waits
from aieprof.arch.core_status import CoreState, StallKind
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow, End
from aieprof.design.structure import Access
from aieprof.profile.status import CoreStatus


class Terminus(Enum):
    """Where a chain of waits can end."""

    CYCLE = auto()
    INPUT = auto()
    OUTPUT = auto()
    PARAMETER = auto()
    """A run-time parameter, which the host must write or read for each call."""
    DONE = auto()
    RUNNING = auto()
    IDLE = auto()
    UNSEEN = auto()
    """A core that is not listed, or whose stall fits none of its ends."""


_BY_STATE = {
    CoreState.DONE: Terminus.DONE,
    CoreState.RUNNING: Terminus.RUNNING,
    CoreState.IDLE: Terminus.IDLE,
}


class FollowedWaits:
    def __init__(self, flow: Dataflow, by_tile: Waits, cores: Mapping[Tile, CoreStatus]) -> None:
        self._flow, self._cores = flow, cores
        self.by_tile = self._consistent({tile: _likely(waits) for tile, waits in by_tile.items()})
        self._ends = _ends_by_tile(self.by_tile)
        self._termini = self._follow()

    def termini(self, tile: Tile) -> set[Terminus]:
        """Everywhere that a stuck core's wait may end."""
        found = {each for end in self._ends[tile] for each in self._termini[end]}
        if self.parameters(tile):
            return found | {Terminus.PARAMETER}
        return found or {Terminus.UNSEEN}

    def bound_for(self, *termini: Terminus) -> list[Tile]:
        """The cores whose wait can end nowhere else."""
        return [tile for tile in self.by_tile if self.termini(tile) <= {*termini}]

    def towards(self, terminus: Terminus, tiles: Iterable[Tile]) -> Waits:
        """Those waits of these cores that may end there."""
        return {
            tile: [wait for wait in self.by_tile[tile] if terminus in self._termini[wait.end]]
            for tile in tiles
        }

    def last_waits(self, terminus: Terminus, tiles: Iterable[Tile]) -> list[KernelWait]:
        """The waits of these cores that end there directly."""
        waits = (wait for tile in tiles for wait in self.by_tile[tile])
        return [wait for wait in waits if self._terminus(wait) is terminus]

    def parameters(self, tile: Tile) -> list[str]:
        """The parameters that a core in a lock stall may be waiting for."""
        core = self._cores.get(tile)
        if core and core.stalls and StallKind.LOCK not in (stall.kind for stall in core.stalls):
            return []
        kernels = self._flow.design.kernels_at(tile)
        return [
            f"{k.name}.{each.port}" for k in kernels for each in k.parameters if each.synchronous
        ]

    def _consistent(self, by_tile: dict[Tile, list[KernelWait]]) -> dict[Tile, list[KernelWait]]:
        """Without the waits that the other cores' waits rule out."""
        while True:
            ends = _ends_by_tile(by_tile)
            kept = {
                tile: [wait for wait in waits if self._is_possible(wait, ends)]
                for tile, waits in by_tile.items()
            }
            if kept == by_tile:
                return kept
            by_tile = kept

    def _is_possible(self, wait: KernelWait, ends: Mapping[Tile, Collection[End]]) -> bool:
        others = ends.get(wait.on_tile) if wait.on_tile else None
        if wait.on_tile and others and len(others) == 1 and wait.on in others:
            return bool(self.parameters(wait.on_tile))  # It is not full and empty at once.
        if wait.end.writes or wait.on.writes or wait.on.connection is not wait.end.connection:
            return True
        # A late reader holds a stream up only while its source is trying to write.
        source = self._flow.ends_of(wait.end.connection)[0]
        kernel = self._flow.kernels.get(source.node)
        if kernel is None or source.point.access is Access.BUFFER or not ends.get(kernel.tile):
            return True
        return source in ends[kernel.tile]

    def _terminus(self, wait: KernelWait) -> Terminus | None:
        """None if the other core waits in its turn."""
        if wait.on_tile is None:
            return Terminus.INPUT if wait.on.writes else Terminus.OUTPUT
        if self._ends.get(wait.on_tile):
            return None
        if wait.on_tile in self.by_tile and self.parameters(wait.on_tile):
            return Terminus.PARAMETER
        core = self._cores.get(wait.on_tile)
        return _BY_STATE.get(core.state, Terminus.UNSEEN) if core else Terminus.UNSEEN

    def _follow(self) -> Mapping[End, set[Terminus]]:
        """Spreads each terminus backwards, from the ends that wait for it to those that wait on."""
        waiting: dict[End, set[End]] = defaultdict(set)
        onward: dict[End, set[End]] = {end: set() for ends in self._ends.values() for end in ends}
        queue: list[tuple[End, Terminus]] = []
        for wait in (wait for waits in self.by_tile.values() for wait in waits):
            if terminus := self._terminus(wait):
                queue.append((wait.end, terminus))
            elif wait.on_tile:
                if self.parameters(wait.on_tile):
                    queue.append((wait.end, Terminus.PARAMETER))
                for end in self._ends[wait.on_tile] - {wait.on}:
                    waiting[end].add(wait.end)
                    onward[wait.end].add(end)
        queue += ((end, Terminus.CYCLE) for end in _without_end(onward, waiting))
        termini: dict[End, set[Terminus]] = defaultdict(set)
        for end, terminus in queue:
            if terminus not in termini[end]:
                termini[end].add(terminus)
                queue += ((each, terminus) for each in waiting[end])
        return termini


def _likely(waits: Collection[KernelWait]) -> list[KernelWait]:
    """Those that the data does not speak against, or else the least doubtful."""
    least = min((wait.doubt for wait in waits), default=0)
    return [wait for wait in waits if wait.doubt <= least + SURE - 1]


def _ends_by_tile(by_tile: Waits) -> dict[Tile, set[End]]:
    return {tile: {wait.end for wait in waits} for tile, waits in by_tile.items()}


def _without_end(onward: Mapping[End, set[End]], waiting: Mapping[End, set[End]]) -> list[End]:
    """The ends from which the waits can be followed for ever."""
    left = {end: len(others) for end, others in onward.items()}
    finite = [end for end, count in left.items() if not count]
    for end in finite:
        for each in waiting[end]:
            left[each] -= 1
            if not left[each]:
                finite.append(each)
    return [end for end, count in left.items() if count]
