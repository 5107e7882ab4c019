"""Reads xrt.ini line by line, noting each fault for which XRT would discard the whole file.

XRT uses Boost's `read_ini`. Python's configparser differs from it in just the cases that matter.
"""

import re
from dataclasses import replace
from pathlib import Path

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size, read_text
from aieprof.formats import xrt_json
from aieprof.settings import keys
from aieprof.settings.diagnostics import Diagnostic, Place, error
from aieprof.settings.keys import Key
from aieprof.settings.options import OPTIONS
from aieprof.settings.source import Assignment, IniFile

LIMIT_BYTES = MEGABYTE
MOST_LINES = 2_000
MOST_ENTRIES = 5_000
"""Naming each module of the largest array, for profile and for trace, takes under 1,500."""
_MARK = "\ufeff"
_JSON_START = re.compile(rf'[{_MARK}\s]*\{{\s*["}}]')
_BLANKS = " \t\r\n\v\f"
_KNOWN_NAMES = {key.name for key in (*OPTIONS, *keys.SELECTOR_KEYS)} | {*keys.RETIRED_KEYS}


def read_ini(path: Path) -> IniFile:
    """An xrt.ini with any JSON settings that it names, or such JSON settings alone."""
    check_size(path, LIMIT_BYTES)
    # XRT sees a byte-order mark and line ends, and takes a path's bytes as they are, so all of
    # these must survive reading.
    text = path.read_bytes().decode("utf-8", errors="surrogateescape")
    if "\0" in text:
        raise InputError(
            path,
            "it is not plain text, or was saved as UTF-16, and XRT reads neither",
            "Save the settings as UTF-8 or ASCII.",
        )
    if _JSON_START.match(text):
        return xrt_json.read_alone(path)
    if max(text.count("\n"), text.count("\r")) > MOST_LINES or text.count(":") > 2 * MOST_ENTRIES:
        cause = f"it has over {MOST_LINES:,} lines, or over {MOST_ENTRIES:,} entries"
        raise InputError(path, cause, "Check that this is the xrt.ini you meant.")
    return xrt_json.with_json(parse_ini(text, str(path)), path.parent)


def is_json(path: Path) -> bool:
    """Whether the file holds XRT's JSON settings, and not an xrt.ini."""
    return bool(_JSON_START.match(read_text(path, LIMIT_BYTES)))


def ini_bytes(text: str) -> bytes:
    """The text for a file, with any bytes that were not UTF-8 as `read_ini` found them."""
    return text.encode("utf-8", errors="surrogateescape")


def with_line_ends_of(original: bytes, fixed: bytes) -> bytes:
    """`fixed`, in which each line that `original` also has ends as it does there."""
    ends: dict[bytes, list[bytes]] = {}
    for line in reversed(re.findall(rb"[^\n]*\n|[^\n]+", original)):
        ends.setdefault(line.rstrip(b"\r\n"), []).append(line)
    lines = fixed.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if same := ends.get(line.rstrip(b"\r\n")):
            found = same.pop()
            if found.endswith(b"\n") or index == len(lines) - 1:
                lines[index] = found
    return b"".join(lines)


def parse_ini(text: str, name: str = "xrt.ini") -> IniFile:
    parser = _Parser()
    lines = re.split(
        r"(?<!\r)\r*\n|\r", text.removeprefix(_MARK).removesuffix("\n").removesuffix("\r")
    )
    if text.startswith(_MARK):
        cause = "The file starts with a byte-order mark."
        parser.fault("byte-order-mark", Place(1), cause, "Save it as UTF-8 without the mark.")
    if re.search("\r[^\r\n]", text):
        cause = "Some lines end with a carriage return alone."
        parser.fault("line-ends", Place(1), cause, "Save it with LF or CRLF line ends.")
    for number, line in enumerate(lines, 1):
        parser.read(Place(number, line.strip(_BLANKS)))
    return IniFile(
        name,
        tuple(lines),
        "\r\n" if "\r\n" in text else "\n",
        parser.headings,
        tuple(parser.assignments),
        tuple(parser.faults),
        discarded=bool(parser.faults),
    )


class _Parser:
    def __init__(self) -> None:
        self.headings: dict[int, str] = {}
        self.assignments: list[Assignment] = []
        self.faults: list[Diagnostic] = []
        self._section = ""
        self._used_sections: set[str] = set()
        self._lines_of_keys: dict[str, int | None] = {}

    def fault(self, code: str, place: Place, cause: str, fix: str) -> None:
        self.faults.append(error(code, place, cause, "XRT discards the whole file.", fix))

    def read(self, place: Place) -> None:
        text = place.text
        if not text or text[0] in "#;":
            return
        if text[0] == "[":
            self._heading(place)
            return
        name, equals, value = text.partition("=")
        if equals and name:
            self._assign(name.strip(_BLANKS), value.strip(_BLANKS), place)
        else:
            self._stray(place)

    def _heading(self, place: Place) -> None:
        name, bracket, _ = place.text[1:].partition("]")
        self._section = self.headings[place.line or 0] = name.strip(_BLANKS)
        self._lines_of_keys = {}
        if not bracket:
            self.fault("bad-line", place, "The heading has no closing bracket.", "Add the `]`.")
        elif self._section in self._used_sections:  # Boost forgets a section that has no keys
            cause = f"[{self._section}] appears a second time."
            self.fault("duplicate-section", place, cause, "Put its keys under one heading.")

    def _assign(self, name: str, value: str, place: Place) -> None:
        if name in self._lines_of_keys:
            cause = f"{name} is already set on line {self._lines_of_keys[name]}."
            joins = name.endswith("metrics")
            fix = "Join the entries on one line with `;`." if joins else "Keep one of the two."
            self.fault("duplicate-key", place, cause, fix)
        self._lines_of_keys.setdefault(name, place.line)
        self._used_sections.add(self._section or name)  # above all headings, a key is a section
        self.assignments.append(Assignment(Key(self._section, name), value, place))

    def _stray(self, place: Place) -> None:
        cause = "The line is not a heading, a comment or `key = value`."
        words = re.fullmatch(r"(\w+)[:\s]+(.+)", place.text)
        last = self.assignments[-1] if self.assignments else None
        if words and words[1] in _KNOWN_NAMES:
            self.fault("bad-line", place, cause, f"Write `{words[1]} = {words[2]}`.")
            self._assign(words[1], words[2], place)
        elif last and self._continues(last, place):
            fix = f"A value cannot continue on another line: move it to line {last.place.line}."
            self.fault("bad-line", place, cause, fix)
            value = last.value.rstrip("\\; \t") + ";" + place.text
            lines = (*last.continued_on, place.line or 0)
            self.assignments[-1] = replace(last, value=value.lstrip(";"), continued_on=lines)
        else:
            self.fault("bad-line", place, cause, "Start it with `#`, or delete it.")

    @staticmethod
    def _continues(last: Assignment, place: Place) -> bool:
        previous = last.continued_on[-1] if last.continued_on else last.place.line
        selects = last.key.name.endswith(("metrics", "latency"))
        return selects and ":" in place.text and previous == (place.line or 0) - 1
