"""Compares the metric sets that were asked for with the counters that a file has."""

import re
from collections.abc import Sequence

from aieprof.arch import metric_sets
from aieprof.arch.generations import Generation, Module
from aieprof.arch.metric_sets import Kind, MetricSet
from aieprof.design.structure import Direction
from aieprof.formats.counters import layout
from aieprof.formats.counters.header import SetLine
from aieprof.formats.counters.ports import direction_of_set
from aieprof.profile.counters import BYTE_COUNT, LATENCY, STOPWATCHES, Counter, event_family

_STOPWATCH_SETS = {metric_sets.BYTE_COUNT: BYTE_COUNT, metric_sets.LATENCY: LATENCY}
_INTERFACE_SET_IN_NAME = re.compile(r"((?:in|out)put_(?:bandwidths|stalls_idle|stalls)|packets)")


def interface_set_in(file_name: str) -> str | None:
    """XRT 2022 lists the sets in the file's name, and a port's direction nowhere else."""
    match = _INTERFACE_SET_IN_NAME.search(file_name)
    return match[1] if match else None


def line_behind(event: str, payload: int, lines: Sequence[SetLine]) -> SetLine | None:
    """Which of a module's sets a counter belongs to. Only an interface tile can have several."""
    stopwatch = event if event in STOPWATCHES else None
    fitting = [line for line in lines if _STOPWATCH_SETS.get(line.name) == stopwatch]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    family = event_family(event)
    side = Direction.OUTPUT if payload & layout.SIDE_BIT else Direction.INPUT
    return max(
        fitting,
        key=lambda line: (
            family in _families(line.name),
            direction_of_set(line.name) is side,
        ),
    )


def dropped_events(counters: Sequence[Counter], generation: Generation) -> tuple[str, ...]:
    """What one set's counters lack. XRT serves a set's events in order until counters run out.

    Where the file names no set, a core's events tell it if only one set starts with them.
    """
    first = counters[0]
    if first.metric_set:
        named = metric_sets.find_metric_set(Kind.PROFILE, first.module, first.metric_set)
        candidates = [named] if named and first.event not in STOPWATCHES else []
    elif first.module is Module.CORE and len(counters) > 1:
        candidates = [*metric_sets.metric_sets(Kind.PROFILE, Module.CORE, generation)]
    else:
        return ()
    # A damaged row in the first poll changes the counters' order.
    present = sorted(event_family(counter.event) for counter in counters)
    channels = (first.port.number if first.port and first.port.kind == "dma" else 0,)
    tails = {
        events[len(present) :]
        for candidate in candidates
        for events in _event_lists(candidate, generation, channels)
        if sorted(map(event_family, events[: len(present)])) == present
    }
    return tails.pop() if len(tails) == 1 else ()


def _event_lists(
    metric_set: MetricSet, generation: Generation, channels: tuple[int]
) -> list[tuple[str, ...]]:
    """The set's distinct events, for a PLIO and for a GMIO."""
    lists = []
    for gmio in (False, True):
        events = metric_set.recipe(generation, gmio=gmio, channels=channels).events
        # Both counters of `packets` watch one stream.
        lists.append(tuple(dict.fromkeys(e.replace("TLAST_1", "TLAST_0") for e in events)))
    return lists


def _families(interface_set: str) -> set[str]:
    found = metric_sets.find_metric_set(Kind.PROFILE, Module.INTERFACE, interface_set)
    if found is None:
        return set()
    return {
        event_family(event)
        for generation in found.generations
        for events in _event_lists(found, generation, (0,))
        for event in events
    }
