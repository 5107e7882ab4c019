"""What `aieprof record` does about the habits of XRT's versions and platforms."""

import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from aieprof.cli.output import command_line
from aieprof.device.ini_search import find_ini
from aieprof.record import ending, install_ini
from aieprof.record.host import find_host
from tests.folders import said
from tests.record.support import DESIGN, FAKE, STALLS, intact, script

TRACE = "[Debug]\naie_trace = true\n[AIE_trace_settings]\n"
TRACE += "tile_based_aie_tile_metrics = all:functions\n"
NPU_DESIGN = """\
module {
  aie.device(npu1_1col) {
    %tile = aie.tile(0, 2)
    func.func private @scale()
    %core = aie.core(%tile) {
      func.call @scale() : () -> ()
      aie.end
    }
  }
}
"""


@pytest.mark.parametrize(("version", "saves_early"), [("2.19.194", True), ("2.20.197", False)])
def test_a_longer_run_is_advised_only_where_xrt_saves_trace_early(record, version, saves_early):
    Path("lib/libxrt_coreutil.so.2.24.0").rename(f"lib/libxrt_coreutil.so.{version}")
    Path("trace.ini").write_text(TRACE)
    result = record("hang", options=("--ini", "trace.ini", "--timeout", "0.2"))
    assert "leave on SIGINT" in result.said
    assert ("file_dump_interval_s" in result.said) is saves_early


def test_todays_settings_are_rewritten_for_an_xrt_without_their_section(record):
    Path("lib/libxrt_coreutil.so.2.24.0").rename("lib/libxrt_coreutil.so.2.13.0")
    assert record("show", "counters").exit_code == 0
    assert "aie_profile_core_metrics = stalls" in Path("seen.ini").read_text()


def test_a_profiling_directory_does_not_reach_xrt(record, monkeypatch):
    Path("xrt.ini").write_text("[Debug]\nprofiling_directory = prof\n")
    monkeypatch.setenv("Debug.profiling_directory", "prof")
    assert record("show", "counters").exit_code == 0
    assert "\n# profiling_directory = prof\n" in Path("seen.ini").read_text()
    assert "Debug.profiling_directory" not in install_ini.environment_for(Path("xrt.ini"))


@pytest.mark.parametrize(
    "line",
    [
        "build/host a.xclbin",
        'exec "$(dirname "$0")/build/host" "$@"',
        "HERE=.; ${HERE}/build/host",
        "cd build && ./host",
    ],
)
def test_as_root_the_ini_stands_beside_the_program_that_a_wrapper_starts(aieprof, line):
    reads_beside_itself = 'grep -q :stalls "$(dirname "$0")/xrt.ini"'
    script("build/host", f'{reads_beside_itself} && "{sys.executable}" -S "{FAKE}" counters')
    script("run.sh", line)
    result = aieprof("record", *DESIGN, "--ini", "stalls.ini", "-o", "run", "./run.sh")
    assert result.exit_code == 0, result.stderr
    assert [path.name for path in Path("build").iterdir()] == ["host"]
    assert intact()


def test_a_wrapper_that_cannot_be_seen_through_is_named_as_a_cause(record):
    assert "As root, XRT reads xrt.ini only beside the program" in record().said


def test_an_npu_design_without_xrts_metadata_is_warned_of(aieprof):
    Path("aie.mlir").write_text(NPU_DESIGN)
    words = ("record", "--design", "aie.mlir", "--ini", "stalls.ini", "--force", "-o", "run")
    before, _, after = said(aieprof(*words, "./host.exe")).partition("Pass 1")
    assert "Expect no data" in before
    assert "XDP_KERNEL" in after
    Path("checked.ini").write_text(STALLS)
    assert "aieprof record" not in aieprof("check", "checked.ini", "--design", "aie.mlir").stdout
    Path("aie_trace_config.json").touch()
    assert "Expect no data" not in said(aieprof(*words, "./host.exe", "counters"))


class TestWindows:
    """By XRT's source, with the system's answers mocked."""

    def test_an_elevated_host_gets_the_ini_in_its_current_folder(self, monkeypatch):
        script("build/host", "true")
        Path("build/xrt.ini").touch()
        host = find_host(["build/host"])
        monkeypatch.setattr(sys, "platform", "win32")
        assert find_ini(host.executable.parent) == Path.cwd() / "xrt.ini"
        for elevated, folders in ((True, [Path.cwd()]), (False, [])):
            monkeypatch.setattr(install_ini, "_is_privileged", Mock(return_value=elevated))
            assert install_ini.folders_for_ini(host) == folders

    def test_a_host_is_asked_to_leave_before_it_is_terminated(self, monkeypatch):
        monkeypatch.setattr(sys, "platform", "win32")
        monkeypatch.setattr(signal, "CTRL_BREAK_EVENT", 1, raising=False)
        process = Mock(**{"wait.side_effect": subprocess.TimeoutExpired("host", 10)})
        assert ending.end_on_windows(process) is False
        assert [call[0] for call in process.mock_calls] == ["send_signal", "wait", "terminate"]

    def test_commands_are_quoted_for_its_shells(self, monkeypatch):
        monkeypatch.setattr(sys, "platform", "win32")
        assert command_line(r"C:\run", r"C:\my run") == r'C:\run "C:\my run"'
