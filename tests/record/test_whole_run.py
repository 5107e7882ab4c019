"""`record` with the settings of `plan wall-time` and `plan hang`, and on an older XRT."""

import shutil
from pathlib import Path

import pytest

DESIGN = ("--design", "peak-detect")


@pytest.fixture
def record(aieprof, tmp_path, monkeypatch):
    """Records a shell script as the host, on this version of XRT."""

    def run(script, *options, version="2.18.0"):
        (tmp_path / "lib").mkdir(exist_ok=True)
        (tmp_path / "lib" / f"libxrt_coreutil.so.{version}").touch()
        host = tmp_path / "host.exe"
        host.write_text(f"#!/bin/sh\n{script}\n")
        host.chmod(0o755)
        return aieprof("record", *DESIGN, *options, "-o", "run", "--", "./host.exe")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XILINX_XRT", str(tmp_path))
    monkeypatch.delenv("XRT_INI_PATH", raising=False)
    return run


def test_wall_time_keeps_the_hosts_trace(record, corpus):
    shutil.copy(next(corpus.glob("host/vck190-2024.2-native/**/native_trace.csv")), "written")
    result = record("cp written native_trace.csv", "--plan", "wall-time")
    assert "native_xrt_trace = true" in Path("run/xrt.ini").read_text()
    assert (Path("run/native_trace.csv").exists(), result.exit_code) == (True, 0)
    assert "native API calls" in " ".join(result.stderr.split())


def test_hang_keeps_the_status_dump_of_a_host_that_is_ended(record):
    script = "echo '{}' > aie_status_edge.json; exec sleep 30"
    result = record(script, "--plan", "hang", "--timeout", "0.5")
    assert "aie_status = true" in Path("run/xrt.ini").read_text()
    assert (Path("run/aie_status_edge.json").exists(), result.exit_code) == (True, 124)
    assert "XRT wrote no" not in result.stderr


def test_a_file_that_only_asks_for_the_status_is_run(record):
    Path("hang.ini").write_text("[Debug]\naie_status = true\n")
    result = record("true", "--ini", "hang.ini")
    assert (result.exit_code, "core status" in result.stderr) == (1, True)


def test_the_settings_are_for_the_installed_xrt(record):
    record("true", "--plan", "stalls", version="2.16.0")
    assert "all:functions_all_stalls" in next(Path("run").rglob("xrt.ini")).read_text()
