"""The settings for a run that was given none: what `report` needs to follow every wait.

One pass traces calls and stalls by kind. Counters watch only one DMA channel or port of a tile at
a time, so the later passes take each tile's in turn.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Access, Design
from aieprof.model.demands import may_fill_ddr
from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import Link, NodeKind
from aieprof.model.spec.schema import FloatExceptions, Spec
from aieprof.settings.entries import ALL, Entry, Everywhere, Named, Position, Reading, Scope, Tiles
from aieprof.settings.keys import trace_key
from aieprof.settings.passes import XrtPass
from aieprof.settings.plan import ModulePlan, Plan
from aieprof.settings.planning import plan_from_settings
from aieprof.settings.source import Settings

_MOST_PORT_SPANS = 400_000
"""A slow port can take a trace frame for every word. Beyond this, ports are only counted."""

_CORE_STOP = "USER_EVENT_1"
_OPTIONS = Settings(Reading.INTENDED, options={trace_key("buffer_size"): "1G"})


class PlannedPass(NamedTuple):
    description: str
    plan: Plan


def default_passes(layout: Layout) -> list[PlannedPass]:
    """They take every counter, so they need an array without ECC scrubbing."""
    spec, design = layout.spec, layout.design
    turns = defaultdict(list)
    for place, entries in _measurements(spec, design):
        turns[place].append(entries)
    counted = (
        [entry for entries in turn for entry in entries]
        for turn in zip_longest(*turns.values(), fillvalue=())
    )
    return [_planned(design, entries) for entries in (_traced(layout), *counted) if entries]


def most_traced_cycles(design: Design) -> int:
    """A stall takes a trace frame for every 1,023 cycles, so only so much of a run is traced."""
    return min(1 << 30, (1 << 34) // max(len(design.programs), 1))


def _traced(layout: Layout) -> list[Entry]:
    spec, design = layout.spec, layout.design

    def everywhere(module: Module, name: str) -> Entry:
        return Entry(Scope(Kind.TRACE, module), Everywhere(), name)

    throttled = may_fill_ddr(layout)
    spans = spec.iterations * sum(_port_spans(link, throttled) for link in layout.links)
    if spans > _MOST_PORT_SPANS:
        return [everywhere(Module.CORE, "all_stalls")] if design.kernels else []
    # The first generation has no room for cascade stalls beside the DMA inputs.
    crowded = design.geometry.generation is Generation.AIE and any(
        connection.source.access is Access.CASCADE for connection in design.connections
    )
    sets = (
        (design.kernels, Module.CORE, "all_stalls" if crowded else "all_stalls_s2mm"),
        (design.shared_buffers, Module.MEMORY_TILE, "all_dma"),
        (design.ports, Module.INTERFACE, "input_output_ports_stalls"),
    )
    return [everywhere(module, name) for nodes, module, name in sets if nodes]


def _port_spans(link: Link, throttled: bool) -> int:
    """Roughly its trace spans in an iteration: one a transfer, or one a word if it is slow."""
    ends = [end for end in link.terminals if end.switch_port]
    if all(end.kind is NodeKind.KERNEL and end.channel is None for end in ends):
        return 0  # No trace set watches a stream from core to core.
    slow = any(
        end.top_speed < 1 or (throttled and end.is_gmio) or end.is_kernel_stream for end in ends
    )
    inside = [end for end in ends if end.kind is not NodeKind.PORT]
    return sum(end.volume // (4 if slow else end.size) for end in inside)


def _measurements(spec: Spec, design: Design) -> Iterator[tuple[Tile, tuple[Entry, ...]]]:
    """Each thing to count, with the tile whose counters it takes."""
    geometry = design.geometry

    def on(tile: Tile, module: Module, name: str, *channels: int) -> Entry:
        position = Position(tile.column, tile.row - geometry.first_row(module))
        return Entry(Scope(Kind.PROFILE, module), Tiles(position), name, channels)

    cores = dict.fromkeys(kernel.tile for kernel in design.kernels)
    memories = dict.fromkeys(
        end.memory
        for connection in design.connections
        for end in (connection.source, *connection.sinks)
        if end.memory and Module.MEMORY in geometry.modules_at(end.memory)
    )
    for tile in cores | memories:
        core = [on(tile, Module.CORE, "heat_map")] if tile in cores else []
        yield tile, (*core, on(tile, Module.MEMORY, "conflicts"))
        if tile in cores:
            yield tile, (on(tile, Module.CORE, "stalls"),)
    for tile, name, channel in dict.fromkeys(_dma_channels(design)):
        yield tile, (on(tile, geometry.modules_at(tile)[0], name, channel),)
    for port in design.ports:
        # By name, since a PLIO's stream and a GMIO's channel can have the same number.
        scope, name = Scope(Kind.PROFILE, Module.INTERFACE), f"{port.direction}_throughputs"
        yield port.tile, (Entry(scope, Named(ALL, port.name), name, (port.channel or 0,)),)
    if any(kernel.fp_exceptions != FloatExceptions() for kernel in spec.kernels.values()):
        for tile in cores:
            yield tile, (on(tile, Module.CORE, "floating_point"),)


def _dma_channels(design: Design) -> Iterator[tuple[Tile, str, int]]:
    """The tile, metric set and number of each channel in a compute or memory tile."""
    for connection in design.connections:
        for end in (*connection.sinks, connection.source):
            if end.memory and end.memory.row and end.dma_channel is not None:
                direction = "mm2s" if end is connection.source else "s2mm"
                yield end.memory, f"{direction}_throughputs", end.dma_channel


def _planned(design: Design, entries: list[Entry]) -> PlannedPass:
    asked = XrtPass.of(entries, _OPTIONS)
    plan, _ = plan_from_settings(asked.settings, design, in_use={})
    modules = tuple(map(_outlasting_event1, plan.modules))
    return PlannedPass(asked.description, replace(plan, modules=modules))


def _outlasting_event1(module: ModulePlan) -> ModulePlan:
    """XRT ends a core's trace on `event1()`, which kernels also call to mark a region."""
    if module.module is not Module.CORE or module.trace is None:
        return module
    broadcasts = [
        replace(each, event=_CORE_STOP) if each.event == module.trace.stop else each
        for each in module.broadcasts
    ]
    return replace(module, trace=replace(module.trace, stop=_CORE_STOP), broadcasts=broadcasts)
