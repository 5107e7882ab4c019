"""Times `aieprof report` on a real 128-core run, a long PLIO file and a 200 MB VCD."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import AIEPROF, CORPUS, measure, show

VCD_BYTES = 200_000_000
BEATS = 2_000_000
CORES = 16
PERIOD_PS = 800

# The body is parsed when a signal is first used, so using one is part of loading.
PYWELLEN_LOAD = (
    "import sys, pywellen; len(next(iter(pywellen.Waveform(sys.argv[1]).all_vars())).tv)"
)

# What changes in every cycle while a core runs, as in a real dump: its pipeline and its buses.
BUSY_SIGNALS = (
    *(f"cm.proc.pc_E{stage}" for stage in "123456789AB"),
    *(f"cm.proc.iss.{bus}" for bus in ("PROGRAM_CNTR_out", "pm_ad_out", "pm_rd_in")),
    *(f"cm.proc.iss.dme_{bus}" for bus in ("ada_s_out", "rda_s_in", "ads_s_out", "wrs_s_out")),
)
EVENTS = ("event28_active", "event26_lock_stall", "event37_instr_vector", "event38_instr_load")
SIGNALS = (*BUSY_SIGNALS, *(f"cm.event_trace.{event}" for event in EVENTS))


def write_vcd(folder: Path, size: int = VCD_BYTES) -> Path:
    """Cores that call one kernel every 400 cycles, with the profiles that name its addresses."""
    generator = random.Random(1)
    path = folder / "run.vcd"
    with path.open("w") as stream:
        stream.write("$timescale 1 ps $end\n$scope module SystemC $end\n")
        for core in range(CORES):
            write_profile(folder, core)
            for code, name in enumerate(SIGNALS, core * len(SIGNALS) + 1):
                full_name = f"tl.math_engine.array.tile_{core}_1.{name}"
                stream.write(f"$var wire {1 if 'event' in name else 32} {code} {full_name} $end\n")
        stream.write("$upscope $end\n$enddefinitions $end\n")
        iteration = [
            "".join(core_changes(core, cycle, generator) for core in range(CORES))
            for cycle in range(400)
        ]
        cycle = 0
        while stream.tell() < size:
            stream.write(f"#{cycle * PERIOD_PS}\n{iteration[cycle % 400]}")
            cycle += 1
    return path


def core_changes(core: int, cycle: int, generator: random.Random) -> str:
    first = core * len(SIGNALS) + 1
    pc = 1000 + 8 * (cycle - 50) if 50 <= cycle < 350 else 300 + 2 * cycle % 200
    values = [pc] * 13 + [generator.getrandbits(32) for _ in BUSY_SIGNALS[13:]]
    changes = dict(enumerate(values, first))
    active, stall, vector, load = range(first + len(values), first + len(SIGNALS))
    if cycle in (0, 10, 40):
        changes |= {active: 1, stall: int(cycle == 10)}
    if cycle % 4 == 0:
        changes |= {vector: cycle // 4 % 2, load: cycle // 4 % 2}
    return "".join(f"b{value:b} {code}\n" for code, value in changes.items())


def write_profile(folder: Path, core: int) -> None:
    rows = (f"1 1 1% 1 1 1 1 1% 1 1 1 {place}\n" for place in ("288 999 main", "1000 4000 kernel"))
    (folder / f"profile_funct_{core}_0.txt").write_text(
        f"Function profiling report information for array.tile_{core}_1.cm.proc.iss\n"
        f"{'----- ' * 14}\n{''.join(rows)}\n"
    )


def write_port_data(path: Path) -> Path:
    with path.open("w") as stream:
        for beat in range(BEATS):
            last = "TLAST\n" if beat % 256 == 255 else ""
            stream.write(f"T {1_000_000 + beat * 3200} ps\n{last}250545 -217222 226740 {beat} \n")
    return path


def main() -> None:
    report = (*AIEPROF, "report", "--format", "json")
    real_run = CORPUS / "aiesim" / "heterosvd-128core-2023.2"
    if real_run.is_dir():
        show(
            "128 cores with their design", measure([*report, real_run]).cpu_seconds, "s", at_most=3
        )
    with tempfile.TemporaryDirectory() as scratch:
        dump = write_vcd(Path(scratch))
        load = measure([sys.executable, "-c", PYWELLEN_LOAD, dump], repeats=2)
        show("200 MB VCD, pywellen's load", load.cpu_seconds, "s")
        for name, path in (("events", dump), ("events and calls", dump.parent)):
            cost = measure([*report, path], repeats=2)
            show(f"200 MB VCD, {name}", cost.cpu_seconds / load.cpu_seconds, "x load", at_most=2)
        port_data = write_port_data(Path(scratch) / "output.txt")
        cost = measure([*report, port_data, "--element-type", "int32"], repeats=2)
        show("PLIO file of 2 million beats", cost.cpu_seconds, "s")
        show("PLIO file, peak memory", cost.peak_mb, "MB")


if __name__ == "__main__":
    main()
