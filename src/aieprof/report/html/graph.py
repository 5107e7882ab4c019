"""The design's graph, with what was measured of each node and connection."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.rows import FunctionRow, PortRow
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Connection, Design, Kernel, Port
from aieprof.report.html.graph_layout import Point, Size, lay_out
from aieprof.report.html.names import busiest_functions, nodes_of, short_names
from aieprof.report.text.page import number

_MOST_ROOMY_NODES = 40
_CHARACTER_WIDTH = 6.7
_LINE_HEIGHT = 15
_LONGEST_LINE = 24
_DOT = (8, 8)


@dataclass(frozen=True)
class Box:
    """A node, or the label that a connection runs through."""

    name: str
    kind: str
    lines: tuple[str, ...]
    details: tuple[str, ...]
    tile: Tile | None = None

    @property
    def size(self) -> Size:
        if not self.lines:
            return _DOT
        width = max(map(len, self.lines)) * _CHARACTER_WIDTH
        if self.tile is None:
            return round(0.9 * width) + 14, _LINE_HEIGHT * len(self.lines) + 4
        return max(round(width) + 18, 64), _LINE_HEIGHT * len(self.lines) + 12


@dataclass(frozen=True)
class Wire:
    source: int
    target: int
    access: Access
    path: str
    limiting: bool


@dataclass(frozen=True)
class GraphView:
    boxes: list[tuple[Box, Point]]
    wires: list[Wire]
    width: int
    height: int
    subject: str | None
    limiting: frozenset[str]
    names: frozenset[str]


def graph_view(analysis: Analysis) -> GraphView | None:
    design = analysis.profile.design
    if design is None or not design.connections:
        return None
    rates = _rates(analysis)
    boxes = list(_node_boxes(analysis, design, rates))
    index = {box.name: place for place, box in enumerate(boxes)}
    roomy = len(boxes) <= _MOST_ROOMY_NODES
    edges: dict[tuple[int, int], Access] = {}
    for connection in design.connections:
        sinks = [sink for sink in connection.sinks if sink.node in index]
        if sinks and connection.source.node in index:
            edges[index[connection.source.node], len(boxes)] = connection.source.access
            edges |= {(len(boxes), index[sink.node]): sink.access for sink in sinks}
            boxes.append(_connection_box(connection, rates, roomy))
    layout = lay_out([box.size for box in boxes], list(edges), 30 if roomy else 18)
    subject = analysis.verdict.subject
    limiting = frozenset(filter(None, (*analysis.verdict.path, subject)))
    names = frozenset(box.name for box in boxes)
    return GraphView(
        list(zip(boxes, layout.centres, strict=True)),
        [
            Wire(*edge, access, _path(route), all(boxes[end].name in limiting for end in edge))
            for (edge, access), route in zip(edges.items(), layout.routes, strict=True)
        ],
        round(layout.width),
        round(layout.height),
        subject,
        limiting & names,
        names,
    )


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


def _node_boxes(analysis: Analysis, design: Design, rates: Mapping[str, str]) -> Iterator[Box]:
    short, functions = short_names(design), busiest_functions(analysis)
    nodes = {node.name: node for node in reversed(nodes_of(design))}
    for node in reversed(nodes.values()):
        if isinstance(node, Kernel):
            kind, about = "kernel", node.function
            figures = _pace(node, functions.get(node.tile, ()))
        elif isinstance(node, Port):
            kind, about = "port", f"{node.kind.upper()} {node.direction}"
            figures = [rates.get(node.name, "")]
        else:
            kind, about, figures = "memory", "memory tile", [_buffers(node.size_bytes, node.count)]
        shown = [about, *figures]
        if len(nodes) > _MOST_ROOMY_NODES:
            shown = [figure.removesuffix(" a call") for figure in figures[:1]]
        lines = tuple(_clipped(line) for line in (short[node.name], *shown) if line)
        details = (node.name, f"{about} on tile {node.tile}", *filter(None, figures))
        yield Box(node.name, kind, lines, details, node.tile)


def _pace(kernel: Kernel, rows: Sequence[FunctionRow]) -> list[str]:
    for row in rows:
        each = row.inclusive or row.own
        if each and row.kernel == kernel.name:
            period = f"every {number(row.period.cycles)} cycles" if row.period else ""
            return [f"{number(each.mean)} cycles a call", period]
    return []


def _buffers(size: int | None, count: int | None) -> str:
    if size is None:
        return ""
    return f"{count} \N{MULTIPLICATION SIGN} {size:,} B" if count else f"{size:,} B"


def _connection_box(connection: Connection, rates: Mapping[str, str], roomy: bool) -> Box:
    ends = endpoints(connection)
    buffered = [end for end in ends if end.access is Access.BUFFER and end.size_bytes]
    # A memory tile's end describes a transfer, and a kernel's the buffers that take turns.
    end = max(buffered, key=lambda end: end.count is not None, default=None)
    size = _buffers(end.size_bytes, end.count) if end else connection.source.access
    lines = tuple(filter(None, (size, rates.get(connection.name))))
    return Box(connection.name, "link", lines if roomy else (), (connection.name, *lines))


def _clipped(text: str) -> str:
    """Names of instances differ at their end as often as at their start, so cut the middle."""
    half = _LONGEST_LINE // 2
    return text if len(text) <= _LONGEST_LINE else f"{text[: half - 1]}…{text[-half:]}"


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
