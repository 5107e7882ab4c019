"""The simulator's log, whether in a file of its own or inside a console's output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from aieprof.arch.generations import Generation, Tile
from aieprof.files import read_text
from aieprof.formats import console
from aieprof.formats.reading import InputFile
from aieprof.formats.simulator.plio import PICOSECONDS
from aieprof.formats.simulator.printed_timings import printed_timings
from aieprof.formats.simulator.records import (
    DIRECTIONS,
    NUMBER,
    StatedRate,
    generation_of_part,
    known_clock_mhz,
)

if TYPE_CHECKING:
    from aieprof.profile.status import Snapshot

_USUAL_NAME = "aiesimulator.log"
_MARKS = (
    b"AIEsim feature license is",
    b"Loading device config from:",
    b"Simulation Finished, Sim result",
    b"| Average Throughput",
    b"IP-INFO: ",
)
"""Only the simulator prints these."""
WAITING = b"Waiting for core(s) of graph"
"""The graph API prints this on a board too, but there without the simulator's words on stalls."""
_STALL_MARKS = (b"in Hang State", b"Core Stall Status", b" stall ->")
_BANNER = re.compile(r"^\s*AI Engine Simulator\s+Version \d", re.M)
_START = re.compile(r"AIEsim feature license is found|Loading device config from:")
_RELEASE = "AIEsim feature license is released"
_END = re.compile(rf"Total Simulation time {NUMBER} ([fpnum]?s)\b")
_END_IN_2021 = re.compile(rf"@ *{NUMBER} */ *main\.sc_main *: *Simulation finished")
"""There each line has the simulated time, in nanoseconds."""
_RATE_ROW = re.compile(rf"([^|]+)\| *(IN|OUT) *\| *{NUMBER} *MB(?:ps|/s)", re.I)


@dataclass(frozen=True, slots=True)
class SimulatorLog:
    path: Path
    generation: Generation | None
    clock_mhz: float | None
    output_folder: str | None
    """The name of the folder that this run wrote to."""
    finished: bool
    """False if the log ends before the simulation did."""
    simulated_ps: float | None
    cores_finished: bool
    hang: str | None
    """The first line in which the simulator reports one."""
    stall_table: "Snapshot | None"
    last_line: str
    cores: tuple[Tile, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    """Port data files, relative to the log's folder where the log allows."""
    rates: tuple[StatedRate, ...]
    iterations: int | None
    """The most that any graph was told to run. None for a graph that runs until it is stopped."""
    printed_timings: tuple[str, ...]
    """The lines in which the test bench or a kernel printed a time or a rate."""
    earlier_runs: int
    """How many simulations the file holds before this one, its last."""


def is_log(file: InputFile) -> bool:
    """By its name, or by what only the simulator prints. A console may show that far down."""
    if file.path.name.lower() == _USUAL_NAME or _BANNER.search(file.text[:2048]):
        return True
    if not console.may_be_console(file):
        return False
    return console.holds(file, _MARKS) or (
        console.holds(file, [WAITING]) and console.holds(file, _STALL_MARKS)
    )


def read_log(path: Path) -> SimulatorLog:
    """What the last simulation in the file says."""
    from aieprof.formats.status.stall_table import read_stall_table

    *earlier, text = _simulations(console.without_colour(read_text(path, console.LIMIT_BYTES)))

    def first(pattern: str) -> str | None:
        match = re.search(pattern, text)
        return match[1].strip() if match else None

    def data_files(pattern: str) -> tuple[str, ...]:
        named = (name.strip().removeprefix(f"{start}/") for name in re.findall(pattern, text))
        return tuple(dict.fromkeys(named))

    start = first(r"Current Directory=(.*)")
    options = first(r"aiesim_options file path (.*)")
    hertz = first(rf"AIE Frequence?y: *{NUMBER}")  # 2021.1 misspells it.
    hang = re.search(r"(?i)(?:stall|hang|deadlock) detected", text)
    tiles = {(int(c), int(r)) for c, r in re.findall(r"array\.tile_(\d{1,3})_(\d{1,3})\.cm", text)}
    counts = [int(n) for n in re.findall(r"Set (-?\d{1,10}) iterations for the core", text)]
    simulated_ps, rates = _simulated_ps(text), tuple(_printed_rates(text))
    return SimulatorLog(
        path,
        generation=generation_of_part(first(r"Loading device config from: .*/(\w+)\.json")),
        clock_mhz=known_clock_mhz(float(hertz) / 1e6) if hertz else None,
        output_folder=PurePosixPath(options or "").parent.name or None,
        finished=simulated_ps is not None or bool(rates) or "Sim result:" in text,
        simulated_ps=simulated_ps,
        cores_finished=text.rfind("core(s) are done executing")
        >= text.rfind("Waiting for core(s) of graph"),
        hang=_line_at(text, hang.start()) if hang else None,
        stall_table=read_stall_table(text, path),
        last_line=_line_at(text, len(text.rstrip())),
        cores=tuple(Tile(*tile) for tile in sorted(tiles)),
        inputs=data_files(r"Starting to send data from file:(?: default case)?(.*)"),
        outputs=data_files(r"Starting to receive data into file:(.*)"),
        rates=rates,
        iterations=max(counts) if counts and min(counts) > 0 else None,
        printed_timings=printed_timings(text),
        earlier_runs=len(earlier),
    )


def _simulations(text: str) -> list[str]:
    """The simulator's part of each run in the text, without what other programs printed."""
    starts: list[int] = []
    seen: set[str] = set()
    for mark in _START.finditer(text):
        # A run prints each of the marks at most once.
        if not starts or mark[0] in seen:
            starts.append(mark.start())
            seen.clear()
        seen.add(mark[0])
    runs = [text[a:b] for a, b in zip(starts, [*starts[1:], len(text)], strict=False)] or [text]
    return [run[: run.rfind(_RELEASE)] if _RELEASE in run else run for run in runs]


def _simulated_ps(text: str) -> float | None:
    if end := _END.search(text):
        return float(end[1]) * PICOSECONDS[end[2]]
    end = _END_IN_2021.search(text)
    return float(end[1]) * PICOSECONDS["ns"] if end else None


def _line_at(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    return " ".join(text[start : start + 400].partition("\n")[0].split())[:160]


def _printed_rates(text: str) -> Iterator[StatedRate]:
    title = text.rfind("Average Throughput")
    if title < 0:
        return
    # A console may put a time stamp before each line.
    indent = max(text[text.rfind("\n", 0, title) + 1 : title].find("Port Name"), 0)
    for line in text[title:].splitlines():
        if row := _RATE_ROW.match(line[indent:].lstrip("| \t")):
            yield StatedRate(row[1].strip(), DIRECTIONS[row[2].upper()], float(row[3]))
