"""Says what a plan leaves out: events with no counter, and ports with no monitor."""

from collections.abc import Iterator, Sequence

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import BYTE_COUNT, Kind
from aieprof.design.structure import Design
from aieprof.notices import listed
from aieprof.settings.checks.selections import positions
from aieprof.settings.diagnostics import Diagnostic, Place, error, info, warning
from aieprof.settings.names import column_of
from aieprof.settings.plan import NEVER, Plan, Shortfall
from aieprof.settings.selection import Selection


def check_plan(plan: Plan, design: Design, selections: Sequence[Selection]) -> Iterator[Diagnostic]:
    by_site = {(*each.site[:3], each.set_name): each for each in selections}
    folded: dict[tuple[object, ...], tuple[Shortfall, list[Selection]]] = {}
    for each in plan.shortfalls:
        like = each.kind, each.module, each.metric_set, each.events
        selection = by_site[each.kind, each.module, each.tile, each.metric_set]
        folded.setdefault(like, (each, []))[1].append(selection)
    # Only the counters that serve trace reset themselves.
    ticking = {
        (module.tile, module.module)
        for module in plan.traced
        if any(counter.reset != NEVER for counter in module.counters)
    }
    for shortfall, affected in folded.values():
        beside_trace = (shortfall.tile, shortfall.module) in ticking
        yield _did_not_fit(shortfall, affected, design, beside_trace=beside_trace)
    yield from _unwatched_ports(plan, design, selections)
    yield from _shared_stop_event(plan, design, selections)


def place_of(selection: Selection) -> Place:
    return selection.entry.place if selection.entry else Place()


def _did_not_fit(
    shortfall: Shortfall, affected: list[Selection], design: Design, *, beside_trace: bool
) -> Diagnostic:
    first, name = affected[0], shortfall.metric_set
    place, where = place_of(first), positions([each.site for each in affected], design)
    generation = design.geometry.generation
    if generation not in first.metric_set.generations:
        cause = f"{name} has no events on {generation.traits.title}."
        fix = f"Use {name.removesuffix('_stalls')}."
        return error("set-not-on-device", place, cause, "XRT traces nothing there.", fix)
    if shortfall.kind is Kind.TRACE:
        cause = f"{name} needs more counters, slots or trace units than are free in {where}."
        fix = "Use a smaller set, counter_scheme es2 or a shorter delay, and one set to a column."
        return error("trace-does-not-fit", place, cause, "XRT abandons the trace set-up.", fix)
    if shortfall.whole:
        cause = f"{name} gets no counter in {where}: another set holds what it needs."
        fix = "Move it to a second run; `aieprof plan` splits the work."
        if first.latency and first.latency.beats:
            fix = "Leave out the beat count, which takes two counters at each end."
        return warning("no-counter", place, cause, "XRT drops it, and says nothing.", fix)
    holders = ["ECC scrubbing"] if shortfall.module is Module.CORE else []
    if beside_trace:
        holders.append("trace")
    cause = f"{name} has no counter left for {listed(shortfall.events)} in {where}"
    cause += f", beside {listed(holders)}." if holders else "."
    if len(shortfall.events) == 1:
        return info("no-counter", place, cause)
    fix = "Profile and trace in separate runs." if beside_trace else ""
    return warning("no-counter", place, cause, "XRT drops them, and says nothing.", fix)


def _unwatched_ports(
    plan: Plan, design: Design, selections: Sequence[Selection]
) -> Iterator[Diagnostic]:
    watched = {port for module in plan.modules for port in module.design_ports.values()}
    crowded: dict[Place, list[Selection]] = {}
    for each in selections:
        limit = 1 if each.site.kind is Kind.PROFILE else sum(p in watched for p in each.ports) or 1
        if len(each.ports) > limit:
            crowded.setdefault(place_of(each), []).append(each)
    for place, group in crowded.items():
        columns = listed(column_of(each.ports[0], design) for each in group)
        yield warning(
            "several-ports",
            place,
            f"{group[0].set_name} cannot watch all the ports that it selects in column "
            f"{columns}, such as {listed((port.name for port in group[0].ports), most=3)}.",
            "XRT picks among them in no set order.",
            "Name one port for each column; `aieprof plan bandwidth` covers all in turn.",
        )


def _shared_stop_event(
    plan: Plan, design: Design, selections: Sequence[Selection]
) -> Iterator[Diagnostic]:
    traced = {module.tile for module in plan.traced}
    for each in selections:
        if each.set_name == BYTE_COUNT and each.site.tile in traced:
            yield warning(
                "shared-event",
                place_of(each),
                f"In {positions([each.site], design)}, the event that arms {BYTE_COUNT} also "
                "stops interface trace.",
                "The two disturb each other.",
                "Use separate runs.",
            )
