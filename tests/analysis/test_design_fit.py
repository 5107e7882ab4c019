"""A capture that is given the MLIR of another build of the same program."""

from dataclasses import replace

import pytest

from tests.analysis.steady.gemm_runs import analysis_of, gemm_trace, with_overruns
from tests.captures import runs_of

WORDS_OF_A = 512


def warnings(analysis):
    return [each.message for each in analysis.notices if each.code == "design-contradicted"]


def moving(words):
    """A trace in which A's channel moves so many words during each matmul."""
    trace = gemm_trace(matmul=4000)
    opens, closes, stalls = (list(zip(*trace.runs.spans(n), strict=True)) for n in range(3))
    matmuls = [a for (a, _), (b, _) in zip(opens, closes, strict=True) if b - a == 4000]
    return replace(trace, runs=runs_of(opens, closes, stalls, [(a, a + words) for a in matmuls]))


def test_its_own_build_gets_no_warning_even_with_overruns(tmp_path):
    trace = moving(WORDS_OF_A)
    assert not warnings(analysis_of(trace, tmp_path))
    assert not warnings(analysis_of(with_overruns(trace, (30_000, 70_000)), tmp_path))


@pytest.mark.parametrize("calls", [3, 6, 12])
def test_a_loop_of_another_length_is_noticed(tmp_path, calls):
    (message,) = warnings(analysis_of(moving(WORDS_OF_A), tmp_path, calls=calls))
    assert "aie.mlir is probably not the build that ran" in message


@pytest.mark.parametrize("words", [WORDS_OF_A // 2, 2 * WORDS_OF_A])
def test_objects_of_another_size_are_noticed(tmp_path, words):
    (message,) = warnings(analysis_of(moving(words), tmp_path))
    assert f"need 114,688 bytes through A0, but {28 * 8 * words:,} went" in message
