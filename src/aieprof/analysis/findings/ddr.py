"""What to do where DDR, the rows in it or the gaps between DMA tasks set the period."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import Evidence, Finding, Limit
from aieprof.analysis.findings.diagnosis import WORTHWHILE, Diagnosis
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.verdict.ddr import DDR
from aieprof.notices import listed

if TYPE_CHECKING:
    from aieprof.analysis.steady.ddr_loads import DdrLoad, GmioLoad

_SUSPECT = 0.4
"""A row's cost varies so much between machines that a port with this load may be the limit."""


def ddr_limits(diagnosis: Diagnosis) -> Iterator[Finding]:
    """These hold while the array waits for its ports, when no finding about the array does."""
    steady, verdict = diagnosis.steady, diagnosis.verdict
    ddr = steady.ddr
    if ddr is None or verdict.kind not in (Limit.OUTSIDE, Limit.TRANSFER, Limit.UNKNOWN):
        return
    yield from _short_rows(steady, ddr)
    yield from _many_tasks(steady, ddr)
    if verdict.subject == DDR:
        yield _less_traffic(steady, ddr)


def _less_traffic(steady: Steady, ddr: "DdrLoad") -> Finding:
    ports = sorted(ddr.ports, key=lambda port: -port.words)
    words = sum(port.words for port in ports)
    evidence = (
        Evidence(f"share of the traffic, {port.link.subject}", port.words / words, "fraction")
        for port in ports[:MOST_EVIDENCE]
    )
    return Finding(
        "ddr-full",
        DDR,
        f"The period is the time that DDR needs for the data, at {ddr.mb_per_s:,.0f} MB/s.",
        tuple(evidence),
        "Move fewer bytes: use a narrower type, keep data that is used again in memory tiles, or "
        "run the next operator on the array before writing back.",
        max(1 - max(steady.top_load, *(port.total for port in ports)), 0),
    )


def _short_rows(steady: Steady, ddr: "DdrLoad") -> Iterator[Finding]:
    costs = {port.link.name: port.rows for port in ddr.ports}
    ports = [p for p in ddr.ports if p.rows >= WORTHWHILE and max(p.total, ddr.share) >= _SUSPECT]
    ports.sort(key=lambda port: -round(port.total, 3))
    gain = _gain(steady, ddr, costs, ddr.rows_mb_per_s / ddr.limit.high)
    if ports and gain >= WORTHWHILE:
        first = ports[0]
        yield Finding(
            "short-rows",
            first.link.subject,
            f"The data of {_names(ports)} lies in DDR in short rows. With rows of "
            f"{first.row_bytes:,} bytes, a port gets about "
            f"{first.words / (first.words + first.rows):.0%} of its stream's rate.",
            tuple(
                Evidence(f"rows of {port.link.subject}", port.row_bytes or 0, "bytes")
                for port in ports[:MOST_EVIDENCE]
            ),
            "Store it pre-tiled, in the order in which it is used, or fetch longer rows and let a "
            "memory tile reorder them.",
            gain,
        )


def _many_tasks(steady: Steady, ddr: "DdrLoad") -> Iterator[Finding]:
    costs = {port.link.name: port.gaps for port in ddr.ports}
    ports = [port for port in ddr.ports if port.gaps >= WORTHWHILE]
    gain = _gain(steady, ddr, costs)
    if ports and gain >= WORTHWHILE:
        first = max(ports, key=lambda port: port.gaps)
        yield Finding(
            "many-dma-tasks",
            first.link.subject,
            f"The data of {_names(ports)} moves in up to {first.tasks:,} DMA tasks, each issued "
            "only when the last has ended.",
            (Evidence("between tasks", min(first.gaps, 1), "fraction", first.link.tile),),
            "Describe the data with one task of more dimensions, or queue the next task before "
            "waiting for the last.",
            gain,
        )


def _gain(steady: Steady, ddr: "DdrLoad", costs: Mapping[str, float], of_ddr: float = 0) -> float:
    """The most that it saves to take these shares from the ports, by name, and from DDR."""
    left = (port.total - costs[port.link.name] for port in ddr.ports)
    remaining = max(steady.top_load, ddr.share - of_ddr, *left)
    # The machine's limits are uncertain, so any of these may be the one that fills the period.
    parts = (costs[port.link.name] / port.total for port in ddr.ports)
    return max(min(max(of_ddr / ddr.share, *parts), 1 - remaining), 0)


def _names(ports: list["GmioLoad"]) -> str:
    return listed((port.link.subject for port in ports), 3)
