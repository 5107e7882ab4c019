"""Settings as a file holds them, and `Settings`, which is one reading of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from aieprof.arch.metric_sets import Kind
from aieprof.settings import keys
from aieprof.settings.diagnostics import Diagnostic, Place
from aieprof.settings.entries import AnyEntry, Entry, LatencyEntry, Reading, Scope
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS
from aieprof.settings.recorders import RECORDERS, XrtRecorder
from aieprof.settings.releases import NEWEST, Release


@dataclass(frozen=True, slots=True)
class Assignment:
    """A `key = value` line."""

    key: Key
    """As written. The section is empty above the first heading."""
    value: str
    place: Place
    continued_on: tuple[int, ...] = ()
    """Further lines that were meant as part of the value."""


@dataclass(frozen=True, slots=True)
class JsonFeature:
    """Profiling or trace in XRT's JSON settings, which replace the ini's sets for that feature."""

    entries: tuple[Entry, ...]
    xrt_entries: tuple[Entry, ...]
    """Empty where XRT accepts none, and so falls back to the ini."""
    options: Mapping[Key, str]


@dataclass(frozen=True, slots=True)
class IniFile:
    name: str
    lines: tuple[str, ...]
    newline: str
    headings: Mapping[int, str]
    """Section names by line number."""
    assignments: tuple[Assignment, ...]
    faults: tuple[Diagnostic, ...]
    """What is wrong with the file's form, or with the JSON that it names."""
    discarded: bool
    """A fault makes XRT throw the whole file away."""
    json: Mapping[Kind, JsonFeature] = field(default_factory=dict)
    runtime_trace: tuple[Assignment, ...] | None = None
    """The `event_trace` object of `profiling_runtime_config`. It replaces the trace section."""
    release: Release = NEWEST


@dataclass(frozen=True, slots=True)
class Settings:
    """Parsed, and not yet applied to a design. It holds entries only for features that are on."""

    reading: Reading
    entries: tuple[Entry, ...] = ()
    latencies: tuple[LatencyEntry, ...] = ()
    options: Mapping[Key, str] = field(default_factory=dict)
    graphs: tuple[str, ...] = ()
    """XSDB's `-graphs`: the graphs that `all` stands for. Empty means every graph."""
    crashes: Mapping[Scope, str] = field(default_factory=dict)
    """How XRT's parser fails on the text of a pair of keys, where it does."""
    release: Release = NEWEST
    """The XRT that they are for. Sets go by today's names here, whatever it calls them."""

    def option(self, key: Key) -> str:
        return self.options.get(key, OPTIONS[key].default)

    def is_on(self, kind: Kind) -> bool:
        return self.option(keys.SWITCHES[kind]) == "true"

    @property
    def recorders(self) -> list[XrtRecorder]:
        """Those of the host, the PL and hangs that are on."""
        return [each for each in RECORDERS if self.option(each.key) != OPTIONS[each.key].default]

    @property
    def all_entries(self) -> tuple[AnyEntry, ...]:
        return (*self.entries, *self.latencies)

    def with_entries(self, entries: Iterable[AnyEntry]) -> "Settings":
        given = list(entries)
        return replace(
            self,
            entries=tuple(each for each in given if isinstance(each, Entry)),
            latencies=tuple(each for each in given if isinstance(each, LatencyEntry)),
        )

    def has_sets(self, kind: Kind) -> bool:
        by_option = kind is Kind.PROFILE and bool(self.option(keys.MICROCONTROLLER_KEY))
        return by_option or any(each.scope.kind is kind for each in self.all_entries)

    def selector_values(self) -> dict[Key, str]:
        """The entries as text, under the keys that take them."""
        texts: dict[Key, list[str]] = {key: [] for key in keys.SELECTOR_KEYS}
        for entry in self.all_entries:
            texts[keys.key_of(entry)].append(str(entry))
        return {key: ";".join(each) for key, each in texts.items() if each}
