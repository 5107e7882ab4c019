"""The functions in one core's program memory."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aieprof.program.lines import DebugReader


_HASH_PREFIX = re.compile(r"\A[0-9a-f]{8}_(?=\w)")


@dataclass(frozen=True, slots=True, order=True)
class Symbol:
    address: int
    size: int
    name: str
    """Demangled, without return type and parameters: `orthogonalize<128>`."""


@dataclass(frozen=True, slots=True)
class Program:
    symbols: tuple[Symbol, ...]
    """In address order."""
    size_bytes: int | None = None
    read_debug: "DebugReader | None" = field(default=None, compare=False, repr=False)
    """None without an ELF."""

    def symbol_at(self, pc: int) -> Symbol | None:
        index = bisect_right(self.symbols, pc, key=lambda symbol: symbol.address) - 1
        if index >= 0 and pc < self.symbols[index].address + self.symbols[index].size:
            return self.symbols[index]
        return None


def bare_name(function: str) -> str:
    """A function's name without namespace, class or template arguments."""
    depth = 0
    outside = []
    for character in function:
        depth += character == "<"
        if depth == 0:
            outside.append(character)
        depth -= character == ">" and depth > 0
    return "".join(outside).rpartition("::")[2].strip()


def without_hash(symbol: str) -> str:
    """The name without the digest of source and flags that IRON puts before a kernel's."""
    return _HASH_PREFIX.sub("", symbol)
