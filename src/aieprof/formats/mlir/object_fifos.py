"""Connections from `aie.objectfifo`, the form in which designs are written."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from aieprof.arch.generations import Module, Tile
from aieprof.design.core_loops import Step, Verb
from aieprof.design.structure import Access, Connection, Endpoint
from aieprof.formats.mlir.core_loop import stated_amount
from aieprof.formats.mlir.flows import dma_programs
from aieprof.formats.mlir.graph import GraphParts, dma_channels, link_name
from aieprof.formats.mlir.memrefs import Memref, first_memref
from aieprof.formats.mlir.syntax import SYMBOL, MlirOp

_VERBS = {"aie.objectfifo.acquire": Verb.ACQUIRE, "aie.objectfifo.release": Verb.RELEASE}

_Side = tuple[str, bool]
"""A FIFO, and whether a consumer is meant."""


@dataclass(frozen=True)
class _Fifo:
    name: str
    tiles: list[Tile]
    """The producer, then each consumer."""
    depths: list[int]
    pinned_channels: list[int | None]
    memref: Memref | None
    repeats: int
    needs_dma: bool
    one_depth: bool
    """Whether one number stands for the depth at every end."""

    @property
    def size_bytes(self) -> int | None:
        return self.memref.size_bytes if self.memref else None


@dataclass(frozen=True)
class _LinkShare:
    """How one FIFO meets a link."""

    link: str
    size_bytes: int | None
    """What the FIFO carries for each filling of the link's buffer."""


def add_object_fifos(device: MlirOp, parts: GraphParts) -> None:
    fifos = []
    for operation in device.walk("aie.objectfifo"):
        if fifo := _fifo(operation, parts):
            fifos.append(fifo)
        else:
            parts.unmodelled.append(f"the object FIFO on line {operation.line} is not placed")
    if not fifos:
        return
    builder = _EndBuilder(device, fifos, parts)
    for fifo in fifos:
        source, *sinks = builder.ends(fifo)
        parts.connections.append(Connection(fifo.name, source, tuple(sinks)))


class _EndBuilder:
    """Gives each end of each FIFO its node, its buffers and its DMA channel."""

    def __init__(self, device: MlirOp, fifos: Sequence[_Fifo], parts: GraphParts) -> None:
        self._parts = parts
        self._links = _links(device, {fifo.name: fifo for fifo in fifos})
        self._most_held = _note_uses(parts)
        self._taken: dict[tuple[Tile, bool], set[int]] = defaultdict(set)
        for tile, sink, number in dma_programs(device):
            self._taken[tile, sink].add(number)
        for fifo in fifos:
            for index, pinned in enumerate(fifo.pinned_channels):
                if pinned is not None:
                    self._taken[fifo.tiles[index], index > 0].add(pinned)

    def ends(self, fifo: _Fifo) -> list[Endpoint]:
        linked = (fifo.name, True) in self._links or (fifo.name, False) in self._links
        shared = None if fifo.needs_dma or linked else _shared_memory(fifo, self._parts)
        ends = []
        for index, (tile, depth) in enumerate(zip(fifo.tiles, fifo.depths, strict=True)):
            channel = None if shared else self._channel(fifo, index)
            end = Endpoint(
                fifo.name, Access.BUFFER, fifo.size_bytes, depth, shared or tile, (), channel
            )
            ends.append(self._attached(end, fifo, tile, sink=index > 0))
        return ends

    def _channel(self, fifo: _Fifo, index: int) -> int | None:
        """mlir-aie reserves the pinned channels, and hands out the rest in declaration order."""
        tile, sink, pinned = fifo.tiles[index], index > 0, fifo.pinned_channels[index]
        channels = range(dma_channels(self._parts.module_at(tile)))
        taken = self._taken[tile, sink]
        channel = next((n for n in channels if n not in taken), None) if pinned is None else pinned
        if channel is None or channel not in channels:
            self._parts.unmodelled.append(
                f"tile {tile} has {len(channels)} {'S2MM' if sink else 'MM2S'} channels, and its "
                "object FIFOs need more"
            )
            return None
        taken.add(channel)
        return channel

    def _attached(self, end: Endpoint, fifo: _Fifo, tile: Tile, *, sink: bool) -> Endpoint:
        parts = self._parts
        if parts.module_at(tile) == Module.INTERFACE:
            return parts.add_port(fifo.name, tile, end.dma_channel, fifo.memref, sink=sink)
        share = self._links.get((fifo.name, sink))
        if fifo.repeats > 1 and not sink and share is None:
            parts.unmodelled.append(f"{fifo.name} repeats its data")
        if most := self._most_held.get((tile, (fifo.name, sink))):
            if end.dma_channel is not None and fifo.one_depth and (most, end.count) != (1, 1):
                # Behind a DMA the compiler overrides a lone depth: `findObjectFifoSize` in
                # Xilinx/mlir-aie, AIEObjectFifoStatefulTransform.cpp.
                end = replace(end, count=most + 1)
            return replace(end, node=parts.cores[tile].name, port=fifo.name)
        if share is None or parts.module_at(tile) != Module.MEMORY_TILE:
            parts.unmodelled.append(f"no kernel or memory-tile link on {tile} uses {fifo.name}")
        if share is None:
            return parts.meet_shared_buffer(replace(end, node=f"{fifo.name}.end"), tile, sink=sink)
        end = parts.meet_shared_buffer(replace(end, node=share.link), tile, sink=sink)
        return replace(end, size_bytes=share.size_bytes)


