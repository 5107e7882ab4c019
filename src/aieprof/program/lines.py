"""`DebugInfo`: which source lines each address comes from, and what was inlined there."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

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


@dataclass(frozen=True, eq=False)
class DebugInfo:
    rows: Mapping[int, tuple[SourceLine, ...]]
    """By address. One bundle has many, as its slots come from different lines."""
    inlined: tuple[InlinedCall, ...]

    def rows_at(self, pc: int, start: int) -> tuple[SourceLine, ...]:
        """The rows in force at an address of the function that begins at `start`."""
        index = bisect_right(self._addresses, pc) - 1
        if index < 0 or self._addresses[index] < start:
            return ()
        return self.rows[self._addresses[index]]

    def users_lines(self, pc: int, start: int) -> frozenset[SourceLine]:
        """The user's own lines behind a bundle: its rows, and the calls that were inlined at it."""
        rows = [line for line in self.rows_at(pc, start) if line.is_users]
        return frozenset((*rows, *self._call_sites.get(pc, ())))

    @cached_property
    def _addresses(self) -> list[int]:
        return sorted(self.rows)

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
