"""How the work is spread over the cores."""

from collections.abc import Iterator
from math import fsum

from aieprof.analysis.conclusions import Evidence, EvidenceScope, Finding, Limit
from aieprof.analysis.findings.diagnosis import WORTHWHILE, Diagnosis, busiest_first
from aieprof.analysis.findings.wording import MOST_EVIDENCE, others
from aieprof.analysis.verdict.wording import title
from aieprof.notices import counted, listed

_UNEVEN = 1.3
"""The busiest core's load over the mean."""
_UNDERUSED = 0.25
"""Of the highest load. Several such cores fit on one, which then still limits nothing."""


def unbalanced_stages(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`unbalanced-stages`, if the busiest core could hand work to lighter ones."""
    cores = diagnosis.steady.ranked_cores
    if diagnosis.verdict.kind != Limit.COMPUTE or len(cores) < max(len(diagnosis.steady.cores), 2):
        return
    busiest, *_, lightest = cores
    mean = fsum(core.estimate for core in cores) / len(cores)
    gain = diagnosis.gain({c.tile: c.estimate - mean for c in cores if c.estimate > mean})
    if busiest.estimate >= _UNEVEN * mean and gain >= WORTHWHILE:
        yield Finding(
            "unbalanced-stages",
            busiest.subject,
            f"{title(busiest)} works for {busiest.estimate:.0%} of the time, but "
            f"{lightest.subject} for only {lightest.estimate:.0%}.",
            (
                Evidence("busiest core", busiest.estimate, "fraction", busiest.tile),
                Evidence("mean of the cores", mean, "fraction"),
                Evidence("lightest core", lightest.estimate, "fraction", lightest.tile),
            ),
            "Move part of its work into the kernels before or after it.",
            gain,
        )


def spare_cores(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`spare-cores`, if enough cores are unused to split each limiting one in two."""
    design = diagnosis.figures.profile.design
    if diagnosis.verdict.kind != Limit.COMPUTE or not (design and design.kernels):
        return
    if diagnosis.steady.period is None and diagnosis.steady.origins == ("trace",):
        return  # Nothing shows that the work repeats.
    limiting = busiest_first(filter(diagnosis.limits, diagnosis.steady.cores.values()))
    present = len(design.partition) * design.geometry.core_rows
    spare = present - len({kernel.tile for kernel in design.kernels})
    if not 0 < sum(1 + len(core.stands_for) for core in limiting) <= spare:
        return
    gain = diagnosis.gain({core.tile: core.estimate / 2 for core in limiting})
    if gain >= WORTHWHILE:
        names = [core.subject for core in limiting]
        yield Finding(
            "spare-cores",
            names[0],
            f"The design leaves {spare:,} of {present:,} cores unused, while the period waits for "
            f"{listed(names, 3)}{others(sum(len(core.stands_for) for core in limiting))}.",
            (
                Evidence("unused cores", spare, "cores", scope=EvidenceScope.DESIGN),
                Evidence("busiest core", limiting[0].estimate, "fraction", limiting[0].tile),
            ),
            "Split the work over two cores, each with half of the data or half of the steps.",
            gain,
        )


def underused_cores(diagnosis: Diagnosis) -> Iterator[Finding]:
    """`underused-cores`, if several could share a core. That saves no time, so it has no gain."""
    if diagnosis.verdict.kind not in (Limit.COMPUTE, Limit.TRANSFER, Limit.MEMORY_CONFLICT):
        return
    light = [
        core
        for core in diagnosis.steady.cores.values()
        if core.busy is not None and core.at_most < _UNDERUSED * diagnosis.steady.top_load
    ]
    if len(light) > 1:
        names = [core.subject for core in light]
        yield Finding(
            "underused-cores",
            names[0],
            f"{counted(len(light), 'core')} work for under {_UNDERUSED:.0%} of the time: "
            f"{listed(names)}.",
            tuple(
                Evidence("working", c.estimate, "fraction", c.tile) for c in light[:MOST_EVIDENCE]
            ),
            "If the array is short of cores, let neighbours that are joined by buffers share "
            "one: lower their runtime<ratio>().",
        )
