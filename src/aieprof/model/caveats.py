"""Notices for settings whose results on the model would mislead without them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aieprof.arch.events import event_numbers
from aieprof.arch.generations import Generation, Module
from aieprof.model.activity import CoreSignal
from aieprof.model.hardware.layout import EventOrigin, layout_of
from aieprof.model.hardware.physical import Activity, is_produced
from aieprof.model.spec.layout import Layout
from aieprof.notices import Notice, listed
from aieprof.profile.counters import event_family, name_tiles
from aieprof.settings.plan import NEVER, ModulePlan, Plan

_VECTOR = "INSTR_VECTOR"


def caveats(activity: Activity, plans: Sequence[Plan]) -> list[Notice]:
    """Ask once the graph has run."""
    return [*_unproduced_events(activity, plans), *_traces_ended_by_kernels(activity, plans)]


def without_undeclared(plan: Plan, layout: Layout) -> Plan:
    """The plan without the vector instructions of cores on which a kernel has no `vector`.

    They are then not measured, where a count of 0 would say that the kernel is scalar.
    """
    kernels = layout.spec.kernels
    unknown = {
        tile
        for tile, names in layout.cores.items()
        if any(kernels[name].vector is None for name in names)
    }
    probes = (p for p in plan.probes if p.event != _VECTOR or p.counter.tile not in unknown)
    modules = (_without_vector(each) if each.tile in unknown else each for each in plan.modules)
    return replace(plan, probes=tuple(probes), modules=tuple(modules))


def _without_vector(module: ModulePlan) -> ModulePlan:
    broadcasts = [
        replace(each, event=NEVER) if each.event == _VECTOR else each for each in module.broadcasts
    ]
    trace = module.trace
    if trace:
        trace = replace(trace, slots=tuple(NEVER if s == _VECTOR else s for s in trace.slots))
    return replace(module, broadcasts=broadcasts, trace=trace)


def _unproduced_events(activity: Activity, plans: Sequence[Plan]) -> Iterator[Notice]:
    generation = activity.design.geometry.generation
    asked = dict.fromkeys(
        (module.module, event, module.group_masks.get(event))
        for plan in plans
        for module in plan.modules
        for event in _measured_events(module)
    )
    if silent := [event_family(each[1]) for each in asked if not _can_occur(generation, *each)]:
        yield Notice.info(
            "not-modelled",
            f"The timing model never raises {listed(silent, most=len(silent))} as set up here. "
            "A zero there says nothing about a board.",
        )


def _measured_events(module: ModulePlan) -> Iterator[str]:
    """A counter with different start and stop events times a span, and counts neither."""
    yield from (each.start for each in module.counters if each.start == each.stop)
    yield from module.trace.slots if module.trace else ()


def _can_occur(generation: Generation, module: Module, event: str, mask: int | None) -> bool:
    layout, number = layout_of(generation, module), event_numbers(generation, module)[event]
    if number in layout.groups:
        enable, first = layout.groups[number]
        enabled = enable.reset if mask is None else mask
        members = (layout.events.get(first + bit) for bit in range(32) if enabled >> bit & 1)
        return any(is_produced(module, each.name) for each in members if each)
    return layout.events[number].origin is not EventOrigin.PHYSICAL or is_produced(module, event)


def _traces_ended_by_kernels(activity: Activity, plans: Sequence[Plan]) -> Iterator[Notice]:
    cores = dict.fromkeys(
        each.tile
        for plan in plans
        for each in plan.modules
        if each.trace and each.trace.stop == "INSTR_EVENT_1"
    )
    if ended := [tile for tile in cores if len(activity.core(tile, CoreSignal.EVENT_1))]:
        yield Notice.warning(
            "trace-ended-by-event1",
            f"A kernel on {name_tiles(ended)} calls event1(), on which XRT stops that core's "
            "trace, so the later calls are missing. Remove the call, or use `aieprof run` "
            "without --ini.",
        )
