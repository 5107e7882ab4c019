"""Compares two runs: the period, each kernel, each port and the stalls, against their spread."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from aieprof.analysis.conclusions import HANG_NOTICES
from aieprof.errors import AieprofError
from aieprof.notices import Notice

_UNUSABLE = ("run-damaged", "run-incomplete")
"""The notices of a run whose figures cannot pass a gate."""
_STOPPED = (*HANG_NOTICES, "run-unfinished")


class FigureKind(StrEnum):
    PERIOD = "period"
    LATENCY = "latency"
    KERNEL = "kernel"
    FUNCTION = "function"
    """One that a kernel calls."""
    PORT = "port"
    PORT_TIME = "port-time"
    """When a port's first or last beat passed, from the simulation's start."""
    STALL = "stall"
    WALL = "wall"
    """A whole: the host's span, the device's work or a PL unit's call."""
    HOST = "host"
    """A part of the wall time."""


_WHOLES = (FigureKind.PERIOD, FigureKind.LATENCY)
"""Figures of the whole design, which any two runs can have."""


@dataclass(frozen=True, slots=True, eq=False)
class Figure:
    """One comparable number of a run."""

    kind: FigureKind
    name: str
    """What it shares with its counterpart wherever that is placed, such as a function's name."""
    value: float
    unit: str
    spread: float | None = None
    instance: str | None = None
    """The kernel, where the design names it."""
    place: str | None = None
    marked_kernel: str | None = None
    """The kernel of a group of marked calls, where the core's loop shows it."""
    group: int = 1
    """Which group of a core's marked calls it is of."""


@dataclass(frozen=True)
class Summary:
    """What a comparison needs of a run. A saved JSON report holds all of it."""

    label: str
    source: str | None
    generation: str | None
    clock_mhz: float | None
    verdict: str | None
    verdict_subject: str | None
    figures: tuple[Figure, ...]
    cautions: tuple[Notice, ...] = ()
    period_method: str | None = None
    """For marked calls: `loop` or `gaps`. None in a report that does not say, and for others."""
    call_gap: Figure | None = None
    """The period of one marked call, which every report finds in the same way."""

    @property
    def hung(self) -> bool:
        """Whether the run stopped short, be it in a deadlock, at a port or on an error."""
        codes = {each.code for each in self.cautions}
        # An endless graph is stopped by a time-out too, but has a period.
        cut_short = "cores-unfinished" in codes and self.period is None
        return self.verdict == "deadlock" or cut_short or not codes.isdisjoint(_STOPPED)

    @property
    def period(self) -> Figure | None:
        return next((figure for figure in self.figures if figure.kind == FigureKind.PERIOD), None)


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    before: Figure
    after: Figure

    @property
    def kind(self) -> FigureKind:
        return self.after.kind

    @property
    def relative(self) -> float | None:
        """The value's change as a fraction of its old size."""
        return self.after.value / self.before.value - 1 if self.before.value else None

    @property
    def slowdown(self) -> float | None:
        """By how much the time for the same work grew. Stall shares have no such figure."""
        if self.kind == FigureKind.PORT:
            return self.before.value / self.after.value - 1 if self.after.value else float("inf")
        return None if self.kind == FigureKind.STALL else self.relative

    @property
    def spread(self) -> float | None:
        return max(
            (f.spread for f in (self.before, self.after) if f.spread is not None), default=None
        )

    @property
    def outcome(self) -> str:
        difference = self.after.value - self.before.value
        if not difference:
            return "same"
        if self.kind == FigureKind.PORT and not (self.before.value and self.after.value):
            return "stopped" if self.before.value else "started"
        if self.spread is not None and abs(difference) <= self.spread:
            return "within spread"
        if self.slowdown is None:
            return "more" if difference > 0 else "less"
        return "slower" if self.slowdown > 0 else "faster"


@dataclass(frozen=True)
class Comparison:
    before: Summary
    after: Summary
    changes: tuple[Change, ...]
    """By kind, and within a kind the worst first."""
    only_before: tuple[Figure, ...]
    only_after: tuple[Figure, ...]
    notices: tuple[Notice, ...]

    def failures(self, percent: float) -> list[str]:
        """Why a gate at this percentage fails; empty if it passes."""
        if self.after.hung:
            ending = "a deadlock" if self.after.verdict == "deadlock" else "a hang"
            return [f"{self.after.label} ends in {ending}"]
        if damaged := [
            f"{run.label} is damaged or incomplete"
            for run in (self.before, self.after)
            if any(caution.code in _UNUSABLE for caution in run.cautions)
        ]:
            return damaged
        gated = [change for change in self.changes if change.kind in (*_WHOLES, FigureKind.KERNEL)]
        if not any(change.kind in _WHOLES for change in gated):
            gated += [change for change in self.changes if change.kind == FigureKind.PORT]
        gated = gated or [
            change
            for change in self.changes
            if change.kind in (FigureKind.PORT_TIME, FigureKind.WALL)
        ]
        if not gated:
            raise AieprofError(
                "The runs share no period, kernel time or port rate, so --fail-over has nothing "
                "to judge. Record both with a trace: `aieprof plan overview` gives the settings."
            )
        return [
            f"{change.name} "
            + ("stopped" if slowdown == float("inf") else f"is {slowdown:.1%} slower")
            for change in gated
            if (slowdown := change.slowdown) is not None and round(100 * slowdown, 9) > percent
        ]


