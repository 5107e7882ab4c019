"""From paths to a `Profile`: reads each run with its design, and joins them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from aieprof.arch.generations import Generation, parse_generation
from aieprof.errors import AieprofError
from aieprof.formats import design_files, in_memory, unread
from aieprof.formats.design_files import DesignFiles
from aieprof.formats.given_files import find_design, refuse_nothing, sort_files
from aieprof.formats.reading import Context
from aieprof.formats.runs import TRACES, Run
from aieprof.formats.slot_list import parse_slots
from aieprof.profile.merge import in_sequence
from aieprof.profile.mismatch import design_mismatch
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.progress import Progress, no_progress

_SLOWEST_MHZ, _FASTEST_MHZ = 1, 100_000


def load(
    *paths: str | PathLike[str] | bytes | ArrayLike,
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
    given = sort_files([Path(path) for path in paths if isinstance(path, str | PathLike)])
    if buffers := [each for each in paths if not isinstance(each, str | PathLike)]:
        given.runs.append(Run(files=[(TRACES, file) for file in in_memory.trace_buffers(buffers)]))
    if design is None:
        found = find_design(given)
    elif isinstance(named := in_memory.path_or_builds(design), Path):
        found = design_files.read_named_design(named, given.notices)
    else:
        found = DesignFiles(builds=named)
    if not given.captures:
        given.notices += found.choice_notices()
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
    profile = in_sequence([Profile(notices=tuple(given.notices)), *parts])
    profile = _completed(profile, context)
    refuse_nothing(profile, given)
    return replace(profile, notices=(*profile.notices, *unread.unread_notices(given.unread)))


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
