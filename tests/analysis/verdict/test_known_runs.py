import shutil

import pytest

from tests.captures import KERNEL_SLOTS, json_report, kernel_runs, write_capture
from tests.model.runs.support import everywhere, ini

PACKAGED = {
    "peak-detect": ("compute", "mygraph.d_s"),
    "farrow": ("compute", "gr.farrow"),
    "normalization-v2": ("buffering", "gr.mtxA"),
    "normalization-v4": ("buffering", "gr.mtxA"),
    "two-kernels": ("transfer", "gr.dataout"),
    "vector-scalar": ("transfer", "gr.in"),
    "bank-conflict": ("memory-conflict", "gr.fir"),
}


@pytest.fixture
def verdict_on(aieprof, tmp_path):
    def verdict(name):
        assert aieprof("run", name, "-o", tmp_path / "run").exit_code == 0
        assert not (tmp_path / "run" / "design.toml").exists()
        return json_report(aieprof, tmp_path / "run")["verdict"]

    return verdict


@pytest.mark.parametrize("name", PACKAGED)
def test_a_packaged_design(verdict_on, name):
    verdict = verdict_on(name)
    assert (verdict["kind"], verdict["subject"]) == PACKAGED[name]
    assert verdict["evidence"]


def test_the_limiting_path_runs_from_an_input_to_an_output(verdict_on):
    path = verdict_on("peak-detect")["path"]
    assert path[::2] == ["mygraph.in", "mygraph.p_d", "mygraph.d_s", "mygraph.out1"]


@pytest.mark.parametrize(
    ("name", "waits"),
    [
        ("stream-deadlock", ["gr.k0 waits for room in stream", "gr.k1 waits for data in buffer"]),
        ("normalization-v1", ["gr.k_mean waits for data", "gr.k_deviation waits for data"]),
    ],
)
def test_a_deadlock_shows_its_cycle(verdict_on, name, waits):
    verdict = verdict_on(name)
    assert verdict["kind"] == "deadlock"
    assert all(wait in verdict["message"] for wait in waits)


def test_a_lone_core_that_mostly_waits_is_not_blamed(aieprof, tmp_path):
    trace = write_capture(tmp_path / "trace.txt", kernel_runs(calls=8), end=6000)
    verdict = json_report(aieprof, trace, "--slots", KERNEL_SLOTS)["verdict"]
    assert (verdict["kind"], verdict["subject"]) == ("outside", None)
    assert verdict["next_step"].startswith("aieprof plan")


@pytest.mark.parametrize(
    ("case", "kind", "words"),
    [
        ("npu/upstream-test2", "transfer", "513-cycle period"),
        ("npu/npu1-sparse-raw", "compute", "10,312-cycle period"),
        ("npu/npu2-matmul-full-buffer", "unknown", "--slots"),
        ("aiesim/heterosvd-128core-2023.2", "compute", "orthogonalize<128>"),
        ("aiesim/gemm-vcd-2024.1", "unknown", "No kernel finished a call"),
        ("plio/xup-fir", "unknown", "--profile"),
    ],
)
def test_a_real_run(aieprof, corpus, case, kind, words):
    report = json_report(aieprof, corpus / case)
    assert report["verdict"]["kind"] == kind
    assert words in report["verdict"]["message"]
    assert "main" not in [each["subject"] for each in (report["verdict"], *report["findings"])]


ONE_CALL = """
version = 1
device = "vc1902"
iterations = 1
ports = { in = {}, out = {} }
kernels.k = { cycles = 1000, steps = [{ call = "inner", cycles = 100, times = 3 }] }
connections.a = { from = "in", to = "k", bytes = 64 }
connections.b = { from = "k", to = "out", bytes = 64 }
"""


def test_a_function_that_repeats_within_one_call_gives_no_period(aieprof, tmp_path):
    (tmp_path / "design.toml").write_text(ONE_CALL)
    aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run")
    assert json_report(aieprof, tmp_path / "run")["period_cycles"] is None


def test_without_symbols_main_is_not_taken_for_the_kernel(aieprof, tmp_path):
    aieprof("run", "peak-detect", "-o", tmp_path / "run")
    report = json_report(aieprof, shutil.copytree(tmp_path / "run/pass-1", tmp_path / "a/b/bare"))
    assert all(row["name"].startswith("0x") for row in report["functions"])
    assert (report["period_cycles"], report["verdict"]["subject"]) == (373, "tile (24, 1)")
    assert report["verdict"]["evidence"][0]["value"] == 329


STARVED = """
version = 1
device = "vc1902"
ports = { in = { mb_per_s = 200 }, out = {} }
kernels.k = { cycles = 300 }
connections.a = { from = "in", to = "k", bytes = 512, access = "stream" }
connections.b = { from = "k", to = "out", bytes = 512 }
"""


def test_without_a_graph_a_call_that_may_hold_a_stream_wait_is_not_blamed(aieprof, tmp_path):
    (tmp_path / "design.toml").write_text(STARVED)
    (tmp_path / "xrt.ini").write_text(ini(trace=everywhere(aie_tile="functions")))
    aieprof("run", tmp_path / "design.toml", "--ini", tmp_path / "xrt.ini", "-o", tmp_path / "run")
    (bare := tmp_path / "a/b/bare").mkdir(parents=True)
    for path in (tmp_path / "run").rglob("aie_[te]*"):
        shutil.copy(path, bare)
    verdict = json_report(aieprof, bare)["verdict"]
    assert (verdict["kind"], verdict["next_step"].split()[2]) == ("unknown", "stalls")
