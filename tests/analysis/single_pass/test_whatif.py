import shutil
from dataclasses import replace

import pytest

import aieprof
from aieprof.analysis.diff import compare
from aieprof.design.structure import Access, Connection, Endpoint
from aieprof.report.json_report import report_document
from aieprof.report.saved import summary_of
from tests.analysis.single_pass.simulations import MAIN, core, design, link, profile, two_kernels


def test_a_single_pass_is_checked_and_predicted_by_its_latency():
    result = aieprof.whatif(two_kernels(), "a.cycles=1000")
    check, (prediction,) = result.reproduction, result.predictions
    assert (check.reproduced, check.measured_period) == (True, None)
    assert check.model_latency == pytest.approx(10_000, rel=0.02)
    assert prediction.latency == check.model_latency - 4000
    assert prediction.gain == pytest.approx(0.4, abs=0.01)
    assert prediction.period == pytest.approx(3000 + MAIN, abs=10)


def test_the_ranking_has_the_kernel_that_a_period_would_hide():
    ranked = [each.asked for each in aieprof.whatif(two_kernels()).predictions]
    assert ranked[:2] == [("g.a.cycles=50%",), ("g.b.cycles=50%",)]


def test_a_latency_that_the_model_lacks_gives_no_prediction():
    result = aieprof.whatif(two_kernels(late=20_000))
    assert (result.reproduction.reproduced, result.predictions) == (False, ())


def test_the_bytes_of_an_input_stream_come_from_the_instruction_profile():
    run = profile(design(link("in", "a", 0)), core("a", 7000, words=2500, stream_wait=3000))
    result = aieprof.whatif(run, "in.width_bits=128")
    assert result.predictions[0].latency == pytest.approx(7000, rel=0.03)


def test_the_bytes_of_an_output_stream_need_no_port_file():
    graph = design(link("in", "a", 0), link("a", "out", 0))
    writes = [("VMOV1 WMS.md0[10], vdl0, #0", 50), ("MOV0 MS.md0[10], r1, #0", 4)]
    run = profile(graph, core("a", 7000, words=100, stream_wait=200, also=writes))
    assert measured_bytes(run) == {"in>a": 400, "a>out": 50 * 16 + 4 * 4}


def test_the_bytes_of_a_cascade_come_from_the_instruction_profile():
    ends = Endpoint("g.a", Access.CASCADE), (Endpoint("g.b", Access.CASCADE),)
    graph = design(link("in", "a", 0), Connection("a>b", *ends), link("b", "out"))
    a = core("a", 5000, words=100, stream_wait=200, also=[("VMOV MCD, am0", 30)])
    b = core("b", 5000, also=[("VMOV am0, SCD", 30)])
    assert measured_bytes(profile(graph, a, b))["a>b"] == 30 * 48


def test_diff_compares_an_inlined_kernel_of_many_calls_by_its_mean():
    graph = design(link("in", "a", 40))
    runs = (profile(graph, core("a", work, calls=10, inlined=True)) for work in (6000, 3000))
    before, after = (summary_of(report_document(aieprof.analyze(run)), "") for run in runs)
    (change,) = (each for each in compare(before, after).changes if each.name == "g.a")
    assert (change.before.value, change.after.value) == pytest.approx((600, 300), abs=MAIN)


def measured_bytes(run):
    rows = aieprof.whatif(run).inputs
    return {row.name: row.value for row in rows if row.key == "bytes"}


def test_a_long_run_with_no_port_file_is_checked_by_its_length():
    run = profile(design(link("in", "a", 40)), core("a", 60_000, calls=100))
    result = aieprof.whatif(run, "a.cycles=300")
    assert result.reproduction.measured_period == pytest.approx(600 + MAIN, rel=0.01)
    assert result.predictions[0].period == pytest.approx(300 + MAIN, abs=10)
    assert result.predictions[0].latency is None


def test_a_graph_that_was_never_started_is_left_out():
    run = two_kernels()
    other = design(link("c", "c"))
    kernel = replace(other.kernels[0], name="h.c", graph="h")
    graphs = (*run.design.graphs, replace(other.graphs[0], name="h"))
    whole = replace(run.design, graphs=graphs, kernels=(*run.design.kernels, kernel))
    idle = replace(core("c", 1), cycles=0, instructions=0, functions=(), by_instruction=())
    run = replace(run, design=whole, cores=(*run.cores, idle))
    assert aieprof.whatif(run).reproduction.reproduced


@pytest.fixture
def faults(shared):
    return shared / "faults/versal"


@pytest.mark.parametrize(
    ("case", "period"),
    [("refuses-margin", 644), ("ignores-measured-main", 694), ("needs-port-file", 644)],
)
def test_the_model_has_the_period_of_the_run(faults, case, period):
    check = aieprof.whatif(aieprof.load(faults / f"whatif-{case}")).reproduction
    assert (check.reproduced, check.model_period) == (True, period)


def test_a_slow_port_is_not_offered_for_time_that_main_may_have_taken(faults, tmp_path):
    without = shutil.ignore_patterns("profile_instr*")
    run = aieprof.load(
        shutil.copytree(faults / "whatif-ignores-measured-main", tmp_path / "r", ignore=without)
    )
    doubts = " ".join(aieprof.whatif(run).reproduction.doubts)
    assert "profile_instr_C_R.txt" in doubts
    assert "mb_per_s" not in doubts


def test_an_assumption_that_fits_for_the_wrong_reason_is_warned_of(faults):
    run = aieprof.load(faults / "whatif-ignores-measured-main")
    result = aieprof.whatif(run, assume=["k.between_calls=44", "in.mb_per_s=115"])
    assert "assumption-moves-limit" in [notice.code for notice in result.notices]
