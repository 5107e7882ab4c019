"""The result of `metrics`: sets, their events and what those mean. The manual uses the same."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aieprof.analysis.metrics.counted import COUNTED
from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module
from aieprof.arch.metric_sets import (
    BYTE_COUNT,
    CORE_PREFIX,
    LATENCY,
    MICROCONTROLLER_SETS,
    Kind,
    MetricSet,
    Recipe,
    metric_sets,
)
from aieprof.notices import listed
from aieprof.profile.counters import event_family, monitor_of
from aieprof.report.settings.check import SCHEMA
from aieprof.report.terminal import paragraph
from aieprof.settings import keys
from aieprof.settings.entries import Scope

_TRACED_MEANINGS = {
    "INSTR_CALL": "A function is called",
    "INSTR_RETURN": "A function returns",
    "TRUE": "Always on: the unit records the program's flow, not events",
    "START_TASK": "The channel starts a task",
    "FINISHED_TASK": "The channel finishes a task",
    "START_BD": "The channel starts a buffer descriptor",
    "CORE_EXCEPTION_TAKEN": "AIE-ML v2's microcontroller",
}
_NAME_WIDTH = 27


class SetEvent(NamedTuple):
    name: str
    number: int
    meaning: str


class Variant(NamedTuple):
    """A set's events on the generations and kinds of port that share them."""

    label: str
    generations: tuple[Generation, ...]
    gmio: bool
    events: tuple[SetEvent, ...]


def title_of(scope: Scope) -> str:
    where = "compute tile" if scope == (Kind.TRACE, Module.CORE) else scope.module.label
    return f"{scope.kind.capitalize()} sets: {where}"


def keys_of(scope: Scope) -> list[str]:
    return [keys.metric_key(scope, by_graph=by_graph).name for by_graph in (False, True)]


def variants_of(metric_set: MetricSet, generations: Sequence[Generation]) -> list[Variant]:
    on = [each for each in metric_set.generations if each in generations]
    found: dict[tuple[bool, tuple[SetEvent, ...]], list[Generation]] = {}
    for generation in on:
        plain, gmio = (_events(metric_set, generation, gmio) for gmio in (False, True))
        found.setdefault((False, plain), []).append(generation)
        if gmio != plain:
            found.setdefault((True, gmio), []).append(generation)
    return [
        Variant(
            ", ".join(each.traits.title for each in where) + (", at a GMIO" if gmio else ""),
            tuple(where),
            gmio,
            events,
        )
        for (gmio, events), where in found.items()
    ]


def _events(metric_set: MetricSet, generation: Generation, gmio: bool) -> tuple[SetEvent, ...]:
    recipe = metric_set.recipe(generation, gmio=gmio)
    names = recipe.memory_events or recipe.events
    events = []
    for spelled in names[:1] if metric_set.name in (BYTE_COUNT, LATENCY) else names:
        name = spelled.removeprefix(CORE_PREFIX)
        module = Module.MEMORY if recipe.memory_events and name == spelled else metric_set.module
        number = event_numbers(generation, module)[name]
        events.append(SetEvent(name, number, _meaning(name, module, recipe)))
    return tuple(events)


def _meaning(event: str, module: Module, recipe: Recipe) -> str:
    if event.startswith("EDGE_DETECTION"):
        return f"{'Start' if event.endswith('0') else 'End'} of {recipe.edge_event}"
    family = event_family(event)
    counted = (each.meaning for each in COUNTED if each.event == family and module in each.modules)
    meaning = next(counted, None) or _TRACED_MEANINGS[re.sub("^DMA_[A-Z2]+_", "", family)]
    monitor = monitor_of(event)
    return (
        f"{meaning} ({recipe.ports[monitor]})" if monitor is not None and recipe.ports else meaning
    )


def remarks_on(metric_set: MetricSet) -> Iterator[str]:
    if metric_set.aliases:
        yield f"Also called {listed(metric_set.aliases)}."
    if metric_set.former_names:
        yield f"Today's XRT no longer takes {listed(metric_set.former_names)} for it."
    if metric_set.paired:
        yield "It takes both modules of a compute tile."
    if metric_set.fallback:
        yield "XRT runs it in place of a set that it does not know."
    if not metric_set.in_xrt:
        yield "XRT lacks it: trace input_channels in one run and output_channels in another."


def overview_text(generation: Generation | None, width: int) -> list[str]:
    lines: list[str] = []
    for scope in keys.SCOPE_WORDS:
        if sets := metric_sets(*scope, generation):
            lines.append(f"{title_of(scope)} ({keys_of(scope)[0]})")
            for each in sets:
                lines += _row(each.name, each.summary + only_on(each, generation), width)
            lines.append("")
    if generation in (None, Generation.AIE_ML_V2):
        lines.append(f"AIE-ML v2's microcontroller ({keys.MICROCONTROLLER_KEY.name})")
        lines += [line for row in MICROCONTROLLER_SETS.items() for line in _row(*row, width)]
        lines.append("")
    return lines


def _row(name: str, text: str, width: int) -> list[str]:
    return paragraph(text, width, first=f"  {name:<{_NAME_WIDTH}}")


def only_on(metric_set: MetricSet, generation: Generation | None) -> str:
    if not metric_set.in_xrt:
        return " (not in XRT)"
    possible = [each for each in Generation if each.traits.counters[metric_set.module]]
    if generation or len(metric_set.generations) == len(possible):
        return ""
    return f" ({', '.join(each.traits.title for each in metric_set.generations)})"


def set_text(metric_set: MetricSet, generations: Sequence[Generation], width: int) -> list[str]:
    scope = Scope(metric_set.kind, metric_set.module)
    where = LATENCY if metric_set.name == LATENCY else " or ".join(keys_of(scope))
    about = [f"{metric_set.summary}.", *remarks_on(metric_set), f"Key: {where}."]
    if scope == (Kind.PROFILE, Module.CORE) and len(metric_set.recipe(generations[0]).events) > 3:
        about.append("On Versal the fourth event gets no counter, since ECC scrubbing holds one.")
    lines = [f"{metric_set.name} ({title_of(scope).replace(' sets', ' set').lower()})"]
    lines += paragraph(" ".join(about), width, first="  ")
    for variant in variants_of(metric_set, generations):
        lines += ["", f"  {variant.label}:"]
        for name, number, meaning in variant.events:
            lines += paragraph(f"{name}: {meaning}", width, first=f"  {number:>5}  ")
    return [*lines, ""]


def sets_json(sets: Sequence[MetricSet], generations: Sequence[Generation]) -> dict[str, object]:
    rows = [
        {
            "kind": each.kind,
            "module": each.module,
            "name": each.name,
            "summary": each.summary,
            "aliases": each.aliases,
            "former_names": each.former_names,
            "in_xrt": each.in_xrt,
            "variants": [
                {
                    "generations": variant.generations,
                    "gmio": variant.gmio,
                    "events": [event._asdict() for event in variant.events],
                }
                for variant in variants_of(each, generations)
            ],
        }
        for each in sets
    ]
    return {"schema": SCHEMA, "sets": rows}
