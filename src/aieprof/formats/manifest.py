"""`aieprof-run.json`: what a run folder needs that AMD's formats lack.

It holds a design's structure and never its declared timing, so that all figures are measured.
Its members are in `manifest_schema.py`, which is imported only when needed: pydantic loads slowly.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from aieprof.arch.generations import Generation, Tile
from aieprof.design.placement import moved
from aieprof.design.structure import Design
from aieprof.design.symbols import Program
from aieprof.design.validity import faults_of
from aieprof.errors import InputError
from aieprof.files import check_writable, replacing
from aieprof.formats.json_tree import read_json
from aieprof.formats.listed_files import ListedFile
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.notices import Notice
from aieprof.profile.profile import Source

VERSION = 1

_REMEDY = "Record the run again, or delete this file to read the folder without it."


@dataclass(frozen=True, slots=True)
class Pass:
    """One execution of the design, with one choice of metric sets."""

    folder: str = "."
    """Where its files are, relative to the manifest, with forward slashes."""
    description: str = ""


@dataclass(frozen=True)
class Manifest:
    source: Source
    generation: Generation | None = None
    clock_mhz: float | None = None
    passes: tuple[Pass, ...] = (Pass(),)
    design: Design | None = None
    notices: tuple[Notice, ...] = ()
    """What every report of the run must say, such as that the host failed or the run hung."""
    files: tuple[ListedFile, ...] | None = None
    """All that the run wrote. None in a manifest that does not say."""


def manifest_text(manifest: Manifest) -> str:
    from aieprof.formats.manifest_schema import StoredManifest

    tiles: dict[Program, list[Tile]] = {}
    design = manifest.design
    if design:
        # The file counts columns from the partition's start, as the compiler does.
        design = replace(moved(design, 0), start_column=design.start_column)
        for tile, program in sorted(design.programs.items()):
            tiles.setdefault(program, []).append(tile)
    programs = [{"tiles": each, "program": program} for program, each in tiles.items()]
    stored = StoredManifest.model_validate(
        {**vars(manifest), "version": VERSION, "design": design, "programs": programs}
    )
    members = stored.model_dump(mode="json", exclude_defaults=True)
    return json.dumps(members, indent=1, ensure_ascii=False) + "\n"


def write_manifest(folder: Path, manifest: Manifest, *, force: bool) -> None:
    if not force:
        check_writable(folder / MANIFEST_NAME, force=False)
    with replacing(folder / MANIFEST_NAME) as stream:
        stream.write(manifest_text(manifest).encode(errors="replace"))


def read_manifest(path: Path) -> Manifest:
    """The manifest at `path`, which is the file itself."""
    from pydantic import ValidationError

    from aieprof.formats.manifest_schema import StoredManifest

    root = read_json(path, _REMEDY)
    version = root["version"].integer(1)
    if version > VERSION:
        cause = f"its version is {version}, and this aieprof reads up to {VERSION}"
        raise InputError(path, cause, "Upgrade aieprof.")
    try:
        stored = StoredManifest.model_validate_json(json.dumps(root.value), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        member = ".".join(map(str, first["loc"])) or "its content"
        unknown = first["type"] == "extra_forbidden"
        cause = f"{member} is not a known member" if unknown else f"{member}: {first['msg']}"
        raise InputError(path, cause, _REMEDY) from None
    programs: dict[Tile, Program] = {}
    for shared in stored.programs:
        programs |= dict.fromkeys(shared.tiles, shared.program.restored())
    design = None
    if stored.design:
        design = replace(
            stored.design.restored(), programs=programs, origin=str(path), start_column=0
        )
        design = moved(design, stored.design.start_column)
    manifest = Manifest(
        stored.source,
        stored.generation,
        stored.clock_mhz,
        tuple(Pass(each.folder, each.description) for each in stored.passes),
        design,
        tuple(each.restored() for each in stored.notices),
        None if stored.files is None else tuple(each.restored() for each in stored.files),
    )
    for fault in _faults(manifest):
        raise InputError(path, fault, _REMEDY)
    return manifest


def _faults(manifest: Manifest) -> Iterator[str]:
    if manifest.clock_mhz is not None and manifest.clock_mhz <= 0:
        yield "clock_mhz should be above 0"
    folders = [PurePosixPath(each.folder) for each in manifest.passes]
    for folder in folders:
        if not _is_inside(folder):
            yield f"the pass folder {str(folder)!r} is not inside the run folder"
    if len(set(folders)) < len(folders):
        yield "two passes have the same folder"
    for file in manifest.files or ():
        if not _is_inside(PurePosixPath(file.name)):
            yield f"the file {file.name!r} is not inside the run folder"
    if manifest.design:
        if manifest.generation not in (None, manifest.design.geometry.generation):
            yield "generation differs from design.geometry.generation"
        yield from faults_of(manifest.design)


def _is_inside(path: PurePosixPath) -> bool:
    return not (path.is_absolute() or ".." in path.parts or set(str(path)) & set("\\:\0"))
