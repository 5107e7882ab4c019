"""However a capture is cut into chunks and batches, its traces and its figures are the same."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import analyze
from aieprof.analysis import core_batches, functions
from aieprof.analysis.unit_launches import JoinedTraces
from aieprof.formats.trace import payloads, streams
from aieprof.formats.trace.capture import decode_buffer
from aieprof.formats.trace.words import read_words
from aieprof.profile.profile import Profile
from aieprof.profile.traces import Slot
from tests.formats.trace.captures import CORE, OTHER_CORE, packet, save, start, stop
from tests.formats.trace.reference import asserted

EVENTS = ("INSTR_EVENT_0", "INSTR_EVENT_1", "LOCK_STALL", "INSTR_VECTOR")
SLOTS = tuple(Slot(number, event) for number, event in enumerate(EVENTS))

# Calls, stalls, levels and pulses that repeat, two slots at once, long waits, and a Sync.
CALLS = ["03150419", "0220e313", "0130311f", "0f2fe214"]
OTHERS = ["e2e1", "20d801", "c0c030", "8d00", "0412ff", "31e5", "fe"]
WORDS = st.lists(st.sampled_from(CALLS * 2 + OTHERS), max_size=7)
OVERRUN, BAD_WORD = [start(1 << 24, 0xF4)], ["fd"]
PACKETS = st.lists(st.one_of(WORDS, WORDS, WORDS, st.sampled_from([OVERRUN, BAD_WORD])), max_size=5)
LAUNCHES = st.lists(st.tuples(st.sampled_from([CORE, OTHER_CORE]), PACKETS), min_size=1, max_size=5)
CHUNK_WORDS = st.sampled_from([1, 2, 5, 64])


def packets_of(launches):
    for number, (unit, packets) in enumerate(launches):
        for words in ([start(1000 * number)], *packets, [stop(3)]):
            yield packet(*words, unit=unit)


def profile_of(capture):
    return Profile(traces=tuple(replace(trace, slots=SLOTS) for trace in capture.traces))


def described(trace):
    runs = trace.runs
    spans = [[side.tolist() for side in runs.spans(slot)] for slot in range(len(SLOTS))]
    totals = runs.slot_cycles(), runs.slot_spans(), runs.mask_cycles().tolist()
    return trace.start, trace.end, trace.gaps, trace.launch, asserted(runs), spans, totals


@given(LAUNCHES, CHUNK_WORDS)
def test_traces_do_not_depend_on_the_chunks(decode, launches, chunk_words):
    whole = decode(*packets_of(launches))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_LAYOUT_CHUNK_WORDS", chunk_words)
        patch.setattr(payloads, "_READ_AHEAD_PACKETS", 1)
        chunked = decode(*packets_of(launches), chunk_words=chunk_words)
    assert list(map(described, chunked.traces)) == list(map(described, whole.traces))
    assert chunked.notices == whole.notices


@given(LAUNCHES, CHUNK_WORDS)
def test_the_totals_of_packed_runs_are_those_of_their_cycles(decode, launches, chunk_words):
    for trace in decode(*packets_of(launches), chunk_words=chunk_words).traces:
        middle = (trace.start + trace.end) // 2
        for runs in (trace.runs, trace.runs.window(trace.start + 7, middle)):
            masks = asserted(runs)
            for slot in range(len(SLOTS)):
                cycles = {cycle for cycle, mask in masks.items() if mask >> slot & 1}
                starts = sorted(cycle for cycle in cycles if cycle - 1 not in cycles)
                assert runs.slot_cycles()[slot] == len(cycles)
                assert runs.slot_spans()[slot] == len(starts)
                assert runs.spans(slot)[0].tolist() == starts
                assert runs.extent(1 << slot) == (
                    (min(cycles), max(cycles) + 1) if cycles else None
                )


@given(LAUNCHES, CHUNK_WORDS, st.sampled_from([1, 3, 1000]))
def test_figures_do_not_depend_on_the_batches(decode, launches, chunk_words, calls_at_once):
    whole = analyze(profile_of(decode(*packets_of(launches))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(functions, "CALLS_AT_ONCE", calls_at_once)
        patch.setattr(core_batches, "CALLS_AT_ONCE", calls_at_once)
        chunked = analyze(profile_of(decode(*packets_of(launches), chunk_words=chunk_words)))
    for member in ("functions", "events", "tiles", "period", "notices"):
        assert getattr(chunked, member) == getattr(whole, member)
    assert chunked.loads.cores == whole.loads.cores


@given(LAUNCHES)
def test_launches_measured_together_give_the_rows_of_each_alone(decode, launches):
    profile = profile_of(decode(*packets_of(launches)))
    alone = [row for t in profile.traces for row in analyze(Profile(traces=(t,))).functions]
    assert list(analyze(profile).functions) == sorted(alone, key=lambda r: (r.tile, r.launch))


@given(LAUNCHES, st.data())
def test_launches_joined_in_any_order_keep_their_cycles(decode, launches, data):
    """They share a block, so some of its segments are skipped, repeated or taken backwards."""
    traces = decode(*packets_of(launches)).traces
    chosen = data.draw(st.lists(st.sampled_from(traces), min_size=1, max_size=6))
    joined = JoinedTraces(chosen)
    masks = {
        cycle + shift: mask
        for trace, shift in zip(chosen, joined.shifts.tolist(), strict=True)
        for cycle, mask in asserted(trace.runs).items()
    }
    assert asserted(joined.runs) == masks
    near = st.sampled_from([0, *masks]).flatmap(lambda at: st.integers(at - 2, at + 2))
    spans = data.draw(st.lists(st.tuples(near, near).map(sorted), min_size=1, max_size=4))
    assert joined.runs.cycles_within([4, 9], *np.array(spans).T).tolist() == [
        [sum(a <= cycle < b for cycle, mask in masks.items() if mask & slots) for a, b in spans]
        for slots in (4, 9)
    ]


def test_times_beyond_32_bits_are_kept(decode):
    syncs = [packet(*["ffdbff"] * 7)] * 2
    [trace] = decode(packet(start(0), "20e3"), *syncs, packet("20e3", stop())).traces
    late = 4 + 14 * 1024 * (1 << 18)
    assert late > 1 << 31
    assert trace.runs.extent(4) == (1, late + 5)
    assert trace.runs.cycles_within([4], np.array([3]), np.array([late + 2])).tolist() == [[3]]


def test_the_buffer_is_freed_without_the_collector(tmp_path):
    file = read_words(save(tmp_path / "trace.bin", *packets_of([(CORE, [CALLS])])))
    words = weakref.ref(file.words)
    gc.disable()
    try:
        capture = decode_buffer(file)
        del file
        assert words() is None
    finally:
        gc.enable()
    assert capture.traces[0].runs.slot_cycles()[0] == 5
