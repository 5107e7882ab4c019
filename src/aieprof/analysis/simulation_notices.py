"""What would mislead a reader of the simulator's profiles."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from aieprof.analysis.simulation import (
    ProfiledCore,
    hides_its_kernel,
    is_wrapper,
    profiled_cores,
    stall_shares,
    unreturned,
)
from aieprof.analysis.thresholds import ATTRIBUTED
from aieprof.notices import Notice
from aieprof.profile.counters import name_tiles
from aieprof.profile.profile import Profile, Source

if TYPE_CHECKING:
    from aieprof.profile.simulation import CoreTotals


def simulation_notices(profile: Profile) -> list[Notice]:
    """What the cores' profiles lack or leave open."""
    cores = [core for core in profile.cores if core.functions or core.by_instruction]
    notices = [
        *_unfinished(cores),
        *_kernels_without_rows(profiled_cores(profile)),
        *_idle(profile.cores),
    ]
    notices += _unattributed(cores)
    if any(row.name == "main" for core in profiled_cores(profile) for row in core.functions):
        message = (
            "Time in main is mostly waiting. The compiler writes main to take the locks of each "
            "kernel's buffers and to idle until the graph ends, so it is not a hot spot. Waits for "
            "streams and cascades count as the kernel's own cycles."
        )
        notices.append(Notice.info("main-is-waiting", message))
    if any(not core.functions for core in cores):
        message = (
            "An instruction profile has no times per call and none with descendants, and calls "
            "are counted at each function's first instruction. Add profile_funct_C_R.txt for those."
        )
        notices.append(Notice.info("function-profile-missing", message))
    elif cores and profile.source is Source.SIMULATOR and not any(c.by_instruction for c in cores):
        message = (
            "No instruction profile was read. The files profile_instr_C_R.txt would add stall "
            "cycles and the instructions that stall most."
        )
        notices.append(Notice.info("instruction-profile-missing", message))
    return notices


def _tiles(cores: Sequence["CoreTotals"]) -> str:
    return name_tiles(core.tile for core in cores)


def _unfinished(cores: Sequence["CoreTotals"]) -> Iterator[Notice]:
    # Every core enters main, so one without a finished call of it was still running.
    running = [
        core
        for core in cores
        if unreturned(core)
        or (core.instructions and any(f.name == "main" and not f.calls for f in core.functions))
    ]
    if running:
        known = sorted(((n, f, c.tile) for c in running for f, n in unreturned(c)), reverse=True)
        listed = "; ".join(f"{name} on {tile} ran {n:,} cycles" for n, name, tile in known[:3])
        yield Notice.warning(
            "function-never-returned",
            f"On {_tiles(running)}, a function had not returned when the simulation ended. The "
            "function profile counts finished calls only, so its rows and its cycle count lack "
            "that time." + (f" By the instruction profile, {listed}." if listed else ""),
        )


def _unattributed(cores: Sequence["CoreTotals"]) -> Iterator[Notice]:
    shares = {
        core.tile: sum(each.cycles for each in core.by_instruction) / core.cycles
        for core in cores
        if core.cycles and stall_shares(core)
    }
    if short := [tile for tile, share in shares.items() if share < ATTRIBUTED]:
        yield Notice.info(
            "cycles-unattributed",
            f"On {name_tiles(short)}, up to {1 - min(shares.values()):.0%} of the cycles are "
            "charged to no instruction, so the stall share is a lower bound. The core was not "
            "running then, or was in a stall that never ended.",
        )


def _kernels_without_rows(cores: Sequence[ProfiledCore]) -> Iterator[Notice]:
    recovered = [core for core in cores if core.inlined]
    hidden = [core.totals for core in cores if hides_its_kernel(core)]
    uncalled = [
        core.totals
        for core in cores
        if not core.kernel_calls and any(not is_wrapper(f.name) for f in core.totals.functions)
    ]
    if recovered:
        exact = all(kernel.exact for core in recovered for kernel in core.inlined)
        rough = " Without the core's ELF file, they include the few cycles that take its locks."
        yield Notice.info(
            "kernel-inlined",
            f"On {_tiles([core.totals for core in recovered])}, the kernel was inlined into main. "
            f"Its cycles come from the instruction profile.{'' if exact else rough}",
        )
    if hidden:
        yield Notice.warning(
            "kernel-inlined",
            f"On {_tiles(hidden)}, no kernel has a row: it was inlined into main, whose time "
            "there is work as well as waiting. Add profile_instr_C_R.txt, which tells them apart, "
            "or mark the kernel __attribute__((noinline)).",
        )
    if uncalled:
        names = [f.name for f in uncalled[0].functions if not is_wrapper(f.name)]
        yield Notice.warning(
            "kernel-not-called",
            f"On {_tiles(uncalled)}, no kernel finished a call ({', '.join(names[:3])}). Check "
            "the number of iterations, and that the input files hold enough data.",
        )


def _idle(cores: Sequence["CoreTotals"]) -> Iterator[Notice]:
    idle = [core for core in cores if core.instructions == 0]
    if idle:
        yield Notice.info(
            "idle-cores",
            f"On {_tiles(idle)}, the profile is all zeros: no code ran there, as on a tile that "
            "only holds buffers or whose graph was not started.",
        )
