"""Builds small traces and NPU captures for tests."""

import json

import numpy as np

from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.encoder import encode_event_time, interleave
from aieprof.formats.trace.packets import Unit
from aieprof.profile.event_runs import EventRuns
from aieprof.profile.traces import Slot, Trace
from tests.formats.trace.captures import padded_text

CORE = Tile(1, 2)
KERNEL_SLOTS = "INSTR_EVENT_0,INSTR_EVENT_1,INSTR_VECTOR,LOCK_STALL,PORT_RUNNING_0"


def runs_of(*slots):
    """Runs from each slot's list of (start, end)."""
    return EventRuns.from_spans([tuple(np.array(s, np.int64).reshape(-1, 2).T) for s in slots])


def pulses(*cycles):
    return [(cycle, cycle + 1) for cycle in cycles]


def trace_of(end, tile=CORE, gaps=(), launch=0, **events):
    slots = tuple(Slot(number, event) for number, event in enumerate(events))
    return Trace(tile, Module.CORE, slots, runs_of(*events.values()), 0, end, gaps, launch=launch)


def kernel_runs(calls=6, length=100, period=500):
    """The slots of KERNEL_SLOTS: 40 vector cycles a call, and 256 words in between calls."""
    starts = [1000 + period * call for call in range(calls)]
    return runs_of(
        pulses(*starts),
        pulses(*(start + length for start in starts)),
        [(start + 10, start + 50) for start in starts],
        [(start - 300, start - 5) for start in starts],
        [(start - 266, start - 10) for start in starts],
    )


def write_capture(path, runs=None, units=None, end=5000):
    units = units or [Unit(CORE, Module.CORE, 0, 1)]
    payload = encode_event_time(runs or kernel_runs(), start=1, end=end + 1, timer=777)
    path.write_bytes(padded_text(interleave([(unit, payload) for unit in units])))
    return path


def json_report(aieprof, *arguments):
    result = aieprof("report", *arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def codes(report):
    return {notice["code"] for notice in report["notices"]}
