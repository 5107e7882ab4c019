"""`DebugInfo`: which source lines each address comes from, and what was inlined there."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from aieprof.program.code import Routine

_GENERATED = re.compile(r"(^|/)\d+_\d+\.cc$")
_LIBRARY = re.compile(
    r"(^|/)(aietools|aie_api|llvm-aie|runtime/include|SoftFloat-3e|%PROCDIR%)/"
    r"|(^|/)(me_\w+\.[ch]|atexit\.c)$"
)


class SourceLine(NamedTuple):
    path: str
    """As on the machine that built the program, with forward slashes."""
    number: int

    @property
    def file(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def is_generated(self) -> bool:
        """Whether it is in the `main` that the compiler writes for a core."""
        return _GENERATED.search(self.path) is not None

    @property
    def is_users(self) -> bool:
        return self.number > 0 and _is_users(self.path)

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


@lru_cache(maxsize=4096)
def _is_users(path: str) -> bool:
    return bool(path) and not (_GENERATED.search(path) or _LIBRARY.search(path))


@dataclass(frozen=True, slots=True)
class InlinedCall:
    name: str
    ranges: tuple[range, ...]
    call_sites: tuple[SourceLine, ...]
    """From the outermost call to this one."""

    def covers(self, pc: int) -> bool:
        return any(pc in each for each in self.ranges)


class RoutineLines(NamedTuple):
    """For each bundle of a function, by its index. One with no line continues the one before."""

    rows: list[tuple[SourceLine, ...]]
    """Those of the line table, which are mostly in the libraries' headers."""
    users: list[tuple[SourceLine, ...]]


@dataclass(frozen=True, eq=False)
class DebugInfo:
    rows: Mapping[int, tuple[SourceLine, ...]]
    """By address. One bundle has many, as its slots come from different lines."""
    inlined: tuple[InlinedCall, ...]

    def users_lines(self, pc: int) -> set[SourceLine]:
        """The user's own lines at an address: its rows, and the calls that were inlined at it."""
        rows = {line for line in self.rows.get(pc, ()) if line.is_users}
        return rows | self._call_sites.get(pc, set())

    def lines_of(self, routine: Routine) -> RoutineLines:
        rows: list[tuple[SourceLine, ...]] = []
        users: list[tuple[SourceLine, ...]] = []
        in_force: tuple[SourceLine, ...] = ()
        lines: tuple[SourceLine, ...] = ()
        for bundle in routine.bundles:
            in_force = self.rows.get(bundle.pc, in_force)
            own = self.users_lines(bundle.pc).union(line for line in in_force if line.is_users)
            lines = tuple(sorted(own)) or lines
            rows.append(in_force)
            users.append(lines)
        first = next(filter(None, users), ())
        return RoutineLines(rows, [lines or first for lines in users])

    @cached_property
    def _call_sites(self) -> dict[int, set[SourceLine]]:
        sites: dict[int, set[SourceLine]] = {}
        for call in self.inlined:
            site = next((each for each in reversed(call.call_sites) if each.is_users), None)
            if site:
                for addresses in call.ranges:
                    for pc in addresses[::2]:  # Bundles start at even addresses.
                        sites.setdefault(pc, set()).add(site)
        return sites


DebugReader = Callable[[], DebugInfo | None]
"""Reads a core's DWARF on first use. That takes a tenth of a second, and few cores need it."""
