import json

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import analyze, load
from aieprof.arch.generations import Module
from aieprof.formats.trace.encoder import interleave
from aieprof.formats.trace.words import xrt_text
from tests.formats.host.writing import (
    ONE_LAUNCH,
    device_trace,
    host_trace,
    parts,
    save,
    time_stamps,
)
from tests.formats.xrt_trace.recording import FIR, codes, report, timed
from tests.report.timeline.readers import read_perfetto

START, WAIT = "xrt::run::start", "xrt::run::wait"
MARKS = ("--slots", "INSTR_EVENT_0,INSTR_EVENT_1")


def run_of(folder, calls=ONE_LAUNCH, *pl):
    save(folder, native_trace=host_trace(calls))
    return save(folder, device_trace_0=device_trace(*pl)) if pl else folder


def with_array(folder):
    """A trace of 10,000 cycles that starts at timer 5,000, with kernels from 2,000 to 9,000."""
    marks = [[(2001, 2002), (6001, 6002)], [(5001, 5002), (9001, 9002)]]
    stream = timed(FIR, Module.CORE, marks, end=10_001)
    (folder / "trace.txt").write_bytes(xrt_text(interleave([stream])))
    return folder


def with_time_stamps(folder, first_timer=0):
    """At 1,000 MHz, with `first_timer` at 83 ms."""
    rows = [
        (83_000_000 + ns - 200, 83_000_000 + ns + 200, first_timer + ns)
        for ns in range(0, 90_000, 9000)
    ]
    (folder / "aie_event_timestamps.bin").write_bytes(time_stamps(rows))
    return folder


def exported(aieprof, folder, *options):
    """Each span's name, start in ms and length in ms."""
    result = aieprof("export", folder, *options, "-o", folder / "out.json", "--force")
    assert result.exit_code == 0, result.stderr
    events = json.loads((folder / "out.json").read_text())["traceEvents"]
    (folder / "out.json").unlink()
    return [
        (e["name"], round(e["ts"] / 1000, 6), e["dur"] / 1000) for e in events if e["ph"] == "X"
    ]


def test_the_verdict_leads_with_the_devices_share(aieprof, tmp_path):
    document = report(aieprof, run_of(tmp_path))
    assert parts(document) == {
        "set-up": 50,
        "syncs": 5,
        "launches": 1,
        "waits": 8,
        "outside traced calls": 36,
    }
    verdict = document["verdict"]
    assert (verdict["kind"], verdict["subject"], verdict["basis"]) == ("outside", "set-up", "host")
    assert verdict["message"].startswith("The device had at most 10% of the host's 100 ms")


def test_a_run_that_mostly_waits_has_no_verdict_from_the_host(aieprof, tmp_path):
    verdict = report(aieprof, run_of(tmp_path, [(START, 0, 1), (WAIT, 2, 100)]))["verdict"]
    assert (verdict["kind"], verdict["subject"]) == ("unknown", None)


@pytest.mark.parametrize(
    ("calls", "device_ms"),
    [
        ([(START, 0, 1), (WAIT, 1, 3), (START, 10, 11), (WAIT, 11, 13)], 6),
        # The second launch runs on while the host is elsewhere.
        ([(START, 0, 1), (START, 1, 2), (WAIT, 2, 3), (START, 10, 11), (WAIT, 11, 13)], 13),
        # Polls answer no later launch.
        ([(START, 0, 1), (WAIT, 1, 2), (WAIT, 4, 5), (START, 10, 11), (WAIT, 12, 13)], 8),
        ([(START, 0, 1), ("xrt::bo::sync", 50, 51)], None),
    ],
)
def test_launches_and_waits_bound_the_devices_work(aieprof, tmp_path, calls, device_ms):
    assert report(aieprof, run_of(tmp_path, calls))["wall"]["device_ms"] == device_ms


