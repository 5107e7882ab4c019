"""The event loop.

Data flows like a fluid, at rates that change only when an operation begins or ends, or a FIFO
fills or empties. So the work follows the number of transfers, and not their length.

Nothing can slow an operation that touches no stream and no shared resource, so an actor runs
through those ahead of the common clock. Lock tokens carry their own times to keep that exact.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain
from math import ceil, floor, inf

from aieprof.model.engine import resources
from aieprof.model.engine.parts import FINISHED, UNHINDERED, Actor, Fifo, TimedOperation
from aieprof.model.engine.repeats import RepeatFinder

TIME_SLACK = 1e-4
"""A time this little past a whole cycle is that cycle."""
_SAME_RATE = 1 - 1e-12
_MOST_SHARING_ROUNDS = 40


class Scheduler:
    """Runs actors that depend on no others. Its clock leaves out the repeats that it skips."""

    def __init__(self, actors: Sequence[Actor]) -> None:
        flows = (flow for actor in actors for each in actor.operations for flow in each.flows)
        self._parts: list[Actor | Fifo] = [*actors, *dict.fromkeys(flow.fifo for flow in flows)]
        for index, part in enumerate(self._parts):
            part.index = index
        self._reference = actors[0]
        self._events: list[tuple[float, int]] = []
        self._ready: list[Actor] = []
        self._stale: list[Actor] = []
        self._touched: dict[resources.Resource, None] = {}
        self._now = self._latest = self._skipped = self._slack = 0.0
        self._visit = 0

    def start(self, actor: Actor, once: range, loop: range, trips: int, time: int) -> None:
        """Have it perform the operations `once`, and then those of `loop` so many times."""
        if not actor.schedule:
            actor.started_at = time
        actor.schedule += [(once, 1), (loop, trips)]
        actor.trips_left = trips
        operations = chain.from_iterable(_trips(actor, once, loop))
        actor.process = self._perform(actor, operations, time - self._skipped)
        self._ready.append(actor)

    def run(self, report: Callable[[], None]) -> int:
        """Until nothing can move. Returns the cycle at which the last actor stopped."""
        events, ready, parts = self._events, self._ready, self._parts
        reference, repeats = self._reference, RepeatFinder(parts)
        trips_left = reference.trips_left
        while True:
            while ready:
                next(ready.pop().process, None)  # type: ignore[arg-type]
            if not events or events[0][0] > self._now:
                self._settle_all()
                if not events:
                    return ceil(max(self._latest, self._now) + self._skipped - TIME_SLACK)
                if reference.trips_left != trips_left and reference.starts:
                    self._skipped += repeats.skip(floor(reference.starts[-1]), self._now)
                    trips_left = reference.trips_left
                    report()
            time, index = heappop(events)
            if (part := parts[index]).due == time:
                self._now, part.due = time, inf
                self._happen(part)

    def _perform(
        self, actor: Actor, operations: Iterable[TimedOperation], time: float
    ) -> Iterator[None]:
        """Performs the operations, and yields wherever it must wait."""
        started, ready = actor.starts.append, self._ready
        for operation in operations:
            if hold := operation.acquire:
                for semaphore in hold.waits_on:
                    if not semaphore.tokens:
                        semaphore.awaited, actor.semaphore, actor.time = True, semaphore, time
                        if time > self._latest:
                            self._latest = time
                        yield
                    if (free := semaphore.tokens.popleft()) > time:
                        time = free
                hold.taken += 1
            started(time)
            if operation.flows or operation.uses:
                actor.operation = operation
                if time > self._now:
                    actor.due = time
                    heappush(self._events, (time, actor.index))
                else:
                    self._begin(actor, operation)
                yield
                whole: float = ceil(self._now - TIME_SLACK)
                time = whole if actor.is_core else self._now
            else:
                time = whole = time + operation.cycles
            if hold := operation.release:
                for semaphore in hold.signals:
                    semaphore.tokens.append(whole + semaphore.delay)
                    if semaphore.awaited:
                        semaphore.awaited = False
                        ready.append(semaphore.acquirer.actor)
        self._latest = max(self._latest, time)
        actor.process, actor.time = None, time + self._skipped

    def _happen(self, part: Actor | Fifo) -> None:
        if isinstance(part, Fifo):
            assert part.affected is not None
            self._invalidate(part.affected)
        elif operation := part.operation:
            (self._finish if part.begun else self._begin)(part, operation)

    def _invalidate(self, actor: Actor) -> None:
        if not actor.stale:
            actor.stale = True
            self._stale.append(actor)

    def _begin(self, actor: Actor, operation: TimedOperation) -> None:
        actor.begun = True
        actor.since = self._now
        for flow in operation.flows:
            if flow.writes:
                flow.fifo.put = flow
            else:
                flow.fifo.get = flow
        if operation.uses:
            actor.demands = resources.demands(operation)
            self._update_resources(actor)
        self._invalidate(actor)

    def _finish(self, actor: Actor, operation: TimedOperation) -> None:
        actor.changes.extend((self._now, operation.cycles, FINISHED, 1.0, 0.0))
        for flow in operation.flows:
            fifo = flow.fifo
            fifo.due = inf
            if flow.writes:
                fifo.stored += flow.size
                fifo.put, fifo.paused = None, min(fifo.paused, self._now)
                if fifo.get and (fifo.stored < fifo.get.size or fifo.reader.cause != UNHINDERED):
                    self._invalidate(fifo.reader)
            else:
                fifo.stored -= flow.size
                fifo.get = None
                if fifo.put:
                    self._invalidate(fifo.writer)
        if actor.demands:
            for resource, _ in actor.demands:
                resource.leave(actor)
                self._touched[resource] = None
            actor.demands, actor.slowdown = (), 1.0
        actor.operation, actor.begun, actor.stale = None, False, False
        actor.progress = actor.speed = actor.next_speed = 0.0
        actor.cause = FINISHED
        self._ready.append(actor)

    def _settle_all(self) -> None:
        """Find the speeds that are out of date, until the shared resources agree with them."""
        stale, attempt = self._stale, 0
        while True:
            while stale:
                if (actor := stale.pop()).stale:
                    self._settle(actor)
            touched, self._touched = self._touched, {}
            if not touched or attempt == _MOST_SHARING_ROUNDS:
                return
            for resource in touched:
                for actor in resource.affected(attempt):
                    self._invalidate(actor)
            attempt += 1

    def _settle(self, first: Actor) -> None:
        """Find the highest speeds for `first` and all that full or empty FIFOs make follow it."""
        now = self._now
        slack = self._slack = 1e-6 + now * 1e-13
        first.visit = visit = self._visit = self._visit + 1
        group = [first]
        ties: list[tuple[Actor, int, Actor, float]] = []
        for actor in group:
            operation = actor.operation
            assert operation is not None
            actor.stale = False
            speed, cause = operation.top_speed, operation.top_speed_flow
            if actor.demands and (limit := resources.speed_limit(actor)) < speed:
                speed, cause = limit, UNHINDERED
            followers = []
            for number, flow in enumerate(operation.flows):
                fifo = flow.fifo
                _measure(fifo, now, slack)
                empty = fifo.short and fifo.level <= slack
                full = fifo.tight and fifo.level >= fifo.capacity - slack
                if flow.writes:
                    other, theirs, bound = fifo.reader, fifo.get, full
                    blocked = full and not theirs
                    follows = empty and (other.speed > 0 or fifo.paused >= now)
                else:
                    other, theirs, bound, follows = fifo.writer, fifo.put, empty, full
                    blocked = now < fifo.opens or (empty and (not theirs or fifo.paused < now))
                if blocked:
                    speed, cause = 0.0, number
                elif bound and theirs:
                    ties.append((actor, number, other, theirs.rate / flow.rate))
                if follows or (bound and theirs and other.stale):
                    followers.append(other)
            actor.next_speed, actor.next_cause = speed, cause
            if followers and (speed or actor.speed):
                for other in followers:
                    if other.visit != visit:
                        other.visit = visit
                        group.append(other)
        if ties:
            _slow_down(ties, len(group))
        self._commit(group)

    def _commit(self, group: list[Actor]) -> None:
        now = self._now
        for actor in group:
            speed, cause = actor.next_speed, actor.next_cause
            # A core's slowdown can change while a stream still sets its speed.
            if (
                speed == actor.speed
                and cause == actor.cause
                and not (actor.demands and actor.is_core)
            ):
                continue
            assert actor.operation is not None
            actor.progress += actor.speed * (now - actor.since)
            actor.since, actor.speed, actor.cause = now, speed, cause
            if actor.demands:
                self._update_resources(actor)
            actor.changes.extend((now, actor.progress, cause, actor.slowdown, actor.worst_bank))
            if speed:
                actor.due = now + max(actor.operation.cycles - actor.progress, 0) / speed
                heappush(self._events, (actor.due, actor.index))
            else:
                actor.due = inf
        for actor in group:
            assert actor.operation is not None
            for flow in actor.operation.flows:
                self._forecast(flow.fifo)

    def _forecast(self, fifo: Fifo) -> None:
        """Schedule the FIFO's opening, filling or emptying, if that comes before an end stops."""
        now, put, get = self._now, fifo.put, fifo.get
        inflow = put.rate * fifo.writer.speed if put else 0.0
        outflow = get.rate * fifo.reader.speed if get else 0.0
        if inflow:
            if fifo.paused < now and fifo.level <= self._slack:
                fifo.opens = now + fifo.latency
            fifo.paused = inf
        elif fifo.paused > now:
            fifo.paused = now
        due, fifo.affected = fifo.opens if get and now < fifo.opens else inf, fifo.reader
        if fifo.short and inflow < outflow * _SAME_RATE:
            due = now + max(fifo.level, 0) / (outflow - inflow)
        elif fifo.tight and outflow < inflow * _SAME_RATE:
            fills = now + max(fifo.capacity - fifo.level, 0) / (inflow - outflow)
            if fills < due:
                due, fifo.affected = fills, fifo.writer
        if (put and due > fifo.writer.due) or (get and due > fifo.reader.due):
            due = inf
        if due != fifo.due:
            fifo.due = due
            if due < inf:
                heappush(self._events, (due, fifo.index))

    def _update_resources(self, actor: Actor) -> None:
        for resource, uses in actor.demands:
            resource.update(actor, uses)
            self._touched[resource] = None


