"""The words and evidence in which all rules speak of the steady state."""

from collections.abc import Iterable, Iterator
from shlex import quote

from aieprof.analysis.conclusions import Evidence
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.notices import listed


def title(core: CoreLoad) -> str:
    """A core as the subject of a sentence: `fir on tile (1, 2)`."""
    if len(core.kernels) > 1:
        return f"the core of {listed(core.kernels, 3)} on {core.place}"
    return f"{'the kernel' if core.subject == core.place else core.subject} on {core.place}"


def sentence(text: str) -> str:
    """The text with a capital, unless it begins with one of the user's names."""
    return text[0].upper() + text[1:] if text.startswith("the ") else text


def is_or_are(names: tuple[str, ...]) -> str:
    """`a is` or `a and b are`."""
    return f"{listed(names, 3)} {'is' if len(names) == 1 else 'are'}"


def of_time(steady: Steady) -> str:
    """What a load is a share of, to follow a percentage."""
    if steady.whole_run:
        return "of the whole run"
    return f"of the {steady.period.cycles:,.0f}-cycle period" if steady.period else "of the time"


def path_through(steady: Steady, *nodes: str) -> tuple[str, ...]:
    """A verdict's path through one of these nodes; empty without a design."""
    return steady.flow.path_to(*nodes) if steady.flow and nodes else ()


def rivals(steady: Steady, subject: CoreLoad | LinkLoad | None = None) -> Iterator[Evidence]:
    """The busiest other core and link, which bound what relieving the subject gains."""
    if core := next((each for each in steady.ranked_cores if each is not subject), None):
        rank = "next busiest" if isinstance(subject, CoreLoad) else "busiest"
        yield Evidence(f"{rank} core, {core.subject}", core.estimate, "fraction", core.tile)
    yield from rival_link(steady, subject)


def rival_link(steady: Steady, subject: CoreLoad | LinkLoad | None = None) -> Iterator[Evidence]:
    """The busiest link other than the subject, if there is one."""
    if link := next((each for each in steady.ranked_links if each is not subject), None):
        rank = "next busiest" if isinstance(subject, LinkLoad) else "busiest"
        yield Evidence(f"{rank} transfer, {link.subject}", link.busy or 0, "fraction", link.tile)


def plan_command(steady: Steady, question: str, kernels: Iterable[str] = ()) -> str:
    """The command whose settings measure what is missing."""
    design = steady.flow.design if steady.flow else None
    place = design.origin if design and design.origin and design.kernels else "Work"
    chosen = "".join(f" --kernel {quote(name)}" for name in kernels)
    return f"aieprof plan {question} --design {quote(place)}{chosen}"


def whatif_command(steady: Steady) -> str | None:
    """The command that predicts a fix, if the graph and every kernel's time are known."""
    usable = steady.graph and not steady.graph.design.unmodelled and not steady.unobserved
    return "aieprof whatif RUN" if usable else None
