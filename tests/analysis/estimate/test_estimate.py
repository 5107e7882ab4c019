"""`aieprof estimate` on design files and builds, against arithmetic and against whole runs."""

import json
import shlex

import pytest

import aieprof as package
from aieprof.errors import AieprofError
from aieprof.model.engine.array import Engine
from aieprof.model.spec.loading import spec_text
from tests.formats.mlir import gemm
from tests.model.planted import FAULTS, planted
from tests.model.random_graphs import random_spec
from tests.model.small_designs import between_ports, design, link

GEMM_CYCLES = ("matmul.cycles=9000", "zero.cycles=300")


@pytest.fixture
def file(tmp_path):
    def write(content, name="design.toml"):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else spec_text(content))
        return path

    return write


def copy(lanes, iterations=4000, **keys):
    links = [
        link(*ends, 4096)
        for n in range(lanes)
        for ends in ((f"in{n}", f"k{n}"), (f"k{n}", f"out{n}"))
    ]
    kernels = {f"k{n}": 200 for n in range(lanes)}
    return design(kernels, *links, device="npu2", iterations=iterations, **keys)


def rules(estimate):
    return [finding.rule for finding in estimate.findings]


def test_the_json_has_the_times_the_verdict_and_each_input_s_origin(aieprof, file):
    path = file(between_ports(2000, device="npu2", iterations=1000, system={"launch_us": 100}))
    document = json.loads(aieprof("estimate", path, "--format", "json").stdout)
    assert document["period_cycles"] == 2044
    assert document["run_cycles"] == pytest.approx(2044 * 1000, rel=0.001)
    assert document["wall_us"] == pytest.approx(100 + document["run_cycles"] / 1800)
    verdict = document["verdict"]
    assert (verdict["kind"], verdict["subject"], verdict["basis"]) == ("compute", "gr.k", "static")
    assert document["next_limit"]["kind"] == "transfer"
    assert document["next_limit"]["period_cycles"] == pytest.approx(128)
    origins = {(each["name"], each["key"]): each["origin"] for each in document["inputs"]}
    assert origins["gr.k", "cycles"] == origins["system", "launch_us"] == "design file"
    assert origins["system", "clock_mhz"] == origins["system", "ddr_mb_per_s"] == "device's default"
    assert document["source"] == "model"


@pytest.mark.parametrize("seed", range(10))
def test_the_run_s_time_is_that_of_a_whole_run(file, seed):
    spec = random_spec(seed, deadlocks=seed % 3 == 0).model_copy(update={"iterations": 300})
    outcome, estimate = Engine(spec).run(300), package.estimate(file(spec))
    assert estimate.run_cycles == (
        None if outcome.deadlock else pytest.approx(outcome.end, rel=0.01)
    )


@pytest.mark.parametrize("seed", [*range(len(FAULTS)), 35])
def test_it_names_a_planted_limit(file, seed):
    case = planted(seed)
    verdict = package.estimate(file(case.spec)).verdict
    names = {name for culprit in case.culprits for name in (culprit, case.spec.qualified(culprit))}
    assert verdict.kind == case.kind
    assert names & {verdict.subject, *(verdict.path if case.kind == "deadlock" else ())}


def test_a_full_ddr_is_named_and_more_channels_are_not_advised(file):
    estimate = package.estimate(file(copy(8)))
    assert estimate.period_cycles == pytest.approx(16 * 4096 / 64_000 * 1800, rel=0.002)
    assert (estimate.verdict.kind, estimate.verdict.subject) == ("outside", "DDR")
    assert rules(estimate) == ["ddr-full"]
    low, high = estimate.ranges["wall_us"]
    assert low == pytest.approx(4000 * 16 * 4096 / 77_000 + 82, rel=0.01)
    assert high == pytest.approx(4000 * 16 * 4096 / 47_000 + 233, rel=0.01)


def test_a_range_of_cycles_pairs_the_slowest_clock_with_the_cheapest_rows(file):
    spec = between_ports(20, 4096, device="npu1", ports={"in": {"row_bytes": 128}})
    low, high = package.estimate(file(spec)).ranges["period_cycles"]
    assert (low, high) == pytest.approx((32 * (32 + 14 * 0.8), 32 * (32 + 28 * 1.8)), rel=0.01)


