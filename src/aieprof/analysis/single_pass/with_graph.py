"""The stages that the last output waited for, found by walking back through the graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from aieprof.analysis.frames import PortFrames
from aieprof.analysis.single_pass.core_work import CoreWork
from aieprof.analysis.single_pass.path import UNPLACED, PathStep, Stage, waiting
from aieprof.analysis.single_pass.stages import (
    Chain,
    core_stage,
    idle_before_exit,
    last_frame_cycles,
    port_stage,
    start_up_stage,
    transfer_stage,
)
from aieprof.analysis.single_pass.transfer_cycles import TransferCycles
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Actor, Dataflow
from aieprof.design.structure import Access, Connection, Direction
from aieprof.profile.simulation import PortTransfers


class GraphWalk:
    """When each core and shared buffer was done, and which input each had to wait for last."""

    def __init__(
        self, flow: Dataflow, cores: Mapping[Tile, CoreWork], ports: Sequence[PortTransfers]
    ) -> None:
        self._flow, self._cores = flow, cores
        self._stamped = {port.name: port for port in ports if len(port.time_ps)}
        self._inputs: dict[Actor, list[Connection]] = {}
        for connection in flow.design.connections:
            for actor in dict.fromkeys(flow.actor(sink.node) for sink in connection.sinks):
                if actor != flow.actor(connection.source.node):
                    self._inputs.setdefault(actor, []).append(connection)
        self._transfers = TransferCycles(flow, cores, self._stamped)
        self._queued = self._transfers.input_queues()
        self._began: dict[Actor, float] = {}
        self._first: dict[Actor, float] = {}
        self._finish: dict[Actor, float] = {}
        for node in flow.nodes_in_order():
            self._schedule(flow.actor(node))

    def chain(self) -> Chain:
        """From the first input to the last output or, in a graph with none, the last core."""
        outputs = (port.name for port in self._flow.design.ports if self._feeds(port.name))
        drains = [self._drain(name) for name in outputs]
        stages: list[Stage] = []
        if drains:
            last_stage, actor = max(drains, key=lambda drain: drain[0].end)
            stages.append(last_stage)
        else:
            actor = max(self._cores, key=self._finish_of)
        stages += self._back_from(actor)
        late = idle_before_exit(self._cores, round(max(map(self._finish_of, self._cores))))
        end = stages[0].end + late
        if late and drains:
            stages[0] = replace(stages[0], end=end, wait=UNPLACED)
        return Chain(tuple(reversed(stages)), self._start(), end)

    def _finish_of(self, actor: Actor) -> float:
        if actor not in self._finish:
            self._schedule(actor)
        return self._finish[actor]

    def _schedule(self, actor: Actor) -> None:
        """Where the finish was not measured, a core starts as soon as its buffers have arrived."""
        if actor in self._flow.ports:
            return
        core = self._cores.get(actor) if isinstance(actor, Tile) else None
        if core is None and actor not in self._flow.shared:
            return
        buffers = [each for each in self._live_inputs(actor) if self._is_buffered(each, actor)]
        firsts = (self._first_arrival(each) for each in buffers)
        start = max(core.start_up if core else 0, *firsts, 0)
        last = max(map(self._arrival, buffers), default=0)
        work, calls = (core.work, core.calls) if core else (0, 1)
        self._began[actor], self._first[actor] = start, start + work / calls
        expected = max(start + work, last + work / calls)
        self._finish[actor] = core.finish if core and core.finish is not None else expected

    def _live_inputs(self, actor: Actor) -> list[Connection]:
        """Those that come from a port, or from something that ran."""
        sources = ((each, self._source(each)) for each in self._inputs.get(actor, ()))
        return [each for each, s in sources if s in self._flow.ports or s in self._finish]

    def _source(self, connection: Connection) -> Actor:
        return self._flow.actor(connection.source.node)

    def _is_buffered(self, connection: Connection, actor: Actor) -> bool:
        sinks = (sink for sink in connection.sinks if self._flow.actor(sink.node) == actor)
        return any(sink.access is Access.BUFFER and not sink.asynchronous for sink in sinks)

    def _first_arrival(self, connection: Connection) -> float:
        sent = self._queued.get(connection.name, self._first.get(self._source(connection), 0))
        return sent + self._transfers.one_buffer(connection)

    def _arrival(self, connection: Connection) -> float:
        """When its last data could be there, if inputs start with the cores."""
        if connection.name in self._queued:
            return self._queued[connection.name] + self._transfers.all_data(connection)
        # A buffer that a stream fills is complete when the stream ends.
        sent_whole = connection.source.access is Access.BUFFER
        tail = self._transfers.one_buffer(connection) if sent_whole else 0
        return self._finish[self._source(connection)] + tail

    def _start(self) -> int:
        """Inputs start with the cores, or earlier if a core had their data sooner than that."""
        leads = [
            core.finish - core.work - self._first_arrival(each)
            for tile, core in self._cores.items()
            if core.finish is not None and core.by_instruction
            for each in self._inputs.get(tile, ())
            if each.name in self._queued and self._is_buffered(each, tile)
        ]
        return round(min([0, *leads]))

    def _feeds(self, port: str) -> list[Connection]:
        """The connections into an output port, in the order in which their sources were done."""
        if self._flow.ports[port].direction is Direction.INPUT:
            return []
        feeds = [each for each in self._live_inputs(port) if self._source(each) in self._finish]
        return sorted(feeds, key=lambda each: self._finish[self._source(each)])

    def _drain(self, port: str) -> tuple[Stage, Actor]:
        """The transfer through an output port, and the source whose data it waited for last."""
        feeds = self._feeds(port)
        end, busy, waited_for = 0.0, 0.0, feeds[0]
        for feed in feeds:
            ready = self._finish[self._source(feed)]
            if ready >= end:
                end, busy, waited_for = ready, 0, feed
            end += self._arrival(feed) - ready
            busy += self._transfers.all_data(feed)
        stamped, mhz = self._stamped.get(port), self._flow.clock_mhz
        if stamped and mhz and all(feed.source.access is Access.BUFFER for feed in feeds):
            finishes = [self._finish[self._source(feed)] for feed in feeds]
            frames = PortFrames(stamped)
            if all(self._calls(feed) == 1 for feed in feeds):
                end = max(finishes[0] + (frames.span_us or 0) * mhz, finishes[-1])
            else:
                end = finishes[-1] + last_frame_cycles(stamped, mhz)
        elif waited_for.source.access is not Access.BUFFER:
            # A stream's FIFO can hold its data for long after the kernel has ended.
            sending = (PortFrames(stamped).span_us or 0) * mhz if stamped and mhz else busy
            end = max(end, self._began[self._source(waited_for)] + sending)
        tile = self._flow.ports[port].tile
        return port_stage(port, tile, busy, end), self._source(waited_for)

    def _calls(self, connection: Connection) -> int | None:
        source = self._source(connection)
        return self._cores[source].calls if isinstance(source, Tile) else None

    def _wait(self, core: CoreWork, latest: Connection | None) -> PathStep:
        """What the core waited for. It can have found an output full only in a later write."""
        inputs = [latest] if latest else self._live_inputs(core.tile)
        source = inputs[0].source.node if inputs else "the host"
        outputs = [end.point for end in self._flow.ends_at(core.tile) if end.writes]
        if core.calls > 1 or any(each.access is not Access.BUFFER for each in outputs):
            return waiting(f"wait for {source}, or for room in an output")
        return waiting(f"wait for {source}", source if source in self._flow.ports else None)

    def _back_from(self, actor: Actor) -> Iterator[Stage]:
        """The actor's stage, and then those before it, each by the input that came last."""
        visited: set[Actor] = set()
        while True:
            visited.add(actor)
            inputs = [c for c in self._live_inputs(actor) if self._source(c) not in visited]
            latest = max(inputs, key=self._arrival, default=None)
            core = self._cores[actor] if isinstance(actor, Tile) else None
            if core:
                yield core_stage(core, round(self._finish_of(actor)), self._wait(core, latest))
            if latest and latest.name not in self._queued:
                if busy := self._transfers.all_data(latest):
                    yield transfer_stage(latest.name, busy, self._arrival(latest))
                actor = self._source(latest)
                continue
            if latest and (busy := self._arrival(latest)):
                port = self._flow.ports[latest.source.node]
                yield port_stage(port.name, port.tile, busy, self._start() + busy)
            if core:
                yield start_up_stage(core)
            return
