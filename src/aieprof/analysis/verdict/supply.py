"""A core that waits for an object FIFO: which one, and what lies at its far end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import MOSTLY, NEARLY_SATURATED
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.busy_core import busy_core
from aieprof.design.dataflow import Dataflow, End
from aieprof.design.structure import Kernel, Port
from aieprof.notices import counted, listed

_REFILL_MARGIN = 1.25
"""A single buffer explains a wait that is at most this much longer than its transfer."""


class _Route(NamedTuple):
    """From a core's end of a FIFO, through memory tiles, to a port or a kernel."""

    end: End
    names: tuple[str, ...]
    """The FIFO, the shared buffers and connections on the way, and last the far node."""

    @property
    def fifo(self) -> str:
        return self.names[0]

    @property
    def far_node(self) -> str:
        return self.names[-1]

    @property
    def path(self) -> tuple[str, ...]:
        """With the core's kernel, in the order of the data."""
        outwards = tuple(dict.fromkeys((self.end.node, *self.names)))
        return outwards if self.end.writes else outwards[::-1]


def waiting_core(steady: Steady) -> Verdict | None:
    """The FIFO that the busiest core waits for or, if a traced core holds that up, that core's."""
    flow = steady.graph
    if not (flow and steady.cores and steady.busiest.busy is not None):
        return None
    if not _awaited_routes(flow, steady.busiest):
        return None
    core, visited = steady.busiest, set()
    if core.estimate >= NEARLY_SATURATED:
        return busy_core(steady, core)
    while True:
        visited.add(core.tile)
        routes = _awaited_routes(flow, core)
        far = flow.kernels.get(routes[0].far_node)
        beyond = steady.cores.get(far.tile) if far and len(routes) == 1 else None
        if beyond is None or beyond.tile in visited or not _awaited_routes(flow, beyond):
            return _verdict(steady, flow, core, routes)
        core = beyond


def refill_waits(steady: Steady, core: CoreLoad) -> dict[str, float]:
    """By single buffer, the share in which the core waits just for its data to be moved."""
    ends = steady.graph.ends_at(core.tile) if steady.graph else []
    single = {end.connection.name for end in ends if end.point.count == 1}
    links = steady.ranked_links if single else ()
    waits = ((link, core.waits_for.get((link.name,), 0)) for link in links)
    return {
        link.name: share
        for link, share in waits
        if link.name in single and 0 < share <= _REFILL_MARGIN * (link.busy or 0)
    }


def _awaited_routes(flow: Dataflow, core: CoreLoad) -> list[_Route]:
    """The routes of the FIFOs that the core's longest wait may be for, inputs first."""
    names = next(iter(core.waits_for), ())
    ends = [end for end in flow.ends_at(core.tile) if end.connection.name in names]
    return [_route(flow, end) for end in sorted(ends, key=lambda end: end.writes)]


def _route(flow: Dataflow, end: End) -> _Route:
    names, near = [end.connection.name], end
    while (node := near.peers[0].node) in flow.shared and node not in names:
        onward = [each for each in flow.ends(node) if each.writes == end.writes]
        if not onward:
            break
        near = onward[0]
        names += node, near.connection.name
    return _Route(end, (*names, node))


def _verdict(steady: Steady, flow: Dataflow, core: CoreLoad, routes: Sequence[_Route]) -> Verdict:
    route = routes[0]
    opening = (
        f"{wording.sentence(wording.title(core))} works for {core.estimate:.0%} "
        f"{wording.of_time(steady)}, and waits for {wording.awaited(core)}.{wording.stand_in(core)}"
    )
    rates = [each for route in routes for each in _rates(steady, flow, core, route)]
    evidence = (*rates, *wording.rival_link(steady))
    plan = wording.plan_command(steady, "bandwidth")
    verdict = Verdict(Limit.OUTSIDE, route.fifo, opening, evidence, route.path, plan)
    if late := _port_without_tasks(steady, routes):
        cause = (
            f"Port {late.subject} has no DMA task for {1 - (late.tasked or 0):.0%} of the time, so "
            "the host's instruction stream issues each transfer late. Queue the next task before "
            "waiting for the last, or move more data in each."
        )
        evidence = tuple(_parts_of_period(steady, core))
        verdict = replace(verdict, subject=late.name, evidence=evidence, next_step=None)
    elif len(routes) > 1:
        cause = (
            "The trace does not tell which. That needs the core's markers and LOCK_STALL, or its "
            f"DMA channel of {route.fifo}."
        )
        verdict = replace(verdict, ties=tuple(each.fifo for each in routes[1:]))
    elif route.fifo in refill_waits(steady, core):
        cause = f"{route.fifo} has a single buffer, which cannot fill and drain at once."
        verdict = replace(verdict, kind=Limit.BUFFERING, next_step=wording.whatif_command(steady))
    elif kernel := flow.kernels.get(route.far_node):
        cause = _need(route, rates) + _at_kernel(steady, flow, route, kernel)
        verdict = replace(
            verdict, next_step=wording.plan_command(steady, "overview", [kernel.name])
        )
    elif port := flow.ports.get(route.far_node):
        moves = "is taken" if route.end.writes else "arrives"
        opening = f"The data of {route.fifo} {moves} too slowly. {opening}"
        cause = _need(route, rates) + _at_port(steady, flow, route, port)
    else:
        cause = f"The design does not say what lies beyond {route.far_node}."
    return replace(verdict, message=f"{opening} {cause}")


