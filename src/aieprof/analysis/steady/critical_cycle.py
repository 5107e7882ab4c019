"""The critical cycle: the closed chain of waits that needs the most of the period.

A writer waits for a free buffer, and a reader for a full one. With the measured length of each
call and transfer, these waits form a timed event graph, whose slowest cycle bounds the period.
All times here are shares of the period.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd, inf, lcm
from typing import NamedTuple

from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.cycle_ratio import Edge, ratio_of, slowest_cycle
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.thresholds import NEARLY_SATURATED
from aieprof.design.dataflow import Actor, Dataflow, End
from aieprof.design.structure import Access, Connection
from aieprof.model.constants import CALL_CYCLES, CASCADE_WORDS, SWITCH_WORDS

_WAITS = 0.005
"""A smaller share of stalls is the cost of taking a free lock."""
_LEAST_LOAD = 0.3
"""A cycle with a lower load explains nothing."""
_TOO_SLOW = 1.15
"""A cycle cannot need more than the period. Beyond this error, one of its waits does not exist."""
_FAR_TOO_SLOW = 1.35
"""Up to here, a chain through a stream may only be overrated. It stands if no other fits."""
_MOST_FIRINGS = 20_000
"""Beyond this, the search would take longer than the rest of the report."""
_MOST_SEARCHES = 12
"""Each search after the first drops one wait that the run refutes."""
_ROUTE_WORDS = 3 * SWITCH_WORDS
"""About what a short route holds. A design does not state its routes."""


class Capacity(NamedTuple):
    """The place whose lack of space holds a writer back."""

    name: str
    connection: Connection
    buffers: int | None
    """None for a stream or cascade."""


@dataclass(frozen=True)
class CriticalCycle:
    load: float
    stages: Mapping[str, float]
    """Each kernel's and transfer's part of `load`, in the order in which they wait."""
    capacities: tuple[Capacity, ...]
    """Tightest first. Empty if the stages wait only for each other's results."""


