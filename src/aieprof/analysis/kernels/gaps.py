"""Notices on what an annotation lacks, and on the one file that would add it."""

import re
from collections.abc import Iterator, Sequence

from aieprof.analysis.kernels.annotation import Annotation
from aieprof.analysis.kernels.cores import AnnotatedCore
from aieprof.analysis.kernels.stalls import Cause, Stall
from aieprof.analysis.thresholds import ATTRIBUTED
from aieprof.notices import Notice, listed
from aieprof.profile.counters import name_tiles
from aieprof.program.build import CoreBuild

_LOOP_STATEMENT = re.compile(r"\b(for|while|do|goto|chess_\w+|[A-Z][A-Z_]{2,}\s*\()|unroll|pragma")


def gap_notices(annotation: Annotation) -> Iterator[Notice]:
    cores = list(dict.fromkeys(part.core for part in annotation.parts))
    if annotation.logged_loops:
        yield Notice.info(
            "listing-missing",
            "A log alone also lists the loops of functions that were never linked, and an inlined "
            "kernel's twice. The core's .lst or ELF would tell which are in the program.",
        )
    yield from _missing_files(annotation, [core.build for core in cores])
    yield from _open_waits(cores)
    yield from _doubtful_causes([stall for core in cores for stall in core.timing.stalls])
    yield from _changed_sources(annotation)


def _on(lacking: Sequence[CoreBuild], builds: Sequence[CoreBuild]) -> str:
    """Which cores a notice is about, unless it is all of them."""
    tiles = [build.tile for build in lacking if build.tile]
    return f" on {name_tiles(tiles)}" if tiles and len(lacking) < len(builds) else ""


def _missing_files(annotation: Annotation, builds: Sequence[CoreBuild]) -> Iterator[Notice]:
    kernels = [part for part in annotation.parts if part.scope.is_users]
    bare = list(dict.fromkeys(p.core.build for p in kernels if not p.scope.routine.has_assembly))
    if bare:
        yield Notice.info(
            "listing-missing",
            f"An ELF alone shows only the hardware loops{_on(bare, builds)}, and their length is "
            "the II unless they hold a branch. Chess's .lst, or the text of Peano's llvm-objdump "
            "-drz, would add branch loops, slot use, trips and an estimate.",
        )
    if lacking := [build for build in builds if build.read_debug is None]:
        yield Notice.info(
            "lines-missing",
            f"The core's ELF with its line table would add source lines{_on(lacking, builds)}. "
            "Vitis writes it to Work/aie/C_R/Release/C_R. With mlir-aie, compile with -g.",
        )
    # The compiler schedules no other loop as a whole.
    logging = (part for part in annotation.slowest if _may_have_log(part.core.build))
    loops = [row for part in logging for row in part.loops if row.straight]
    if loops and all(row.critical_cycle is None for row in loops):
        message = (
            "Chess's log, Work/aie/C_R/C_R.log, would add each loop's dependence and resource "
            "bounds. The compiler writes them with -v."
        )
        if any(build.schedules is not None for build in builds):
            message = (
                "The compiler's log has no entry for these loops, so their bounds are missing. It "
                "was written without -v, is of another build, or is of a core that reused "
                "another's object file: add that core's log."
            )
        yield Notice.info("log-missing", message)
    if lacking := [build for build in builds if not (build.counts or build.traced)]:
        yield Notice.info(
            "instruction-profile-missing",
            f"Nothing was measured{_on(lacking, builds)}, so the figures are the schedule's and "
            "hold no stalls. An instruction profile (aiesimulator --profile) or an event-PC trace "
            "of a core that ran would add them.",
        )


def _may_have_log(build: CoreBuild) -> bool:
    """Peano writes none, and mlir-aie keeps none of Chess's."""
    by_mlir_aie = any(routine.is_mlir_aie_main for routine in build.code.routines)
    return build.schedules is not None or (build.code.linked and not by_mlir_aie)


def _open_waits(cores: Sequence[AnnotatedCore]) -> Iterator[Notice]:
    gaps = {}
    for core in cores:
        build = core.build
        ended = any(stall.cause is Cause.DONE for stall in core.timing.stalls)
        charged = sum(count.cycles for count in build.counts.values())
        total = build.total_cycles or 0
        if build.tile and not ended and charged < ATTRIBUTED * total:
            gaps[build.tile] = (total - charged, total)
    if gaps:
        gap, total = max(gaps.values())
        yield Notice.warning(
            "cycles-unattributed",
            f"On {name_tiles(gaps)}, {'up to ' if len(gaps) > 1 else ''}{gap:,} of {total:,} "
            "cycles are charged to no instruction. A wait that is still open when the run ends is "
            "on no row, so the stalls are a lower bound.",
        )


def _doubtful_causes(stalls: Sequence[Stall]) -> Iterator[Notice]:
    if causes := sorted({stall.cause for stall in stalls if stall.by_elimination}):
        yield Notice.info(
            "stall-cause-inferred",
            f"The cause of some {listed(causes)} stalls was found by elimination: nothing else in "
            "the pipeline could wait that long.",
        )
    if any(stall.cause is Cause.UNKNOWN for stall in stalls):
        yield Notice.info(
            "stall-cause-unknown",
            "Some stalls have no cause, since the bundles before them could wait for several "
            "things, or for none. --bundles shows them.",
        )


def _changed_sources(annotation: Annotation) -> Iterator[Notice]:
    changed = []
    for line in dict.fromkeys(row.line for row in annotation.shown_loops if row.line):
        text = annotation.sources.get(line.path)
        near = text[max(line.number - 2, 0) : line.number] if text else []
        if text and (line.number > len(text) or not _LOOP_STATEMENT.search(" ".join(near))):
            changed.append(line)
    if changed:
        yield Notice.warning(
            "source-differs",
            f"The source has no loop at {listed(changed)}, where the build has one. If it was "
            "edited since, the cycles stand beside the wrong text.",
        )
