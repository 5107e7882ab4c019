"""Connections from `aie.flow` and DMA programs, the form to which object FIFOs are lowered."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aieprof.arch.generations import Module, Tile
from aieprof.design.core_loops import Step, Verb
from aieprof.design.structure import Access, Connection, Endpoint
from aieprof.formats.mlir.cores import Core
from aieprof.formats.mlir.descriptors import read_descriptor
from aieprof.formats.mlir.graph import GraphParts, dma_channels, link_name
from aieprof.formats.mlir.loops import LABEL, blocks
from aieprof.formats.mlir.memrefs import first_memref
from aieprof.formats.mlir.syntax import MlirOp

_SHARED_LOCKS = "locks that cores share outside an object FIFO"

_Channel = tuple[Tile, bool, int]
"""A tile, whether the channel is S2MM, and its number."""
_LockUses = defaultdict[tuple[MlirOp, Verb], list[tuple[Core, MlirOp]]]
"""By `aie.lock` and what is done to it: the cores that do so, with their `aie.use_lock`."""


def add_flows(device: MlirOp, parts: GraphParts) -> None:
    uses: _LockUses = defaultdict(list)
    for core in parts.cores.values():
        for operation in core.operation.walk("aie.use_lock"):
            if use := _lock_use(operation):
                uses[use].append((core, operation))
    builder = _FlowBuilder(device, parts, uses)
    for name, channels in builder.routes.items():
        source, *sinks = (builder.end(channel, name) for channel in channels)
        parts.connections.append(Connection(name, source, tuple(sinks)))
    _add_shared_memory(device, uses, parts)


class _FlowBuilder:
    """Recovers the object FIFOs behind the flows, from the names that lowering left."""

    def __init__(self, device: MlirOp, parts: GraphParts, uses: _LockUses) -> None:
        self._parts, self._uses = parts, uses
        self._programs = dma_programs(device)
        self._port_names = _port_names(device)
        self.routes: dict[str, list[_Channel]] = {}
        """By connection: its source, then its sinks."""
        self._links: dict[MlirOp, str] = {}
        """By the first buffer of a memory tile's set."""
        known = {connection.name for connection in parts.connections}
        for source, sinks in _routes(device, parts).items():
            name = self._fifo_name(source, sinks)
            if name in self.routes or name in known:
                name = f"{name}_{_place(source)}"
            self.routes[name] = [source, *sinks]
            for sink in sinks:
                for buffer in self._buffers(sink)[:1]:
                    # Each sink of a broadcast may have a link of its own.
                    own = name if len(sinks) == 1 else f"{name}_{sink[0].column}_{sink[0].row}"
                    self._links.setdefault(buffer, link_name(own))

    def end(self, channel: _Channel, connection: str) -> Endpoint:
        parts = self._parts
        tile, sink, number = channel
        if parts.module_at(tile) == Module.INTERFACE:
            return self._port_end(channel, connection)
        program, buffers = self._programs.get(channel, []), self._buffers(channel)
        end = _end(buffers, connection) if buffers else Endpoint(connection, Access.BUFFER)
        end = replace(end, memory=tile, dma_channel=number)
        sizes = [each.size_bytes for each in map(read_descriptor, _descriptors(program)) if each]
        if core := _partner(program, connection, self._uses):
            return replace(end, node=core.name, size_bytes=sizes[0] if sizes else end.size_bytes)
        if parts.module_at(tile) == Module.CORE or not buffers:
            parts.unmodelled.append(f"no core takes turns with the DMA channel {_place(channel)}")
        if not buffers:
            end = replace(end, node=_place(channel), port=None)
            return parts.meet_shared_buffer(end, tile, sink=sink)
        node = self._links.get(buffers[0], f"{_stem(buffers[0])}.end")
        end = parts.meet_shared_buffer(replace(end, node=node, port=None), tile, sink=sink)
        return replace(end, size_bytes=sum(sizes) // len(buffers) or end.size_bytes)

    def _port_end(self, channel: _Channel, connection: str) -> Endpoint:
        tile, sink, number = channel
        buffers = (buffer for other in self.routes[connection] for buffer in self._buffers(other))
        memref = next((first_memref(buffer.text) for buffer in buffers), None)
        name = self._port_names.get(channel, _place(channel))
        exists = number < dma_channels(Module.INTERFACE)
        return self._parts.add_port(name, tile, number if exists else None, memref, sink=sink)

    def _buffers(self, channel: _Channel) -> list[MlirOp]:
        descriptors = _descriptors(self._programs.get(channel, []))
        operands = (each for descriptor in descriptors for each in descriptor.operands())
        return list(dict.fromkeys(each for each in operands if each and each.name == "aie.buffer"))

    def _fifo_name(self, source: _Channel, sinks: Sequence[_Channel]) -> str:
        """A link's buffers bear the name of only one of its FIFOs, so a core's are preferred."""
        if port := next(filter(None, map(self._port_names.get, (source, *sinks))), None):
            return port
        by_trust = sorted(
            (channel for channel in (source, *sinks) if self._buffers(channel)),
            key=lambda channel: self._parts.module_at(channel[0]) != Module.CORE,
        )
        stems = [_stem(self._buffers(channel)[0]) for channel in by_trust]
        if not stems:
            return _place(source)
        if by_trust[0] == source and not stems[0].endswith("_cons"):
            return stems[0]
        stem = next((s for s, at in zip(stems, by_trust, strict=True) if at != source), stems[0])
        return re.sub(r"_\d+_cons$" if len(sinks) > 1 else "_cons$", "", stem) or _place(source)


def _place(channel: _Channel) -> str:
    tile, sink, number = channel
    return f"{'s2mm' if sink else 'mm2s'}{number}_{tile.column}_{tile.row}"


def _routes(device: MlirOp, parts: GraphParts) -> dict[_Channel, list[_Channel]]:
    sinks = defaultdict(list)
    for flow in device.walk("aie.flow"):
        tiles = [tile for tile in flow.tiles() if tile and parts.module_at(tile)]
        numbers = re.findall(r'DMA"?\s*:\s*(\d{1,2})\b', flow.text)
        if len(tiles) == len(numbers) == 2:
            sinks[tiles[0], False, int(numbers[0])].append((tiles[1], True, int(numbers[1])))
        elif "Trace" not in flow.text:
            parts.unmodelled.append("a flow that does not run from DMA to DMA")
    return sinks


def dma_programs(device: MlirOp) -> dict[_Channel, list[MlirOp]]:
    """The descriptors and lock operations of each channel."""
    programs = {}
    for memory in device.walk("aie.mem", "aie.memtile_dma"):
        tile, by_label = next(iter(memory.tiles()), None), blocks(memory.body)
        for start in memory.walk("aie.dma_start", "aie.dma"):
            if tile and (channel := re.search(r'(S2MM|MM2S)"?\s*,\s*(\d{1,2})\b', start.text)):
                program = list(start.walk()) or _chain(start, by_label)
                programs[tile, channel[1] == "S2MM", int(channel[2])] = program
    return programs


def _chain(start: MlirOp, by_label: Mapping[str, list[MlirOp]]) -> list[MlirOp]:
    visited: dict[str, list[MlirOp]] = {}
    jump: MlirOp | None = start
    while jump and (label := re.search(LABEL, jump.text)) and label[1] not in visited:
        block = visited[label[1]] = by_label.get(label[1], [])
        jump = next((operation for operation in block if operation.name == "aie.next_bd"), None)
    return [operation for block in visited.values() for operation in block]


def _lock_use(operation: MlirOp) -> tuple[MlirOp, Verb] | None:
    lock = operation.name == "aie.use_lock" and next(iter(operation.operands()), None)
    if not lock:
        return None
    return lock, Verb.RELEASE if re.search(r',\s*"?Release', operation.text) else Verb.ACQUIRE


def _partner(program: list[MlirOp], connection: str, uses: _LockUses) -> Core | None:
    """The core that acquires what the DMA releases, and releases what it acquires."""
    partner = None
    for lock, done in filter(None, map(_lock_use, program)):
        verb = Verb.ACQUIRE if done is Verb.RELEASE else Verb.RELEASE
        for partner, operation in uses[lock, verb]:
            partner.lock_steps[operation] = Step(verb, connection)
    return partner


def _add_shared_memory(device: MlirOp, uses: _LockUses, parts: GraphParts) -> None:
    """An object FIFO between neighbours has no flow. Only its locks' and buffers' names tell."""
    cores: dict[MlirOp, set[Tile]] = defaultdict(set)
    for (lock, _), users in uses.items():
        cores[lock].update(core.tile for core, use in users if use not in core.lock_steps)
    locks = {_name(lock): lock for lock, tiles in cores.items() if len(tiles) > 1}
    buffers = defaultdict(list)
    for buffer in device.walk("aie.buffer"):
        buffers[_stem(buffer)].append(buffer)
    for name, copies in buffers.items():
        empty, full = (locks.pop(f"{name}_{side}_lock", None) for side in ("prod", "cons"))
        if not (empty or full):
            continue
        pairs = ((empty, full), (full, empty)) if empty and full else ()
        ends: list[Endpoint] = []
        for taken, given in pairs:
            for verb, lock in ((Verb.ACQUIRE, taken), (Verb.RELEASE, given)):
                for core, operation in uses[lock, verb]:
                    core.lock_steps[operation] = Step(verb, name)
            takers = {core.tile: core for core, _ in uses[taken, Verb.ACQUIRE]}
            ends += (replace(_end(copies, name), node=core.name) for core in takers.values())
        if len(ends) == 2:
            parts.connections.append(Connection(name, ends[0], (ends[1],)))
        else:
            parts.unmodelled.append(_SHARED_LOCKS)
    if locks:
        parts.unmodelled.append(_SHARED_LOCKS)


def _port_names(device: MlirOp) -> dict[_Channel, str]:
    names = {}
    for allocation in device.walk("aie.shim_dma_allocation"):
        match = re.search(r"(S2MM|MM2S)\s*,\s*(\d{1,2})\b(?:\s*,\s*(\d{1,3})\b)?", allocation.text)
        if match and (name := allocation.symbol()):
            tile = next(iter(allocation.tiles()), None) or Tile(int(match[3] or 0), 0)
            names[tile, match[1] == "S2MM", int(match[2])] = name.removesuffix("_shim_alloc")
    return names


def _descriptors(program: list[MlirOp]) -> list[MlirOp]:
    return [operation for operation in program if operation.name == "aie.dma_bd"]


def _name(operation: MlirOp) -> str:
    """The compiler numbers the locks of a FIFO even where there is one of each."""
    name = operation.word("sym_name") or (operation.result or "").removeprefix("%")
    return name.removesuffix("_0") if operation.name == "aie.lock" else name


def _stem(buffer: MlirOp) -> str:
    return re.sub(r"_buff_\d+$", "", _name(buffer))


def _end(buffers: list[MlirOp], name: str) -> Endpoint:
    banks = {bank for buffer in buffers if (bank := buffer.integer("mem_bank")) is not None}
    memref = first_memref(buffers[0].text)
    return Endpoint(
        node=name,
        access=Access.BUFFER,
        size_bytes=memref.size_bytes if memref else None,
        count=len(buffers),
        memory=next(iter(buffers[0].tiles()), None),
        banks=tuple(sorted(banks)),
        port=name,
    )
