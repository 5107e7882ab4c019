"""How full a kernel's buffer is, by the locks and DMA channels of a status dump."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aieprof.arch.generations import Tile
from aieprof.design.dataflow import End
from aieprof.profile.status import DmaStatus, LockState, TileStatus


class Fill(NamedTuple):
    ready: bool = False
    """True if it is certain that the core does not wait here."""
    full: bool | None = None
    """Of an input: whether it takes no more data. None if the dump does not tell."""


def buffer_fill(end: End, tiles: Mapping[Tile, TileStatus], in_call: bool | None) -> Fill:
    """What the dump shows of an end's buffer. `in_call` is whether its core is in the kernel."""
    point = end.point
    status = tiles.get(point.memory) if point.memory else None
    if status is None:
        return Fill()
    states = [status.locks.get(number) for number in point.locks]
    if states and all(isinstance(state, LockState) for state in states):
        return _by_states(end, states)
    key = None if point.dma_channel is None else (not end.writes, point.dma_channel)
    channel = status.channels.get(key) if key else None
    if channel is None or channel.idle:
        return Fill()
    if channel.lacks_lock is None:
        return _by_counts(end, channel, status, in_call)
    # A channel that lacks its lock has left every half to the core.
    return Fill(channel.lacks_lock, None if end.writes else channel.lacks_lock)


def _by_states(end: End, states: Sequence[LockState | int | None]) -> Fill:
    """A core does not wait for a half that is free for it, or that it holds for this call."""
    free, held = (
        (LockState.EMPTY, LockState.FILLING) if end.writes else (LockState.FULL, LockState.READING)
    )
    ready = free in states or (held in states and not end.point.asynchronous)
    if end.writes:
        return Fill(ready)
    return Fill(ready, LockState.EMPTY not in states and LockState.FILLING not in states)


def _by_counts(end: End, channel: DmaStatus, status: TileStatus, in_call: bool | None) -> Fill:
    """From AIE-ML on, a channel takes from one count of halves and adds to the core's."""
    own, cores = (
        None if number is None else status.locks.get(number)
        for number in (channel.acquires, channel.releases)
    )
    if not (isinstance(own, int) and isinstance(cores, int)):
        return Fill()
    if end.writes or own > 0:
        return Fill(cores > 0, None if end.writes else False)
    # The halves that neither count has are with the channel or with the core.
    held = bool(in_call and not end.point.asynchronous)
    return Fill(cores > 0, True if cores + held >= (end.point.count or 2) else None)
