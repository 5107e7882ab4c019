"""Captures that hold only the first calls of a longer run."""

import pytest

from aieprof.notices import Notice
from aieprof.profile.narrow import narrow
from aieprof.profile.profile import Profile
from tests.analysis.steady.gemm_runs import analysis_of, gemm_trace, turn_cycles

FULL = (Notice.warning("buffer-full", "The trace buffer is full."),)


def until(trace, cycle):
    return narrow(Profile(traces=(trace,)), end=cycle).traces[0]


def waits_for_b(cycles, calls):
    return lambda fifo, call: cycles if fifo == "B" and call in calls else 0


def test_a_wait_at_start_up_is_no_limit_of_a_run_that_went_on(tmp_path):
    trace = gemm_trace(tiles=40, wait=waits_for_b(6000, [2]))
    assert analysis_of(trace, tmp_path).verdict.kind == "compute"
    verdict = analysis_of(until(trace, 23_000), tmp_path, notices=FULL).verdict
    assert (verdict.kind, verdict.subject) == ("unknown", None)
    assert "buffer filled after 7 whole calls" in verdict.message


def test_the_same_wait_limits_a_run_that_ends_there(tmp_path):
    trace = gemm_trace(tiles=1, wait=waits_for_b(6000, [2]))
    verdict = analysis_of(trace, tmp_path).verdict
    assert (verdict.kind, verdict.subject) == ("outside", "B")


def test_waits_that_recur_decide_even_in_a_full_buffer(tmp_path):
    trace = gemm_trace(wait=waits_for_b(3000, range(99)))
    verdict = analysis_of(until(trace, 40_000), tmp_path, notices=FULL).verdict
    assert (verdict.kind, verdict.subject) == ("outside", "B")


def test_one_call_in_a_full_buffer_is_not_the_whole_run(tmp_path):
    trace = until(gemm_trace(matmul=500), 3600)
    assert "ran once" in analysis_of(trace, tmp_path).verdict.message
    assert "ran once" not in analysis_of(trace, tmp_path, notices=FULL).verdict.message


@pytest.mark.parametrize(
    ("end", "period"), [(20_000, None), (50_000, turn_cycles(clear=20_000))], ids=["one", "two"]
)
def test_a_turn_counts_only_if_its_unmarked_code_was_timed(tmp_path, end, period):
    trace = until(gemm_trace(clear=20_000, marks_clear=False), end)
    found = analysis_of(trace, tmp_path, inline=True, depth_of_b=2).period
    assert (found and found.cycles) == period
