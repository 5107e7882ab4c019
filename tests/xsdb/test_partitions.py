"""The Tcl commands on a design in a partition, and on an array that is gated or released."""

import json
import subprocess
from pathlib import Path

import pytest

from aieprof import xsdb
from tests.formats.vitis import work
from tests.xsdb.fake_xsdb import tclsh_environment

# The register file, with a note of each column that is read or written.
BOARD = """
source {%s}
proc note {call operation} {
    set address [lindex [lsearch -all -inline -not $call -*] 1]
    if {$address >> 41} {set ::columns([expr {$address >> 25 & 127}]) 1}
}
trace add execution mrd enter note
trace add execution mwr enter note
proc column_clock {column on} {
    set base [expr {(1 << 41) + ($column << 25)}]
    set ::words([expr {$base + 0xFFF00}]) 0x3B
    set ::words([expr {$base + 0xFFF20}]) $on
}
source {%s}
"""
COUNT = "aieprofile start -tile-based-aie-metrics all:heat_map -samples 2"
TRACE = "aietrace start -config-level functions -base-address 0x1000 -depth 4096"
EVENT = "aieevent start g.out io_stream_running_event_count"


@pytest.fixture
def run(tmp_path):
    """Runs Tcl beside a design that starts at column 20. Gives its output and columns touched."""

    def run(script, *, schema=2, width=10, environment=None):
        config = work.control_config(schema)
        metadata = config["aie_metadata"]
        metadata["driver_config"]["partition_overlay_start_cols"] = [20]
        metadata["driver_config"]["partition_num_cols"] = width
        metadata["TraceGMIOs"] = [metadata["GMIOs"]["gmio0"] | {"channel_number": 0}]
        (tmp_path / "Work").mkdir(exist_ok=True)
        (tmp_path / "Work" / "aie_control_config.json").write_text(json.dumps(config))
        sources = (
            Path(__file__).with_name("register_file.tcl"),
            Path(xsdb.__file__).with_name("aieprof.tcl"),
        )
        (tmp_path / "script.tcl").write_text(
            f"{BOARD % sources}\ncatch {{{script}}} said\nputs $said\nputs =[array names columns]"
        )
        done = subprocess.run(
            ["tclsh", "script.tcl"],
            cwd=tmp_path,
            env=tclsh_environment() | (environment or {}),
            capture_output=True,
            text=True,
            check=True,
        )
        said, _, columns = done.stdout.rpartition("\n=")
        return " ".join((said + done.stderr).split()), {
            *map(int, columns.partition("\n")[0].split())
        }

    return run


@pytest.mark.parametrize("schema", [1, 2, 3])
def test_each_command_touches_the_partitions_own_columns(run, schema):
    script = f"puts [aiestatus examine]; {COUNT}; {EVENT}; {TRACE}; aietrace stop"
    said, columns = run(script, schema=schema)
    assert "(24, 3)" in said
    assert "aie_trace_" in said
    assert {24, 26, 27} <= columns <= set(range(24, 28))


def test_a_selector_counts_columns_within_the_partition(run):
    assert run(COUNT.replace("all:heat_map", "{{7,2}:heat_map}"))[1] == {27}


@pytest.mark.parametrize("command", [COUNT, f"{COUNT} -dry-run", TRACE, "aiestatus examine"])
def test_a_tile_outside_the_partition_is_refused(run, command):
    said, columns = run(command, width=6)
    assert "lies outside the design's partition, columns 20 to 25" in said
    assert (columns, "wrote" in said) == (set(), False)


def test_a_gated_column_is_refused(run):
    said, _ = run(f"column_clock 24 1; column_clock 27 0; {COUNT}")
    assert ("Tile (27, 5) has no clock" in said, "wrote" in said) == (True, False)


def test_a_trace_is_read_back_after_the_array_was_released(run, tmp_path):
    release = "column_clock 24 0; column_clock 27 0; puts released"
    said, _ = run(f"{TRACE}; {release}; aietrace stop")
    afterwards = said.partition("released")[2]
    assert "released before the trace was stopped" in afterwards
    assert "wrote" not in afterwards
    assert list(tmp_path.glob("aie_trace_*.txt"))
    assert not (tmp_path / "aieprof-restore.tcl").exists()


def test_the_child_starts_under_the_python_variables_of_amds_tools(run, tmp_path):
    theirs = {"PYTHONHOME": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path)}
    said, _ = run("puts [aiestatus -help]; puts $::env(PYTHONHOME)", environment=theirs)
    assert "aiestatus examine" in said
    assert str(tmp_path) in said