def _links(device: MlirOp, fifos: Mapping[str, _Fifo]) -> dict[_Side, _LinkShare]:
    links = {}
    for link in device.walk("aie.objectfifo.link"):
        inputs, outputs = (
            [fifos[name] for name in re.findall(SYMBOL, side) if name in fifos]
            for side in link.text.partition("->")[::2]
        )
        if not inputs:
            continue
        sides = {True: inputs, False: outputs}
        totals = {sink: sum(each.size_bytes or 0 for each in sides[sink]) for sink in sides}
        for sink, members in sides.items():
            for fifo in members:
                share = (fifo.size_bytes or 0) * max(totals.values()) // (totals[sink] or 1)
                share *= 1 if sink else fifo.repeats
                links[fifo.name, sink] = _LinkShare(link_name(inputs[0].name), share or None)
    return links


def _fifo(operation: MlirOp, parts: GraphParts) -> _Fifo | None:
    stated_tiles = operation.tiles()
    tiles = [tile for tile in stated_tiles if tile and parts.module_at(tile)]
    name = operation.symbol()
    stated = re.search(r"\}\s*,\s*(\[[^\[\]]*\]|\d+)", operation.text)
    depths = [int(d) for d in re.findall(r"(?<!\w)\d{1,6}\b", stated[1])] if stated else []
    one_depth = len(depths) == 1
    if one_depth:
        depths *= len(tiles)
    if not name or len(tiles) < 2 or not len(tiles) == len(stated_tiles) == len(depths):
        return None
    if "padDimensions" in operation.text:
        parts.unmodelled.append(f"{name} pads its data")
    needs_dma = re.search(r"via_DMA(?!\s*=\s*false)|dimensions\w{1,40}\s*\[\s*<", operation.text)
    return _Fifo(
        name,
        tiles,
        depths,
        _pinned_channels(operation, len(tiles)),
        first_memref(operation.text),
        max(operation.integer("repeat_count") or 1, 1),
        bool(needs_dma),
        one_depth,
    )


def _pinned_channels(operation: MlirOp, ends: int) -> list[int | None]:
    """For each end, the channel that the design asks for. It writes -1 for any."""
    consumers = re.search(r"cons_dma_channels\s*=\s*array<\w+\s*:([^<>]*)>", operation.text)
    stated = [operation.integer("prod_dma_channel")]
    stated += map(int, re.findall(r"-?\d{1,6}", consumers[1]) if consumers else [])
    stated += [None] * ends
    return [None if channel is None or channel < 0 else channel for channel in stated[:ends]]


def _shared_memory(fifo: _Fifo, parts: GraphParts) -> Tile | None:
    """The tile whose memory both cores reach: their own, north, south or (AIE-ML) west."""
    if len(fifo.tiles) != 2 or any(parts.module_at(tile) != Module.CORE for tile in fifo.tiles):
        return None
    first, second = fifo.tiles
    if abs(first.column - second.column) + abs(first.row - second.row) > 1:
        return None
    return first if first.column == second.column else min(first, second)


def _note_uses(parts: GraphParts) -> dict[tuple[Tile, _Side], int]:
    """The most objects that each core asks for at once. Also fills in the cores' lock steps."""
    most: dict[tuple[Tile, _Side], int] = {}
    for core in parts.cores.values():
        for operation in core.operation.walk(*_VERBS):
            name, verb = operation.symbol() or "", _VERBS[operation.name]
            core.lock_steps[operation] = Step(verb, name)
            if verb is Verb.ACQUIRE:
                key = core.tile, (name, bool(re.search(r'\(\s*"?Consume', operation.text)))
                most[key] = max(most.get(key, 0), stated_amount(operation) or 1)
    return most
