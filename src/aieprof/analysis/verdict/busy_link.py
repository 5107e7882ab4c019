"""`transfer`: a stream, DMA channel or port that moves data as fast as it can."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import SATURATED, TIE
from aieprof.analysis.verdict import wording
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access


def busy_link(steady: Steady, link: LinkLoad) -> Verdict:
    """The verdict that this link is the bottleneck."""
    busy, port = link.busy or 0, link.port
    if port and link.narrow_port:
        what = f"Port {port.name}, {port.width_bits} bits at {port.clock_mhz:g} MHz,"
    elif port:
        what = f"The stream through port {port.name}"
    else:
        what = f"The stream of {link.name}" if link.connection else wording.sentence(link.name)
    message = f"{what} sets the pace: it moves data for {busy:.0%} {wording.of_time(steady)}."
    if link.occupied > busy + TIE:
        message += " A core uses it directly, so it also stands still between that core's calls."
    equals = (each.subject for each in steady.ranked_links if (each.busy or 0) >= busy - TIE)
    if ties := tuple(name for name in dict.fromkeys(equals) if name != link.subject):
        message += f" {wording.sentence(wording.is_or_are(ties))} as busy."
    if steady.cores and (core := steady.busiest).estimate < busy - TIE:
        bound = "at most " if core.busy is None else ""
        message += f" The busiest core works for {bound}{core.estimate:.0%} and then waits."
    return Verdict(
        Limit.TRANSFER,
        link.subject,
        message,
        tuple(link_evidence(steady, link)),
        path_of(steady, link),
        wording.whatif_command(steady),
        ties=ties,
    )


def saturated_stream(steady: Steady, core: CoreLoad) -> LinkLoad | None:
    """A stream on which the core moves a word in every cycle, so that only a wider path helps."""
    for link in steady.ranked_links:
        if link.connection and link.occupied >= SATURATED * core.estimate:
            ends = endpoints(link.connection)
            if any(end.node in core.kernels and end.access is Access.STREAM for end in ends):
                return link
    return None


def path_of(steady: Steady, link: LinkLoad) -> tuple[str, ...]:
    """A verdict's path through the link."""
    if link.port:
        return wording.path_through(steady, link.port.name)
    if link.connection is None:
        return ()
    nodes = (end.node for end in endpoints(link.connection))
    return (*wording.path_through(steady, *nodes), link.name)


def link_evidence(steady: Steady, link: LinkLoad) -> Iterator[Evidence]:
    """The link's own figures, and its rivals."""
    figures: list[tuple[str, float | None, str]] = []
    if link.running is not None and link.busy is not None:
        name = "running" if link.busy == min(link.running, 1) else "busy, of its top speed"
        origin = "" if link.measured else ", by the design's sizes and the period"
        figures.append((name + origin, link.busy, "fraction"))
        if steady.period and link.busy and not steady.whole_run:
            cycles = round(link.busy * steady.period.cycles)
            figures.append(("transfer time per period", cycles, "cycles"))
        name = "throughput over the whole run" if steady.whole_run else "throughput"
        figures.append((name, steady.mb_per_s(link), "MB/s"))
    for name, value, unit in (*figures, ("stalled", link.stalled, "fraction")):
        if value is not None:
            yield Evidence(name, value, unit, link.tile, link.subject)
    yield from wording.rivals(steady, link)
