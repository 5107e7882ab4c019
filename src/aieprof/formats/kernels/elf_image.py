"""The sections and symbols of a core's ELF file."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from aieprof.errors import InputError
from aieprof.files import check_size
from aieprof.formats.kernels.limits import ELF_BYTES
from aieprof.formats.reading import InputFile

REMEDY = "Build the design again, or copy the file again."

_SYMBOL = struct.Struct("<IIIBBH")
_EXECUTABLE_SECTION = 4
_EXECUTABLE_SEGMENT = 1


class ElfSymbol(NamedTuple):
    name: str
    address: int
    size: int
    type: int
    section: int

    @property
    def is_data(self) -> bool:
        return self.type == 1

    @property
    def is_function(self) -> bool:
        return self.type == 2


@dataclass(frozen=True, slots=True)
class ElfImage:
    flags: int
    linked: bool
    symbols: list[ElfSymbol]
    code: dict[int, tuple[int, bytes]]
    """The address and content of each executable section, by its number."""
    code_bytes: int
    has_lines: bool


def elf_bytes(file: InputFile) -> bytes:
    if file.content is not None:
        return file.content
    check_size(file.path, ELF_BYTES)
    return file.path.read_bytes()


@contextmanager
def reading_elf(path: Path) -> Iterator[None]:
    """Turns what pyelftools raises on a damaged file into an `InputError`."""
    try:
        yield
    # It trusts the offsets and forms that it reads, so damage surfaces as any kind of error.
    except Exception as error:
        cause = f"it is a damaged ELF file ({str(error)[:100] or type(error).__name__})"
        raise InputError(path, cause, REMEDY) from None


def read_image(file: InputFile) -> ElfImage:
    from elftools.elf.elffile import ELFFile

    content = elf_bytes(file)
    with reading_elf(file.path):
        elf = ELFFile(BytesIO(content))
        sections = list(elf.iter_sections())
        data = [
            content[each["sh_offset"] : each["sh_offset"] + each["sh_size"]] for each in sections
        ]
        symbols = [
            symbol
            for table, section in zip(data, sections, strict=True)
            if section["sh_type"] == "SHT_SYMTAB"
            for symbol in _symbols(table, data[section["sh_link"]])
        ]
        code = {
            number: (section["sh_addr"], data[number])
            for number, section in enumerate(sections)
            if section["sh_flags"] & _EXECUTABLE_SECTION
        }
        code_bytes = sum(
            segment["p_filesz"]
            for segment in elf.iter_segments("PT_LOAD")
            if segment["p_flags"] & _EXECUTABLE_SEGMENT
        )
        has_lines = any(section.name == ".debug_line" for section in sections)
        linked = elf["e_type"] != "ET_REL"
        return ElfImage(elf["e_flags"], linked, symbols, code, code_bytes, has_lines)


def _symbols(table: bytes, names: bytes) -> Iterator[ElfSymbol]:
    # pyelftools takes a hundred times longer over each symbol.
    entries = _SYMBOL.iter_unpack(table[: len(table) - len(table) % _SYMBOL.size])
    for start, address, size, info, _, section in entries:
        name = names[start : max(names.find(b"\0", start), start)].decode(errors="replace")
        yield ElfSymbol(name, address, size, info & 0xF, section)
