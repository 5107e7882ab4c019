"""Applies `Settings` to a `Design`: which set lands on which module, by XRT's precedence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.metric_sets import (
    BYTE_COUNT,
    LATENCY,
    Kind,
    MetricSet,
    Recipe,
    find_metric_set,
    metric_sets,
)
from aieprof.design.structure import Design, Direction, Port, PortKind
from aieprof.settings.entries import (
    ALL,
    DEFAULT_CHANNELS,
    OFF,
    Columns,
    Entry,
    Everywhere,
    LatencyEntry,
    Named,
    Reading,
    Scope,
    Tiles,
)
from aieprof.settings.names import Names, Use, column_of
from aieprof.settings.reading.xrt_grammar import (
    BYTE_VALUES,
    ENDLESS_LOOP,
    OUT_OF_BOUNDS,
    XrtCrashError,
)
from aieprof.settings.releases import WITH_PAIRED_SETS
from aieprof.settings.source import Settings

PROFILE_FALLBACK = "s2mm_throughputs"
_OTHER_HALF = {Module.CORE: Module.MEMORY, Module.MEMORY: Module.CORE}
_UNDIRECTED = (
    *("packets", LATENCY, BYTE_COUNT, "ddr_bandwidth", "read_bandwidth", "write_bandwidth"),
    *("peak_read_bandwidth", "peak_write_bandwidth"),
    *("detailed_ddr_read_bandwidth", "detailed_ddr_write_bandwidth"),
)


class Site(NamedTuple):
    """A place that holds one set. An interface tile is one site for each kind of port."""

    kind: Kind
    module: Module
    tile: Tile
    io: PortKind | None = None

    @property
    def scope(self) -> Scope:
        return Scope(self.kind, self.module)


class Latency(NamedTuple):
    source: Port
    destination: Port
    beats: int


@dataclass(frozen=True, slots=True)
class Selection:
    site: Site
    set_name: str
    """As XRT would print it: possibly an alias."""
    metric_set: MetricSet
    channels: tuple[int, int] = DEFAULT_CHANNELS
    ports: tuple[Port, ...] = ()
    """A profile watches only the first."""
    byte_count: int | None = None
    latency: Latency | None = None
    idle: bool = False
    """It is passed over when counters are handed out, since the module is thought unused."""
    entry: Entry | LatencyEntry | None = None
    """What put it here."""

    def recipe(self, generation: Generation) -> Recipe:
        gmio = self.site.io is PortKind.GMIO
        return self.metric_set.recipe(generation, gmio=gmio, channels=self.channels)


class Hit(NamedTuple):
    """What an entry finds at one site."""

    use: Use = Use()
    ports: tuple[Port, ...] = ()


def select(settings: Settings, design: Design) -> list[Selection]:
    """In the order in which counters are handed out. Raises `XrtCrashError` where XRT would."""
    names = Names(design, settings.reading, settings.graphs)
    claims = _Claims(names, pairs_sets=settings.release.name >= WITH_PAIRED_SETS)
    for kind, module in _SERVING_ORDER:
        entries = [entry for entry in settings.entries if entry.scope == (kind, module)]
        compiled = kind is Kind.PROFILE or design.event_trace == "runtime"
        if not (compiled and design.geometry.generation.traits.counters[module]):
            continue  # XRT does not even parse these keys
        if crash := settings.crashes.get(Scope(kind, module)):
            raise XrtCrashError(crash)
        if entries:
            for entry in _in_precedence(entries, settings.reading):
                claims.apply(entry)
            claims.settle(Scope(kind, module))
    timed = [end for entry in settings.latencies for end in _latency_ends(entry, names)]
    displaced = {each.site for each in timed}
    selections = timed + [each for each in claims.selections() if each.site not in displaced]
    return sorted(selections, key=_serving_position)


def hits(entry: Entry, names: Names) -> dict[Site, Hit]:
    """The sites that an entry selects, before any other entry has its say."""
    scope = entry.scope
    if scope.module is Module.INTERFACE:
        return _interface_hits(entry, names)
    match entry.target:
        case Named() as target:
            tiles = names.tiles(target, scope)
        case Tiles() as target:
            tiles = dict.fromkeys(_tiles_within(target, scope, names), Use())
        case _:
            tiles = names.tiles(Named(ALL, ALL), scope)
    return {Site(*scope, tile): Hit(use) for tile, use in tiles.items()}


def directions(set_name: str) -> set[Direction]:
    """XRT picks an interface set's ports by the words in its name."""
    words = {Direction.INPUT: ("input", "mm2s"), Direction.OUTPUT: ("output", "s2mm")}
    return {
        direction
        for direction in Direction
        if set_name in _UNDIRECTED or any(word in set_name for word in words[direction])
    }


