"""Shares selections out over as few runs as XRT's rules and the counters allow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import Kind, find_metric_set
from aieprof.design.structure import Design, PortKind
from aieprof.settings.allocation.counters import allocate
from aieprof.settings.entries import AnyEntry, Reading, Scope
from aieprof.settings.releases import NEWEST, Release
from aieprof.settings.selection import Selection, Site
from aieprof.settings.source import Settings
from aieprof.settings.writing.spelling import Speller

_COUNTERS_OF_A_PORT = 2


@dataclass(slots=True)
class _Run:
    selections: list[Selection] = field(default_factory=list)
    taken: set[Site] = field(default_factory=set)
    channels: dict[Scope, int] = field(default_factory=dict)
    traced: dict[Tile, Selection] = field(default_factory=dict)


def pack(
    wanted: Iterable[Selection], design: Design, release: Release = NEWEST
) -> tuple[list[list[AnyEntry]], list[Selection]]:
    """The entries of each run, and the selections that no entry can name.

    Each goes to the first run that has room, so a design needs as many runs as its busiest tile.
    """
    packer, speller = _Packer(design), Speller(design, release)
    unnamed = []
    # A set for both modules goes last, so that it leaves no half-used tile behind it.
    for each in sorted(wanted, key=lambda s: (s.site.kind is Kind.PROFILE, s.metric_set.paired)):
        if speller.can_spell(each):
            packer.add(each, speller.shared_channel(each))
        else:
            unnamed.append(each)
    return [speller.entries(run.selections) for run in packer.runs], unnamed


def halves(selection: Selection) -> Iterator[Selection]:
    """The selection on each module that its set takes."""
    if not selection.metric_set.paired:
        yield selection
        return
    for module in (Module.CORE, Module.MEMORY):
        metric_set = find_metric_set(Kind.PROFILE, module, selection.set_name)
        assert metric_set is not None
        yield replace(selection, site=selection.site._replace(module=module), metric_set=metric_set)


class _Packer:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._crowding: dict[object, bool] = {}
        self.runs: list[_Run] = []

    def add(self, selection: Selection, shared: tuple[Scope, int] | None) -> None:
        sites, tile = self._sites(selection), selection.site.tile
        for run in self.runs:
            if (
                not sites & run.taken
                and (shared is None or run.channels.get(*shared) == shared[1])
                and not (tile in run.traced and self._crowds(run.traced[tile], selection))
            ):
                break
        else:
            run = _Run()
            self.runs.append(run)
        run.selections.append(selection)
        run.taken |= sites
        run.channels.update(filter(None, [shared]))
        if selection.site.kind is Kind.TRACE:
            run.traced[tile] = selection

    def _sites(self, selection: Selection) -> set[Site]:
        site = selection.site
        if site.module is not Module.INTERFACE:
            return {each.site for each in halves(selection)}
        counters = self._design.geometry.generation.traits.counters[Module.INTERFACE]
        roomy = counters >= len(PortKind) * _COUNTERS_OF_A_PORT
        if roomy and site.kind is Kind.PROFILE and not selection.latency:
            return {site}
        tiles = [port.tile for port in selection.latency[:2]] if selection.latency else [site.tile]
        return {site._replace(tile=tile, io=io) for tile in tiles for io in PortKind}

    def _crowds(self, trace: Selection, profile: Selection) -> bool:
        """Whether the trace takes a counter or a selector that the profile would otherwise get."""
        like = tuple((each.metric_set, each.channels) for each in (trace, profile))
        if like not in self._crowding:
            alone, beside = (
                allocate([*others, *halves(profile)], Settings(Reading.INTENDED), self._design)
                for others in ([], [trace])
            )
            self._crowding[like] = len(beside.probes) < len(alone.probes)
        return self._crowding[like]
