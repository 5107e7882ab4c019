"""`EventRuns` against a reference that lists every asserted cycle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.profile import event_runs, run_arrays, spans
from aieprof.profile.event_runs import EventRuns
from tests.formats.trace.reference import asserted, make_runs

RUNS = st.lists(
    st.tuples(
        st.sampled_from([0, 0, 1, 5]),
        st.sampled_from([1, 2, 3, 128, 129, 255]),
        st.sampled_from([1, 1, 2, 7]),
        st.integers(1, 9),
    ),
    max_size=14,
).map(make_runs)
CYCLE = st.integers(-5, 200)


@pytest.fixture(params=[1, 3, 1 << 15], autouse=True)
def block_size(request, monkeypatch):
    for module in (event_runs, run_arrays, spans):
        monkeypatch.setattr(module, "BLOCK_RUNS", request.param)


def cycles_of(runs, mask):
    return [cycle for cycle, slots in asserted(runs).items() if slots & mask]


def spans_of(runs, slot):
    cycles = cycles_of(runs, 1 << slot)
    starts = [cycle for cycle in cycles if cycle - 1 not in cycles]
    return starts, [cycle + 1 for cycle in cycles if cycle + 1 not in cycles]


@given(RUNS)
def test_totals_spans_and_pulses(runs):
    masks = list(asserted(runs).values())
    assert runs.mask_cycles().tolist() == [masks.count(mask) for mask in range(256)]
    for slot in (0, 1, 7):
        cycles, (starts, ends) = cycles_of(runs, 1 << slot), spans_of(runs, slot)
        assert runs.slot_cycles()[slot] == len(cycles)
        assert runs.slot_spans()[slot] == len(starts)
        assert runs.pulses(slot).tolist() == cycles
        assert [side.tolist() for side in runs.spans(slot)] == [starts, ends]
        assert runs.extent(1 << slot) == ((starts[0], ends[-1]) if starts else None)
        assert all(len(batch[0]) for batch in runs.span_batches(slot))


@given(RUNS, st.lists(st.tuples(CYCLE, CYCLE).map(sorted), max_size=5))
def test_cycles_within(runs, ranges):
    masks = [1, 130, 0]
    starts, ends = np.array(ranges, np.int64).reshape(-1, 2).T
    assert runs.cycles_within(masks, starts, ends).tolist() == [
        [sum(start <= cycle < end for cycle in cycles_of(runs, mask)) for start, end in ranges]
        for mask in masks
    ]


@given(RUNS, CYCLE, CYCLE)
def test_window_and_only(runs, start, end):
    before = asserted(runs)
    window = runs.window(start, end)
    assert asserted(window) == {c: mask for c, mask in before.items() if start <= c < end}
    assert (window.count > 0).all()
    assert asserted(runs.only(3)) == {c: mask & 3 for c, mask in before.items() if mask & 3}
    assert asserted(runs) == before


@given(RUNS)
def test_from_spans_inverts_spans(runs):
    assert asserted(EventRuns.from_spans([runs.spans(s) for s in range(8)])) == asserted(runs)


def test_from_spans_takes_touching_and_empty_spans():
    runs = EventRuns.from_spans([(np.array([0, 2, 9]), np.array([2, 3, 9]))])
    assert asserted(runs) == {0: 1, 1: 1, 2: 1}
    assert len(EventRuns.from_spans([])) == 0


def test_narrow_types_do_not_overflow():
    count, period = 2_000_000_000, 200_000
    runs = make_runs([(0, 1, period, count), (0, 1, period, count)])
    end = 2 * ((count - 1) * period + 1) + 1
    assert runs.count.dtype == np.int32
    assert runs.slot_cycles()[0] == 2 * count
    assert runs.slot_spans()[0] == 2 * count - 1
    assert runs.extent(1) == (1, end)
    assert runs.cycles_within([1], np.array([0]), np.array([end])).tolist() == [[2 * count]]
    assert runs.window(end - period - 1, 1 << 62).pulses(0).tolist() == [end - period - 1, end - 1]
