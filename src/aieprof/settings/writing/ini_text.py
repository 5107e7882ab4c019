"""Writes settings as an xrt.ini, over a user's own file if there is one.

Comments and the settings of other features stay where they are. What XRT would discard the file
for is mended: repeated sections are joined, and repeated keys and stray lines become comments.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from aieprof.settings import keys
from aieprof.settings.entries import OFF
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS, unquoted
from aieprof.settings.reading.intent import read_intent
from aieprof.settings.reading.key_checks import meant_section
from aieprof.settings.source import Assignment, IniFile, Settings
from aieprof.settings.writing.for_release import spelled_values

_CARRIER_NOTE = "`off:N` only chooses DMA channel N: XRT takes no channel after a tile's position."


def ini_text(settings: Settings, base: IniFile | None = None, notes: Sequence[str] = ()) -> str:
    """The settings replace all that `base` says of the features that they switch on.

    Each of `notes` becomes a comment at the end.
    """
    document = _Document(settings)
    if base:
        document.take_over(base)
    lines = [*document.lines()]
    if any(each.set_name == OFF and each.channels for each in settings.entries):
        notes = [_CARRIER_NOTE, *notes]
    notes = [note for note in notes if f"# {note}" not in lines]
    if notes:
        lines += ["", *(f"# {note}" for note in notes)]
    return "".join(line + (base.newline if base else "\n") for line in lines)


@dataclass(slots=True)
class _Section:
    heading: str | None
    lines: list[str] = field(default_factory=list)
    keys: dict[str, int] = field(default_factory=dict)
    """Where in `lines` each key is set."""

    def assign(self, name: str, line: str) -> None:
        if name in self.keys:
            self.lines[self.keys[name]] = f"# {self.lines[self.keys[name]]}"
        self.keys[name] = len(self.lines)
        self.lines.append(line)

    def extended(self, more: Iterable[str]) -> list[str]:
        """New keys go after the last key, since later comments may belong to the next heading."""
        end = max(self.keys.values(), default=-1) + 1
        return [*filter(None, [self.heading]), *self.lines[:end], *more, *self.lines[end:]]


class _Document:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._unplaced = spelled_values(settings)
        self._sections = {"": _Section(None)}

    def take_over(self, base: IniFile) -> None:
        homes = read_intent(base).homes
        # Sets that stay beside no switch would look as if the switch had been forgotten.
        for kind in filter(None, (home and keys.kind_of(home) for home in homes.values())):
            self._unplaced.setdefault(keys.SWITCHES[kind], "false")
        misspelt = {each.key.section for each, home in homes.items() if home}
        assignments = {each.place.line: each for each in base.assignments}
        name = ""
        for number, line in enumerate(base.lines, 1):
            if number in base.headings:
                written = base.headings[number]
                name = meant_section(written) if written in misspelt else written
                exact = name == written and "]" in line
                self._sections.setdefault(name, _Section(line if exact else f"[{name}]"))
            elif assignment := assignments.get(number):
                key = Key(name, assignment.key.name)
                home = homes.get(assignment, key)
                if (older := home and base.release.spelling_of_key(home)) not in (None, home):
                    key, home = Key(name, line.partition("=")[0].strip()), older
                self._assignment(self._sections[name], key, home, assignment, line, base)
            else:
                harmless = not line.strip(" \t") or line.lstrip(" \t")[0] in "#;"
                self._sections[name].lines.append(line if harmless else f"# {line}")

    def _assignment(
        self,
        section: _Section,
        key: Key,
        home: Key | None,
        assignment: Assignment,
        line: str,
        base: IniFile,
    ) -> None:
        """`key` is where the line now stands, and `home` the key that it was meant for."""
        value = self._new_value(key, home, assignment, base)
        if value is None:
            section.lines.append(f"# {line.strip()}")
            return
        name = (home or key).name
        intact = line.partition("=")[0].strip(" \t") == name and not assignment.continued_on
        if not (intact and value == assignment.value):
            indent = line[: len(line) - len(line.lstrip(" \t"))]
            section.lines += [f"{indent}# {each}" for each in _comment_in(assignment.value, value)]
            line = f"{indent}{name} = {value}"
        section.assign(name, line)

    def _new_value(
        self, key: Key, home: Key | None, assignment: Assignment, base: IniFile
    ) -> str | None:
        """None for a line that must go."""
        written = assignment.value
        if home is None or (not key.section and key.name in (*base.headings.values(), keys.DEBUG)):
            return None
        if home in self._unplaced and home.section == key.section:
            value = self._unplaced.pop(home)
            same = written.replace(" ", "") == value
            return (
                written
                if same or (home in OPTIONS and OPTIONS[home].by_xrt(written) == value)
                else value
            )
        if home in keys.SWITCHES.values():
            return "false" if home == key and home not in spelled_values(self._settings) else None
        if key == keys.JSON_FILE:
            unusable = any(each.code == "bad-json" or each.place.file for each in base.faults)
            return None if base.json or unusable else written
        if key == keys.RUNTIME_CONFIG:
            return _without_trace(written)
        kind = keys.kind_of(home)
        return None if kind and self._settings.is_on(kind) else written if home == key else None

    def lines(self) -> Iterator[str]:
        added = [key.section for key in self._unplaced if key.section not in self._sections]
        last = ""
        for name in dict.fromkeys((*self._sections, *added)):
            more = [f"{k.name} = {v}" for k, v in self._unplaced.items() if k.section == name]
            if name in added and last.strip():
                yield ""
            for last in self._sections.get(name, _Section(f"[{name}]")).extended(more):
                yield last


def _comment_in(written: str, value: str) -> list[str]:
    """What the user wrote after the value, which XRT would take as part of it."""
    found = re.search(r"(?:#|//)(.+)|;([^;:]++)$", written)
    comment = (found[1] or found[2]).strip() if found and written != value else ""
    return [comment] if comment else []


def _without_trace(runtime_config: str) -> str | None:
    """Its `event_trace` object would outrank the trace section."""
    try:
        members = dict(json.loads(unquoted(runtime_config)).items())
    except (ValueError, RecursionError, AttributeError):
        return None
    if members.pop("event_trace", None) is None:
        return runtime_config
    return json.dumps(members) if members else None
