"""Places a directed graph in layers from left to right, after Sugiyama, Tagawa and Toda (1981).

Cycles are broken, nodes go into layers, and long edges get a waypoint in each layer that they
cross. Sweeps then order each layer by its neighbours, and pull each node level with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

Point = tuple[float, float]
Size = tuple[float, float]
Edge = tuple[int, int]

_NODE_GAP = 12
_PART_GAP = 36
_SWEEPS = 6
_MOST_WAYPOINTS = 20_000
_ASPECT = 2.2
_NARROWEST_SHELF = 1150


@dataclass(frozen=True)
class GraphLayout:
    centres: list[Point]
    routes: list[list[Point]]
    """For each edge, the points from its source's side to its target's."""
    width: float
    height: float


def lay_out(sizes: Sequence[Size], edges: Sequence[Edge], layer_gap: float) -> GraphLayout:
    """Nodes are indices into `sizes`. No edge may join a node to itself."""
    graph = _Layered(sizes, edges)
    parts = [graph.place(part, layer_gap) for part in graph.parts()]
    area = sum((width + _PART_GAP) * (height + _PART_GAP) for _, (width, height) in parts)
    shelf = max((area * _ASPECT) ** 0.5, _NARROWEST_SHELF, *(width for _, (width, _) in parts))
    centres: dict[int, Point] = {}
    left = top = right = bottom = 0.0
    for placed, (width, height) in parts:
        if left + width > shelf:
            left, top = 0, bottom + _PART_GAP
        centres |= {node: (left + x, top + y) for node, (x, y) in placed.items()}
        right, bottom = max(right, left + width), max(bottom, top + height)
        left += width + _PART_GAP
    routes = [graph.route(chain, centres) for chain in graph.chains]
    return GraphLayout([centres[node] for node in range(len(sizes))], routes, right, bottom)


class _Layered:
    """The graph with its waypoints, which are nodes too."""

    def __init__(self, sizes: Sequence[Size], edges: Sequence[Edge]) -> None:
        self.sizes = list(sizes)
        backward = _back_edges(len(sizes), edges)
        forward = [edge[::-1] if edge in backward else edge for edge in edges]
        self.layer = _layers(len(sizes), forward)
        self.before: list[list[int]] = [[] for _ in sizes]
        self.after: list[list[int]] = [[] for _ in sizes]
        self.layer_width: dict[int, float] = {}
        self._waypoints: dict[tuple[int, bool, int], int] = {}
        self.chains = []
        for edge, (source, target) in zip(edges, forward, strict=True):
            chain = self._chain(source, target, edge in backward)
            self.chains.append(chain[::-1] if edge in backward else chain)

    def _chain(self, source: int, target: int, backward: bool) -> list[int]:
        """Edges from one source share their waypoints, so a multicast is drawn as a tree."""
        chain = [source]
        if len(self._waypoints) < _MOST_WAYPOINTS:
            for layer in range(self.layer[source] + 1, self.layer[target]):
                node = self._waypoints.setdefault((source, backward, layer), len(self.sizes))
                if node == len(self.sizes):
                    self.sizes.append((0, 0))
                    self.layer.append(layer)
                    self.before.append([])
                    self.after.append([])
                chain.append(node)
        chain.append(target)
        for first, second in pairwise(chain):
            if first not in self.before[second]:
                self.before[second].append(first)
                self.after[first].append(second)
        return chain

    def parts(self) -> list[list[int]]:
        """The connected parts, each in depth-first order, which already untangles a tree."""
        seen: set[int] = set()
        parts = []
        for root in sorted(range(len(self.sizes)), key=self.layer.__getitem__):
            part, stack = [], [root]
            while stack:
                if (node := stack.pop()) not in seen:
                    seen.add(node)
                    part.append(node)
                    stack += [*self.before[node][::-1], *self.after[node][::-1]]
            if part:
                parts.append(part)
        return parts

    def place(self, part: Sequence[int], layer_gap: float) -> tuple[dict[int, Point], Size]:
        by_layer: dict[int, list[int]] = {}
        for node in part:
            by_layer.setdefault(self.layer[node], []).append(node)
        layers = [by_layer[index] for index in sorted(by_layer)]
        y: dict[int, float] = {}
        for nodes in layers:
            y |= self._stacked(nodes, [0.0] * len(nodes))
        for sweep in range(2 * _SWEEPS):
            for nodes in layers[::-1] if sweep % 2 else layers:
                wanted = {node: self._wanted(node, y, sweep) for node in nodes}
                nodes.sort(key=wanted.__getitem__)
                y |= self._stacked(nodes, [wanted[node] for node in nodes])
        top = min(y[node] - self.sizes[node][1] / 2 for node in part)
        bottom = max(y[node] + self.sizes[node][1] / 2 for node in part)
        placed: dict[int, Point] = {}
        left = 0.0
        for nodes in layers:
            width = max(self.sizes[node][0] for node in nodes)
            placed |= {node: (left + width / 2, y[node] - top) for node in nodes}
            self.layer_width |= dict.fromkeys(nodes, width)
            left += width + layer_gap
        return placed, (left - layer_gap, bottom - top)

    def _wanted(self, node: int, y: dict[int, float], sweep: int) -> float:
        """Early sweeps follow the side that they come from, and later ones balance both."""
        behind = self.after[node] if sweep % 2 else self.before[node]
        if sweep >= _SWEEPS or not behind:
            behind = self.before[node] + self.after[node]
        return fmean([y[other] for other in behind]) if behind else y[node]

    def _stacked(self, nodes: Sequence[int], wanted: Sequence[float]) -> dict[int, float]:
        """The places nearest to those wanted that keep the order and do not overlap."""
        offsets = [0.0]
        for upper, lower in pairwise(nodes):
            offsets.append(
                offsets[-1] + (self.sizes[upper][1] + self.sizes[lower][1]) / 2 + _NODE_GAP
            )
        # Nodes that would collide are pooled into one block, which sits at their mean.
        blocks: list[tuple[float, int]] = []
        for place, offset in zip(wanted, offsets, strict=True):
            total, count = place - offset, 1
            while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
                earlier = blocks.pop()
                total, count = total + earlier[0], count + earlier[1]
            blocks.append((total, count))
        bases = [total / count for total, count in blocks for _ in range(count)]
        return {n: base + offset for n, base, offset in zip(nodes, bases, offsets, strict=True)}

    def route(self, chain: Sequence[int], centres: dict[int, Point]) -> list[Point]:
        """It runs level through each layer and bends only between layers, so it meets no node."""
        side = 0.5 if self.layer[chain[0]] < self.layer[chain[-1]] else -0.5
        points = []
        for node in chain:
            (x, y), own, layer = centres[node], self.sizes[node][0], self.layer_width[node]
            enter = own if node == chain[0] else -layer
            leave = -own if node == chain[-1] else layer
            points += [(x + side * enter, y), (x + side * leave, y)]
        return points


def _back_edges(count: int, edges: Sequence[Edge]) -> set[Edge]:
    """The edges that close a cycle, in a depth-first walk from the graph's inputs."""
    after: list[list[int]] = [[] for _ in range(count)]
    for source, target in edges:
        after[source].append(target)
    fed = {target for _, target in edges}
    backward = set()
    open_: dict[int, bool] = {}
    for root in sorted(range(count), key=fed.__contains__):
        stack = [] if root in open_ else [(root, iter(after[root]))]
        while stack:
            node, targets = stack[-1]
            following = next(targets, None)
            open_[node] = following is not None
            if following is None:
                stack.pop()
            elif following not in open_:
                stack.append((following, iter(after[following])))
            elif open_[following]:
                backward.add((node, following))
    return backward


def _layers(count: int, edges: Sequence[Edge]) -> list[int]:
    """Each node as late as the nodes that it feeds allow, and outputs as early as they can be."""
    before: dict[int, list[int]] = {node: [] for node in range(count)}
    after: list[list[int]] = [[] for _ in range(count)]
    for source, target in edges:
        before[target].append(source)
        after[source].append(target)
    order = list(TopologicalSorter(before).static_order())
    layer = [0] * count
    for node in order:
        layer[node] = max((layer[source] + 1 for source in before[node]), default=0)
    for node in reversed(order):
        if len(after[node]) >= max(len(before[node]), 1):
            layer[node] = min(layer[target] for target in after[node]) - 1
    return layer
