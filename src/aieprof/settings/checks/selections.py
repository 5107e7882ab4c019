"""Finds the entries that select nothing in a design, or that other entries hide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aieprof.arch.generations import Module, Tile
from aieprof.arch.metric_sets import Kind, find_metric_set
from aieprof.design.structure import Design, PortKind
from aieprof.notices import listed
from aieprof.settings.diagnostics import Diagnostic, closest, error, warning
from aieprof.settings.entries import (
    ALL,
    MEMBER_WORDS,
    OFF,
    PROFILED_PORTS,
    Columns,
    Entry,
    Everywhere,
    LatencyEntry,
    Named,
    Position,
    Reading,
    Tiles,
)
from aieprof.settings.names import Names, column_of, position_of
from aieprof.settings.selection import Selection, Site, hits, needs_gmio, port_id
from aieprof.settings.source import Settings

_SKIPPED = "XRT selects nothing with it."


def position(tile: Tile, module: Module, design: Design) -> str:
    """The tile as settings name it."""
    place = position_of(tile, module, design)
    return f"column {place.column}" if module is Module.INTERFACE else str(place)


def positions(sites: Sequence[Site], design: Design) -> str:
    return listed(position(site.tile, site.module, design) for site in sites)


def check_selection(
    settings: Settings, design: Design, selections: Sequence[Selection]
) -> Iterator[Diagnostic]:
    """`selections` is what `settings` give."""
    names = Names(design, Reading.INTENDED, settings.graphs)
    winners = {each.site: each for each in selections}
    measuring = {each.entry for each in selections}
    for entry in settings.entries:
        if entry in measuring or not _can_run(entry.scope.kind, design):
            continue
        sites = hits(entry, names)
        if not sites:
            yield _selects_nothing(entry, names)
        elif entry.set_name != OFF:
            yield _hidden(entry, [*sites], winners, design)
    for latency in settings.latencies:
        yield from _check_latency(latency, names)


def corrected(entry: Entry, names: Names) -> Entry | None:
    """The entry that one which selects nothing was most likely meant to be."""
    target = entry.target
    if isinstance(target, Named):
        guess = replace(entry, target=corrected_names(target, entry.scope.module, names))
        return guess if hits(guess, names) else None
    guesses = (replace(entry, target=each) for each in _as_absolute(entry, names.design))
    return next((guess for guess in guesses if hits(guess, names)), None)


def _as_absolute(entry: Entry, design: Design) -> Iterator[Tiles | Columns]:
    """The entry's target if its row, its column or both were typed as reports show them."""
    target, start = entry.target, design.start_column
    if isinstance(target, Columns) and target.last is None and target.first >= start:
        yield Columns(target.first - start)
    elif isinstance(target, Tiles) and target.last is None:
        offset = design.geometry.first_row(entry.scope.module)
        for left, down in ((0, offset), (start, 0), (start, offset)):
            place = Position(target.first.column - left, target.first.row - down)
            if min(place) >= 0:
                yield Tiles(place)


def _about_the_partition(design: Design) -> str:
    if not design.start_column:
        return ""
    return f" Columns count from 0 at the partition's first, the array's {design.start_column}."


def corrected_names(target: Named, module: Module, names: Names) -> Named:
    members = names.members(module)
    name = target.name if target.name in members else closest(target.name, members) or target.name
    if name in members and target.graph != ALL:
        return Named(members[name].partition(".")[0], name)
    if target.graph == ALL or target.graph in names.graph_names:
        return Named(target.graph, name)
    tops = [graph for graph in names.graph_names if "." not in graph]
    only = names.design.graphs[0].name if len(names.design.graphs) == 1 else None
    return Named(closest(target.graph, sorted(tops)) or only or target.graph, name)


def _can_run(kind: Kind, design: Design) -> bool:
    return kind is Kind.PROFILE or design.event_trace == "runtime"


def _selects_nothing(entry: Entry, names: Names) -> Diagnostic:
    module, target, design = entry.scope.module, entry.target, names.design
    guess = corrected(entry, names)
    fix = f"Did you mean `{guess}`?" if guess else ""
    if isinstance(target, Named) and (fault := _unknown_name(target, module, names)):
        return error(fault[0], entry.place, fault[1], _SKIPPED, fix or fault[2])
    if module is Module.INTERFACE:
        return _no_port(entry, names)
    used = [position(tile, module, design) for tile in sorted(names.used_tiles(entry.scope))]
    if not used or not isinstance(target, Tiles):
        what = "memory tile" if module is Module.MEMORY_TILE else "compute tile"
        cause = f"It selects no {what}, since the {'graph' if used else 'design'} uses none."
        return warning("selects-nothing", entry.place, cause, _SKIPPED, "Delete it.")
    where = f"any tile in {target}" if target.last else str(target)
    cause = f"The design does not use {where}.{_about_the_partition(design)}"
    if guess:
        cause += " Rows count from 0 at the first row of that kind of tile."
    return error("unused-tile", entry.place, cause, _SKIPPED, fix or f"It uses {listed(used)}.")


