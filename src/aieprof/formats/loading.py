"""From paths to a `Profile`: tells files by content, finds the design, and joins the runs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from aieprof.arch.generations import Generation, parse_generation
from aieprof.errors import AieprofError, InputError
from aieprof.files import note_inputs
from aieprof.formats import design_files, in_memory, trace_files, unread
from aieprof.formats.design_files import DesignFiles
from aieprof.formats.manifest import MANIFEST_NAME
from aieprof.formats.reading import UNREADABLE_FILE, Context, InputFile
from aieprof.formats.runs import TRACES, Run, reader_for, sort_into_runs
from aieprof.formats.slot_list import parse_slots
from aieprof.formats.walking import TOO_DEEP, files_at, files_in
from aieprof.notices import Notice
from aieprof.profile.merge import in_sequence
from aieprof.profile.mismatch import design_mismatch
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.progress import Progress, no_progress

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SLOWEST_MHZ, _FASTEST_MHZ = 1, 100_000


def load(
    *paths: "str | PathLike[str] | bytes | ArrayLike",
    design: object = None,
    clock_mhz: float | None = None,
    generation: str | None = None,
    slots: str | Iterable[str] = (),
    element_type: str | None = None,
    progress: Progress = no_progress,
) -> Profile:
    """Read files and folders of one design into a `Profile`. Kinds are told by content.

    Args:
        paths: Traces, counter files, simulator output, or folders of them. An NPU's trace
            buffer may also be given itself, as bytes or an array.
        design: A `Work` folder, a control config, an MLIR or insts file, or MLIR itself, as
            text or as an object whose `str()` is that. Without it, one is looked for among and
            beside the paths.
        clock_mhz: The array's clock, where the files state none or a wrong one.
        generation: `aie`, `aie-ml`, `aie2p` or `aie2ps`, likewise.
        slots: Events in slot order for a trace with no configuration, as text like
            `INSTR_EVENT_0,INSTR_EVENT_1` or `memory=...`; one text per module.
        element_type: The type of the values in the simulator's port files, such as `int32`.
        progress: Called with a task's name, the units done and the units in all.

    Raises:
        AieprofError: If nothing usable was found. Lesser damage becomes a notice.
    """
    if not paths:
        raise AieprofError("Give at least one file or folder to load.")
    if clock_mhz is not None and not (
        math.isfinite(clock_mhz) and _SLOWEST_MHZ <= clock_mhz <= _FASTEST_MHZ
    ):
        raise AieprofError(
            f"{clock_mhz:g} MHz is no clock of an array. Give megahertz, as in 1250."
        )
    given = _sort_files([Path(path) for path in paths if isinstance(path, str | PathLike)])
    if buffers := [each for each in paths if not isinstance(each, str | PathLike)]:
        given.runs.append(Run(files=[(TRACES, file) for file in in_memory.trace_buffers(buffers)]))
    notices = given.notices
    if design is None:
        found = _find_design(given, notices)
    elif isinstance(named := in_memory.path_or_builds(design), Path):
        found = design_files.read_named_design(named, notices)
    else:
        found = DesignFiles(builds=named)
    stated = None if generation is None else parse_generation(generation)
    slot_lists = [slots] if isinstance(slots, str) else list(slots)
    if all("," not in text and "=" not in text for text in slot_lists):
        slot_lists = [",".join(slot_lists)] if slot_lists else []
    context = Context(
        generation=stated,
        clock=None if clock_mhz is None else Clock(clock_mhz, "--clock-mhz"),
        design=found.design if given.captures else found.any_design,
        builds=found.builds,
        slots=parse_slots(slot_lists, stated),
        element_type=element_type,
        progress=progress,
    )
    parts = [_read_run(run, context) for run in given.runs]
    profile = in_sequence([Profile(notices=tuple(notices)), *parts])
    profile = _completed(profile, context)
    _refuse_nothing(profile, given)
    return replace(profile, notices=(*profile.notices, *unread.unread_notices(given.unread)))


@dataclass
class _Given:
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


def _sort_files(paths: list[Path]) -> _Given:
    given = _Given(paths)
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


def _claimed(files: Sequence[InputFile], given: _Given) -> list[tuple[str, InputFile]]:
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


def _find_design(given: _Given, notices: list[Notice]) -> DesignFiles:
    named = [file for file in given.design_files if file.named]
    if not named and given.runs and all(run.manifest and run.manifest.design for run in given.runs):
        return DesignFiles()
    if found := design_files.read_design_files(named or given.design_files, notices):
        return found
    beside: dict[Path, InputFile] = {}
    for folder in dict.fromkeys(file.path.parent for file in given.captures if not file.content):
        beside.update((file.path, file) for file in design_files.builds_beside(folder))
    work = next(filter(None, map(design_files.work_folder_beside, given.paths)), None)
    if work and not beside:
        beside.update((file.path, file) for file in (*files_at(work), *files_in(work.parent)))
    return design_files.read_design_files(list(beside.values()), notices)


def _read_run(run: Run, context: Context) -> Profile:
    """The run, read again without the design if that turns out to be another's."""
    profile = run.read(context)
    # A reader gives the design back where its files show in which columns it was loaded.
    design = profile.design or context.design
    recorded = run.manifest is not None and run.manifest.source is Source.HARDWARE
    if design and (context.design or recorded) and (mismatch := design_mismatch(profile, design)):
        alone = run.read(replace(context, design=None)) if context.design else profile
        if alone.has_measurements or alone.snapshots:
            return replace(alone, notices=(mismatch, *alone.notices))
    return profile


def _completed(profile: Profile, context: Context) -> Profile:
    """The profile with what the options and the design add, in that order of trust."""
    design = profile.design or context.design
    notices = list(profile.notices)
    if design and design is not profile.design and (mismatch := design_mismatch(profile, design)):
        notices.append(mismatch)
        design = None
    generation: Generation | None = context.generation or profile.generation
    clock = context.clock or profile.clock
    if design:
        generation = generation or design.geometry.generation
        if clock is None and design.clock_mhz:
            clock = Clock(design.clock_mhz, "the design")
    return replace(
        profile,
        design=design,
        generation=generation,
        clock=clock,
        notices=tuple(dict.fromkeys(notices)),
    )


def _refuse_nothing(profile: Profile, given: _Given) -> None:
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
