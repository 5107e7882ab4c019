"""Finds the files that describe each core's program: among the given paths, and beside them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.errors import AieprofError, InputError
from aieprof.formats import design_files, trace_files
from aieprof.formats.kernels.core_files import (
    BUILD_KINDS,
    PROGRAM_KINDS,
    CoreFiles,
    FileKind,
    by_core,
    kind_of,
)
from aieprof.formats.kernels.sources import SUFFIXES
from aieprof.formats.quoting import only_quotes
from aieprof.formats.reading import UNREADABLE_FILE, InputFile
from aieprof.formats.unread import is_core_build_file
from aieprof.formats.vitis.builds import unpacked
from aieprof.formats.vitis.kinds import has_symbols
from aieprof.formats.walking import files_at, files_in
from aieprof.notices import Notice, cautions, listed
from aieprof.profile.profile import Profile

_BUILD_FOLDERS = ("build", "*.prj")
_BUILD_SUFFIXES = SUFFIXES | {"", ".elf", ".lst", ".log"}


@dataclass(frozen=True)
class KernelFiles:
    paths: Sequence[Path]
    files: list[InputFile]
    cores: dict[Tile | None, CoreFiles]
    design: Design | None
    run: Profile
    """From any traces among the files."""
    notices: list[Notice]

    @property
    def asked_for(self) -> set[Tile]:
        """The cores whose own files were named, if nothing else was. Empty means all cores."""
        tiles = {
            file.path: tile
            for tile, own in self.cores.items()
            for kind in PROGRAM_KINDS & own.keys()
            for file in own[kind]
        }
        named = [tiles.get(path) for path in self.paths]
        return set(filter(None, named)) if all(named) else set()

    def source_candidates(self) -> Iterator[Path]:
        """The sources among the files, and in the project that a named build belongs to."""
        yield from (file.path for file in self.files if file.path.suffix.lower() in SUFFIXES)
        for path in map(Path.resolve, self.paths):
            project = next((each for each in path.parents[:5] if (each / "Work").is_dir()), None)
            for pattern in ("*", "*/*", "*/*/*") if project else ("*",):
                found = (project or path.parent).glob(pattern)
                yield from (each for each in found if each.suffix.lower() in SUFFIXES)


def find_files(
    paths: Sequence[Path],
    design_path: Path | None = None,
    run: Profile | None = None,
    *,
    generation: str | None = None,
    slots: str | Iterable[str] = (),
) -> KernelFiles:
    """`run` is what the paths measured, if that has been loaded already."""
    notices: list[Notice] = []
    roots = [*paths, design_path] if design_path else paths
    files = _distinct([file for path in roots for file in files_at(path, notices)])
    kinds = [(kind, file) for file in files if (kind := kind_of(file))]
    traces = [] if run and any(kind in BUILD_KINDS for kind, _ in kinds) else _traces(files, kinds)
    if not any(kind in BUILD_KINDS for kind, _ in kinds):
        given = {file.path.absolute() for file in files}
        beside = _distinct(unpacked(files, notices) or _builds_beside(paths, kinds, traces))
        beside = [file for file in beside if file.path.absolute() not in given]
        files += beside
        kinds += [(kind, file) for file in beside if (kind := kind_of(file))]
    if all(kind is FileKind.GENERATED_MAIN for kind, _ in kinds):
        raise InputError(
            paths[0],
            "it holds no core's ELF, listing, compiler log or instruction profile",
            "Name the Work folder, the .prj folder or the simulator's output. For a profile, run "
            "aiesimulator with --profile.",
        )
    run = run or _load_traces(traces, design_path, generation, slots, notices)
    design = run.design or _design(files)
    cores = by_core(kinds, design)
    notices += _unused(files, kinds, cores)
    return KernelFiles(paths, files, cores, design, run, notices)


def _distinct(files: list[InputFile]) -> list[InputFile]:
    """Without repeats, and without the intermediate files in a core's build folder."""
    kept = (
        f for f in files if f.path.suffix.lower() in _BUILD_SUFFIXES or not is_core_build_file(f)
    )
    return list({file.path.absolute(): file for file in kept}.values())


def _traces(files: list[InputFile], kinds: list[tuple[FileKind, InputFile]]) -> list[Path]:
    known = {file.path for _, file in kinds}
    others = (file for file in files if file.path not in known and not is_core_build_file(file))
    return [file.path for file in others if not only_quotes(file) and trace_files.claims(file)]


def _builds_beside(
    paths: Sequence[Path], kinds: list[tuple[FileKind, InputFile]], traces: list[Path]
) -> list[InputFile]:
    """A simulator's folder lies beside `Work`, and a trace beside mlir-aie's build."""
    simulated = traces or any(kind in PROGRAM_KINDS for kind, _ in kinds)
    folders = [design_files.work_folder_beside(p) for p in paths if simulated or p.is_dir()]
    beside: list[InputFile] = []
    for folder in dict.fromkeys(trace.parent for trace in traces):
        beside += files_in(folder)
        folders += [each for name in _BUILD_FOLDERS for each in sorted(folder.glob(name))]
    return beside + [file for each in dict.fromkeys(folders) if each for file in files_at(each)]


def _load_traces(
    traces: list[Path],
    design_path: Path | None,
    generation: str | None,
    slots: str | Iterable[str],
    notices: list[Notice],
) -> Profile:
    if not traces:
        return Profile()
    from aieprof.formats.loading import load

    try:
        run = load(*traces, design=design_path, generation=generation, slots=slots)
    except AieprofError as error:
        notices.append(Notice.warning(UNREADABLE_FILE, str(error)))
        return Profile()
    if run.pc_traces:
        notices += cautions(run.notices)
    elif run.traces:
        message = (
            f"{listed(traces)} has times and no addresses, so it adds nothing here. "
            "`aieprof report` gives the length of each call in it."
        )
        notices.append(Notice.info("trace-without-addresses", message))
    return run


def _design(files: list[InputFile]) -> Design | None:
    """It only adds names and places here, so its symbols and its notices are left to `report`."""
    without_symbols = (f for f in files if not (is_core_build_file(f) or has_symbols(f)))
    describing = list(filter(design_files.claims, without_symbols))
    return design_files.read_design_files(describing, []).any_design if describing else None


def _unused(
    files: list[InputFile],
    kinds: list[tuple[FileKind, InputFile]],
    cores: dict[Tile | None, CoreFiles],
) -> Iterator[Notice]:
    used = {file.path for _, file in kinds}
    useless = [
        file.path
        for file in files
        if file.named
        and not (file.path in used or file.path.suffix.lower() in SUFFIXES)
        and not (design_files.claims(file) or trace_files.claims(file))
    ]
    if useless:
        message = f"Left out, as it says nothing of a core's program: {listed(useless)}."
        yield Notice.warning("not-a-kernel-file", message)
    repeated = [
        file.path
        for tile, own in cores.items()
        for kind in (FileKind.ELF, FileKind.LISTING, FileKind.PROFILE)
        for file in own.get(kind, [])[1:]
        if tile and file.head != own[kind][0].head
    ]
    if repeated:
        message = (
            f"Left out, as a second file of its kind for the same core: {listed(repeated)}. "
            "Name the folders of one build and one run."
        )
        yield Notice.warning("other-build", message)
