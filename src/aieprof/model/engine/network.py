"""From a placed design to actors, semaphores and FIFOs."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from aieprof.arch.generations import Generation, Tile
from aieprof.design.structure import Access
from aieprof.model import constants
from aieprof.model.demands import may_fill_ddr
from aieprof.model.engine.parts import (
    Actor,
    Fifo,
    Flow,
    Hold,
    ResourceUse,
    Semaphore,
    TimedOperation,
)
from aieprof.model.engine.resources import Bank, FairBandwidth, QueuedBandwidth, Resource
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import Link, NodeKind, Terminal


class Network:
    """Everything but the cores' programs."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        generation = layout.design.geometry.generation
        self.traits = generation.traits
        self.tile_traits = constants.TILE_TRAITS[generation]
        self._lock_per_copy = generation is Generation.AIE
        self.cores = {tile: Actor(is_core=True) for tile in layout.cores}
        self._core_of = {n: self.cores[tile] for tile, names in layout.cores.items() for n in names}
        self.movers: dict[Terminal, Actor] = {}
        """The DMA channel or port at each end that has one."""
        self.fifos: dict[Terminal, list[Fifo]] = {}
        self.core_holds: dict[Terminal, Hold] = {}
        self.holds: dict[Tile, list[Hold]] = {}
        """By the tile that has the locks."""
        self._mover_holds: dict[Terminal, Hold] = {}
        self._locks_used: Counter[Tile] = Counter()
        self.banks = self._shared_banks()
        for link in layout.links:
            self._add_link(link)
        for name in layout.spec.shared_buffers:
            self._add_shared_buffer(layout.terminals[name])
        self._paths = self._shared_paths()
        for link in layout.links:
            self._add_transfers(link)

    def flows(self, end: Terminal, size: int, cycles: float) -> list[Flow]:
        return [Flow(fifo, end, end.is_source, size, size / cycles) for fifo in self.fifos[end]]

    def transfer(self, end: Terminal, size: int) -> TimedOperation:
        """A DMA channel's or a port's move of so many bytes, without its locks."""
        cycles = size / self.traits.stream_bytes
        flows = self.flows(end, size, cycles)
        return TimedOperation(cycles, None, None, flows, self._paths.get(end, ()), end.top_speed)

    def bank_uses(
        self, hold: Hold, accesses_per_cycle: float, paired: float = 0
    ) -> list[ResourceUse]:
        """Nothing if the buffer has its banks to itself."""
        buffer = hold.terminal.buffer
        if buffer is None or not accesses_per_cycle:
            return []
        places = ([(buffer.tile, number) for number in copy] for copy in buffer.banks)
        copies = [[self.banks[place] for place in copy if place in self.banks] for copy in places]
        demand, span = min(accesses_per_cycle, 1), len(buffer.banks[0])
        return (
            [ResourceUse(copies, hold, demand / span, min(paired, demand) / span)]
            if any(copies)
            else []
        )

    def components(self) -> list[list[Actor]]:
        """Sets of actors that nothing joins to the rest. Cores, then ports, come first in each."""
        ends = sorted(self.movers, key=lambda end: end.kind is not NodeKind.PORT)
        actors = [*self.cores.values(), *(self.movers[end] for end in ends)]
        neighbours: dict[Actor | Resource, set[Actor | Resource]] = defaultdict(set)
        for actor in actors:
            neighbours[actor].update(
                semaphore.releaser.actor for h in actor.holds for semaphore in h.waits_on
            )
            for operation in dict.fromkeys(actor.operations):
                for flow in operation.flows:
                    neighbours[actor].update((flow.fifo.writer, flow.fifo.reader))
                for shared in (r for use in operation.uses for copy in use.copies for r in copy):
                    neighbours[actor].add(shared)
                    neighbours[shared].add(actor)
        first_of: dict[Actor | Resource, Actor] = {}
        components: dict[Actor, list[Actor]] = {}
        for actor in actors:
            reached: list[Actor | Resource] = [actor]
            while reached:
                if (part := reached.pop()) not in first_of:
                    first_of[part] = actor
                    reached += neighbours[part]
            components.setdefault(first_of[actor], []).append(actor)
        return list(components.values())

    def _shared_banks(self) -> dict[tuple[Tile, int], Bank]:
        ends = (end for link in self.layout.links for end in link.terminals)
        buffers = dict.fromkeys(end.buffer for end in ends if end.buffer)
        occupants = Counter(
            (b.tile, number) for b in buffers for copy in b.banks for number in copy
        )
        shared = (place for place, count in occupants.items() if count > 1)
        return {place: Bank(index, *place) for index, place in enumerate(shared)}

    def _shared_paths(self) -> dict[Terminal, list[ResourceUse]]:
        """Each end's use of DDR and of packet streams. DDR is left out if it can never be full."""
        layout, uses = self.layout, defaultdict(list)
        if may_fill_ddr(layout):
            ddr = FairBandwidth(layout.ddr_mb_per_s / layout.stream_mb_per_s)
            for end in layout.gmio_ends:
                uses[end].append(ResourceUse([[ddr]], demand=end.ddr_weight))
        for links in layout.packet_streams.values():
            ends = list(filter(None, map(self._packet_end, links)))
            speeds = (e.top_speed * e.size / (e.size + constants.PACKET_HEADER_BYTES) for e in ends)
            stream = ResourceUse([[QueuedBandwidth(min(speeds, default=1))]])
            for end in ends:
                uses[end].append(stream)
        return uses

    def _packet_end(self, link: Link) -> Terminal | None:
        """The end that waits its turn on a packet stream: a port, or else a DMA channel."""
        ends = [end for end in link.terminals if end in self.movers]
        return min(ends, key=lambda end: end.kind is not NodeKind.PORT, default=None)

    def _add_link(self, link: Link) -> None:
        for end in link.terminals:
            if end.is_kernel_buffer:
                self.core_holds[end] = Hold(self._core_of[end.node], end)
            if end.channel is not None or end.kind is NodeKind.PORT:
                self.movers[end] = Actor()
                if end.kind is not NodeKind.PORT:
                    self._mover_holds[end] = Hold(self.movers[end], end)
        if link.shares_memory:
            self._add_buffer([self.core_holds[link.source]], [self.core_holds[link.sinks[0]]])
            return
        for end in link.terminals:
            if end.is_kernel_buffer:
                core, dma = [self.core_holds[end]], [self._mover_holds[end]]
                self._add_buffer(*((core, dma) if end.is_source else (dma, core)))
        self.fifos[link.source] = [self._route(link, sink) for sink in link.sinks]
        for sink, fifo in zip(link.sinks, self.fifos[link.source], strict=True):
            self.fifos[sink] = [fifo]

    def _add_shared_buffer(self, ends: Sequence[Terminal]) -> None:
        writers = [self._mover_holds[end] for end in ends if not end.is_source]
        self._add_buffer(writers, [self._mover_holds[end] for end in ends if end.is_source])

    def _add_buffer(self, writers: list[Hold], readers: list[Hold]) -> None:
        end = (writers or readers)[0].terminal
        for writer in writers:
            for reader in readers:
                _add_semaphore(writer, reader, tokens=0)
                _add_semaphore(reader, writer, tokens=end.count)
        tile = end.buffer.tile if end.buffer else end.tile
        self.holds.setdefault(tile, []).extend(writers + readers)
        first = self._locks_used[tile]
        if self._lock_per_copy:
            empty = full = range(first, first + end.count)
        else:
            empty, full = range(first, first + 1), range(first + 1, first + 2)
        self._locks_used[tile] = full.stop
        for hold in writers + readers:
            hold.actor.holds.append(hold)
        for writer in writers:
            writer.acquired_locks, writer.released_locks = empty, full
        for reader in readers:
            reader.acquired_locks, reader.released_locks = full, empty

    def _route(self, link: Link, sink: Terminal) -> Fifo:
        source, tile = link.source, self.tile_traits
        writer, reader = (self.movers.get(end) or self._core_of[end.node] for end in (source, sink))
        if source.access is Access.CASCADE:
            capacity = constants.CASCADE_WORDS * self.traits.cascade_bytes
            return Fifo(writer, reader, source, sink, capacity, constants.CASCADE_CYCLES)
        hops = abs(source.tile.column - sink.tile.column) + abs(source.tile.row - sink.tile.row)
        words = hops * constants.SWITCH_WORDS + tile.last_switch_words + link.spec.fifo_depth
        for end in (source, sink):
            if end.kind is NodeKind.PORT and end.channel is None:
                words += constants.PL_FIFO_WORDS
            elif end.is_kernel_stream:
                words += tile.core_fifo_words
        latency = hops * constants.SWITCH_CYCLES + tile.last_switch_cycles
        if link.spec.fifo_in_memory and link.spec.fifo_depth:
            # The data leaves the switch for a DMA channel, and returns through another.
            latency += tile.last_switch_cycles + 2 * constants.DMA_LOCK_CYCLES
        return Fifo(writer, reader, source, sink, words * self.traits.stream_bytes, latency)

    def _add_transfers(self, link: Link) -> None:
        slowest = min(end.top_speed for end in link.terminals)
        accesses = slowest * self.traits.stream_bytes / constants.DMA_ACCESS_BYTES
        for end in link.terminals:
            if end in self.movers:
                transfer = self.transfer(end, end.size)
                if hold := self._mover_holds.get(end):
                    transfer.acquire = transfer.release = hold
                    transfer.uses = [*transfer.uses, *self.bank_uses(hold, accesses)]
                self.movers[end].operations = [transfer]


def _add_semaphore(releaser: Hold, acquirer: Hold, tokens: int) -> None:
    delay = constants.DMA_LOCK_CYCLES * sum(not hold.actor.is_core for hold in (releaser, acquirer))
    semaphore = Semaphore(releaser, acquirer, delay, deque([0.0] * tokens))
    releaser.signals.append(semaphore)
    acquirer.waits_on.append(semaphore)
