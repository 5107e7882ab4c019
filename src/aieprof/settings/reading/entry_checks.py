"""Reads a selector key's value both ways, and reports each entry on which the two differ."""

import re
from collections.abc import Iterator
from dataclasses import replace

from aieprof.arch.generations import Generation, Module
from aieprof.arch.metric_sets import BYTE_COUNT, Kind, find_metric_set
from aieprof.notices import Severity, counted
from aieprof.settings import keys
from aieprof.settings.diagnostics import Diagnostic, Place, error, warning
from aieprof.settings.entries import (
    DEFAULT_CHANNELS,
    MEMBER_WORDS,
    OFF,
    AnyEntry,
    Entry,
    LatencyEntry,
    Tiles,
)
from aieprof.settings.keys import Key
from aieprof.settings.options import unquoted
from aieprof.settings.reading import grammar, xrt_grammar
from aieprof.settings.reading.xrt_grammar import XrtCrashError
from aieprof.settings.selection import directions, fallback_name, set_in_xrt

_Outcome = AnyEntry | str | None
"""XRT's reading of an entry: what it parsed, how it crashed, or None for a skip."""


def read_entries(key: Key, value: str, place: Place) -> tuple[list[AnyEntry], list[Diagnostic]]:
    """What a value under `key` means, and each mistake in it."""
    texts, diagnostics = _tidied(key, value, place)
    entries: list[AnyEntry] = []
    for index, text in enumerate(texts):
        here = replace(place, text=text, index=index)
        if key == keys.LATENCY_KEY:
            parsed = grammar.parse_latency(text, here)
        else:
            scope, by_graph = keys.METRIC_KEYS[key]
            parsed = grammar.parse_entry(text, scope, here, by_graph=by_graph)
        entries += filter(None, [parsed.entry])
        diagnostics += filter(None, [_verdict(parsed, _by_xrt(key, text), here)])
    return entries, diagnostics


def xrt_can_read(entry: AnyEntry) -> bool:
    """Whether XRT takes the entry's own spelling to mean what it means."""
    return agree(entry, _by_xrt(keys.key_of(entry), str(entry)))


def _tidied(key: Key, value: str, place: Place) -> tuple[list[str], list[Diagnostic]]:
    """The entries' texts, without the comments, quotes and separators that XRT trips over."""
    text = re.split(r"#|//|\s;\s*+(?=[^;:\w]*+\w[^;:]*+$)", value, maxsplit=1)[0].strip()
    cause = "A comment cannot follow a value: XRT takes it as part of the value."
    slip = ("inline-comment", cause) if text != value else None
    text = unquoted(text)
    if text != (bare := re.sub("[\"'\\\\]", "", text)):
        slip = slip or ("quotes", "XRT strips only one pair of double quotes from a value.")
    text = re.sub(r"(?<=\w)\s*,\s*(?=[{A-Za-z])|(?<=[a-z])\s+(?=\{)", ";", bare)
    if text != bare:
        slip = slip or ("separator", "Entries are separated by `;`.")
    texts = re.sub(r"\s", "", text).split(";") if text else []
    if not all(texts):
        slip = slip or ("separator", "A stray `;` makes an empty entry.")
    texts = [*filter(None, texts)]
    raw = xrt_grammar.split_entries(value)
    if raw == texts:
        return texts, []
    code, cause = slip or ("separator", "XRT removes spaces from a value, but not tabs.")
    fix = f"Write `{key.name} = {';'.join(texts)}`."
    outcomes, tidy = ([_by_xrt(key, each) for each in form] for form in (raw, texts))
    if [*filter(None, outcomes)] == [*filter(None, tidy)]:
        return texts, [warning(code, place, cause, "XRT skips the stray text.", fix)]
    odd = next((outcome for outcome in outcomes if outcome and outcome not in tidy), None)
    return texts, [error(code, place, cause, effect_of(odd), fix)]


def _by_xrt(key: Key, text: str) -> _Outcome:
    try:
        if key == keys.LATENCY_KEY:
            return next(iter(xrt_grammar.parse_latencies([text])), None)
        scope, by_graph = keys.METRIC_KEYS[key]
        return xrt_grammar.parse_entry(text, scope, by_graph=by_graph)
    except XrtCrashError as crash:
        return str(crash)


def _verdict(parsed: grammar.Parsed, outcome: _Outcome, place: Place) -> Diagnostic | None:
    entry = parsed.entry
    if entry is None:
        ((code, cause),) = parsed.slips
        return Diagnostic(
            code, Severity.ERROR, place, cause, effect_of(outcome), parsed.advice, True
        )
    agreed = agree(entry, outcome)
    slips = parsed.slips or [*_other_slips(entry, place.text, agreed=agreed)][:1]
    if not slips:
        return None
    code, cause = slips[0][0], " ".join(cause for _, cause in slips)
    if agreed:
        return warning(code, place, cause, "XRT happens to read it as meant.", _fix(entry))
    effect, fix = effect_of(outcome), _fix(entry)
    return Diagnostic(code, Severity.ERROR, place, cause, effect, fix, parsed.unclear)


