import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import AieprofError, analyze, load
from aieprof.formats.host import vtf as vtf_reader
from tests.formats.host.writing import (
    HAL,
    NATIVE,
    ONE_LAUNCH,
    USER,
    device_trace,
    event_lines,
    host_trace,
    parts,
    save,
    summary,
    totals,
    vtf,
)
from tests.formats.xrt_trace.recording import codes, report

TRACE = host_trace(ONE_LAUNCH)
CALLS = {
    "xrt::device::load_xclbin": (1, 50),
    "xrt::run::wait": (1, 8),
    "xrt::bo::sync": (2, 5),
    "xrt::run::start": (1, 1),
}


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My run\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        each_line(lambda line: line + "," * (7 - line.count(","))),
        each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
        each_line(lambda line: line.replace(",", ", ")),
    ],
)
def test_a_trace_saved_again_gives_the_same_calls(aieprof, tmp_path, resave):
    document = report(aieprof, save(tmp_path, renamed=resave(TRACE)))
    assert totals(document["host_calls"]) == CALLS
    assert not codes(document)


def test_a_sync_and_its_transfer_may_share_an_id(aieprof, tmp_path):
    lines = ["1,0,1.0,1,API_CALL,1", "1,0,1.0,3,API_CALL,2"]
    lines += ["2,1,3.0,1,API_CALL,1", "2,1,3.0,3,API_CALL,2"]
    text = vtf(NATIVE, ["xrt::bo::sync", "WRITE"], lines)
    document = report(aieprof, save(tmp_path, native_trace=text))
    assert totals(document["host_calls"]) == {"xrt::bo::sync": (1, 2)}
    assert [(t["direction"], t["ms"]) for t in document["wall"]["transfers"]] == [("write", 2)]


def test_the_light_opencl_trace_has_no_sizes_and_no_kernel_names(aieprof, tmp_path):
    structure = "Group_Start,Low Overhead OpenCL Host Trace\nDynamic_Row,1,General,API Events"
    lines = event_lines(
        [
            (1, "OPENCL_API_CALL", ",1", 0, 10),
            (3, "LOP_WRITE_BUFFER", ",0x7fa9bd843700", 1, 3),
            (4, "LOP_KERNEL_ENQUEUE", "", 4, 5),
        ]
    )
    wall = report(aieprof, save(tmp_path, lop_trace=vtf(structure, ["clFinish"], lines)))["wall"]
    assert [(t["ms"], t["bytes"]) for t in wall["transfers"]] == [(2, None)]
    assert wall["device_ms"] == 1


def test_two_layers_of_xrt_count_each_moment_and_transfer_once(aieprof, tmp_path):
    native = host_trace(ONE_LAUNCH, more=[(3, "API_CALL", ",1", 70, 72)])
    lower = [("xclSyncBO", 70.5, 71.5), ("xclExecBuf", 80.2, 80.8), ("xclExecWait", 83, 89)]
    hal = host_trace(lower, HAL, [(3, "WRITE_BUFFER", ",4096", 70.5, 71.5)])
    document = report(aieprof, save(tmp_path, native_trace=native, hal_host_trace=hal))
    assert (parts(document)["waits"], parts(document)["syncs"]) == (8, 5)
    assert document["wall"]["launches"] == 1
    assert [each["bytes"] for each in document["wall"]["transfers"]] == [4096]


def test_the_names_and_groups_of_xrt_2020_2(aieprof, tmp_path):
    hal = host_trace(
        [("Open", 0, 5), ("SyncBO", 5, 7), ("ExecBuf", 7, 8), ("ExecWait", 8, 12)], HAL
    )
    rows = ["Group_Start,Stream Transfers", "Static_Row,1,a/out-b/in", "Static_Row,2,Link Stall"]
    events = event_lines(
        [(1, "KERNEL_STREAM_READ", "", 8, 11), (2, "KERNEL_STREAM_READ_STALL", "", 9, 10)]
    )
    device = vtf("\n".join(rows), [], events, device=True)
    document = report(aieprof, save(tmp_path, hal_host_trace=hal, device_trace_0=device))
    assert list(parts(document).values()) == [5, 2, 1, 4, 0]
    assert [(s["name"], s["active_ms"], s["stalled_ms"]) for s in document["pl_streams"]] == [
        ("a/out-b/in", 3, 1)
    ]


