import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.steady.sampling import run_cycles, steady_rates
from tests.analysis.metrics.counted import INTERVAL, counter


@given(st.integers(0, 5000), st.integers(5000, 14_000), st.floats(0.2, 1))
def test_an_even_flow_gives_its_rate_wherever_it_falls_between_samples(start, length, rate):
    moved = np.floor(rate * (INTERVAL * np.arange(21) - start).clip(0, length)).astype(int)
    flow = counter("PORT_RUNNING_0", np.diff(moved).tolist())
    assert steady_rates([flow])[0][flow] == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("phase", range(3))
def test_a_burst_at_the_end_of_the_window_hardly_moves_the_rate(phase):
    flow = counter("PORT_RUNNING_0", np.roll([600, 0, 0] * 22, phase).tolist())
    assert steady_rates([flow])[0][flow] == pytest.approx(0.2, rel=0.015)


def test_waiting_before_and_after_the_work_is_left_out():
    stall = counter("LOCK_STALL", [1000, 1000, 700, 250, 250, 250, 600, 1000])
    vector = counter("INSTR_VECTOR", [0, 0, 200, 500, 500, 500, 300, 0])
    assert steady_rates([stall, vector]) == ({stall: 0.25, vector: 0.5}, 2 * INTERVAL)
    assert steady_rates([stall])[0] == {stall: 0.25}
    assert run_cycles([stall]) == 3 * INTERVAL


def test_too_few_samples_of_the_run_give_no_steady_rate():
    assert steady_rates([counter("INSTR_VECTOR", [0, 50, 100, 50, 0, 0, 0])]) == ({}, 0)


def test_a_core_that_is_off_has_no_run():
    assert run_cycles([counter("ACTIVE", 0)]) is None
