"""Rates above the hardware's peak, which mean a bad capture and not a fast design."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, EvidenceScope, Finding
from aieprof.analysis.figures import Figures
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.analysis.metrics.rates import ABOVE_PEAK, impossible_rate
from aieprof.notices import listed

_FEWEST_BYTES = 4096
"""A shorter burst can leave the interface's FIFOs faster than it entered them."""


def impossible_counts(figures: Figures) -> Iterator[Finding]:
    """`rate-above-peak`, if a counter added more than one in a cycle."""
    over = [(rate, each) for each in figures.profile.counters if (rate := impossible_rate(each))]
    over.sort(key=lambda each: -each[0])
    if not over:
        return
    rate, worst = over[0]
    yield Finding(
        "rate-above-peak",
        f"tile {worst.tile}",
        f"{worst.event} on tile {worst.tile} counted {rate:.3g} times a cycle, and no counter can "
        "count more than once. The capture is bad on tile "
        f"{listed(counter.tile for _, counter in over)}.",
        tuple(
            Evidence(c.event, rate, "per cycle", c.tile, scope=EvidenceScope.CAPTURE)
            for rate, c in over[:MOST_EVIDENCE]
        ),
        "Do not act on these tiles' figures. Record again with a shorter interval, and with "
        "nothing else using their counters or resetting their timers.",
    )


def impossible_throughput(figures: Figures) -> Iterator[Finding]:
    """`rate-above-peak`, if a port moved more than one word in a cycle."""
    peak, clock = figures.loads.stream_mb_per_s, figures.profile.clock
    if peak is None or clock is None:
        return
    # Ports whose running cycles were counted are the other rule's.
    rates = [
        (row.mb_per_s, row)
        for row in figures.ports
        if row.mb_per_s and row.running_share is None and (row.bytes or 0) >= _FEWEST_BYTES
    ]
    over = sorted((each for each in rates if each[0] > ABOVE_PEAK * peak), key=lambda e: -e[0])
    if not over:
        return
    yield Finding(
        "rate-above-peak",
        over[0][1].name,
        f"Up to {over[0][0]:,.0f} MB/s were measured on {listed(row.name for _, row in over)}, "
        f"but a stream carries at most {peak:,.0f} MB/s at {clock.mhz:g} MHz.",
        (
            *(
                Evidence(row.name, rate, "MB/s", row.tile, row.name, EvidenceScope.CAPTURE)
                for rate, row in over[:MOST_EVIDENCE]
            ),
            Evidence("a stream's peak", peak, "MB/s", scope=EvidenceScope.DESIGN),
        ),
        "Do not act on these rates. Check --clock-mhz, --generation and --element-type. Bytes "
        "that come from buffer descriptors are too high where their sizes differ.",
    )
