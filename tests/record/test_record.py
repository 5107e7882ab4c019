"""`aieprof record` through the command line, on a scripted host and on the example host."""

import signal
from pathlib import Path

import pytest

from aieprof.record import ending
from aieprof.record.backup import stand_in
from tests.record.support import DESIGN, EXAMPLE, OWN, STALLS, codes, intact, soon, started_as_root


def test_passes_on_the_example_host_give_more_than_one_has_counters_for(aieprof, report):
    Path("lib/libxrt_coreutil.so.2.24.0").unlink()
    result = aieprof("record", *DESIGN, "--plan", "everything", "-o", "run", "--", *EXAMPLE)
    assert result.exit_code == 0, result.stderr
    assert "TIMING MODEL" in result.stdout
    document = report()
    assert document["source"] == "model"
    shuffle = next(row for row in document["functions"] if row["name"] == "data_shuffle")
    assert (shuffle["calls"], shuffle["cycles"]) == (7, 2303)
    place = (shuffle["column"], shuffle["row"], "core")
    counted = [row for row in document["counters"] if tuple(row.values())[:3] == place]
    assert len({row["event"] for row in counted}) > 4
    assert sorted(path.name for path in Path().glob("aie*")) == []
    assert intact()


def test_the_host_sees_the_users_settings_beside_the_passs(record, report):
    Path("stalls.ini").write_text(STALLS + "[Runtime]\nruntime_log = console\n")
    assert record("show=xrt.ini", "counters").exit_code == 0
    seen = Path("seen.ini").read_text().replace(" ", "")
    for line in ("verbosity=5", "native_xrt_trace=true", "runtime_log=console", ":stalls"):
        assert line in seen
    assert Path("seen.ini").read_bytes() == Path("run/xrt.ini").read_bytes()
    assert report()["source"] == "hardware"
    assert intact()


def test_an_older_xrt_is_told_by_the_environment_alone(record):
    Path("lib/libxrt_coreutil.so.2.24.0").rename("lib/libxrt_coreutil.so.2.18.0")
    record("show=xrt.ini", "counters")
    assert Path("seen.ini").read_bytes().split() == OWN.split()
    record("show", "counters", options=("--ini", "stalls.ini", "--force"))
    assert ":stalls" in Path("seen.ini").read_text()


def test_a_host_with_no_ini_is_left_with_none(record):
    Path("xrt.ini").unlink()
    assert record("show=xrt.ini", "counters").exit_code == 0
    assert not list(Path().glob("xrt.ini*"))


def test_the_hosts_own_settings_are_the_default_and_are_mended(record):
    own = STALLS.replace("AIE_profile", "aie_profile").replace("true", "True")
    Path("xrt.ini").write_text(own)
    assert record("show", "counters", options=()).exit_code == 0
    assert "[AIE_profile_settings]" in Path("seen.ini").read_text()
    assert Path("xrt.ini").read_text() == own


def test_earlier_files_are_neither_gathered_nor_overwritten(record):
    stale = ("aie_profile_edge.csv", "aie_trace_0_0.txt", "summary.csv")
    for name in stale:
        Path(name).write_text("earlier")
    assert record("counters").exit_code == 0
    gathered = sorted(path.name for path in Path("run").iterdir())
    assert gathered == ["aie_profile_edge.csv", "aieprof-run.json", "xrt.ini"]
    assert "Target device" in Path("run/aie_profile_edge.csv").read_text()
    assert {Path(name).read_text() for name in stale} == {"earlier"}


@pytest.mark.parametrize(("last", "status"), [("exit=7", 7), ("abort", 137)])
def test_a_failing_host_keeps_its_data_and_its_status(record, report, last, status):
    result = record("counters", last, options=("--plan", "everything"))
    assert result.exit_code == status
    assert "Pass 2" not in result.said
    assert "host-failed" in codes(report())
    assert report()["counters"][0]["total"] == 500
    assert intact()


def test_a_failure_is_passed_on_even_if_the_data_is_unreadable(record):
    assert record("touch=aie_profile_edge.csv", "exit=7").exit_code == 7


