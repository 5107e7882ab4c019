"""Slot names typed by the user, for a capture whose configuration is lost."""

import re
from collections.abc import Iterable

from aieprof.arch.events import event_numbers, find_event
from aieprof.arch.generations import TRACE_SLOTS, Generation, Module
from aieprof.errors import AieprofError

_MODULES = {
    **{module.value: module for module in Module},
    "mem": Module.MEMORY,
    "memtile": Module.MEMORY_TILE,
    "shim": Module.INTERFACE,
    "shimtile": Module.INTERFACE,
}


def parse_slots(
    lists: Iterable[str], generation: Generation | None
) -> dict[Module, tuple[str, ...]]:
    """Event names in slot order from texts like `[module=]NAME,NAME,...`.

    The module is the core unless named. An empty name or `-` leaves a slot unnamed.
    """
    slots = {}
    for text in lists:
        prefix, *rest = re.split("[=:]", text, maxsplit=1)
        module = _MODULES.get(prefix.strip().lower().replace("-", "_")) if rest else Module.CORE
        if module is None:
            raise AieprofError(f"--slots: {prefix!r} is not a module. Use {', '.join(Module)}.")
        names = re.split(r"\s*[,;]\s*|\s+", (rest[0] if rest else prefix).strip().rstrip(",;"))
        if len(names) > TRACE_SLOTS:
            raise AieprofError(f"--slots: a unit has {TRACE_SLOTS} slots, not {len(names)}.")
        if module in slots:
            raise AieprofError(
                f"--slots names the {module.label}'s slots twice. List them once, with commas."
            )
        slots[module] = tuple(_event(name, module, generation) for name in names)
    return slots


def _event(name: str, module: Module, generation: Generation | None) -> str:
    if name in ("", "-"):
        return ""
    # Newest first, since the NPUs' spellings are the likely ones.
    generations = [generation] if generation else [*reversed(Generation)]
    for each in generations:
        if event := find_event(each, module, name):
            return event
    from difflib import get_close_matches

    known = {event for each in generations for event in event_numbers(each, module)}
    near = get_close_matches(name.upper(), sorted(known), 1)
    hint = f"Did you mean {near[0]}?" if near else "Put another module first, as in memory=NAME."
    raise AieprofError(f"--slots: the {module.label} has no event {name!r}. {hint}")
