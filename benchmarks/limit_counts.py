"""For `benchmarks.limits`: input that is limited by a count, and not by its bytes."""

import os
import shutil
from pathlib import Path

from aieprof.analysis.whatif.changes import MAX_SWEEP
from aieprof.formats import walking, xrt_ini
from aieprof.formats.counters.series import MAX_COUNTERS
from aieprof.formats.host.vtf import MAX_HEAD_LINES
from aieprof.formats.kernels.limits import MOST_JUMPS
from aieprof.model.engine.array import MAX_ACTOR_STEPS, MAX_STEPS
from aieprof.model.hardware.packets import MAX_FRAMES
from aieprof.model.recorder import MAX_READINGS
from aieprof.report.timeline.tracks import SPAN_LIMIT
from benchmarks import captures, counters, host, model
from benchmarks.limit_files import Arguments, Limit
from benchmarks.measure import AIEPROF, measure
from tests.kernels.programs import Program

_CHAIN_STEPS = 2600
"""In an iteration of `model.SHAPES`: six for each kernel, and two for each port."""
_CORE_STEPS = 6


def _saved(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def _one_core(iterations: int, cycles: int = 100, size: int = 128) -> str:
    """Its ports drift, so that the engine can skip no iteration."""
    return (
        f'version = 1\ndevice = "vc1902"\niterations = {iterations}\n'
        "ports.i = { width_bits = 32, clock_mhz = 333.331 }\nports.o = { width_bits = 32 }\n"
        f"kernels.k = {{ cycles = {cycles} }}\n"
        f'connections.a = {{ from = "i", to = "k", bytes = {size} }}\n'
        f'connections.b = {{ from = "k", to = "o", bytes = {size} }}\n'
    )


def _run(folder: Path, design: str, ini: str = "") -> Arguments:
    settings: Arguments = ["--ini", _saved(folder / "xrt.ini", ini)] if ini else []
    return ["run", _saved(folder / "design.toml", design), "-o", folder / "run", *settings]


def _chains(iterations: int) -> str:
    text = model.design(model.SHAPES["drifting"], 512)
    return text.replace(f"= {model.ITERATIONS}\n", f"= {iterations}\n")


def crowded_folder(folder: Path, size: int) -> Arguments:
    shutil.copy(captures.SMALL / "trace.txt", folder)
    for number in range(size - 1):
        (own := folder / "logs" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        _saved(own / f"{number}.log", "the host printed something\n" * 400)
    return ["report", folder]


def many_counters(folder: Path, size: int) -> Arguments:
    places = [f"{n % 50},{n // 50 % 8},{n // 400 + 22},{n // 400 + 22},0" for n in range(size)]
    rows = (f"{n},{place},{n},{n * 10**6},0,\n" for n in range(1, 101) for place in places)
    return ["report", _saved(folder / "aie_profile_edge.csv", counters.HEADER + "".join(rows))]


def host_names(folder: Path, size: int) -> Arguments:
    names = "".join(f"{n + 100},range{n}\n" for n in range(size - host.HEAD.count("\n")))
    events = "1,0,0.1,1,API_CALL,6\n2,1,0.2,1,API_CALL,6\n\nDEPENDENCIES\n"
    text = host.HEAD.replace("MAPPING\n", f"MAPPING\n{names}") + events
    return ["report", _saved(folder / "native_trace.csv", text)]


def settings(folder: Path, size: int) -> Arguments:
    entries = ";".join(f"{{{n % 50},{n // 50 % 8}}}:s2mm_throughputs:0" for n in range(size))
    text = f"[Debug]\naie_profile=true\n[AIE_profile_settings]\ntile_based_aie_metrics={entries}\n"
    return ["check", _saved(folder / "xrt.ini", text)]


def jumps(folder: Path, size: int) -> Arguments:
    loops = "".join(f"to{n}: NOP\nBNEZ r1, #to{n // 2}\n" for n in range(size - 1))
    listing = Program(f"main():\n{loops}RET lr\nNOP x5").listing()
    return ["annotate", _saved(folder / "4_0.lst", listing)]


def spans(folder: Path, size: int) -> Arguments:
    """Pulses of one slot, nearly all of them in Repeat frames."""
    whole, rest = divmod(size - 1, 1023)
    words = ["f0000000", "00000000", "01fefefe", *["dbfffefe"] * whole, f"{0xD800 | rest:x}fefe"]
    packets = (captures.packet(0, words[at : at + 7]) for at in range(0, len(words), 7))
    path = captures.written(folder / "trace.txt", packets)
    return ["export", path, "--format", "perfetto", "-o", os.devnull, "--force"]


def sweep(folder: Path, size: int) -> Arguments:
    measure([*AIEPROF, *_run(folder, _one_core(20))], repeats=1)
    return ["whatif", folder / "run", "--sweep", f"k.cycles=1..{size}"]


def steps(folder: Path, size: int) -> Arguments:
    return _run(folder, _chains(size // _CHAIN_STEPS + (size > MAX_STEPS)))


def core_steps(folder: Path, size: int) -> Arguments:
    return _run(folder, _one_core(size // _CORE_STEPS + (size > MAX_ACTOR_STEPS)))


def readings(folder: Path, size: int) -> Arguments:
    """Three counters, read each microsecond, on a core whose calls take a millisecond."""
    ini = (
        "[Debug]\naie_profile = true\n[AIE_profile_settings]\ninterval_us = 1\n"
        "tile_based_aie_metrics = all:stalls\n"
    )
    return _run(folder, _one_core(size // 3001 + 2 * (size > MAX_READINGS), 1_250_000), ini)


def frames(folder: Path, size: int) -> Arguments:
    """A slow input port in each of 39 columns. Each of its 128 words takes a frame."""
    ini = (
        "[Debug]\naie_trace = true\n[AIE_trace_settings]\nbuffer_size = 1G\n"
        "tile_based_interface_tile_metrics = all:input_ports\n"
    )
    return _run(
        folder, _chains(size // (39 * 128) + 1 if size > MAX_FRAMES else size // (39 * 129)), ini
    )


COUNTS = {
    "folder": Limit(walking.MAX_FILES, crowded_folder, "files"),
    "counter-series": Limit(MAX_COUNTERS, many_counters, "counters"),
    "host-head": Limit(MAX_HEAD_LINES, host_names, "lines"),
    "ini": Limit(xrt_ini.MOST_ENTRIES, settings, "entries"),
    "jumps": Limit(MOST_JUMPS, jumps, "jumps"),
    "export": Limit(SPAN_LIMIT, spans, "spans"),
    "sweep": Limit(MAX_SWEEP, sweep, "points"),
    "model-steps": Limit(MAX_STEPS, steps, "steps"),
    "core-steps": Limit(MAX_ACTOR_STEPS, core_steps, "steps"),
    "readings": Limit(MAX_READINGS, readings, "readings"),
    "frames": Limit(MAX_FRAMES, frames, "frames"),
}
