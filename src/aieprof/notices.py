"""Notices: what a reader must know before trusting the figures that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Notice:
    """One fact about the data's quality, in whole sentences: cause, consequence, remedy."""

    code: str
    """A stable, hyphenated name that scripts may match, such as `buffer-full`."""
    severity: Severity
    message: str

    @classmethod
    def info(cls, code: str, message: str) -> Self:
        return cls(code, Severity.INFO, message)

    @classmethod
    def warning(cls, code: str, message: str) -> Self:
        return cls(code, Severity.WARNING, message)

    @classmethod
    def error(cls, code: str, message: str) -> Self:
        return cls(code, Severity.ERROR, message)


def cautions(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """The warnings and errors, in their order."""
    return tuple(notice for notice in notices if notice.severity is not Severity.INFO)


def remarks(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """The notices that only inform, in their order."""
    return tuple(notice for notice in notices if notice.severity is Severity.INFO)


def worst_first(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Each notice once: errors, then warnings, then the rest."""
    order = (Severity.ERROR, Severity.WARNING, Severity.INFO)
    return tuple(sorted(dict.fromkeys(notices), key=lambda notice: order.index(notice.severity)))


def listed(things: Iterable[object], most: int = 4) -> str:
    """For a message: `a, b and c`. Repeats are dropped, and any beyond `most` only counted."""
    names = list(dict.fromkeys(map(str, things)))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """For a message: `1 tile`, `2,048 tiles`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
