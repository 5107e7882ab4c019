"""From paths to a `CoreBuild` for each core: finds the files, the design and any event-PC trace."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.kernel_calls import kernel_calls
from aieprof.design.structure import Design
from aieprof.errors import AieprofError, InputError
from aieprof.formats import design_files, trace_files
from aieprof.formats.kernels.core_files import CoreFiles, FileKind, by_core, kind_of
from aieprof.formats.kernels.joining import read_core, read_schedules
from aieprof.formats.kernels.sources import SUFFIXES
from aieprof.formats.reading import UNREADABLE_FILE, InputFile
from aieprof.formats.vitis.builds import unpacked
from aieprof.formats.walking import files_at, files_in
from aieprof.notices import Notice, Severity, listed
from aieprof.profile.traces import PcTrace
from aieprof.program.build import CoreBuild
from aieprof.progress import Progress, no_progress

_PROGRAM_KINDS = frozenset(FileKind) - {FileKind.LOG, FileKind.GENERATED_MAIN}
_BUILD_KINDS = frozenset({FileKind.ELF, FileKind.LISTING, FileKind.OBJDUMP})
_BUILD_FOLDERS = ("build", "*.prj")
_AIE_ML_MARKS = (b"/aie_ml/", b"__AIE_ARCH__=20")
_ELF_FLAGS = 36


@dataclass
class KernelFiles:
    """The files that some paths stand for."""

    paths: Sequence[Path]
    files: list[InputFile]
    cores: dict[Tile | None, CoreFiles]
    design: Design | None
    design_path: Path | None
    notices: list[Notice] = field(default_factory=list)

    def source_candidates(self) -> Iterator[Path]:
        """The sources among the files, or else around a build folder that was named alone."""
        yield from (file.path for file in self.files if file.path.suffix.lower() in SUFFIXES)
        for project in dict.fromkeys(path.resolve().parent for path in self.paths):
            for pattern in ("*", "*/*", "*/*/*") if (project / "Work").is_dir() else ("*",):
                yield from (each for each in project.glob(pattern) if each.suffix in SUFFIXES)


def find_files(paths: Sequence[Path], design_path: Path | None = None) -> KernelFiles:
    files = _distinct([file for path in paths for file in files_at(path)])
    if design_path:
        files = _distinct([*files, *files_at(design_path)])
    notices: list[Notice] = []
    kinds = [(kind, file) for file in files if (kind := kind_of(file))]
    if not any(kind in _BUILD_KINDS for kind, _ in kinds):
        beside = unpacked(files, notices) or _builds_beside(paths, files)
        files += beside
        kinds += [(kind, file) for file in beside if (kind := kind_of(file))]
    if not any(kind is not FileKind.GENERATED_MAIN for kind, _ in kinds):
        raise InputError(
            paths[0],
            "it holds no core's ELF, listing, compiler log or instruction profile",
            "Name the Work folder, the .prj folder or the simulator's output. For a profile, run "
            "aiesimulator with --profile.",
        )
    # The design only adds names and rows here, so its own notices are left to `report`.
    describing = [f for f in files if not f.path.name.endswith(".map") and design_files.claims(f)]
    design = _design([f for f in describing if not f.head.startswith(b"\x7fELF")])
    first_row = design.geometry.first_core_row if design else _first_core_row(kinds)
    cores = _with_unplaced(by_core(kinds, first_row))
    notices += _unused(files, kinds, cores)
    return KernelFiles(paths, files, cores, design, design_path, notices)


def read_builds(
    found: KernelFiles,
    tiles: Collection[Tile] = (),
    progress: Progress = no_progress,
    pc_traces: Sequence[PcTrace] | None = None,
) -> list[CoreBuild]:
    """One for each core, or for each of `tiles`. Damage is added to `found.notices`.

    `pc_traces` are those of the files, if they have been loaded already.
    """
    notices = found.notices
    programs = {t: files for t, files in found.cores.items() if _PROGRAM_KINDS & files.keys()}
    cores = programs or found.cores
    wanted = [
        tile for tile in sorted(cores, key=lambda tile: tile or ()) if not tiles or tile in tiles
    ]
    if not wanted:
        there = listed(filter(None, cores), 8) or "no named core"
        raise AieprofError(f"These files have no program for {listed(tiles)}. They are of {there}.")
    builds = []
    for done, tile in enumerate(wanted, 1):
        builds += [read_core(tile, files, notices) for files in _programs(tile, cores[tile])]
        progress("Reading programs", done, len(wanted))
    builds = [build for build in builds if build.code.routines or build.schedules]
    if not builds:
        raise _nothing_usable(found)
    # A core that reuses another's object file logs only the link.
    others = [files for tile, files in found.cores.items() if tile not in wanted and programs]
    logs = [*(build.schedules for build in builds), *(read_schedules(f, notices) for f in others)]
    schedules = tuple(dict.fromkeys(each for log in logs for each in log or ()))
    traced = _traced(_load_traces(found) if pc_traces is None else pc_traces)
    return [
        replace(
            build,
            other_schedules=schedules,
            kernels=kernel_calls(found.design, build.tile) or build.kernels,
            traced=traced.get(build.tile, {}),
        )
        for build in builds
    ]


def _distinct(files: list[InputFile]) -> list[InputFile]:
    """Without repeats, and without the compiler's scratch files, which are most of a build."""
    kept = (file for file in files if file.named or "chesswork" not in file.path.parts[-4:])
    return list({file.path.absolute(): file for file in kept}.values())


