"""Joins one core's files into a `CoreBuild`, and leaves out those of another build."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from aieprof.arch.generations import Tile
from aieprof.formats.kernels import elf, generated_main
from aieprof.formats.kernels.compiler_log import parse_log
from aieprof.formats.kernels.core_files import CoreFiles, FileKind
from aieprof.formats.kernels.dwarf import debug_reader
from aieprof.formats.kernels.elf_image import ElfImage, read_image
from aieprof.formats.kernels.limits import TEXT_BYTES, check_routines
from aieprof.formats.kernels.listing import parse_listing
from aieprof.formats.kernels.objdump import parse_objdump
from aieprof.formats.reading import InputFile, read_each
from aieprof.formats.simulator.profiles import ProfileKind, read_profile
from aieprof.notices import Notice
from aieprof.profile.executed_code import profiled_code, profiled_counts
from aieprof.profile.simulation import CoreTotals
from aieprof.program.build import CoreBuild, Schedule
from aieprof.program.code import Code, Routine

_Content = TypeVar("_Content")


@dataclass(frozen=True, slots=True)
class _Listed:
    """The code as one file has it."""

    path: Path
    code: Code


@dataclass(frozen=True, slots=True)
class _Linked(_Listed):
    file: InputFile
    image: ElfImage


@dataclass(frozen=True, slots=True)
class _Profiled(_Listed):
    totals: CoreTotals


def read_schedules(files: CoreFiles, notices: list[Notice]) -> tuple[Schedule, ...] | None:
    """Those of the first log that has any. A rebuild that only links leaves one without."""
    if FileKind.LOG not in files:
        return None
    logs = (
        read_each([file], lambda file: parse_log(file.read_text(TEXT_BYTES)), notices)
        for file in files[FileKind.LOG]
    )
    return next((log for read in logs for log in read if log), ())


def read_core(tile: Tile | None, files: CoreFiles, notices: list[Notice]) -> CoreBuild:
    """What ran counts first, then the ELF, and then the listings."""
    reader = _CoreReader(tile, files, notices)
    linked = reader.first(FileKind.ELF, _read_elf)
    listings = reader.listings(linked.code if linked else None)
    ran = reader.profile(whole_assembly=not listings)
    build = CoreBuild(tile, Code(None, ()), schedules=read_schedules(files, notices))
    joined: _Listed | None = None
    if ran and (counts := profiled_counts(ran.totals)):
        joined, build = ran, replace(build, counts=counts, total_cycles=ran.totals.cycles)
    if linked and (with_elf := reader.join(joined, linked)):
        image = linked.image
        read_debug = (
            debug_reader(linked.file, notices) if image.has_lines and image.linked else None
        )
        joined, build = with_elf, replace(build, read_debug=read_debug, data=elf.data_of(image))
    for each in listings:
        joined = reader.join(joined, each) or joined
    if text := reader.first(FileKind.GENERATED_MAIN, lambda file: file.read_text(TEXT_BYTES)):
        kernels, locks = generated_main.called_kernels(text), generated_main.lock_buffers(text)
        build = replace(build, kernels=kernels, lock_buffers=locks)
    return replace(build, code=joined.code) if joined else build


def _read_elf(file: InputFile) -> _Linked:
    image = read_image(file)
    return _Linked(file.path, elf.code_of(file.path, image), file, image)


@dataclass(frozen=True)
class _CoreReader:
    tile: Tile | None
    files: CoreFiles
    notices: list[Notice]

    def first(self, kind: FileKind, read: Callable[[InputFile], _Content]) -> _Content | None:
        """The content of the first readable file of a kind."""
        contents = (read_each([file], read, self.notices) for file in self.files.get(kind, []))
        return next((content[0] for content in contents if content), None)

    def listings(self, linked: Code | None) -> list[_Listed]:
        addresses = {routine.name: routine.pc for routine in linked.routines} if linked else {}

        def chess(file: InputFile) -> _Listed:
            text = file.read_text(TEXT_BYTES)
            return _Listed(file.path, parse_listing(file.path, text, addresses, self.notices))

        def peano(file: InputFile) -> _Listed:
            text = file.read_text(TEXT_BYTES)
            return _Listed(file.path, parse_objdump(file.path, text, addresses, self.notices))

        listing = self.first(FileKind.LISTING, chess)
        dumps = read_each(self.files.get(FileKind.OBJDUMP, []), peano, self.notices)
        return [listing, *dumps] if listing else dumps

    def profile(self, *, whole_assembly: bool) -> _Profiled | None:
        """The text is quicker to read than the XML, but cuts the assembly at 100 characters."""
        kinds = [FileKind.PROFILE, FileKind.XML_PROFILE]
        found = None
        for kind in reversed(kinds) if whole_assembly else kinds:
            form = ProfileKind(
                by_instruction=True, xml=kind is FileKind.XML_PROFILE, tile=self.tile
            )
            before = len(self.notices)
            for file in self.files.get(kind, [])[:1]:
                totals = read_each([file], partial(self._totals, form), self.notices)
                found = totals[0] if totals else found
            if found and len(self.notices) == before:
                break
        return found

    def _totals(self, form: ProfileKind, file: InputFile) -> _Profiled:
        totals = read_profile(file.path, form, self.notices, whole=True)
        code = profiled_code(totals)
        check_routines(file.path, code.routines)
        return _Profiled(file.path, code, totals)

    def join(self, known: _Listed | None, more: _Listed) -> _Listed | None:
        """The code with what another file adds. None, with a notice, if the two disagree."""
        if known is None:
            return more
        if differing := next(_differences(known.code, more.code), None):
            message = (
                f"{more.path} is of another build than {known.path}, and is left out: they differ "
                f"in {differing}. Give the files of one build, or run it again."
            )
            self.notices.append(Notice.warning("other-build", message))
            return None
        return _Listed(known.path, _merged(known.code, more.code))


def _differences(known: Code, more: Code) -> Iterator[str]:
    """The names of the functions whose bundles differ."""
    if known.linked and more.linked:
        encodings = {b.pc: b.encoding for routine in more.routines for b in routine.bundles}
        shared = False
        for routine in known.routines:
            common = [bundle for bundle in routine.bundles if bundle.pc in encodings]
            shared |= bool(common)
            if any(bundle.encoding != encodings[bundle.pc] for bundle in common):
                yield routine.name
        if not shared:
            yield "every address"
        return
    for routine in known.routines:
        if (other := more.named(routine.name)) and not _same_but_for_linking(routine, other):
            yield routine.name


def _same_but_for_linking(linked: Routine, compiled: Routine) -> bool:
    """The linker fills in the addresses in jumps, calls and long moves."""
    return len(linked.bundles) == len(compiled.bundles) and all(
        one.next_pc == other.next_pc
        and (one.encoding == other.encoding or any(op.holds_address for op in other.operations))
        for one, other in zip(linked.bundles, compiled.bundles, strict=True)
    )


def _merged(known: Code, more: Code) -> Code:
    by_place = {_place(routine, known): routine for routine in known.routines}
    for routine in more.routines:
        place = _place(routine, known)
        # The linker drops an object file's unused functions.
        if known.linked and not more.linked and known.named(routine.name) is None:
            continue
        by_place[place] = _fuller(by_place[place], routine) if place in by_place else routine
    routines = tuple(by_place[place] for place in sorted(by_place))
    return Code(known.generation or more.generation, routines, known.linked)


def _place(routine: Routine, code: Code) -> tuple[int, str]:
    return (routine.pc, "") if code.linked else (0, routine.name)


def _fuller(known: Routine, more: Routine) -> Routine:
    """A listing's assembly is whole, where a profile's may be cut. Symbols have the best names."""
    if more.has_assembly or len(more.bundles) > len(known.bundles):
        return replace(more, name=known.name, marked_loops=more.marked_loops or known.marked_loops)
    return replace(known, name=more.name, marked_loops=more.marked_loops)
