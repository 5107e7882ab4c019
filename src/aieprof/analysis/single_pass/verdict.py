"""The verdict on a short simulation: the largest part of its critical path."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from shlex import quote

from aieprof.analysis.conclusions import Basis, Evidence, Limit, Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.kernels.measured import hottest_loop
from aieprof.analysis.single_pass.latency import SinglePass, measure_pass
from aieprof.analysis.single_pass.path import PathStep, StepKind
from aieprof.analysis.thresholds import MOSTLY, NEARLY_SATURATED, TIE
from aieprof.design.dataflow import Dataflow
from aieprof.design.structure import Direction, PortKind
from aieprof.notices import counted
from aieprof.profile.profile import Profile

_OUTWEIGHS = 1.5
"""Many small parts of one kind decide only if they clearly outweigh the largest part's kind."""
_TITLES = {StepKind.KERNEL: "kernels", StepKind.TRANSFER: "transfers", StepKind.WAIT: "waits"}

_Conclusion = tuple[Limit, str | None, str, str | None]
"""The kind, the subject, the rest of the message, and the next step."""


def critical_path_verdict(figures: Figures) -> Verdict | None:
    """None unless the path is known, or one transfer is seen to fill it."""
    single = figures.single_pass
    if single is None:
        return _untimed_transfer(figures)
    return None if single.iterations is None else _by_largest_part(figures.profile, single)


def _untimed_transfer(figures: Figures) -> Verdict | None:
    """In a long run, a transfer that no file times can still be seen to fill the critical path."""
    run = measure_pass(figures.profile, figures.loads, any_length=True)
    if run is None or run.iterations is None:
        return None
    longest = max(run.critical_path, key=lambda step: step.cycles)
    if (
        longest.kind is not StepKind.TRANSFER
        or longest.cycles < NEARLY_SATURATED * run.latency_cycles
    ):
        return None
    verdict = _by_largest_part(figures.profile, run)
    return verdict and replace(verdict, basis=Basis.STEADY)


def _by_largest_part(profile: Profile, single: SinglePass) -> Verdict | None:
    totals: Counter[StepKind] = Counter()
    for step in single.critical_path:
        totals[step.kind] += step.cycles
    steps = [step for step in single.critical_path if step.kind in _TITLES]
    if not (largest := _largest(steps)):
        return None
    kind, most = largest[0].kind, max(_TITLES, key=totals.__getitem__)
    lead = ""
    if totals[most] > _OUTWEIGHS * totals[kind]:
        kind, largest = most, _largest([step for step in steps if step.kind is most])
        lead = f"Most of that is {_TITLES[kind]}, taken together. "
    conclude = {StepKind.KERNEL: _kernel, StepKind.TRANSFER: _transfer, StepKind.WAIT: _wait}[kind]
    limit, subject, sentences, next_step = conclude(profile, single, largest)
    run = (
        "One iteration takes" if single.iterations == 1 else f"{single.iterations} iterations take"
    )
    message = f"{run} {single.latency_cycles:,} cycles {single.span}. {lead}{sentences}"
    evidence = tuple(
        Evidence(f"{title} on the critical path", totals[each] / single.latency_cycles, "fraction")
        for each, title in _TITLES.items()
        if totals[each]
    )
    path = tuple(
        s.name for s in single.critical_path if s.kind in (StepKind.KERNEL, StepKind.TRANSFER)
    )
    return Verdict(limit, subject, message, evidence, path, next_step, basis=Basis.SINGLE_PASS)


def _largest(steps: Sequence[PathStep]) -> list[PathStep]:
    """The steps of one function or name that take longest together. A tie goes to the first."""
    groups: dict[str, list[PathStep]] = defaultdict(list)
    for step in steps:
        groups[step.function or step.name].append(step)
    most = max(map(_cycles, groups.values()), default=0)
    return next((group for group in groups.values() if _cycles(group) >= (1 - TIE) * most > 0), [])


def _cycles(steps: Sequence[PathStep]) -> int:
    return sum(step.cycles for step in steps)


def _size(steps: Sequence[PathStep], single: SinglePass) -> str:
    return f"{counted(_cycles(steps), 'cycle')} ({_cycles(steps) / single.latency_cycles:.0%})"


def _kernel(profile: Profile, single: SinglePass, steps: Sequence[PathStep]) -> _Conclusion:
    step = max(steps, key=lambda each: each.cycles)
    what = f"{step.name} on tile {step.tile}"
    if len(steps) > 1:
        what = f"{step.function}, on {len(steps)} cores one after another"
    sentences = f"The largest part is {what}: {_size(steps, single)}."
    core = next(core for tile, core in single.cores.items() if tile == step.tile)
    if not core.by_instruction and core.traced_waits is None:
        lack = (
            "That may be work, or waiting for a stream. profile_instr_C_R.txt, which "
            "aiesimulator --profile writes, would tell."
        )
        return Limit.UNKNOWN, None, f"{sentences} {lack}", None
    if not core.by_instruction:
        return Limit.COMPUTE, step.name, sentences, "aieprof whatif RUN"
    annotate = f"aieprof annotate RUN --kernel {quote(step.function or step.name)}"
    if core.memory_stall > MOSTLY * core.work:
        stalls = f"{core.memory_stall / core.work:.0%} of that is stalls for memory banks."
        return Limit.MEMORY_CONFLICT, step.name, f"{sentences} {stalls}", annotate
    loop = hottest_loop(profile, core.tile, step.function)
    return Limit.COMPUTE, step.name, f"{sentences} {loop}" if loop else sentences, annotate


def _transfer(profile: Profile, single: SinglePass, steps: Sequence[PathStep]) -> _Conclusion:
    step, design = steps[0], profile.design
    sentences = f"The largest part is the transfer of {step.name}: {_size(steps, single)}."
    port = next((each for each in design.ports if each.name == step.port), None) if design else None
    if design and port and port.kind is PortKind.PLIO:
        speed = Dataflow(design, profile.clock.mhz if profile.clock else None).top_speed(port)
        if speed and speed < 1:
            sentences += (
                f" At {port.width_bits} bits and {port.clock_mhz:g} MHz, that port carries "
                f"{speed:.0%} of what a stream can. Make it wider or faster."
            )
    return Limit.TRANSFER, step.name, sentences, "aieprof whatif RUN" if design else None


def _wait(profile: Profile, single: SinglePass, steps: Sequence[PathStep]) -> _Conclusion:
    step, design = steps[0], profile.design
    sentences = f"The largest part is a {step.name}: {_size(steps, single)}."
    inputs = {p.name for p in design.ports if p.direction is Direction.INPUT} if design else set()
    if step.port in inputs:
        cause = "Its data came later than the port can carry it, so the cause is outside the array."
        return Limit.OUTSIDE, step.port, f"{sentences} {cause}", None
    if not (design and design.connections):
        lack = "The graph would show its cause: give the Work folder or libadf.a with --design."
    elif single.partial:
        lack = "The other cores' profiles would show its cause: aiesimulator --profile writes all."
    else:
        lack = "A run with aiesimulator --dump-vcd would show its cause."
    return Limit.UNKNOWN, None, f"{sentences} {lack}", None