def _traces(files: Sequence[InputFile]) -> list[InputFile]:
    outside_builds = (file for file in files if file.named or "Work" not in file.path.parts[-6:])
    return [f for f in outside_builds if kind_of(f) is None and trace_files.claims(f)]


def _builds_beside(paths: Sequence[Path], files: list[InputFile]) -> list[InputFile]:
    """A simulator's folder lies beside `Work`, and a trace beside mlir-aie's build."""
    folders = [design_files.work_folder_beside(path) for path in paths if path.is_dir()]
    beside: list[InputFile] = []
    for trace in _traces(files):
        beside += files_in(trace.path.parent)
        folders += [each for name in _BUILD_FOLDERS for each in trace.path.parent.glob(name)]
    beside += [file for folder in dict.fromkeys(folders) if folder for file in files_at(folder)]
    given = {file.path.absolute() for file in files}
    return [file for file in _distinct(beside) if file.path.absolute() not in given]


def _design(files: list[InputFile]) -> Design | None:
    return design_files.read_design_files(files, []).any_design if files else None


def _first_core_row(kinds: list[tuple[FileKind, InputFile]]) -> int:
    """Vitis names a core's files by its row among the cores. Memory tiles lie below on AIE-ML."""
    for kind, file in kinds:
        is_elf = kind is FileKind.ELF and file.head[_ELF_FLAGS : _ELF_FLAGS + 1] > b"\x01"
        if is_elf or any(mark in file.head for mark in _AIE_ML_MARKS):
            return DEVICES["ve2802"].first_core_row
    return DEVICES["vc1902"].first_core_row


def _with_unplaced(cores: dict[Tile | None, CoreFiles]) -> dict[Tile | None, CoreFiles]:
    """Files that name no core go with the only core. Of several, each may run a kernel's object."""
    placed = [files for tile, files in cores.items() if tile and _PROGRAM_KINDS & files.keys()]
    unplaced = cores.get(None, {})
    for kind in list(unplaced):
        takers = placed
        if kind is FileKind.OBJDUMP:
            takers = [files for files in placed if FileKind.ELF in files]
        elif len(placed) != 1 or kind in placed[0]:
            continue
        for files in takers:
            files.setdefault(kind, []).extend(unplaced[kind])
        if takers:
            del unplaced[kind]
    return {tile: files for tile, files in cores.items() if files}


def _programs(tile: Tile | None, files: CoreFiles) -> list[CoreFiles]:
    """Several ELF files or listings that name no core are each a program of their own."""
    if tile or all(len(files.get(kind, ())) <= 1 for kind in _BUILD_KINDS):
        return [files]
    logs = {FileKind.LOG: files.get(FileKind.LOG, [])}
    return [
        {kind: [file], **logs} for kind in files if kind in _BUILD_KINDS for file in files[kind]
    ]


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


def _nothing_usable(found: KernelFiles) -> AieprofError:
    for notice in found.notices:
        if notice.code == UNREADABLE_FILE:
            return AieprofError(notice.message)
    return InputError(
        found.paths[0],
        "it lists no instruction and no loop",
        "A profile is empty for a core that did not run, and a log has loops only if the compiler "
        "ran with -v. Add the core's ELF or listing.",
    )


def _load_traces(found: KernelFiles) -> Sequence[PcTrace]:
    traces = [file.path for file in _traces(found.files)]
    if not traces:
        return ()
    from aieprof.formats.loading import load

    try:
        profile = load(*traces, design=found.design_path)
    except AieprofError as error:
        found.notices.append(Notice.warning(UNREADABLE_FILE, str(error)))
        return ()
    if profile.pc_traces:
        found.notices += (each for each in profile.notices if each.severity is not Severity.INFO)
    return profile.pc_traces


def _traced(traces: Sequence[PcTrace]) -> dict[Tile | None, dict[str, Counter[int]]]:
    """Each core's cycles by event and address. An event counts from the first pass that has it."""
    by_tile: dict[Tile | None, dict[str, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    sources: dict[tuple[Tile, str], tuple[int, int]] = {}
    for trace in traces:
        for bit, slot in enumerate(trace.slots):
            event, source = slot.event or f"slot {bit}", (trace.pass_index, bit)
            if sources.setdefault((trace.tile, event), source) == source:
                asserted = trace.mask & (1 << bit) > 0
                cycles = np.bincount(trace.pc[asserted], trace.count[asserted])
                for pc in np.flatnonzero(cycles).tolist():
                    by_tile[trace.tile][event][pc] += int(cycles[pc])
    return by_tile
