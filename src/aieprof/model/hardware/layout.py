"""Where one kind of module keeps its fields, and what produces each of its events."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from aieprof.arch.events import event_names
from aieprof.arch.generations import Generation, Module
from aieprof.arch.registers import Register, registers


class EventOrigin(Enum):
    """The logic behind an event."""

    PHYSICAL = auto()
    TRUE = auto()
    COUNTER = auto()
    TIMER = auto()
    COMBO = auto()
    EDGE = auto()
    GROUP = auto()
    BROADCAST = auto()
    MONITOR = auto()


class Event(NamedTuple):
    name: str
    origin: EventOrigin
    instance: int
    """Which counter, combo, edge detector, broadcast channel or monitor port."""


_ORIGINS = {
    r"TRUE": EventOrigin.TRUE,
    r"PERF_CNT_?(\d)(?:_EVENT)?": EventOrigin.COUNTER,
    r"TIMER_VALUE_REACHED": EventOrigin.TIMER,
    r"COMBO_EVENT_(\d)": EventOrigin.COMBO,
    r"EDGE_DETECTION_EVENT_(\d)": EventOrigin.EDGE,
    r".*GROUP.*": EventOrigin.GROUP,
    r"BROADCAST_(?:A_)?(\d+)": EventOrigin.BROADCAST,
    r"PORT_[A-Z]+_(\d)": EventOrigin.MONITOR,
}


class EventGroup(NamedTuple):
    enable: Register
    first_member: int
    """The event that bit 0 of the enable register stands for."""


@dataclass(frozen=True, slots=True)
class EventLayout:
    by_name: Mapping[str, Register]
    by_offset: Mapping[int, Register]
    by_field: Mapping[str, Register]
    events: Mapping[int, Event]
    groups: Mapping[int, EventGroup]
    counters: int


@cache
def layout_of(generation: Generation, module: Module) -> EventLayout:
    by_name = registers(generation, module)
    events = {number: _event(name) for number, name in event_names(generation, module).items()}
    plain = [each for each in by_name.values() if not each.name.startswith("event_group")]
    return EventLayout(
        by_name,
        {register.offset: register for register in by_name.values()},
        {field: register for register in plain for field in register.fields},
        events,
        _groups(by_name, events),
        generation.traits.counters[module],
    )


def _event(name: str) -> Event:
    for pattern, origin in _ORIGINS.items():
        if match := re.fullmatch(pattern, name):
            return Event(name, origin, int(match[1]) if match.groups() else 0)
    return Event(name, EventOrigin.PHYSICAL, 0)


def _groups(by_name: Mapping[str, Register], events: Mapping[int, Event]) -> dict[int, EventGroup]:
    """Enable registers lie in the order of their group events, and members follow those."""
    numbers = [number for number, event in events.items() if event.origin is EventOrigin.GROUP]
    enables = [each for name, each in by_name.items() if name.startswith("event_group")]
    enables.sort(key=lambda register: register.offset)
    return {
        # The core's two error groups are adjacent, and share their members.
        number: EventGroup(enable, number + 2 if number + 1 in numbers else number + 1)
        for number, enable in zip(numbers, enables, strict=True)
    }
