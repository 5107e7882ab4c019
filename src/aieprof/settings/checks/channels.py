"""Finds the sets and channels that XRT accepts, but that give less than they seem to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aieprof.arch.generations import Generation, Module
from aieprof.arch.metric_sets import (
    BANK_SETS,
    Kind,
    MetricSet,
    bank_sets,
    find_metric_set,
    watches_wrong_port_on_npu,
)
from aieprof.design.structure import Design, PortKind
from aieprof.notices import listed
from aieprof.settings.checks.selections import positions
from aieprof.settings.checks.shortfalls import place_of
from aieprof.settings.diagnostics import Diagnostic, Place, error, info, warning
from aieprof.settings.entries import Entry
from aieprof.settings.releases import WITHOUT_STREAM_FILTER, Release
from aieprof.settings.resources import is_npu
from aieprof.settings.selection import Selection, takes_channel
from aieprof.settings.source import Settings

_RENUMBERED = BANK_SETS[:3]


def check_entries(settings: Settings, design: Design | None) -> Iterator[Diagnostic]:
    generation = design.geometry.generation if design else Generation.AIE_ML
    for entry in settings.entries:
        found = find_metric_set(*entry.scope, entry.set_name or "")
        if found is None:
            continue
        if entry.scope == (Kind.TRACE, Module.CORE) and found.name == "execution":
            cause = "aieprof does not decode execution traces; AMD's Vitis Analyzer does."
            yield info("not-decoded", entry.place, cause)
        if found.name in _RENUMBERED and found.name in entry.place.text:
            cause = f"{found.name}: {found.summary}. UG1701 numbers these sets from 0, XRT from 1."
            yield info("bank-numbering", entry.place, cause)
        if design and is_npu(design.geometry) and entry.scope.module is Module.MEMORY:
            cause = "XRT's NPU build never sets up the counters of a memory module."
            effect = "It lists the set, and counts nothing there."
            yield warning("no-counter", entry.place, cause, effect, "Trace the events instead.")
        if design:
            yield from _memory_tile_set(entry, found, design)
        if not entry.channels:
            continue
        if entry.scope.module is Module.INTERFACE:
            yield from _stream_filter(entry, settings.release, design)
        elif not takes_channel(found, generation):
            cause, fix = f"{found.name} takes no channel.", "Leave the number out."
            yield warning("channel-ignored", entry.place, cause, "XRT ignores it.", fix)
        elif entry.scope.kind is Kind.PROFILE and len({*entry.channels}) > 1:
            cause = f"{found.name} counts for one channel in a run."
            effect = f"XRT leaves out channel {entry.channels[1]}."
            yield warning("channel-ignored", entry.place, cause, effect, "Use a second run.")


def _stream_filter(entry: Entry, release: Release, design: Design | None) -> Iterator[Diagnostic]:
    has_plio = design is None or any(port.kind is PortKind.PLIO for port in design.ports)
    if release.name in WITHOUT_STREAM_FILTER and has_plio and not entry.by_graph:
        cause = f"In {release} the number is a GMIO's channel, and never a PLIO's stream id."
        effect = "It watches another PLIO, or none."
        yield warning("channel-ignored", entry.place, cause, effect, "Name the port instead.")


def _memory_tile_set(entry: Entry, metric_set: MetricSet, design: Design) -> Iterator[Diagnostic]:
    if entry.scope != (Kind.PROFILE, Module.MEMORY_TILE):
        return
    traits = design.geometry.generation.traits
    if metric_set.name in BANK_SETS and metric_set.name not in bank_sets(traits.memory_tile_banks):
        cause = f"A memory tile of {traits.title} has {traits.memory_tile_banks} banks."
        effect = f"{metric_set.name} watches none of them."
        yield warning("set-not-on-device", entry.place, cause, effect, "Delete the entry.")
    if is_npu(design.geometry) and watches_wrong_port_on_npu(entry.set_name or ""):
        cause = "XRT's NPU build watches a memory tile's output only for a set named mm2s_*."
        right = with_npu_name(entry, design)
        fix = "Choose another set." if right == entry else f"Write `{right}`."
        yield error("wrong-port-on-npu", entry.place, cause, "It counts the S2MM port.", fix)


def with_npu_name(entry: Entry, design: Design) -> Entry:
    """The entry with the name of its set under which XRT's NPU build watches the right port."""
    found = find_metric_set(*entry.scope, entry.set_name or "")
    on_npu = entry.scope == (Kind.PROFILE, Module.MEMORY_TILE) and is_npu(design.geometry)
    names = (entry.set_name or "", *found.aliases) if found and on_npu else ()
    right = (name for name in names if not watches_wrong_port_on_npu(name))
    return replace(entry, set_name=next(right, entry.set_name))


def check_channels(selections: Sequence[Selection], design: Design) -> Iterator[Diagnostic]:
    """Memory tiles where the design is known to use only other channels."""
    used: dict[tuple[object, bool], set[int]] = {}
    for buffer in design.shared_buffers:
        used.setdefault((buffer.tile, True), set()).update(buffer.s2mm_channels)
        used.setdefault((buffer.tile, False), set()).update(buffer.mm2s_channels)
    quiet: dict[Place, list[tuple[Selection, set[int]]]] = {}
    for each in selections:
        recipe = each.recipe(design.geometry.generation)
        watched = {*recipe.s2mm_selection, *recipe.mm2s_selection}
        busy = used.get((each.site.tile, bool(recipe.s2mm_selection)))
        if watched and busy and not watched & busy:
            quiet.setdefault(place_of(each), []).append((each, busy))
    for place, group in quiet.items():
        where = positions([each.site for each, _ in group], design)
        busy_ones = listed(sorted({channel for _, busy in group for channel in busy}), most=6)
        cause = f"In {where}, the design does not use the channel that is watched."
        fix = f"It uses {busy_ones}; `aieprof plan dma` covers each."
        yield info("unused-channel", place, cause, "The result there will be zero.", fix)
