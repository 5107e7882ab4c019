"""Which of XRT's layouts a file has, and so what its rows and event ids mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from aieprof.arch.events import event_names
from aieprof.arch.generations import Generation, Module, Tile, generation_of_hw_gen
from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.errors import InputError
from aieprof.formats.counters import layout
from aieprof.formats.counters.header import Header
from aieprof.formats.counters.series import RawCounter
from aieprof.formats.reading import Context
from aieprof.notices import Notice

_STOPWATCHES = {number: name for name, number in layout.STOPWATCH_IDS.items()}
_NEWEST_VERSION = 1.2


class Payloads(Enum):
    """What the payload column says about a watched port."""

    ABSENT = auto()
    """2021."""
    STREAM_ID = auto()
    """2022: an interface port's stream id. Only later builds add its side."""
    SIDE_AND_ID = auto()
    """2023.1 to 2024.1."""
    FLAGGED = auto()
    """From 2024.2: also whether the id is a channel."""
    CHANNEL = auto()
    """The NPU builds: the channel alone."""
    EXACT = auto()
    """aieprof's own files: as `FLAGGED`, and right on every row."""


@dataclass(frozen=True, slots=True)
class Dialect:
    geometry: Geometry
    generation_stated: bool
    bases: Mapping[Module, int]
    payloads: Payloads

    @property
    def generation(self) -> Generation:
        return self.geometry.generation

    def event_of(self, series: RawCounter) -> tuple[Module, str] | None:
        """The module and the event's name, or None if the generation has no such event."""
        if series.start in _STOPWATCHES:
            return Module.INTERFACE, _STOPWATCHES[series.start]
        module = _module_of(series.start, self.bases)
        names = event_names(self.generation, module)
        start, end = (names.get(n - self.bases[module]) for n in (series.start, series.end))
        if start is None or end is None:
            return None
        # A counter that runs from one event to another counts neither of them.
        whole = start == end or (start, end) == ("ACTIVE", "DISABLED")
        return module, start if whole else f"{start}..{end}"

    def tile_of(self, series: RawCounter, module: Module) -> Tile:
        if module is Module.INTERFACE:
            return Tile(series.column, 0)
        if self.payloads is Payloads.CHANNEL:
            return Tile(series.column, series.row)
        return Tile(series.column, series.row + self.geometry.first_row(module))


def find_dialect(
    header: Header, series: Sequence[RawCounter], context: Context, notices: list[Notice]
) -> Dialect:
    if header.version is not None and header.version > _NEWEST_VERSION:
        notices.append(
            Notice.warning(
                "newer-counter-file",
                f"{header.path.name} has file version {header.version:g} and was read as "
                f"{_NEWEST_VERSION}, the newest that aieprof knows. Check for a newer aieprof.",
            )
        )
    starts = {each.start for each in series}
    new_ids = header.version is not None or max(starts) >= layout.EVENT_BASES[Module.MEMORY]
    bases = layout.EVENT_BASES if new_ids else layout.OLD_EVENT_BASES
    modules = {_module_of(start, bases) for start in starts - _STOPWATCHES.keys()}
    payloads = _payloads(header, series, bases)
    stated = _stated_generation(header, context)
    generation = stated or _assumed_generation(header, new_ids, modules, notices)
    if context.design and context.design.geometry.generation is generation:
        return Dialect(context.design.geometry, True, bases, payloads)
    dialect = Dialect(_usual_geometry(generation, header), stated is not None, bases, payloads)
    if _core_rows_are_assumed(dialect, modules, series):
        first = dialect.geometry.first_core_row
        notices.append(
            Notice.info(
                "assumed-rows",
                f"Counter files number the compute tiles from 0. Rows here assume that the first "
                f"is row {first}, as on the largest {generation.traits.title} devices; small ones "
                "have a row of memory tiles fewer. Pass --design to be sure.",
            )
        )
    return dialect


def _module_of(event_id: int, bases: Mapping[Module, int]) -> Module:
    return max((module for module in bases if bases[module] <= event_id), key=bases.__getitem__)


def _payloads(
    header: Header, series: Sequence[RawCounter], bases: Mapping[Module, int]
) -> Payloads:
    if header.device == layout.OWN_DEVICE:
        return Payloads.EXACT
    untimed = "timer" in header.columns and all(each.timer is None for each in series)
    flagged = any(each.payload & (layout.CHANNEL_BIT | layout.SIDE_BIT) for each in series)
    relative = any(not e.row and _module_of(e.start, bases) is Module.CORE for e in series)
    # The Versal build, whose device is "edge", leaves the timer of tile (0, 0) at 0 too.
    if untimed and not flagged and not relative and header.device != "edge":
        return Payloads.CHANNEL
    if "payload" not in header.columns:
        return Payloads.ABSENT
    if bases is layout.EVENT_BASES:
        return Payloads.FLAGGED
    return Payloads.STREAM_ID if header.hw_gen is None else Payloads.SIDE_AND_ID


def _stated_generation(header: Header, context: Context) -> Generation | None:
    if context.generation:
        return context.generation
    if header.hw_gen is None:
        return context.design.geometry.generation if context.design else None
    if generation := generation_of_hw_gen(header.hw_gen):
        return generation
    raise InputError(
        header.path,
        f"aieprof does not know the events of hardware generation {header.hw_gen}",
        "If it numbers them like a known generation, name that one with --generation.",
    )


def _assumed_generation(
    header: Header, new_ids: bool, modules: set[Module], notices: list[Notice]
) -> Generation:
    if new_ids or Module.MEMORY_TILE in modules:
        raise InputError(
            header.path,
            "it does not state the hardware generation, which decides what its event ids mean",
            "Pass --generation or --design.",
        )
    notices.append(
        Notice.warning(
            "unknown-generation",
            "The counter file states no hardware generation, as is usual before XRT 2023.1. Its "
            "rows, events and stream width were read as those of the first generation (AIE). "
            "Pass --generation or --design to confirm or correct that.",
        )
    )
    return Generation.AIE


def _usual_geometry(generation: Generation, header: Header) -> Geometry:
    devices = [each for each in DEVICES.values() if each.generation is generation]
    return next((each for each in devices if each.hw_gen == header.hw_gen), devices[0])


def _core_rows_are_assumed(
    dialect: Dialect, modules: set[Module], series: Sequence[RawCounter]
) -> bool:
    """Versal devices have one or two rows of memory tiles. A counter in the second settles it."""
    if dialect.geometry.memory_tile_rows < 2 or dialect.payloads is Payloads.CHANNEL:
        return False
    second_row = any(
        each.row == 1 and _module_of(each.start, dialect.bases) is Module.MEMORY_TILE
        for each in series
    )
    return not second_row and not modules.isdisjoint((Module.CORE, Module.MEMORY))
