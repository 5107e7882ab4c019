"""A core's status register, in bits and in the words of AMD's tools, and the fatal events."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from aieprof.arch.events import event_names
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.registers import Field, registers

_SYNONYMS = {"north": "n", "south": "s", "east": "e", "west": "w", "enabled": "enable"}
# What the NPU driver counts as an error (amd/xdna-driver 00d671c394, aie2_error.c): neither
# arithmetic exceptions nor errors that ECC corrected.
_FATAL_EVENT = re.compile(
    r"(?!GROUP_|.*_(CORRECTED|1BIT)$).*(ERROR|FAILURE|OUT_OF_RANGE|UNAVAILABLE|TLAST_IN_WSS)"
)


class CoreState(StrEnum):
    RUNNING = "running"
    STALLED = "stalled"
    DONE = "done"
    ERROR = "error"
    IDLE = "idle"
    """In reset, disabled with no stall, or halted by a debugger."""


class StallKind(StrEnum):
    LOCK = "lock"
    STREAM = "stream"
    CASCADE = "cascade"
    MEMORY = "memory"


class Side(StrEnum):
    """One of the four memories that a core reaches."""

    SOUTH = "s"
    WEST = "w"
    NORTH = "n"
    EAST = "e"


@dataclass(frozen=True, slots=True)
class CoreStall:
    kind: StallKind
    side: Side | None = None
    """Of a lock or a memory."""
    writes: bool | None = None
    """Of a stream or a cascade: whether it finds no room, rather than no data."""


def decode_status(word: int) -> tuple[CoreState, tuple[CoreStall, ...]]:
    """The state and the stalls in a status word. A memory stall passes, so that core runs."""
    raised = [name for name, field in _fields().items() if field.extract(word)]
    stalls = tuple(dict.fromkeys(filter(None, map(_stall, raised))))
    if {"error_halt", "ecc_error_stall"}.intersection(raised):
        return CoreState.ERROR, stalls
    if "core_done" in raised:
        return CoreState.DONE, ()
    if "reset" in raised:
        return CoreState.IDLE, ()
    # A timed `wait` or `end` disables the cores where they stand, with their stalls still shown.
    if any(stall.kind is not StallKind.MEMORY for stall in stalls):
        return CoreState.STALLED, stalls
    running = "enable" in raised and "debug_halt" not in raised
    return CoreState.RUNNING if running else CoreState.IDLE, stalls


def status_word(flags: Iterable[str]) -> int | None:
    """The word for flags such as `east_lock_stall` or `Lock_Stall_E`; None if none is known."""
    masks = {_parts(name): field.mask for name, field in _fields().items()}
    masks |= dict.fromkeys(map(_parts, ("disabled", "disable")), 0)
    known = {masks[parts] for parts in map(_parts, flags) if parts in masks}
    return sum(known) if known else None


def memory_at(generation: Generation, core: Tile, side: Side) -> Tile:
    """The tile whose memory lies on that side of a core (AM009, AM020).

    A core's own is to its east, except on the first generation's even rows.
    """
    column, row = core
    east = column + 1 if generation is Generation.AIE and row % 2 == 0 else column
    return {
        Side.SOUTH: Tile(column, row - 1),
        Side.NORTH: Tile(column, row + 1),
        Side.EAST: Tile(east, row),
        Side.WEST: Tile(east - 1, row),
    }[side]


def fatal_events(generation: Generation, module: Module, numbers: Iterable[int]) -> list[str]:
    """The names of those events that report a fault of the hardware or the program."""
    names = event_names(generation, module)
    return [names[n] for n in numbers if n in names and _FATAL_EVENT.match(names[n])]


@cache
def _fields() -> Mapping[str, Field]:
    """The first generation's. Later ones keep each bit's place, and lack the second streams."""
    return registers(Generation.AIE, Module.CORE)["core_status"].fields


@cache
def _parts(flag: str) -> frozenset[str]:
    return frozenset(_SYNONYMS.get(part, part) for part in re.findall(r"[a-z]+|\d", flag.lower()))


def _stall(field: str) -> CoreStall | None:
    kind, _, where = field.partition("_stall_")
    if not where:
        return None
    if where in tuple(Side):
        return CoreStall(StallKind(kind), side=Side(where))
    return CoreStall(StallKind(kind), writes=where.startswith("m"))  # A master port sends.
