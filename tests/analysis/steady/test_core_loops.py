"""Captures of one marked core, read through the core's loop."""

import json
from dataclasses import replace
from random import Random

import pytest

import aieprof
from aieprof.analysis.diff import FigureKind, compare
from aieprof.arch.generations import Module, Tile
from aieprof.profile.narrow import narrow
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot, Trace
from aieprof.report.json_report import render_json
from aieprof.report.regressions import regressions
from aieprof.report.saved import summary_of
from aieprof.report.text.page import Page
from aieprof.report.text.render import render_text
from tests.analysis.steady.gemm_runs import (
    CORE,
    analysis_of,
    gemm_trace,
    turn_cycles,
    with_overruns,
)
from tests.captures import json_report, pulses, runs_of, trace_of


def groups_of(analysis):
    return {group.kernel: (group.calls, group.own.mean) for group in analysis.functions[0].groups}


def waiting_for(name, cycles):
    return lambda fifo, _: cycles if fifo == name else 0


def test_the_period_is_one_output_tile_and_each_kernel_has_its_name(tmp_path):
    analysis = analysis_of(gemm_trace(), tmp_path)
    assert analysis.period.cycles == turn_cycles()
    assert groups_of(analysis) == {"matmul_0_2": (32, 2000), "zero_0_2": (8, 500)}
    assert (analysis.verdict.kind, analysis.verdict.subject) == ("compute", "matmul_0_2")
    assert analysis.loads.cores[CORE].kernel_load("zero_0_2") == pytest.approx(
        500 / turn_cycles(), rel=0.01
    )


def test_a_traced_core_stands_for_its_class_and_is_printed_once(tmp_path):
    analysis = analysis_of(gemm_trace(), tmp_path)
    assert analysis.loads.cores[CORE].stands_for == (Tile(0, 3),)
    text = render_text(analysis, Page(200), "run")
    assert "stands for 1 more core" in text
    assert "matmul_0_3" not in text


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("waits", [0, 3000])
def test_the_period_and_the_names_survive_overruns(tmp_path, seed, waits):
    trace, rng = gemm_trace(tiles=12, wait=waiting_for("A0", waits)), Random(seed)
    starts = sorted(rng.sample(range(6000, trace.end - 6000, 1500), 15))
    damaged = with_overruns(trace, *((start, start + rng.randint(100, 1200)) for start in starts))
    analysis = analysis_of(damaged, tmp_path)
    # An overrun that takes a whole clear can move one end of the window by a call or two.
    assert analysis.period.cycles == pytest.approx(turn_cycles(waits=waits), rel=0.06)
    assert {name: mean for name, (_, mean) in groups_of(analysis).items()} == {
        "matmul_0_2": 2000,
        "zero_0_2": 500,
    }


def test_kernels_of_one_length_are_all_taken_to_be_marked(tmp_path):
    analysis = analysis_of(gemm_trace(clear=2000), tmp_path)
    assert analysis.period.cycles == turn_cycles(clear=2000)
    assert groups_of(analysis) == {"matmul_0_2": (32, 2000), "zero_0_2": (8, 2000)}


def test_a_kernel_without_markers_is_time_outside_them(tmp_path):
    analysis = analysis_of(gemm_trace(clear=4000, marks_clear=False), tmp_path)
    assert analysis.period.cycles == turn_cycles(clear=4000)
    (finding,) = (each for each in analysis.findings if each.rule == "unmarked-code")
    assert "No markers were seen in zero_0_2" in finding.message


def test_a_loop_of_the_cores_own_is_named_and_is_no_pause(tmp_path):
    analysis = analysis_of(gemm_trace(clear=72_000, marks_clear=False), tmp_path, inline=True)
    assert analysis.period.cycles == turn_cycles(clear=72_000)
    assert "90% goes to code outside event0() and event1()" in analysis.verdict.message
    first = analysis.findings[0]
    assert (first.rule, first.gain) == ("unmarked-code", pytest.approx(0.9, abs=0.01))
    assert "512 trips" in first.message


def test_without_a_design_a_busy_gap_is_no_pause_either():
    rng = Random(0)
    trace = gemm_trace(16, 900, 57_000, lambda *_: rng.choice([0, 700, 2000]), marks_clear=False)
    analysis = aieprof.analyze(Profile(traces=(trace,)))
    assert analysis.period.cycles == pytest.approx(trace.end / 64, rel=0.05)
    assert not analysis.pace.paused_share


