"""Resources that several actors use at once, and that slow them: banks, DDR and packet streams.

The scheduler tells a resource when a user begins, changes speed or ends, and asks it whose speeds
must then be found again.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import inf, prod

from aieprof.arch.generations import Tile
from aieprof.model.engine.parts import UNHINDERED, Actor, ResourceUse, TimedOperation

_SAME_SPEED = 1e-9
_FILLING_ROUNDS = 6


class Resource(ABC):
    def __init__(self, index: int = 0) -> None:
        self.index = index
        self.users: dict[Actor, float] = {}
        """What each asks of it in a cycle of work."""

    @abstractmethod
    def update(self, actor: Actor, uses: Sequence[ResourceUse]) -> None:
        """Take note of the actor's present speed."""

    @abstractmethod
    def affected(self, attempt: int) -> Iterable[Actor]:
        """The users whose speeds are out of date. `attempt` counts the calls in this cycle."""

    def leave(self, actor: Actor) -> None:
        self.users.pop(actor, None)

    def lost_cycles(self, actor: Actor, uses: Sequence[ResourceUse]) -> float:
        """The stall that it adds to each cycle of the actor's work."""
        return 0.0

    def allowance(self, actor: Actor) -> float:
        """The highest speed that it leaves the actor."""
        return inf

    def turn(self, actor: Actor) -> int:
        """The actor's place in the queue, if there is one."""
        return 0


class Bank(Resource):
    """A memory bank. Each collision costs a core one cycle.

    Accesses are taken to fall at random, but for two loads of one instruction, which always
    collide. A DMA loses nothing: it makes one access in four cycles, and its FIFO covers the wait.
    """

    def __init__(self, index: int, tile: Tile, number: int) -> None:
        super().__init__(index)
        self.tile, self.number = tile, number
        self._affected: dict[Actor, None] = {}

    def update(self, actor: Actor, uses: Sequence[ResourceUse]) -> None:
        if not actor.speed:
            self.leave(actor)
        elif actor not in self.users:
            self._affect_cores()
            self.users[actor] = sum(use.demand for use in uses)

    def leave(self, actor: Actor) -> None:
        if self.users.pop(actor, None) is not None:
            self._affect_cores()

    def affected(self, attempt: int) -> Iterable[Actor]:
        cores, self._affected = self._affected, {}
        return [core for core in cores if core in self.users]

    def lost_cycles(self, actor: Actor, uses: Sequence[ResourceUse]) -> float:
        if not actor.is_core:
            return 0.0
        own = [use.demand for use in uses]
        paired = [use.paired for use in uses if use.paired]
        if len(paired) > 1:
            pairs = min(paired)
            own = [pairs, *(use.demand - pairs if use.paired else use.demand for use in uses)]
        busy = 1 - prod(1 - demand for demand in own)
        others = sum(demand for user, demand in self.users.items() if user is not actor)
        return sum(use.demand for use in uses) - busy + busy * others

    def _affect_cores(self) -> None:
        self._affected.update((user, None) for user in self.users if user.is_core)


class Bandwidth(Resource):
    """A path whose users' speeds, each times its demand, add up to no more than `capacity`."""

    def __init__(self, capacity: float) -> None:
        super().__init__()
        self.capacity = capacity

    def update(self, actor: Actor, uses: Sequence[ResourceUse]) -> None:
        self.users[actor] = uses[0].demand

    def affected(self, attempt: int) -> Iterable[Actor]:
        return [
            actor
            for actor in self.users
            if abs(min(self._wanted(actor), self.allowance(actor)) - actor.speed) > _SAME_SPEED
        ]

    def _wanted(self, actor: Actor) -> float:
        """The speed that the actor would have if this path had room."""
        if actor.cause != UNHINDERED or actor.operation is None:
            return actor.speed
        speed = actor.operation.top_speed
        for other, _ in actor.demands:
            if other is not self:
                speed = min(speed, other.allowance(actor))
        return speed


class FairBandwidth(Bandwidth):
    """DDR. Those that ask for less than an equal speed get it, and the others split the rest."""

    _share = inf

    def allowance(self, actor: Actor) -> float:
        return self._share

    def affected(self, attempt: int) -> Iterable[Actor]:
        if attempt < _FILLING_ROUNDS:
            wants = sorted((self._wanted(actor), demand) for actor, demand in self.users.items())
            self._share = _fair_share(self.capacity, wants)
        elif total := sum(actor.speed * demand for actor, demand in self.users.items()):
            # Ports that one stream ties together make the fair share swing. Scaling settles.
            self._share = min(self._share, 1.0) * self.capacity / total
        return super().affected(attempt)


class QueuedBandwidth(Bandwidth):
    """A packet-switched stream. Packets take it in the order in which they began."""

    def allowance(self, actor: Actor) -> float:
        ahead = list(self.users)[: self.turn(actor)]
        left = self.capacity - sum(user.speed for user in ahead)
        return left if left > _SAME_SPEED else 0.0

    def turn(self, actor: Actor) -> int:
        return list(self.users).index(actor)


def demands(operation: TimedOperation) -> list[tuple[Resource, list[ResourceUse]]]:
    """The operation's uses by resource, for the copies of its buffers that are now held."""
    by_resource: dict[Resource, list[ResourceUse]] = {}
    for use in operation.uses:
        copy = (use.hold.taken - 1) % len(use.copies) if use.hold else 0
        for resource in use.copies[copy]:
            by_resource.setdefault(resource, []).append(use)
    return list(by_resource.items())


def speed_limit(actor: Actor) -> float:
    """The highest speed that the actor's resources allow. Sets its `slowdown` and `worst_bank`."""
    actor.slowdown, worst, allowed = 1.0, 0.0, inf
    for resource, uses in actor.demands:
        allowed = min(allowed, resource.allowance(actor))
        if (lost := resource.lost_cycles(actor, uses)) > 1e-12:
            actor.slowdown += lost
            if lost > worst:
                worst, actor.worst_bank = lost, resource.index
    return min(allowed, 1 / actor.slowdown)


def _fair_share(capacity: float, rising_wants: Sequence[tuple[float, float]]) -> float:
    """The highest speed for any user. Each want is a speed and a demand."""
    demands_left = sum(demand for _, demand in rising_wants)
    for speed, demand in rising_wants:
        if speed * demands_left > capacity:
            return capacity / demands_left
        capacity -= speed * demand
        demands_left -= demand
    return inf
