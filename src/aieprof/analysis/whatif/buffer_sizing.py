"""Buffer sizing: searches for the buffers and FIFOs that must grow, and by how much."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from aieprof.analysis.whatif.build import Model, build
from aieprof.analysis.whatif.changes import RANGES
from aieprof.analysis.whatif.inputs import Key, Setting
from aieprof.analysis.whatif.simulate import period_of, simulate
from aieprof.design.dataflow import WORD_BYTES
from aieprof.model.activity import Deadlock
from aieprof.model.engine.network import Network
from aieprof.notices import Notice

Test = Callable[[Sequence[Setting]], bool]

_SPARE_BUFFERS = 2
"""Beyond an iteration's: one to fill, and one to drain."""
_SHORTER = 0.98
"""Of the period. A smaller gain does not show that room was lacking."""
_MOST_BUFFERS = 6
"""Each that is named costs several runs of the model."""


def lacking_room(model: Model, period: float) -> list[Setting]:
    """The buffers and FIFOs that must all grow before the period gets shorter."""

    def gains(settings: Sequence[Setting]) -> bool:
        changed = build(model.inputs.having(settings))
        return (period_of(changed, simulate(changed)) or period) <= _SHORTER * period

    return _needed(_ample(model), gains, _MOST_BUFFERS)


def _ample(model: Model) -> list[Setting]:
    """For each buffer and FIFO, room for more than an iteration. The scarcest come first."""
    inputs, settings = model.inputs, []
    links = {link.name: link for link in model.layout.links}
    counts = inputs.stated[Key.COUNT]
    for name in sorted(counts, key=lambda name: inputs.value(name, Key.COUNT) or 1):
        if name in model.inputs.fillings:
            settings.append(_grown(model, name, Key.COUNT, _SPARE_BUFFERS))
        elif name in links:
            transfers = max(end.volume // end.size for end in links[name].terminals)
            settings.append(_grown(model, name, Key.COUNT, transfers + _SPARE_BUFFERS))
    # An object FIFO's depth is its count. mlir-aie has no way to ask for a stream FIFO.
    if inputs.design.core_loops:
        return settings
    for name in inputs.stated[Key.FIFO_DEPTH]:
        words = model.inputs.volumes.get(name, 0) // WORD_BYTES
        settings.append(_grown(model, name, Key.FIFO_DEPTH, 2 * words))
    return settings


def _needed(candidates: Sequence[Setting], passes: Test, most: int | None = None) -> list[Setting]:
    """Some candidates that pass together, and of which none can be spared; none if all fail.

    Bisection finds each with a few runs. After `most` it stops, and the set may be incomplete.
    """
    found: list[Setting] = []
    if not passes(candidates):
        return found
    while candidates and len(found) != most and not (found and passes(found)):
        pool = candidates
        last = bisect_left(
            range(len(pool) - 1), True, key=lambda n: passes([*found, *pool[: n + 1]])
        )
        found.append(pool[last])
        candidates = pool[:last]
    return found[::-1]


def smallest_safe(model: Model, deadlock: Deadlock) -> list[list[Setting]]:
    """The least FIFO depths, and the least buffer counts, that each end the deadlock."""

    def finishes(settings: Sequence[Setting]) -> bool:
        return not isinstance(simulate(build(model.inputs.having(settings))), Deadlock)

    involved = {wait.connection for wait in deadlock.waits}
    candidates = sorted(_ample(model), key=lambda setting: setting.name not in involved)
    by_kind = ([s for s in candidates if s.key is key] for key in (Key.FIFO_DEPTH, Key.COUNT))
    fixes = [fix for own in by_kind if (fix := _needed(own, finishes))]
    fixes = fixes or list(filter(None, [_needed(candidates, finishes)]))
    for fix in fixes:
        for index in range(len(fix)):
            fix[index] = _least(model, fix[index], [*fix[:index], *fix[index + 1 :]], finishes)
    return fixes


def route_notices(model: Model, fix: Sequence[Setting]) -> list[Notice]:
    """For each FIFO depth that ends a deadlock, the depth that is safe on any route."""
    routes = {each: route_words(model, each.name) for each in fix if each.key is Key.FIFO_DEPTH}
    return [
        Notice.info(
            "route-estimated",
            f"The model's route for {setting.name} holds {words:,} words by itself, and the real "
            f"one may hold fewer. A depth of {setting.value + words:,.0f} is safe on any route.",
        )
        for setting, words in routes.items()
    ]


def route_words(model: Model, connection: str) -> int:
    """What the connection's longest route holds without any FIFO."""
    link = next(link for link in model.layout.links if link.name == connection)
    network = Network(model.layout)
    capacity = max(fifo.capacity for fifo in network.fifos[link.source])
    return capacity // network.traits.stream_bytes - link.spec.fifo_depth


def _least(model: Model, setting: Setting, others: list[Setting], passes: Test) -> Setting:
    now = int(model.inputs.value(setting.name, setting.key) or 0)
    values = range(now + 1, int(setting.value))
    index = bisect_left(values, True, key=lambda n: passes([*others, replace(setting, value=n)]))
    return replace(setting, value=now + 1 + index)


def _grown(model: Model, name: str, key: Key, extra: int) -> Setting:
    return Setting(name, key, min((model.inputs.value(name, key) or 0) + extra, RANGES[key][1]))
