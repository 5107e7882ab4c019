"""Line tables and inlined calls from an ELF's DWARF."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import Any

from aieprof.errors import InputError
from aieprof.formats.kernels.elf_image import elf_bytes, reading_elf
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis.demangle import function_name
from aieprof.notices import Notice
from aieprof.program.lines import DebugInfo, DebugReader, InlinedCall, SourceLine

_ADDRESS_LIMIT = 1 << 18
_SCOPES = ("DW_TAG_subprogram", "DW_TAG_lexical_block", "DW_TAG_namespace")
_UNKNOWN_FILE = ""
_DROPPED = 0
"""Where lld leaves the functions that it dropped. Only start-up code really lies there."""


def debug_reader(file: InputFile, notices: list[Notice]) -> DebugReader:
    """A function that reads the file's DWARF once. Damage gives a notice, and no lines."""

    @cache
    def read() -> DebugInfo | None:
        try:
            return read_debug(file)
        except (InputError, OSError) as error:
            message = f"Source lines are missing, since the debug information is unusable. {error}"
            notices.append(Notice.warning("debug-info-unreadable", message))
            return None

    return read


def read_debug(file: InputFile) -> DebugInfo | None:
    from elftools.elf.elffile import ELFFile

    content = elf_bytes(file)
    rows: dict[int, dict[SourceLine, None]] = {}
    inlined: list[InlinedCall] = []
    with reading_elf(file.path):
        elf = ELFFile(BytesIO(content))
        if not elf.has_dwarf_info(strict=True):
            return None
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        for compiled in dwarf.iter_CUs():
            unit = _Unit(dwarf, compiled)
            for address, line in unit.rows:
                rows.setdefault(address, {})[line] = None
            if any(line.is_users or line.is_generated for _, line in unit.rows):
                inlined += unit.inlined_calls()
    if not rows:
        return None
    return DebugInfo({address: tuple(lines) for address, lines in rows.items()}, tuple(inlined))


class _Unit:
    """One compilation unit. pyelftools' classes are untyped."""

    def __init__(self, dwarf: Any, unit: Any) -> None:
        self.dwarf = dwarf
        self.top = unit.get_top_DIE()
        self.version: int = unit["version"]
        table = dwarf.line_program_for_CU(unit)
        self.files = self._files(table) if table else {}
        self.rows = list(self._rows(table)) if table else []

    def inlined_calls(self) -> list[InlinedCall]:
        calls = list(self._calls(self.top, ()))
        if all(call.call_sites[-1].path for call in calls):
            return calls
        # Up to Vitis 2022.2, call files in a kernel's own unit index some other table. Only the
        # outermost call is sure to be in the unit's own file.
        own = self._path(_text(_value(self.top, "DW_AT_name")))
        return [
            replace(call, call_sites=(SourceLine(own, call.call_sites[0].number),))
            for call in calls
        ]

    def _path(self, *parts: str) -> str:
        folder = _text(_value(self.top, "DW_AT_comp_dir"))
        return posixpath.normpath(posixpath.join(folder, *parts))

    def _files(self, table: Any) -> dict[int, str]:
        first = 0 if table["version"] >= 5 else 1
        folders = dict(enumerate(map(_text, table["include_directory"]), first))
        return {
            number: self._path(folders.get(entry.dir_index, ""), _text(entry.name))
            for number, entry in enumerate(table["file_entry"], first)
        }

    def _rows(self, table: Any) -> Iterator[tuple[int, SourceLine]]:
        start = None
        for state in filter(None, (entry.state for entry in table.get_entries())):
            start = state.address if start is None else start
            if start != _DROPPED and state.line and not state.end_sequence:
                path = self.files.get(state.file, _UNKNOWN_FILE)
                yield state.address, SourceLine(path, state.line)
            start = None if state.end_sequence else start

    def _calls(self, parent: Any, sites: tuple[SourceLine, ...]) -> Iterator[InlinedCall]:
        for entry in parent.iter_children():
            if entry.tag == "DW_TAG_inlined_subroutine":
                path = self.files.get(_value(entry, "DW_AT_call_file"), _UNKNOWN_FILE)
                inner = (*sites, SourceLine(path, _value(entry, "DW_AT_call_line") or 0))
                if ranges := tuple(each for each in self._ranges(entry) if each):
                    yield InlinedCall(_name(entry), ranges, inner)
                yield from self._calls(entry, inner)
            elif entry.tag in _SCOPES and _value(entry, "DW_AT_low_pc") != _DROPPED:
                yield from self._calls(entry, sites)

    def _ranges(self, entry: Any) -> Iterator[range]:
        low, high = _value(entry, "DW_AT_low_pc"), _value(entry, "DW_AT_high_pc")
        if low is not None and high is not None:
            absolute = entry.attributes["DW_AT_high_pc"].form.startswith("DW_FORM_addr")
            yield _addresses(low, high if absolute else low + high)
        elif (offset := _value(entry, "DW_AT_ranges")) is not None:
            base = _value(self.top, "DW_AT_low_pc") or 0
            for part in self.dwarf.range_lists().get_range_list_at_offset(offset, entry.cu):
                if hasattr(part, "base_address"):
                    base = part.base_address
                else:
                    start = 0 if part.is_absolute else base
                    yield _addresses(start + part.begin_offset, start + part.end_offset)


def _addresses(low: int, high: int) -> range:
    return range(low, high) if high <= _ADDRESS_LIMIT else range(0)


def _name(call: Any) -> str:
    origin = call.get_DIE_from_attribute("DW_AT_abstract_origin")
    if "DW_AT_specification" in origin.attributes and "DW_AT_linkage_name" not in origin.attributes:
        origin = origin.get_DIE_from_attribute("DW_AT_specification")
    return function_name(
        _text(_value(origin, "DW_AT_linkage_name") or _value(origin, "DW_AT_name"))
    )


def _value(entry: Any, name: str) -> Any:
    return entry.attributes[name].value if name in entry.attributes else None


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace").replace("\\", "/")
