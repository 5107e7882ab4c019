"""`aieprof record` loses nothing: not an earlier run, and not a file of the user's."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from aieprof.locking import sole_writer
from tests.folders import contents, said
from tests.record.support import DESIGN, OWN, STALLS, codes, intact, script, soon, started_as_root

FORCE = ("--ini", "stalls.ini", "--force")


@pytest.mark.parametrize("options", [FORCE, FORCE[:2]])
@pytest.mark.parametrize(
    "name", ["xrt.ini", "aie_profile_board.csv", "aie_trace_0.txt", "pass-1/xrt.ini"]
)
def test_a_folder_that_holds_no_recording_is_refused(record, name, options):
    Path("run", name).parent.mkdir(parents=True)
    for each in (name, "summary.csv"):
        Path("run", each).write_text("mine")
    before = contents("run")
    result = record("counters", options=options)
    assert (result.exit_code, contents("run")) == (2, before)
    assert "no run of aieprof wrote" in result.said
    assert "--force" not in result.said


@pytest.mark.parametrize("host", ["./host.exe exit=1", "./host.exe", "./crlf.sh"])
def test_the_earlier_run_stays_until_there_is_data(aieprof, record, host):
    Path("crlf.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    Path("crlf.sh").chmod(0o755)
    record("counters")
    before = contents("run")
    result = aieprof("record", *DESIGN, *FORCE, "-o", "run", "--", *host.split())
    assert result.exit_code != 0
    assert contents("run") == before


def test_a_status_dump_without_data_is_kept_beside_the_earlier_run(record, report):
    record("counters")
    assert ".aieprof-kept" in record("touch=aie_status_edge.json", "exit=1", options=FORCE).said
    assert Path("run/.aieprof-kept/aie_status_edge.json").exists()
    assert "host-failed" not in codes(report())


def test_a_finished_pass_survives_a_host_that_cannot_start_again(aieprof):
    script("once.sh", "./host.exe counters; rm once.sh")
    result = aieprof("record", *DESIGN, *FORCE, *FORCE, "-o", "run", "./once.sh")
    assert (result.exit_code, intact()) == (2, True)
    gathered = said(aieprof("report", "run/.aieprof-partial"))
    assert "stopped during this recording" in gathered
    assert "1 counter" in gathered


def test_modelled_figures_are_never_labelled_as_hardware(aieprof, record, report):
    aieprof("run", "peak-detect", "-o", "run")
    record("exit=1", options=FORCE)
    assert report()["source"] == "model"
    assert record("counters", options=FORCE).exit_code == 0
    assert (report()["source"], report()["functions"]) == ("hardware", [])
    assert not Path("run/aiesimulator_output").exists()


def test_the_model_does_not_replace_a_recording(aieprof, record):
    record("counters")
    before = contents("run")
    result = aieprof("run", "peak-detect", "-o", "run", "--force")
    assert (result.exit_code, contents("run")) == (2, before)


def test_the_settings_that_were_given_are_not_replaced(record):
    record("counters")
    before = contents("run")
    result = record("counters", options=("--ini", "run/xrt.ini", "--force"))
    assert (result.exit_code, contents("run")) == (2, before)
    assert "one of the inputs" in result.said


def test_after_a_kill_the_earlier_trace_returns_only_when_the_host_has_saved(aieprof, record):
    Path("aie_trace_0.txt").write_text("earlier")
    saving = "trap 'sleep 0.5; echo partial > aie_trace_0.txt; exit' INT; touch started; sleep 20"
    script("host.sh", saving)
    with started_as_root("record", *DESIGN, "-o", "run", "./host.sh") as recording:
        assert soon(Path("started").exists)
        recording.kill()
    assert soon(intact)
    assert Path("aie_trace_0.txt").read_text() == "earlier"
    assert "was stopped before it was whole" in said(aieprof("report", "run"))
    assert "unfinished run" in record("counters").said
    assert Path("run/.aieprof-kept/aie_trace_0.txt").read_text() == "partial\n"


def test_a_host_may_save_after_its_wrapper_has_left(aieprof, record):
    record("counters")
    shutil.copy("run/aie_profile_edge.csv", "saved")
    script("host.sh", "trap 'sleep 0.3; cp saved aie_profile_edge.csv; exit' INT; sleep 20")
    wrapper = "import subprocess; subprocess.Popen('./host.sh').wait()"
    script("wrapper.sh", f'exec "{sys.executable}" -S -c "{wrapper}"')
    words = ("--ini", "stalls.ini", "--timeout", "1", "-o", "other", "./wrapper.sh")
    assert aieprof("record", *DESIGN, *words).exit_code == 124
    assert Path("other/aie_profile_edge.csv").exists()


@pytest.mark.parametrize("marker", ["xrt.ini.aieprof-absent", "xrt.ini.aieprof-kept"])
def test_what_was_written_since_a_power_cut_is_kept_with_what_waited(record, marker):
    Path("aie_trace_0.txt.aieprof-kept").write_text("old")
    Path("aie_trace_0.txt").write_text("newer")
    Path(marker).touch()
    assert "Both are kept" in record("counters").said
    assert Path("aie_trace_0.txt").read_text() == "newer"
    assert Path("aie_trace_0.txt.aieprof-earlier").read_text() == "old"
    assert Path("xrt.ini").read_bytes() == OWN
    assert not Path(marker).exists()


def test_an_ini_that_is_saved_during_a_pass_is_kept_with_the_earlier_one(record):
    assert "Both are kept" in record("touch=xrt.ini", "counters").said
    assert Path("xrt.ini").read_text().isdigit()
    assert Path("xrt.ini.aieprof-earlier").read_bytes() == OWN


def test_a_host_trace_does_not_make_up_for_counters(record):
    record("counters")
    before = contents("run")
    options = ("--ini", "xrt.ini", "--force")
    Path("xrt.ini").write_text(STALLS.replace("[Debug]", "[Debug]\nnative_xrt_trace = true"))
    assert record("touch=native_trace.csv", options=options).exit_code == 1
    assert before.items() <= contents("run").items()


def test_a_name_that_is_not_utf8_does_not_spoil_the_manifest(aieprof):
    name = os.fsdecode(b"h\xfcst")
    script(name, "true")
    assert aieprof("record", *DESIGN, "-o", "run", f"./{name}").exit_code == 1
    assert "h?st" in said(aieprof("report", "run"))


def test_an_earlier_summary_is_not_overwritten(record):
    record("touch=summary.csv", "counters")
    first = Path("summary.csv").read_text()
    record("touch=summary.csv", "counters", options=FORCE)
    assert Path("summary.csv").read_text() == first != Path("run/summary.csv").read_text()


def test_bytes_that_are_not_utf8_reach_xrt_as_they_are(record):
    line = b"runtime_log=/home/j\xfcrgen/x.log"
    Path("stalls.ini").write_bytes(STALLS.encode() + b"[Runtime]\n" + line + b"\n")
    Path("xrt.ini").unlink()
    assert record("counters").exit_code == 0
    assert line in Path("run/xrt.ini").read_bytes()


@pytest.mark.parametrize("folder", [".", "run"])
def test_a_folder_has_one_writer_at_a_time(record, folder):
    Path("run").mkdir()
    with sole_writer(Path(folder)):
        result = record("touch=started", options=FORCE)
    assert result.exit_code == 2
    assert "Another aieprof is writing" in result.said
    assert not Path("started").exists()