def needs_gmio(metric_set: MetricSet) -> bool:
    return metric_set.module is Module.INTERFACE and metric_set.name.endswith("_details")


def traces_dma(set_name: str) -> bool:
    return any(word in set_name for word in ("dma", "s2mm", "mm2s"))


def is_idle(site: Site, metric_set: MetricSet, use: Use, reading: Reading) -> bool:
    """Whether the set is passed over here, because the module is thought to be unused."""
    if site.module is Module.MEMORY:
        return reading is Reading.XRT and not use.dma
    watches_dma = traces_dma(metric_set.name) if site.kind is Kind.TRACE else metric_set.paired
    return site.module is Module.CORE and not (use.core or watches_dma)


def takes_channel(metric_set: MetricSet, generation: Generation) -> bool:
    """Whether a channel changes what a compute or memory tile's set measures."""
    return metric_set.recipe(generation, channels=[0]) != metric_set.recipe(
        generation, channels=[1]
    )


def port_id(port: Port) -> int:
    """The number that a tile-based interface entry filters by."""
    return port.stream_id if port.kind is PortKind.PLIO else port.channel or 0


def set_in_xrt(scope: Scope, name: str) -> MetricSet | None:
    found = find_metric_set(*scope, name)
    return found if found and found.in_xrt and name != LATENCY else None


def fallback_name(scope: Scope) -> str:
    if scope.kind is Kind.PROFILE:
        return PROFILE_FALLBACK
    return next(each.name for each in metric_sets(*scope) if each.fallback)


_SERVING_ORDER = [
    (kind, module)
    for kind in (Kind.TRACE, Kind.PROFILE)
    for module in (Module.CORE, Module.MEMORY, Module.INTERFACE, Module.MEMORY_TILE)
]


def _serving_position(selection: Selection) -> tuple[int, bool, Tile, bool]:
    kind, module, tile, io = selection.site
    if selection.latency:
        return _SERVING_ORDER.index((kind, module)), False, Tile(0, 0), False
    return _SERVING_ORDER.index((kind, module)), True, tile, io is PortKind.GMIO


def _in_precedence(entries: Sequence[Entry], reading: Reading) -> list[Entry]:
    ordered = sorted(entries, key=lambda entry: entry.rank)
    if reading is Reading.XRT and entries[0].scope == (Kind.TRACE, Module.INTERFACE):
        # Here XRT's pass over named graphs takes the entries for all graphs a second time.
        first = [entry for entry in entries if entry.rank == 0]
        by_graph = [entry for entry in entries if entry.by_graph]
        return first + by_graph + ordered[len(by_graph) :]
    return ordered


def _tiles_within(target: Tiles, scope: Scope, names: Names) -> list[Tile]:
    start, offset = names.design.start_column, names.design.geometry.first_row(scope.module)
    first, last = (
        Tile(corner.column + start, (corner.row + offset) % BYTE_VALUES)
        for corner in (target.first, target.last or target.first)
    )
    used = names.used_tiles(scope)
    if target.last is None:
        return [first] if first in used else []
    if last.row == BYTE_VALUES - 1 and first.column <= last.column:
        raise XrtCrashError(ENDLESS_LOOP)
    columns, rows = range(first.column, last.column + 1), range(first.row, last.row + 1)
    return [tile for tile in used if tile.column in columns and tile.row in rows]


def _interface_hits(entry: Entry, names: Names) -> dict[Site, Hit]:
    target, set_name = entry.target, entry.set_name
    if set_name is not None and "uc_" in set_name:
        has_one = names.design.geometry.generation is Generation.AIE_ML_V2
        return {Site(*entry.scope, Tile(0, 0), PortKind.PLIO): Hit()} if has_one else {}
    if isinstance(target, Named):
        ports = names.ports(target, entry.scope)
    else:
        ports = names.ports(Named(ALL, ALL)) if target == Everywhere() else [*names.design.ports]
        if entry.channels and not entry.half_read:
            ports = [port for port in ports if port_id(port) == entry.channels[0]]
    if isinstance(target, Columns):
        last = target.first if target.last is None else target.last
        ports = [port for port in ports if target.first <= column_of(port, names.design) <= last]
    if set_name is not None and (set_name != OFF or names.reading is Reading.XRT):
        ports = [port for port in ports if port.direction in directions(set_name)]
    found = find_metric_set(*entry.scope, set_name or "")
    if found and needs_gmio(found) and names.reading is Reading.INTENDED:
        ports = [port for port in ports if port.kind is PortKind.GMIO] or ports
    # XRT files all of a column's ports under the kind of the one that it meets first.
    by_column: dict[int, list[Port]] = {}
    for port in ports:
        by_column.setdefault(port.column, []).append(port)
    return {
        Site(*entry.scope, port.tile, port.kind): Hit(ports=tuple(group))
        for group in by_column.values()
        for port in (group if set_name == OFF else group[:1])
    }


