"""`buffering`: no core or link is saturated, because stages that could overlap take turns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import HELD_BACK
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.busy_core import has_costly_conflicts, unmeasured_conflicts
from aieprof.design.dataflow import Dataflow, End, endpoints
from aieprof.design.structure import Access, Endpoint
from aieprof.notices import counted, listed

if TYPE_CHECKING:
    from aieprof.analysis.steady.critical_cycle import Capacity, CriticalCycle

_MOST_STAGES = 5
"""Of a cycle, in the evidence."""
_IDLE_TOGETHER = 0.25
"""A pair of cores that is idle together for longer is held up by something else."""
_PLAUSIBLE = 0.8
"""A critical cycle's load is a lower bound, so one this high may be the limit."""
_PLAUSIBLE_IF_SINGLE = 0.7
"""The same, where nothing else can be the limit and the cycle has a single buffer."""


class _WaitingPair(NamedTuple):
    """A writer and a reader that both wait on the kind of connection that joins them."""

    load: float
    ends: tuple[End, End]
    cores: tuple[CoreLoad, CoreLoad]
    closed: bool
    """True if they wait for nothing but each other."""


def stages_in_turn(steady: Steady, cycle: "CriticalCycle") -> Verdict:
    """The verdict that the critical cycle is the limit: its tightest buffer, or longest stage."""
    cores = {name: core for core in steady.cores.values() for name in core.kernels}
    titles = {name: name if name in cores else f"the transfer of {name}" for name in cycle.stages}
    bound = "at least " if cycle.load < _PLAUSIBLE else ""
    chain = (
        f"{listed(titles.values(), 4)} take turns, which needs "
        f"{bound}{min(cycle.load, 1):.0%} {wording.of_time(steady)}"
    )
    longest = sorted(cycle.stages, key=lambda name: -cycle.stages[name])
    evidence = [
        Evidence(f"the turn of {titles[name]}", cycle.stages[name], "fraction", subject=name)
        for name in longest[:_MOST_STAGES]
    ]
    if cycle.capacities:
        kind, subject = Limit.BUFFERING, cycle.capacities[0].name
        message = f"{_shortage(cycle.capacities[0])}, so {chain}. {_none_saturated(steady)}"
    else:
        kind, subject, part = Limit.TRANSFER, longest[0], f"{titles[longest[0]]}."
        if core := cores.get(subject):
            kind, part = Limit.COMPUTE, subject if core.parts else wording.title(core)
            if has_costly_conflicts(core):
                kind, part = Limit.MEMORY_CONFLICT, f"{part}, which bank conflicts slow down"
            subject = subject if core.parts else core.subject
            part += f".{unmeasured_conflicts(core)}"
        message = (
            f"Each waiting for the result of the one before, {chain}. More buffers cannot help. "
            f"The longest part is {part}"
        )
    path = (*(name for name in cycle.stages if name != subject), subject)
    evidence += wording.rivals(steady)
    return Verdict(kind, subject, message, tuple(evidence), path, wording.whatif_command(steady))


def shallow_stream(steady: Steady) -> Verdict | None:
    """A stream that is full at one time and empty at another: its FIFO cannot absorb a burst."""
    pairs = [p for p in _waiting_pairs(steady) if p.load >= steady.saturation]
    idle = [_idle_together(steady, pair) for pair in pairs]
    timed = [(share, pair) for share, pair in zip(idle, pairs, strict=True) if share is not None]
    if timed and (least := min(timed, key=lambda each: each[0]))[0] <= HELD_BACK:
        return _too_shallow(steady, least[1])
    pairs = [p for share, p in zip(idle, pairs, strict=True) if (share or 0) <= _IDLE_TOGETHER]
    if closed := [pair for pair in pairs if pair.closed]:
        return _too_shallow(steady, max(closed, key=lambda pair: pair.load))
    if not (pairs and steady.limit_is_inside):
        return None
    suspects = [pair.ends[0].connection.name for pair in pairs]
    if cycle := _plausible_cycle(steady):
        suspects += (each.name for each in cycle.capacities)
    if len(set(suspects)) == 1:
        return _too_shallow(steady, pairs[0])
    message = (
        f"{_none_saturated(steady)} The inputs are held back, so stages take turns. There may be "
        f"too little room in {listed(dict.fromkeys(suspects), 4)}: the data does not tell which."
    )
    next_step = wording.whatif_command(steady) or wording.plan_command(steady, "stalls")
    return Verdict(Limit.BUFFERING, None, message, tuple(wording.rivals(steady)), (), next_step)


