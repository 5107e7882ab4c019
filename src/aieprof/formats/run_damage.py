"""Compares a run folder with its manifest: what is missing, and what does not belong."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.files import note_inputs
from aieprof.formats.manifest import Manifest
from aieprof.formats.run_layout import (
    DATA_FILES,
    DESIGN_NAME,
    INI_NAME,
    MANIFEST_NAME,
    PAGE_NAME,
    PASS_FOLDERS,
    PROFILE_FOLDER,
    READY_FOLDER,
    TRACE_CONFIGS,
    WORK_FOLDER,
    files_matching,
)
from aieprof.notices import Notice, listed
from aieprof.profile.profile import Source

RUN_DAMAGED = "run-damaged"

_NOT_MEASURED = (DESIGN_NAME, PAGE_NAME, INI_NAME)
"""No figure comes from these, so users may change and delete them."""


def damage(folder: Path, manifest: Manifest) -> list[Notice]:
    """An error if the folder lacks something that its manifest lists.

    Only a warning if that is all of `Work` or of the function profiles: no pass needs them.
    """
    removed = sorted(_removed_folders(folder, manifest))
    notices = []
    if removed:
        message = f"The run no longer has {listed(removed)}, so the report does without."
        notices.append(Notice.warning("run-part-removed", message))
    if (folder / READY_FOLDER).exists():
        causes = ["aieprof was stopped while it put a new run there"]
    elif manifest.files is None:
        causes = list(_missing_from_passes(folder, manifest))
    else:
        causes = list(_missing_files(folder, manifest, removed))
    if not causes:
        return notices
    message = (
        f"The run in {folder.name or folder} is damaged: {'; '.join(causes)}. The figures cover "
        "only what is left. Copy the whole folder again, or repeat the run."
    )
    return [Notice.error(RUN_DAMAGED, message), *notices]


def strangers(folder: Path, manifest: Manifest, paths: Sequence[Path]) -> set[Path]:
    """Those of these files, in or below the resolved `folder`, that are no part of its run."""
    names = {path: (path.parent.resolve() / path.name).relative_to(folder) for path in paths}
    if manifest.files is not None:
        own = {Path(each.name) for each in manifest.files}
        return {path for path, name in names.items() if name not in own}
    passes = {Path(each.folder) for each in manifest.passes}

    def is_stranger(above: Path) -> bool:
        simulated = above.match(PROFILE_FOLDER) and manifest.source is Source.HARDWARE
        return above not in passes and (simulated or above.match(PASS_FOLDERS))

    return {path for path, name in names.items() if is_stranger(name.parent)}


def left_out(paths: Sequence[Path]) -> list[Notice]:
    """A warning that these strangers were not read, if there are any."""
    if not paths:
        return []
    message = (
        f"Left out {listed(paths)}, which {MANIFEST_NAME} does not list as part of this run. "
        "Name such files alone to report on them."
    )
    return [Notice.warning("not-in-run", message)]


def _removed_folders(folder: Path, manifest: Manifest) -> set[str]:
    tops = {each.name.partition("/")[0] for each in manifest.files or ()}
    return {name for name in tops & {PROFILE_FOLDER, WORK_FOLDER} if not (folder / name).exists()}


def _missing_files(folder: Path, manifest: Manifest, removed: Sequence[str]) -> Iterator[str]:
    files = [
        each
        for each in manifest.files or ()
        if Path(each.name).name not in _NOT_MEASURED and each.name.partition("/")[0] not in removed
    ]
    note_inputs(folder / each.name for each in files)
    present = {each for each in files if (folder / each.name).is_file()}
    if missing := [each.name for each in files if each not in present]:
        yield f"it lacks {listed(missing)}"
    if short := [each.name for each in files if each in present and each.is_cut_short(folder)]:
        yield f"the end of {listed(short)} is cut off"


def _missing_from_passes(folder: Path, manifest: Manifest) -> Iterator[str]:
    """For a manifest with no list of files. One with a design is aieprof's, with XRT's names."""
    nothing_came = any(each.code == "no-data" for each in manifest.notices)
    for each in manifest.passes:
        inside = [folder / each.folder]
        name = "it" if inside == [folder] else each.folder
        if not inside[0].is_dir():
            yield f"it lacks {each.folder}"
        elif manifest.design and not nothing_came:
            has_trace = bool(files_matching(inside, [DATA_FILES[Kind.TRACE]]))
            has_config = bool(files_matching(inside, [TRACE_CONFIGS]))
            if has_trace and not has_config:
                yield f"{name} lacks the trace's configuration"
            elif not has_trace and (has_config or not files_matching(inside, DATA_FILES.values())):
                yield f"{name} lacks its trace or counter files"
