"""The design's graph, with what was measured of each node and connection."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis
from aieprof.analysis.rows import FunctionRow, PortRow
from aieprof.analysis.steady.record import Steady
from aieprof.design.structure import Access, Connection, Design, Kernel, Port
from aieprof.report.html.citations import named_by
from aieprof.report.html.facts import buffers, carrier
from aieprof.report.html.graph_layout import Point, Size, lay_out
from aieprof.report.html.names import abbreviations, busiest_functions, nodes_of, short_names
from aieprof.report.html.places import Places
from aieprof.report.text.page import number

_MOST_ROOMY_NODES = 40
_CHARACTER_WIDTH = 6.7
_LINE_HEIGHT = 15
_LONGEST_LINE = 26
_DOT = (8, 8)


@dataclass(frozen=True)
class Box:
    """A node, or the label that a connection runs through."""

    name: str
    kind: str
    lines: tuple[str, ...]
    details: tuple[str, ...]
    place: str
    """The key of the panel that it opens."""

    @property
    def size(self) -> Size:
        if not self.lines:
            return _DOT
        width = max(map(len, self.lines)) * _CHARACTER_WIDTH
        if self.kind == "link":
            return round(0.9 * width) + 14, _LINE_HEIGHT * len(self.lines) + 4
        return max(round(width) + 18, 64), _LINE_HEIGHT * len(self.lines) + 12


@dataclass(frozen=True)
class Wire:
    source: int
    target: int
    access: Access
    path: str
    on_path: bool


@dataclass(frozen=True)
class GraphView:
    boxes: list[tuple[Box, Point]]
    wires: list[Wire]
    width: int
    height: int
    limiting: frozenset[str]
    """The verdict's subject, and those that limit the design as much."""
    path: frozenset[str]
    path_title: str


def graph_view(analysis: Analysis, places: Places) -> GraphView | None:
    design, verdict = analysis.profile.design, analysis.verdict
    if design is None or not design.connections:
        return None
    rates = _rates(analysis)
    boxes = list(_node_boxes(analysis, design, rates, places))
    index = {box.name: place for place, box in enumerate(boxes)}
    roomy = len(boxes) <= _MOST_ROOMY_NODES
    named = {*named_by(verdict), *(finding.subject for finding in analysis.findings)}
    labelled = [each.name for each in design.connections if roomy or each.name in named]
    labels = abbreviations(labelled, _LONGEST_LINE)
    edges: dict[tuple[int, int], Access] = {}
    for connection in design.connections:
        sinks = [sink for sink in connection.sinks if sink.node in index]
        if sinks and connection.source.node in index:
            edges[index[connection.source.node], len(boxes)] = connection.source.access
            edges |= {(len(boxes), index[sink.node]): sink.access for sink in sinks}
            boxes.append(_connection_box(connection, rates, labels.get(connection.name), places))
    layout = lay_out([box.size for box in boxes], list(edges), 30 if roomy else 18)
    names = frozenset(box.name for box in boxes)
    limiting = names & _limiting(analysis, places)
    path = names & _with_connections({*verdict.path, *limiting}, design)
    return GraphView(
        list(zip(boxes, layout.centres, strict=True)),
        [
            Wire(*edge, access, _path(route), all(boxes[end].name in path for end in edge))
            for (edge, access), route in zip(edges.items(), layout.routes, strict=True)
        ],
        round(layout.width),
        round(layout.height),
        limiting,
        path,
        "critical path" if verdict.basis is Basis.SINGLE_PASS else "the waits that lead to it",
    )


def _with_connections(path: set[str], design: Design) -> set[str]:
    """A path that names only nodes takes the connections between them."""
    if any(connection.name in path for connection in design.connections):
        return path
    return path | {
        connection.name
        for connection in design.connections
        if connection.source.node in path and any(sink.node in path for sink in connection.sinks)
    }


def _limiting(analysis: Analysis, places: Places) -> set[str]:
    """A core that goes by its tile or its function stands for its kernels."""
    verdict, design = analysis.verdict, analysis.profile.design
    nodes = {node.name for node in nodes_of(design)}
    found = set(filter(None, (verdict.subject, *verdict.ties)))
    for name in found - nodes:
        if (place := places.by_name.get(name)) and not place.is_link:
            found.update(place.names)
    return found


