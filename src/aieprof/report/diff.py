"""A comparison as text, Markdown and JSON."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict

from aieprof.analysis.diff import Change, Comparison, Figure, FigureKind, Summary
from aieprof.notices import listed
from aieprof.report.terminal import notice_lines, printable
from aieprof.report.text.page import Page, number, percent

SCHEMA = 1
HEADER = ("name", "before", "after", "change", "spread", "outcome")
TITLES = {
    FigureKind.PERIOD: "Period",
    FigureKind.LATENCY: "Latency",
    FigureKind.KERNEL: "Kernels",
    FigureKind.FUNCTION: "Functions that they call",
    FigureKind.PORT: "Ports",
    FigureKind.PORT_TIME: "Port times",
    FigureKind.STALL: "Stalls",
    FigureKind.WALL: "Wall time",
    FigureKind.HOST: "Where the wall time went",
}

_UNITS = {
    "cycles": "cycles",
    "ms": "ms",
    "ns": "ns from the start",
    "average MB/s": "average MB/s",
    "fraction": "share of cycles",
}
_VISIBLE_SHARE = 0.005


def cells(change: Change) -> list[str]:
    """The change under `HEADER`."""
    before, after = change.before, change.after
    name = change.name
    if after.place and not after.instance and change.kind != FigureKind.KERNEL:
        name = f"{after.place} {name}"
    if change.kind == FigureKind.STALL:
        points = f"{100 * (after.value - before.value):+.1f} pt"
        return [name, percent(before.value), percent(after.value), points, "", change.outcome]
    relative = "" if change.relative is None else f"{change.relative:+.1%}"
    figures = [number(before.value), number(after.value), relative, number(change.spread)]
    return [name, *figures, change.outcome]


def sections(comparison: Comparison) -> dict[tuple[str, str], list[Change]]:
    """The changes worth showing, by title and unit."""
    found: dict[tuple[str, str], list[Change]] = {}
    for change in comparison.changes:
        moved = abs(change.after.value - change.before.value) >= _VISIBLE_SHARE
        if moved or change.kind != FigureKind.STALL:
            unit = _UNITS.get(change.after.unit, f"steady {change.after.unit}")
            per_call = (
                " per call" if change.kind in (FigureKind.KERNEL, FigureKind.FUNCTION) else ""
            )
            found.setdefault((TITLES[change.kind], unit + per_call), []).append(change)
    return found


def describe(summary: Summary) -> str:
    source = "timing model, not hardware" if summary.source == "model" else summary.source
    verdict = " ".join(
        filter(None, (summary.verdict, summary.verdict_subject and f"at {summary.verdict_subject}"))
    )
    return f"{summary.label} ({source or 'source unknown'})" + (
        f", verdict: {verdict}" if verdict else ""
    )


def remarks(comparison: Comparison, gate: float | None, failures: Sequence[str]) -> list[str]:
    lines = [
        f"Not timed before {other.label} stopped: {listed(_names(figures), 8)}."
        if other.hung
        else f"Only in {summary.label}: {listed(_names(figures), 8)}."
        for summary, other, figures in (
            (comparison.before, comparison.after, comparison.only_before),
            (comparison.after, comparison.before, comparison.only_after),
        )
        if figures
    ]
    if failures:
        lines.append(f"FAILED the {gate:g}% gate: {listed(failures, 6)}.")
    elif gate is not None:
        lines.append(f"Passed the {gate:g}% gate.")
    return lines


def render_text(
    comparison: Comparison, gate: float | None, failures: Sequence[str], page: Page
) -> str:
    page.say(describe(comparison.before), "Before: ")
    page.say(describe(comparison.after), "After:  ")
    page.lines += notice_lines(comparison.notices, page.width, "  ")
    for (title, unit), changes in sections(comparison).items():
        page.heading(title, f"({unit})")
        shown = page.first_of(changes)
        page.table(HEADER, [cells(change) for change in shown], names=(0, 5))
        page.count_rest(changes, shown)
    page.lines.append("")
    for line in remarks(comparison, gate, failures):
        page.say(line, "")
    if gate is None:
        page.say("Next: add --fail-over 5 to make a slowdown of more than 5% fail a CI job.", "")
    return page.text()


def render_markdown(comparison: Comparison, gate: float | None, failures: Sequence[str]) -> str:
    lines = [
        f"- **Before:** {_plain(describe(comparison.before))}",
        f"- **After:** {_plain(describe(comparison.after))}",
        *(f"- **{n.severity.title()}:** {_plain(n.message)}" for n in comparison.notices),
        *(f"- {_plain(line)}" for line in remarks(comparison, gate, failures)),
    ]
    for (title, unit), changes in sections(comparison).items():
        lines += [
            "",
            f"### {title} ({unit})",
            "",
            f"| {' | '.join(HEADER)} |",
            "|:--|--:|--:|--:|--:|:--|",
        ]
        lines += [f"| {' | '.join(map(_plain, cells(change)))} |" for change in changes]
    return "\n".join(lines) + "\n"


def render_json(comparison: Comparison, gate: float | None, failures: Sequence[str]) -> str:
    def run(summary: Summary) -> dict[str, object]:
        facts = ("source", "generation", "clock_mhz", "verdict", "verdict_subject")
        return {"path": summary.label, **{fact: getattr(summary, fact) for fact in facts}}

    document = {
        "schema": SCHEMA,
        "before": run(comparison.before),
        "after": run(comparison.after),
        "notices": [asdict(notice) for notice in comparison.notices],
        "changes": [
            {
                "kind": change.kind,
                "name": change.name,
                "unit": change.after.unit,
                "before": change.before.value,
                "after": change.after.value,
                "change": change.relative,
                "spread": change.spread,
                "outcome": change.outcome,
                "place_before": change.before.place or None,
                "place_after": change.after.place or None,
            }
            for change in comparison.changes
        ],
        "only_before": _names(comparison.only_before),
        "only_after": _names(comparison.only_after),
        "gate": None
        if gate is None
        else {"percent": gate, "passed": not failures, "failures": failures},
    }
    return json.dumps(document, indent=2) + "\n"


def _names(figures: Sequence[Figure]) -> list[str]:
    names = (f.instance if f.instance and f.kind == FigureKind.KERNEL else f.name for f in figures)
    return list(dict.fromkeys(names))


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$!#])", r"\\\1", printable(text).replace("\n", " "))
