"""Puts a file for an older XRT into today's words, so that one set of checks serves all."""

import re
from dataclasses import replace

from aieprof.arch.metric_sets import find_metric_set, successor_of
from aieprof.notices import Severity
from aieprof.settings import keys
from aieprof.settings.diagnostics import Diagnostic, Place
from aieprof.settings.entries import ALL, Scope
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS, unquoted
from aieprof.settings.releases import (
    NEWEST,
    WITHOUT_OLD_KEYS,
    Release,
    first_with_key,
    first_with_set,
)
from aieprof.settings.source import Assignment, IniFile

_KNOWN = {*OPTIONS, *keys.SELECTOR_KEYS, keys.JSON_FILE, keys.RUNTIME_CONFIG}


def read_for_release(ini: IniFile, release: Release) -> IniFile:
    """The file as that release reads it. What it lacks is left out, and added to the faults."""
    if release.name == NEWEST.name:
        return replace(ini, release=release)
    translator = _Translator(release)
    assignments = tuple(filter(None, map(translator.assignment, ini.assignments)))
    faults = (*ini.faults, *translator.faults)
    if ini.json and not any(each.key == keys.JSON_FILE for each in ini.assignments):
        return replace(ini, faults=(*faults, translator.lacks_json()), release=release)
    return replace(
        ini, assignments=assignments, faults=faults, json={}, runtime_trace=None, release=release
    )


class _Translator:
    def __init__(self, release: Release) -> None:
        self._release = release
        self.faults: list[Diagnostic] = []

    def assignment(self, written: Assignment) -> Assignment | None:
        """The line in today's words, or None if it has no meaning that can be checked."""
        key, value = written.key, written.value
        retired = key.section == keys.DEBUG and key.name in keys.RETIRED_KEYS
        if retired and self._release.name < WITHOUT_OLD_KEYS:
            successor = keys.RETIRED_KEYS[key.name]
            if successor is None or key.name not in self._release.old_keys:
                return None
            key = successor
            if key in keys.METRIC_KEYS and value and not value.startswith((ALL, "{", '"')):
                value = f"{ALL}:{value}"
        elif key in _KNOWN and not (self._release.has_key(key) or self._note_newer_key(written)):
            return None
        if key in keys.METRIC_KEYS:
            value = self._entries(keys.METRIC_KEYS[key][0], value, written.place)
        return replace(written, key=key, value=value)

    def lacks_json(self) -> Diagnostic:
        cause = f"JSON settings came with XRT {first_with_key(keys.JSON_FILE)}"
        return self._fault("newer-key", Place(), cause, "It reads none.", "Use an xrt.ini.")

    def _note_newer_key(self, written: Assignment) -> bool:
        """Adds the fault, and tells whether a retired key can say the same."""
        key = written.key
        other = self._release.spelling_of_key(key) or self._tile_based(key)
        cause = f"{key.name} came with XRT {first_with_key(key)}"
        fix = f"Use {other.name} in [{other.section}]." if other else "Delete it, or upgrade XRT."
        fault = self._fault("newer-key", written.place, cause, "It ignores the line.", fix)
        selects = key in keys.SELECTOR_KEYS
        # A retired key takes one set for all tiles.
        fits = not selects or re.fullmatch(rf"{ALL}:\w+", written.value) is not None
        respelt = fits and self._release.spelling_of_key(key) is not None
        self.faults.append(replace(fault, unclear=selects and not respelt))
        return respelt

    def _tile_based(self, key: Key) -> Key | None:
        if key not in keys.METRIC_KEYS:
            return None
        scope, _ = keys.METRIC_KEYS[key]
        return self._release.spelling_of_key(keys.metric_key(scope, by_graph=False))

    def _entries(self, scope: Scope, value: str, place: Place) -> str:
        entries = unquoted(value).split(";")
        today = [self._entry(scope, text, replace(place, text=text.strip())) for text in entries]
        return value if today == entries else ";".join(filter(None, today))

    def _entry(self, scope: Scope, text: str, place: Place) -> str | None:
        """The entry with its set under today's name. None if the release lacks the set."""
        fields = text.split(":")
        # A kernel may be named like a set, and only numbers follow the set.
        at = max((n for n, field in enumerate(fields) if field.strip()[:1].isalpha()), default=0)
        name = fields[at].strip()
        if self._release.has_set(scope, name):
            renamed = successor_of(*scope, name)
            return ":".join([*fields[:at], renamed.name, *fields[at + 1 :]]) if renamed else text
        found = find_metric_set(*scope, name)
        if not (found and found.in_xrt):
            return text
        older = self._release.spelling_of_set(scope, name)
        cause = f"The set {name} came with XRT {first_with_set(scope, name)}"
        fix = f"Write `{older}`." if older else "Choose another set, or upgrade XRT."
        fault = self._fault("newer-set", place, cause, "It runs its default set or none.", fix)
        self.faults.append(replace(fault, unclear=older is None))
        return text if older else None

    def _fault(self, code: str, place: Place, cause: str, effect: str, fix: str) -> Diagnostic:
        """An error, unless the release is only that of the design's compiler."""
        severity = Severity.ERROR if self._release.certain else Severity.WARNING
        cause = f"{cause}, and this is {self._release.name}."
        return Diagnostic(code, severity, place, cause, effect, fix)
