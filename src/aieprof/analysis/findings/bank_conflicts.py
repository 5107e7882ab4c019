"""Bank conflicts that stall a limiting core. Those that cost no time are not worth a finding."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Evidence, Finding, Limit
from aieprof.analysis.findings.diagnosis import WORTHWHILE, Diagnosis
from aieprof.analysis.findings.wording import MOST_EVIDENCE, others
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.verdict.banks import shared_banks
from aieprof.analysis.verdict.wording import title
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Design
from aieprof.notices import listed


def costly_conflicts(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`bank-conflict`, for the limiting core that loses most."""
    cores = diagnosis.steady.cores
    lost = {tile: share for tile, core in cores.items() if (share := _lost(diagnosis, core))}
    if not diagnosis.worthwhile(lost):
        return
    costly = [tile for tile in lost if lost[tile] >= WORTHWHILE]
    costly.sort(key=lambda tile: (not diagnosis.limits(cores[tile]), -lost[tile]))
    worst = cores[costly[0]]
    name = title(worst)
    amount = f"{'up to ' if worst.memory is None else ''}{lost[worst.tile]:.0%}"
    yield Finding(
        "bank-conflict",
        worst.subject,
        f"{name} loses {amount} of its time to bank conflicts{others(len(costly) - 1)}."
        + _buffers(diagnosis.figures.profile.design, worst),
        tuple(Evidence("memory stalls", lost[t], "fraction", t) for t in costly[:MOST_EVIDENCE]),
        "Give buffers that are used at the same time different banks, ping and pong included: "
        "location<buffer>() in a graph, or mem_bank in MLIR. Keep the stack apart too.",
        diagnosis.gain(lost),
    )


def _lost(diagnosis: Diagnosis, core: CoreLoad) -> float | None:
    if core.memory is None and core.conflicts and diagnosis.verdict.kind == Limit.MEMORY_CONFLICT:
        return core.at_most - core.estimate
    return core.memory


def _buffers(design: Design | None, core: CoreLoad) -> str:
    if design is None:
        return ""
    if banks := shared_banks(design, core.tile):
        return "".join(
            f" Bank {each.bank} of tile {each.memory} holds {each.buffers} buffers of "
            f"{listed(each.connections)}."
            for each in banks[:2]
        )
    names = [
        connection.name
        for connection in design.connections
        for end in endpoints(connection)
        if end.node in core.kernels and end.access is Access.BUFFER
    ]
    return f" Its buffers are {listed(names, 6)}." if names else ""
