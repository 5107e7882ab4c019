"""Rates above the hardware's peak, which mean a bad capture and not a fast design."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, EvidenceScope, Finding
from aieprof.analysis.figures import Figures
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.notices import listed
from aieprof.profile.counters import STOPWATCHES

_TOLERANCE = 1.05
"""A counter and its timer are read one after the other."""
_FEWEST_BYTES = 4096
"""A shorter burst can leave the interface's FIFOs faster than it entered them."""


def impossible_counts(figures: Figures) -> Iterator[Finding]:
    """A counter adds at most one in each cycle."""
    rates = [
        ((counter.total - int(counter.values[0])) / counter.elapsed_cycles, counter)
        for counter in figures.profile.counters
        if counter.elapsed_cycles and counter.event not in STOPWATCHES
    ]
    over = sorted((each for each in rates if each[0] > _TOLERANCE), key=lambda each: -each[0])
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
    """A stream moves at most one word in each cycle."""
    generation, clock = figures.profile.generation, figures.profile.clock
    if generation is None or clock is None:
        return
    peak = generation.traits.stream_bytes * clock.mhz
    # Ports whose running cycles were counted are the other rule's.
    rates = [
        (row.mb_per_s, row)
        for row in figures.ports
        if row.mb_per_s and row.running_share is None and (row.bytes or 0) >= _FEWEST_BYTES
    ]
    over = sorted((each for each in rates if each[0] > _TOLERANCE * peak), key=lambda e: -e[0])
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