def _other_slips(entry: AnyEntry, text: str, *, agreed: bool) -> Iterator[tuple[str, str]]:
    """Why XRT misreads an entry whose meaning is plain, the likeliest reason first."""
    if isinstance(entry, Entry):
        if isinstance(entry.target, Tiles) and not text.startswith("{"):
            xsdb = "" if "," in text else " COLUMN:ROW is XSDB's spelling."
            yield "tile-spelling", f"In an ini file a tile is written {{COLUMN,ROW}}.{xsdb}"
        if not agreed:
            yield from _limits_of_xrt(entry)
    if not agreed:
        yield "bad-selector", "XRT does not know this form of selector."


def _limits_of_xrt(entry: Entry) -> Iterator[tuple[str, str]]:
    found = find_metric_set(*entry.scope, entry.set_name or "")
    if found and not found.in_xrt:
        meaning = f"{entry.set_name} stands for the activity of DMA channels, two in and two out"
        yield "set-not-in-xrt", f"{meaning}, but XRT has no such set for a memory tile."
    if entry.set_name == OFF and entry.scope.module is Module.INTERFACE:
        yield "interface-off", "XRT cannot switch an interface tile off."
    if entry.byte_count is not None and not entry.by_graph:
        yield "needs-graph-form", f"XRT takes {BYTE_COUNT} only in the graph-based key."
    if entry.byte_count is not None:
        yield "bad-byte-count", "XRT scales a byte count only by one upper-case K, M or G."
    if entry.channels and entry.scope.kind is Kind.PROFILE and isinstance(entry.target, Tiles):
        yield "channel-dropped", "XRT takes no channel after a profiled tile or range."
    if len(entry.channels) == 2 and entry.scope.module is Module.INTERFACE:
        yield "bad-channel", "XRT takes only one id after a profiled column."


def agree(meant: AnyEntry, outcome: _Outcome) -> bool:
    if isinstance(meant, LatencyEntry) or not isinstance(outcome, Entry):
        return replace(meant, place=Place()) == outcome
    if (meant.target, meant.byte_count) != (outcome.target, outcome.byte_count):
        return False
    interface = meant.scope.module is Module.INTERFACE
    if meant.set_name == OFF:
        return outcome.set_name in ("", OFF) and not interface
    found = set_in_xrt(outcome.scope, outcome.set_name or "")
    if found is None or found is not find_metric_set(*meant.scope, meant.set_name or ""):
        return False
    if interface:
        return meant.channels[:1] == outcome.channels[:1]
    recipes = [
        found.recipe(Generation.AIE_ML, channels=each.channels or DEFAULT_CHANNELS)
        for each in (meant, outcome)
    ]
    return recipes[0] == recipes[1]


def effect_of(outcome: _Outcome) -> str:
    if outcome is None:
        return "XRT skips the entry."
    if isinstance(outcome, str):
        return f"XRT {outcome}."
    if isinstance(outcome, LatencyEntry):
        return f"XRT reads it as `{outcome}`."
    scope, name = outcome.scope, outcome.set_name
    if name is None:
        return "XRT finds no set in it, and skips the entry or crashes."
    if scope.module is Module.INTERFACE and not directions(name) and "uc_" not in name:
        return "XRT selects no port with it, and says nothing."
    if name not in ("", OFF) and not set_in_xrt(scope, name):
        both = scope.kind is Kind.PROFILE and scope.module in (Module.CORE, Module.MEMORY)
        where = ", on both the core and the memory module" if both else ""
        return f"XRT runs {fallback_name(scope)} instead{where}."
    if name == BYTE_COUNT:
        return f"XRT times {counted(outcome.byte_count or 0, 'byte')}."
    return f"XRT reads it as `{outcome}`."


def _fix(entry: AnyEntry) -> str:
    if isinstance(entry, LatencyEntry):
        return f"Write `{keys.LATENCY_KEY.name} = {entry}`."
    single = replace(entry, channels=entry.channels[:1])
    for spelling in (entry, single) if entry.scope.kind is Kind.PROFILE else (entry,):
        if xrt_can_read(spelling):
            return f"Write `{spelling}`."
    graph_key = keys.metric_key(entry.scope, by_graph=True).name
    if entry.set_name == OFF:
        return "List only the columns that you want."
    if not set_in_xrt(entry.scope, entry.set_name or ""):
        return "Trace input_channels in one run and output_channels in another."
    if entry.by_graph:
        return "Give a multiple of 1024, with K."
    return f"Name the graph's {MEMBER_WORDS[entry.scope.module]} under {graph_key}."
