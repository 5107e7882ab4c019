import subprocess
import sys

import numpy as np

from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.packets import Unit

REPORT_AND_LIST_MODULES = """
import sys
from aieprof.cli.main import cli
cli(["report", sys.argv[1], "--slots", "INSTR_EVENT_0,INSTR_EVENT_1"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
NOT_FOR_A_TRACE = (
    "aieprof.analysis.kernels",
    "aieprof.analysis.single_pass.latency",
    "aieprof.analysis.steady.critical_cycle",
    "aieprof.analysis.steady.loop_places",
    "aieprof.analysis.verdict.wait_cycle",
    "aieprof.arch.metric_sets",
    "aieprof.formats.kernels",
    "aieprof.formats.manifest",
    "aieprof.formats.mlir.reader",
    "aieprof.formats.mlir.setup",
    "aieprof.formats.simulator",
    "aieprof.formats.vitis.design",
    "aieprof.model.engine",
    "aieprof.profile.host",
    "aieprof.profile.simulation",
    "aieprof.profile.status",
    "aieprof.program.code",
    "jinja2",
    "numpy.ma.",
    "pydantic",
)


def test_a_report_on_a_bare_trace_imports_nothing_for_other_files(tmp_path):
    header = Unit(Tile(0, 2), Module.CORE, 0, 1).header
    start, two_calls, stop = [0xF000_0000, 0], 0x0818_0818, 0xDC00_0000
    path = tmp_path / "trace.bin"
    np.array([header, *start, *[two_calls] * 4, stop] * 2, "<u4").tofile(path)
    command = [sys.executable, "-c", REPORT_AND_LIST_MODULES, path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "event0..event1" in done.stdout
    assert [name for name in done.stderr.split() if name.startswith(NOT_FOR_A_TRACE)] == []
