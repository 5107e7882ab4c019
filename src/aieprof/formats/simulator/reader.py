"""The `Reader` for everything that one simulation leaves behind."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from aieprof.arch.generations import Generation, Tile
from aieprof.design.structure import Design
from aieprof.design.symbols import Program, Symbol
from aieprof.formats.reading import UNREADABLE_FILE, Context, InputFile, read_each
from aieprof.formats.simulator.log import SimulatorLog
from aieprof.formats.simulator.printed_timings import quoted
from aieprof.formats.simulator.profile_writer import MODEL_AUTHOR
from aieprof.formats.simulator.profiles import FILE_NAME
from aieprof.formats.simulator.runs import Simulation, choose_run, kind_of
from aieprof.notices import Notice, counted, listed
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.profile.simulation import CoreTotals


def claims(file: InputFile) -> bool:
    return kind_of(file) is not None


def read(files: Sequence[InputFile], context: Context) -> Profile:
    """One run. Where the files are of several, a notice names those that are left out."""
    # Every file of every folder is offered to `claims`, so the parsers are imported only here.
    from aieprof.formats.simulator.cores import read_cores
    from aieprof.formats.simulator.ports import read_ports
    from aieprof.formats.simulator.waveforms import read_vcd

    notices: list[Notice] = []
    run = choose_run(files, notices)
    design = context.design
    generation = context.generation or _stated_generation(run, design)
    clock = context.clock or _stated_clock(run, design)
    if run.log:
        notices += _log_notices(run.log)
    cores = read_cores(run.profiles, context.progress, notices)
    transfers = read_ports(run, context, notices)
    programs = _programs(cores, design)
    dumps = read_each(
        [run.vcd] if run.vcd else [],
        lambda file: read_vcd(file, generation, clock, design, programs),
        notices,
    )
    dump = dumps[0] if dumps else Profile()
    if run.log and not cores and not dump.traces:
        cores = [CoreTotals(tile, None, None, None) for tile in run.log.cores]
    notices += [*dump.notices, *_file_notices(run)]
    modelled = any(MODEL_AUTHOR in file.text for file in run.profiles)
    return Profile(
        source=Source.MODEL if modelled else Source.SIMULATOR,
        generation=generation,
        clock=clock or dump.clock,
        design=design,
        notices=tuple(notices),
        traces=dump.traces,
        calls=dump.calls,
        cores=tuple(cores),
        transfers=tuple(transfers),
        files=tuple(path for path in run.paths if not _refused(path, notices)),
        snapshots=(run.log.stall_table,) if run.log and run.log.stall_table else (),
    )


def _refused(path: Path, notices: Sequence[Notice]) -> bool:
    return any(n.code == UNREADABLE_FILE and n.message.startswith(f"{path}:") for n in notices)


def _stated_generation(run: Simulation, design: Design | None) -> Generation | None:
    stated = (
        each.generation for each in (run.summary, run.log, design and design.geometry) if each
    )
    return next(filter(None, stated), None)


def _stated_clock(run: Simulation, design: Design | None) -> Clock | None:
    for record in (run.summary, run.log):
        if record and record.clock_mhz:
            return Clock(record.clock_mhz, record.path.name)
    if design and design.clock_mhz:
        return Clock(design.clock_mhz, design.origin or "the design")
    return None


def _programs(cores: Sequence[CoreTotals], design: Design | None) -> dict[Tile, Program]:
    """Each core's functions by address. A profile's own are preferred, being of the same run."""
    programs = dict(design.programs) if design else {}
    for core in cores:
        symbols = [
            Symbol(function.pc, function.last_pc + 1 - function.pc, function.name)
            for function in core.functions
            if function.pc is not None and function.last_pc is not None
        ]
        if symbols:
            programs[core.tile] = Program(tuple(sorted(symbols)))
    return {tile: program for tile, program in programs.items() if program.symbols}


def _log_notices(log: SimulatorLog) -> Iterator[Notice]:
    if log.hang:
        yield Notice.warning(
            "simulation-hang",
            f'The simulator reports a hang in {log.path}: "{log.hang}". Check that the input '
            "files hold enough data, and that each stream is written as often as it is read.",
        )
    if log.earlier_runs:
        yield Notice.warning(
            "other-simulator-run",
            f"{log.path} holds {log.earlier_runs + 1} simulations, and this report covers the "
            "last. Save another's part to a file of its own to report on it.",
        )
    if log.printed_timings:
        yield Notice.info(
            "printed-timings",
            f"The design's own code printed {quoted(log.printed_timings)}. These are in "
            f"{log.path.name}, and aieprof has not checked them.",
        )
    if log.stall_table and not log.finished:
        return  # It did not crash, and the analysis says why it ended.
    if not log.finished:
        ending = f'Its last line is: "{log.last_line}".' if log.last_line else "It is empty."
        yield Notice.warning(
            "simulation-unfinished",
            f"{log.path} ends before the simulation did, so the run crashed, was stopped or is "
            f"still going. Profiles and throughputs are written only at the end. {ending}",
        )
        return
    length = None if log.simulated_ps is None else f"{log.simulated_ps / 1000:,.1f} ns"
    if not log.cores_finished:
        ended = f"ended after {length}" if length else "ended"
        yield Notice.warning(
            "cores-unfinished",
            f"The simulation {ended} while it was still waiting for the cores, as after a "
            "time-out or a hang. The figures cover an incomplete run.",
        )
    elif length:
        told = f", for {counted(log.iterations, 'iteration')}" if log.iterations else ""
        yield Notice.info("simulated-time", f"The simulation covers {length}{told}.")


def _file_notices(run: Simulation) -> Iterator[Notice]:
    stopped = run.log and run.log.stall_table
    if not (run.profiles or stopped) and (run.log or run.summary or run.rate_table):
        yield Notice.info(
            "profiles-missing",
            "No function profile was read, so cycles and instructions per function are lacking. "
            "Run aiesimulator with --profile, and report on the folder that it was started in.",
        )
    reports = run.summary.reports if run.summary else frozenset()
    names = [file.path.name for file in run.profiles if FILE_NAME.fullmatch(file.path.name)]
    stale = [name for name in names if name not in reports]
    # Hardware emulation lists no profile at all.
    if stale and any(map(FILE_NAME.fullmatch, reports)):
        yield Notice.warning(
            "stale-profiles",
            f"The run summary does not list {listed(stale)}. Such files are usually left from "
            "an earlier run, and their tiles' figures with them. Empty the folder and run again.",
        )
