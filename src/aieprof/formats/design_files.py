"""Finds and reads the design: among the given files, beside them, or where `--design` says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.design.structure import Design
from aieprof.errors import AieprofError, InputError
from aieprof.formats import unread
from aieprof.formats.mlir import kinds as mlir
from aieprof.formats.reading import UNREADABLE_FILE, InputFile, read_each
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.formats.vitis import kinds as vitis
from aieprof.formats.walking import files_at, files_in
from aieprof.notices import Notice, listed

if TYPE_CHECKING:
    from aieprof.formats.mlir.build import Build

_BUILD_FOLDERS = (".", "build", "*.prj", "build/*.prj")
"""Where mlir-aie's makefiles and aiecc leave MLIR, from the folder that gets the trace."""
_MOST_BUILDS = 32


@dataclass(frozen=True)
class DesignFiles:
    design: Design | None = None
    """From a Vitis `Work` folder or a run's manifest."""
    builds: tuple["Build", ...] = ()
    """From mlir-aie. Which one applies, and in which columns, only a capture can tell."""

    def __bool__(self) -> bool:
        return bool(self.design or self.builds)

    @property
    def any_design(self) -> Design | None:
        designs = [build.design for build in self.builds if build.design]
        return self.design or max(designs, key=lambda each: len(each.kernels), default=None)

    def choice_notices(self) -> list[Notice]:
        """A warning if `any_design` is one of several that call different functions."""
        chosen = self.any_design
        if chosen is None:
            return []
        others = [
            build.design.origin
            for build in self.builds
            if build.design and _functions(build.design) - _functions(chosen)
        ]
        if not others:
            return []
        message = (
            f"There are several designs, and {chosen.origin} was taken. To use {listed(others)} "
            "in its place, name that file."
        )
        return [Notice.warning("several-designs", message)]


def _functions(design: Design) -> set[str]:
    return {kernel.function for kernel in design.kernels}


def claims(file: InputFile) -> bool:
    return mlir.claims(file) or vitis.claims(file)


def load_design(path: Path, notices: list[Notice] | None = None) -> Design:
    """The design in a `Work` folder, a control config, a run folder or an MLIR file."""
    notices = [] if notices is None else notices
    found = read_named_design(path, notices)
    notices += found.choice_notices()
    if (design := found.any_design) is None:
        raise InputError(path, "an instruction stream holds no graph", "Give the design's MLIR.")
    return design


def read_named_design(path: Path, notices: list[Notice]) -> DesignFiles:
    from aieprof.formats.manifest import read_manifest
    from aieprof.formats.mlir.reader import read_device

    if build := read_device(path):
        return DesignFiles(builds=(build,))
    manifest = path if path.name == MANIFEST_NAME else path / MANIFEST_NAME
    if manifest.is_file() and (design := read_manifest(manifest).design):
        return DesignFiles(design)
    problems: list[Notice] = []
    files = files_at(path)
    found = read_design_files(files, problems)
    if not found:
        for problem in problems:
            if problem.code == UNREADABLE_FILE:
                raise AieprofError(problem.message)
        raise InputError(
            path,
            f"it holds no design{unread.contents(files)}",
            "Give the compiler's Work folder, its libadf.a or aie_control_config.json, or an "
            "mlir-aie design's MLIR or insts file.",
        )
    notices += problems
    return found


def read_design_files(files: Sequence[InputFile], notices: list[Notice]) -> DesignFiles:
    from_mlir = [file for file in files if mlir.claims(file)]
    from_vitis = [file for file in files if vitis.claims(file)]
    builds = _read_builds(from_mlir, notices) if from_mlir else []
    if builds and all(map(vitis.has_symbols, from_vitis)):
        return DesignFiles(None, tuple(_with_symbols(each, from_vitis, notices) for each in builds))
    if not from_vitis:
        return DesignFiles()
    from aieprof.formats.vitis.design import read_design

    return DesignFiles(read_design(from_vitis, notices), tuple(builds))


def _read_builds(files: Sequence[InputFile], notices: list[Notice]) -> list["Build"]:
    from aieprof.formats.mlir.reader import read_builds

    problems: list[Notice] = []
    by_file = read_each(files[:_MOST_BUILDS], read_builds, problems)
    builds = [build for own in by_file for build in own]
    # aiecc's project folder also holds stages that are no longer a design.
    if not builds or any(file.named for file in files):
        notices += problems
    return builds


def work_folder_beside(path: Path) -> Path | None:
    """`Work`, or else `libadf.a`: beside a file, its folder, or the simulator's output folder."""
    folder = (path if path.is_dir() else path.parent).resolve()
    projects = [each.parent for each in folder.parents if each.name == "aiesimulator_output"]
    places = (folder, folder.parent, *projects)
    builds = (place / name for name in ("Work", "libadf.a") for place in places)
    return next((each for each in builds if each.exists()), None)


def builds_beside(trace_folder: Path) -> Iterator[InputFile]:
    for pattern in _BUILD_FOLDERS:
        folders = [trace_folder] if pattern == "." else sorted(trace_folder.glob(pattern))
        for folder in folders:
            yield from (f for f in files_in(folder) if mlir.claims(f) or vitis.has_symbols(f))


def _with_symbols(build: "Build", files: list[InputFile], notices: list[Notice]) -> "Build":
    if build.design is None or not files:
        return build
    from aieprof.formats.vitis.symbols import read_programs

    programs = read_programs(files, build.design.geometry, notices)
    return replace(build, design=replace(build.design, programs=programs))
