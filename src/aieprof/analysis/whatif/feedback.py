"""Kernels that feed one another through streams and cascades.

Elsewhere a kernel is taken to move its streams' data evenly through a call. On a loop that cannot
start, and no file says when the data moves. So it goes round once, at the start of each call.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from aieprof.analysis.whatif.inputs import Inputs
from aieprof.design.structure import Access, Connection
from aieprof.model.spec.schema import StepSpec

_Feeds = Mapping[str, list[tuple[str, Connection]]]


def exchanges(inputs: Inputs) -> dict[str, list[StepSpec]]:
    """The first steps of each kernel on a loop: read from upstream, write, read what comes back."""
    feeds = _feeds(inputs)
    try:
        TopologicalSorter({node: [to for to, _ in fed] for node, fed in feeds.items()}).prepare()
    except CycleError:
        pass
    else:
        return {}
    finished = {node: index for index, node in enumerate(_finishing_order(feeds, *feeds))}
    stages: dict[str, dict[tuple[int, str], Connection]] = defaultdict(dict)
    reached = {node: set(_finishing_order(feeds, node)) for node in finished}
    for source, fed in feeds.items():
        for sink, connection in fed:
            if source in reached[sink]:
                stages[source][1, connection.name] = connection
                comes_back = finished[sink] > finished[source]
                stages[sink][2 if comes_back else 0, connection.name] = connection
    traits = inputs.design.geometry.generation.traits

    def step(kernel: str, stage: int, connection: Connection) -> StepSpec:
        on_cascade = connection.source.access is Access.CASCADE
        word = traits.cascade_bytes if on_cascade else traits.stream_bytes
        cycles = -(-inputs.volumes[connection.name] // (inputs.calls[kernel] * word))
        verb = "write" if stage == 1 else "read"
        return StepSpec.model_validate({verb: connection.name, "cycles": cycles})

    return {
        kernel: [step(kernel, key[0], moves[key]) for key in sorted(moves)]
        for kernel, moves in stages.items()
    }


def _feeds(inputs: Inputs) -> _Feeds:
    feeds: dict[str, list[tuple[str, Connection]]] = {name: [] for name in inputs.kernels}
    for connection in inputs.design.connections:
        if connection.source.node in feeds and connection.source.access is not Access.BUFFER:
            feeds[connection.source.node] += (
                (sink.node, connection)
                for sink in connection.sinks
                if sink.node in feeds and sink.access is not Access.BUFFER
            )
    return feeds


def _finishing_order(feeds: _Feeds, *roots: str) -> Iterator[str]:
    """Depth first, each kernel after all that it feeds."""
    seen: set[str] = set()
    stack = [("", iter(roots))]
    while stack:
        node = next((each for each in stack[-1][1] if each not in seen), None)
        if node is not None:
            seen.add(node)
            stack.append((node, (sink for sink, _ in feeds[node])))
        elif done := stack.pop()[0]:
            yield done
