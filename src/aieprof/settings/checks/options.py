"""Finds switches and options that are well formed, but cannot have the effect that was meant."""

from collections.abc import Iterator, Mapping

from aieprof.arch.generations import COUNTER_MODULUS, Generation
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.settings import keys
from aieprof.settings.allocation.trace_units import USUAL_CLOCK_MHZ
from aieprof.settings.diagnostics import Diagnostic, Place, error, warning
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS
from aieprof.settings.resources import can_trace, is_npu
from aieprof.settings.source import Settings

SAFE_INTERVAL_US = 1_000_000
FIRST_SETS = {Kind.PROFILE: "heat_map", Kind.TRACE: "functions"}
"""For the cores, where a feature is switched on with no set."""

_Places = Mapping[Key, Place]


def check_options(
    settings: Settings, design: Design | None, places: _Places
) -> Iterator[Diagnostic]:
    if settings.is_on(Kind.PROFILE):
        yield from _interval(settings, design, places.get(keys.INTERVAL, Place()))
        if settings.option(keys.MICROCONTROLLER_KEY) and design:
            yield from _microcontroller(design, places.get(keys.MICROCONTROLLER_KEY, Place()))
    if settings.option(keys.STATUS) == "true" and design and is_npu(design.geometry):
        place, effect = places.get(keys.STATUS, Place()), "It writes no status file."
        yield warning("status-not-on-device", place, "XRT's NPU build has no aie_status.", effect)
    for kind in filter(settings.is_on, Kind):
        yield from _sets(settings, kind, design, places.get(keys.SWITCHES[kind], Place()))
        yield from _start(settings, kind, design, places)


def _sets(
    settings: Settings, kind: Kind, design: Design | None, place: Place
) -> Iterator[Diagnostic]:
    if kind is Kind.TRACE and design and design.event_trace != "runtime":
        yield (error if settings.has_sets(kind) else warning)(
            "trace-not-compiled",
            place,
            f"The design was compiled with --event-trace={design.event_trace}.",
            "XRT ignores every trace set, and says nothing.",
            "Compile it with --event-trace=runtime.",
        )
        return
    if kind is Kind.TRACE and design and not can_trace(design):
        yield warning(
            "trace-not-compiled",
            place,
            "The build has no trace: its files list no stream that takes trace out of the array.",
            "XRT writes no trace.",
            "Compile it with --event-trace=runtime, or use counters.",
        )
    if not settings.has_sets(kind):
        key = keys.metric_key(next(s for s in keys.SCOPE_WORDS if s.kind is kind), by_graph=False)
        spelled = settings.release.spelling_of_key(key) or key
        value = f"all:{FIRST_SETS[kind]}" if spelled == key else FIRST_SETS[kind]
        yield error(
            "no-sets",
            place,
            f"aie_{kind} is on, but no {kind} set is chosen.",
            "XRT has no default set, and measures nothing.",
            f"Add `{spelled.name} = {value}` to [{spelled.section}].",
        )


def _interval(settings: Settings, design: Design | None, place: Place) -> Iterator[Diagnostic]:
    interval = int(settings.option(keys.INTERVAL))
    mhz = (design and design.clock_mhz) or USUAL_CLOCK_MHZ
    if interval * mhz >= COUNTER_MODULUS:
        yield warning(
            "interval-too-long",
            place,
            f"At {mhz:g} MHz a 32-bit counter wraps every {COUNTER_MODULUS / mhz / 1e6:.2f} s, "
            f"and samples are {interval / 1e6:,.2f} s apart.",
            "XRT makes no correction, and whole laps are lost.",
            f"Write `{keys.INTERVAL.name} = {SAFE_INTERVAL_US}`, or less.",
        )
    elif not interval:
        effect = "XRT polls without a pause, and keeps a processor busy."
        yield warning("interval-zero", place, "The interval is 0.", effect, "Use 100 or more.")


def _microcontroller(design: Design, place: Place) -> Iterator[Diagnostic]:
    if design.geometry.generation is not Generation.AIE_ML_V2:
        cause = "Only AIE-ML v2 has a microcontroller in its interface tiles."
        yield warning("set-not-on-device", place, cause, "XRT counts nothing.", "Delete the line.")


def _start(
    settings: Settings, kind: Kind, design: Design | None, places: _Places
) -> Iterator[Diagnostic]:
    key = Key(keys.SECTIONS[kind], "start_type")
    start_type, place = settings.option(key), places.get(key, Place())
    for other in ("time", "iteration", "layer"):
        value = Key(key.section, f"start_{other}")
        given = value in settings.options and settings.option(value) != OPTIONS[value].default
        if given and other != start_type:
            yield warning(
                "unused-option",
                places.get(value, Place()),
                f"{value.name} applies only with `start_type = {other}`.",
                "XRT ignores the line.",
                f"Write `start_type = {other}` in [{key.section}].",
            )
    if design is None:
        return
    if start_type == "iteration" and not design.graph_iterator_event:
        cause = "The design was compiled without --graph-iterator-event."
        fix = "Compile it with that option, or start by time."
        yield error("iteration-not-compiled", place, cause, "XRT starts at once.", fix)
    has_layers = is_npu(design.geometry) or design.geometry.generation is Generation.AIE_ML_V2
    if start_type == "layer" and not has_layers:
        cause = "Only an NPU and AIE-ML v2 can start at a layer."
        fix = "Start by time, iteration or kernel_event0."
        yield error("layer-not-on-device", place, cause, "XRT starts at once.", fix)
