"""`analyze`: from a profile to its figures, its verdict and its findings."""

from dataclasses import dataclass

from aieprof.analysis.conclusions import Finding, Verdict
from aieprof.analysis.figures import Figures, measure
from aieprof.analysis.findings.gains import Facts
from aieprof.analysis.findings.rank import ranked_findings
from aieprof.analysis.verdict.case import Case
from aieprof.analysis.verdict.decide import decide
from aieprof.notebook import NotebookSummary
from aieprof.profile.profile import Profile


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Figures, NotebookSummary):
    verdict: Verdict
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        return f"<Analysis {self.verdict.kind}: {self.verdict.message}>"


def analyze(profile: Profile) -> Analysis:
    """Everything that `aieprof report` shows."""
    figures = measure(profile)
    case = Case(figures)
    verdict = decide(case)
    findings = ranked_findings(Facts(case, verdict))
    return Analysis(**vars(figures), verdict=verdict, findings=findings)
