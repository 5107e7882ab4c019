"""A trace buffer that filled while the design was still starting, when every core waits."""

import numpy as np

from aieprof.analysis.calls import Launches
from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.steady.stalls import Stalls
from aieprof.analysis.thresholds import NEARLY_SATURATED
from aieprof.analysis.verdict import wording
from aieprof.notices import counted
from aieprof.profile.traces import Calls, Trace

_FILLING_WAITS = 2
"""A core's first calls can each wait once for a ping and a pong buffer, however fast the supply."""


def ends_in_start_up(figures: Figures) -> bool:
    """Whether the buffer filled in the only launch, before any loop settled."""
    codes = {notice.code for notice in figures.notices}
    if "buffer-full" not in codes or "narrowed" in codes:
        return False
    unsettled = figures.pace is None or not figures.pace.settled
    return unsettled and not any(trace.launch for trace in figures.profile.traces)


def unless_start_up(figures: Figures, verdict: Verdict) -> Verdict:
    """`unknown` in place of a verdict that rests on waits which the capture shows only once."""
    steady = figures.loads
    if verdict.kind not in (Limit.OUTSIDE, Limit.BUFFERING) or not steady.cores:
        return verdict
    if not ends_in_start_up(figures):
        return verdict
    core = steady.busiest
    calls = next((each for each in figures.calls if each.tile == core.tile), None)
    if calls is None or _keeps_waiting(calls, Launches(figures.profile.traces).beside(calls)):
        return verdict
    message = (
        f"The trace buffer filled after {counted(len(calls), 'whole call')} on tile {core.tile}. "
        "The core waits in them, but no more often than at any start-up, so the capture does not "
        "show what limits the run. Enlarge the buffer, or trace fewer events."
    )
    return Verdict(Limit.UNKNOWN, None, message, tuple(wording.rivals(steady)))


def _keeps_waiting(calls: Calls, traces: list[Trace]) -> bool:
    """Whether the core would still have time to spare without its longest few waits."""
    stalls = Stalls(traces)
    if not stalls.shows_lock_waits:
        return True
    start, end = int(calls.start[0]), int(calls.end.max())
    begun, ended = stalls.lock_spans(start, end)
    waits = np.sort(ended - begun)
    recurring = int(waits[:-_FILLING_WAITS].sum())
    work = end - start - int(waits.sum())
    return work < NEARLY_SATURATED * (work + recurring)
