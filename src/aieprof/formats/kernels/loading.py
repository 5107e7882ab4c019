"""Reads each core's files into a `CoreBuild`, with what the other cores and the run add."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.design.kernel_calls import kernel_calls
from aieprof.errors import AieprofError, InputError
from aieprof.formats.kernels.core_files import BUILD_KINDS, PROGRAM_KINDS, CoreFiles, FileKind
from aieprof.formats.kernels.finding import KernelFiles
from aieprof.formats.kernels.joining import read_core, read_schedules
from aieprof.formats.reading import UNREADABLE_FILE
from aieprof.notices import Notice, listed
from aieprof.profile.counters import name_tiles
from aieprof.profile.traces import PcTrace
from aieprof.program.build import CoreBuild
from aieprof.progress import Progress, no_progress


def read_builds(
    found: KernelFiles, tiles: Collection[Tile] = (), progress: Progress = no_progress
) -> list[CoreBuild]:
    """One for each core, or for each of `tiles`. Damage is added to `found.notices`."""
    notices = found.notices
    programs = {t: files for t, files in found.cores.items() if PROGRAM_KINDS & files.keys()}
    cores = programs or found.cores
    wanted = sorted((t for t in cores if not tiles or t in tiles), key=lambda tile: tile or ())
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
    if programs and not all(build.schedules for build in builds):
        builds = _with_other_logs(builds, found)
    traced = _traced(found.run.pc_traces)
    if strangers := [tile for tile in traced if tile not in programs]:
        message = (
            f"The trace of {name_tiles(strangers)} is left out, since no ELF or listing is named "
            "after that core. Give the linked program, and the design that places it."
        )
        notices.append(Notice.warning("trace-without-program", message))
    return [
        replace(
            build,
            kernels=kernel_calls(found.design, build.tile) or build.kernels,
            traced=traced.get(build.tile, {}) if build.tile and build.code.linked else {},
        )
        for build in builds
    ]


def _with_other_logs(builds: list[CoreBuild], found: KernelFiles) -> list[CoreBuild]:
    """A core that reuses another's object file logs only the link."""
    read = {build.tile for build in builds}
    logs = [build.schedules for build in builds]
    logs += [
        read_schedules(files, found.notices) for t, files in found.cores.items() if t not in read
    ]
    distinct = list(dict.fromkeys(filter(None, logs)))
    pooled = tuple(dict.fromkeys(schedule for log in distinct for schedule in log))
    # Of several logs, only a loop's source line can tell which is meant.
    return [
        replace(build, schedules=pooled)
        if pooled and not build.schedules and (build.read_debug or len(distinct) == 1)
        else build
        for build in builds
    ]


def _programs(tile: Tile | None, files: CoreFiles) -> list[CoreFiles]:
    """Several ELF files or listings that name no core are each a program of their own."""
    if tile or all(len(files.get(kind, ())) <= 1 for kind in BUILD_KINDS):
        return [files]
    logs = {FileKind.LOG: files.get(FileKind.LOG, [])}
    return [{kind: [file], **logs} for kind in files if kind in BUILD_KINDS for file in files[kind]]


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


def _traced(traces: Sequence[PcTrace]) -> dict[Tile, dict[str, Counter[int]]]:
    """Each core's cycles by event and address. An event counts from the first pass that has it."""
    by_tile: dict[Tile, dict[str, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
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
