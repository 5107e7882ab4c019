import numpy as np
import pytest

import aieprof as api
from aieprof.profile.cut_calls import cut_by_range, cut_regions
from aieprof.profile.narrow import narrow
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls, CutCall, Function
from tests.captures import CORE, pulses, trace_of

KERNEL = Function("kernel")


def parts(calls):
    return [(call.start, call.end, call.began, call.returned) for call in calls]


def marked(opens, closes, gaps=()):
    return trace_of(1000, gaps=gaps, INSTR_EVENT_0=pulses(*opens), INSTR_EVENT_1=pulses(*closes))


def test_a_region_is_cut_at_each_end_of_the_trace_and_of_a_gap():
    trace = marked([100, 300, 900], [50, 200, 600], gaps=((400, 500),))
    assert parts(cut_regions(trace, KERNEL)) == [
        (0, 50, False, True),
        (300, 400, True, False),
        (500, 600, False, True),
        (900, 1000, True, False),
    ]


def test_whole_regions_and_a_lone_kind_of_marker_are_not_cut():
    assert cut_regions(marked([100, 300], [200, 400]), KERNEL) == []
    assert cut_regions(trace_of(1000, INSTR_EVENT_0=pulses(5)), KERNEL) == []


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ((120, 180), [(120, 180, False, False)]),
        ((150, 350), [(150, 200, False, True), (300, 350, True, False)]),
        ((210, 290), []),
        ((620, 680), []),
    ],
)
def test_narrowing_cuts_regions(window, expected):
    trace = marked([100, 300, 500], [200, 400, 700], gaps=((550, 600),))
    (narrowed,) = narrow(Profile(traces=(trace,)), *window).traces
    seen = parts(cut_regions(narrowed, KERNEL))
    assert seen == expected


def test_narrowing_cuts_calls():
    unfinished = CutCall(KERNEL, 500, 900, began=True, returned=False)
    starts, ends = np.array([0, 200, 300]), np.array([150, 250, 450])
    calls = Calls(
        CORE, (KERNEL,), np.zeros(3, int), starts, ends, np.full(3, -1), cut=(unfinished,)
    )
    assert parts(cut_by_range(calls, 100, 400)) == [
        (100, 150, False, True),
        (300, 400, True, False),
    ]
    assert parts(cut_by_range(calls, 600, 700)) == [(600, 700, False, False)]


def test_a_hung_core_keeps_the_calls_that_it_never_left(aieprof, tmp_path):
    aieprof("demo", "stream-deadlock", "-o", tmp_path / "run")
    (writer,) = (each for each in api.load(tmp_path / "run").calls if each.tile == (25, 1))
    assert [(call.function.name, call.began, call.returned) for call in writer.cut] == [
        ("main", True, False),
        ("called from main", True, False),
    ]
