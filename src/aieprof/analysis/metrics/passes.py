"""Whether the passes of one design measured the same workload, and may so be combined."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import median
from typing import NamedTuple

from aieprof.analysis.metrics.readings import Readings, Subject
from aieprof.analysis.rows import STALL_EVENTS
from aieprof.analysis.steady.sampling import run_cycles
from aieprof.notices import Notice, counted
from aieprof.profile.counters import STOPWATCHES, Counter, name_tiles

_COUNT_TOLERANCE = 0.05
"""Passes whose counts of one event differ by more did not do the same work."""
_LENGTH_TOLERANCE = 0.2
"""A capture's length also depends on the host, so it varies more than a count."""
_NEGLIGIBLE_SHARE = 0.001
"""Of a pass's cycles. A time that small varies from run to run and changes no figure."""
_TIMES = ("ACTIVE", "STALL", "CONFLICT", "IDLE", "STARVATION", "BACKPRESSURE", "DMA_ACTIVITY")


class _Difference(NamedTuple):
    subject: Subject | None
    text: str


class _Length(NamedTuple):
    capture: int
    run: int


def combine_passes(subjects: Mapping[Subject, Sequence[Readings]]) -> list[Notice]:
    """A warning if passes disagree. Those that agree are made to lend each other events."""
    differences: dict[tuple[int, int], list[_Difference]] = defaultdict(list)
    for passes in subjects.values():
        for first, second in _pairs(passes):
            differences[first.pass_index, second.pass_index] += _differences(first, second)
    uneven = set()
    for (one, length), (other, other_length) in combinations(_lengths(subjects).items(), 2):
        if _unlike(length.capture, other_length.capture):
            # More idle time around the same run is no fault, but cores count it as a stall.
            uneven.add((one, other))
            if _unlike(length.run, other_length.run):
                text = (
                    f"one covers {length.capture:,} cycles and the other {other_length.capture:,}"
                )
                differences[one, other].append(_Difference(None, text))
    for passes in subjects.values():
        for first, second in _pairs(passes):
            pair = first.pass_index, second.pass_index
            if not differences[pair] and pair not in uneven:
                first.borrowed = second.own | first.borrowed
                second.borrowed = first.own | second.borrowed
    disagreeing = {pair: found for pair, found in sorted(differences.items()) if found}
    return [_warning(disagreeing)] if disagreeing else []


def _pairs(passes: Sequence[Readings]) -> Iterator[tuple[Readings, Readings]]:
    """Each pass with the earliest of every metric set, so that many repeats stay cheap."""
    earliest: dict[frozenset[str], Readings] = {}
    for each in passes:
        yield from ((earlier, each) for earlier in earliest.values())
        earliest.setdefault(frozenset(each.own), each)


def _differences(first: Readings, second: Readings) -> Iterator[_Difference]:
    tile = first.subject.tile
    for event, counter in first.own.items():
        if event not in second.own or event in STOPWATCHES:
            continue
        one, other = counter.total, second.own[event].total
        if _exceeds(max(one, other), min(one, other), _slack(event, counter.elapsed_cycles)):
            text = f"{event} of tile {tile} is {one:,} in one and {other:,} in the other"
            yield _Difference(first.subject, text)
    for whole, parts in ((first, second), (second, first)):
        group = whole.own.get("GROUP_CORE_STALL") or whole.own.get("ACTIVE")
        for event in STALL_EVENTS.values():
            part = parts.own.get(event)
            if (
                group
                and part
                and _exceeds(part.total, group.total, _slack(event, part.elapsed_cycles))
            ):
                text = (
                    f"{event} of tile {tile} is {part.total:,} in one, more than all of its "
                    f"{group.event} in the other ({group.total:,})"
                )
                yield _Difference(first.subject, text)


def _slack(event: str, elapsed_cycles: int | None) -> float:
    is_time = any(part in event for part in _TIMES)
    return _NEGLIGIBLE_SHARE * (elapsed_cycles or 0) if is_time else 1


def _exceeds(value: int, bound: int, slack: float) -> bool:
    return value > bound * (1 + _COUNT_TOLERANCE) + slack


def _lengths(subjects: Mapping[Subject, Sequence[Readings]]) -> dict[int, _Length]:
    """Of each pass with a timer, where there are several."""
    timed: dict[int, list[Counter]] = defaultdict(list)
    for passes in subjects.values():
        for each in passes:
            timed[each.pass_index] += [c for c in each.own.values() if c.elapsed_cycles]
    lengths = {}
    for index, counters in sorted(timed.items()):
        if counters and len(timed) > 1:
            capture = round(median(each.elapsed_cycles or 0 for each in counters))
            lengths[index] = _Length(capture, run_cycles(counters) or capture)
    return lengths


def _unlike(one: int, other: int) -> bool:
    return max(one, other) > min(one, other) * (1 + _LENGTH_TOLERANCE)


def _warning(disagreeing: Mapping[tuple[int, int], list[_Difference]]) -> Notice:
    (first, second), found = next(iter(disagreeing.items()))
    tiles = {each.subject.tile for each in found if each.subject}
    extent = f" They differ on {name_tiles(tiles)}." if len(tiles) > 1 else ""
    if others := len(disagreeing) - 1:
        extent += f" {counted(others, 'more pair')} of passes differ too."
    return Notice.warning(
        "passes-disagree",
        f"Passes {first} and {second} disagree: {found[0].text}.{extent} Each figure holds for "
        "its own pass, and none combines passes that disagree. Run every pass with the same "
        "input and number of iterations.",
    )