def test_only_buffer_calls_within_the_load_are_the_profilers(aieprof, tmp_path):
    inside = [("xrt::bo::bo", 20, 30), ("xrt::bo::sync", 30, 35)]
    found = parts(report(aieprof, run_of(tmp_path, [*ONE_LAUNCH, *inside])))
    assert (found["profiler"], found["set-up"], found["syncs"]) == (15, 35, 5)


NAMES = st.sampled_from([START, WAIT, "xrt::bo::sync", "xrt::device::load_xclbin", "xclClose"])


@given(st.lists(st.tuples(NAMES, st.integers(0, 40), st.integers(0, 20)), min_size=1, max_size=12))
def test_parts_add_up_however_calls_overlap(tmp_path, drawn):
    calls = [(name, start, start + length) for name, start, length in drawn]
    wall = analyze(load(run_of(tmp_path, calls, (1, 5, 9)))).wall
    covered = {ms for _, start, end in calls for ms in range(start, end)}
    found = {part.name: part.ms for part in wall.parts}
    assert min(found.values()) >= 0
    assert sum(found.values()) == pytest.approx(wall.span_ms)
    assert found["outside traced calls"] == pytest.approx(wall.span_ms - len(covered))
    assert (wall.device_ms or 0) <= wall.span_ms


def test_a_unit_within_its_launch_is_on_the_timeline_with_its_error(aieprof, tmp_path):
    run_of(tmp_path, ONE_LAUNCH, (1, 81, 88), (3, 82, 84), (4, 83, 85), (6, 81, 88), (7, 82, 86))
    document = report(aieprof, tmp_path)
    assert document["wall"]["pl_alignment"]["error_ms"] == 2
    assert document["compute_units"] == [
        {"name": "mover_1", "calls": 1, "total_ms": 7, "stalled_ms": 3}
    ]
    assert document["wall"]["untimed_units"] == ["dark_1"]
    assert "The PL holds the array back" in aieprof("report", tmp_path).stdout
    assert {("mover_1 running", 81, 7), (WAIT, 82, 8)} <= set(exported(aieprof, tmp_path))


@pytest.mark.parametrize(
    ("start", "end", "fault"), [(85, 95, "5 ms after"), (70, 75, "10 ms before")]
)
def test_a_unit_outside_its_launch_is_not(aieprof, tmp_path, start, end, fault):
    document = report(aieprof, run_of(tmp_path, ONE_LAUNCH, (1, start, end)))
    assert fault in document["wall"]["pl_alignment"]["reason"]
    assert "clock-not-aligned" in codes(document)
    assert not any("mover" in name for name, _, _ in exported(aieprof, tmp_path))


def test_perfetto_and_parquet_hold_overlapping_calls_and_the_pl(aieprof, tmp_path):
    run = run_of(tmp_path / "run", [*ONE_LAUNCH, ("xrt::bo::map", 85, 95)], (1, 81, 88))
    for name in ("out.pftrace", "out.parquet"):
        assert aieprof("export", run, "-o", tmp_path / name).exit_code == 0
    tracks = read_perfetto(tmp_path / "out.pftrace")
    assert tracks["Host", "calls, level 2"] == [("xrt::bo::map", 85e6, 95e6, 0)]
    assert tracks["PL", "mover_1 running"] == [("mover_1 running", 81e6, 88e6, 0)]
    row = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[-1]
    assert (row["kind"], row["start_ns"], row["duration_ns"]) == ("pl", 81e6, 7e6)
    assert row["column"] is row["cycles"] is None


def test_time_stamps_put_the_array_on_the_hosts_clock(aieprof, tmp_path):
    with_time_stamps(with_array(run_of(tmp_path)))
    wall = report(aieprof, tmp_path, *MARKS)["wall"]
    assert wall["array_alignment"]["error_ms"] == pytest.approx(0.0002)
    assert wall["array_ms"] == pytest.approx(0.01)
    spans = exported(aieprof, tmp_path, *MARKS)
    assert {("event0..event1", 83.007001, 0.003), (WAIT, 82, 8)} <= set(spans)
    assert "kernels on (4, 3)" in aieprof("report", tmp_path, *MARKS, "--format", "html").stdout


