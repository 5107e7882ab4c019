"""`analyze`: from a profile to its figures, its verdict and its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import Basis, Finding, Limit, Verdict
from aieprof.analysis.figures import Figures, measure
from aieprof.analysis.findings.diagnosis import Diagnosis
from aieprof.analysis.findings.rank import ranked_findings
from aieprof.analysis.macs import MacRate, mac_rates
from aieprof.analysis.verdict.decide import decide
from aieprof.lazy import LazyModule
from aieprof.notebook import NotebookSummary
from aieprof.notices import worst_first
from aieprof.profile.profile import Profile

if TYPE_CHECKING:
    from aieprof.analysis.hang import record as hang_record
    from aieprof.analysis.wall import figures as wall_figures
    from aieprof.analysis.whatif.expected_period import ExpectedPeriod
else:
    hang_record = LazyModule("aieprof.analysis.hang.record")
    wall_figures = LazyModule("aieprof.analysis.wall.figures")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Figures, NotebookSummary):
    verdict: Verdict
    findings: tuple[Finding, ...]
    wall: "wall_figures.WallTime | None" = None
    """Where the wall time went, if there are host files or a timing of one launch."""
    macs: tuple[MacRate, ...] = ()
    """MACs a cycle, of each kernel whose work is known."""
    hang: "hang_record.Hang | None" = None
    """Who waits for whom, if there is a status dump or hang message, or the run deadlocked."""

    @cached_property
    def expected_period(self) -> "ExpectedPeriod | None":
        """The timing model's prediction, for a run that is too short to show a period."""
        if self.single_pass is None or self.verdict.basis is not Basis.SINGLE_PASS:
            return None
        from aieprof.analysis.whatif.expected_period import expected_period

        return expected_period(self)

    def __repr__(self) -> str:
        return f"<Analysis {self.verdict.kind}: {self.verdict.message}>"


def analyze(
    profile: Profile, *, wall_us: float | None = None, macs: Sequence[str] = ()
) -> Analysis:
    """Everything that `aieprof report` shows.

    `wall_us` is the host's own timing of one launch. Each of `macs` states the MACs of one call
    of a kernel, as in `"matmul=64x64x48"`.
    """
    figures = measure(profile)
    wall, hang = None, None
    if profile.host_runs or wall_us is not None:
        wall = wall_figures.measure_wall(profile, figures.calls, wall_us)
        figures = replace(figures, notices=worst_first([*figures.notices, *wall.notices]))
    verdict = decide(figures, wall)
    if profile.snapshots or verdict.kind is Limit.DEADLOCK:
        from aieprof.analysis.hang.explain import explain_hang

        hang, verdict = explain_hang(figures, verdict)
        figures = replace(figures, notices=worst_first([*hang.notices, *figures.notices]))
    findings = ranked_findings(Diagnosis(figures, verdict))
    return Analysis(
        **vars(figures),
        verdict=verdict,
        findings=findings,
        wall=wall,
        macs=mac_rates(figures, macs),
        hang=hang,
    )
