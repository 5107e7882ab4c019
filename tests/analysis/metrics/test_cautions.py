from dataclasses import replace

import numpy as np

from aieprof.analysis.metrics.cautions import never_measured
from aieprof.arch.generations import Module, Tile
from aieprof.profile.counters import Counter
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot, Trace

TILE = Tile(3, 1)
SHORT = Counter(
    TILE, Module.CORE, "STREAM_STALL", np.arange(2), None, dropped=("LOCK_STALL", "CASCADE_STALL")
)


def said(*counters, traces=()):
    notices = never_measured(Profile(counters=counters, traces=traces))
    return [notice.message.partition(". ")[0] for notice in notices]


def test_an_event_that_another_pass_counted_is_measured():
    other = replace(SHORT, event="LOCK_STALL", dropped=(), pass_index=1)
    assert said(SHORT, other, replace(SHORT, tile=Tile(4, 1))) == [
        "Not measured: CASCADE_STALL on tile (3, 1); LOCK_STALL and CASCADE_STALL on tile (4, 1)"
    ]


def test_a_traced_event_is_measured():
    slots = (Slot(0, "LOCK_STALL"), Slot(1, "CASCADE_STALL"))
    trace = Trace(TILE, Module.MEMORY, slots, EventRuns.from_spans([]), start=1, end=9)
    assert said(SHORT, traces=(trace,)) == []
