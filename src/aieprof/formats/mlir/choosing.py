"""Picks the build that a capture came from."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from aieprof.design.core_loops import Verb
from aieprof.design.structure import Design
from aieprof.formats.trace.packets import Unit
from aieprof.notices import Notice, listed

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build
    from aieprof.formats.mlir.naming import UnitMatch

PLACED_DESIGN = "input_with_addresses.mlir, in aiecc's project folder, has the true places."


class BuildFit(NamedTuple):
    build: "Build"
    match: "UnitMatch"


def choose_build(
    units: Sequence[Unit], builds: Sequence["Build"], notices: list[Notice]
) -> BuildFit | None:
    """The build that explains most units. Of several, only what they agree on is used."""
    if not builds:
        return None
    from aieprof.formats.mlir.naming import match_units

    fits = [BuildFit(build, match_units(build.setup, units)) for build in builds]
    most = max(len(fit.match.units) for fit in fits)
    best = [fit for fit in fits if len(fit.match.units) == most]
    names = listed(fit.build.label for fit in best)
    if not most:
        if all(fit.build.places_assumed and fit.match.silent for fit in best):
            message = (
                f"{names} leaves it to the compiler to place its tiles, and the capture's are not "
                f"where aieprof assumed them, so it was not used. {PLACED_DESIGN}"
            )
        elif any(fit.match.silent for fit in best):
            message = (
                f"No unit in the capture is one that {names} traces, at any column shift. "
                "It belongs to another design or build, and was not used."
            )
        else:
            message = f"{names} sets up no trace, and was not used. Give the build with tracing on."
        notices.append(Notice.warning("design-mismatch", message))
        return None
    if len({tuple(unit.slots for unit in fit.match.units.values()) for fit in best}) > 1:
        message = f"{names} name the slots differently, so none was used. Pick one with --design."
        notices.append(Notice.warning("several-designs", message))
        return None
    chosen = max(best, key=lambda fit: _detail(fit.build))
    designs = [fit.build.design for fit in best if fit.build.design and fit.build.design.kernels]
    if any(_differ(*pair) for pair in combinations(map(_facts, designs), 2)):
        message = (
            f"{names} trace the same events, but are different designs, and the capture does not "
            "tell which one ran. Only their slot names were used. Pick one with --design."
        )
        notices.append(Notice.warning("several-designs", message))
        return chosen._replace(build=replace(chosen.build, design=None))
    return chosen


def _detail(build: "Build") -> tuple[int, bool, int]:
    if build.design is None:
        return -1, False, 0
    return len(build.design.kernels), not build.places_assumed, -len(build.design.unmodelled)


def _facts(design: Design) -> dict[Hashable, Hashable]:
    """What every stage of one design's lowering agrees on, as far as this stage shows it."""
    functions = {kernel.name: kernel.symbol or kernel.function for kernel in design.kernels}
    facts: dict[Hashable, Hashable] = {"kernels": tuple(sorted(functions.values()))}
    facts["arguments"] = frozenset(
        tuple(math.prod(each.shape) for each in kernel.arguments) for kernel in design.kernels
    )
    if len(design.core_loops) == len({kernel.tile for kernel in design.kernels}):
        facts["calls"] = frozenset(
            tuple(functions[name] for name in loop.names(Verb.CALL)) for loop in design.core_loops
        )
    for port in design.ports:
        if port.tasks:
            facts["tasks", port.name] = port.tasks
    return facts


def _differ(first: dict[Hashable, Hashable], second: dict[Hashable, Hashable]) -> bool:
    return any(first[key] != second[key] for key in first.keys() & second.keys())