@pytest.mark.parametrize("hardware", [True, False], ids=["by order", "by the traced port"])
@pytest.mark.parametrize(("fifo", "port", "size"), [("A0", "inA", 4096), ("B", "inB", 2048)])
def test_a_waiting_core_names_its_fifo_and_the_source(tmp_path, fifo, port, size, hardware):
    analysis = analysis_of(gemm_trace(wait=waiting_for(fifo, 5000), hardware=hardware), tmp_path)
    verdict = analysis.verdict
    assert (verdict.kind, verdict.subject) == ("outside", fifo)
    assert (verdict.path[0], verdict.path[-1]) == (port, "matmul_0_2")
    needed, got = (each.value for each in verdict.evidence[:2])
    assert needed == pytest.approx(4 * size / turn_cycles(), rel=0.01)
    assert got == pytest.approx(4 * size / turn_cycles(waits=5000))
    assert "tile (0, 0)" in verdict.message


def test_a_wait_that_the_trace_cannot_place_names_the_smallest_set(tmp_path):
    trace = gemm_trace(wait=waiting_for("B", 5000), hardware=False)
    blind = replace(trace, slots=(*trace.slots[:3], Slot(3, "NONE")))
    verdict = analysis_of(blind, tmp_path).verdict
    assert {verdict.subject, *verdict.ties} == {"A0", "B"}
    assert "A0 or B" in verdict.message


def test_a_single_buffer_beside_a_busy_core_is_a_finding(tmp_path):
    trace = gemm_trace(matmul=4000, wait=waiting_for("B", 250))
    analysis = analysis_of(trace, tmp_path, depth_of_b=1)
    assert analysis.verdict.kind == "compute"
    (finding,) = (each for each in analysis.findings if each.rule == "too-few-buffers")
    assert (finding.subject, finding.gain) == ("B", pytest.approx(0.057, abs=0.003))