# From the surest match to the loosest. A key of None cannot match at that level.
_KEYS: tuple[Callable[[Figure], Hashable | None], ...] = (
    lambda figure: figure.marked_kernel,
    lambda figure: figure.instance and (figure.name, figure.instance),
    lambda figure: (
        (figure.name, figure.place) if figure.kind in (FigureKind.PORT, FigureKind.STALL) else None
    ),
    lambda figure: None if figure.kind == FigureKind.STALL else figure.name,
)


def compare(before: Summary, after: Summary) -> Comparison:
    """Each figure of one run, matched with its counterpart in the other."""
    notices = list(_notices(before, after))
    if before.period_method != after.period_method and before.call_gap and after.call_gap:
        notices += _periods_differ(before, after)
        before, after = _by_call(before), _by_call(after)
    old, new = _compared_figures(before, after), _compared_figures(after, before)
    changes: list[Change] = []
    for key in _KEYS:
        old_groups, new_groups = _grouped(old, key), _grouped(new, key)
        shared = [each for each in new_groups if each in old_groups]
        changes += [_change(old_groups[each], new_groups[each]) for each in shared]
        matched = {f for each in shared for f in (*old_groups[each], *new_groups[each])}
        old, new = ([f for f in figures if f not in matched] for figures in (old, new))
    # Any two traced designs have a period, so that alone does not make them comparable.
    named = [f for f in (*before.figures, *after.figures) if f.kind not in _WHOLES]
    related = any(change.kind not in _WHOLES for change in changes) or (changes and not named)
    if not related and not (before.hung or after.hung):
        if empty := next((run for run in (before, after) if not run.figures), None):
            raise AieprofError(
                f"{empty.label} holds no time or rate to compare. `aieprof report` on it names "
                "the file that is missing."
            )
        raise AieprofError(
            f"{before.label} and {after.label} have no kernel, function or port in common, so "
            "there is nothing to compare. Check that both are runs of one design, and give "
            "--design or --slots if their events have no names."
        )
    order = list(FigureKind)
    changes.sort(
        key=lambda c: (order.index(c.kind), -(c.slowdown or c.after.value - c.before.value))
    )
    listed = (*_WHOLES, FigureKind.KERNEL, FigureKind.FUNCTION)
    return Comparison(
        before,
        after,
        tuple(changes),
        tuple(figure for figure in old if figure.kind in listed),
        tuple(figure for figure in new if figure.kind in listed),
        tuple(notices),
    )


def _compared_figures(run: Summary, other: Summary) -> list[Figure]:
    """A run's figures. After a hang nothing flows, through any port that the other run has."""
    if not run.hung or other.hung:
        return list(run.figures)
    stopped = (replace(f, value=0) for f in other.figures if f.kind == FigureKind.PORT)
    return [*(f for f in run.figures if f.kind != FigureKind.PORT), *stopped]


def _by_call(run: Summary) -> Summary:
    """The run with the period of one call, since its iteration may not be the other run's."""
    others = (figure for figure in run.figures if figure is not run.period)
    return replace(run, figures=(*others, *filter(None, [run.call_gap])))


def _periods_differ(*runs: Summary) -> Iterator[Notice]:
    if any(run.period and run.call_gap and run.period.value != run.call_gap.value for run in runs):
        yield Notice.info(
            "period-of-a-call",
            "The runs may count different iterations, since one was saved by an earlier release or "
            "has no MLIR. So the period here is the usual gap between two marked calls. To compare "
            "whole turns of the core's loop, save both again with their MLIR.",
        )


def _grouped(
    figures: Sequence[Figure], key: Callable[[Figure], Hashable | None]
) -> dict[Hashable, list[Figure]]:
    groups: dict[Hashable, list[Figure]] = defaultdict(list)
    for figure in figures:
        if (name := key(figure)) is not None:
            # Whether a function is a kernel is known only with a design, which one run may lack.
            kind = FigureKind.KERNEL if figure.kind == FigureKind.FUNCTION else figure.kind
            groups[kind, figure.unit, name].append(figure)
    return dict(groups)


def _change(old: Sequence[Figure], new: Sequence[Figure]) -> Change:
    before, after = _slowest(old), _slowest(new)
    if before.kind == FigureKind.FUNCTION:
        after = replace(after, kind=FigureKind.FUNCTION)
    if marked_kernel := after.marked_kernel or before.marked_kernel:
        return Change(marked_kernel, before, after)
    one_instance = len({figure.instance for figure in (*old, *new)}) == 1
    if not (one_instance and after.instance):
        return Change(after.name, before, after)
    whole = after.kind == FigureKind.KERNEL and after.group == 1
    return Change(after.instance if whole else f"{after.instance}: {after.name}", before, after)


def _slowest(figures: Sequence[Figure]) -> Figure:
    """The typical launch of the slowest place."""
    by_place = defaultdict(list)
    for figure in figures:
        by_place[figure.place].append(figure)
    typical = [sorted(same, key=lambda f: f.value)[len(same) // 2] for same in by_place.values()]
    return max(typical, key=lambda f: -f.value if f.kind == FigureKind.PORT else f.value)


def _notices(before: Summary, after: Summary) -> Iterator[Notice]:
    for summary in (before, after):
        for caution in summary.cautions:
            yield replace(caution, message=f"{summary.label}: {caution.message}")
    if before.source != after.source:
        yield Notice.warning(
            "sources-differ",
            f"{before.label} comes from the {before.source or 'unknown source'} and {after.label} "
            f"from the {after.source or 'unknown source'}, so some change is not the design's.",
        )
    for fact in ("generation", "clock_mhz"):
        old, new = getattr(before, fact), getattr(after, fact)
        if old and new and old != new:
            yield Notice.warning(
                "hardware-differs",
                f"The runs differ in {fact}: {old} and {new}. Cycles are compared as they are.",
            )
