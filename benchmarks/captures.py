"""Large trace files for the benchmarks: a real capture repeated, and made-up calls."""

import random
import sys
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path

from benchmarks.measure import CORPUS

CAPTURE = CORPUS / "npu" / "npu2-matmul-full-buffer" / "trace.txt"
SMALL = CORPUS / "npu" / "upstream-test1"
CAPTURE_BYTES = 1 << 16
COPIES = 160
"""They make 10 MB, which is 23 MB as text."""
SLOTS = (
    "--slots",
    "PORT_RUNNING_0,PORT_RUNNING_1,PORT_RUNNING_2,INSTR_EVENT_0,INSTR_EVENT_1,"
    "MEMORY_STALL,LOCK_STALL,INSTR_VECTOR",
)
TWO_SLOTS = ("--slots", "INSTR_EVENT_0,INSTR_EVENT_1")
SIX_SLOTS = ("--slots", f"{TWO_SLOTS[1]},MEMORY_STALL,LOCK_STALL,INSTR_VECTOR,STREAM_STALL")
LINES_PER_PACKET = 8

_STOP = "dc000000"
_CALLS_PER_PACKET = 14


def require_corpus() -> None:
    if not CAPTURE.is_file():
        sys.exit(f"{CAPTURE} is absent. Set AIEPROF_CORPUS to the folder that holds corpus/.")


def written(path: Path, parts: Iterable[bytes]) -> Path:
    with path.open("wb") as stream:
        stream.writelines(parts)
    return path


def repeated(path: Path, head: bytes, body: bytes, copies: int) -> Path:
    return written(path, chain([head], repeat(body, copies)))


def binary(path: Path, copies: int, *, one_launch: bool = False) -> Path:
    words = b"".join(bytes.fromhex(line)[::-1] for line in CAPTURE.read_text().split())
    first = 4 * LINES_PER_PACKET if one_launch else 0
    return repeated(path, words[:first], words[first:], copies)


def interleaved(path: Path, units: int) -> Path:
    """As much text as `COPIES`, as the capture's first packets sent in turn by many cores."""
    lines = CAPTURE.read_bytes().splitlines(keepends=True)
    headers = [f"{_header(index // 8, 2 + index % 8)}\n".encode() for index in range(units)]
    firsts = range(0, len(lines) * COPIES // units, LINES_PER_PACKET)
    payloads = (b"".join(lines[at + 1 : at + LINES_PER_PACKET]) for at in firsts)
    return written(path, (header + payload for payload in payloads for header in headers))


def calls(path: Path, count: int, cores: int = 1) -> Path:
    """On each core, one launch of at most so many calls, which slot 0 opens and slot 1 closes."""
    generator = random.Random(1)
    with path.open("wb") as stream:
        for column in range(cores):
            some = [packet(column, _call_words(generator, 7)) for _ in range(4096)]
            stream.write(packet(column, _start(1)))
            stream.writelines(generator.choice(some) for _ in range(count // _CALLS_PER_PACKET))
            stream.write(packet(column, [_STOP]))
    return path


def launches(path: Path, count: int) -> Path:
    """Each has eight calls."""
    generator = random.Random(1)
    words = ([*_start(launch), *_call_words(generator, 4), _STOP] for launch in range(count))
    return written(path, (packet(0, each) for each in words))


def _header(column: int, row: int) -> str:
    word = column << 21 | row << 16
    return f"{word | (~word.bit_count() & 1) << 31:08x}"


def _start(launch: int) -> list[str]:
    return ["f0000000", f"{launch * 4096:08x}"]


def _call_words(generator: random.Random, count: int) -> list[str]:
    """Each word is two calls."""
    frames = (slot << 4 | generator.randrange(4, 16) for slot in (0, 1) * 2 * count)
    return bytes(frames).hex(" ", 4).split()


def packet(column: int, words: list[str]) -> bytes:
    return "\n".join([_header(column, 2), *words, *["fefefefe"] * (7 - len(words)), ""]).encode()
