"""Against the values that the corpus records, which a separate program derived."""

import json
import lzma
import shutil

import pytest

from tests.formats.host.writing import parts
from tests.formats.xrt_trace.recording import codes, report

TRACED = {
    "kv260-2025.2-buffer-full": "native_trace.csv",
    "u280-2022.2-opencl": "opencl_trace.csv",
    "vck190-2022.1-hal-streams": "hal_host_trace.csv",
    "vck190-2024.2-native": "native_trace.csv",
    "vck5000-2022.2-hal": "hal_host_trace.csv",
    "vck5000-2022.2-native-100-runs": "native_trace.csv",
}


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text())


def assert_totals(rows, expected, tolerance=2e-6):
    assert {row["name"]: row["calls"] for row in rows} == {
        n: e["count"] for n, e in expected.items()
    }
    for row in rows:
        assert row["total_ms"] == pytest.approx(expected[row["name"]]["total_ms"], abs=tolerance)


@pytest.mark.parametrize(("case", "trace"), TRACED.items())
def test_counts_and_times(aieprof, corpus, case, trace):
    folder = corpus / "host" / case
    document, expected = report(aieprof, folder), expected_of(folder)
    wall, host, summary = document["wall"], *(expected["files"][f] for f in (trace, "summary.csv"))
    assert document["verdict"]["basis"] == "host"
    assert_totals(document["host_calls"], host["calls"])
    assert_totals(document["compute_units"], summary.get("compute_units", {}))
    assert_totals(wall["enqueues"], host.get("enqueues", {}))
    assert wall["span_ms"] == pytest.approx(host["span_ms"], abs=1e-6)
    assert sum(parts(document).values()) == pytest.approx(host["span_ms"], abs=1e-6)
    assert parts(document)["outside traced calls"] == pytest.approx(host["outside_calls_ms"])
    assert wall["longest_gap"]["ms"] == pytest.approx(host["longest_gap"]["ms"])
    assert wall["run_ms"] == summary["application_run_time_ms"]
    assert ("pl-trace-full" in codes(document)) == summary["trace_buffer_full"]
    if window := host.get("first_launch_to_last_wait"):
        assert wall["first_launch_to_last_wait_ms"] == pytest.approx(window["ms"])
        assert wall["device_ms"] <= window["ms"] + 1e-6
    for direction, moved in host["transfers"].items():
        own = [each for each in wall["transfers"] if each["direction"] == direction]
        assert sum(each["count"] for each in own) == moved["count"]
        assert sum(each["ms"] for each in own) == pytest.approx(moved["total_ms"])
        assert sum(each["bytes"] or 0 for each in own) == moved.get("bytes", 0)
    if alignment := expected.get("alignment"):
        assert wall["pl_alignment"]["aligned"] == alignment["plausible"]
        busy_ms = expected["files"]["device_trace_0.csv"]["any_unit_busy_ms"]
        assert wall["pl_busy_ms"] == pytest.approx(busy_ms)


@pytest.mark.parametrize("case", TRACED)
def test_the_summary_alone(aieprof, corpus, case):
    folder = corpus / "host" / case
    document = report(aieprof, folder / "summary.csv")
    assert_totals(document["host_calls"], expected_of(folder)["files"]["summary.csv"]["calls"])


def test_stream_stalls_agree_between_the_trace_and_the_counters(aieprof, corpus):
    folder = corpus / "host" / "vck190-2022.1-hal-streams"
    monitors = expected_of(folder)["files"]["device_trace_0.csv"]["monitors"]
    stalls = {
        name: rows.get("Link Stall", {}).get("union_ms", 0) for name, rows in monitors.items()
    }
    for path, tolerance in ((folder, 1e-6), (folder / "summary.csv", 2e-4)):
        found = {row["name"]: row["stalled_ms"] for row in report(aieprof, path)["pl_streams"]}
        assert found == pytest.approx(stalls, abs=tolerance)


def test_a_wrong_pl_clock_keeps_the_pl_off_the_timeline(aieprof, corpus, tmp_path):
    folder = corpus / "host" / "vck190-2022.1-hal-streams"
    said = " ".join(aieprof("report", folder).stdout.split())
    assert "ends 51.9 ms after the host's last wait" in said
    assert "some of that back pressure starts in the PL" in said
    assert "<b>PL</b>" not in aieprof("report", folder, "--format", "html").stdout
    aieprof("export", folder, "-o", tmp_path / "timeline.json")
    assert "dma_hls_0" not in (tmp_path / "timeline.json").read_text()


def test_the_profilers_buffer_is_set_apart(aieprof, corpus):
    document = report(aieprof, corpus / "host" / "vck5000-2022.2-hal")
    assert parts(document)["profiler"] == pytest.approx(236.5, abs=0.1)
    own = [each["bytes"] for each in document["wall"]["transfers"] if not each["by_profiler"]]
    assert own == [32768, 32768]


def test_time_stamps_from_xrts_writer(aieprof, corpus):
    folder = corpus / "host" / "constructed-timestamps"
    fit = report(aieprof, folder)["wall"]["time_stamps"]
    expected = expected_of(folder)["files"]["aie_event_timestamps.bin"]
    assert fit["samples"] == expected["samples"] - expected["samples_over_three_medians"]
    assert fit["mhz"] == pytest.approx(expected["fitted_mhz"], abs=1e-3)
    assert fit["first_ns"] == pytest.approx(expected["fitted_host_ns_at_first_timer"], abs=2)


def test_layer_timers(aieprof, corpus, tmp_path):
    folder = corpus / "host" / "npu-2025-ml-timeline"
    records = lzma.decompress((folder / "record_timer_ts.json.xz").read_bytes())
    (tmp_path / "record_timer_ts.json").write_bytes(records)
    shutil.copy(folder / "dpu_timestamp_info.json", tmp_path)
    rows = report(aieprof, tmp_path)["layers"]
    expected = expected_of(folder)["files"]["record_timer_ts.json"]
    assert sum(row["calls"] for row in rows) == expected["pairs"]
    for row, each in zip(rows, expected["largest"], strict=False):
        assert (row["start_id"], row["calls"]) == (each["start_id"], each["count"])
        assert row["total_cycles"] == each["total_cycles"]
        assert row["median_cycles"] == each["median_cycles"]
        assert [row["name"]][: row["named"]] == each["names"]
