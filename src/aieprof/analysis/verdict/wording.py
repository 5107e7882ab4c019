"""The words and evidence in which all rules speak of the steady state."""

from collections.abc import Iterable, Iterator
from shlex import quote

from aieprof.analysis.conclusions import Evidence
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.analysis.thresholds import NEVER, OUTSIDE_CALLS
from aieprof.notices import counted, listed


def title(core: CoreLoad) -> str:
    """A core as the subject of a sentence: `fir on tile (1, 2)`."""
    elsewhere = core.calls.marked and core.in_kernels < (1 - OUTSIDE_CALLS) * core.estimate
    if len(core.kernels) > 1 or (core.kernels and elsewhere):
        return f"the core of {listed(core.kernels, 3)} on {core.place}"
    return f"{'the kernel' if core.subject == core.place else core.subject} on {core.place}"


def sentence(text: str) -> str:
    """The text with a capital, unless it begins with one of the user's names."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "tile (")) else text


def is_or_are(names: tuple[str, ...]) -> str:
    """`a is` or `a and b are`."""
    return f"{listed(names, 3)} {'is' if len(names) == 1 else 'are'}"


def awaited(core: CoreLoad) -> str:
    """What a core waits for, with the shares: `a for 50% and b or c for 10%`."""
    waits = [(names, share) for names, share in core.waits_for.items() if share >= NEVER]
    waits = waits or list(core.waits_for.items())[:1]
    return listed((f"{' or '.join(names)} for {share:.0%}" for names, share in waits), 3)


def stand_in(core: CoreLoad) -> str:
    """A sentence to add if the core stands for others; otherwise empty."""
    if not core.stands_for:
        return ""
    return f" It stands for {counted(len(core.stands_for), 'more core')} with the same program."


def of_time(steady: Steady) -> str:
    """What a load is a share of, to follow a percentage."""
    if steady.whole_run:
        return "of the whole run"
    if steady.period:
        return f"of the {steady.period.cycles:,.0f}-cycle period"
    return "of the middle of the run"


def path_through(steady: Steady, *nodes: str) -> tuple[str, ...]:
    """A verdict's path through one of these nodes; empty without a design."""
    return steady.flow.path_to(*nodes) if steady.flow and nodes else ()


def rivals(steady: Steady, subject: CoreLoad | LinkLoad | None = None) -> Iterator[Evidence]:
    """The busiest other core and link, which bound what relieving the subject gains."""
    if core := next((each for each in steady.ranked_cores if each is not subject), None):
        rank = "next busiest" if isinstance(subject, CoreLoad) else "busiest"
        yield Evidence(
            f"{rank} core, {core.subject}", core.estimate, "fraction", core.tile, core.subject
        )
    yield from rival_link(steady, subject)


def rival_link(steady: Steady, subject: CoreLoad | LinkLoad | None = None) -> Iterator[Evidence]:
    """The busiest link other than the subject. Without a period, a load of 0 says nothing."""
    link = next((each for each in steady.ranked_links if each is not subject), None)
    if link and (link.busy or steady.period):
        rank = "next busiest" if isinstance(subject, LinkLoad) else "busiest"
        yield Evidence(
            f"{rank} transfer, {link.subject}", link.busy or 0, "fraction", link.tile, link.subject
        )


def plan_command(steady: Steady, question: str, kernels: Iterable[str] = ()) -> str:
    """The command whose settings measure what is missing."""
    design = steady.flow.design if steady.flow else None
    # Markers are how mlir-aie designs time their calls.
    usual = "aie.mlir" if any(core.calls.marked for core in steady.cores.values()) else "Work"
    place = design.origin if design and design.origin and design.kernels else usual
    chosen = "".join(f" --kernel {quote(name)}" for name in kernels)
    return f"aieprof plan {question} --design {quote(place)}{chosen}"


def whatif_command(steady: Steady) -> str | None:
    """The command that predicts a fix, if the graph and every kernel's time are known."""
    usable = steady.graph and not steady.graph.design.unmodelled and not steady.unobserved
    return "aieprof whatif RUN" if usable else None
