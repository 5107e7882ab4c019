"""Captures with more calls or launches than are kept or studied."""

import numpy as np
import pytest

from aieprof import analyze
from aieprof.analysis import calls, launch_sample
from aieprof.arch.generations import Module, Tile
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.narrow import narrow
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot, Trace

SLOTS = (Slot(0, "INSTR_EVENT_0"), Slot(1, "INSTR_EVENT_1"))


def marked(count, period=100, *, launch=0, column=0):
    starts = 10 + period * np.arange(count)
    runs = EventRuns.from_spans([(starts, starts + 1), (starts + 50, starts + 51)])
    return Trace(Tile(column, 2), Module.CORE, SLOTS, runs, 1, 10 + period * count, launch=launch)


def messages(analysis):
    return {notice.code: notice.message for notice in analysis.notices}


@pytest.mark.parametrize(("limit", "value"), [("CALL_LIMIT", 10), ("PASS_CALL_LIMIT", 20)])
def test_marked_calls_count_towards_the_limits(monkeypatch, limit, value):
    monkeypatch.setattr(calls, limit, value)
    profile = Profile(traces=(marked(10), marked(11, column=1)))
    analysis = analyze(profile)
    assert [(row.tile, row.calls) for row in analysis.functions] == [(Tile(0, 2), 10)]
    assert "(1, 2)" in messages(analysis)["too-many-calls"]
    assert [row.calls for row in analyze(narrow(profile, end=500)).functions] == [5, 5]


def test_a_sample_of_the_launches_keeps_the_period_of_all(monkeypatch):
    # Two jobs take turns, so steps in time could see only one of them.
    periods = [100 + launch + 200 * (launch % 2 == 0) for launch in range(21)]
    traces = tuple(marked(8, period, launch=launch) for launch, period in enumerate(periods))
    whole = analyze(Profile(traces=traces))
    monkeypatch.setattr(launch_sample, "MOST_LAUNCHES", 5)
    sampled = analyze(Profile(traces=traces))
    assert sampled.period == whole.period
    assert sampled.period.cycles == sorted(periods)[10]
    assert sampled.functions == whole.functions
    assert "5 of the 21 launches" in messages(sampled)["sampled-launches"]
    assert "sampled-launches" not in messages(whole)


def test_event_rows_can_be_members_of_a_set():
    profile = Profile(traces=(marked(8), marked(8, launch=1)))
    rows = analyze(profile).events
    assert len({*rows, *analyze(profile).events}) == len(rows) == 4
