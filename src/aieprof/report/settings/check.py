"""The result of `check`: what XRT will measure, then each mistake as a compiler would give it."""

import json
from collections.abc import Iterator

from aieprof.arch.generations import Module
from aieprof.arch.metric_sets import Kind
from aieprof.design.structure import Design
from aieprof.notices import Severity, counted, listed
from aieprof.report.settings.array_map import array_map
from aieprof.report.terminal import paragraph, printable
from aieprof.settings import keys
from aieprof.settings.allocation.counters import is_served
from aieprof.settings.checking import Check
from aieprof.settings.diagnostics import Diagnostic
from aieprof.settings.entries import OFF, AnyEntry, LatencyEntry, Reading
from aieprof.settings.reading.entry_checks import effect_of
from aieprof.settings.releases import Release
from aieprof.settings.selection import Selection, set_in_xrt
from aieprof.settings.source import IniFile

SCHEMA = 1
_MOST_SHOWN = 50
_LONGEST_MESSAGE = 600


def check_text(check: Check, width: int) -> list[str]:
    lines = [*release_lines(check.ini.release, width), *_measured(check, width)]
    if recorders := check.settings.recorders:
        lines += paragraph(f"XRT records {listed(each.label for each in recorders)}.", width)
    by_weight = sorted(check.diagnostics, key=lambda each: -[*Severity].index(each.severity))
    shown = {*by_weight[:_MOST_SHOWN]}
    for each in check.diagnostics:
        if each in shown:
            lines += ["", *_mistake(each, check.ini, width)]
    counts = [counted(check.count(each), each) for each in (Severity.ERROR, Severity.WARNING)]
    summary = f"{', '.join(counts)}."
    if len(by_weight) > _MOST_SHOWN:
        summary += f" Only {_MOST_SHOWN} are shown; --format json lists all."
    return [*lines, "", summary]


def release_lines(release: Release, width: int) -> list[str]:
    """Which XRT the result holds for, where that was found in a file."""
    if release.origin is None:
        return []
    by = "as in" if release.certain else "like the Vitis in"
    text = f"For {release}, {by} {release.origin}. --xrt-version names another."
    return [*paragraph(text, width), ""]


def _measured(check: Check, width: int) -> Iterator[str]:
    name, settings = check.ini.name, check.settings
    if check.crash:
        yield from paragraph(f"On {name}, XRT {check.crash}.", width)
    elif check.ini.discarded:
        yield from paragraph(f"XRT discards {name}, and measures nothing.", width)
    elif settings.recorders and not settings.all_entries:
        yield from paragraph(f"With {name}, XRT neither counts nor traces in the array.", width)
    elif not (check.selections if check.design else settings.all_entries):
        yield from paragraph(f"With {name}, XRT selects no tile or port.", width)
    else:
        device = f" on {check.design.geometry.generation.traits.title}" if check.design else ""
        yield from paragraph(f"What XRT will measure with {name}{device}:", width)
        for kind in Kind:
            if lines := _feature(check, kind, width):
                yield from ("", *paragraph(_heading(check, kind), width), *lines)


def _heading(check: Check, kind: Kind) -> str:
    def option(name: str) -> str:
        return check.settings.option(keys.trace_key(name))

    if kind is Kind.PROFILE:
        halves = any(each.site.module in (Module.CORE, Module.MEMORY) for each in check.selections)
        interval = int(check.settings.option(keys.INTERVAL))
        key = " (a compute tile shows its core, then its memory)" if halves else ""
        return f"Counters, read every {interval:,} us{key}"
    start, time = option("start_type"), option("start_time")
    when = "from the start"
    if start == "time" and time.strip("0.smun"):
        when = f"after {time} cycles" if time[-1].isdigit() else f"after {time}"
    elif start == "iteration" and (not check.design or check.design.graph_iterator_event):
        when = f"from iteration {option('start_iteration')}"
    elif start == "kernel_event0":
        when = "from a kernel's event0()"
    elif start == "layer":
        when = f"from layer {option('start_layer')}"
    return f"Trace, {when}, into a buffer of {option('buffer_size')}"