def _rates(steady: Steady, flow: Dataflow, core: CoreLoad, route: _Route) -> Iterator[Evidence]:
    """The FIFO's rate at which the core would never wait, and the one that it has."""
    rate, volume = steady.rates.get(flow.group(route.end.node)), flow.volume(route.end.connection)
    # Within one iteration, the data that has moved is not the data that the work has used.
    if steady.period and rate and volume and core.estimate:
        moved = volume * rate
        yield Evidence(
            f"{route.fifo} must move", moved / core.estimate, "B/cycle", core.tile, route.fifo
        )
        yield Evidence(f"{route.fifo} moves", moved, "B/cycle", core.tile, route.fifo)


def _need(route: _Route, rates: Sequence[Evidence]) -> str:
    if not rates:
        return ""
    needed, got = (f"{each.value:.3g}" for each in rates)
    return f"To keep working it needs {needed} bytes a cycle through {route.fifo}, and gets {got}. "


def _way(flow: Dataflow, route: _Route, far_end: str) -> str:
    tiles = [f"memory tile {flow.shared[n].tile}" for n in route.names if n in flow.shared]
    through = f", through {listed(tiles)}" if tiles else ""
    return f"That data {'goes to' if route.end.writes else 'comes from'} {far_end}{through}."


def _at_kernel(steady: Steady, flow: Dataflow, route: _Route, kernel: Kernel) -> str:
    way = _way(flow, route, f"{kernel.name} on tile {kernel.tile}")
    if core := steady.cores.get(kernel.tile):
        return f"{way} That core works for {core.estimate:.0%}, so the two take turns."
    return f"{way} Trace that tile too, to see whether its core is slow or waits in turn."


def _at_port(steady: Steady, flow: Dataflow, route: _Route, port: Port) -> str:
    rows = port.tasks and port.tasks.row_bytes
    place = f"DDR in rows of {rows:,} bytes" if rows else "DDR"
    text = _way(flow, route, f"{place}, by port {port.name}")
    if link := next((each for each in steady.ranked_links if each.name in route.names), None):
        text += f" No stream on the way is busy for more than {link.busy:.0%}."
    text += " So DDR or the host is too slow"
    if others := len(route.end.connection.sinks) - 1:
        text += f", or the broadcast waits for its {counted(others, 'other core')}"
    return f"{text}. A trace of the DMA of tile {port.tile} would tell which."


def _port_without_tasks(steady: Steady, routes: Sequence[_Route]) -> LinkLoad | None:
    """A port at the far end that mostly has no task to work on."""
    links = {link.port.name: link for link in steady.links if link.port}
    far = (links[route.far_node] for route in routes if route.far_node in links)
    return next((e for e in far if e.tasked is not None and e.tasked < MOSTLY), None)


def _parts_of_period(steady: Steady, core: CoreLoad) -> Iterator[Evidence]:
    """The time without any task, with each port's task, and in the kernel. They may overlap."""
    scale, unit = (steady.period.cycles, "cycles") if steady.period else (1, "fraction")
    tasked = {link.name: link.tasked for link in steady.links if link.tasked is not None}
    yield Evidence("waiting for the host's next task", (1 - max(tasked.values())) * scale, unit)
    for link in steady.links:
        if link.tasked is not None:
            name = f"the task of {link.direction} {link.subject}, from its start to its end"
            yield Evidence(name, link.tasked * scale, unit, link.tile, link.subject)
    yield Evidence(f"{core.subject} works", core.estimate * scale, unit, core.tile)
