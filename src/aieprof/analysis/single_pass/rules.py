"""When the critical path gives the verdict. Its analysis is imported only for a simulation."""

from aieprof.analysis.conclusions import Verdict
from aieprof.analysis.figures import Figures

_FEWEST_FOR_A_PERIOD = 3
"""Two gaps between iterations are the least that can agree."""


def one_or_two_iterations(figures: Figures) -> Verdict | None:
    """The verdict by the critical path, for a run that is too short to have a period."""
    single = figures.single_pass
    if single is None or single.iterations is None or single.iterations >= _FEWEST_FOR_A_PERIOD:
        return None
    return few_iterations(figures)


def few_iterations(figures: Figures) -> Verdict | None:
    """The verdict by the critical path, for a run whose loads decided nothing."""
    if not (figures.profile.cores or figures.profile.transfers):
        return None
    from aieprof.analysis.single_pass.verdict import critical_path_verdict

    return critical_path_verdict(figures)
