from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.transfers import output_period, port_rows, transfer_notices
from aieprof.profile.profile import Clock
from tests.formats.simulator.samples import (
    FUNCTIONS,
    bursts,
    function_text,
    log_text,
    messages,
    port_text,
    read,
    vcd_text,
)

INT32 = {"element_type": "int32", "clock": Clock(1250, "--clock-mhz")}


def row_of(tmp_path, times, frame=None):
    (row,) = port_rows(read(tmp_path, {"out.txt": port_text(times, frame=frame)}, **INT32))
    return row


@pytest.mark.parametrize("frame", [8, None], ids=["framed", "bursts"])
def test_steady_state_leaves_out_the_warm_up(tmp_path, frame):
    row = row_of(tmp_path, bursts([100, 2000, 2500, 3000, 3500]), frame)
    assert (row.beats, row.bytes, row.period_ns) == (40, 640, 500)
    assert row.mb_per_s == pytest.approx(640 / 3.428)
    assert row.steady_mb_per_s == pytest.approx(128 / 0.5)
    assert row.steady_beats_per_us == pytest.approx(8 / 0.5)
    assert output_period(read(tmp_path, **INT32)).cycles == pytest.approx(625)


@given(st.integers(1, 24), st.integers(12, 20), st.integers(5000, 20_000))
def test_frames_that_come_in_groups_give_the_true_rate(tmp_path, group, iterations, period_ns):
    starts = [i * period_ns + frame * 40 for i in range(iterations) for frame in range(group)]
    row = row_of(tmp_path, bursts(starts, beats=2), frame=2)
    assert row.steady_mb_per_s == pytest.approx(group * 32 / period_ns * 1000, rel=0.001)


def test_the_function_profile_shows_how_many_frames_make_an_iteration(tmp_path):
    text = port_text(bursts(range(0, 600, 100)), frame=8)
    profile = read(tmp_path, {"out.txt": text, "p": function_text()}, **INT32)
    assert output_period(profile).cycles == pytest.approx(250)


def test_frames_within_one_iteration_are_no_period(tmp_path):
    once = function_text([("k", "_Z1kv", 1, *FUNCTIONS[2][3:])])
    files = {"out.txt": port_text(bursts([0, 100, 200]), frame=8), "p": once}
    profile = read(tmp_path, files, **INT32)
    assert output_period(profile) is None
    assert "one-iteration" in messages(transfer_notices(profile))


def test_a_stream_that_falters_has_a_rate_but_no_period(tmp_path):
    times = [2000 * beat + 30_000 * (beat // 1300) for beat in range(6000)]
    row = row_of(tmp_path, times)
    assert row.period_ns is None
    assert 7900 < row.steady_mb_per_s < 8000


@pytest.mark.parametrize("beats", [1, 8])
def test_one_frame_has_no_steady_state(tmp_path, beats):
    assert row_of(tmp_path, bursts([100], beats), frame=beats).steady_mb_per_s is None
    assert "no-steady-state" in messages(transfer_notices(read(tmp_path)))


@pytest.mark.parametrize("frame", [8, None], ids=["framed", "bursts"])
def test_a_port_has_its_times_its_frames_and_the_rate_within_them(tmp_path, frame):
    row = row_of(tmp_path, bursts([100, 600, 1100]), frame)
    assert (row.first_ns, row.last_ns, row.frames) == (100, 1128, 3)
    assert (row.frame_beats_per_us, row.frame_mb_per_s) == pytest.approx((250, 4000))


@given(st.lists(st.sampled_from([1, 1, 1, 2, 90]), min_size=1, max_size=40), st.integers(0, 9))
def test_no_rate_exceeds_what_the_port_can_carry(tmp_path, gaps, frame):
    row = row_of(tmp_path, [2500 * time for time in accumulate([7, *gaps])], frame)
    rates = (row.beats_per_us, row.steady_beats_per_us, row.frame_beats_per_us)
    assert max(filter(None, rates)) <= 400 * (1 + 1e-9)


def test_a_short_burst_says_that_amds_formula_reads_higher(tmp_path):
    assert row_of(tmp_path, bursts([100])).beats_per_us == 250
    assert "14.3% more" in messages(transfer_notices(read(tmp_path)))["rate-formula"]


def test_without_a_type_there_are_beats_and_no_bytes(tmp_path):
    profile = read(tmp_path, {"out.txt": port_text(bursts([0, 472]), frame=8)})
    (row,) = port_rows(profile)
    assert (row.beats, row.beats_per_us, row.period_ns) == (16, 32, 472)
    assert (row.bytes, row.mb_per_s, row.steady_mb_per_s) == (None, None, None)
    assert "--element-type" in messages(transfer_notices(profile))["element-type-unknown"]


PORT = "shim.tile_6_0.stream_switch.event_{}_sSouth0"


@pytest.mark.parametrize(
    ("inputs", "latency"),
    [
        ({}, None),
        ({"aiesimulator_output/data/in.txt": port_text([200_000, 204_000])}, 800),
        (
            {
                "a.vcd": vcd_text(
                    {PORT.format("running"): [(125, 1)], PORT.format("stalled"): []}, 2000
                )
            },
            900,
        ),
    ],
    ids=["unstamped", "stamped", "vcd"],
)
def test_latency_needs_stamped_inputs(tmp_path, inputs, latency):
    files = {"sim.log": log_text(), "aiesimulator_output/data/out.txt": port_text(bursts([1000]))}
    rows = {row.name: row for row in port_rows(read(tmp_path, {**files, **inputs}, **INT32))}
    assert rows["DataOut"].latency_ns == latency