@pytest.mark.parametrize(
    ("version", "cause"),
    [("2.24.0", "loads an xclbin"), (None, "No XRT library")],
)
def test_a_silent_xrt_is_explained(record, version, cause):
    library = Path("lib/libxrt_coreutil.so.2.24.0")
    library.rename(f"lib/libxrt_coreutil.so.{version}")
    Path("aie_profile_edge.csv").write_text("earlier")
    result = record()
    assert (result.exit_code, result.stdout) == (1, "")
    assert "XRT wrote no AI Engine data" in result.said
    assert cause in result.said


def test_a_missing_trace_beside_counters_is_a_warning(record):
    result = record("counters", options=("--plan", "stalls"))
    assert result.exit_code == 0
    assert "warning: XRT wrote no trace" in result.said


@pytest.mark.parametrize("manner", ["polite", "deaf"])
def test_a_timeout_ends_a_hung_host_and_keeps_the_data(record, report, monkeypatch, manner):
    monkeypatch.setattr(ending, "GRACE_SECONDS", (0.1, 0.1))
    options = ("--ini", "stalls.ini", "--timeout", "1")
    assert record(manner, "counters", "hang", options=options).exit_code == 124
    assert "host-timed-out" in codes(report())
    assert intact()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_ini_is_intact_and_the_host_ends_whatever_ends_aieprof(report, number):
    words = ["record", *DESIGN, "--ini", "stalls.ini", "-o", "run", "./host.exe"]
    steps = ["counters", "touch=started", "hang=ended"]
    with started_as_root(*words, *steps) as recording:
        assert soon(Path("started").exists)
        assert not intact()
        recording.send_signal(number)
    assert soon(intact)
    assert soon(Path("ended").exists)
    if number != signal.SIGKILL:
        assert recording.returncode == 130
        assert "host-interrupted" in codes(report())


def test_the_next_recording_mends_what_a_power_cut_left(record):
    stand_in(Path("xrt.ini"), STALLS.encode())
    assert record("show", "counters").exit_code == 0
    assert "verbosity" in Path("seen.ini").read_text()
    assert intact()


def test_force_replaces_a_recording_and_nothing_else(record, report):
    assert record("counters", options=("--ini", "stalls.ini") * 2).exit_code == 0
    assert len(report()["counters"]) == 2
    Path("run/notes.txt").write_text("mine")
    assert "pass --force" in record("counters").said
    assert record("counters", options=("--ini", "stalls.ini", "--force")).exit_code == 0
    assert not list(Path("run").glob("pass-*"))
    assert Path("run/notes.txt").read_text() == "mine"
    assert len(report()["counters"]) == 1


@pytest.mark.parametrize(
    ("ini", "options", "message"),
    [
        (STALLS.replace("stalls", "colours"), (), "colours"),
        (STALLS.replace("all:", "{40,1}:"), (), "select nothing"),
        (STALLS, ("--plan", "stalls"), "leave out --plan"),
        (STALLS, ("--timeout", "nan"), "--timeout"),
        (STALLS, ("--design", "Nowhere"), "Nowhere does not exist"),
    ],
)
def test_bad_input_fails_before_the_host_runs(record, ini, options, message):
    Path("stalls.ini").write_text(ini)
    result = record("touch=started", options=("--ini", "stalls.ini", *options))
    assert result.exit_code == 2
    assert message in result.said
    assert not Path("started").exists()
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("-o", "run", "--", "host.exe"), "such as ./host.exe"),
        (("-o", "run", "--", "./nothing"), "Check its path"),
        (("-o", "run", "--", "./other.exe"), "built for this machine"),
        (("-o", ".", "--force", "--", "./host.exe"), "a folder of its own"),
    ],
)
def test_a_host_that_cannot_run_is_explained(aieprof, words, message):
    Path("other.exe").write_bytes(b"\x7fELF")
    Path("other.exe").chmod(0o755)
    result = aieprof("record", *DESIGN, *words)
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())
    assert intact()
