from dataclasses import replace

import numpy as np
import pytest

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.placement import moved
from aieprof.profile.counters import Counter
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.mismatch import design_mismatch
from aieprof.profile.profile import Profile
from aieprof.profile.simulation import CoreTotals
from aieprof.profile.traces import Trace
from tests.formats.vitis import work


def counted(column, row, event="ACTIVE", module=Module.CORE):
    return Profile(counters=(Counter(Tile(column, row), module, event, np.array([0, 9]), None),))


def traced(column, row):
    trace = Trace(Tile(column, row), Module.CORE, (), EventRuns.from_spans([]), start=1, end=9)
    return Profile(traces=(trace,))


def simulated(column, row, instructions, program_bytes=None):
    return Profile(cores=(CoreTotals(Tile(column, row), 9, instructions, program_bytes),))


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        (counted(4, 3), None),
        (counted(5, 3, "PORT_RUNNING_0"), None),
        (simulated(9, 3, 0), None),
        (simulated(4, 3, 5, 784), None),
        (Profile(generation=Generation.AIE), "it is for AIE-ML, and the run is of AIE"),
        (counted(4, 1), "tile (4, 1), which its array lacks"),
        (counted(9, 3), "no kernel on tile (9, 3)"),
        (counted(9, 3, "LOCK_STALL"), "does not use tile (9, 3)"),
        (traced(4, 3), None),
        (traced(9, 3), "does not use tile (9, 3)"),
        (simulated(4, 3, 5, 800), "has 784 bytes, and the one that ran had 800"),
    ],
)
def test_only_a_contradiction_is_a_mismatch(tmp_path, profile, cause):
    notice = design_mismatch(profile, work.whole(tmp_path))
    assert notice is None if cause is None else cause in notice.message


def test_a_partition_may_start_at_another_column(tmp_path):
    assert design_mismatch(counted(6, 3), moved(work.whole(tmp_path), 2)) is None


def test_an_npu_trace_may_lie_in_any_column(tmp_path):
    design = replace(work.whole(tmp_path), geometry=DEVICES["npu1"])
    assert design_mismatch(traced(1, 3), design) is None
