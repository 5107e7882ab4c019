"""What each transfer of a run needs at the top speed of its route."""

from collections.abc import Mapping

from aieprof.analysis.single_pass.core_work import CoreWork
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import WORD_BYTES, Dataflow, endpoints
from aieprof.design.structure import Access, Connection
from aieprof.profile.simulation import PortTransfers


class TransferCycles:
    def __init__(
        self, flow: Dataflow, cores: Mapping[Tile, CoreWork], stamped: Mapping[str, PortTransfers]
    ) -> None:
        self._flow, self._cores, self._stamped = flow, cores, stamped
        self._iterations = min(core.iterations for core in cores.values())

    def one_buffer(self, connection: Connection) -> float:
        """What one buffer needs on its route; 0 for shared memory, and where none is stated."""
        flow = self._flow
        size = next((end.size_bytes for end in endpoints(connection) if end.size_bytes), 0)
        if not size or not flow.is_routed(connection):
            return 0
        return self._cycles(connection, size + (WORD_BYTES if connection.packet_streams else 0))

    def _cycles(self, connection: Connection, size_bytes: float) -> float:
        return size_bytes / self._flow.stream_bytes / self._flow.route_speed(connection)

    def all_data(self, connection: Connection) -> float:
        """What all its data needs on its route, if the design or a measurement tells how much."""
        flow = self._flow
        if not flow.is_routed(connection):
            return 0
        if one := self.one_buffer(connection):
            return max(flow.transfer_cycles(connection), one) * self._iterations
        for sink in connection.sinks:
            port = self._stamped.get(sink.node)
            if port and port.element_bytes:
                return self._cycles(connection, int(port.elements.sum()) * port.element_bytes)
            actor = flow.actor(sink.node)
            if isinstance(actor, Tile) and connection.source.node in flow.ports:
                core = self._cores.get(actor)
                reads = core.traffic.get((Access.STREAM, False), ()) if core else ()
                return self._cycles(connection, max(reads, default=0))
        return 0

    def input_queues(self) -> dict[str, float]:
        """For each connection from a port, the cycles of the packets that are sent before it."""
        queued = {}
        for name in self._flow.ports:
            cycles = 0.0
            for end in self._flow.ends(name):
                if end.writes:
                    queued[end.connection.name] = cycles
                    cycles += self.one_buffer(end.connection)
        return queued
