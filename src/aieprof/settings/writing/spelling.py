"""Spells selections as entries that mean the same to XRT as to a reader.

XRT takes no channel after a profiled tile. It does keep a tile's channel when a later entry
changes the set, so a graph-based entry can carry the channel for a tile-based one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design, Port, PortKind
from aieprof.settings import keys
from aieprof.settings.diagnostics import Place
from aieprof.settings.entries import (
    ALL,
    DEFAULT_CHANNELS,
    OFF,
    AnyEntry,
    Columns,
    Entry,
    Everywhere,
    LatencyEntry,
    Named,
    Position,
    Reading,
    Scope,
    Tiles,
)
from aieprof.settings.names import (
    Names,
    column_of,
    kernel_words,
    last_part,
    port_words,
    position_of,
)
from aieprof.settings.reading.entry_checks import read_entries
from aieprof.settings.releases import WITH_PAIRED_SETS, WITHOUT_STREAM_FILTER, Release
from aieprof.settings.selection import Selection, hits, is_idle, port_id, takes_channel


class Speller:
    def __init__(self, design: Design, release: Release) -> None:
        self._design = design
        self._release = release
        self._readings = [Names(design, reading) for reading in Reading]
        self._xrt = Names(design, Reading.XRT)
        # From schema 3 on, only the memory module's keys reach a tile that holds no kernel.
        by_memory = design.metadata_schema >= 3 or release.name < WITH_PAIRED_SETS
        self._dma_module = Module.MEMORY if by_memory else Module.CORE
        self._carrier = cache(self._find_carrier)

    def can_spell(self, selection: Selection) -> bool:
        if selection.site.module is Module.INTERFACE:
            return self._interface_entry(selection) is not None
        return selection.site.tile in self._xrt.used_tiles(self._scope(selection))

    def shared_channel(self, selection: Selection) -> tuple[Scope, int] | None:
        """A channel that no name can carry to this tile, so that all such tiles must share it."""
        channel, scope = self._channel(selection), self._channel_scope(selection)
        if channel is None or self._carrier(scope, selection.site.tile):
            return None
        return scope, channel

    def entries(self, selections: Sequence[Selection]) -> list[AnyEntry]:
        """For selections that fit one run."""
        shared = dict(filter(None, map(self.shared_channel, selections)))
        by_scope: dict[Scope, list[Selection]] = {}
        for each in selections:
            by_scope.setdefault(self._scope(each), []).append(each)
        entries: list[AnyEntry] = []
        carriers: list[Entry] = []
        for scope, group in by_scope.items():
            if scope.module is Module.INTERFACE:
                entries += filter(None, map(self._interface_entry, group))
            elif whole := self._everywhere(scope, group):
                entries.append(whole)
            else:
                entries += self._tile_entries(scope, group, shared)
                carriers += (
                    Entry(wide, Named(ALL, ALL), OFF, (shared[wide],))
                    for wide in map(self._channel_scope, group)
                    if shared.get(wide)
                )
        spelled = dict.fromkeys((*carriers, *entries))
        return [replace(entry, place=Place(text=str(entry))) for entry in spelled]

    def _scope(self, selection: Selection) -> Scope:
        paired = selection.metric_set.paired
        return self._channel_scope(selection) if paired else selection.site.scope

    def _channel_scope(self, selection: Selection) -> Scope:
        """The two modules of a compute tile share one channel."""
        kind, module = selection.site.scope
        compute = kind is Kind.PROFILE and module in (Module.CORE, Module.MEMORY)
        return Scope(kind, self._dma_module if compute else module)

    def _channel(self, selection: Selection) -> int | None:
        """The channel of a profiled compute or memory tile, where it matters."""
        kind, module = selection.site.scope
        if kind is Kind.TRACE or module is Module.INTERFACE:
            return None
        metric_set = selection.metric_set
        if metric_set.paired or takes_channel(metric_set, self._design.geometry.generation):
            return selection.channels[0]
        return None

    def _own_channels(self, selection: Selection) -> tuple[int, ...]:
        """Those that can follow a traced tile."""
        traced = selection.site.scope == (Kind.TRACE, Module.MEMORY_TILE)
        return selection.channels if traced and selection.channels != DEFAULT_CHANNELS else ()

    def _everywhere(self, scope: Scope, group: Sequence[Selection]) -> Entry | None:
        first = group[0]
        alike = {(each.set_name, self._channel(each), self._own_channels(each)) for each in group}
        live = {
            tile
            for tile, use in self._xrt.used_tiles(scope).items()
            if not is_idle(
                first.site._replace(module=scope.module), first.metric_set, use, Reading.XRT
            )
        }
        if len(alike) > 1 or live != {each.site.tile for each in group}:
            return None
        channel = self._channel(first)
        channels = (channel,) if channel else self._own_channels(first)
        return Entry(scope, Everywhere(), first.set_name, channels)

    def _tile_entries(
        self, scope: Scope, group: Sequence[Selection], shared: Mapping[Scope, int]
    ) -> Iterator[Entry]:
        positions: dict[tuple[str, tuple[int, ...]], list[Position]] = {}
        for each in group:
            tile, wide = each.site.tile, self._channel_scope(each)
            channel = self._channel(each)
            if channel is not None and channel != shared.get(wide, 0):
                name = self._carrier(wide, tile)
                assert name is not None
                yield Entry(wide, name, each.set_name if wide == scope else OFF, (channel,))
                if wide == scope:
                    continue
            position = position_of(tile, scope.module, self._design)
            positions.setdefault((each.set_name, self._own_channels(each)), []).append(position)
        for (set_name, channels), places in positions.items():
            yield from (Entry(scope, tiles, set_name, channels) for tiles in rectangles(places))

    def _find_carrier(self, scope: Scope, tile: Tile) -> Named | None:
        """A kernel's or buffer's name that selects this tile alone."""
        if scope.module is Module.MEMORY_TILE:
            buffers = (each for each in self._design.shared_buffers if each.tile == tile)
            members = [(each.graph, [last_part(each.name)]) for each in buffers]
        else:
            members = [
                (each.graph, kernel_words(each)[::-1]) for each in self._design.kernels_at(tile)
            ]
        for name in (name for member in members for name in _names(*member)):
            alone = all(names.tiles(name, scope).keys() == {tile} for names in self._readings)
            if alone and _is_plain(Entry(scope, name, OFF)):
                return name
        return None

    def _interface_entry(self, selection: Selection) -> AnyEntry | None:
        if selection.latency:
            source, destination = map(self._port_name, selection.latency[:2])
            entry = (
                source
                and destination
                and LatencyEntry(source, destination, selection.latency.beats)
            )
            return entry if entry and _is_plain(entry) else None
        if not selection.ports:
            return Entry(selection.site.scope, Everywhere(), selection.set_name)
        profiled = selection.site.kind is Kind.PROFILE
        wanted = selection.ports[:1] if profiled else selection.ports
        watching = {
            entry: found
            for entry in self._interface_forms(selection, wanted[0])
            if (found := self._ports_of(entry)) >= {*wanted} and _is_plain(entry)
            if found == {*wanted} or not profiled
        }
        return min(watching, key=lambda entry: len(watching[entry]), default=None)

    def _interface_forms(self, selection: Selection, port: Port) -> Iterator[Entry]:
        scope, name, size = selection.site.scope, selection.set_name, selection.byte_count
        on_second_channel = port.kind is PortKind.GMIO and port.channel and size is None
        channels = (port_id(port),) if on_second_channel else ()
        if self._release.has_key(keys.metric_key(scope, by_graph=True)):
            for target in _names(port.graph, port_words(port)):
                yield Entry(scope, target, name, channels, size)
        if size is None:
            column = Columns(column_of(port, self._design))
            if port.kind is PortKind.GMIO or self._release.name not in WITHOUT_STREAM_FILTER:
                yield Entry(scope, column, name, (port_id(port),))
            yield Entry(scope, column, name)

    def _ports_of(self, entry: Entry) -> set[Port]:
        """Empty unless both readings find the same."""
        meant, actual = (
            {port for hit in hits(entry, names).values() for port in hit.ports}
            for names in self._readings
        )
        return meant if meant == actual else set()

    def _port_name(self, port: Port) -> Named | None:
        exact = (
            name
            for name in _names(port.graph, port_words(port))
            if all(names.ports(name) == [port] for names in self._readings)
        )
        return next(exact, None)


def _names(graph: str, words: Sequence[str]) -> Iterator[Named]:
    graphs = dict.fromkeys(filter(None, (graph.partition(".")[0], graph, ALL)))
    return (Named(each, word) for word in words for each in graphs if word != ALL)


def _is_plain(entry: AnyEntry) -> bool:
    """A design's names may hold characters that have a meaning in a selector."""
    text = str(entry)
    read, mistakes = read_entries(keys.key_of(entry), text, Place())
    return text.isprintable() and not mistakes and [*map(str, read)] == [text]


def rectangles(positions: Iterable[Position]) -> Iterator[Tiles]:
    """Ranges that cover just these positions: XRT warns of each unused tile in a range."""
    left = set(positions)
    for first in sorted(left):
        if first not in left:
            continue
        column, row = first
        while Position(column, row + 1) in left:
            row += 1
        rows = range(first.row, row + 1)
        while all(Position(column + 1, each) in left for each in rows):
            column += 1
        left -= {Position(c, r) for c in range(first.column, column + 1) for r in rows}
        yield Tiles(first, None if first == (column, row) else Position(column, row))
