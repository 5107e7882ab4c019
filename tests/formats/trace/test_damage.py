"""Damage costs events, and never invents one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.errors import InputError
from aieprof.formats.trace.capture import read_capture
from tests.formats.trace.captures import (
    CORE,
    MEMORY,
    OTHER_CORE,
    notices,
    packet,
    padded_text,
    start,
    stop,
)
from tests.formats.trace.reference import asserted

# Each packet opens with Repeats of the slot that the packet before it ended on.
FIRST = packet(start(1000), "01 01 01 01 01")
MIDDLE = [packet(f"e3 {slot}1 {slot}2 {slot}1 {slot}2 {slot}1 {slot}2") for slot in range(1, 6)]
LAST = packet("e3 61", stop(4))
CLEAN = [word for each in (FIRST, *MIDDLE, LAST) for word in each]
TOTALS = [8, 9, 9, 9, 9, 9, 1, 0]


def test_the_clean_stream(decode):
    capture = decode(CLEAN)
    assert (capture.traces[0].runs.slot_cycles(), capture.notices) == (TOTALS, ())


@pytest.mark.parametrize("lost", range(24, 32))
def test_a_lost_word_costs_its_packet_and_the_repeats_after_it(decode, lost):
    capture = decode(CLEAN[:lost], CLEAN[lost + 1 :])
    (trace,) = capture.traces
    assert trace.runs.slot_cycles() == [8, 9, 6, 0, 9, 9, 1, 0]
    assert trace.gaps == ((56, 56),)
    assert list(notices(capture)) == ["damaged-packets"]
    assert "word 24" in notices(capture)["damaged-packets"]


@pytest.mark.parametrize("padding", [0, 1, 16])
@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_words_lost_anywhere_invent_nothing(decode, count, padding):
    for lost in range(len(CLEAN) - 8 - count):
        capture = decode(CLEAN[:lost], CLEAN[lost + count :], [0] * padding)
        (trace,) = capture.traces
        assert all(np.array(trace.runs.slot_cycles()) <= TOTALS), lost
        assert "damaged-packets" in notices(capture)
        assert trace.gaps or not trace.aligned


def test_a_doubled_word_invents_nothing(decode):
    for doubled in range(len(CLEAN)):
        capture = decode(CLEAN[: doubled + 1], CLEAN[doubled:])
        assert all(np.array(capture.traces[0].runs.slot_cycles()) <= TOTALS), doubled
        assert "damaged-packets" in notices(capture)


@pytest.mark.parametrize("header", [0, 0xDEADBEEF, *(CORE.header ^ 1 << n for n in (0, 9, 17, 31))])
def test_a_bad_header_costs_its_packet(decode, header):
    capture = decode(CLEAN[:24], [header], CLEAN[25:])
    assert capture.units == (CORE,)
    assert capture.traces[0].runs.slot_cycles() == [8, 9, 6, 0, 9, 9, 1, 0]
    assert list(notices(capture)) == ["damaged-packets"]


def test_payload_that_looks_like_a_header_does_not_hide_a_lost_word(decode):
    lookalike = packet(f"{OTHER_CORE.header:08x} 71")
    capture = decode(FIRST, MIDDLE[0], MIDDLE[1][:-1], lookalike, MIDDLE[3], LAST)
    assert capture.units == (CORE,)
    assert capture.traces[0].runs.slot_cycles()[2] == 0


@pytest.mark.parametrize(
    ("bad", "gaps"),
    [
        (MIDDLE[1][:-1], [1, 0]),
        ([CORE.header ^ 8, *MIDDLE[1][1:]], [1, 0]),
        ([0xDEADBEEF, *MIDDLE[1][1:]], [1, 1]),
    ],
    ids=["short packet", "one bit", "unknown sender"],
)
def test_a_loss_is_charged_to_every_unit_that_it_may_belong_to(decode, bad, gaps):
    opening, closing = packet(start(1000), "00", unit=MEMORY), packet("10", stop(), unit=MEMORY)
    capture = decode(opening, FIRST, MIDDLE[0], bad, MIDDLE[2], LAST, closing)
    assert [len(trace.gaps) for trace in capture.traces] == gaps


@pytest.mark.parametrize(
    "word", ["f9", "10fc", "10101080", "1010a0ff", "10dc0000", "10f0", "f3000000", "f5000000", "f2"]
)
def test_a_faulty_word_costs_the_rest_of_its_packet(decode, word):
    capture = decode(packet(start(1), "00", word, "20"), packet("e5 30", stop()))
    (trace,) = capture.traces
    assert (asserted(trace.runs), trace.gaps) == ({1: 1, 2: 8}, ((2, 2),))
    assert list(notices(capture)) == ["unassigned-byte"]
    assert "word 4" in notices(capture)["unassigned-byte"]


def test_a_loss_breaks_a_pc_trace(decode):
    (trace,) = decode(packet(start(1, 0xF1), "c4040010 00"), packet("e5 c4080020")).pc_traces
    assert (trace.count.tolist(), trace.breaks) == ([1, 1], (1,))


def test_like_faults_are_one_notice_with_a_line_number(tmp_path):
    words = packet(start(1), "00") + packet("10 f9") * 40 + packet(stop())
    path = tmp_path / "trace.txt"
    path.write_bytes(b"My trace\n\n" + padded_text(np.array(words, np.uint32)))
    (notice,) = read_capture([path]).notices
    assert "line 13 (word 10) and 39 later places" in notice.message


@pytest.mark.parametrize("padding", [0, 3, 20])
def test_a_cut_packet_keeps_its_words(decode, padding):
    capture = decode(FIRST, MIDDLE[0][:4], [0] * padding)
    assert capture.traces[0].runs.slot_cycles()[:2] == [8, 2]
    assert list(notices(capture)) == ["cut-packet", "missing-tail"]


@pytest.mark.parametrize("zeros", [1, 7, 8, 13, 64])
def test_unused_space_between_two_regions(decode, zeros):
    capture = decode([0] * 8, CLEAN, [0] * zeros, packet(start(1000), "00", stop(), unit=MEMORY))
    assert [trace.runs.slot_cycles()[0] for trace in capture.traces] == [8, 1]
    assert capture.notices == ()


def test_other_data_before_the_trace(decode):
    capture = decode(range(1, 1001), CLEAN)
    assert capture.traces[0].runs.slot_cycles() == TOTALS
    assert "1,000 words that are no trace precede" in notices(capture)["damaged-packets"]


@pytest.mark.parametrize(
    ("packets", "ending", "codes"),
    [
        (255, packet("10"), ["buffer-full"]),
        (255, packet(stop()), []),
        (255, [0] * 8, ["missing-tail"]),
        (201, packet("10"), ["missing-tail"]),
    ],
)
def test_a_full_buffer_is_told_from_a_missing_tail(decode, packets, ending, codes):
    assert list(notices(decode(FIRST, MIDDLE[0] * (packets - 1), ending))) == codes


def test_nothing_but_repeats(decode):
    repeats = packet(*["dbffdbff"] * 7) * 4000
    (trace,) = decode(packet(start(1), "bfffff"), repeats).traces
    assert trace.runs.slot_spans()[7] == 1 + 4000 * 14 * 1023
    assert trace.cycles == trace.runs.slot_spans()[7] << 18
    assert len(trace.runs) < 10
    assert len(decode(repeats).traces[0].runs) == 0


WORDS = st.one_of(
    st.integers(0, 0xFFFF_FFFF),
    st.sampled_from([0, CORE.header, 0xF000_0000, 0xF100_0000, 0xF4FF_FFFF, 0xDC00_0001]),
    st.sampled_from([0xF400_0000, 0xDBFF_DBFF, 0xFFFF_FFFF, 0xC404_0010, 0xA5A5_A5A5, 0x1020_E1FE]),
)
PACKETS = st.tuples(
    st.sampled_from([CORE.header, MEMORY.header]), st.lists(WORDS, min_size=7, max_size=7)
).map(lambda parts: [parts[0], *parts[1]])


@given(st.lists(st.one_of(PACKETS, PACKETS, st.lists(WORDS, max_size=9)), max_size=12))
def test_arbitrary_words_give_a_sound_trace_or_a_message(decode, parts):
    try:
        capture = decode(*parts, chunk_words=3)
    except InputError:
        return
    for trace in capture.traces:
        runs = trace.runs
        edges = np.stack([runs.time, runs.time + (runs.count - 1) * runs.period.astype(int) + 1])
        assert (np.diff([trace.start, *edges.T.ravel(), trace.end]) >= 0).all()
        assert runs.mask.all()
        assert max(runs.slot_cycles()) <= trace.cycles


@given(st.sampled_from([b"", b"\x93NUMPY\x01\x00", b"00220001\n"]), st.binary(max_size=200))
def test_arbitrary_bytes_give_a_capture_or_a_message(tmp_path, opening, data):
    path = tmp_path / "trace"
    path.write_bytes(opening + data)
    try:
        assert read_capture([path]).units
    except InputError as error:
        assert error.path == path
