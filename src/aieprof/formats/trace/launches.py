"""Numbering the launches of several units alike, when some units lack some launches."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

SAME_START_CYCLES = 256
"""A start broadcast takes about 2 cycles per hop, so it crosses any array in less than this."""


def number_launches(timers: Sequence[Sequence[int | None]]) -> list[list[int]]:
    """For each unit's Start timers (None where the Start is missing), the launch of each."""
    reference = np.empty(0)
    numbers: list[list[int]] = [[] for _ in timers]
    for unit in sorted(range(len(timers)), key=lambda unit: -len(timers[unit])):
        own = np.array([np.inf if timer is None else timer for timer in timers[unit]], float)
        numbers[unit] = _match(own, reference)
        missing = max(numbers[unit], default=-1) + 1 - len(reference)
        reference = np.append(reference, [np.inf] * missing)
        unknown = np.isinf(reference[numbers[unit]])
        reference[np.array(numbers[unit], np.intp)[unknown]] = own[unknown]
    return numbers


def _match(own: np.ndarray, reference: np.ndarray) -> list[int]:
    """In order: the first launch that began together, else the nearest that leaves room."""
    numbers: list[int] = []
    following = 0
    known = reference.tolist()
    for index, timer in enumerate(own.tolist()):
        if following < len(known) and timer != inf and not _together(known[following], timer):
            candidates = reference[following:]
            together = np.flatnonzero(_together(candidates, timer))
            room = max(len(candidates) - (len(own) - index), 0) + 1
            following += int(
                together[0] if len(together) else abs(candidates[:room] - timer).argmin()
            )
        numbers.append(following)
        following += 1
    return numbers


def _together(timers: Any, timer: float) -> Any:
    """For one timer or an array of them."""
    return abs(timers - timer) <= SAME_START_CYCLES
