"""Predictions from real Strix captures, checked against other real captures."""

import json
import lzma
from functools import cache

import pytest

import aieprof
from tests.analysis.whatif.gemm_array import gemm

DESIGNS = {
    "core-bf16": gemm(1, 16, 4, n=64, result="bf16", tiled_b=False),
    "core-bfp16": gemm(1, 16, 4, n=64, result="bf16", tiled_b=False),
    "array-bf16": gemm(4, 8, 6),
    "array-bf16-single-b": gemm(4, 8, 6, depth_of_b=1),
    "array-bfp16-tiled": gemm(4, 4, 6),
    "array-bfp16-rows": gemm(4, 4, 6, tiled_b=False),
}


@cache
def _analysis(folder, **options):
    text = lzma.decompress((folder / "trace.txt.xz").read_bytes())
    return aieprof.analyze(aieprof.load(text, design=DESIGNS[folder.name], **options))


@pytest.fixture
def capture(corpus):
    return lambda case, **options: _analysis(corpus / "npu2-gemm" / case, **options)


def inputs_from(result, origin):
    return {f"{each.name}.{each.key}" for each in result.inputs if each.origin == origin}


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("core-bf16", "*matmul*.cycles=1634", "core-bfp16"),
        ("array-bf16", "B_L2L1*.depth=1", "array-bf16-single-b"),
        ("array-bf16-single-b", "B_L2L1*.depth=2", "array-bf16"),
    ],
)
def test_one_capture_predicts_another(capture, corpus, before, change, after):
    (prediction,) = aieprof.whatif(capture(before), change).predictions
    assert prediction.period == pytest.approx(capture(after).period.cycles, rel=0.02)
    expected = json.loads((corpus / "npu2-gemm" / after / "expected.json").read_text())
    assert prediction.period == pytest.approx(expected["cycles_a_tile"], rel=0.05)


def test_a_fast_kernel_moves_the_limit_to_the_supply(capture):
    result = aieprof.whatif(capture("array-bf16"), "matmul.cycles=1385")
    (prediction,) = result.predictions
    assert (result.bottleneck.kind, prediction.bottleneck.kind) == ("compute", "outside")
    assert prediction.period == pytest.approx(capture("array-bfp16-tiled").period.cycles, rel=0.1)
    assert "system.row_ns" in inputs_from(result, "device's default")


def test_the_traced_core_stands_for_its_class(capture):
    result = aieprof.whatif(capture("array-bf16"), "zero.cycles=100")
    assert len(result.predictions[0].changes) == 16
    assert {"matmul_0_2.cycles", "zero_0_2.cycles"} <= inputs_from(result, "trace")
    assert "matmul_3_5.cycles" in inputs_from(result, "same function elsewhere")


def test_a_run_that_waits_for_data_calibrates_the_machine(capture):
    """At the default clock the default rate needs no fit, since it came from these captures."""
    result = aieprof.whatif(capture("array-bfp16-rows", clock_mhz=1600))
    assert inputs_from(result, "fitted to the run") == {"system.ddr_mb_per_s"}
    assert any("the check above does not test it" in each for each in result.assumptions)
    assert {"matmul.cycles=50%", "A_L2L1_*.count=3"} <= set(result.without_gain)
    periods = {each.asked: each.period for each in result.predictions}
    tiled = capture("array-bfp16-tiled").period.cycles
    assert periods["B_L3L2_*.row_bytes=6144",] == pytest.approx(tiled, rel=0.1)


def test_an_inline_loop_is_ranked_as_a_change_of_its_own(capture):
    best = aieprof.whatif(capture("core-bfp16")).predictions[0]
    assert (best.asked, round(best.gain, 2)) == (("matmul.between_calls=50%",), 0.45)
