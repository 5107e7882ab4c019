"""Inputs, and commands on them, that between them fill every JSON member."""

from pathlib import Path

import numpy as np
from click.testing import CliRunner

from aieprof.arch.generations import Module
from aieprof.cli.main import cli
from aieprof.formats.trace.encoder import encode_event_pc, interleave
from aieprof.formats.trace.packets import Unit
from aieprof.formats.trace.words import padded_text
from tests.captures import CORE, KERNEL_SLOTS, pulses, runs_of, write_capture
from tests.formats.simulator import samples as simulator

JSON_COMMANDS = [
    "report run",
    "report addresses.txt",
    f"report two-lengths.txt --slots {KERNEL_SLOTS}",
    "report simulation",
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
    for command in ("demo -o run", "plan stalls --design run -o plan"):
        assert CliRunner().invoke(cli, command.split()).exit_code == 0
    Path("faulty.ini").write_text("[Debug]\naie_profile = yes\n")
    times, ones = np.arange(1, 4), np.ones(3, np.int64)
    payload = encode_event_pc(times, times * 16, ones, ones, start=1, end=9, timer=7)
    words = interleave([(Unit(CORE, Module.CORE, 0, 1), payload)])
    Path("addresses.txt").write_bytes(padded_text(words))
    starts = range(100, 4900, 400)
    ends = [start + (30 if start % 800 == 100 else 300) for start in starts]
    write_capture(Path("two-lengths.txt"), runs_of(pulses(*starts), pulses(*ends)))
    profiles = {
        "profile_funct_4_0.txt": simulator.function_text(),
        "profile_instr_4_0.txt": simulator.instruction_text(),
    }
    simulator.write(Path("simulation"), profiles)
