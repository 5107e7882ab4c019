"""XRT's metric sets: named lists of events, and the hardware set-up that gives them meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module
from aieprof.arch.switch_ports import SwitchPort

BYTE_COUNT = "start_to_bytes_transferred"
BANK_SETS = ("conflict_stats1", "conflict_stats2", "conflict_stats3", "conflict_stats4")
_BANKS_OF_A_SET = 4
LATENCY = "interface_tile_latency"
CORE_PREFIX = "core:"
"""Marks a core event that reaches the memory module's trace unit over a broadcast channel."""

MICROCONTROLLER_SETS = {
    "execution": "Instruction counts of the microcontroller",
    "interrupt_stalls": "Interrupts and pipeline stalls of the microcontroller",
    "mmu_activity": "Memory-management activity of the microcontroller",
}
"""AIE-ML v2 only. They use the MicroBlaze debug module, which aieprof does not program."""


class Kind(StrEnum):
    PROFILE = "profile"
    TRACE = "trace"


@dataclass(frozen=True, slots=True)
class Recipe:
    """A set made concrete for one generation, I/O kind and choice of channels."""

    events: tuple[str, ...]
    """In priority order: one per counter, or one per trace slot."""
    memory_events: tuple[str, ...]
    """For a traced compute tile, the slots of the memory module's unit. See `CORE_PREFIX`."""
    ports: tuple[SwitchPort, ...]
    """What `PORT_*_0`, `PORT_*_1` and so on watch. An interface set watches the design's ports."""
    group_masks: Mapping[str, int]
    """By group event. A group that is not listed is left as found."""
    s2mm_selection: tuple[int, ...]
    """The channels behind a memory tile's `DMA_S2MM_SEL0_*` and `SEL1` events."""
    mm2s_selection: tuple[int, ...]
    edge_event: str | None
    """`EDGE_DETECTION_EVENT_0` is this event's rising edge, and `_1` its falling edge."""


@dataclass(frozen=True, slots=True, eq=False)
class MetricSet:
    kind: Kind
    module: Module
    """A traced compute tile is `Module.CORE`."""
    name: str
    summary: str
    generations: tuple[Generation, ...]
    aliases: tuple[str, ...]
    """Other names that XRT accepts."""
    former_names: tuple[str, ...]
    """Names from older releases and from AMD's guides. Today's XRT rejects them."""
    fallback: bool
    """XRT runs this set in place of a name that it does not know."""
    paired: bool
    """It takes both modules of a compute tile."""
    in_xrt: bool
    _table: Mapping[str, Any] = field(repr=False)

    def recipe(
        self, generation: Generation, *, gmio: bool = False, channels: Sequence[int] = (0, 1)
    ) -> Recipe:
        """`channels` is one or two numbers; a single one stands for both."""
        return _recipe(self, generation, gmio, channels[0], channels[-1])


def metric_sets(
    kind: Kind, module: Module, generation: Generation | None = None
) -> tuple[MetricSet, ...]:
    """The module's sets on one generation, or on any."""
    sets = _all_sets().get((kind, module), ())
    return tuple(each for each in sets if generation is None or generation in each.generations)


@cache
def find_metric_set(kind: Kind, module: Module, name: str) -> MetricSet | None:
    """The set with this name or alias, on any generation."""
    sets = metric_sets(kind, module)
    return next((each for each in sets if name == each.name or name in each.aliases), None)


def successor_of(kind: Kind, module: Module, name: str) -> MetricSet | None:
    """The set that a former name stands for."""
    return next((each for each in metric_sets(kind, module) if name in each.former_names), None)


def bank_sets(banks: int) -> tuple[str, ...]:
    """The sets that together watch the conflicts in a memory tile with this many banks."""
    return BANK_SETS[: banks // _BANKS_OF_A_SET]


def npu_memory_tile_port(set_name: str, channel: int) -> SwitchPort:
    """The port that XRT's NPU build watches for a memory tile's profile set.

    It takes the S2MM side for any name without `mm2s` (client/aie_profile.cpp).
    """
    return SwitchPort("dma", "mm2s" not in set_name, channel)


def watches_wrong_port_on_npu(set_name: str) -> bool:
    """Whether that is not the port that this profile set of a memory tile stands for."""
    found = find_metric_set(Kind.PROFILE, Module.MEMORY_TILE, set_name)
    meant = found.recipe(Generation.AIE_ML).ports if found else ()
    return any(port != npu_memory_tile_port(set_name, 0) for port in meant)


@cache
def _recipe(
    metric_set: MetricSet, generation: Generation, gmio: bool, first: int, second: int
) -> Recipe:
    matching = (
        variant
        for variant in metric_set._table.get("variants", ())
        if generation in variant.get("generations", generation).split()
        and variant.get("gmio", gmio) == gmio
        and variant.get("channel", first) == first
    )
    table = {**metric_set._table, **next(matching, {})}
    known = event_numbers(generation, metric_set.module)

    def words(text: str) -> list[str]:
        return text.format(c=first, d=second, b=min(first, 1)).split()

    def spelled(event: str) -> str:
        # AIE-ML v2's interface tile has two DMAs, and XRT watches the first.
        return f"NOC0_{event}" if f"NOC0_{event}" in known else event

    return Recipe(
        events=tuple(map(spelled, words(table["events"]))),
        memory_events=tuple(words(table.get("memory_events", ""))),
        ports=tuple(
            SwitchPort(kind, side == "master", int(number))
            for side, kind, number in map(words, table.get("ports", ()))
        ),
        group_masks={spelled(group): mask for group, mask in table.get("masks", {}).items()},
        s2mm_selection=tuple(map(int, words(table.get("s2mm", "")))),
        mm2s_selection=tuple(map(int, words(table.get("mm2s", "")))),
        edge_event=table.get("edge"),
    )


@cache
def _all_sets() -> dict[tuple[Kind, Module], tuple[MetricSet, ...]]:
    import tomllib

    data = tomllib.loads((Path(__file__).parent / "data" / "metric_sets.toml").read_text("ascii"))
    return {
        (Kind(kind), Module(module)): tuple(
            _metric_set(Kind(kind), Module(module), name, table) for name, table in sets.items()
        )
        for kind, modules in data.items()
        for module, sets in modules.items()
    }


def _metric_set(kind: Kind, module: Module, name: str, table: dict[str, Any]) -> MetricSet:
    listed = table.get("generations", "").split() or Generation
    return MetricSet(
        kind,
        module,
        name,
        table["summary"],
        generations=tuple(each for each in map(Generation, listed) if each.traits.counters[module]),
        aliases=tuple(table.get("aliases", "").split()),
        former_names=tuple(table.get("former_names", "").split()),
        fallback=table.get("fallback", False),
        paired=table.get("paired", False),
        in_xrt=table.get("in_xrt", True),
        _table=table,
    )
