import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import aieprof as api
from aieprof.model.designs.catalog import design_path
from tests.analysis.whatif.scoring import planted_pipeline, prediction_error
from tests.captures import json_report
from tests.formats.mlir.samples import device

# The graph of upstream-test2: one kernel between ping-pong buffers of 2,048 bytes.
SCALE = """
%shim = aie.tile(0, 0)
aie.objectfifo @in(%shim, {%t}, 2 : i32) : !aie.objectfifo<memref<1024xi16>>
aie.objectfifo @out(%t, {%shim}, 2 : i32) : !aie.objectfifo<memref<1024xi16>>
%core = aie.core(%t) {
  %o = aie.objectfifo.acquire @out(Produce, 1) : memref<1024xi16>
  %i = aie.objectfifo.acquire @in(Consume, 1) : memref<1024xi16>
  func.call @scale(%i, %o) : (memref<1024xi16>, memref<1024xi16>) -> ()
  aie.objectfifo.release @in(Consume, 1)
  aie.objectfifo.release @out(Produce, 1)
  aie.end
}"""


@pytest.fixture
def run(aieprof, tmp_path):
    """A packaged design's run folder, with no design file in it."""

    def folder(name, edit=("", "")):
        (tmp_path / "design.toml").write_text(design_path(name).read_text().replace(*edit))
        assert aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run").exit_code == 0
        assert not (tmp_path / "run" / "design.toml").exists()
        return tmp_path / "run"

    return folder


@pytest.fixture
def whatif(aieprof):
    def document(*arguments, status=0):
        result = aieprof("whatif", *arguments, "--format", "json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return document


def test_a_real_capture_predicts_another(whatif, corpus, tmp_path):
    case = corpus / "npu" / "upstream-test2"
    setup = (case / "trace_setup.mlir").read_text().splitlines()
    writes = "\n".join(line for line in setup if "write32" in line)
    (tmp_path / "aie.mlir").write_text(device(f"{SCALE}\n{writes}"))
    shutil.copy(case / "trace.txt", tmp_path)
    document = whatif(tmp_path, "--sweep", "scale.cycles=50,10245")
    assert document["reproduction"]["measured_period_cycles"] == 513
    periods = [each["period_cycles"] for each in document["predictions"]]
    # npu1-sparse-raw ran the same graph with a kernel of 10,245 cycles.
    assert periods == pytest.approx([513, 10_312], rel=0.02)


def test_a_faster_kernel_gains_only_up_to_the_next_limit(whatif, run):
    document = whatif(run("peak-detect"), "--set", "d_s.cycles=100")
    assert (document["source"], document["reproduction"]["error"]) == ("model", 0)
    (prediction,) = document["predictions"]
    assert prediction["period_cycles"] == 331
    assert prediction["bottleneck"]["subjects"] == ["mygraph.p_d"]


@pytest.mark.parametrize(
    ("name", "best"),
    [
        ("bank-conflict", ["gr.fir.memory_stall=0"]),
        ("normalization-v2", ["gr.mtxA.count=2"]),
        ("two-kernels", ["gr.in.width_bits=128", "gr.dataout.width_bits=128"]),
    ],
)
def test_changes_are_ranked_by_gain(whatif, run, name, best):
    predictions = whatif(run(name))["predictions"]
    gains = [round(each["gain"], 3) for each in predictions]
    assert (predictions[0]["set"], gains) == (best, sorted(gains, reverse=True))


def test_the_smallest_safe_depth_is_safe_and_smallest(whatif, run):
    folder = run("stream-deadlock")
    (change,) = whatif(folder)["predictions"][0]["changes"]
    depths = f"stream.fifo_depth={change['after'] - 1},{change['after']}"
    assert [p["deadlock"] for p in whatif(folder, "--sweep", depths)["predictions"]] == [
        True,
        False,
    ]


def test_the_emitted_model_runs_at_the_predicted_period(aieprof, whatif, run, tmp_path):
    emitted = tmp_path / "emitted.toml"
    document = whatif(run("farrow"), "--set", "farrow.cycles=25%", "--emit", emitted)
    assert aieprof("run", emitted, "-o", tmp_path / "again").exit_code == 0
    period = json_report(aieprof, tmp_path / "again")["period_cycles"]
    assert period == document["predictions"][0]["period_cycles"] == 7912 // 4 + 51


def test_a_run_that_is_not_reproduced_gets_no_prediction(whatif, run):
    folder = run("farrow", ("sig_i = { ", "sig_i = { mb_per_s = 500, "))
    refused = whatif(folder, "--set", "cycles=50", status=1)
    assert refused["predictions"] == []
    assert "--assume gr.sig_i.mb_per_s=500" in refused["reproduction"]["doubts"][-1]
    assert whatif(folder, "--assume", "gr.sig_i.mb_per_s=500")["reproduction"]["reproduced"]


def test_a_supply_from_ddr_that_no_limit_explains_is_taken_as_measured(whatif, run):
    folder = run("vector-scalar", ("in = {", "in = { mb_per_s = 1000"))
    document = whatif(folder, "--set", "cycles=50")
    (rate,) = (each for each in document["inputs"] if each["origin"] == "measured traffic")
    assert (rate["name"], rate["value"]) == ("gr.in", pytest.approx(1000, rel=0.01))
    assert document["predictions"][0]["gain"] == 0


def test_a_capture_without_a_graph_is_refused(aieprof, corpus):
    result = aieprof("whatif", corpus / "npu" / "upstream-test1")
    assert (result.exit_code, "--design" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("farow.cycles=5", "farrow"),
        ("farrow.cylces=5", "cycles"),
        ("farrow.cycles=fast", "fast"),
        ("farrow.cycles=0", "1"),
        ("sig_i.width_bits=48", "64"),
        ("farrow", "NAME.KEY=VALUE"),
    ],
)
def test_a_wrong_change_is_explained(aieprof, run, change, words):
    result = aieprof("whatif", run("farrow"), "--set", change)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


def test_a_sweep_runs_on_the_callers_executor(run):
    profile, sweep = api.load(run("farrow")), "farrow.cycles=2000..6000:2000"
    with ThreadPoolExecutor(2) as pool:
        result = api.whatif(profile, sweep=[sweep], executor=pool)
    assert [each.period for each in result.predictions] == [2051, 4051, 6051]


@pytest.mark.parametrize("counters", [False, True], ids=["traced", "counted"])
@pytest.mark.parametrize("seed", range(5))
def test_a_prediction_comes_true_on_the_model(tmp_path, seed, counters):
    error = prediction_error(planted_pipeline(seed), seed, tmp_path / "run", counters=counters)
    assert abs(error) < 0.02
