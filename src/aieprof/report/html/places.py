"""The tiles and links of a run, each with what its panel says, and the names that lead to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis, Evidence
from aieprof.analysis.hang.record import CoreRow
from aieprof.analysis.rows import Metric
from aieprof.arch.generations import Module, Tile
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Connection
from aieprof.profile.counters import Counter
from aieprof.profile.traces import PcTrace, Trace
from aieprof.report.columns import load_window
from aieprof.report.html import facts
from aieprof.report.html.facts import Fact
from aieprof.report.html.names import busiest_functions, nodes_of
from aieprof.report.html.page import tile_key
from aieprof.report.json_rows import Json

WHOLE_CAPTURE = "Over the whole capture"
DESIGN = "In the design"
ESTIMATE = "In the estimate"
STATUS = "When the status was taken"

_KINDS = {
    Module.CORE: "core",
    Module.MEMORY: "core",
    Module.MEMORY_TILE: "memory",
    Module.INTERFACE: "interface",
}
_TITLES = {"core": "Compute tile", "memory": "Memory tile", "interface": "Interface tile"}


@dataclass
class Panel:
    key: str
    title: str
    tiles: list[Tile]
    """Where it shows on the timeline."""
    names: list[str] = field(default_factory=list)
    """A tile's kernels, ports and buffers, or a connection's source and then its sinks."""
    remarks: list[str] = field(default_factory=list)
    facts: dict[str, list[Fact]] = field(default_factory=dict)
    """By what they are of, such as `In the steady state`."""
    is_link: bool = False
    connection: str | None = None

    def add(self, scope: str, found: Iterable[Fact]) -> None:
        if known := list(found):
            self.facts.setdefault(scope, []).extend(known)

    def index_of(self, scope: str, figure: Evidence) -> int:
        """Where the figure stands among the facts of its scope. It is added if they lack it."""
        own = self.facts.setdefault(scope, [])
        for index, fact in enumerate(own):
            if fact.is_same(figure):
                return index
        own.append(Fact(figure.name, figure.value, figure.unit))
        return len(own) - 1


class LatencyEnd(NamedTuple):
    tile: Tile
    metric: Metric


class Places:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.kinds = _kinds_of_rows(analysis)
        """By row: `core`, `memory` or `interface`."""
        self.tiles = {tile: self._tile(tile) for tile in _used_tiles(analysis)}
        self.by_name: dict[str, Panel] = {}
        self.connections: dict[str, Panel] = {}
        self._node_tiles = {node.name: node.tile for node in nodes_of(analysis.profile.design)}
        self._links: list[Panel] = []
        self._add_tile_facts()
        self._add_links()
        self._add_names()

    def data(self) -> Json:
        """For scripts/panel.js."""
        return {
            "places": [_data(place) for place in (*self.tiles.values(), *self._links)],
            "names": [[name, place.key] for name, place in self.by_name.items()],
        }

    def of(self, figure: Evidence) -> Panel | None:
        """The link or the tile that the figure is of. One function may run on many tiles."""
        named = self.by_name.get(figure.subject or "")
        if figure.tile in self.tiles and (named is None or not named.is_link):
            return self.tiles[figure.tile]
        return named

    def _tile(self, tile: Tile) -> Panel:
        title = _TITLES.get(self.kinds.get(tile.row, ""), "Tile")
        return Panel(tile_key(tile), f"{title} {tile}", [tile])

    def _add_tile_facts(self) -> None:
        analysis, profile = self._analysis, self._analysis.profile
        steady = scope_of_loads(analysis)
        for node in nodes_of(profile.design):
            self.tiles[node.tile].names.append(node.name)
        for tile, core in analysis.loads.cores.items():
            self.tiles[tile].add(steady, facts.of_core(core))
            for other in core.stands_for:
                remark = f"Tile {tile} was measured, and runs the same program on the same sizes."
                self.tiles[other].remarks.append(remark)
        functions = busiest_functions(analysis)
        for row in analysis.tiles:
            place = self.tiles[row.tile]
            if row.cycles == 0:
                place.remarks.append("Its core was idle: it ran for no cycle.")
            elif self.kinds.get(row.tile.row) == "core":
                place.add(WHOLE_CAPTURE, facts.of_calls(functions.get(row.tile, ()), profile.clock))
                place.add(WHOLE_CAPTURE, facts.of_tile(row, profile.generation))
        for state in dumped_cores(analysis):
            self.tiles[state.tile].add(STATUS, facts.of_state(state))
        for tile, metric in latency_ends(analysis):
            name = f"latency from {metric.tile} to here"
            self.tiles[tile].add(WHOLE_CAPTURE, [Fact(name, metric.value, metric.unit)])

    def _add_links(self) -> None:
        loads, flow = self._analysis.loads, self._analysis.loads.flow
        if flow:
            for connection in flow.design.connections:
                place = self.connections[connection.name] = self._connection(connection)
                self.by_name |= {port.name: place for port in flow.ports_of(connection)}
        self.by_name |= self.connections
        scope = scope_of_loads(self._analysis)
        for link in loads.links:
            if link.name not in self.by_name:
                watched = [channel.tile for channel in link.channels if channel.tile]
                self.by_name[link.name] = self._link(link.name, watched)
            self.by_name[link.name].add(scope, facts.of_link(link, loads))
        # A port with several connections goes by the busiest, as it does in a verdict.
        for link in reversed(loads.ranked_links):
            self.by_name[link.subject] = self.connections.get(link.name) or self.by_name[link.name]

    def _connection(self, connection: Connection) -> Panel:
        nodes = [end.node for end in endpoints(connection)]
        tiles = [self._node_tiles[node] for node in nodes if node in self._node_tiles]
        place = self._link(f"Connection {connection.name}", tiles)
        place.names, place.connection = nodes, connection.name
        place.add(DESIGN, facts.of_connection(connection))
        return place

    def _link(self, title: str, tiles: list[Tile]) -> Panel:
        key = f"link {len(self._links)}"
        self._links.append(Panel(key, title, list(dict.fromkeys(tiles)), is_link=True))
        return self._links[-1]

    def _add_names(self) -> None:
        """Of several things with one name, a kernel comes first, then a link, then the rest."""
        analysis, design = self._analysis, self._analysis.profile.design
        functions = sorted(analysis.functions, key=lambda row: row.cycles)
        others = {
            **{row.name: row.tile for row in functions if not row.wrapper},
            **{core.subject: core.tile for core in reversed(analysis.loads.ranked_cores)},
            **{row.name: row.tile for row in analysis.ports if row.tile and row.direction},
            **self._node_tiles,
        }
        kernels = {kernel.name: kernel.tile for kernel in design.kernels} if design else {}
        self.by_name = {
            **{name: self.tiles[tile] for name, tile in others.items() if tile in self.tiles},
            **self.by_name,
            **{name: self.tiles[tile] for name, tile in kernels.items()},
            **{f"tile {tile}": place for tile, place in self.tiles.items()},
        }


def scope_of_loads(analysis: Analysis) -> str:
    """What the loads are of. Without loads, all that was measured is of the whole capture."""
    if analysis.verdict.basis is Basis.STATIC:
        return ESTIMATE
    loads = analysis.loads
    return f"In {load_window(loads)}" if loads.cores or loads.ranked_links else WHOLE_CAPTURE


def latency_ends(analysis: Analysis) -> list[LatencyEnd]:
    """Each latency's metrics, which are listed where it starts, with the tile where it ends."""
    ends = {
        (counter.tile, counter.channel): counter.latency.destination
        for counter in analysis.profile.counters
        if counter.latency and counter.latency.destination != counter.tile
    }
    return [
        LatencyEnd(ends[metric.tile, metric.channel], metric)
        for metric in analysis.metrics
        if metric.name.startswith("latency") and (metric.tile, metric.channel) in ends
    ]


