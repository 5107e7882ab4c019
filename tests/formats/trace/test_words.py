"""The same words, however they were saved."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof.errors import InputError
from aieprof.formats.reading import InputFile
from aieprof.formats.trace import hex_text
from aieprof.formats.trace.capture import looks_like_trace, read_capture
from aieprof.formats.trace.words import read_words, xrt_text
from tests.formats.trace.captures import notices, packet, padded_text, start, stop

WORDS = np.array(packet(start(0x41A65), "0010e1 a82804") + packet("70", stop(9)) + [0] * 8, "u4")
PADDED = padded_text(WORDS)
TEXTS = {
    "mlir-aie": PADDED,
    "xrt": xrt_text(WORDS),
    "no last newline": PADDED.rstrip(),
    "unpadded": xrt_text(WORDS).replace(b"0x", b""),
    "upper case": xrt_text(WORDS).upper(),
    "crlf": PADDED.replace(b"\n", b"\r\n"),
    "cr": PADDED.replace(b"\n", b"\r"),
    "blank rows": PADDED.replace(b"\n", b" \n\n\t"),
    "bom": b"\xef\xbb\xbf" + PADDED,
    "title": "# Trace of add, 12 Feb 2026 é\n".encode() + PADDED,
    "one line": PADDED.replace(b"\n", b", "),
    "quoted": b"".join(b'"%b";\n' % line for line in PADDED.split()),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.npy"


@pytest.mark.parametrize("data", [*TEXTS.values(), WORDS.tobytes()], ids=[*TEXTS, "binary"])
def test_forms(path, data):
    path.write_bytes(data)
    assert np.array_equal(read_words(path).words, WORDS)
    assert looks_like_trace(InputFile.at(path))
    assert read_capture([path]).notices == ()


@pytest.mark.parametrize(
    "array",
    [
        WORDS,
        WORDS.astype(">u4"),
        WORDS.astype(np.int64),
        WORDS.view(np.int32).astype(np.int64),
        np.asfortranarray(WORDS.reshape(-1, 8)),
        *(WORDS.view(kind) for kind in (np.int32, np.uint8, np.int8, np.int16, np.uint64)),
    ],
)
def test_npy(path, array):
    np.save(path, array)
    assert np.array_equal(read_words(path).words, WORDS)
    assert looks_like_trace(InputFile.at(path))


@given(
    st.lists(st.tuples(st.integers(0, 0xFFFF_FFFF), st.sampled_from(["{:x}", "0x{:x}", "{:08X}"]))),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([16, 27, 1 << 16]),
)
def test_any_words_at_any_block_size(path, monkeypatch, lines, line_end, block_bytes):
    monkeypatch.setattr(hex_text, "_BLOCK_BYTES", block_bytes)
    path.write_bytes("".join(form.format(word) + line_end for word, form in lines).encode())
    file = read_words(path)
    assert file.words.tolist() == [word for word, _ in lines]
    if lines:
        assert file.place(len(lines) - 1).startswith(f"line {len(lines)} ")


@pytest.mark.parametrize("line", [b"1234567z", b"123456789", b"0x", b"12x4", b"2.2E+05", b"-1"])
def test_a_line_that_is_no_word_is_a_lost_word(path, line):
    lines = PADDED.splitlines()
    path.write_bytes(b"\n".join([*lines[:3], line, *lines[4:]]))
    capture = read_capture([path])
    assert "first at line 4" in notices(capture)["unreadable-lines"]
    assert capture.traces[0].runs.slot_cycles() == [0] * 7 + [1]


def test_a_word_cut_by_the_end_of_the_file_is_dropped(path):
    path.write_bytes(PADDED[: 9 * 10 + 5])
    assert np.array_equal(read_words(path).words, WORDS[:10])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"\n \n", "it is empty"),
        (bytes(4096), "1,024 words are zero"),
        (b"00000000\n" * 9, "9 words are zero"),
        (b"Dear diary,\nno trace today.\n", "text with no hex words"),
        (np.random.default_rng(0).bytes(1 << 20), "another buffer"),
        (np.arange(1 << 18, dtype="<u4").tobytes(), "another buffer"),
        (np.full(4096, 0x0001_0000, "<u4").tobytes(), "another buffer"),
        (np.random.default_rng(0).integers(0, 9, 1 << 16, np.int16).tobytes(), "another buffer"),
        (b"1 2 3 4\nTLAST\n-5 6 7 8\n" * 900, "no time stamps"),
        (b"1.5e+00 -2.25e-01\n" * 900, "no time stamps"),
        ("\n".join(map(str, WORDS)).encode(), "must be in hex"),
        (b"00000001\n00000002\n" * 9, "another buffer"),
        (b"0\n" * 9, "9 words are zero"),
        (WORDS.astype(">u4").tobytes(), "bytes reversed"),
        (PADDED.decode().encode("utf-16"), "UTF-16"),
        (b"\x93NUMPY\x01\x00\x10\x00{'descr': '<u4',", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_trace(path, data, cause):
    path.write_bytes(data)
    assert not looks_like_trace(InputFile.at(path))
    with pytest.raises(InputError, match=cause):
        read_capture([path])


@pytest.mark.parametrize("array", [np.ones(8), np.array([{}])])
def test_npy_of_other_things(path, array):
    np.save(path, array)
    with pytest.raises(InputError, match=r"numpy\.save"):
        read_capture([path])
