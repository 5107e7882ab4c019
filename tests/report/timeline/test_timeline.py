import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aieprof.arch.generations import Module, Tile
from aieprof.errors import AieprofError
from aieprof.notices import Notice
from aieprof.profile import spans
from aieprof.profile.counters import Counter
from aieprof.profile.profile import Clock, Profile, Source
from aieprof.profile.traces import Calls, Function, Slot, Trace
from aieprof.progress import no_progress
from aieprof.report.timeline import records, tracks
from aieprof.report.timeline.tracks import build_timeline
from aieprof.report.timeline.writing import write_timeline
from tests.formats.trace.reference import make_runs
from tests.report.timeline.readers import read_chrome, read_perfetto

TILE = Tile(1, 2)
CORE, COUNTERS = "core (1, 2)", "core (1, 2), counters"
ODD_NAME = 'f<"\\\0\n é>'
SLOTS = (Slot(0, "LOCK_STALL"), Slot(1), Slot(2, "INSTR_VECTOR"), Slot(3, "NONE"), Slot(4))
TRACE = Trace(
    TILE,
    Module.CORE,
    SLOTS,
    make_runs([(0, 1, 1, 4), (0, 3, 1, 1), (294, 2, 100, 2)]),
    start=1,
    end=500,
    gaps=((10, 20), (30, 30)),
)
CALLS = Calls(
    TILE,
    (Function("outer"), Function(ODD_NAME)),
    function=np.array([0, 1, 1, 1, 0], np.int32),
    start=np.array([40, 40, 50, 50, 90]),
    end=np.array([90, 50, 50, 90, 95]),
    parent=np.array([-1, 0, 0, 0, -1], np.int32),
)
COUNTER = Counter(TILE, Module.CORE, "ACTIVE", np.array([0, 7, 1 << 40]), np.array([900, 910, 999]))
PROFILE = Profile(
    Source.HARDWARE,
    notices=(Notice.warning("overrun", "Lost some."),),
    traces=(TRACE,),
    calls=(CALLS,),
    counters=(COUNTER,),
)
ABOUT = "aieprof, measured on hardware: 1 cycle = 1 ns, since no clock is known"
EXPECTED = {
    (None, ABOUT): [(0, "warning: Lost some.")],
    (CORE, "functions"): [
        ("outer", 40, 90, 0),
        (ODD_NAME, 40, 50, 1),
        (ODD_NAME, 50, 50, 1),
        (ODD_NAME, 50, 90, 1),
        ("outer", 90, 95, 0),
    ],
    (CORE, "lost"): [("events lost", 10, 20, 0), ("events lost for an unknown time", 30, 30, 0)],
    (CORE, "LOCK_STALL"): [("LOCK_STALL", 1, 6, 0)],
    (CORE, "slot 1"): [("slot 1", 5, 6, 0), ("slot 1", 300, 301, 0), ("slot 1", 400, 401, 0)],
    (COUNTERS, "ACTIVE"): [(0, 0), (10, 7), (99, 1 << 40)],
}


@pytest.fixture
def export(tmp_path):
    def run(profile, file_format, progress=no_progress):
        path = tmp_path / file_format
        write_timeline(build_timeline(profile), path, file_format, progress, force=True)
        return path

    return run


@pytest.fixture(params=[1, 1 << 20])
def piece_size(request, monkeypatch):
    monkeypatch.setattr(records, "_PIECE_BYTES", request.param)


def test_perfetto(export, piece_size):
    empty = {(None, CORE): [], (None, COUNTERS): [], (CORE, "INSTR_VECTOR"): []}
    assert read_perfetto(export(PROFILE, "perfetto")) == EXPECTED | empty


def test_chrome(export, piece_size):
    expected = {key: [item[:3] for item in items] for key, items in EXPECTED.items()}
    assert read_chrome(export(PROFILE, "chrome")) == expected


