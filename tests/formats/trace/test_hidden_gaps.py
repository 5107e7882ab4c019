"""Overruns in the JSON of mlir-aie's parser, which drops their events and their time."""

import json

import pytest

import aieprof
from tests.formats.mlir import gemm

MATMUL, CLEAR, BETWEEN = 3000, 400, 40


def analysis_of(folder, markers, calls=1):
    """Each marker is its slot, and the cycles since the one before. The clearing has none."""
    records = [{"name": "process_name", "ph": "M", "pid": 0}]
    records[0]["args"] = {"name": "core_trace for tile2,0"}
    now = 0
    for slot, cycles in markers:
        now += cycles
        edges = (("B", now), ("E", now + 1))
        records += [{"name": "", "ph": ph, "pid": 0, "tid": slot, "ts": ts} for ph, ts in edges]
    (folder / "trace.json").write_text(json.dumps(records))
    (folder / "aie.mlir").write_text(gemm.written(calls=calls))
    slots = "INSTR_EVENT_0,INSTR_EVENT_1,LOCK_STALL"
    return aieprof.analyze(aieprof.load(folder / "trace.json", design=folder, slots=slots))


def call(cycles=MATMUL, before=CLEAR):
    return [(0, before), (1, cycles)]


def codes(analysis):
    return {each.code for each in analysis.notices}


@pytest.mark.parametrize("damage", [[(1, 1700)], call(1900), [*call(200), (1, 1500)], [(0, 400)]])
def test_the_period_leaves_out_a_turn_that_lost_time(tmp_path, damage):
    analysis = analysis_of(tmp_path, [*call() * 3, *damage, *call() * 3])
    assert analysis.period.cycles == CLEAR + MATMUL
    assert "overrun" in codes(analysis)
    assert "unpaired-markers" not in codes(analysis)


def test_a_short_call_is_not_taken_for_a_kernel_without_markers(tmp_path):
    tile = [*call(), *call(before=BETWEEN) * 3]
    cut = [*call(), *call(2200, BETWEEN), *call(before=BETWEEN) * 2]
    analysis = analysis_of(tmp_path, [*tile, *cut, *tile], calls=4)
    (core,) = analysis.loads.cores.values()
    assert list(core.calls.kernels) == ["matmul_0_2"]
    assert analysis.period.cycles == CLEAR + 3 * BETWEEN + 4 * MATMUL


def test_of_two_kernels_called_equally_often_the_long_one_is_not_the_clearing(tmp_path):
    assert analysis_of(tmp_path, call() * 6).verdict.subject == "matmul_0_2"


def test_nested_markers_and_uneven_calls_are_no_overrun(tmp_path):
    nested = [(0, 10), *call(), (1, 10)] * 4
    assert "overrun" not in codes(analysis_of(tmp_path, nested))
    uneven = [marker for n in range(8) for marker in call(1000 + 300 * n)]
    assert "overrun" not in codes(analysis_of(tmp_path, uneven))
