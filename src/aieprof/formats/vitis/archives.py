"""The compiler's files as they are packed into `libadf.a` and into an xclbin."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_size
from aieprof.formats.reading import InputFile

# The archive holds every core's ELF and listing: about half a megabyte a core.
LIBADF_LIMIT_BYTES = 1000 * MEGABYTE
XCLBIN_LIMIT_BYTES = 2000 * MEGABYTE
_REMEDY = "Copy it again, or give the compiler's Work folder."

_AR_MAGIC = b"!<arch>\n"
_AR_HEADER = struct.Struct("16s32x10s2x")
_LIBADF_OBJECTS = (b"hw.o/", b"sw.o/", b"cfg.o/")
_SECTION_PREFIX = ".aie."

# Xilinx/XRT, xrt/detail/xclbin.h: `axlf`, `axlf_section_header` and `axlf_section_kind`.
_XCLBIN_MAGIC = b"xclbin2\0"
_XCLBIN_HEADER = struct.Struct("<448xI4x")
_XCLBIN_SECTION = struct.Struct("<I20xQQ")
_XCLBIN_METADATA = {25: "AIE_METADATA", 35: "AIE_TRACE_METADATA"}


def is_libadf(file: InputFile) -> bool:
    """Whether it is the compiler's archive, which may have any name."""
    first_member = file.head[len(_AR_MAGIC) :]
    packed = first_member.startswith(_LIBADF_OBJECTS) or file.path.name.startswith("libadf")
    return file.head.startswith(_AR_MAGIC) and packed


def is_xclbin(file: InputFile) -> bool:
    return file.head.startswith(_XCLBIN_MAGIC)


def is_archive(file: InputFile) -> bool:
    """Whether it holds a design, or is too damaged to tell."""
    if not is_xclbin(file):
        return is_libadf(file)
    try:
        return bool(members(file))
    except InputError:
        return True


def members(file: InputFile) -> list[InputFile]:
    """The files in a `libadf.a`, or the AI Engine's metadata in an xclbin, each under its path."""
    check_size(file.path, XCLBIN_LIMIT_BYTES if is_xclbin(file) else LIBADF_LIMIT_BYTES)
    parts = _xclbin_metadata(file.path) if is_xclbin(file) else _libadf_sections(file.path)
    return [InputFile.holding(file.path / name, content) for name, content in parts]


def _libadf_sections(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each file is a section of one of the archive's three ELF objects."""
    from elftools.common.exceptions import ELFError
    from elftools.construct import ConstructError
    from elftools.elf.elffile import ELFFile

    for content in _ar_members(path):
        if not content.startswith(b"\x7fELF"):
            continue
        try:
            sections = list(ELFFile(io.BytesIO(content)).iter_sections("SHT_PROGBITS"))
        except (ELFError, ConstructError, ValueError, OverflowError) as error:
            raise InputError(path, f"an object in it is damaged ({error})", _REMEDY) from None
        for section in sections:
            if section.name.startswith(_SECTION_PREFIX):
                start = section["sh_offset"]
                yield section.name.lstrip("."), content[start : start + section["sh_size"]]


def _ar_members(path: Path) -> Iterator[bytes]:
    file_bytes = path.stat().st_size
    with path.open("rb") as stream:
        stream.seek(len(_AR_MAGIC))
        while len(header := stream.read(_AR_HEADER.size)) == _AR_HEADER.size:
            _, digits = _AR_HEADER.unpack(header)
            if not digits.strip().isdigit() or stream.tell() + int(digits) > file_bytes:
                raise InputError(path, "the archive is damaged or cut short", _REMEDY)
            yield stream.read(int(digits))
            stream.seek(stream.tell() % 2, io.SEEK_CUR)


def _xclbin_metadata(path: Path) -> Iterator[tuple[str, bytes]]:
    """Reads only those sections, since the rest is a bitstream of many megabytes."""
    file_bytes = path.stat().st_size
    with path.open("rb") as stream:

        def read(start: int, size: int) -> bytes:
            if start + size > file_bytes:
                raise InputError(path, "the xclbin is damaged or cut short", _REMEDY)
            stream.seek(start)
            return stream.read(size)

        (count,) = _XCLBIN_HEADER.unpack(read(0, _XCLBIN_HEADER.size))
        table = read(_XCLBIN_HEADER.size, count * _XCLBIN_SECTION.size)
        places = {kind: (start, size) for kind, start, size in _XCLBIN_SECTION.iter_unpack(table)}
        for kind, name in _XCLBIN_METADATA.items():
            if kind in places:
                yield name, read(*places[kind]).rstrip(b"\0")
