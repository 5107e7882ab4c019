"""`unknown`: what the data lacks, and the measurement that would decide."""

from aieprof.analysis.conclusions import Limit, Verdict
from aieprof.analysis.figures import Figures, user_functions
from aieprof.analysis.thresholds import SATURATED
from aieprof.analysis.verdict import wording
from aieprof.arch.generations import Module
from aieprof.notices import listed
from aieprof.profile.profile import Source


def no_finished_call(figures: Figures) -> Verdict | None:
    """`unknown` for a simulation that shows only its start-up, in which inputs fill buffers."""
    profiled = [core.tile for core in figures.profile.cores if core.functions]
    design = figures.profile.design
    if design and design.kernels:
        profiled = [tile for tile in profiled if design.kernels_at(tile)]
    if not profiled or user_functions(figures).keys() & {*profiled, *figures.loads.cores}:
        return None
    message = (
        "No kernel finished a call, so the run shows only its start-up. Check the number of "
        "iterations, and that the inputs hold enough data."
    )
    return Verdict(Limit.UNKNOWN, None, message)


def undecided(figures: Figures) -> Verdict:
    """The `unknown` verdict: what the data lacks, and the command that would measure it."""
    message, question = _lack(figures) if figures.loads.cores else _lack_of_cores(figures)
    next_step = wording.plan_command(figures.loads, question) if question else None
    return Verdict(
        Limit.UNKNOWN, None, message, tuple(wording.rivals(figures.loads)), (), next_step
    )


def _lack_of_cores(figures: Figures) -> tuple[str, str | None]:
    profile = figures.profile
    core_slots = [slot for t in profile.traces if t.module is Module.CORE for slot in t.slots]
    if any(slot.event is None for slot in core_slots):
        return (
            "The trace's slots have no names, so it does not show what waits. Give its MLIR "
            "with --design, or name them with --slots.",
            None,
        )
    if profile.pc_traces:
        return "An event-PC trace has no times. Trace the cores in event-time mode.", "overview"
    return "No core was seen to work, so nothing shows what limits the design.", "overview"


def _lack(figures: Figures) -> tuple[str, str]:
    """What the loads leave open, and the question for `plan` that would measure it."""
    steady = figures.loads
    cores = steady.cores.values()
    vague = [core for core in cores if core.busy is None and core.at_most >= SATURATED]
    if vague:
        message = (
            f"The stalls of {listed((core.subject for core in vague), 3)} were not all measured, "
            "so work cannot be told from waiting."
        )
        if figures.profile.source is Source.SIMULATOR:
            message += " The instruction profiles, or a run with --dump-vcd, would tell."
        return message, "stalls"
    spare = f"No core works for more than {steady.busiest.estimate:.0%} {wording.of_time(steady)}"
    if not (steady.links and steady.all_links_known):
        return f"{spare}, and the transfers that they may wait for were not measured.", "overview"
    if any(core.memory is None and core.at_most >= SATURATED for core in cores):
        return f"{spare}, but its stalls may be waits or bank conflicts.", "stalls"
    if steady.graph is None:
        return (
            f"{spare}, and no measured transfer is saturated. To follow the waits, give the "
            "graph with --design.",
            "overview",
        )
    return (
        f"{spare}, no transfer is saturated, and the cause of the waits is not seen.",
        "everything",
    )
