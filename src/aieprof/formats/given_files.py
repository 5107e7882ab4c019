"""Sorts the files that a user gave into runs, designs and the rest, by their content."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from aieprof.errors import AieprofError, InputError
from aieprof.files import note_inputs
from aieprof.formats import design_files, trace_files, unread
from aieprof.formats.design_files import DesignFiles
from aieprof.formats.reading import UNREADABLE_FILE, InputFile
from aieprof.formats.run_layout import MANIFEST_NAME
from aieprof.formats.runs import TRACES, Run, reader_for, sort_into_runs
from aieprof.formats.walking import TOO_DEEP, files_at, files_in
from aieprof.notices import Notice
from aieprof.profile.profile import Profile


@dataclass
class GivenFiles:
    paths: list[Path]
    runs: list[Run] = field(default_factory=list)
    design_files: list[InputFile] = field(default_factory=list)
    unread: list[InputFile] = field(default_factory=list)
    seen: set[Path] = field(default_factory=set)
    notices: list[Notice] = field(default_factory=list)

    @cached_property
    def captures(self) -> list[InputFile]:
        """Trace buffers with no XRT configuration, whose design is sought among MLIR files."""
        traces = [file for run in self.runs for name, file in run.files if name == TRACES]
        return trace_files.sort_by_configuration(traces)[1]


def sort_files(paths: list[Path]) -> GivenFiles:
    given = GivenFiles(paths)
    loose: list[InputFile] = []
    for path in paths:
        if path.name == MANIFEST_NAME and path.is_file():
            path = path.parent
        found = files_at(path, given.notices)
        resolved = [(file.path.resolve(), file) for file in found]
        files = [file for real, file in resolved if real not in given.seen]
        given.seen.update(real for real, _ in resolved)
        if path.is_dir():
            given.runs += sort_into_runs(_claimed(files, given), path)
        else:
            loose += files
    given.runs += sort_into_runs(_claimed(loose, given), None)
    note_inputs(file.path for file in given.design_files)
    return given


def _claimed(files: Sequence[InputFile], given: GivenFiles) -> list[tuple[str, InputFile]]:
    """The files that a reader claims, with its name. Designs go into `given`."""
    claimed = []
    for file in files:
        if not unread.is_core_build_file(file) and (name := reader_for(file)):
            claimed.append((name, file))
        elif design_files.claims(file):
            given.design_files.append(file)
        elif _is_meant_as_trace(file):
            claimed.append((TRACES, file))  # that reader says best why it is no trace
        else:
            given.unread.append(file)
    note_inputs(file.path for _, file in claimed)
    return claimed


def _is_meant_as_trace(file: InputFile) -> bool:
    by_name = file.path.match("*trace*.txt") or file.path.match("*trace*.bin")
    return by_name or (file.named and unread.kind_of(file) is None)


def find_design(given: GivenFiles) -> DesignFiles:
    """The design among the files, or else beside them. Empty if each run holds its own."""
    named = [file for file in given.design_files if file.named]
    if not named and given.runs and all(run.manifest and run.manifest.design for run in given.runs):
        return DesignFiles()
    if found := design_files.read_design_files(named or given.design_files, given.notices):
        return found
    beside: dict[Path, InputFile] = {}
    for folder in dict.fromkeys(file.path.parent for file in given.captures if not file.content):
        beside.update((file.path, file) for file in design_files.builds_beside(folder))
    work = next(filter(None, map(design_files.work_folder_beside, given.paths)), None)
    if work and not beside:
        beside.update((file.path, file) for file in (*files_at(work), *files_in(work.parent)))
    return design_files.read_design_files(list(beside.values()), given.notices)


def refuse_nothing(profile: Profile, given: GivenFiles) -> None:
    """Raise the error that says best why these files gave nothing to report, if they did."""
    if profile.has_measurements:
        return
    nothing_read = not (profile.files or profile.design)
    if nothing_read and (refusal := unread.refusal(given.unread)):
        raise refusal
    causes = (UNREADABLE_FILE, TOO_DEEP)
    unreadable = [notice.message for notice in profile.notices if notice.code in causes]
    if unreadable and not profile.files and (given.runs or not profile.design):
        raise AieprofError(unreadable[0])
    if nothing_read and not profile.notices:
        raise InputError(
            given.paths[0],
            "it holds no trace, counter file, simulator output or design"
            + unread.contents(given.unread),
            unread.remedy(given.unread),
        )
