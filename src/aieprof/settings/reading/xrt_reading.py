"""What today's XRT takes from an xrt.ini. Every name must be exact."""

from collections.abc import Iterator
from dataclasses import replace

from aieprof.arch.metric_sets import Kind
from aieprof.settings import keys
from aieprof.settings.diagnostics import Place
from aieprof.settings.entries import PROFILED_PORTS, AnyEntry, Reading, Scope
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS
from aieprof.settings.reading import xrt_grammar
from aieprof.settings.reading.xrt_grammar import XrtCrashError
from aieprof.settings.source import Assignment, IniFile, Settings


def read_as_xrt(ini: IniFile) -> Settings:
    if ini.discarded:
        return Settings(Reading.XRT)
    given = {each.key: each for each in effective_assignments(ini)}
    options = {key: OPTIONS[key].xrt_value(given[key].value) for key in given if key in OPTIONS}
    entries: list[AnyEntry] = []
    crashes: dict[Scope, str] = {}
    for kind in Kind:
        if options.get(keys.SWITCHES[kind]) != "true":
            continue
        json = ini.json.get(kind)
        if json and json.xrt_entries:
            entries += json.xrt_entries
            if kind is Kind.PROFILE:
                options |= {keys.INTERVAL: OPTIONS[keys.INTERVAL].default, **json.options}
            continue
        for key in keys.SELECTOR_KEYS:
            if key in given and keys.kind_of(key) is kind:
                try:
                    entries += parse_value(key, given[key].value, given[key].place)
                except XrtCrashError as crash:
                    scope = keys.METRIC_KEYS[key][0] if key in keys.METRIC_KEYS else PROFILED_PORTS
                    crashes.setdefault(scope, str(crash))
    settings = Settings(Reading.XRT, options=options, crashes=crashes, release=ini.release)
    return settings.with_entries(entries)


def effective_assignments(ini: IniFile) -> list[Assignment]:
    """The file's assignments, with `profiling_runtime_config` in place of the trace section."""
    if ini.runtime_trace is None:
        return list(ini.assignments)
    kept = (each for each in ini.assignments if keys.kind_of(each.key) is not Kind.TRACE)
    return [*kept, *ini.runtime_trace]


def parse_value(key: Key, value: str, place: Place) -> Iterator[AnyEntry]:
    """Raises `XrtCrashError` where XRT's parser would fail."""
    texts = xrt_grammar.split_entries(value)
    if key == keys.LATENCY_KEY:
        yield from (replace(each, place=place) for each in xrt_grammar.parse_latencies(texts))
        return
    scope, by_graph = keys.METRIC_KEYS[key]
    for entry in (xrt_grammar.parse_entry(text, scope, by_graph=by_graph) for text in texts):
        if entry:
            yield replace(entry, place=place)
