"""Ports, streams and buffers that hold the cores back."""

from collections.abc import Iterator, Sequence

from aieprof.analysis.conclusions import Evidence, Finding, Limit
from aieprof.analysis.findings.diagnosis import WORTHWHILE, Diagnosis
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.thresholds import AT_TOP_SPEED
from aieprof.analysis.verdict.supply import refill_waits
from aieprof.analysis.verdict.wording import of_time, title
from aieprof.notices import listed

_WIDEST_PLIO_BITS = 128


def narrow_ports(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`narrow-plio`, for the limiting ports that are slower than a stream."""
    narrow = [link for link in diagnosis.steady.links if link.narrow_port]
    limiting = _at_the_top(narrow, diagnosis)
    if not limiting or diagnosis.verdict.kind != Limit.TRANSFER:
        return
    speed = limiting[0].top_speed or 1
    yield Finding(
        "narrow-plio",
        limiting[0].subject,
        f"The width and clock of {listed(link.subject for link in limiting)} allow only "
        f"{speed:.0%} of what a stream in the array carries.",
        _evidence(limiting),
        f"Widen each such PLIO, up to {_WIDEST_PLIO_BITS} bits, or raise its clock.",
        diagnosis.gain({link.name: (link.busy or 0) - (link.running or 0) for link in narrow}),
    )


def full_streams(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`full-stream`, for the limiting links that already run at a stream's rate."""
    full = _at_the_top([link for link in diagnosis.steady.links if not link.narrow_port], diagnosis)
    if not full or diagnosis.verdict.kind != Limit.TRANSFER:
        return
    yield Finding(
        "full-stream",
        full[0].subject,
        f"A word moves in nearly every cycle on {listed(link.subject for link in full)}, so a "
        "faster kernel would only wait longer.",
        _evidence(full),
        "Split each over two channels, use a type of half the size, or do more work on each "
        "buffer while it is in the tile.",
        diagnosis.gain({link.name: (link.busy or 0) / 2 for link in full}),
    )


def too_few_buffers(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`too-few-buffers`, for the subject of a `buffering` verdict."""
    verdict = diagnosis.verdict
    if verdict.kind == Limit.BUFFERING and verdict.subject:
        yield Finding(
            "too-few-buffers",
            verdict.subject,
            f"With more room in {verdict.subject}, and in any others that are as tight, stages "
            "that now take turns could overlap.",
            (Evidence("busiest core or stream", diagnosis.steady.top_load, "fraction"),),
            "Add a buffer or deepen the FIFO: num_buffers() or fifo_depth() in a graph, or the "
            "object FIFO's depth in MLIR.",
            1 - diagnosis.steady.top_load,
        )


def single_buffers(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`too-few-buffers`, where a busy core also stands still while a single buffer is refilled."""
    if diagnosis.verdict.kind == Limit.BUFFERING:
        return
    for core in filter(diagnosis.limits, diagnosis.steady.cores.values()):
        for name, share in refill_waits(diagnosis.steady, core).items():
            if share >= WORTHWHILE:
                yield Finding(
                    "too-few-buffers",
                    name,
                    f"{name} has a single buffer, so {title(core)} waits for {share:.0%} "
                    f"{of_time(diagnosis.steady)} while its data moves.",
                    (Evidence(f"waiting for {name}", share, "fraction", core.tile, name),),
                    "Give the object FIFO a depth of 2, if the tile's memory has room.",
                    share,
                )


def _at_the_top(links: Sequence[LinkLoad], diagnosis: Diagnosis) -> list[LinkLoad]:
    least = AT_TOP_SPEED * max(
        diagnosis.steady.top_load, AT_TOP_SPEED - diagnosis.steady.warmup_share
    )
    return sorted((e for e in links if (e.busy or 0) >= least), key=lambda e: -(e.busy or 0))


def _evidence(links: Sequence[LinkLoad]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(
            f"{link.subject}, of its top speed", link.busy or 0, "fraction", link.tile, link.subject
        )
        for link in links[:MOST_EVIDENCE]
    )