def test_parquet(export):
    table = pq.read_table(export(replace(PROFILE, clock=Clock(1250, "a file")), "parquet"))
    rows = table.to_pylist()
    place = {"source": "hardware", "pass": 0, "column": 1, "row": 2, "module": "core"}
    assert rows[0] == place | {
        "launch": 0,
        "kind": "call",
        "name": "outer",
        "start_cycle": 40,
        "cycles": 50,
        "start_ns": 32,
        "duration_ns": 40,
        "value": None,
    }
    assert [
        (row["name"], row["start_cycle"], row["start_cycle"] + row["cycles"]) for row in rows[:-3]
    ] == [item[:3] for (group, _), items in EXPECTED.items() if group == CORE for item in items]
    assert [rows[-1][key] for key in ("launch", "cycles", "value")] == [None, None, 1 << 40]
    about = json.loads(table.schema.metadata[b"aieprof"])
    assert (about["schema"], about["clock_mhz"]) == (1, 1250)
    assert about["notices"][0]["code"] == "overrun"


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([1, 7, 999, 10**6, 10**9]), st.integers(1, 2000)), min_size=1
    ),
    st.sampled_from([250, 1000, 1250, 1800]),
)
def test_times_follow_the_clock(export, spans, mhz):
    runs = make_runs([(idle, 1, 1, length) for idle, length in spans])
    trace = Trace(TILE, Module.CORE, SLOTS, runs, 1, runs.extent(1)[1])
    profile = Profile(clock=Clock(mhz, "a file"), traces=(trace,))
    exact = np.array(runs.spans(0)).T * 1000 / mhz
    for file_format, read, within in (
        ("perfetto", read_perfetto, 0.5),
        ("chrome", read_chrome, 0.001),
    ):
        slices = read(export(profile, file_format))[CORE, "LOCK_STALL"]
        assert abs(np.array([each[1:3] for each in slices]) - exact).max() <= within


def test_launches_passes_and_model_output_are_named():
    traces = (replace(TRACE, pass_index=1, aligned=False), replace(TRACE, launch=1), TRACE)
    timeline = build_timeline(Profile(Source.MODEL, clock=Clock(1250, "run.json"), traces=traces))
    assert [group.title for group in timeline.groups] == [
        "core (1, 2), launch 0, pass 0 [model]",
        "core (1, 2), launch 1, pass 0 [model]",
        "core (1, 2), launch 0, pass 1, not aligned [model]",
    ]
    assert (
        timeline.title
        == "aieprof, model output, not measured: 1 cycle = 0.8 ns at 1250 MHz (run.json)"
    )


def test_progress_reaches_the_total(export):
    seen = []
    export(PROFILE, "chrome", lambda _, done, total: seen.append((done, total)))
    assert seen[-1] == (14, 14)


def test_what_has_no_times_is_named():
    untimed = (replace(COUNTER, timer=None),)
    assert build_timeline(replace(PROFILE, counters=untimed)).notices[-1].code == "not-on-timeline"
    with pytest.raises(AieprofError, match="only counters with no timer"):
        build_timeline(Profile(counters=untimed))


def test_times_that_would_overflow_are_refused():
    with pytest.raises(AieprofError, match="11 days"):
        build_timeline(Profile(traces=(replace(TRACE, end=1 << 55),)))


@pytest.mark.parametrize("batch_size", [1, 2, 3])
def test_batches_of_any_size_give_the_same_timeline(tmp_path, monkeypatch, batch_size):
    whole, batched = tmp_path / "whole", tmp_path / "batched"
    write_timeline(build_timeline(PROFILE), whole, "perfetto", no_progress, force=False)
    monkeypatch.setattr(tracks, "BLOCK_RUNS", batch_size)
    monkeypatch.setattr(spans, "BLOCK_RUNS", batch_size)
    write_timeline(build_timeline(PROFILE), batched, "perfetto", no_progress, force=False)
    assert read_perfetto(batched) == read_perfetto(whole)


def test_only_repeats_count_towards_the_limit_on_spans(monkeypatch):
    monkeypatch.setattr(tracks, "SPAN_LIMIT", 10)
    spelled_out = replace(TRACE, runs=make_runs([(1, 1, 1, 1)] * 40), gaps=())
    assert build_timeline(Profile(traces=(spelled_out,))).size == 40
    repeated = replace(spelled_out, runs=make_runs([(1, 1, 2, 40)]))
    with pytest.raises(AieprofError, match="40 spans, and the limit is 10"):
        build_timeline(Profile(traces=(repeated,)))
