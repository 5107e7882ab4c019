"""Where XRT reads each entry as it is meant, and still measures something else."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design, PortKind
from aieprof.notices import Severity, listed
from aieprof.settings import keys
from aieprof.settings.checks.selections import positions
from aieprof.settings.diagnostics import Diagnostic, Place
from aieprof.settings.entries import ALL, AnyEntry, Entry, LatencyEntry, Named, Reading
from aieprof.settings.names import Names
from aieprof.settings.reading.entry_checks import xrt_can_read
from aieprof.settings.reading.xrt_reading import parse_value
from aieprof.settings.selection import Hit, Selection, Site, hits, select
from aieprof.settings.source import Settings


class Difference(NamedTuple):
    """What one site was meant to hold, and what XRT puts there."""

    site: Site
    meant: Selection | None
    actual: Selection | None

    @property
    def is_idle_memory(self) -> bool:
        return bool(self.actual and self.actual.idle and _same_set(self.meant, self.actual))

    @property
    def is_gmio_channel(self) -> bool:
        meant, actual = self.meant, self.actual
        if not (meant and actual and self.site.io is PortKind.GMIO):
            return False
        return _same_set(meant, actual) and {*meant.ports} == {*actual.ports}


def _same_set(meant: Selection | None, actual: Selection) -> bool:
    return meant is not None and (meant.metric_set, meant.byte_count, meant.latency) == (
        actual.metric_set,
        actual.byte_count,
        actual.latency,
    )


def select_as_xrt(settings: Settings, design: Design) -> list[Selection]:
    """What XRT selects with entries that it can read."""
    read = (
        taken
        for entry in settings.all_entries
        for taken in parse_value(keys.key_of(entry), str(entry), entry.place)
    )
    literal = Settings(Reading.XRT, options=settings.options, release=settings.release)
    return select(literal.with_entries(read), design)


def compare(
    meant: Iterable[Selection], actual: Iterable[Selection], design: Design
) -> list[Difference]:
    wanted, given = (
        {(each.site, each.latency and each.ports): each for each in side}
        for side in (meant, actual)
    )
    return [
        Difference(place[0], wanted.get(place), given.get(place))
        for place in wanted | given
        if _measures(wanted.get(place), design) != _measures(given.get(place), design)
    ]


def _measures(selection: Selection | None, design: Design) -> object:
    if selection is None or selection.idle:
        return None
    if selection.latency or selection.byte_count is not None:
        return selection.latency, selection.byte_count, {*selection.ports}
    # XRT's counter file names a GMIO by the channel that it was given.
    labelled = selection.site.io is PortKind.GMIO and selection.site.kind is Kind.PROFILE
    recipe = selection.recipe(design.geometry.generation)
    return selection.metric_set, recipe, {*selection.ports}, labelled and selection.channels[0]


class _Reason(NamedTuple):
    """`effect` has a `{}` for the tiles."""

    entry: AnyEntry | None
    code: str
    cause: str
    effect: str
    fix: str
    severity: Severity = Severity.ERROR


def check_differences(settings: Settings, design: Design) -> Iterator[Diagnostic]:
    """Entries that XRT misreads are reported with their text, so they are left out here."""
    readable = settings.with_entries(filter(xrt_can_read, settings.all_entries))
    found = compare(select(readable, design), select_as_xrt(readable, design), design)
    explainer = _Explainer(design)
    sites: dict[_Reason, list[Site]] = {}
    for difference in found:
        sites.setdefault(explainer.reason(difference), []).append(difference.site)
    for (entry, code, cause, effect, fix, severity), where in sites.items():
        effect = effect.replace("{}", positions(where, design))
        yield Diagnostic(code, severity, entry.place if entry else Place(), cause, effect, fix)


class _Explainer:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._names = {reading: Names(design, reading) for reading in Reading}
        self._hits: dict[tuple[Entry, Reading], dict[Site, Hit]] = {}

    def reason(self, difference: Difference) -> _Reason:
        _, meant, actual = difference
        if actual and difference.is_idle_memory:
            return _Reason(
                actual.entry,
                "memory-without-dma",
                "Under `all` or a graph's name, XRT passes over memory modules that no DMA uses.",
                "It counts nothing in the memory of {}.",
                "To count there too, select the tiles by position alone.",
                Severity.INFO,
            )
        if meant and actual and difference.is_gmio_channel:
            return _Reason(
                actual.entry,
                "gmio-channel",
                f"{meant.ports[0].name} uses DMA channel {meant.channels[0]}.",
                f"XRT counts for channel {actual.channels[0]} in {{}}.",
                f"End the entry with `:{meant.channels[0]}`.",
                Severity.WARNING,
            )
        return self._by_names(meant, actual) or _by_sharing(difference)

    def _by_names(self, meant: Selection | None, actual: Selection | None) -> _Reason | None:
        """An entry that finds other tiles or ports under XRT's way of matching names."""
        for selection in filter(None, (actual, meant)):
            entry = selection.entry
            if isinstance(entry, LatencyEntry):
                for end in (entry.source, entry.destination):
                    meant_ports, ports = (self._names[reading].ports(end) for reading in Reading)
                    if meant_ports != ports:
                        return self._too_wide(entry, end) if ports else _not_matched(entry, end)
            if not (isinstance(entry, Entry) and isinstance(entry.target, Named)):
                continue
            site = selection.site._replace(module=entry.scope.module)
            wanted, given = (self._found(entry, reading).get(site) for reading in Reading)
            if given and (wanted is None or {*given.ports} > {*wanted.ports}):
                return self._too_wide(entry, entry.target)
            if wanted and given is None:
                return _not_matched(entry, entry.target)
        return None

    def _found(self, entry: Entry, reading: Reading) -> dict[Site, Hit]:
        if (entry, reading) not in self._hits:
            self._hits[entry, reading] = hits(entry, self._names[reading])
        return self._hits[entry, reading]

    def _too_wide(self, entry: AnyEntry, target: Named) -> _Reason:
        effect = "XRT applies the entry to {} unasked, and says nothing."
        fix = "Select just what you mean, by position; --fix writes that."
        with_dma = entry.scope.module is Module.MEMORY or entry.scope == (Kind.TRACE, Module.CORE)
        if with_dma and target.name != ALL and self._design.metadata_schema == 1:
            cause = "With this design's metadata (schema 1), XRT ignores the kernel's name here."
            return _Reason(entry, "kernel-ignored", cause, effect, fix)
        graphs = sorted(self._names[Reading.XRT].graph_names - {target.graph})
        alike = [name for name in graphs if name in target.graph or target.graph in name]
        if alike and target.graph != ALL:
            cause = f"XRT matches names by substring, and takes {listed(alike)} for {target.graph}."
        else:
            cause = f"XRT matches names by substring, so {target} stands for more than it names."
        return _Reason(entry, "name-substring", cause, effect, fix)


