import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.metrics.rates import rate_while_moving
from tests.analysis.metrics.counted import INTERVAL, counter


@given(st.integers(0, 5000), st.integers(3000, 14_000), st.floats(0.2, 1))
def test_an_even_flow_gives_its_rate_wherever_it_falls_between_samples(start, length, rate):
    moved = np.floor(rate * (INTERVAL * np.arange(21) - start).clip(0, length)).astype(int)
    flow = counter("PORT_RUNNING_0", np.diff(moved).tolist())
    assert rate_while_moving(flow) == pytest.approx(rate, rel=0.01)


def test_pauses_within_a_flow_count():
    assert rate_while_moving(counter("PORT_RUNNING_0", [0, 60, 0, 0, 60, 0])) == 0.03
