"""Inputs, and commands on them, that between them fill every JSON member."""

from pathlib import Path

import numpy as np
from click.testing import CliRunner

from aieprof.arch.generations import Module
from aieprof.cli.main import cli
from aieprof.formats.trace.encoder import encode_event_pc, interleave
from aieprof.formats.trace.packets import Unit
from tests.analysis.single_pass.test_verdict import ONE_ITERATION
from tests.analysis.steady.gemm_runs import gemm_trace
from tests.captures import CORE, KERNEL_SLOTS, pulses, runs_of, write_capture
from tests.formats.host import writing as host
from tests.formats.mlir import gemm
from tests.formats.simulator import samples as simulator
from tests.formats.status import writing as status
from tests.formats.trace.captures import padded_text
from tests.kernels import fir

JSON_COMMANDS = [
    "report run",
    "report addresses.txt",
    f"report two-lengths.txt --slots {KERNEL_SLOTS}",
    "report simulation",
    "report one-pass",
    "report hung.json --design stream-deadlock",
    "report host",
    "report gemm.txt --design gemm.mlir --macs 4096:bf16 --wall-us 900 --clock-mhz 1000",
    "annotate kernel",
    "estimate one-pass.toml --sweep k.cycles=100,200",
    "estimate farrow",
    "whatif run",
    "whatif run --set d_s.cycles=50%",
    "diff run run --fail-over 5",
    "check plan/pass-1/xrt.ini --design run",
    "check faulty.ini --design run --fix -o fixed.ini --force",
    "plan dma --design run",
    "metrics",
]


def write_samples():
    """Writes into the working directory what `JSON_COMMANDS` name."""
    Path("one-pass.toml").write_text(ONE_ITERATION)
    for command in (
        "demo -o run",
        "plan stalls --design run -o plan",
        "run one-pass.toml -o one-pass",
        "run stream-deadlock -o stream-deadlock",
    ):
        assert CliRunner().invoke(cli, command.split()).exit_code == 0
    Path("faulty.ini").write_text("[Debug]\naie_profile = yes\n")
    _write_captures()
    _write_files_of_amds_tools()


def _write_captures():
    times, ones = np.arange(1, 4), np.ones(3, np.int64)
    payload = encode_event_pc(times, times * 16, ones, ones, start=1, end=9, timer=7)
    words = interleave([(Unit(CORE, Module.CORE, 0, 1), payload)])
    Path("addresses.txt").write_bytes(padded_text(words))
    starts = range(100, 4900, 400)
    ends = [start + (30 if start % 800 == 100 else 300) for start in starts]
    write_capture(Path("two-lengths.txt"), runs_of(pulses(*starts), pulses(*ends)))
    trace = gemm_trace(wait=lambda fifo, call: 3000)
    units = [Unit(trace.tile, Module.CORE, 0, 1)]
    write_capture(Path("gemm.txt"), trace.runs, units, trace.end)
    Path("gemm.mlir").write_text(gemm.written())


def _write_files_of_amds_tools():
    fir.project(Path("kernel"))
    host.save(
        Path("host"),
        native_trace=host.host_trace(host.ONE_LAUNCH),
        device_trace_0=host.device_trace((1, 82, 88), (3, 83, 84), (6, 82, 87), (7, 83, 85)),
    )
    tiles = [
        status.tile(24, 0, "disabled, east_lock_stall"),
        status.tile(25, 0, "enabled, stream_stall_ms0"),
    ]
    Path("hung.json").write_text(status.bare_json(tiles))
    profiles = {
        "profile_funct_4_0.txt": simulator.function_text(),
        "profile_instr_4_0.txt": simulator.instruction_text(),
    }
    simulator.write(Path("simulation"), profiles)
