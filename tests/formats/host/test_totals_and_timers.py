import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import AieprofError, analyze, load
from tests.formats.host.writing import device_trace, save, summary, time_stamps, totals
from tests.formats.xrt_trace.recording import codes, report

UNITS = """\
Compute Unit Utilization
Device,Compute Unit,Kernel,Global Work Size,Number Of Calls,Total Time (ms),
edge-0,mover_1,mover,1:1:1,3,6.5,
edge-0,mover_1,mover,2:1:1,1,1.5,"""
STREAMS = """\
Data Transfer: Streams
Device,Master Port,Slave Port,Number Of Transfers,Transfer Rate (MB/s),Average Size (KB),\
Link Starve (%),Link Stall (%),
edge-0,a/out,b/in,1,0.5,50,99.5,0.25,
edge-0,b/out,c/in,10,100,10,20,30,"""
CALLS = """\
TITLE:Native API Calls
SECTION:API Calls,Native API Calls
COLUMN:<html>API Name</html>,string,Name of Native XRT API,
COLUMN:<html>Number<br>Of Calls</html>,int,Number of calls to API,
COLUMN:<html>Total<br>Time (ms)</html>,float,Total execution time (in ms),
ENTRY:xrt::run::wait,4,1.2e-05,"""
SUMMARY = summary(UNITS, STREAMS, CALLS)
START = 1 << 20


@pytest.mark.parametrize("text", [SUMMARY, SUMMARY.replace(",", ";").replace(".", ",")])
def test_a_summary_alone_gives_totals_and_no_split(aieprof, tmp_path, text):
    document = report(aieprof, save(tmp_path, summary=text))
    assert totals(document["host_calls"]) == {"xrt::run::wait": (4, 0.000012)}
    assert totals(document["compute_units"]) == {"mover_1": (4, 8)}
    assert (document["wall"]["run_ms"], document["wall"]["span_ms"]) == (120.5, None)
    assert (document["verdict"]["kind"], document["verdict"]["basis"]) == ("unknown", "host")


def test_a_stream_without_tlast_has_a_stall_time_but_no_starve_time(aieprof, tmp_path):
    streams = report(aieprof, save(tmp_path, summary=SUMMARY))["pl_streams"]
    assert {s["name"]: (s["stalled_ms"], s["starved_ms"]) for s in streams} == {
        "a/out-b/in": (0.25, None),
        "b/out-c/in": (0.3, 0.2),
    }


def test_after_an_overflow_the_counters_give_the_units_time(aieprof, tmp_path):
    files = {"summary": summary(UNITS, full="true"), "device_trace_0": device_trace((1, 5, 7))}
    document = report(aieprof, save(tmp_path, **files))
    assert "pl-trace-full" in codes(document)
    assert totals(document["compute_units"]) == {"mover_1": (4, 8)}
    assert document["wall"]["pl_busy_ms"] is None


def test_xrts_checkpoint_does_not_replace_the_summary(aieprof, tmp_path):
    (tmp_path / "summary.csv.chkpt").write_text(SUMMARY.replace("120.5", "60"))
    assert report(aieprof, save(tmp_path, summary=SUMMARY))["wall"]["run_ms"] == 120.5


def test_a_summary_cut_within_a_number_does_not_give_that_number(aieprof, tmp_path):
    document = report(aieprof, save(tmp_path, summary=SUMMARY[: SUMMARY.index("1.2e-05") + 3]))
    assert document["host_calls"] == []
    assert "host-lines-skipped" in codes(document)


@given(st.integers(60, len(SUMMARY)), st.integers(0, 30), st.text('09,.e-\n":', max_size=12))
def test_any_damage_to_a_summary_still_gives_a_verdict(tmp_path, place, lost, junk):
    save(tmp_path, summary=SUMMARY[:place] + junk + SUMMARY[place + lost :])
    assert analyze(load(tmp_path)).verdict.basis == "host"


def samples(count=100):
    """A timer of 1,000.04 MHz, read every 100 us within a bracket of 1 us."""
    return [
        (10**9 + 100_000 * i, 10**9 + 100_000 * i + 1000, 2**33 + 100_004 * i) for i in range(count)
    ]


