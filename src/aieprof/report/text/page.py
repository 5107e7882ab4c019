"""`Page`: the lines of a text report, and the way it writes numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import click

from aieprof.report.terminal import paragraph, table

MOST_ROWS = 16

_Row = TypeVar("_Row")


@dataclass
class Page:
    width: int
    everything: bool = False
    colour: bool = False
    lines: list[str] = field(default_factory=list)

    def heading(self, title: str, remark: str = "") -> None:
        first, *rest = paragraph(f"{title} {remark}".strip(), self.width, indent="")
        self.lines += ["", self.styled(title, bold=True) + first.removeprefix(title), *rest]

    def say(self, text: str, first: str = "  ") -> None:
        self.lines += paragraph(text, self.width, first=first)

    def table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], names: Collection[int]
    ) -> None:
        head, *body = table(header, rows, self.width, names=names)
        self.lines += [self.styled(head, dim=True), *body]

    def styled(
        self, text: str, *, bold: bool = False, dim: bool = False, bg: int | None = None
    ) -> str:
        if not self.colour:
            return text
        foreground = None if bg is None else "black"
        return click.style(text, bold=bold or None, dim=dim or None, bg=bg, fg=foreground)

    def fits(self, rows: Sequence[object], most: int = MOST_ROWS) -> bool:
        return self.everything or len(rows) <= most

    def first_of(self, rows: Sequence[_Row], most: int = MOST_ROWS) -> Sequence[_Row]:
        return rows if self.fits(rows, most) else rows[:most]

    def count_rest(self, rows: Sequence[object], shown: Sequence[object]) -> None:
        if len(shown) < len(rows):
            self.say(f"... and {len(rows) - len(shown):,} more; --all shows them.")

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def number(value: float | None) -> str:
    """Whole numbers exactly, others to about four figures. Not measured is blank."""
    if value is None:
        return ""
    if value == int(value) or abs(value) >= 1000:
        return f"{round(value):,}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"


def percent(share: float | None) -> str:
    if share is None:
        return ""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def with_gaps(rows: list[list[str]]) -> list[list[str]]:
    """Mark what was not measured with a dash, in the columns where anything was."""
    used = [any(column) for column in zip(*rows, strict=True)]
    return [
        [cell or ("-" if use else "") for cell, use in zip(row, used, strict=True)] for row in rows
    ]