def _latency_ends(entry: LatencyEntry, names: Names) -> Iterator[Selection]:
    sources, destinations = names.ports(entry.source), names.ports(entry.destination)
    metric_set = find_metric_set(Kind.PROFILE, Module.INTERFACE, LATENCY)
    if sources and destinations and metric_set:
        latency = Latency(sources[0], destinations[0], entry.beats)
        for port in (latency.destination, latency.source):
            site = Site(Kind.PROFILE, Module.INTERFACE, port.tile, port.kind)
            yield Selection(site, LATENCY, metric_set, ports=(port,), latency=latency, entry=entry)


class _Claim(NamedTuple):
    set_name: str
    hit: Hit
    entry: Entry


@dataclass
class _Claims:
    """The claims so far. As in XRT, a tile keeps its channels until an entry gives others."""

    names: Names
    pairs_sets: bool
    claims: dict[Site, _Claim] = field(default_factory=dict)
    channels: dict[tuple[Kind, Tile, PortKind | None], tuple[int, int]] = field(
        default_factory=dict
    )
    byte_counts: dict[Site, int] = field(default_factory=dict)
    paired: dict[Tile, _Claim] = field(default_factory=dict)

    @property
    def literal(self) -> bool:
        return self.names.reading is Reading.XRT

    def apply(self, entry: Entry) -> None:
        interface = entry.scope.module is Module.INTERFACE
        yields = interface and entry.scope.kind is Kind.PROFILE and entry.target == Everywhere()
        found = hits(entry, self.names)
        if entry.set_name is None:
            if found:
                raise XrtCrashError(OUT_OF_BOUNDS)
            return
        for index, (site, hit) in enumerate(found.items()):
            if yields and any(site._replace(io=io) in self.claims for io in PortKind):
                continue
            if site in self.claims and (self.literal or not interface):
                hit = self.claims[site].hit  # XRT's map keeps the first key, and its ports
            self.claims[site] = _Claim(entry.set_name, hit, entry)
            if entry.byte_count is not None:
                self.byte_counts[site] = entry.byte_count
            slot = site.kind, site.tile, site.io
            resets = interface and not entry.by_graph
            old = DEFAULT_CHANNELS if resets else self.channels.get(slot, DEFAULT_CHANNELS)
            given = () if entry.half_read and index and not resets else entry.channels
            first, second = (*given, *old[len(given) :])
            self.channels[slot] = (first, second)

    def settle(self, scope: Scope) -> None:
        """Drop `off`, replace unknown sets, and spread a paired set to the tile's other module."""
        for site in [site for site in self.claims if site[:2] == scope]:
            claim = self.claims[site]
            name = claim.set_name
            found = set_in_xrt(scope, name) if self.literal else find_metric_set(*scope, name)
            on_plio = found is not None and needs_gmio(found) and site.io is PortKind.PLIO
            if claim.set_name in ("", OFF) or on_plio:
                del self.claims[site]
                continue
            if found is None:
                claim = self.claims[site] = claim._replace(set_name=fallback_name(scope))
                found = find_metric_set(*scope, claim.set_name)
            if found and found.paired and self.pairs_sets:
                self._pair(site, claim)
            elif self.literal and scope == (Kind.PROFILE, Module.MEMORY):
                self.claims[site] = self.paired.get(site.tile, claim)

    def _pair(self, site: Site, claim: _Claim) -> None:
        other = site._replace(module=_OTHER_HALF[site.module])
        self.paired[site.tile] = claim
        if other not in self.claims:
            self.claims[other] = claim
        elif self.literal and self.claims[other].set_name != claim.set_name:
            self.claims[other] = claim._replace(hit=self.claims[other].hit)

    def selections(self) -> Iterator[Selection]:
        for site, (set_name, (use, ports), entry) in self.claims.items():
            metric_set = find_metric_set(site.kind, site.module, set_name)
            assert metric_set is not None
            selection = Selection(
                site,
                set_name,
                metric_set,
                self.channels.get((site.kind, site.tile, site.io), DEFAULT_CHANNELS),
                ports,
                self.byte_counts.get(site, 0) if set_name == BYTE_COUNT else None,
                idle=is_idle(site, metric_set, use, self.names.reading),
                entry=entry,
            )
            if not self.literal and site.io is PortKind.GMIO:
                selection = _on_its_own_channel(selection)
            yield selection


def _on_its_own_channel(selection: Selection) -> Selection:
    """XRT counts channel 0's DMA events unless told otherwise, whichever port it watches."""
    first = selection.channels[0]
    ports = sorted(selection.ports, key=lambda port: port_id(port) != first)
    channel = ports[0].channel or 0
    if channel == first:
        return replace(selection, ports=tuple(ports))
    return replace(selection, channels=(channel, channel))
