"""The child's end of the pipe to `aieprof.tcl`, and the `Device` that it makes of XSDB.

The child sends a request, such as `read ADDRESS COUNT...`, and Tcl answers `ok VALUE...` or
`error TEXT`. Each JTAG command is slow, so neighbouring words share one `mrd` or `mwr`.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO

from aieprof.arch.geometry import Geometry
from aieprof.device.protocol import WHOLE_WORD, DeviceError, Write

# XSDB builds each transfer as a Tcl list, so a long one is cut into pieces.
_WORDS_PER_COMMAND = 16_384


@dataclass(frozen=True, slots=True)
class TclLink:
    incoming: TextIO
    outgoing: TextIO
    printable: Callable[[str], str]
    """Makes text safe for XSDB's terminal."""

    def next_command(self) -> list[str] | None:
        """XSDB's folder, then the command's words. None when XSDB has gone."""
        return [_decode(word) for word in self.incoming.readline().split()] or None

    def conclude(self, text: str, *, failed: bool) -> None:
        """Make the Tcl command return this text, or raise it as an error."""
        self._send(f"{'fail' if failed else 'done'} {_encode(self.printable(text))}")

    def say(self, text: str, *, progress: bool = False) -> None:
        self.request("stderr" if progress else "stdout", [_encode(self.printable(text))])

    def request(self, verb: str, arguments: Iterable[str]) -> list[str]:
        self._send(" ".join([verb, *arguments]))
        status, *values = self.incoming.readline().split() or [""]
        if status == "error":
            raise DeviceError(f"XSDB could not {verb}: {_decode(values[0]).rstrip('.')}.")
        if status != "ok":
            raise DeviceError("XSDB has gone.")
        return values

    def _send(self, line: str) -> None:
        try:
            self.outgoing.write(f"{line}\n")
            self.outgoing.flush()
        except OSError as error:
            raise DeviceError("XSDB has gone.") from error


@dataclass(frozen=True, slots=True)
class LinkedDevice:
    link: TclLink
    geometry: Geometry

    def read(self, addresses: Sequence[int]) -> list[int]:
        runs = _runs((address, 0) for address in addresses)
        return self._read([(address, len(words)) for address, words in runs])

    def write(self, writes: Sequence[Write]) -> None:
        """XSDB has no masked write, so the words that are changed in part are read first."""
        partial = sorted({write.address for write in writes if write.mask != WHOLE_WORD})
        held = dict(zip(partial, self.read(partial), strict=True))
        words: list[tuple[int, int]] = []
        for address, value, mask in writes:
            held[address] = held.get(address, 0) & ~mask | value
            if mask != WHOLE_WORD and words and words[-1][0] == address:
                words.pop()
            words.append((address, held[address]))
        if words:
            runs = [(hex(at), ",".join(map(hex, run)), str(len(run))) for at, run in _runs(words)]
            self.link.request("write", (word for run in runs for word in run))

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        return b"".join(
            struct.pack(f"<{count}I", *self._read([(start, count)]))
            for start, count in _pieces(address, size_bytes)
        )

    def clear_memory(self, address: int, size_bytes: int) -> None:
        # mwr repeats its last value up to the count.
        for start, count in _pieces(address, size_bytes):
            self.link.request("write", [hex(start), "0", str(count)])

    def wait(self, seconds: float) -> None:
        self.link.request("wait", [str(round(seconds * 1000))])

    def _read(self, runs: Sequence[tuple[int, int]]) -> list[int]:
        if not runs:
            return []
        reply = self.link.request("read", (f"{address:#x} {count}" for address, count in runs))
        expected = sum(count for _, count in runs)
        try:
            values = [int(word, 0) & WHOLE_WORD for word in reply]
        except ValueError:
            values = []
        if len(values) != expected:
            raise DeviceError(
                f"XSDB's mrd gave {' '.join(reply)[:40]!r} where {expected} numbers were expected."
            )
        return values


def _runs(words: Iterable[tuple[int, int]]) -> list[tuple[int, list[int]]]:
    """Joins words that follow one another in both order and address."""
    runs: list[tuple[int, list[int]]] = []
    for address, value in words:
        if runs and address == runs[-1][0] + 4 * len(runs[-1][1]):
            runs[-1][1].append(value)
        else:
            runs.append((address, [value]))
    return runs


def _pieces(address: int, size_bytes: int) -> list[tuple[int, int]]:
    end = address + size_bytes
    return [
        (start, min(_WORDS_PER_COMMAND, (end - start) // 4))
        for start in range(address, end, 4 * _WORDS_PER_COMMAND)
    ]


def _encode(text: str) -> str:
    return "x" + text.encode(errors="replace").hex()


def _decode(word: str) -> str:
    return bytes.fromhex(word[1:]).decode(errors="replace")