def test_a_port_without_a_task_blames_the_host(tmp_path):
    core, turn = gemm_trace(wait=waiting_for("A0", 20_000)), turn_cycles(waits=20_000)
    slots = (Slot(0, "DMA_MM2S_0_START_TASK"), Slot(1, "DMA_MM2S_0_FINISHED_TASK"))
    starts = range(100, core.end, turn // 4)
    tasks = runs_of(pulses(*starts), pulses(*(start + 1000 for start in starts)))
    profile = analysis_of(core, tmp_path).profile
    interface = Trace(Tile(0, 0), Module.INTERFACE, slots, tasks, 0, core.end)
    verdict = aieprof.analyze(replace(profile, traces=(core, interface))).verdict
    assert (verdict.kind, verdict.subject) == ("outside", "inA")
    assert verdict.evidence[0].value == pytest.approx(turn - 4000, rel=0.01)
    assert "instruction stream" in verdict.message


def test_a_call_that_never_returns_is_reported():
    trace = trace_of(4_000_000, INSTR_EVENT_0=pulses(700), INSTR_EVENT_1=[], LOCK_STALL=[(1, 600)])
    notices = {
        each.code: each.message for each in aieprof.analyze(Profile(traces=(trace,))).notices
    }
    assert "began at cycle 700" in notices["call-unfinished"]
    assert "The core was running" in notices["call-unfinished"]


@pytest.mark.parametrize(("start", "kind"), [(1000, "compute"), (9000, "outside")])
def test_one_call_names_the_larger_part_of_the_trace(start, kind):
    stalls = {"LOCK_STALL": [(1, start - 10)], "STREAM_STALL": [], "CASCADE_STALL": []}
    trace = trace_of(10_000, INSTR_EVENT_0=pulses(start), INSTR_EVENT_1=pulses(9500), **stalls)
    verdict = aieprof.analyze(Profile(traces=(trace,))).verdict
    assert (verdict.kind, verdict.basis) == (kind, "single-pass")


def test_macs_follow_from_a_matrix_kernels_shapes(tmp_path):
    (rate,) = analysis_of(gemm_trace(), tmp_path).macs
    assert (rate.kernel, rate.macs, rate.cores) == ("matmul_0_2", 32 * 64 * 16, 2)
    assert (rate.in_call, rate.peak) == (rate.macs / 2000, 64)
    assert rate.sustained == pytest.approx(4 * rate.macs / turn_cycles())
    (fast,) = analysis_of(gemm_trace(matmul=200, clear=50), tmp_path).macs
    assert (fast.peak, fast.peak_type) == (512, "bfp16")


@pytest.mark.parametrize(
    "text", ["64x64x48:int8", "matmul=196,608:i8", "matmul_0_2 = 64*3072:INT8"]
)
def test_stated_macs_override_the_shapes(tmp_path, text):
    (rate,) = analysis_of(gemm_trace(), tmp_path, macs=[text]).macs
    assert (rate.macs, rate.origin, rate.peak) == (196_608, "--macs", 512)


@pytest.mark.parametrize(
    ("text", "words"), [("many", "64x64x48"), ("0", "MACs"), ("fir=9", "matmul")]
)
def test_wrong_macs_are_explained(tmp_path, text, words):
    with pytest.raises(aieprof.AieprofError, match=words):
        analysis_of(gemm_trace(), tmp_path, macs=[text])


def test_without_lock_stalls_lost_calls_do_not_make_a_core_seem_idle(tmp_path):
    trace = gemm_trace(tiles=12)
    trace = with_overruns(trace, *((start, start + 200) for start in range(9000, trace.end, 7000)))
    blind = replace(trace, slots=(*trace.slots[:2], Slot(2, "NONE"), trace.slots[3]))
    assert analysis_of(blind, tmp_path).verdict.kind == "compute"


def test_a_short_supply_bound_run_is_timed_from_its_launch(tmp_path):
    trace = gemm_trace(3, wait=lambda fifo, call: 16_000 if fifo == "A0" and call % 3 == 1 else 0)
    analysis = analysis_of(trace, tmp_path)
    assert analysis.period.cycles == pytest.approx(trace.end / 3, rel=0.001)
    assert "never-settled" in {notice.code for notice in analysis.notices}


def test_a_test_can_gate_on_a_saved_report(tmp_path):
    baseline = tmp_path / "baseline.json"
    fast, slow = (analysis_of(gemm_trace(matmul=each), tmp_path) for each in (2000, 2200))
    with pytest.raises(aieprof.AieprofError, match="save=True"):
        regressions(baseline, fast)
    assert regressions(baseline, fast, save=True) == []
    assert regressions(baseline, slow.profile) == [
        "period is 9.2% slower",
        "matmul_0_2 is 10.0% slower",
    ]
    assert regressions(baseline, slow, percent=15) == []
    assert regressions(baseline, slow, save=True) == []
    with pytest.raises(aieprof.AieprofError, match="was kept"):
        regressions(tmp_path / "aie.mlir", fast, save=True)


def saved(analysis, *, released=False):
    """With `released`, as the first release wrote it: no `loads`, and the period of one call."""
    document = json.loads(render_json(analysis))
    if released:
        del document["loads"]
        document["period_cycles"] = document["functions"][0]["period_cycles"]
        for group in document["functions"][0]["groups"]:
            del group["kernel"]
    return summary_of(document, "run")


@pytest.mark.parametrize(("matmul", "fails"), [(2000, False), (2400, True)])
def test_a_report_with_the_period_of_a_call_is_compared_by_call(tmp_path, matmul, fails):
    old = saved(analysis_of(gemm_trace(), tmp_path), released=True)
    comparison = compare(old, saved(analysis_of(gemm_trace(matmul=matmul), tmp_path)))
    (period,) = (each for each in comparison.changes if each.kind is FigureKind.PERIOD)
    assert period.relative == pytest.approx(turn_cycles(matmul) / turn_cycles() - 1)
    assert bool(comparison.failures(5)) == fails
    assert "period-of-a-call" in {notice.code for notice in comparison.notices}


def test_kernels_are_compared_by_name_when_their_ranks_change(tmp_path):
    runs = (saved(analysis_of(gemm_trace(matmul=each), tmp_path)) for each in (2000, 300))
    changes = {each.name: each.after.value for each in compare(*runs).changes}
    assert (changes["matmul_0_2"], changes["zero_0_2"]) == (300, 500)


@pytest.mark.parametrize(
    ("case", "kind", "period", "words"),
    [
        ("busy-gap-called-pause", "compute", 6 * 11_090, "outside event0()"),
        ("first-call-before-trace", "compute", 20_600, "mac_0_2 takes 97%"),
        ("late-dma-tasks", "outside", 115_000, "instruction stream"),
        ("time-outside-markers", "compute", 40_000, "90% goes to code outside"),
        ("two-kernels-one-core", "buffering", 22_680, "single buffer"),
    ],
)
def test_a_constructed_capture(aieprof, shared, case, kind, period, words):
    report = json_report(aieprof, shared / "faults" / "npu" / case)
    assert report["verdict"]["kind"] == kind
    assert report["period_cycles"] == pytest.approx(period, rel=0.01)
    assert words in report["verdict"]["message"]


def test_where_overruns_leave_only_lone_calls_the_short_ones_are_the_clearing(tmp_path):
    trace = gemm_trace(matmul=8000)
    opens, closes = (trace.runs.pulses(slot).tolist() for slot in (0, 1))
    between = [(close + 12, close + 14) for close in closes[:-1]]
    first_four = [(start + 100, start + 200) for start in opens[:4]]
    analysis = analysis_of(with_overruns(trace, *sorted(between + first_four)), tmp_path)
    calls = analysis.loads.busiest.calls.kernels
    assert {name: call.cycles for name, call in calls.items()} == {
        "zero_0_2": 500,
        "matmul_0_2": 8000,
    }


def test_less_than_an_iteration_does_not_tell_what_rate_the_core_needs(tmp_path):
    whole = analysis_of(gemm_trace(wait=waiting_for("A0", 3000)), tmp_path)
    assert "bytes a cycle" in whole.verdict.message
    part = aieprof.analyze(narrow(whole.profile, 6000, 18_000))
    assert (part.period, part.verdict.kind) == (None, "outside")
    assert "bytes a cycle" not in part.verdict.message
