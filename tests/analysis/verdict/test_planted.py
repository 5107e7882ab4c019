"""On the model only. `benchmarks.diagnosis` scores the same on many more graphs."""

from itertools import chain

import pytest

from aieprof.analysis.figures import measure
from aieprof.analysis.verdict.decide import decide
from tests.analysis.verdict.scoring import (
    COUNTERS,
    THREE_PASSES,
    TRACES,
    judge,
    recordings,
    sparse_recordings,
)
from tests.model.planted import FAULTS, planted

HARD = {
    100_085: "a deadlock beside two kernels that share a core",
    100_236: "one branch of a multicast never stalls",
    100_252: "a narrow port, in a short run",
    100_353: "a single buffer behind a stream whose ends both wait",
    101_041: "a chain through a stream that is overrated",
    101_052: "a chain in which one core takes nearly all the time",
    101_254: "a slow output, while buffers still hide it from the cores",
    101_446: "a route that holds a buffer's worth",
}


def outcomes(seed):
    case = planted(seed)
    return {
        name: judge(case, decide(measure(profile)), profile.design)
        for name, profile in chain(recordings(case), sparse_recordings(case))
    }


@pytest.mark.parametrize("seed", range(2 * len(FAULTS)))
def test_each_kind_of_fault_is_named_and_no_recording_misleads(seed):
    found = outcomes(seed)
    assert (found[TRACES], found[COUNTERS]) == ("right", "right")
    assert "wrong" not in found.values()


@pytest.mark.parametrize("seed", HARD, ids=HARD.values())
def test_a_misleading_graph(seed):
    found = outcomes(seed)
    assert found[TRACES] == "right"
    assert "wrong" not in (found[COUNTERS], found[THREE_PASSES])


@pytest.mark.parametrize(
    ("seed", "recording"),
    [
        pytest.param(102_040, "stalls counters", id="cores that have finished never stall"),
        pytest.param(102_019, "stalls counters", id="a cascade stall has no counter"),
        pytest.param(102_013, "functions trace", id="a kernel waits for a stream inside its call"),
        pytest.param(102_022, "functions trace", id="such a wait would complete a chain"),
        pytest.param(102_107, "plan overview", id="stalls of unknown cause are bank conflicts"),
        pytest.param(102_108, "plan overview", id="a nearly busy core has a single buffer"),
    ],
)
def test_sparse_data_does_not_mislead(seed, recording):
    assert outcomes(seed)[recording] != "wrong"
