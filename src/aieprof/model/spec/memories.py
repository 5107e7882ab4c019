"""Where buffers lie: memories, banks and the DMA channels that serve them."""

from collections import Counter
from collections.abc import Mapping, Sequence

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import SharedBuffer
from aieprof.model import constants
from aieprof.model.constants import BANKS, MEMORY_TILE_DMA_CHANNELS, TILE_DMA_CHANNELS
from aieprof.model.spec.links import Buffer, Link, Terminal
from aieprof.model.spec.mistakes import SpecError
from aieprof.model.spec.placement import checked_tile, reachable_memories, usable_columns
from aieprof.model.spec.schema import Spec


class Memories:
    """Hands out the array's memory. Each buffer gets banks of its own while there are any."""

    def __init__(self, geometry: Geometry, cores: Mapping[str, Tile]) -> None:
        self._geometry = geometry
        self._cores = cores
        self._tile_bytes = constants.TILE_TRAITS[geometry.generation].memory_bytes
        self._used: Counter[Tile] = Counter()
        self._occupants: Counter[tuple[Tile, int]] = Counter()
        self._channels: Counter[tuple[Tile, bool]] = Counter()
        self._awaited: Counter[tuple[Tile, bool]] = Counter()
        """By core and direction, the buffers that still need a DMA channel."""

    def place_kernel_buffers(self, links: Sequence[Link]) -> None:
        jobs: list[tuple[tuple[Terminal, ...], list[Tile]]] = []
        for link in links:
            if common := self._common_memories(link):
                jobs.append((link.terminals, common))
            else:
                jobs += (((e,), self._memories(e)) for e in link.terminals if e.is_kernel_buffer)
        # Those with the least freedom choose first.
        jobs.sort(key=lambda job: (not _wanted_banks(job[0]), len(job[1]) > 1, len(job[0])))
        self._awaited.update(
            (self._cores[ends[0].node], ends[0].is_source) for ends, _ in jobs if len(ends) == 1
        )
        for ends, tiles in jobs:
            self._place(ends, tiles)

    def place_shared_buffer(
        self, spec: Spec, name: str, ends: Sequence[Terminal], column: int
    ) -> SharedBuffer:
        key, wanted = f"shared_buffers.{name}", spec.shared_buffers[name]
        geometry = self._geometry
        if not geometry.memory_tile_rows:
            raise SpecError(key, f"{spec.device} has no memory tiles", "Use ve2802 or an NPU.")
        rows = range(1, geometry.first_core_row)
        tiles = [Tile(column, row) for column in range(geometry.columns) for row in rows]
        if wanted.tile:
            tiles = [checked_tile(wanted.tile, geometry, Module.MEMORY_TILE, f"{key}.tile")]
        for reading, needed in Counter(end.is_source for end in ends).items():
            spare = MEMORY_TILE_DMA_CHANNELS - needed
            tiles = [tile for tile in tiles if self._channels[tile, reading] <= spare]
        if not tiles:
            cause = (
                f"no memory tile has the DMA channels left ({MEMORY_TILE_DMA_CHANNELS} each way)"
            )
            raise SpecError(key, cause, "Split the buffer, multicast, or choose another `tile`.")
        size = sum(end.size for end in [end for end in ends if not end.is_source] or ends)
        need, usable = size * wanted.count, usable_columns(spec, geometry)
        tile = min(
            tiles,
            key=lambda t: (
                t.column not in usable,
                self._lacks(t, need),
                abs(t.column - column),
                -t.row,
            ),
        )
        self._used[tile] += need
        for end in ends:
            self._serve(end, tile)
        s2mm, mm2s = (
            tuple(e.channel for e in ends if e.is_source == reading and e.channel is not None)
            for reading in (False, True)
        )
        return SharedBuffer(spec.qualified(name), spec.graph, tile, size, wanted.count, s2mm, mm2s)

    def overfull(self) -> list[Tile]:
        return sorted(tile for tile in self._used if self._lacks(tile, 0))

    def _lacks(self, tile: Tile, size: int) -> bool:
        in_memory_tile = tile.row < self._geometry.first_core_row
        capacity = constants.MEMORY_TILE_BYTES if in_memory_tile else self._tile_bytes
        return self._used[tile] + size > capacity

    def _memories(self, end: Terminal) -> list[Tile]:
        tiles = reachable_memories(self._geometry, self._cores[end.node])
        if end.wanted_memory and end.wanted_memory not in tiles:
            cause = f"{end.node} cannot reach the memory of {end.wanted_memory}"
            raise SpecError(f"{end.key}.memory", cause, f"Use {' or '.join(map(str, tiles))}.")
        return [end.wanted_memory] if end.wanted_memory else tiles

    def _common_memories(self, link: Link) -> list[Tile]:
        """Where both ends could use the same buffer, with no DMA between them."""
        source, sink = link.source, link.sinks[0]
        routed = link.spec.dma or link.spec.packet_stream
        if routed or len(link.sinks) > 1 or source.size != sink.size:
            return []
        if not (source.is_kernel_buffer and sink.is_kernel_buffer):
            return []
        return [tile for tile in self._memories(source) if tile in self._memories(sink)]

    def _place(self, ends: tuple[Terminal, ...], tiles: list[Tile]) -> None:
        first, count = ends[0], max(end.count for end in ends)
        needs_dma = len(ends) == 1
        if needs_dma:
            self._awaited[self._cores[first.node], first.is_source] -= 1
            tiles = self._with_a_channel(first, tiles)
        size = max(end.size + end.margin for end in ends)
        span = min(-(-size * BANKS // self._tile_bytes), BANKS)
        wanted = _wanted_banks(ends)

        def drawbacks(tile: Tile) -> tuple[bool, int]:
            free = sum(not self._occupants[tile, bank] for bank in range(BANKS))
            return self._lacks(tile, size * count), max(span * count - free, 0)

        buffer = Buffer(tiles[0] if wanted else min(tiles, key=drawbacks), [])
        for copy in range(count):
            start = wanted[copy % len(wanted)] if wanted else self._emptiest(buffer.tile, span)
            buffer.banks.append(tuple((start + step) % BANKS for step in range(span)))
            self._occupants.update((buffer.tile, bank) for bank in buffer.banks[-1])
        self._used[buffer.tile] += size * count
        for end in ends:
            end.buffer, end.count = buffer, count
        if needs_dma:
            self._serve(first, buffer.tile)

    def _with_a_channel(self, end: Terminal, tiles: list[Tile]) -> list[Tile]:
        """Those with a DMA channel left. One that a neighbour's own core needs is a last resort."""
        left = {tile: TILE_DMA_CHANNELS - self._channels[tile, end.is_source] for tile in tiles}
        free = [tile for tile in tiles if left[tile]]
        if not free:
            cause = f"no DMA channel is left in a memory that {end.node} can reach"
            raise SpecError(end.key, cause, "Move kernels apart with `tile`, or use a stream.")
        own = self._cores[end.node]
        return [t for t in free if t == own or left[t] > self._awaited[t, end.is_source]] or free

    def _emptiest(self, tile: Tile, span: int) -> int:
        return min(
            range(BANKS - span + 1),
            key=lambda start: sum(self._occupants[tile, start + step] for step in range(span)),
        )

    def _serve(self, end: Terminal, tile: Tile) -> None:
        end.tile, end.channel = tile, self._channels[tile, end.is_source]
        end.switch_port = SwitchPort("dma", not end.is_source, end.channel)
        self._channels[tile, end.is_source] += 1


def _wanted_banks(ends: tuple[Terminal, ...]) -> tuple[int, ...]:
    return ends[0].wanted_banks or ends[-1].wanted_banks