def by_elimination(steady: Steady) -> Verdict | None:
    """The critical cycle, if the limit is inside the array and nothing there is saturated."""
    cycle = steady.critical_cycle
    if not (steady.limit_is_inside and not steady.unobserved and cycle and cycle.capacities):
        return None
    # A slow stream stretches the calls at its ends, and so the time for which they hold buffers.
    single = cycle.capacities[0].buffers == 1 and cycle.load >= _PLAUSIBLE_IF_SINGLE
    if _has_asynchronous_buffers(steady) or single or _plausible_cycle(steady):
        return stages_in_turn(steady, cycle)
    return None


def may_take_turns(steady: Steady) -> bool:
    """Whether stages could be taking turns in a way that the design's structure does not show."""
    return (
        bool(_plausible_cycle(steady))
        or _has_asynchronous_buffers(steady)
        or has_little_room(steady)
    )


def has_little_room(steady: Steady) -> bool:
    """Whether there is a single buffer, or a stream on which both ends wait."""
    return any(point.count == 1 for point in _endpoints(steady)) or any(_waiting_pairs(steady))


def _has_asynchronous_buffers(steady: Steady) -> bool:
    """Whether a cycle may seem shorter than it is, since such buffers are left out of it."""
    return any(point.asynchronous for point in _endpoints(steady))


def _plausible_cycle(steady: Steady) -> "CriticalCycle | None":
    cycle = steady.critical_cycle
    return cycle if cycle and cycle.load >= _PLAUSIBLE - steady.warmup_share else None


def _endpoints(steady: Steady) -> list[Endpoint]:
    connections = steady.flow.design.connections if steady.flow else ()
    return [point for connection in connections for point in endpoints(connection)]


def _idle_together(steady: Steady, pair: _WaitingPair) -> float | None:
    writer, reader = pair.cores
    return steady.both_waiting(writer.tile, reader.tile) if steady.both_waiting else None


def _too_shallow(steady: Steady, pair: _WaitingPair) -> Verdict:
    from aieprof.analysis.steady.critical_cycle import Capacity

    connection, (writer, reader) = pair.ends[0].connection, (end.node for end in pair.ends)
    message = (
        f"{_shortage(Capacity(connection.name, connection, None))}: {writer} waits for room in "
        f"it, and at other times {reader} waits for its data. {_none_saturated(steady)}"
    )
    waits = (
        Evidence(f"{name} waits", sum(core.waits.values()), "fraction", core.tile, name)
        for name, core in zip((writer, reader), pair.cores, strict=True)
    )
    evidence, path = (*waits, *wording.rivals(steady)), (writer, reader, connection.name)
    next_step = wording.whatif_command(steady)
    return Verdict(Limit.BUFFERING, connection.name, message, evidence, path, next_step)


def _waiting_pairs(steady: Steady) -> Iterator[_WaitingPair]:
    flow = steady.flow
    if flow is None:
        return
    cores = {name: core for core in steady.ranked_cores for name in core.kernels}
    busy = {link.name: link.busy or 0 for link in steady.links}
    noise = HELD_BACK + steady.warmup_share / 2
    for connection in flow.design.connections:
        words = flow.words(connection)
        if words and (connection.fifo_depth or 0) >= words:
            continue  # Its FIFO holds a whole iteration.
        source, *sinks = flow.ends_of(connection)
        for sink in sinks:
            writer, reader = cores.get(source.node), cores.get(sink.node)
            buffered = sum(end.point.access is Access.BUFFER for end in (source, sink))
            if writer is None or reader is None or writer is reader or buffered == 2:
                continue
            sides = (writer, source.point.access), (reader, sink.point.access)
            if all(core.may_wait(access, noise) for core, access in sides):
                load = writer.estimate + reader.estimate + buffered * busy.get(connection.name, 0)
                # In a whole run, a cascade's ends both wait while the graph fills and drains.
                blurred = steady.whole_run and sink.point.access is Access.CASCADE
                alone = all(_waits_only_there(flow, core, access, noise) for core, access in sides)
                closed = len(sinks) == 1 and alone and not blurred
                yield _WaitingPair(load, (source, sink), (writer, reader), closed)


def _waits_only_there(flow: Dataflow, core: CoreLoad, access: Access, noise: float) -> bool:
    kinds = [end.point.access for end in flow.ends_at(core.tile)]
    others = set(kinds) - {access}
    return kinds.count(access) == 1 and not any(core.may_wait(kind, noise) for kind in others)


def _shortage(capacity: "Capacity") -> str:
    name, connection, buffers = capacity
    if buffers == 1:
        return f"{name} has a single buffer, which cannot fill and drain at once"
    if buffers:
        return f"{name} has only {counted(buffers, 'buffer')}"
    if connection.source.access is Access.CASCADE:
        return f"The cascade {name} holds only a few words"
    if connection.fifo_depth:
        return f"The stream {name} has a FIFO of only {connection.fifo_depth:,} words"
    return f"The stream {name} has no FIFO"


def _none_saturated(steady: Steady) -> str:
    return f"No core or stream is busy for more than {steady.top_load:.0%}."