def test_stated_limits_leave_no_range(file):
    stated = ("ddr_mb_per_s=30000", "system.launch_us=50")
    estimate = package.estimate(file(copy(8)), assume=stated, clock_mhz=1500)
    assert estimate.period_cycles == pytest.approx(16 * 4096 / 30_000 * 1500, rel=0.002)
    assert all(low == high for low, high in estimate.ranges.values())


@pytest.mark.parametrize(
    ("keys", "rule", "cure"),
    [
        ({"row_bytes": 64, "pitch_bytes": 2048}, "short-rows", "in0.row_bytes=2048"),
        ({"tasks": 2000}, "many-dma-tasks", "in0.tasks=1"),
    ],
)
def test_rows_and_tasks_are_named_with_what_their_cure_gains(file, keys, rule, cure):
    path = file(copy(1, ports={"in0": keys}))
    slow, cured = package.estimate(path), package.estimate(path, cure)
    assert (slow.verdict.kind, slow.verdict.subject, rules(slow)) == ("outside", "gr.in0", [rule])
    gain = 1 - cured.period_cycles / slow.period_cycles
    assert slow.findings[0].gain == pytest.approx(gain, abs=0.02)
    assert cured.verdict.kind == "transfer"


def test_the_advised_batch_hides_a_launch(file):
    path = file(copy(1, iterations=1))
    estimate = package.estimate(path)
    assert (estimate.period_cycles, estimate.verdict.subject) == (None, "launch")
    launch_us, batch = (each.value for each in estimate.findings[0].evidence)
    assert launch_us / package.estimate(path, iterations=batch).wall_us == pytest.approx(
        0.1, abs=0.002
    )


def test_the_depth_that_it_finds_is_the_least_that_ends_a_deadlock(aieprof):
    estimate = package.estimate("stream-deadlock")
    assert (estimate.verdict.kind, estimate.run_cycles) == ("deadlock", None)
    assert estimate.cures == (("stream.fifo_depth=8",),)
    assert package.estimate("stream-deadlock", "stream.fifo_depth=7").verdict.kind == "deadlock"
    suggested = shlex.split(aieprof("estimate", "stream-deadlock").stdout.splitlines()[-1])
    assert "deadlock (static" not in aieprof(*suggested[1:]).stdout


def test_a_hang_that_a_fifo_delays_is_found(file):
    greedy = {"node": "b", "bytes": 60}
    stream = link("a", greedy, 64, access="stream", fifo_depth=200, unbalanced=True)
    spec = design({"a": 50, "b": 50}, stream, iterations=1000)
    assert package.estimate(file(spec)).verdict.kind == "deadlock"


def test_a_function_that_steps_call_can_be_changed(file):
    steps = [{"call": "zero", "cycles": 100}, {"times": 8, "call": "mac", "cycles": 500}]
    for kernel in ({"steps": steps}, {"steps": steps, "cycles": 5000}):
        path = file(between_ports(kernel))
        before, after = (package.estimate(path, *each) for each in ((), ["mac.cycles=50%"]))
        assert before.period_cycles - after.period_cycles == 8 * 250


def test_a_design_with_no_kernel_or_with_every_channel_runs(aieprof, file, tmp_path):
    through = link("in", "m", 4096), link("m", "out", 4096)
    bare = design({}, *through, device="npu1", shared_buffers={"m": {"count": 2}})
    for name, spec, period in (("bare", bare, 1024), ("full", copy(16, 40), 3686)):
        assert package.estimate(file(spec)).period_cycles == pytest.approx(period, rel=0.01)
        assert aieprof("run", file(spec), "-o", tmp_path / name).exit_code == 0
    report = json.loads(aieprof("report", tmp_path / "full", "--format", "json").stdout)
    assert report["verdict"]["subject"] == "DDR"