def _rates(analysis: Analysis) -> dict[str, str]:
    """The measured throughput of each connection and of its ports, by their names."""
    if (flow := analysis.loads.flow) is None:
        return {}
    rows: dict[str, list[PortRow]] = defaultdict(list)
    # A port's rate comes first, so that one flow of data shows one figure.
    for row in sorted(analysis.ports, key=lambda row: row.direction is None):
        if row.channel and (end := flow.end_of(row.channel)):
            rows[end.connection.name].append(row)
    rates: dict[str, str] = {}
    for connection in flow.design.connections:
        names = (connection.name, *(port.name for port in flow.ports_of(connection)))
        rates |= dict.fromkeys(names, _rate(rows[connection.name]))
    return rates


def _rate(rows: Sequence[PortRow]) -> str:
    for figure, unit in (
        ("steady_mb_per_s", "MB/s"),
        ("steady_bytes_per_cycle", "B/cycle"),
        ("steady_beats_per_us", "beats/µs"),
        ("mb_per_s", "MB/s overall"),
        ("bytes_per_cycle", "B/cycle overall"),
    ):
        if known := [value for row in rows if (value := getattr(row, figure)) is not None]:
            return f"{number(known[0])} {unit}"
    return ""


def _node_boxes(
    analysis: Analysis, design: Design, rates: Mapping[str, str], places: Places
) -> Iterator[Box]:
    short, functions = short_names(design), busiest_functions(analysis)
    brief = abbreviations([*short.values(), *(k.function for k in design.kernels)], _LONGEST_LINE)
    nodes = {node.name: node for node in reversed(nodes_of(design))}
    for node in reversed(nodes.values()):
        if isinstance(node, Kernel):
            kind, about = "kernel", node.function
            figures = _pace(node, functions.get(node.tile, ()), analysis.loads)
        elif isinstance(node, Port):
            kind, about = "port", f"{node.kind.upper()} {node.direction}"
            figures = [rates.get(node.name, "")]
        else:
            kind, about, figures = "memory", "memory tile", [buffers(node.size_bytes, node.count)]
        shown = [brief.get(about, about), *figures]
        if len(nodes) > _MOST_ROOMY_NODES:
            shown = [figure.replace(" a call", "") for figure in figures[:1]]
        lines = tuple(dict.fromkeys(filter(None, (brief[short[node.name]], *shown))))
        details = (node.name, f"{about} on tile {node.tile}", *filter(None, figures))
        yield Box(node.name, kind, lines, details, places.by_name[node.name].key)


def _pace(kernel: Kernel, rows: Sequence[FunctionRow], loads: Steady) -> list[str]:
    """Its mean call as the verdict has it, or else over the whole capture; and its period."""
    row = next((each for each in rows if each.kernel == kernel.name), None)
    period = f"every {number(row.period.cycles)} cycles" if row and row.period else ""
    core = loads.cores.get(kernel.tile)
    if core and (call := core.calls.kernels.get(kernel.name)):
        return [f"{number(call.cycles)} cycles a call", period]
    if row and (each := row.inclusive or row.own):
        return [f"{number(each.mean)} cycles a call overall", period]
    return []


def _connection_box(
    connection: Connection, rates: Mapping[str, str], label: str | None, places: Places
) -> Box:
    """Without a label, it is a dot."""
    figures = tuple(filter(None, (carrier(connection), rates.get(connection.name))))
    lines = tuple(dict.fromkeys((label, *figures))) if label else ()
    key = places.connections[connection.name].key
    return Box(connection.name, "link", lines, (connection.name, *figures), key)


def _path(route: Sequence[Point]) -> str:
    """SVG path data: level stretches joined by S-curves."""
    steps = [f"M{route[0][0]:.0f} {route[0][1]:.0f}"]
    for (x0, y0), (x1, y1) in pairwise(route):
        if round(y0) != round(y1):
            middle = (x0 + x1) / 2
            steps.append(f"C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}")
        elif x0 != x1:
            steps.append(f"H{x1:.0f}")
    return "".join(steps)