def _feature(check: Check, kind: Kind, width: int) -> list[str]:
    if check.design and check.plan:
        selections = [each for each in check.selections if each.site.kind is kind]
        return array_map(selections, check.plan, check.design, width) if selections else []
    return [
        line
        for entry in check.settings.all_entries
        if entry.scope.kind is kind
        for line in paragraph(_as_run(entry), width, first=f"  {entry.scope.module.label:<15}")
    ]


def _as_run(entry: AnyEntry) -> str:
    if isinstance(entry, LatencyEntry):
        return f"latency {entry}"
    found = set_in_xrt(entry.scope, entry.set_name or "")
    if found:
        return f"{entry}. {found.summary}."
    off = entry.set_name in ("", OFF) and entry.scope.module is not Module.INTERFACE
    return f"{entry}" if off else f"{_clipped(str(entry), _LONGEST_MESSAGE)}. {effect_of(entry)}"


def _mistake(diagnostic: Diagnostic, ini: IniFile, width: int) -> Iterator[str]:
    place = diagnostic.place
    where = (place.file or ini.name) + (f":{place.line}" if place.line else "")
    cause = _clipped(diagnostic.cause, _LONGEST_MESSAGE)
    # Editors look for this on one line, however long the path.
    opening, text = f"{printable(where)}: {diagnostic.severity}:", f"{cause} [{diagnostic.code}]"
    if len(opening) < width:
        yield from paragraph(f"{opening} {text}", width, indent="  ")
    else:
        yield from (opening, *paragraph(text, width, first="  "))
    if place.text:
        yield from _excerpt(diagnostic, ini, width)
    for label, text in (("", diagnostic.effect), ("Fix: ", diagnostic.fix)):
        if text:
            yield from paragraph(label + _clipped(text, _LONGEST_MESSAGE), width, first="  ")


def _excerpt(diagnostic: Diagnostic, ini: IniFile, width: int) -> Iterator[str]:
    """The line with the text marked, or the text alone where the line is too long."""
    place = diagnostic.place
    gutter = f"  {place.line or '':>4} | "
    text = printable(place.text).expandtabs(1)
    line = printable(ini.lines[place.line - 1]).expandtabs(1).strip() if place.line else ""
    room = width - len(gutter)
    if text != line and line.count(text) == 1 and len(line) <= room:
        yield gutter + line
        yield f"{'| ':>{len(gutter)}}{' ' * line.index(text)}{'^' * len(text)}"
    else:
        yield gutter + _clipped(text, room)


def _clipped(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size - 3]}..."


def check_json(check: Check) -> dict[str, object]:
    design, plan = check.design, check.plan
    shortfalls = plan.shortfalls if plan else ()
    lost = {
        (each.kind, each.module, each.tile, each.metric_set): each.events for each in shortfalls
    }
    return {
        "schema": SCHEMA,
        "file": check.ini.name,
        "generation": design and design.geometry.generation,
        "xrt_release": check.ini.release.name,
        "outcome": "undefined" if check.crash else "discarded" if check.ini.discarded else "read",
        "interval_us": int(check.settings.option(keys.INTERVAL)),
        "notices": [_notice(each, check.ini) for each in check.diagnostics],
        "selections": [
            _selection(each, design, lost.get((*each.site[:3], each.set_name), ()))
            for each in check.selections
            if design
        ],
    }


def json_text(document: dict[str, object]) -> str:
    return json.dumps(document, indent=2) + "\n"


def _notice(diagnostic: Diagnostic, ini: IniFile) -> dict[str, object]:
    place = diagnostic.place
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": place.file or ini.name,
        "line": place.line,
        "text": place.text,
    }


def _selection(selection: Selection, design: Design, lost: tuple[str, ...]) -> dict[str, object]:
    kind, module, tile, io = selection.site
    return {
        "kind": kind,
        "column": tile.column,
        "row": tile.row,
        "module": module,
        "set": selection.set_name,
        "channels": selection.channels,
        "stream_ids": [port.stream_id for port in selection.ports],
        "bytes": selection.byte_count,
        "io": io,
        "ports": [port.name for port in selection.ports],
        "summary": selection.metric_set.summary,
        "idle": not is_served(selection, Reading.XRT, design),
        "events_left_out": lost,
    }
