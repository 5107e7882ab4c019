"""Reads the functions of each core from its linker map or its ELF file."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.geometry import DEVICES, Geometry
from aieprof.design.symbols import Program, Symbol
from aieprof.errors import InputError
from aieprof.files import MEGABYTE
from aieprof.formats.kernels.elf_image import read_image
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis.demangle import function_name
from aieprof.formats.vitis.kinds import CORE_FILE_NAME, has_symbols, is_map
from aieprof.formats.vitis.metadata import REMEDY
from aieprof.notices import Notice

PROGRAM_MAP_HEADING = "Memory map for memory 'PM':"
PROGRAM_SUMMARY_HEADING = "Section summary for memory 'PM':"

LIMIT_BYTES = 100 * MEGABYTE

_MAP_RANGE = re.compile(r"\s*0x([0-9a-f]{1,8})\.\.0x([0-9a-f]{1,8}) ", re.IGNORECASE)
_MAP_TOTAL = re.compile(r"^ *(\d{1,9}) +Total *$", re.MULTILINE)
_NEXT_HEADING = re.compile(r"^\w", re.MULTILINE)


def read_programs(
    files: Iterable[InputFile], geometry: Geometry, notices: list[Notice]
) -> dict[Tile, Program]:
    """The program of each core that has a readable file among these."""
    from aieprof.formats.kernels.dwarf import debug_reader

    by_tile: dict[Tile, list[InputFile]] = {}
    for file in files:
        tile = _tile_of(file.path, geometry)
        if tile is not None and has_symbols(file):
            by_tile.setdefault(tile, []).append(file)
    programs = {}
    errors = []
    for tile, candidates in sorted(by_tile.items()):
        try:
            elf = next((file for file in candidates if not is_map(file)), None)
            read_debug = debug_reader(elf, notices) if elf else None
            programs[tile] = replace(_first_readable(candidates), read_debug=read_debug)
        except InputError as error:
            errors.append(error)
    if errors:
        message = (
            f"The symbols of {len(errors)} of {len(by_tile)} cores cannot be read, so their "
            f"functions go by address. {errors[0]}"
        )
        notices.append(Notice.warning("unreadable-symbols", message))
    return programs


def implied_geometry(files: Iterable[InputFile]) -> Geometry | None:
    """The array that Vitis's ELF files alone imply. Only on AIE is the first core's row certain."""
    from aieprof.formats.kernels.elf import generation_of

    for file in files:
        if has_symbols(file) and not is_map(file):
            with suppress(InputError):
                generation = generation_of(file.path, read_image(file))
                return DEVICES["vc1902"] if generation is Generation.AIE else None
    return None


def read_map(file: InputFile) -> Program:
    text = file.read_text(LIMIT_BYTES)
    symbols = []
    for line in _section(text, PROGRAM_MAP_HEADING).splitlines():
        place = _MAP_RANGE.match(line)
        owner, is_function, _ = line.partition(" (Function")
        if place and is_function:
            first, last = int(place[1], 16), int(place[2], 16)
            name = function_name(owner.partition("::")[2].strip())
            symbols.append(Symbol(first, last - first + 1, name))
    # The memory map's own `Used` counts padding, and so differs from the simulator's figure.
    total = _MAP_TOTAL.search(_section(text, PROGRAM_SUMMARY_HEADING))
    return _program(file.path, symbols, int(total[1]) if total else None)


def read_elf(file: InputFile) -> Program:
    image = read_image(file)
    symbols = [
        Symbol(symbol.address, symbol.size, function_name(symbol.name))
        for symbol in image.symbols
        if symbol.is_function
    ]
    return _program(file.path, symbols, image.code_bytes or None)


def _tile_of(path: Path, geometry: Geometry) -> Tile | None:
    name = CORE_FILE_NAME.fullmatch(path.name)
    if name is None:
        return None
    absolute = (name[1] or "").lower().endswith("core_")
    return Tile(int(name[2]), int(name[3]) + (0 if absolute else geometry.first_row(Module.CORE)))


def _first_readable(files: Sequence[InputFile]) -> Program:
    *preferred, last = sorted(files, key=lambda file: not is_map(file))  # Maps read faster.
    for file in preferred:
        try:
            return _read(file)
        except InputError:
            continue
    return _read(last)


def _read(file: InputFile) -> Program:
    return read_map(file) if is_map(file) else read_elf(file)


def _section(text: str, heading: str) -> str:
    rest = text.partition(heading)[2]
    following = _NEXT_HEADING.search(rest)
    return rest[: following.start()] if following else rest


def _program(path: Path, symbols: Iterable[Symbol], size_bytes: int | None) -> Program:
    functions = sorted({symbol for symbol in symbols if symbol.size > 0 and symbol.name})
    if not functions:
        raise InputError(path, "it lists no function", REMEDY)
    return Program(tuple(functions), size_bytes)
