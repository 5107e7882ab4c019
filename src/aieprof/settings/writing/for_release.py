"""Fits a measurement to what an older XRT can be asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import LATENCY, Kind, find_metric_set
from aieprof.design.structure import PortKind
from aieprof.notices import Notice, listed
from aieprof.settings import keys
from aieprof.settings.entries import ALL, AnyEntry, Entry, Everywhere, Scope
from aieprof.settings.keys import Key
from aieprof.settings.releases import WITH_GMIO_COUNTERS, WITH_PAIRED_SETS, Release, first_with_set
from aieprof.settings.selection import Selection
from aieprof.settings.source import Settings

_STAND_INS = {
    (Module.MEMORY_TILE, "input_throughputs"): "input_channels",
    (Module.MEMORY_TILE, "output_throughputs"): "output_channels",
    (Module.INTERFACE, "input_stalls"): "input_throughputs",
    (Module.INTERFACE, "output_stalls"): "output_throughputs",
}
"""Older sets that count the same port's stalls or words."""


def within_release(
    wanted: Sequence[Selection], release: Release
) -> tuple[list[Selection], list[Notice]]:
    """What the release can measure of these, and notices of the rest."""
    fitted = [_fitted(each, release) for each in wanted]
    lost = [each for each, fit in zip(wanted, fitted, strict=True) if fit is None]
    return [*dict.fromkeys(filter(None, fitted))], [*_lacking(lost, release)]


def _fitted(selection: Selection, release: Release) -> Selection | None:
    site, metric_set = selection.site, selection.metric_set
    if site.io is PortKind.GMIO and release.name < WITH_GMIO_COUNTERS:
        return None
    if release.has_set(site.scope, selection.set_name):
        return selection
    name: str | None = metric_set.name
    channels = selection.channels
    if metric_set.paired and release.name < WITH_PAIRED_SETS:
        # It was then a set of the memory module alone, and took no channel.
        site, channels = site._replace(module=Module.MEMORY), (0, 1)
    elif not release.spelling_of_set(site.scope, metric_set.name):
        name = _STAND_INS.get((site.module, metric_set.name))
    found = find_metric_set(*site.scope, name or "")
    if found is None or not release.spelling_of_set(site.scope, found.name):
        return None
    return replace(selection, site=site, set_name=found.name, metric_set=found, channels=channels)


def _lacking(lost: Sequence[Selection], release: Release) -> Iterator[Notice]:
    if not lost:
        return
    on_gmio = [each for each in lost if each.site.io is PortKind.GMIO]
    sets = listed(each.set_name + (" of a GMIO" if each in on_gmio else "") for each in lost)
    firsts = [first_with_set(each.site.scope, each.set_name) for each in lost]
    needed = max([*firsts, WITH_GMIO_COUNTERS] if on_gmio else firsts)
    message = f"{release} cannot measure {sets}; XRT {needed} can."
    if any(each.set_name == LATENCY for each in lost):
        message += (
            " For a latency, use the event API's io_stream_start_difference_cycles: in the host, "
            "or with `aieevent` in XSDB."
        )
    yield Notice.warning("newer-set", message)


def on_all_tiles(wanted: Sequence[Selection]) -> list[list[AnyEntry]]:
    """The entries of each run, where a key holds one set for all tiles, as before 2022.2."""
    by_scope: dict[Scope, dict[Entry, None]] = {}
    for each in wanted:
        entry = Entry(each.site.scope, Everywhere(), each.set_name)
        by_scope.setdefault(entry.scope, {})[entry] = None
    return [[*filter(None, run)] for run in zip_longest(*by_scope.values())]


def spelled_values(settings: Settings) -> dict[Key, str]:
    """Each key that the settings set, and its value, in the words of their release."""
    release = settings.release
    on = [kind for kind in Kind if settings.is_on(kind)]
    values = {keys.SWITCHES[kind]: "true" for kind in on}
    values |= {key: value for key, value in settings.options.items() if _counts(key, value, on)}
    entries = (_respelt(each, release) for each in settings.entries)
    values |= settings.with_entries((*entries, *settings.latencies)).selector_values()
    spelled = {}
    for key, value in values.items():
        older = release.spelling_of_key(key) or key
        spelled[older] = value if older == key else value.removeprefix(f"{ALL}:")
    return spelled


def _counts(key: Key, value: str, on: Sequence[Kind]) -> bool:
    return bool(value) and (keys.kind_of(key) in on or key in keys.RECORDER_KEYS)


def _respelt(entry: Entry, release: Release) -> Entry:
    name = release.spelling_of_set(entry.scope, entry.set_name or "")
    return replace(entry, set_name=name or entry.set_name)
