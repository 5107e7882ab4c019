"""What is measured for many cores at once, against each cycle counted on each core alone."""

from dataclasses import fields, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import analyze
from aieprof.analysis import period
from aieprof.analysis.columns import rows_from
from aieprof.analysis.rows import CoverageRow, FunctionRow, Period
from aieprof.analysis.steady.stalls import Stalls
from aieprof.analysis.steady.traced_shares import tally, traced_channel
from aieprof.arch.generations import Module, Tile
from aieprof.profile import spans
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot, Trace
from tests.formats.trace.reference import asserted, make_runs

EVENTS = ("INSTR_EVENT_0", "INSTR_EVENT_1", "LOCK_STALL", "MEMORY_STALL", "PORT_RUNNING_0")
SLOTS = tuple(Slot(number, event) for number, event in enumerate(EVENTS))
OPEN, CLOSE, LOCK, MEMORY, PORT = 1, 2, 4, 8, 16

ANY_RUNS = st.lists(
    st.tuples(
        st.sampled_from([0, 0, 1, 5]),
        st.sampled_from([LOCK, MEMORY, PORT, LOCK | PORT]),
        st.sampled_from([1, 1, 3]),
        st.integers(1, 6),
    ),
    max_size=12,
)
CALL = st.tuples(st.integers(1, 30), st.integers(1, 9), st.integers(0, 20)).map(
    lambda each: [
        (2, LOCK, 1, each[0]),
        (1, OPEN, 1, 1),
        (3, MEMORY | PORT, 1, each[1]),
        (each[2], CLOSE, 1, 1),
    ]
)
CALLS = st.lists(CALL, max_size=12).map(lambda calls: [run for call in calls for run in call])


def trace_of(rows, column=0):
    runs = make_runs(rows)
    return Trace(Tile(column, 2), Module.CORE, SLOTS, runs, 1, runs.reach[1] + 5)


@given(ANY_RUNS, st.lists(st.integers(0, 120), min_size=2, max_size=8), st.sampled_from([1, 999]))
def test_work_between_calls_is_all_but_the_waits_of_more_than_a_cycle(rows, edges, at_once):
    trace, edges = trace_of(rows), np.sort(edges)
    locked = {cycle for cycle, mask in asserted(trace.runs).items() if mask & LOCK}
    waiting = {cycle for cycle in locked if {cycle - 1, cycle + 1} & locked}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spans, "BLOCK_RUNS", at_once)
        work = Stalls([trace]).work_between(edges[:-1], edges[1:])
    assert work.tolist() == [len(set(range(a, b)) - waiting) for a, b in pairwise(edges)]


@given(st.lists(st.tuples(ANY_RUNS, st.integers(-5, 60), st.integers(1, 90)), max_size=4))
def test_shares_count_the_cycles_of_each_traces_own_window(cases):
    windowed = [
        (trace_of(rows, column), [(start, start + length)])
        for column, (rows, start, length) in enumerate(cases)
    ]
    found = tally(windowed, None)
    for trace, [(start, end)] in windowed:
        masks, cycles = asserted(trace.runs), range(max(start, 1), min(end, trace.end))
        port = traced_channel(trace.tile, SLOTS[4])
        for what, bit in (((trace.tile, "lock_stall"), LOCK), ((port, "running"), PORT)):
            assert found.asserted[what] == sum(masks.get(cycle, 0) & bit > 0 for cycle in cycles)
            assert found.covered[what] == len(cycles)


def test_an_input_that_ends_early_counts_for_its_whole_periods():
    early = trace_of([(7, PORT, 1, 3)] * 5 + [(60, LOCK, 1, 1)])
    steady = trace_of([(7, PORT, 1, 3)] * 11, column=1)
    found = tally([(early, [(11, 101)]), (steady, [(11, 101)])], 10)
    ports = [(traced_channel(each.tile, SLOTS[4]), "running") for each in (early, steady)]
    assert [(found.asserted[port], found.covered[port]) for port in ports] == [(12, 40), (27, 90)]
    assert found.covered[early.tile, "lock_stall"] == 90


@given(st.lists(st.tuples(CALLS, st.booleans()), min_size=2, max_size=4))
def test_cores_measured_together_have_the_calls_of_each_alone(cases):
    traces = []
    for column, (rows, loses_its_end) in enumerate(cases):
        trace = trace_of(rows, column)
        lost = replace(trace, gaps=((trace.end, trace.end + 90),), end=trace.end + 90)
        traces.append(lost if loses_its_end else trace)
    together = analyze(Profile(traces=tuple(traces)))
    for trace in traces:
        alone = analyze(Profile(traces=(trace,)))
        for tile, [own] in alone.pace.beats.items() if alone.pace else ():
            [found] = together.pace.beats[tile]
            assert (found.period, found.window) == (own.period, own.window)
            assert together.loads.cores[tile].calls == alone.loads.cores[tile].calls


def plain_pattern(gaps):
    usual = sorted(gaps)[(len(gaps) - 1) // 2]
    odd = {at: abs(gap - usual) for at, gap in enumerate(gaps) if abs(gap - usual) > 0.03 * usual}
    weights = {at: min(departure, usual) for at, departure in odd.items()}

    def share(length):
        compared = [at for at in odd if at + length < len(gaps)]
        recur = [at for at in compared if 3 * abs(gaps[at + length] - gaps[at]) <= odd[at]]
        total = sum(weights[at] for at in compared)
        return sum(weights[at] for at in recur) / max(total, 1), 2 * total >= sum(weights.values())

    lengths = range(2, len(gaps) // 2 + 1) if len(odd) > 1 else ()
    fitting = (n for n in lengths if share(n)[1] and 0.75 <= share(n)[0] > share(1)[0])
    return next(fitting, 1)


GAP = st.sampled_from([100, 100, 101, 130, 20, 900])
REPEATING = st.builds(
    lambda unit, times, tail: unit * times + tail,
    st.lists(GAP, min_size=1, max_size=4),
    st.integers(1, 6),
    st.lists(GAP, max_size=2),
)


@given(st.lists(REPEATING, max_size=8), st.sampled_from([1, 7, 1000]))
def test_patterns_are_those_of_a_plain_search(series, at_once):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(period, "_ODD_GAPS_AT_ONCE", at_once)
        assert period.patterns(list(map(np.array, series))) == list(map(plain_pattern, series))


@pytest.mark.parametrize("kind", [CoverageRow, FunctionRow, Period])
def test_rows_from_columns_are_those_that_the_constructor_gives(kind):
    columns = {field.name: [index, -index] for index, field in enumerate(fields(kind))}
    assert rows_from(kind, 2, **columns) == list(map(kind, *columns.values()))
