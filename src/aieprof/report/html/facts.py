"""The figures that the panel of a tile or a link lists."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aieprof.analysis.conclusions import Evidence
from aieprof.analysis.hang.record import CoreRow
from aieprof.analysis.rows import SHARE_EVENTS, FunctionRow, TileRow
from aieprof.analysis.steady.core_loads import CoreLoad
from aieprof.analysis.steady.link_loads import LinkLoad
from aieprof.analysis.steady.record import Steady
from aieprof.arch.generations import Generation
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Access, Connection
from aieprof.notices import counted
from aieprof.profile.profile import Clock
from aieprof.report.text.overview import evidence_value
from aieprof.report.text.page import number

_MOST_FUNCTIONS = 3


class Fact(NamedTuple):
    name: str
    value: float | str | None
    """None if it was not measured."""
    unit: str = "fraction"
    colour: str = "active"
    """Of the bar that a fraction gets."""

    def is_same(self, figure: Evidence) -> bool:
        """Whether both are one quantity. Many are 0, so a 0 must have the same name too."""
        equal = (self.value, self.unit) == (figure.value, figure.unit)
        return equal and (bool(self.value) or self.name == figure.name)

    def data(self) -> list[object]:
        """A `Fact` of scripts/types.js."""
        text = "" if self.value is None else evidence_value(Evidence("", self.value, self.unit))
        bar = [self.colour, self.value and round(float(self.value), 3)] if self._is_share else []
        return [self.name, text, *bar]

    @property
    def _is_share(self) -> bool:
        return self.unit == "fraction" and not isinstance(self.value, str)


def of_core(core: CoreLoad) -> Iterator[Fact]:
    yield Fact(
        "load" if core.busy is not None else "load, at most", core.estimate, colour="function"
    )
    if core.memory is not None:
        yield Fact("memory stalls", core.memory, colour="memory_stall")
    if core.conflicts is not None:
        yield Fact("bank conflicts in its memories", core.conflicts, colour="memory_stall")
    if len(core.waits) > 1:
        yield Fact(
            "waiting for locks, streams and cascades", sum(core.waits.values()), colour="stall"
        )
    for key, share in core.waits.items():
        yield Fact(f"{key.replace('_', ' ')}s", share, colour=key)
    for name, call in core.calls.kernels.items():
        yield Fact(f"mean call of {name}", call.cycles, "cycles")
    if core.calls.typical and not core.calls.kernels:
        yield Fact("mean call", core.calls.typical.cycles, "cycles")


def of_link(link: LinkLoad, steady: Steady) -> Iterator[Fact]:
    if link.running is not None:
        origin = "" if link.measured else ", by the design's sizes"
        yield Fact(f"load{origin}", link.busy, colour="transfer")
        if link.running != link.busy:
            yield Fact("of what a stream in the array carries", link.running, colour="transfer")
        if steady.stream_mb_per_s:
            yield Fact("throughput", link.running * steady.stream_mb_per_s, "MB/s")
    if link.stalled is not None:
        yield Fact("stalled", link.stalled, colour="blocked")


def of_connection(connection: Connection) -> Iterator[Fact]:
    yield Fact("carried by", carrier(connection), "")
    if connection.fifo_depth:
        yield Fact("FIFO", connection.fifo_depth, "words")


def of_state(core: CoreRow) -> Iterator[Fact]:
    texts = {
        "state": core.state.value,
        "on": core.detail,
        "PC": None if core.pc is None else f"{core.pc:#x}",
        "function": core.function,
        "waits for": core.waits_for,
    }
    return (Fact(name, text, "") for name, text in texts.items() if text)


def of_calls(rows: Sequence[FunctionRow], clock: Clock | None) -> Iterator[Fact]:
    for row in rows[:_MOST_FUNCTIONS]:
        text = f"{counted(row.cycles, 'cycle')} in {counted(row.calls, 'call')}"
        if row.own and row.calls > 1:
            time = f" ({number(clock.nanoseconds(row.own.mean))} ns)" if clock else ""
            text += f", {number(row.own.mean)}{time} a call"
        if row.inclusive_cycles not in (None, row.cycles):
            text += f"; {number(row.inclusive_cycles)} in all with its callees"
        yield Fact(row.name, text, "")


def of_tile(row: TileRow, generation: Generation | None) -> Iterator[Fact]:
    if row.cycles is not None:
        yield Fact("cycles", row.cycles, "")
    if row.instructions is not None:
        yield Fact("instructions", row.instructions, "")
    if row.program_bytes is not None:
        room = f", of {generation.traits.program_memory_bytes:,} bytes" if generation else ""
        yield Fact(f"program memory{room}", row.program_bytes, "bytes")
    if row.shares:
        for key in SHARE_EVENTS:
            yield Fact(key.replace("_", " "), row.shares.get(key), colour=key)


def carrier(connection: Connection) -> str:
    """Its buffers, as `2 x 128 B`, or else `stream` or `cascade`."""
    ends = endpoints(connection)
    buffered = [end for end in ends if end.access is Access.BUFFER and end.size_bytes]
    # A memory tile's end describes a transfer, and a kernel's the buffers that take turns.
    end = max(buffered, key=lambda end: end.count is not None, default=None)
    return buffers(end.size_bytes, end.count) if end else connection.source.access.value


def buffers(size: int | None, count: int | None) -> str:
    if size is None:
        return ""
    return f"{count} \N{MULTIPLICATION SIGN} {size:,} B" if count else f"{size:,} B"
