"""Rewrites intended settings so that today's XRT does what they mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import Kind, find_metric_set
from aieprof.design.structure import Design
from aieprof.notices import Notice, Severity, counted, listed
from aieprof.settings import keys
from aieprof.settings.checks.channels import check_entries, with_npu_name
from aieprof.settings.checks.differences import compare, select_as_xrt
from aieprof.settings.checks.options import check_options
from aieprof.settings.entries import AnyEntry, Scope
from aieprof.settings.passes import Passes, XrtPass, out_of_reach
from aieprof.settings.planning import plan_from_settings
from aieprof.settings.reading.entry_checks import xrt_can_read
from aieprof.settings.selection import Selection, select
from aieprof.settings.source import Settings
from aieprof.settings.writing.packing import halves, pack

STAND_INS = {"all_dma": ("input_channels", "output_channels")}
"""The sets of XRT that together give what a memory tile's set of AMD's guides does."""


def rewrite_for_xrt(settings: Settings, design: Design) -> Passes:
    """One pass, or several where XRT cannot hold all of the sets at once."""
    plan, notices = plan_from_settings(settings, design)
    said = {each.code for each in notices} - {"no-counter"}
    notices += [
        each.notice(Severity.INFO if each.severity is Severity.INFO else Severity.WARNING)
        for each in (*check_options(settings, design, {}), *check_entries(settings, design))
        if each.code not in said
    ]
    others = settings.option(keys.MICROCONTROLLER_KEY) or settings.recorders
    if not (plan.probes or plan.traced or others):
        return Passes([], notices)
    runs, unnamed = respell(settings, design, idle_memory_too=True)
    later = replace(settings, options={**settings.options, keys.MICROCONTROLLER_KEY: ""})
    passes = [XrtPass.of(entries, later if n else settings) for n, entries in enumerate(runs)]
    if len(passes) > 1:
        sets = listed(each.description for each in passes[1:])
        message = (
            f"XRT cannot measure all of this at once, so it takes "
            f"{counted(len(passes), 'pass', 'passes')}. After the first: {sets}."
        )
        notices.append(Notice.info("several-passes", message))
    return Passes(passes, notices + out_of_reach(unnamed, design))


def respell(
    settings: Settings, design: Design, *, idle_memory_too: bool
) -> tuple[list[list[AnyEntry]], list[Selection]]:
    """The entries of each run, and what none can name. Keys that already work are left alone."""
    groups: dict[Scope, list[AnyEntry]] = {}
    named: list[AnyEntry] = [with_npu_name(entry, design) for entry in settings.entries]
    named += settings.latencies
    for entry in named:
        groups.setdefault(_group(entry.scope), []).append(entry)
    runs: list[list[AnyEntry]] = [[]]
    unnamed: list[Selection] = []
    for entries in groups.values():
        own = settings.with_entries(entries)
        meant = select(own, design)
        if all(map(xrt_can_read, entries)) and all(
            each.is_idle_memory and not idle_memory_too
            for each in compare(meant, select_as_xrt(own, design), design)
        ):
            runs[0] += entries
        else:
            more, left = pack(_wanted(meant), design, settings.release)
            runs = [[*ours, *added] for ours, added in zip_longest(runs, more, fillvalue=())]
            unnamed += left
    return runs, unnamed


def _group(scope: Scope) -> Scope:
    """A compute tile's two modules share a channel, and some sets take both."""
    return Scope(Kind.PROFILE, Module.CORE) if scope.module is Module.MEMORY else scope


def _wanted(selections: Sequence[Selection]) -> Iterator[Selection]:
    """Each measurement once, in a set that XRT has."""
    seen = set()
    for each in (next(halves(each)) for each in selections if not each.idle):
        same = each.latency or (each.site, each.set_name)
        if same in seen:
            continue
        seen.add(same)
        if each.metric_set.in_xrt:
            yield each
            continue
        for name in STAND_INS[each.metric_set.name]:
            metric_set = find_metric_set(*each.site.scope, name)
            assert metric_set is not None
            yield replace(each, set_name=name, metric_set=metric_set)