def _unknown_name(target: Named, module: Module, names: Names) -> tuple[str, str, str] | None:
    """A code, the cause and the names to choose from."""
    word, members = MEMBER_WORDS[module], names.members(module)
    if target.graph != ALL and target.graph not in names.graph_names:
        graphs = listed(sorted(names.graph_names))
        return "unknown-graph", f"The design has no graph {target.graph}.", f"It has {graphs}."
    if target.name == ALL or (module is Module.INTERFACE and names.ports(target)):
        return None
    if target.name in members:
        cause = f"The {word} {target.name} is in {members[target.name]}, not in {target.graph}."
        return "wrong-graph", cause, ""
    choices = f"It has {listed(members)}." if members else "Delete the entry."
    return "unknown-name", f"The design has no {word} {target.name}.", choices


def _no_port(entry: Entry, names: Names) -> Diagnostic:
    target, place = entry.target, entry.place
    if "uc_" in (entry.set_name or ""):
        cause = "Only AIE-ML v2 has a microcontroller in its interface tiles."
        return error("set-not-on-device", place, cause, _SKIPPED, "Delete the entry.")
    anything = replace(entry, set_name=OFF, channels=())
    near = [port for hit in hits(anything, names).values() for port in hit.ports]
    report = warning if target in (Everywhere(), Named(ALL, ALL)) else error
    if not near:
        columns = listed(sorted({column_of(port, names.design) for port in names.design.ports}))
        code = "unused-tile" if isinstance(target, Columns) else "selects-nothing"
        fix = f"The design's ports are in columns {columns}." if columns else "Delete it."
        cause = f"No port of the design is there.{_about_the_partition(names.design)}"
        return report(code, place, cause, _SKIPPED, fix)
    facing = hits(replace(entry, channels=()), names).values()
    if ports := [port for hit in facing for port in hit.ports]:
        cause = f"The number is a filter, and no such port has the id {entry.channels[0]}."
        ids = listed(f"{port_id(port)} ({port.name})" for port in ports)
        return report("no-such-id", place, cause, _SKIPPED, f"Leave it out, or use one of {ids}.")
    direction = near[0].direction
    cause = f"{entry.set_name} does not watch {direction} ports, and only those are selected."
    fix = f"Use an {direction} set for {listed(port.name for port in near)}."
    return report("wrong-direction", place, cause, _SKIPPED, fix)


def _hidden(
    entry: Entry, sites: list[Site], winners: dict[Site, Selection], design: Design
) -> Diagnostic:
    found = find_metric_set(*entry.scope, entry.set_name or "")
    if found and needs_gmio(found) and all(site.io is PortKind.PLIO for site in sites):
        cause = f"{entry.set_name} traces DMA events, which only a GMIO has."
        fix = f"Use {found.name.replace('_details', '_stalls')} for a PLIO."
        return error("needs-gmio", entry.place, cause, _SKIPPED, fix)
    rivals = [winners[site].entry for site in sites if site in winners]
    by = listed((f"`{rival}`" for rival in rivals), most=2) or "another entry"
    cause = f"It is overridden by {by} on all that it selects: {positions(sites, design)}."
    if any(isinstance(rival, Entry) and rival.rank != entry.rank for rival in rivals):
        fix = "Tile-based entries beat graph-based ones, and narrow ones beat wide ones."
        if entry.scope == PROFILED_PORTS and entry.target == Everywhere():
            fix = "On profiled interface tiles, `all` takes only the columns that are left."
    else:
        fix = "A module holds one set in a run: move one entry to a second run."
    return warning("shadowed", entry.place, cause, "The entry has no effect.", fix)


def _check_latency(entry: LatencyEntry, names: Names) -> Iterator[Diagnostic]:
    for end in (entry.source, entry.destination):
        ports = names.ports(end)
        if len(ports) > 1:
            cause = f"{end} stands for {listed(port.name for port in ports)}."
            effect = "XRT times one of them, and does not say which."
            yield warning("several-ports", entry.place, cause, effect, "Name one port.")
        elif not ports:
            unknown = ("unknown-name", f"{end} is not a port of the design.", "")
            code, cause, choices = _unknown_name(end, Module.INTERFACE, names) or unknown
            guess = corrected_names(end, Module.INTERFACE, names)
            fix = f"Did you mean `{guess}`?" if names.ports(guess) else choices
            yield error(code, entry.place, cause, "XRT skips the entry, and says nothing.", fix)