def test_an_interval_may_end_in_the_next_part_of_a_continuous_trace(aieprof, tmp_path):
    names = ["xclExecWait"]
    files = {
        "hal_host_trace": vtf(HAL, names, ["1,0,1.0,1,API_CALL,1"]),
        "2-hal_host_trace": vtf(HAL, names, ["2,1,6001.0,1,API_CALL,1"]),
    }
    document = report(aieprof, save(tmp_path, **files))
    assert totals(document["host_calls"]) == {"xclExecWait": (1, 6000)}


def test_a_copy_of_a_trace_is_not_counted_twice(aieprof, tmp_path):
    document = report(aieprof, save(tmp_path, native_trace=TRACE, backup=TRACE))
    assert totals(document["host_calls"]) == CALLS


def test_files_that_an_earlier_run_left_are_kept_apart(aieprof, tmp_path):
    earlier = {"pid": 3, "when": "2025-12-31 09:00:00"}
    save(tmp_path, native_trace=TRACE, device_trace_0=device_trace((1, 82, 85), **earlier))
    document = report(aieprof, save(tmp_path, summary=summary(when="2025-12-31 09:00:01")))
    assert "host-runs-left-out" in codes(document)
    assert (document["compute_units"], document["wall"]["run_ms"]) == ([], None)


def test_user_ranges_and_markers_keep_their_names(aieprof, tmp_path):
    lines = [*event_lines([(1, "USER_RANGE", ",1,2", 91, 106)]), "9,0,95.0,1,USER_MARKER,3"]
    user = vtf(USER, ['check "a", then b', "tip", "half way"], lines)
    document = report(aieprof, save(tmp_path, native_trace=TRACE, user_events=user))
    assert totals(document["wall"]["user_ranges"]) == {'check "a", then b': (1, 15)}
    assert document["wall"]["markers"] == [{"name": "half way", "at_ms": 95}]
    assert not codes(document)


def test_a_cut_trace_keeps_its_whole_lines_and_names_the_open_call(aieprof, tmp_path):
    cut = TRACE[: TRACE.index("90.000000") + 1]
    document = report(aieprof, save(tmp_path, native_trace=cut))
    assert codes(document) == {"host-trace-cut", "host-events-unpaired"}
    assert "xrt::run::wait" not in totals(document["host_calls"])
    assert any(
        "No return was recorded for xrt::run::wait" in n["message"] for n in document["notices"]
    )


def test_a_damaged_line_is_named(aieprof, tmp_path):
    number = TRACE[: TRACE.index("72.000000")].count("\n") + 1
    document = report(aieprof, save(tmp_path, native_trace=TRACE.replace("72.000000", "nan")))
    assert any(f"first line {number}." in notice["message"] for notice in document["notices"])
    assert totals(document["host_calls"])["xrt::bo::sync"] == (1, 3)


def test_too_many_lines_before_the_events_are_not_taken_for_a_cut_file(tmp_path, monkeypatch):
    lines = TRACE[: TRACE.index("EVENTS")].count("\n") + 1
    folder = save(tmp_path, native_trace=TRACE)
    monkeypatch.setattr(vtf_reader, "MAX_HEAD_LINES", lines)
    assert load(folder).host_runs
    monkeypatch.setattr(vtf_reader, "MAX_HEAD_LINES", lines - 1)
    with pytest.raises(AieprofError, match=f"more than {lines - 1} lines before its events"):
        load(folder)