def _trips(actor: Actor, once: range, loop: range) -> Iterator[Sequence[TimedOperation]]:
    yield actor.operations[once.start : once.stop]
    operations = actor.operations[loop.start : loop.stop]
    while actor.trips_left:
        actor.trips_left -= 1
        yield operations


def _measure(fifo: Fifo, now: float, slack: float) -> None:
    written = read = 0.0
    if put := fifo.put:
        writer = fifo.writer
        written = put.rate * (writer.progress + writer.speed * (now - writer.since))
    if get := fifo.get:
        reader = fifo.reader
        read = get.rate * (reader.progress + reader.speed * (now - reader.since))
    fifo.level = fifo.stored + written - read
    # Whole operations are counted in integers, so rounding cannot leave one a sliver short.
    fifo.short = get is not None and fifo.stored + written < get.size - 4 * slack
    fifo.tight = put is not None and fifo.stored + put.size - read > fifo.capacity + 4 * slack


def _slow_down(ties: list[tuple[Actor, int, Actor, float]], actors: int) -> None:
    """Hold each actor to the rate of those it is tied to."""
    for attempt in range(2 * actors + 2):
        changed = False
        for actor, flow, other, ratio in ties:
            if (speed := other.next_speed * ratio) < actor.next_speed * _SAME_RATE:
                # Speeds that keep falling lie on a loop that can only stand still.
                actor.next_speed, actor.next_cause = speed if attempt <= actors else 0.0, flow
                changed = True
        if not changed:
            return
        ties.reverse()
