"""Joins profiles: the parts of one run, or the runs of one design."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from aieprof.errors import AieprofError
from aieprof.notices import Notice
from aieprof.profile.profile import MEASUREMENTS, Profile

_Fact = TypeVar("_Fact")
_SAME_CLOCK = 0.001


def combine(parts: Sequence[Profile]) -> Profile:
    """One profile from what several readers found. Passes keep their numbers."""
    measured = [part for part in parts if part.has_measurements]
    by_weight = [*measured, *(part for part in parts if not part.has_measurements)]
    joined: dict[str, Any] = {
        name: tuple(chain.from_iterable(map(attrgetter(name), parts))) for name in MEASUREMENTS
    }
    notices = [notice for part in parts for notice in part.notices]
    _refuse_mixed(measured)
    clocks = [part.clock for part in measured if part.clock]
    other = next((c for c in clocks if abs(c.mhz / clocks[0].mhz - 1) > _SAME_CLOCK), None)
    if other:
        message = (
            f"{clocks[0].origin} gives a clock of {clocks[0].mhz:g} MHz, but {other.origin} gives "
            f"{other.mhz:g} MHz. All times and rates use the first; --clock-mhz overrides it."
        )
        notices.append(Notice.warning("clocks-differ", message))
    return Profile(
        source=_first(part.source for part in by_weight),
        generation=_first(part.generation for part in by_weight),
        clock=_first(part.clock for part in by_weight),
        design=_first(part.design for part in by_weight),
        notices=tuple(dict.fromkeys(notices)),
        files=tuple(dict.fromkeys(path for part in parts for path in part.files)),
        host_runs=tuple(run for part in parts for run in part.host_runs),
        snapshots=tuple(each for part in parts for each in part.snapshots),
        **joined,
    )


def in_sequence(runs: Sequence[Profile]) -> Profile:
    """One profile in which each run's passes follow those of the run before."""
    renumbered = []
    passes = 0
    for run in runs:
        renumbered.append(_shifted(run, passes))
        passes += run.passes
    return combine(renumbered)


def _shifted(run: Profile, passes: int) -> Profile:
    if not passes:
        return run
    moved: dict[str, Any] = {
        name: tuple(
            replace(item, pass_index=item.pass_index + passes) for item in getattr(run, name)
        )
        for name in MEASUREMENTS
    }
    return replace(run, **moved)


def _refuse_mixed(parts: Sequence[Profile]) -> None:
    for fact in ("source", "generation"):
        examples = {getattr(part, fact): part for part in parts if getattr(part, fact)}
        if len(examples) > 1:
            listed = " and ".join(
                f"{value} ({part.files[0]})" if part.files else value
                for value, part in examples.items()
            )
            raise AieprofError(
                f"These files differ in their {fact}: {listed}. One report cannot hold both. "
                "Report on each by its own path, or compare them with `aieprof diff`."
            )


def _first(facts: Iterable[_Fact | None]) -> _Fact | None:
    return next((fact for fact in facts if fact is not None), None)