def _not_matched(entry: AnyEntry, target: Named) -> _Reason:
    cause = f"XRT does not find all of {target} by these names."
    fix = "Give the top-level graph and the last part of the name, or the position."
    return _Reason(entry, "name-not-matched", cause, "It leaves out {}.", fix)


def _by_sharing(difference: Difference) -> _Reason:
    """Two entries that XRT cannot keep apart in one tile."""
    site, meant, actual = difference
    if meant and actual and actual.metric_set.paired and meant.metric_set is not actual.metric_set:
        return _Reason(
            actual.entry,
            "paired-set",
            f"{actual.set_name} takes both the core and the memory module.",
            f"XRT drops {meant.set_name} in {{}}.",
            "Move one of the two sets to a second run.",
        )
    if meant and actual and {*meant.ports} != {*actual.ports}:
        return _Reason(
            actual.entry,
            "column-shared",
            "A column holds one set for its PLIOs and one for its GMIOs.",
            f"In {{}}, XRT runs {actual.set_name} on {listed(p.name for p in actual.ports)}, "
            f"not on {listed(p.name for p in meant.ports)}.",
            "Name one port for each column, and move the others to a second run.",
        )
    entry = next((each.entry for each in (meant, actual) if each), None)
    given = f"`{actual.entry}`" if actual else "nothing"
    effect = f"XRT applies {given} to the {site.module.label} of {{}}."
    fix = "Select just what you mean, by position; --fix writes that."
    return _Reason(entry, "xrt-differs", "XRT does not do as this entry says.", effect, fix)