def test_of_pasted_traces_the_first_is_read(aieprof, tmp_path):
    document = report(aieprof, save(tmp_path, native_trace=TRACE + TRACE))
    assert codes(document) == {"host-traces-pasted"}
    assert totals(document["host_calls"]) == CALLS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty. XRT writes its traces when the program ends normally"),
        (TRACE[:150], "no EVENTS section"),
        (TRACE[TRACE.index("EVENTS") :], "lacks the HEADER"),
    ],
)
def test_an_unusable_trace_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(AieprofError, match=cause):
        load(save(tmp_path, native_trace=text))


def test_a_trace_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(vtf_reader, "LIMIT_BYTES", 100)
    with pytest.raises(AieprofError, match="the limit for this kind of file"):
        load(save(tmp_path, native_trace=TRACE))


def test_power_and_noc_files_are_named_for_what_they_are(aieprof, tmp_path):
    power = "Target device: u280\ntimestamp,12v_aux_curr,12v_aux_vol,\n1.5,900,12000,\n"
    noc = "Target device: edge\n"
    document = report(aieprof, save(tmp_path, power_profile_u280=power, noc_profile_edge=noc))
    said = " ".join(n["message"] for n in document["notices"] if n["code"] == "not-read")
    assert "power and temperature sensors" in said
    assert "NoC counters" in said


@given(
    st.integers(0, len(TRACE)), st.integers(0, 30), st.text('0123456789,.-e\n"x;\0²', max_size=24)
)
def test_any_damage_gives_an_error_or_parts_that_add_up(tmp_path, place, lost, junk):
    save(tmp_path, native_trace=TRACE[:place] + junk + TRACE[place + lost :])
    try:
        wall = analyze(load(tmp_path)).wall
    except AieprofError as error:
        assert "native_trace.csv" in str(error)
    else:
        assert sum(part.ms for part in wall.parts) == pytest.approx(wall.span_ms or 0)


BOTH_LAYERS = [
    (3, "WRITE_BUFFER", ",4096,0x0,1,0x7f00", 20, 25),
    (3, "WRITE_BUFFER", ",4096", 21, 23),
    (0, "KERNEL_ENQUEUE", ",1,1,1,0", 30, 40),
]


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize(
    ("names", "ms"),
    [(["hal_host_trace"], 2), (["opencl_trace"], 5), (["hal_host_trace", "opencl_trace"], 2)],
)
def test_what_both_layers_record_counts_once(aieprof, tmp_path, names, ms, separator):
    opencl = host_trace([("clFinish", 29, 42)], HAL.replace("HAL", "OpenCL"), BOTH_LAYERS)
    texts = {
        "hal_host_trace": host_trace([("xclExecWait", 31, 41)], HAL, BOTH_LAYERS),
        "opencl_trace": opencl.replace(",1,API_CALL", ",1,OPENCL_API_CALL"),
    }
    files = {name: texts[name].replace(",", separator) for name in names}
    wall = report(aieprof, save(tmp_path, **files))["wall"]
    assert [(row["count"], row["bytes"], row["ms"]) for row in wall["transfers"]] == [(1, 4096, ms)]
    assert [row["calls"] for row in wall["enqueues"]] == [1]


def test_the_empty_trace_of_an_unused_card_is_no_damage(aieprof, tmp_path):
    document = report(
        aieprof, save(tmp_path, native_trace=host_trace(ONE_LAUNCH), device_trace_1="")
    )
    assert "not-read" in codes(document)
    assert "unreadable-file" not in codes(document)


def test_the_timeline_of_an_old_release_is_named(aieprof, tmp_path):
    old = "Timeline Trace\nGenerated on: 2020-10-16 01:00:00\n"
    assert "not-read" in codes(report(aieprof, save(tmp_path, timeline_trace=old)))


def test_a_size_that_a_spreadsheet_rounded_is_reported(aieprof, tmp_path):
    text = host_trace(ONE_LAUNCH, HAL, [(3, "WRITE_BUFFER", ",1.05E+06", 70, 72)])
    document = report(aieprof, save(tmp_path, hal_host_trace=text))
    assert "host-lines-skipped" in codes(document)
    assert document["wall"]["transfers"] == []