def test_another_runs_time_stamps_are_not_used(aieprof, tmp_path):
    document = report(aieprof, with_time_stamps(with_array(run_of(tmp_path)), 10**10), *MARKS)
    assert "may be another run's" in document["wall"]["array_alignment"]["reason"]


def test_host_files_change_no_figure_of_the_array(aieprof, tmp_path):
    options = (*MARKS, "--clock-mhz", 1000)
    alone = report(aieprof, with_array(tmp_path), *options)
    spans = exported(aieprof, tmp_path, *options)
    both = report(aieprof, run_of(tmp_path), *options)
    assert {name for name in alone if alone[name] != both[name]} == {"wall", "host_calls"}
    assert not both["wall"]["array_alignment"]["aligned"]
    assert exported(aieprof, tmp_path, *options) == spans
    assert "The device had at most 10%" in aieprof("report", tmp_path, *options).stdout


@pytest.mark.parametrize(
    ("wall_us", "before", "rest"), [(100, {"before the trace": 0.005}, 0.085), (12, {}, 0.002)]
)
def test_a_launch_is_split_by_its_trace(aieprof, tmp_path, wall_us, before, rest):
    options = (*MARKS, "--clock-mhz", 1000, "--wall-us", wall_us)
    document = report(aieprof, with_array(tmp_path), *options)
    traced = {"first input": 0.002, "kernels": 0.007, "last output": 0.001}
    assert parts(document) == pytest.approx({**before, **traced, "rest": rest}, abs=2e-6)
    assert document["wall"]["span_ms"] == wall_us / 1000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--wall-us", 20), "at least 500 MHz"),
        (("--wall-us", 5, "--clock-mhz", 1000), "The trace alone lasts 10.0 us"),
        (("--wall-us", "nan"), "is no time"),
        (("--wall-us", 20, "--from", 100), "splits a whole launch"),
    ],
)
def test_a_timing_that_cannot_be_split_is_refused(aieprof, tmp_path, options, cause):
    result = aieprof("report", with_array(tmp_path), *options)
    assert result.exit_code == 2
    assert cause in " ".join(result.stderr.split())


def test_diff_gates_on_the_wholes_against_a_saved_report(aieprof, tmp_path):
    saved = tmp_path / "before.json"
    aieprof("report", run_of(tmp_path / "before"), "-o", saved)
    slower = [(name, start, 100 if name == WAIT else end) for name, start, end in ONE_LAUNCH]
    after = run_of(tmp_path / "after", slower)
    result = aieprof("diff", saved, after, "--fail-over", 5, "--format", "json")
    document = json.loads(result.stdout)
    changes = {each["name"]: (each["before"], each["after"]) for each in document["changes"]}
    assert (changes["waits"], changes["host span"]) == ((8, 18), (100, 100))
    assert document["gate"]["failures"] == ["device work is 100.0% slower"]


def test_names_stay_text(aieprof, tmp_path):
    run_of(tmp_path, [*ONE_LAUNCH, ("=<img src=x>\x1b[2J", 200, 900)])
    assert "\x1b[2J" not in aieprof("report", tmp_path).stdout
    assert "<img" not in aieprof("report", tmp_path, "--format", "html").stdout
    assert ",'=<img" in aieprof("report", tmp_path, "--table", "host_calls").stdout


def test_the_page_does_not_grow_with_the_trace(aieprof, tmp_path):
    def size(launches):
        calls = [
            (name, 3 * i + k, 3 * i + k + 1)
            for i in range(launches)
            for k, name in enumerate((START, WAIT))
        ]
        return len(aieprof("report", run_of(tmp_path, calls), "--format", "html").stdout)

    assert size(5000) < size(1) + 30_000