@dataclass(frozen=True)
class _Stage:
    """A kernel or a transfer. Firing i has the events `first + 2 i` and `first + 2 i + 1`."""

    name: str
    firings: int
    time: float
    first: int
    core: CoreLoad | None = None

    def start(self, turn: int, turns: int) -> int:
        """Of the first firing in one of so many equal parts of an iteration."""
        return self.first + 2 * (turn % turns * self.firings // turns)

    def end(self, turn: int, turns: int) -> int:
        return self.first + 2 * -(-(turn % turns + 1) * self.firings // turns) - 1

    def may_wait(self, access: Access) -> bool:
        return self.core is None or self.core.may_wait(access, _WAITS)


class _EdgeLabel(NamedTuple):
    stage: str | None = None
    capacity: Capacity | None = None
    assumed: bool = False
    """True if it rests on a guess, such as that a call uses a stream at an even pace."""


@dataclass
class _EventGraph:
    edges: list[Edge] = field(default_factory=list)
    labels: list[_EdgeLabel] = field(default_factory=list)
    events: int = 0
    extra_buffers: Mapping[str, int] = field(default_factory=dict)
    """Buffers that a `Capacity` has beyond those that the design states."""

    def add(self, before: int, after: int, time: float, lag: int, label: _EdgeLabel) -> None:
        self.edges.append(Edge(before, after, time, lag))
        self.labels.append(label)

    def stage(self, name: str, firings: int, share: float, core: CoreLoad | None = None) -> _Stage:
        stage = _Stage(name, firings, share / firings, self.events, core)
        self.events += 2 * firings
        for start in range(stage.first, self.events, 2):
            self.add(start, start + 1, stage.time, 0, _EdgeLabel(name))
        return stage

    def in_order(self, stages: Sequence[_Stage], gap: float) -> None:
        """One core, or one DMA channel, does one thing at a time."""
        firings = [(s.first + 2 * i, s.name) for s in stages for i in range(s.firings)]
        for index, (start, name) in enumerate(firings):
            label = _EdgeLabel(name, assumed=len(stages) > 1)
            self.add(firings[index - 1][0] + 1, start, gap, int(index == 0), label)

    def buffer(self, writer: _Stage, reader: _Stage, turns: int, capacity: Capacity) -> None:
        for turn in range(turns):
            if reader.may_wait(Access.BUFFER):
                self.add(writer.end(turn, turns), reader.start(turn, turns), 0, 0, _EdgeLabel())
            if writer.may_wait(Access.BUFFER) and capacity.buffers:
                freed = turn - capacity.buffers - self.extra_buffers.get(capacity.name, 0)
                ends, starts = reader.end(freed, turns), writer.start(turn, turns)
                self.add(ends, starts, 0, -(freed // turns), _EdgeLabel(capacity=capacity))

    def stream(
        self, writer: _Stage, reader: _Stage, access: Access, slack: float, capacity: Capacity
    ) -> None:
        """`slack` is the part of an iteration's data that the route can hold."""
        turns = gcd(writer.firings, reader.firings)
        whole, part = divmod(slack * turns, 1)
        writing, reading = (each.time * each.firings / turns for each in (writer, reader))
        for turn in range(turns):
            written = writer.end(turn, turns)
            if reader.may_wait(access):
                label = _EdgeLabel(assumed=True)
                self.add(writer.start(turn, turns), reader.start(turn, turns), 0, 0, label)
                self.add(written, reader.end(turn, turns), 0, 0, label)
            if writer.may_wait(access):
                read = turn - int(whole)
                for event, time, name in (
                    (reader.end(read, turns), -part * reading, reader.name),
                    (reader.start(read, turns), (1 - part) * writing, writer.name),
                ):
                    label = _EdgeLabel(name, capacity, assumed=True)
                    self.add(event, written, time, -(read // turns), label)


def critical_cycle(
    flow: Dataflow,
    cores: Sequence[CoreLoad],
    links: Sequence[LinkLoad],
    rates: Mapping[Actor, float],
) -> CriticalCycle | None:
    """The slowest cycle of waits; None if no chain of several stages needs much of the period."""
    if sum(map(flow.firings, (*flow.kernels, *flow.shared))) > _MOST_FIRINGS:
        return None
    extra_buffers: Counter[str] = Counter()
    graph, overrated = _EventGraphBuilder(flow, cores, links, rates, extra_buffers).graph, None
    for _ in range(_MOST_SEARCHES):
        cycle = slowest_cycle(graph.edges, _LEAST_LOAD)
        if not cycle:
            break
        load = ratio_of([graph.edges[index] for index in cycle])
        guesses = [index for index in cycle if graph.labels[index].assumed]
        if load <= _TOO_SLOW or not (guesses or load == inf):
            found = _describe(graph, cycle, load)
            return found if load >= NEARLY_SATURATED else overrated or found
        capacities = (graph.labels[index].capacity for index in cycle)
        if buffers := [capacity.name for capacity in capacities if capacity and capacity.buffers]:
            if load == inf:  # The run did not hang, so the route must hold a buffer's worth.
                extra_buffers.update(buffers[:1])
                graph = _EventGraphBuilder(flow, cores, links, rates, extra_buffers).graph
                continue
            if load <= _FAR_TOO_SLOW:
                overrated = _describe(graph, cycle, load)
        # The run was faster than this cycle allows, so one of its waits does not exist.
        refuted = max(guesses or cycle, key=lambda index: graph.labels[index].capacity is not None)
        _remove_like(graph, refuted)
    return overrated


def _remove_like(graph: _EventGraph, refuted: int) -> None:
    """Remove an edge, and all others that wait for the same `Capacity`."""
    capacity = graph.labels[refuted].capacity
    kept = [
        index
        for index, label in enumerate(graph.labels)
        if index != refuted and (capacity is None or label.capacity is not capacity)
    ]
    graph.edges = [graph.edges[index] for index in kept]
    graph.labels = [graph.labels[index] for index in kept]


def _describe(graph: _EventGraph, cycle: list[int], load: float) -> CriticalCycle | None:
    # Begin where a writer has found space, so that the stages follow the data.
    first = next((i for i, index in enumerate(cycle) if graph.labels[index].capacity), 0)
    cycle = cycle[first:] + cycle[:first]
    lag = sum(graph.edges[index].lag for index in cycle)
    stages: dict[str, float] = defaultdict(float)
    capacities = []
    for index in cycle:
        label = graph.labels[index]
        if label.stage:
            stages[label.stage] += graph.edges[index].time / lag
        if label.capacity and label.capacity not in capacities:
            capacities.append(label.capacity)
    if len(stages) < 2:
        return None
    # Waits for buffers are certain, and those for space in a stream only assumed.
    capacities.sort(key=lambda each: each.buffers or inf)
    return CriticalCycle(
        load, {name: share for name, share in stages.items() if share > 0}, tuple(capacities)
    )


class _EventGraphBuilder:
    def __init__(
        self,
        flow: Dataflow,
        cores: Sequence[CoreLoad],
        links: Sequence[LinkLoad],
        rates: Mapping[Actor, float],
        extra_buffers: Mapping[str, int],
    ) -> None:
        self.graph, self._flow, self._rates = _EventGraph(extra_buffers=extra_buffers), flow, rates
        self._kernels: dict[str, _Stage] = {}
        self._shared: dict[tuple[str, bool], list[tuple[_Stage, End]]] = defaultdict(list)
        for core in cores:
            self._add_core(core)
        busy = {link.name: link.busy or 0 for link in links}
        for connection in flow.design.connections:
            self._add_connection(connection, busy.get(connection.name, 0))
        for name, buffer in flow.shared.items():
            for writer, end in self._shared[name, False]:
                capacity = Capacity(name, end.connection, end.point.count or buffer.count)
                for reader, _ in self._shared[name, True]:
                    self.graph.buffer(writer, reader, flow.firings(name), capacity)

    def _rate(self, node: str) -> float:
        return self._rates.get(self._flow.group(node), 0)

    def _add_core(self, core: CoreLoad) -> None:
        if not core.kernels:
            return
        # `main` holds no buffer while it prepares the next call.
        gap = CALL_CYCLES * self._rate(core.kernels[0])
        for name in core.kernels:
            firings = self._flow.firings(name)
            # Only certain work counts, since a call that holds a wait would complete any cycle.
            load = (core.busy or 0) * (
                core.parts.get(name, 0) if core.parts else 1 / len(core.kernels)
            )
            share = max(load - gap * firings, 0)
            self._kernels[name] = self.graph.stage(name, firings, share, core)
        self.graph.in_order([self._kernels[name] for name in core.kernels], gap)

    def _add_connection(self, connection: Connection, busy: float) -> None:
        flow = self._flow
        ends = [
            end
            for end in flow.ends_of(connection)
            if (end.node in self._kernels or end.node in flow.shared) and not end.point.asynchronous
        ]
        if not flow.is_routed(connection):
            if ends and ends[0].writes:
                for sink in ends[1:]:
                    self._join(connection, self._kernels[connection.source.node], sink)
        elif ends and (words := flow.words(connection)):
            firings = lcm(*(flow.firings(end.node) for end in ends))
            if firings > _MOST_FIRINGS:
                return
            transfer = self.graph.stage(connection.name, firings, busy)
            self.graph.in_order([transfer], 0)
            for end in ends:
                self._attach(transfer, end, words)

    def _join(self, connection: Connection, writer: _Stage, sink: End) -> None:
        """Add the waits of neighbours that need no transfer."""
        reader = self._kernels[sink.node]
        if sink.point.access is Access.BUFFER:
            capacity = Capacity(
                connection.name, connection, sink.point.count or connection.source.count
            )
            self.graph.buffer(writer, reader, gcd(writer.firings, reader.firings), capacity)
        elif size := sink.point.size_bytes:
            word = self._flow.design.geometry.generation.traits.cascade_bytes
            slack = CASCADE_WORDS * word / (size * reader.firings)
            capacity = Capacity(connection.name, connection, None)
            self.graph.stream(writer, reader, Access.CASCADE, slack, capacity)

    def _attach(self, transfer: _Stage, end: End, words: float) -> None:
        node, connection = end.node, end.connection
        if node in self._flow.shared:
            self._shared[node, end.writes].append((transfer, end))
            return
        kernel = self._kernels[node]
        writer, reader = (kernel, transfer) if end.writes else (transfer, kernel)
        if end.point.access is Access.BUFFER:
            capacity = Capacity(connection.name, connection, end.point.count)
            self.graph.buffer(writer, reader, kernel.firings, capacity)
        else:
            # The route's FIFO lies on one side of the transfer only.
            holds = not end.writes or connection.sinks[0].access is Access.BUFFER
            holds |= connection.sinks[0].node in self._flow.ports
            slack = ((connection.fifo_depth or 0) + _ROUTE_WORDS) / words if holds else 0
            capacity = Capacity(connection.name, connection, None)
            self.graph.stream(writer, reader, Access.STREAM, slack, capacity)
