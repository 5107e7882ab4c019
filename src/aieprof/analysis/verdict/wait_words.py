"""The words for a wait and for a cycle of waits, whichever data showed them."""

from collections.abc import Sequence

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.verdict.wait_cycle import KernelWait
from aieprof.design.dataflow import End

_MOST_STEPS = 8
"""Of a chain of waits, in a message."""


def wanted(end: End) -> str:
    """What a kernel waits for at an end: `room in stream samples`."""
    kind = end.point.access.value
    place = f"{kind} {end.connection.name}".replace(f"{kind} {kind}", kind)
    return f"{'room' if end.writes else 'data'} in {place}"


def wait_text(wait: KernelWait) -> str:
    """`a waits for data in buffer x, from b`."""
    start, other = f"{wait.end.node} waits for {wanted(wait.end)}", wait.on.node
    if wait.end.writes:
        return f"{start}, which {other} does not {'free' if wait.on.writes else 'read'}"
    if wait.on.writes:
        return f"{start}, from {other}"
    return f"{start}, which {other} holds up by not reading"


def cycle_text(cycle: Sequence[KernelWait]) -> str:
    """The waits of a cycle as one clause."""
    steps = []
    for wait, then in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        same = then.end.node == wait.on.node
        turn = "" if same else f" ({wait.on.node} shares a core with {then.end.node})"
        steps.append(wait_text(wait) + turn)
    return in_turn(steps)


def in_turn(steps: Sequence[str]) -> str:
    """The steps of a chain as one clause. Of a long one, the middle is only counted."""
    shown = list(steps)
    if len(shown) > _MOST_STEPS:
        shown[_MOST_STEPS - 1 : -1] = [f"{len(shown) - _MOST_STEPS} more wait in turn"]
    return "; ".join(shown)


def path_of(waits: Sequence[KernelWait]) -> tuple[str, ...]:
    """The nodes and connections along a chain of waits."""
    names = (name for wait in waits for name in (wait.end.node, *wait.through, wait.on.node))
    return tuple(dict.fromkeys(names))


def cycle_verdict(cycle: Sequence[KernelWait], *, certain: bool) -> Verdict:
    """The deadlock verdict. Its subject is the place that lacks room, since more would end it."""
    opening = "The graph is stuck" if certain else "The graph is stuck, most likely"
    message = f"{opening} in a cycle of waits: {cycle_text(cycle)}."
    return Verdict(Limit.DEADLOCK, cycle[0].on.connection.name, message, path=path_of(cycle))
