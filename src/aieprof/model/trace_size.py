"""How large a trace must at least become, so that too large a one is refused before the run."""

from collections.abc import Iterator

from aieprof.model.spec.layout import Layout
from aieprof.model.spec.links import NodeKind
from aieprof.settings.plan import Plan

_EVERY_OTHER_CYCLE = 0.5
"""Of a stream's rate. At this or less no two words are neighbours, so each takes a frame."""


def fewest_frames(layout: Layout, plan: Plan) -> Iterator[int]:
    """For each traced interface tile, the words of the busiest slow port that it watches run."""
    word = layout.design.geometry.generation.traits.stream_bytes
    words = {
        (end.tile, end.switch_port): end.volume // word * layout.spec.iterations
        for link in layout.links
        for end in link.terminals
        if end.kind is NodeKind.PORT and not end.is_gmio and end.top_speed <= _EVERY_OTHER_CYCLE
    }
    for module in plan.traced:
        assert module.trace
        slots, ports = module.trace.slots, module.monitor_ports.items()
        watched = (port for number, port in ports if f"PORT_RUNNING_{number}" in slots)
        yield max((words.get((module.tile, port), 0) for port in watched), default=0)
