"""Who waits for whom, once nothing can move."""

from collections.abc import Sequence
from typing import NamedTuple

from aieprof.model.activity import Deadlock, Reason, Wait
from aieprof.model.engine.parts import Actor
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import Terminal


class _Step(NamedTuple):
    end: Terminal
    reason: Reason
    peer: Terminal


def find_deadlock(layout: Layout, unfinished: Sequence[Actor]) -> Deadlock:
    """A circle of waits if there is one; otherwise a chain that ends at a finished actor."""
    explored: set[Actor] = set()
    dead_ends = []
    for actor in unfinished:
        path: dict[Actor, _Step] = {}
        while actor.process and actor not in explored:
            explored.add(actor)
            path[actor], actor = _step(actor)
        steps = list(path.values())
        if actor in path:
            circle = steps[list(path).index(actor) :]
            return Deadlock(_waits(layout, circle, circle[0]), circular=True)
        dead_ends.append(steps)
    return Deadlock(_waits(layout, dead_ends[0], None), circular=False)


def _step(actor: Actor) -> tuple[_Step, Actor]:
    if actor.operation:
        flow = actor.operation.flows[actor.cause]
        if flow.writes:
            return _Step(flow.terminal, Reason.ROOM, flow.fifo.sink), flow.fifo.reader
        return _Step(flow.terminal, Reason.DATA, flow.fifo.source), flow.fifo.writer
    assert actor.semaphore is not None
    releaser, acquirer = actor.semaphore.releaser, actor.semaphore.acquirer
    return _Step(acquirer.terminal, Reason.LOCK, releaser.terminal), releaser.actor


def _waits(layout: Layout, steps: list[_Step], closing: _Step | None) -> tuple[Wait, ...]:
    """Without the waits between a node and its own DMA, unless those are all."""
    name = layout.spec.qualified
    tiles = {kernel: tile for tile, kernels in layout.cores.items() for kernel in kernels}
    waits = []
    for (end, reason, peer), following in zip(steps, [*steps[1:], closing], strict=True):
        waits.append(Wait(name(end.node), reason, end.connection, name(peer.node)))
        if following and (running := following.end.node) != peer.node:
            waits.append(Wait(name(peer.node), Reason.TURN, str(tiles[running]), name(running)))
    return tuple([wait for wait in waits if wait.node != wait.on] or waits)
