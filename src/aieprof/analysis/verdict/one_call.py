"""A trace in which each kernel ran once. It has no steady state, but shows where the time went."""

from aieprof.analysis.conclusions import Basis, Evidence, Limit, Verdict
from aieprof.analysis.figures import Figures, user_functions
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import MOSTLY
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.start_up import ends_in_start_up


def one_call(figures: Figures) -> Verdict | None:
    """The longest call, or the wait before the first, if that takes most of the trace."""
    steady = figures.loads
    if _is_one_transfer(steady):
        message = (
            "The design has no kernel, and its data passed about once, so there is no period. "
            "Run eight iterations or more."
        )
        return Verdict(Limit.UNKNOWN, None, message, tuple(wording.rival_link(steady)))
    if all(row.calls != 1 for row in figures.functions) or ends_in_start_up(figures):
        return None
    rows = [own[0] for tile, own in user_functions(figures).items() if tile in steady.cores]
    if not rows or any(row.calls > 1 for row in rows):
        return None
    longest = max(rows, key=lambda row: row.total_cycles)
    core, cycles = steady.cores[longest.tile], longest.total_cycles
    name = core.subject if core.kernels else longest.name
    opening = (
        f"Each kernel ran once, so there is no period. The longest call is {cycles:,} cycles, of "
        f"{name} on tile {core.tile}"
    )
    traced = max((t.cycles for t in figures.profile.traces if t.tile == core.tile), default=0)
    call = core.calls.typical if traced and core.busy is not None else None
    evidence = (
        Evidence("traced", traced, "cycles", core.tile),
        Evidence(f"the call of {name}", cycles, "cycles", core.tile),
    )
    if call and call.busy >= MOSTLY * traced:
        message = f"{opening}, which works for {min(call.busy / traced, 1):.0%} of the traced time."
        path = wording.path_through(steady, *core.kernels)
        return Verdict(
            Limit.COMPUTE, core.subject, message, evidence, path, basis=Basis.SINGLE_PASS
        )
    before = _before_first_call(figures) if call and core.calls.marked else 0
    if before > MOSTLY * traced:
        message = (
            f"{opening}. The {before:,} cycles before any call are {before / traced:.0%} of the "
            "traced time, in which the launch brings the first input. More data in a launch would "
            "make that matter less."
        )
        return Verdict(Limit.OUTSIDE, None, message, evidence, basis=Basis.SINGLE_PASS)
    message = f"{opening}. Run eight iterations or more."
    return Verdict(Limit.UNKNOWN, None, message, tuple(wording.rivals(steady)))


def _is_one_transfer(steady: Steady) -> bool:
    """Whether a copy through memory tiles ended before it could repeat."""
    return bool(steady.flow and not steady.flow.kernels and steady.rates and not steady.period)


def _before_first_call(figures: Figures) -> int:
    """The cycles from the trace's start to the first call of any core."""
    first = min((int(calls.start[0]) for calls in figures.calls), default=0)
    return max(first - min(trace.start for trace in figures.profile.traces), 0)
