import csv
import io
import json
import subprocess
import sys

import pytest

from tests.captures import KERNEL_SLOTS, json_report, write_capture
from tests.formats.mlir.samples import attribute_writes, device

CONTRACT = {"schema", "source", "generation", "clock_mhz", "notices", "events", "counters"}
CONTRACT |= {"functions", "tiles", "metrics", "ports", "period_cycles", "verdict", "findings"}


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "aie.mlir").write_text(device(attribute_writes()))
    return write_capture(tmp_path / "trace.txt")


def test_json_has_every_member_of_the_contract(aieprof, trace):
    report = json_report(aieprof, trace)
    assert report.keys() >= CONTRACT
    assert (report["schema"], report["source"], report["clock_mhz"]) == (1, "hardware", None)
    assert (report["counters"], report["metrics"], report["period_cycles"]) == ([], [], 500)
    assert report["tiles"][0]["shares"] == {"vector": 240 / 5000, "lock_stall": 6 * 295 / 5000}


def test_text_opens_with_the_answer_and_fits_80_columns(aieprof, trace):
    text = aieprof("report", trace, "--clock-mhz", 1250).stdout
    assert text.splitlines()[2].startswith("Verdict: ")
    assert text.index("Capture (no damage found)") < text.index("Period: 500 cycles (400 ns)")
    row = next(line for line in text.splitlines() if line.startswith("  event0..event1"))
    assert row.split()[3:] == ["6", "600", "100", "100", "100", "100", "80"]
    assert max(map(len, text[: text.index("\nNext")].splitlines())) <= 80


def test_csv_holds_the_same_figures(aieprof, trace):
    rows = list(csv.DictReader(io.StringIO(aieprof("report", trace, "--format", "csv").stdout)))
    figures = {(row["table"], row["name"], row["figure"]): row["value"] for row in rows}
    assert figures["functions", "event0..event1", "calls"] == "6"
    assert figures["events", "LOCK_STALL", "cycles"] == "1770"
    (row,) = csv.DictReader(io.StringIO(aieprof("report", trace, "--table", "functions").stdout))
    assert (row["source"], row["cycles"], row["split.vector"]) == ("hardware", "600", "40.0")


@pytest.mark.parametrize("window", [("1,500", "3000"), ("1500cycles", "3e3"), ("1.5us", "3000 ns")])
def test_from_and_to_keep_whole_calls(aieprof, trace, window):
    options = ["--clock-mhz", 1000, "--from", window[0], "--to", window[1]]
    report = json_report(aieprof, trace, *options)
    assert (report["functions"][0]["calls"], report["tiles"][0]["cycles"]) == (3, 1500)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tile", "0,2"], "Tiles with data: (1, 2)"),
        (["--tile", "north"], "as in 1,2"),
        (["--from", "9000"], "ends at cycle 5,001"),
        (["--from", "20", "--to", "10"], "must be later"),
        (["--to", "2us"], "needs the clock"),
        (["--clock-mhz", "1.25e9"], "Give megahertz"),
        (["--clock-mhz", "nan"], "Give megahertz"),
        (["--design", "absent"], "no such file"),
        (["-o", "report.xyz"], "does not tell the format"),
    ],
)
def test_bad_options_end_with_status_2_and_a_remedy(aieprof, trace, options, message):
    result = aieprof("report", trace, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"00000000\n" * 64, "zero"),
        (bytes(4096), "zero"),
        (b"Dear reader,\nthis is prose.\n", "not a trace"),
        (bytes(range(256)) * 16, "not a trace"),
    ],
)
def test_what_is_no_trace_ends_with_status_2(aieprof, tmp_path, content, cause):
    (tmp_path / "trace.txt").write_bytes(content)
    for path in (tmp_path / "trace.txt", tmp_path):
        result = aieprof("report", path)
        assert result.exit_code == 2
        assert cause in result.stderr


def test_an_empty_folder_is_explained(aieprof, tmp_path):
    result = aieprof("report", tmp_path)
    assert result.exit_code == 2
    assert "holds no trace" in result.stderr


def test_one_bad_file_does_not_lose_the_others(aieprof, trace):
    (trace.parent / "trace_2.txt").write_text("00000000\n" * 8)
    report = json_report(aieprof, trace.parent)
    assert report["functions"][0]["calls"] == 6
    assert "trace_2.txt" in report["notices"][0]["message"]


def test_the_extension_picks_the_format_and_nothing_is_overwritten(aieprof, trace, tmp_path):
    output = tmp_path / "out.JSON"
    assert aieprof("report", trace, "-o", output).stdout == ""
    assert json.loads(output.read_text())["schema"] == 1
    output.write_text("mine")
    assert aieprof("report", trace, "-o", output).exit_code == 2
    assert output.read_text() == "mine"
    assert aieprof("report", trace, "-o", output, "--force").exit_code == 0
    assert output.read_text() != "mine"


def test_a_files_name_cannot_command_the_terminal(aieprof, tmp_path):
    (tmp_path / "\x1b]0;x\x07.mlir").write_text(device(attribute_writes()))
    text = aieprof("report", write_capture(tmp_path / "trace.txt")).stdout
    assert "\\x1b]0;x\\x07.mlir" in text


def test_a_trace_is_reported_without_the_heavy_libraries(trace):
    command = [sys.executable, "-X", "importtime", "-m", "aieprof", "report", trace]
    result = subprocess.run([*command, "--slots", KERNEL_SLOTS], capture_output=True, text=True)
    assert result.returncode == 0
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not imported & {"pydantic", "rich", "jinja2", "elftools", "pywellen", "pyarrow"}


def test_a_capture_of_marked_calls_is_sent_to_its_mlir_for_a_plan(aieprof, tmp_path):
    capture = write_capture(tmp_path / "trace.txt")
    report = json_report(aieprof, capture, "--slots", "INSTR_EVENT_0,INSTR_EVENT_1,-,LOCK_STALL")
    assert report["verdict"]["next_step"].endswith("--design aie.mlir")
