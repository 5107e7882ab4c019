"""The fewest passes that answer a question about a design, within what XRT can measure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import LATENCY, Kind, bank_sets, find_metric_set
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Design, Direction, Port, PortKind
from aieprof.notices import Notice, listed
from aieprof.settings.allocation.counters import allocate, is_served
from aieprof.settings.checks.differences import select_as_xrt
from aieprof.settings.entries import Reading
from aieprof.settings.focus import DesignPart, Focus
from aieprof.settings.passes import Passes, XrtPass, out_of_reach
from aieprof.settings.releases import NEWEST, WITH_SECTIONS, Release
from aieprof.settings.resources import can_trace
from aieprof.settings.selection import Latency, Selection, Site
from aieprof.settings.source import Settings
from aieprof.settings.whole_run import plan_hang, plan_wall_time
from aieprof.settings.writing.for_release import on_all_tiles, within_release
from aieprof.settings.writing.packing import pack


class Question(StrEnum):
    OVERVIEW = "overview"
    STALLS = "stalls"
    BANDWIDTH = "bandwidth"
    LATENCY = "latency"
    CONFLICTS = "conflicts"
    DMA = "dma"
    EVERYTHING = "everything"
    WALL_TIME = "wall-time"
    HANG = "hang"


PURPOSES = {
    Question.OVERVIEW: "In one pass: busy cores, bank conflicts, one port a column",
    Question.STALLS: "What each core waits for, and in which call",
    Question.BANDWIDTH: "Throughput and stalls of each port, or of a kernel's channels",
    Question.LATENCY: "Cycles from an input's first word to an output's",
    Question.CONFLICTS: "Bank conflicts in each memory, and the stalls that they cause",
    Question.DMA: "Traffic of each DMA channel, and why it waits",
    Question.EVERYTHING: "All of these, and instruction mix, exceptions and locks",
    Question.WALL_TIME: "Where the host's time goes: its calls, the PL and the cores",
    Question.HANG: "What each core waits for when a run hangs",
}

WHOLE_RUN_PLANS = {Question.WALL_TIME: plan_wall_time, Question.HANG: plan_hang}
"""The questions that choose no tiles, and so can do without a design."""


def plan_question(
    question: Question, design: Design, focus: Focus | None = None, release: Release = NEWEST
) -> Passes:
    """Raises `AieprofError` for a graph, kernel or port that the design lacks."""
    part = DesignPart(design, focus or Focus())
    if question in WHOLE_RUN_PLANS:
        return WHOLE_RUN_PLANS[question](design, release)
    wanted = [*dict.fromkeys(_WANTS[question](part))]
    served = [each for each in wanted if is_served(each, Reading.XRT, design)]
    possible, lacking = within_release(served, release)
    notices = [*_gaps(question, part, wanted), *lacking]
    if release.name >= WITH_SECTIONS:
        runs, unnamed = pack(possible, design, release)
        notices += out_of_reach(unnamed, design)
    else:
        runs = on_all_tiles(possible)
        message = f"For {release} each set is put on all tiles, and on one port of each column."
        notices += [Notice.info("all-tiles", message)] if runs else []
    passes = [XrtPass.of(entries, Settings(Reading.INTENDED, release=release)) for entries in runs]
    if len(served) < len(wanted):
        sets = listed(each.set_name for each in wanted if each.site.module is Module.MEMORY)
        message = f"No XRT set reaches {sets}: its NPU build does not count in memory modules."
        notices.append(Notice.warning("out-of-reach", message))
    return Passes(passes, notices + _never_counted(passes, design))


def _want(kind: Kind, module: Module, tile: Tile, name: str, channel: int = 0) -> Selection:
    metric_set = find_metric_set(kind, module, name)
    assert metric_set is not None
    return Selection(Site(kind, module, tile), name, metric_set, (channel, 1))


def _counted(module: Module, tiles: Iterable[Tile], *names: str) -> list[Selection]:
    return [_want(Kind.PROFILE, module, tile, name) for tile in tiles for name in names]


def _on_port(port: Port, name: str) -> Selection:
    plain = _want(Kind.PROFILE, Module.INTERFACE, port.tile, name, port.channel or 0)
    return replace(plain, site=plain.site._replace(io=port.kind), ports=(port,))


def _memory_tiles(part: DesignPart) -> list[Tile]:
    return sorted({buffer.tile for buffer in part.buffers})


def _overview(part: DesignPart) -> Iterator[Selection]:
    yield from _counted(Module.CORE, part.cores, "heat_map")
    yield from _counted(Module.MEMORY, part.memories, "conflicts")
    yield from _counted(Module.MEMORY_TILE, _memory_tiles(part), "memory_stats")
    outputs_last = sorted(part.ports, key=lambda port: port.direction is Direction.OUTPUT)
    for port in {port.column: port for port in outputs_last}.values():
        yield _on_port(port, f"{port.direction}_throughputs")


def _stalls(part: DesignPart) -> Iterator[Selection]:
    yield from _counted(Module.CORE, part.cores, "stalls")
    if can_trace(part.design):
        yield from (_want(Kind.TRACE, Module.CORE, tile, "all_stalls") for tile in part.cores)
    else:
        yield from _counted(Module.CORE, part.cores, "heat_map")
    if not part.is_whole:
        yield from (_on_port(port, f"{port.direction}_stalls") for port in part.ports)


def _bandwidth(part: DesignPart) -> Iterator[Selection]:
    yield from (_on_port(port, f"{port.direction}_throughputs") for port in part.ports)
    if not part.is_whole:
        yield from _channels(part)
        yield from _streams(part)


def _streams(part: DesignPart) -> Iterator[Selection]:
    """Where the design does not list its connections, any core may have a stream."""
    if not part.design.connections:
        yield from _counted(Module.CORE, part.cores, "read_throughputs", "write_throughputs")
    tiles = {kernel.name: kernel.tile for kernel in part.kernels}
    for connection in part.design.connections:
        for end in endpoints(connection):
            if end.node in tiles and end.access is not Access.BUFFER:
                way = "write" if end is connection.source else "read"
                yield from _counted(Module.CORE, [tiles[end.node]], f"{way}_throughputs")


def _latency(part: DesignPart) -> Iterator[Selection]:
    for source, destination in part.paths():
        yield replace(_on_port(destination, LATENCY), latency=Latency(source, destination, 0))


def _conflicts(part: DesignPart) -> Iterator[Selection]:
    yield from _counted(Module.CORE, part.cores, "stalls")
    yield from _counted(Module.MEMORY, part.memories, "conflicts")
    banks = bank_sets(part.design.geometry.generation.traits.memory_tile_banks)
    yield from _counted(Module.MEMORY_TILE, _memory_tiles(part), *banks)


def _channels(part: DesignPart) -> Iterator[Selection]:
    for tile, s2mm, number in part.channels:
        name = "s2mm_throughputs" if s2mm else "mm2s_throughputs"
        yield _want(Kind.PROFILE, part.module_of(tile), tile, name, number)


def _dma(part: DesignPart) -> Iterator[Selection]:
    yield from _channels(part)
    for port in part.ports:
        if port.kind is PortKind.GMIO:
            yield from (
                _on_port(port, f"{port.direction}_{of}") for of in ("throughputs", "stalls")
            )


def _everything(part: DesignPart) -> Iterator[Selection]:
    for wants in (_overview, _stalls, _bandwidth, _latency, _conflicts, _dma, _streams):
        yield from wants(part)
    yield from _counted(Module.CORE, part.cores, "execution", "floating_point")
    yield from _counted(Module.MEMORY, part.memories, "dma_locks")


_WANTS: dict[Question, Callable[[DesignPart], Iterator[Selection]]] = {
    Question.OVERVIEW: _overview,
    Question.STALLS: _stalls,
    Question.BANDWIDTH: _bandwidth,
    Question.LATENCY: _latency,
    Question.CONFLICTS: _conflicts,
    Question.DMA: _dma,
    Question.EVERYTHING: _everything,
}
_NEEDS = {
    Question.BANDWIDTH: "port, stream or DMA channel",
    Question.LATENCY: "input port that leads to an output port",
    Question.DMA: "DMA channel",
}


def _gaps(question: Question, part: DesignPart, wanted: Sequence[Selection]) -> Iterator[Notice]:
    if not wanted:
        subject = "The design" if part.is_whole else "This part of the design"
        message = (
            f"{subject} has no {_NEEDS.get(question, 'kernel')}, so there is nothing to measure."
        )
        yield Notice.warning("nothing-to-measure", message)
        return
    watched = {port for each in wanted for port in each.ports}
    if question is Question.OVERVIEW and (left := [p.name for p in part.ports if p not in watched]):
        message = (
            f"A column counts for one port in a pass, so this leaves out {listed(left)}. "
            "`aieprof plan bandwidth` covers every port."
        )
        yield Notice.info("ports-left-out", message)
    if question in (Question.STALLS, Question.EVERYTHING) and not can_trace(part.design):
        message = (
            "The build has no trace, so stalls are counted and cannot be tied to calls. For that, "
            "compile it with --event-trace=runtime."
        )
        yield Notice.warning("trace-not-compiled", message)
    if any(each.latency for each in wanted) and not part.design.connections:
        message = (
            "The design's connections are unknown, so each output is paired with any input of its "
            "graph. Choose a pair with --port INPUT --port OUTPUT."
        )
        yield Notice.info("paths-unknown", message)


def _never_counted(passes: Sequence[XrtPass], design: Design) -> list[Notice]:
    """The events that come last in each set that has them, and so never get a counter."""
    plans = [
        allocate(select_as_xrt(each.settings, design), each.settings, design) for each in passes
    ]
    counted = {(probe.counter.tile, probe.event) for plan in plans for probe in plan.probes}
    lost: dict[str, None] = {}
    for shortfall in (each for plan in plans for each in plan.shortfalls):
        lost |= dict.fromkeys(e for e in shortfall.events if (shortfall.tile, e) not in counted)
    if not lost:
        return []
    message = (
        f"No XRT set reaches {listed(lost, most=8)} by counter: a set's fourth event finds none, "
        "since ECC scrubbing holds one of a core's four."
    )
    if "CASCADE_STALL" in lost and any(each.traces for each in passes):
        message += " The trace records cascade stalls."
    return [Notice.info("out-of-reach", message)]