def dumped_cores(analysis: Analysis) -> Sequence[CoreRow]:
    """The cores that a status dump or hang message lists."""
    return analysis.hang.cores if analysis.hang else ()


def _units(analysis: Analysis) -> list[Trace | PcTrace | Counter]:
    profile = analysis.profile
    return [*profile.traces, *profile.pc_traces, *profile.counters]


def _used_tiles(analysis: Analysis) -> list[Tile]:
    placed = (
        *nodes_of(analysis.profile.design),
        *analysis.tiles,
        *analysis.ports,
        *analysis.loads.cores.values(),
        *dumped_cores(analysis),
        *latency_ends(analysis),
        *_units(analysis),
    )
    return sorted({each.tile for each in placed if each.tile})


def _kinds_of_rows(analysis: Analysis) -> dict[int, str]:
    if design := analysis.profile.design:
        geometry = design.geometry
        return {row: _KINDS[geometry.modules_at(Tile(0, row))[0]] for row in range(geometry.rows)}
    cores = [row.tile for row in analysis.tiles if row.kernels or row.instructions is not None]
    cores += (row.tile for row in dumped_cores(analysis))
    measured = {unit.tile.row: _KINDS[unit.module] for unit in _units(analysis)}
    return {**{tile.row: "core" for tile in cores}, 0: "interface", **measured}


def _data(place: Panel) -> Json:
    return {
        "key": place.key,
        "title": place.title,
        "tiles": list(map(tile_key, place.tiles)),
        "names": place.names,
        "remarks": place.remarks,
        "connection": place.connection,
        "facts": [[scope, [fact.data() for fact in own]] for scope, own in place.facts.items()],
    }
