"""`aieprof.annotate`: reads a build and its run, and looks inside each kernel."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.analysis.kernels.annotation import Annotation, annotated_parts, is_called
from aieprof.analysis.kernels.gaps import gap_notices
from aieprof.analysis.kernels.rows import EstimateRow
from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.formats.kernels.finding import KernelFiles, find_files
from aieprof.formats.kernels.loading import read_builds
from aieprof.formats.kernels.sources import read_sources
from aieprof.formats.walking import files_at
from aieprof.notices import Notice
from aieprof.program.build import CoreBuild
from aieprof.progress import Progress, no_progress

if TYPE_CHECKING:
    from aieprof.analysis.analyze import Analysis

_MOST_CORES_IN_REPORT = 6

_Path = str | PathLike[str]


def annotate(
    *paths: _Path,
    kernel: str | None = None,
    source: _Path | Iterable[_Path] | None = None,
    tiles: Iterable[tuple[int, int]] = (),
    design: _Path | None = None,
    generation: str | None = None,
    slots: str | Iterable[str] = (),
    progress: Progress = no_progress,
) -> Annotation:
    """The loops, stalls, source lines, estimates and findings of the kernels in these files.

    Args:
        paths: Any of a core's ELF, listing, `llvm-objdump` text, compiler log, instruction
            profile, event-PC trace and sources, or folders of them. Kinds are told by content.
        kernel: Only this function, or this instance of the design.
        source: A folder, or several, in which to look for the sources first.
        tiles: Only these cores, as column and absolute row.
        design: The build, where it is not among the paths or beside them.
        generation: For an event-PC trace whose files do not say, as in `load`.
        slots: Likewise.
        progress: Called with a task's name, the units done and the units in all.

    Raises:
        AieprofError: If nothing usable was found. Lesser damage becomes a notice.
    """
    if not paths:
        raise AieprofError("Give at least one file or folder to annotate.")
    folders = [source] if isinstance(source, str | PathLike) else list(source or ())
    named_sources = [file.path for folder in folders for file in files_at(Path(folder))]
    given, design_path = [Path(path) for path in paths], None if design is None else Path(design)
    found = find_files(given, design_path, generation=generation, slots=slots)
    wanted = {Tile(*tile) for tile in tiles}
    if kernel and (placed := dict(_placed(found.design, kernel))):
        wanted, kernel = (
            wanted or set(placed) & set(found.asked_for or found.cores),
            _function(placed, kernel),
        )
    return _annotation(
        found, read_builds(found, wanted or found.asked_for, progress), kernel, named_sources
    )


def annotate_run(
    analysis: "Analysis", paths: Sequence[Path], design: Path | None
) -> Annotation | None:
    """For a report: the slowest core of each of its slowest kernels, if their code is at hand."""
    profile = analysis.profile
    programs = profile.design.programs if profile.design else {}
    with_code = {core.tile for core in profile.cores if core.by_instruction}
    with_code |= {tile for tile, program in programs.items() if program.read_debug}
    slowest: dict[str, Tile] = {}
    for row in sorted(analysis.functions, key=lambda row: -row.cycles):
        if row.tile in with_code and not row.wrapper:
            slowest.setdefault(row.name, row.tile)
    tiles = [*slowest.values(), *(trace.tile for trace in profile.pc_traces)] or sorted(with_code)
    if not tiles:
        return None
    try:
        found = find_files(paths, design, profile)
        wanted = list(dict.fromkeys(tiles))[:_MOST_CORES_IN_REPORT]
        builds = read_builds(found, wanted)
    except AieprofError:
        return None  # The report has its own notices on these files.
    return _annotation(found, builds, None, [])


def static_estimates(folder: _Path) -> list[EstimateRow]:
    """The stall-free cycles of a call of each kernel in a `Work` or `.prj` folder, for each core.

    Raises:
        AieprofError: If the folder holds no core's program.
    """
    parts = annotated_parts(read_builds(find_files([Path(folder)])), None)
    return [part.estimate for part in parts if part.estimate]


def _placed(design: Design | None, name: str) -> Iterator[tuple[Tile, str]]:
    """The tile and function of each kernel that has this name, as an instance or a function."""
    if design is None:
        return
    for kernel in design.kernels:
        if name in (kernel.name, kernel.name.rpartition(".")[2]) or is_called(
            kernel.function, name
        ):
            yield kernel.tile, kernel.function


def _function(placed: dict[Tile, str], name: str) -> str:
    function = next(iter(placed.values()))
    return name if is_called(function, name) else function


def _annotation(
    found: KernelFiles, builds: list[CoreBuild], kernel: str | None, named_sources: list[Path]
) -> Annotation:
    annotation = Annotation(builds, annotated_parts(builds, kernel))
    notices: list[Notice] = []
    lines = [row.line for part in annotation.slowest for row in part.lines]
    loop_lines = [row.line for row in annotation.shown_loops if row.line]
    recorded = {line.path for line in (*lines, *loop_lines) if line.is_users}
    sources = read_sources(recorded, named_sources, found.source_candidates(), notices)
    annotation = replace(annotation, sources=sources)
    notices = [*gap_notices(annotation), *notices]
    return replace(annotation, notices=tuple(dict.fromkeys([*found.notices, *notices])))
