"""`outside`, where the cause is known: DDR is full, rows are short, or DMA tasks leave gaps."""

from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import Evidence, Limit, Verdict
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import AT_TOP_SPEED, HELD_BACK, NEVER, SATURATED, TIE
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.busy_link import link_evidence, path_of
from aieprof.design.structure import Direction
from aieprof.notices import counted

if TYPE_CHECKING:
    from aieprof.analysis.steady.ddr_loads import DdrLoad, GmioLoad

DDR = "DDR"
"""The subject of the verdict that it is full."""


def full_ddr(steady: Steady) -> Verdict | None:
    """The ports together move all that DDR gives, so that none of them is the limit alone."""
    ddr = steady.ddr
    if ddr is None or not _is_full(ddr, steady):
        return None
    low, high = ddr.limit.low, ddr.limit.high
    limit = f"{high:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f} on such a machine"
    message = (
        f"DDR is full: through {counted(len(ddr.ports), 'GMIO port')}, reads and writes together "
        f"move {ddr.mb_per_s:,.0f} MB/s, and its limit is {limit}."
    )
    if (rows := ddr.rows_mb_per_s / ddr.used_mb_per_s) >= HELD_BACK:
        message += f" It loses {rows:.0%} of its time to short rows."
    message += " More channels, cores or buffers gain nothing."
    evidence = (Evidence("all GMIO ports", ddr.mb_per_s, "MB/s"), *wording.rivals(steady))
    return Verdict(Limit.OUTSIDE, DDR, message, evidence)


def busy_ddr(steady: Steady) -> Verdict | None:
    """In the model, DDR is near enough to its limit that the ports fall short of their streams."""
    ddr = steady.ddr
    if ddr is None or not ddr.predicted or steady.top_load >= AT_TOP_SPEED:
        return None
    if ddr.used_mb_per_s < SATURATED * ddr.delivered_mb_per_s:
        return None
    message = (
        f"The GMIO ports queue for DDR: together they move {ddr.mb_per_s:,.0f} MB/s, and the "
        f"busiest gets {max(port.words for port in ddr.ports):.0%} of its stream's rate. More "
        f"channels gain less and less, up to DDR's limit of {ddr.limit.high:,.0f} MB/s."
    )
    evidence = (Evidence("all GMIO ports", ddr.mb_per_s, "MB/s"), *wording.rivals(steady))
    return Verdict(Limit.OUTSIDE, DDR, message, evidence)


def slow_access(steady: Steady) -> Verdict | None:
    """A port whose short rows, or the gaps between its DMA tasks, fill the period."""
    ddr = steady.ddr
    if ddr is None or steady.top_load >= SATURATED:
        return None
    ports = [
        port
        for port in ddr.ports
        if (ddr.predicted or port.link.measured) and port.slowed
        if port.total >= AT_TOP_SPEED or port.gaps + steady.top_load >= SATURATED
    ]
    if not ports:
        return None
    port = max(ports, key=lambda each: round(each.total, 3))
    if port.rows >= port.gaps:
        cause, share = f"its data lies in DDR in rows of {port.row_bytes:,} bytes", port.rows
    else:
        cause, share = f"it waits to be given each of its {port.tasks:,} DMA tasks", port.gaps
    message = (
        f"Port {port.link.subject} sets the pace, because {cause}. That takes {min(share, 1):.0%} "
        f"{wording.of_time(steady)}, and words move for only {port.words:.0%}."
    )
    others = (each for each in ports if each is not port and each.total >= port.total - TIE)
    if ties := tuple(each.link.subject for each in others):
        message += f" {wording.is_or_are(ties)} as slow."
    evidence = tuple(link_evidence(steady, port.link))
    path = path_of(steady, port.link)
    return Verdict(Limit.OUTSIDE, port.link.subject, message, evidence, path, ties=ties)


def _is_full(ddr: "DdrLoad", steady: Steady) -> bool:
    if ddr.predicted:
        return ddr.share >= max(SATURATED, steady.top_load)
    held_up = sum(map(_waits_for_memory, ddr.ports))
    return (
        held_up > 1
        and steady.top_load < SATURATED
        and ddr.used_mb_per_s >= AT_TOP_SPEED * ddr.limit.low
    )


def _waits_for_memory(port: "GmioLoad") -> bool:
    """Whether the array would have let it move more, and its own rows and tasks would too."""
    stalled = port.link.stalled
    if stalled is None or port.total >= AT_TOP_SPEED:
        return False
    return stalled < NEVER if port.link.direction is Direction.INPUT else stalled >= HELD_BACK
