"""x86simulator states the chain of waits itself, so it needs no design."""

import re
from dataclasses import replace

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.hang.record import CoreRow, Hang, HangCause, WaitRow
from aieprof.analysis.verdict.wait_words import in_turn
from aieprof.arch.core_status import CoreState, StallKind
from aieprof.design.dataflow import Dataflow, End
from aieprof.design.structure import Access
from aieprof.profile.status import BlockedNode, WaitChain

_MADE_BY_COMPILER = {"sharedBuf": "memory tile", "strmbrdcst": "multicast"}
_STALLS = {
    Access.BUFFER: StallKind.LOCK,
    Access.STREAM: StallKind.STREAM,
    Access.CASCADE: StallKind.CASCADE,
}


def stated_chain(chain: WaitChain, flow: Dataflow | None) -> Hang:
    """The hang whose chain of waits the file itself states."""
    last = chain.finished if chain.closes_at is None else chain.steps[chain.closes_at].node
    others = [*(step.node for step in chain.steps[1:]), last]
    ends = [_end_of(step, flow) if flow else None for step in chain.steps]
    rows = [_row(*each, flow) for each in zip(chain.steps, others, ends, strict=False)]
    first = chain.closes_at or 0
    cause, verdict = _verdict(chain, rows[first:])
    cores = {
        row.tile: CoreRow(
            row.tile,
            (row.node,),
            CoreState.STALLED,
            (_STALLS[end.point.access],) if end else (),
            "",
            waits=(row,),
        )
        for row, end in zip(rows, ends, strict=True)
        if row.tile
    }
    path = tuple(dict.fromkeys(step.node for step in chain.steps[first:]))
    in_order = tuple(cores[tile] for tile in sorted(cores))
    return Hang(cause, replace(verdict, path=path), in_order, (*rows[first:],), (*rows[:first],))


def _verdict(chain: WaitChain, rows: list[WaitRow]) -> tuple[HangCause, Verdict]:
    steps = in_turn([f"{row.node} waits for {row.wants}" for row in rows])
    if chain.closes_at is not None:
        closed = chain.steps[chain.closes_at :]
        subject = next((step.port for step in closed if step.writes), closed[0].port)
        message = f"The graph is stuck in a cycle of waits: {steps}."
        return HangCause.CYCLE, Verdict(Limit.DEADLOCK, subject, message)
    leading = f": {steps}" if steps else ""
    if chain.out_of_data:
        message = (
            f"The graph stopped because the data file of input {chain.finished} ran out{leading}. "
            "Give it enough data for every iteration, or run fewer."
        )
        return HangCause.STARVED_INPUT, Verdict(Limit.OUTSIDE, chain.finished, message)
    if chain.finished:
        message = (
            f"The graph is stuck because {chain.finished} has finished{leading}. So the two ends "
            "of a connection move different amounts of data."
        )
        return HangCause.UNEQUAL_DATA, Verdict(Limit.DEADLOCK, chain.finished, message)
    message = (
        "x86simulator stopped the run, but its diagnosis breaks off before it closes a cycle or "
        f"reaches an input{leading}. Give all of its numbered steps."
    )
    return HangCause.UNDECIDED, Verdict(Limit.UNKNOWN, None, message)


def _end_of(step: BlockedNode, flow: Dataflow) -> End | None:
    """The node's end of the connection. The report may name the port at its other end."""
    for end in flow.ends(step.node):
        ports = (f"{each.node}.{each.point.port}" for each in flow.ends_of(end.connection))
        if end.writes == step.writes and step.port in ports:
            return end
    return None


def _row(step: BlockedNode, on: str | None, end: End | None, flow: Dataflow | None) -> WaitRow:
    own, other = (flow.kernels.get(name or "") if flow else None for name in (step.node, on))
    is_own = step.port.startswith(f"{step.node}.")
    wants = (
        f"room at {step.port}" if step.writes else f"data {'at' if is_own else 'from'} {step.port}"
    )
    return WaitRow(
        _title(step.node),
        own.tile if own else None,
        wants,
        end.connection.name if end else None,
        on and _title(on),
        other.tile if other else None,
    )


def _title(node: str) -> str:
    kind = _MADE_BY_COMPILER.get(re.split(r"[_\d]", node)[0])
    return f"{kind} {node}" if kind else node