@pytest.mark.parametrize("form", ["bin", "csv"])
def test_the_fit_ignores_torn_and_late_samples(tmp_path, form):
    rows = samples()
    rows[10] = (*rows[10][:2], rows[10][2] - 2**32)
    rows[20] = (rows[20][0], rows[20][1] + 60_000, rows[20][2])
    text = "Version: 1.0\ntimestamp1(nsec),timestamp2(nsec),column,row,timer(cycles),\n"
    text += "".join(f"{before},{after},4,0,{timer},\n" for before, after, timer in rows)
    content = time_stamps(rows) if form == "bin" else text.encode()
    (tmp_path / f"aie_event_timestamps.{form}").write_bytes(content)
    fit = analyze(load(tmp_path)).wall.timer_fit
    assert (fit.samples, fit.error_ns) == (98, 500)
    assert (fit.mhz, fit.first_ns) == pytest.approx((1000.04, 10**9 + 500), abs=1e-3)


@given(st.integers(0, 2400), st.binary(max_size=16), st.booleans())
def test_any_damage_to_time_stamps_gives_an_error_or_a_report(tmp_path, place, junk, cut):
    data = time_stamps(samples(60))
    rest = b"" if cut else data[place + len(junk) :]
    (tmp_path / "aie_event_timestamps.bin").write_bytes(data[:place] + junk + rest)
    try:
        fit = analyze(load(tmp_path)).wall.timer_fit
    except AieprofError as error:
        assert "aie_event_timestamps.bin" in str(error)
    else:
        assert fit is None or fit.mhz > 0


def layers(aieprof, folder, records, header='"buffer_size": 1200', names=()):
    listed = json.dumps([{"id": each, "cycle": cycle} for each, cycle in records])
    text = f'{{"header": {{{header}}}, "record_timer_ts": {listed}}}'
    (folder / "record_timer_ts.json").write_text(text)
    events = [{"id": i, "name": n, "op_type": "conv", "start": start} for i, n, start in names]
    if events:
        (folder / "dpu_timestamp_info.json").write_text(json.dumps({"events": events}))
    document = report(aieprof, folder)
    return {row["name"]: (row["calls"], row["total_cycles"]) for row in document["layers"]}


def test_a_full_buffer_of_layer_timers_is_read_from_its_oldest_record(aieprof, tmp_path):
    records = [(5, 500), (5, 150), (START + 5, 200), (5, 260), (START + 5, 400)]
    assert layers(aieprof, tmp_path, records, '"buffer_size": 60') == {
        f"timer {START + 5} to 5": (2, 160)
    }


def test_the_compilers_names_pair_ids_of_any_scheme(aieprof, tmp_path):
    names = [(1, "conv1", True), (2, "conv1", False)]
    assert layers(aieprof, tmp_path, [(1, 10), (2, 35)], names=names) == {"conv1": (1, 25)}


def test_ids_that_do_not_pair_give_the_time_to_the_next_record(aieprof, tmp_path):
    header = '"hw_context_name": , "buffer_size": 1200'  # XRT deletes an empty string.
    found = layers(aieprof, tmp_path, [(1, 10), (2, 35), (3, 40)], header)
    assert found == {"timer 1 to 2": (1, 25), "timer 2 to 3": (1, 5)}


def test_an_empty_list_of_layer_timers_is_refused(tmp_path):
    (tmp_path / "record_timer_ts.json").write_text('{"header": {}, "record_timer_ts": [\n\n]}')
    with pytest.raises(AieprofError, match="holds no timer record"):
        load(tmp_path)


def test_full_width_brackets_in_a_header_change_nothing(aieprof, tmp_path):
    text = SUMMARY.translate({ord("("): 0xFF08, ord(")"): 0xFF09})
    document = report(aieprof, save(tmp_path, summary=text))
    assert totals(document["compute_units"]) == {"mover_1": (4, 8)}


def test_a_table_that_lacks_a_column_is_reported(aieprof, tmp_path):
    text = summary(UNITS.replace("Total Time (ms)", "Total"))
    assert "host-lines-skipped" in codes(report(aieprof, save(tmp_path, summary=text)))


def test_the_waits_of_several_threads_are_no_share_of_the_run(aieprof, tmp_path):
    text = summary(CALLS.replace("1.2e-05", "400"))
    message = report(aieprof, save(tmp_path, summary=text))["verdict"]["message"]
    assert "Several threads" in message
    assert "%" not in message
