"""`outside`: what was observed mostly waits for something that was not."""

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import AT_TOP_SPEED, FULL, MOSTLY, NEVER
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.buffering import may_take_turns
from aieprof.analysis.verdict.busy_link import busy_link, link_evidence, path_of
from aieprof.design.structure import Direction
from aieprof.notices import counted, listed

_MOST_SLOWDOWN = 2
"""Stalls of unknown cause may be bank conflicts, but these hardly double a kernel's time."""
_MOSTLY_IDLE = 0.15
"""Totals this low may be those of a short run, or a hung one, in a long capture."""
_TRICKLE = 0.001
"""A port that runs less than this carries parameters, and not the data that sets the pace."""


def blocked_output(steady: Steady, least: float = FULL) -> Verdict | None:
    """The output that always has a word waiting. A faster one would empty its buffers and idle."""
    link = max(_ports(steady), key=_offering, default=None)
    if link is None or _offering(link) < least:
        return None
    message = (
        f"Output {link.subject} sets the pace: the array has a word ready for "
        f"{_offering(link):.0%} {wording.of_time(steady)}, and it is taken for {link.running:.0%}."
    )
    return _port_verdict(steady, link, message, "reads")


def slow_port(steady: Steady) -> Verdict | None:
    """An output that nearly always has a word waiting, or an input that is never held back."""
    return blocked_output(steady, steady.saturation) or _starved_input(steady)


def unobserved(steady: Steady) -> Verdict | None:
    """Nothing that was observed is the limit, so it is a kernel or a port that was not."""
    return _other_kernels(steady) or _behind_ports(steady) or _without_a_graph(steady)


def _starved_input(steady: Steady) -> Verdict | None:
    inputs = (link for link in _ports(steady) if link.direction is Direction.INPUT)
    starved = [link for link in inputs if link.stalled is not None and link.stalled < NEVER]
    if not starved or not (steady.cores or steady.flow):
        return None
    link, *others = starved
    message = (
        f"The array waits for input {link.subject}: it takes every word at once, and words come "
        f"for only {link.running:.0%} {wording.of_time(steady)}."
    )
    if others:
        message += f" The same holds for {listed((each.subject for each in others), 3)}."
    return _port_verdict(steady, link, message, "feeds")


def _ports(steady: Steady) -> list[LinkLoad]:
    links = steady.ranked_links
    return [link for link in links if link.direction and (link.running or 0) >= _TRICKLE]


def _offering(link: LinkLoad) -> float:
    """The share in which an output that is ever held up has a word ready; otherwise 0."""
    leaves = link.direction is Direction.OUTPUT and (link.stalled or 0) >= NEVER
    return min((link.running or 0) + (link.stalled or 0), 1) if leaves else 0


def _port_verdict(steady: Steady, link: LinkLoad, message: str, verb: str) -> Verdict:
    """The port itself if it is at its top speed, and otherwise what lies behind it."""
    if link.occupied >= AT_TOP_SPEED - steady.warmup_share:
        return busy_link(steady, link)
    if link.top_speed is None:
        kind = Limit.TRANSFER
        message += f" Either the port is too narrow for more, or what {verb} it is too slow."
    else:
        kind = Limit.OUTSIDE
        beyond = "logic" if link.port and link.port.channel is None else "memory or host"
        message += f" The port could carry more, so the {beyond} that {verb} it is too slow."
    evidence = tuple(link_evidence(steady, link))
    return Verdict(kind, link.subject, message, evidence, path_of(steady, link))


def _other_kernels(steady: Steady) -> Verdict | None:
    """The observed cores have time to spare, and the graph goes on beyond them."""
    flow, unseen = steady.flow, {kernel.name for kernel in steady.unobserved}
    if not (flow and steady.cores and unseen):
        return None
    if steady.busiest.estimate >= steady.saturation:
        return None
    beside = [
        (end.node, end.connection.name, peer.node)
        for core in steady.cores.values()
        for end in flow.ends_at(core.tile)
        if core.may_wait(end.point.access, NEVER)
        for peer in end.peers
        if peer.node in unseen
    ]
    nearest = list(dict.fromkeys(peer for *_, peer in beside)) or sorted(unseen)
    message = (
        f"The observed cores work for at most {steady.busiest.estimate:.0%} "
        f"{wording.of_time(steady)}, and {counted(len(unseen), 'kernel')} "
        f"{'was' if len(unseen) == 1 else 'were'} not observed."
    )
    if beside:
        message += f" The waits lead to {listed(nearest, 3)}, or to a port."
    subject = nearest[0] if len(nearest) == 1 and steady.limit_is_inside else None
    path = beside[0] if subject and beside else ()
    next_step = wording.plan_command(steady, "overview")
    return Verdict(Limit.OUTSIDE, subject, message, _waits(steady), path, next_step)


def _behind_ports(steady: Steady) -> Verdict | None:
    """Nothing inside the array accounts for the period, and not every port's stalls are known."""
    if not (steady.graph and steady.ranked_cores) or steady.graph.design.unmodelled:
        return None
    most = max(min(c.at_most, _MOST_SLOWDOWN * c.estimate) for c in steady.cores.values())
    if most >= steady.saturation or not steady.all_links_known:
        return None
    unseen = [link for link in steady.ranked_links if link.port and link.stalled is None]
    if (
        not unseen
        or may_take_turns(steady)
        or (steady.whole_run and steady.top_load < _MOSTLY_IDLE)
    ):
        return None
    message = (
        f"No core or stream is busy for more than {steady.top_load:.0%} {wording.of_time(steady)}, "
        "and the buffers let all stages overlap. So the array waits for what lies behind "
        f"{'port' if len(unseen) == 1 else 'one of the ports'} "
        f"{listed((link.subject for link in unseen), 4)}."
    )
    subject = unseen[0].subject if len(unseen) == 1 else None
    path = path_of(steady, unseen[0]) if len(unseen) == 1 else ()
    next_step = wording.plan_command(steady, "bandwidth")
    return Verdict(Limit.OUTSIDE, subject, message, tuple(wording.rivals(steady)), path, next_step)


def _without_a_graph(steady: Steady) -> Verdict | None:
    """Every observed core mostly waits, and no graph says for what."""
    if steady.graph or not steady.cores or steady.busiest.estimate > MOSTLY:
        return None
    who = f"The core of {steady.busiest.place} works"
    if len(steady.cores) > 1:
        who = f"Each of the {len(steady.cores):,} observed cores works"
    message = (
        f"{who} for at most {steady.busiest.estimate:.0%} {wording.of_time(steady)}, and otherwise "
        "waits for a transfer, a buffer or a core that this data does not show."
    )
    evidence = (*_waits(steady), *wording.rival_link(steady))
    return Verdict(
        Limit.OUTSIDE, None, message, evidence, (), wording.plan_command(steady, "overview")
    )


def _waits(steady: Steady) -> tuple[Evidence, ...]:
    """The busiest core's load, and its waits by kind."""
    core = steady.busiest
    kinds = (
        Evidence(f"its {key.replace('_', ' ')}s", share, "fraction", core.tile)
        for key, share in core.waits.items()
        if share >= NEVER
    )
    return (Evidence(f"busiest core, {core.subject}", core.estimate, "fraction", core.tile), *kinds)
