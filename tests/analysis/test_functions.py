import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.analysis.figures import measure
from aieprof.analysis.period import steady_period
from aieprof.arch.generations import Module
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.narrow import narrow
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Calls, Function, Slot, Trace
from tests.captures import CORE, pulses, trace_of


def figures_of(opens, closes, end=100_000, gaps=(), **events):
    markers = {"INSTR_EVENT_0": pulses(*opens), "INSTR_EVENT_1": pulses(*closes)}
    return measure(Profile(traces=(trace_of(end, gaps=gaps, **markers, **events),)))


def groups_of(lengths):
    starts = np.arange(len(lengths)) * 20_000
    (row,) = figures_of(starts, starts + lengths, end=10**7).functions
    return [(group.calls, group.own.min) for group in row.groups]


def test_only_whole_calls_count():
    figures = figures_of([100, 300, 500], [20, 150, 370])
    (row,) = figures.functions
    assert (row.calls, row.cycles, row.own.median) == (2, 120, 60)
    assert [notice.code for notice in figures.notices] == ["call-unfinished"]


def test_no_call_spans_lost_data():
    (row,) = figures_of([100, 300, 500], [150, 370, 550], gaps=((320, 320),)).functions
    assert (row.calls, row.cycles, row.period) == (2, 100, None)


def test_nested_markers_are_flagged():
    figures = figures_of([100, 110, 300, 310], [120, 150, 320, 350])
    assert figures.functions[0].cycles == 20
    assert [notice.code for notice in figures.notices] == ["unpaired-markers"]


def test_a_billion_repeated_markers_are_not_unfolded():
    runs = EventRuns(*map(np.array, ([1, 3 * 10**9], np.uint8([1, 2]), [2, 1], [10**9, 1])))
    slots = (Slot(0, "INSTR_EVENT_0"), Slot(1, "INSTR_EVENT_1"))
    (row,) = measure(
        Profile(traces=(Trace(CORE, Module.CORE, slots, runs, 1, 4 * 10**9),))
    ).functions
    assert (row.calls, row.cycles) == (1, 10**9 + 1)


def test_a_cycle_with_two_causes_is_counted_once_in_a_split():
    stalls = {"MEMORY_STALL": [(110, 130)], "LOCK_STALL": [(120, 150), (300, 400)]}
    figures = figures_of([100], [200], end=1000, INSTR_VECTOR=[(160, 190)], **stalls)
    split = {"vector": 30, "memory_stall": 20, "lock_stall": 20, "rest": 30}
    assert figures.functions[0].split == split
    assert figures.tiles[0].shares == {"vector": 0.03, "memory_stall": 0.02, "lock_stall": 0.13}


@given(st.lists(st.integers(0, 7), min_size=50, max_size=50))
def test_a_split_adds_up_to_the_call(masks):
    def cycles(bit):
        return pulses(*(101 + i for i, mask in enumerate(masks) if mask >> bit & 1))

    events = {"INSTR_VECTOR": cycles(0), "STREAM_STALL": cycles(1), "GROUP_CORE_STALL": cycles(2)}
    split = figures_of([100], [160], **events).functions[0].split
    assert sum(split.values()) == 60
    assert min(split.values()) >= 0


def test_own_time_leaves_out_callees_and_their_stalls():
    functions = (Function("outer"), Function("inner"))
    arrays = (
        np.int32([0, 1, 1]),
        np.array([0, 10, 50]),
        np.array([100, 30, 70]),
        np.int32([-1, 0, 0]),
    )
    trace = trace_of(200, STREAM_STALL=[(5, 15)])
    profile = Profile(traces=(trace,), calls=(Calls(CORE, functions, *arrays),))
    outer, inner = measure(profile).functions
    assert (outer.cycles, outer.inclusive_cycles, outer.split["stream_stall"]) == (60, 100, 5)
    assert (inner.calls, inner.cycles, inner.split["stream_stall"]) == (2, 40, 2.5)
    assert [row.name for row in measure(narrow(profile, 5, 80)).functions] == ["inner"]


@pytest.mark.parametrize(
    ("lengths", "groups"),
    [
        ([760, 770, 134, 800, 135], [(3, 760), (2, 134)]),
        ([500, 700, 502, 705, 501, 702], [(3, 700), (3, 500)]),
        ([100, 108, 115, 125, 133], []),
        ([650, 500, 501, 502], []),
        ([4, 9, 4, 9], []),
    ],
)
def test_only_clearly_different_lengths_form_groups(lengths, groups):
    assert groups_of(np.array(lengths)) == groups


@pytest.mark.parametrize(
    ("gaps", "period"),
    [
        ([100, 120, 150] + [500] * 12 + [90], 500),
        ([100, 900] * 10, 500),
        (([40] * 9 + [4640]) * 5, 500),
        ([500] * 10 + [90_000] + [500] * 10, 500),
        ([100] * 8 + [500] * 20, 500),
        ([511, 2478, 511], 511),
    ],
)
def test_the_period_ignores_transients_and_sees_through_bursts(gaps, period):
    assert steady_period(np.cumsum([0, *gaps])).cycles == period


@given(st.lists(st.integers(450, 550), min_size=1, max_size=60))
def test_the_period_lies_among_the_gaps(gaps):
    assert min(gaps) <= steady_period(np.cumsum([0, *gaps])).cycles <= max(gaps)
