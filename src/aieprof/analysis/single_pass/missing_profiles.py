"""`unknown` for a simulation that lacks profiles: what its files show, and which would decide."""

from collections.abc import Iterator

from aieprof.analysis.conclusions import Basis, Evidence, Limit, Verdict
from aieprof.analysis.figures import Figures
from aieprof.analysis.rows import PortRow
from aieprof.analysis.simulation import hides_its_kernel, profiled_cores
from aieprof.analysis.thresholds import SATURATED
from aieprof.arch.generations import Generation
from aieprof.design.structure import Design, Direction, PortKind
from aieprof.notices import counted
from aieprof.profile.counters import name_tiles
from aieprof.profile.profile import Source

PROFILES = "profile_funct_C_R.txt and profile_instr_C_R.txt, which aiesimulator --profile writes"
_STATED_TIMES = ("printed-timings", "simulated-time")
"""The notices that give what a log holds by itself."""


def kernels_hidden_in_main(figures: Figures) -> Verdict | None:
    """`unknown` where each kernel was inlined, and so has no row in a function profile."""
    cores = profiled_cores(figures.profile)
    hidden = [core.totals.tile for core in cores if hides_its_kernel(core)]
    if not hidden or figures.calls or any(core.kernel_calls for core in cores):
        return None
    message = (
        f"On {name_tiles(hidden)}, the kernel was inlined into main, and only "
        "profile_instr_C_R.txt, which aiesimulator --profile writes, tells its work from waiting."
    )
    return Verdict(Limit.UNKNOWN, None, " ".join([*_port_timings(figures), message]))


def build_alone(figures: Figures) -> Verdict | None:
    """`unknown` for a Vitis build without a run, with the files to add."""
    profile = figures.profile
    if not (profile.design and _is_of_vitis(profile.design)):
        return None
    if profile.has_measurements or profile.source:
        return None
    message = f"These files hold a build and no run. To see what takes the time, add {PROFILES}."
    return Verdict(Limit.UNKNOWN, None, message, next_step="aieprof annotate RUN")


def _is_of_vitis(design: Design) -> bool:
    """Only Vitis has PLIOs, names its kernels for XRT's settings or builds for the first AIE."""
    return (
        any(port.kind is PortKind.PLIO for port in design.ports)
        or any(kernel.selector for kernel in design.kernels)
        or design.geometry.generation is Generation.AIE
    )


def ports_alone(figures: Figures) -> Verdict | None:
    """`unknown` for a simulation that timed no core, with what its ports show."""
    profile = figures.profile
    profiled = any(core.cycles is not None for core in profile.cores)
    if profile.source is not Source.SIMULATOR or profiled or profile.traces:
        return None
    stamped = _stamped_outputs(figures)
    sentences = list(_port_timings(figures))
    if not sentences and any(row.stated_mb_per_s for row in figures.ports):
        sentences = ["These files give each port's average rate, and nothing of the cores."]
    if not figures.ports:
        stated = [each.message for each in profile.notices if each.code in _STATED_TIMES]
        sentences = [*stated, "The simulator timed no port and no core in these files."]
    shares = {row.name: share for row in stamped if (share := _share_in_frames(row))}
    busiest = max(shares, key=shares.__getitem__, default=None)
    if busiest and shares[busiest] >= SATURATED:
        sentences.append(
            f"{busiest} hardly pauses, so the width or the clock of a port may be the limit."
        )
    sentences.append(f"To see what takes the time, add {PROFILES}.")
    title = f"time that the busiest output, {busiest}, is sending"
    evidence = (Evidence(title, shares[busiest], "fraction"),) if busiest else ()
    periodic = any(row.period_ns for row in stamped)
    basis = Basis.SINGLE_PASS if stamped and not periodic else Basis.STEADY
    return Verdict(Limit.UNKNOWN, None, " ".join(sentences), evidence, basis=basis)


def _stamped_outputs(figures: Figures) -> list[PortRow]:
    return [
        r for r in figures.ports if r.last_ns is not None and r.direction is not Direction.INPUT
    ]


def _port_timings(figures: Figures) -> Iterator[str]:
    rows = _stamped_outputs(figures)
    if not rows:
        return
    first, last = min(row.first_ns or 0 for row in rows), max(row.last_ns or 0 for row in rows)
    yield (
        f"The first output leaves {first:,.0f} ns after the simulation starts, and the last at "
        f"{last:,.0f} ns. These times include setting the array up."
    )
    slowest = max(rows, key=lambda row: row.period_ns or 0)
    if slowest.period_ns and slowest.frames:
        frames = counted(slowest.frames, "frame")
        yield f"{slowest.name} sends {frames}, one every {slowest.period_ns:,.1f} ns."
    elif slowest.steady_beats_per_us:
        yield f"{slowest.name} sends one stream, at {slowest.steady_beats_per_us:,.1f} beats/us."


def _share_in_frames(row: PortRow) -> float | None:
    """Of the period or, without one, of the time until its last beat."""
    if not (row.frame_beats_per_us and row.beats and row.last_ns):
        return None
    if row.period_ns and row.steady_beats_per_us:
        return min(row.steady_beats_per_us / row.frame_beats_per_us, 1)
    return min(row.beats / row.frame_beats_per_us * 1000 / row.last_ns, 1)