@pytest.mark.parametrize(("keys", "found"), [({}, False), ({"vector": 0}, True)])
def test_an_undeclared_vector_count_is_not_measured(aieprof, file, tmp_path, keys, found):
    aieprof("run", file(between_ports({"cycles": 2000, **keys})), "-o", tmp_path / "run")
    report = json.loads(aieprof("report", tmp_path / "run", "--format", "json").stdout)
    assert any(each["rule"] == "scalar-kernel" for each in report["findings"]) == found
    assert any(each["event"] == "INSTR_VECTOR" for each in report["counters"]) == found


@pytest.mark.parametrize("form", [gemm.written, gemm.lowered])
def test_mlir_gives_the_loops_the_sizes_and_the_rows(file, form):
    path = file(form(tiles=8, calls=4), "aie.mlir")
    estimate = package.estimate(path, assume=GEMM_CYCLES)
    assert (estimate.iterations, estimate.verdict.kind) == (8, "compute")
    assert estimate.period_cycles == pytest.approx(4 * 9000 + 300, rel=0.01)
    quick = package.estimate(path, "matmul.cycles=500", assume=GEMM_CYCLES)
    assert (quick.verdict.subject, "short-rows" in rules(quick)) == ("inA", True)


def test_unknown_cycles_are_asked_for_by_name(aieprof, file):
    path = file(gemm.written(), "aie.mlir")
    with pytest.raises(AieprofError, match=r"--assume zero\.cycles=N --assume matmul\.cycles=N"):
        package.estimate(path)
    result = aieprof("report", path, "--format", "json")
    verdict = json.loads(result.stdout)["verdict"]
    assert (result.exit_code, verdict["kind"], verdict["basis"]) == (0, "unknown", "static")
    command = shlex.split(verdict["next_step"].replace("=N", "=900"))
    assert "Verdict: " in aieprof(*command[1:]).stdout


def test_a_core_s_own_loop_is_asked_for_too(file):
    path = file(gemm.written(inline=True), "aie.mlir")
    with pytest.raises(AieprofError, match=r"matmul\.between_calls=N"):
        package.estimate(path, assume="matmul.cycles=9000")
    estimate = package.estimate(path, assume=("matmul.cycles=9000", "matmul.between_calls=1000"))
    assert estimate.period_cycles == pytest.approx(4 * 10_000, rel=0.002)


def test_a_schedule_gives_the_cycles_and_their_range(file, monkeypatch):
    from aieprof.analysis.kernels.rows import EstimateRow

    rows = [EstimateRow(None, "0c5c718d_matmul", 8000, 9000), EstimateRow(None, "zero", 300, 300)]
    monkeypatch.setattr("aieprof.annotating.static_estimates", lambda _: rows)
    estimate = package.estimate(file(gemm.written(calls=4), "aie.mlir"))
    assert {each.origin for each in estimate.inputs if each.key == "cycles"} == {"static schedule"}
    expected = 4 * 8000 + 300, 1.1 * (4 * 9000 + 300)
    assert estimate.ranges["period_cycles"] == pytest.approx(expected, rel=0.01)


def test_report_gives_the_estimate_in_every_format(aieprof, file, tmp_path):
    path = file(copy(8))
    assert "ESTIMATE of the timing model, not a measurement" in aieprof("report", path).stdout
    document = json.loads(aieprof("report", path, "--format", "json").stdout)
    assert document["verdict"]["basis"] == "static"
    assert document.keys() >= {"schema", "functions", "tiles", "run_cycles", "inputs"}
    assert aieprof("report", path, "--format", "csv").exit_code == 0
    aieprof("estimate", path, "-o", tmp_path / "estimate.html")
    assert {'id="roofline"', 'id="estimate"'} <= set(
        (tmp_path / "estimate.html").read_text().split()
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--set", "k0.cycle=5"), "Did you mean 'cycles'?"),
        (("--set", "in0.pitch_bytes=64"), "no `row_bytes`"),
        (("--iterations", "0"), "--iterations is from 1"),
        (("--clock-mhz", "nan"), "--clock-mhz is from 1"),
        (("--sweep", "k0.cycles="), "has no values"),
    ],
)
def test_a_mistake_is_named(aieprof, file, options, words):
    result = aieprof("estimate", file(copy(1)), *options)
    assert (result.exit_code, words in result.stderr) == (2, True)
