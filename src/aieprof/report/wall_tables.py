"""The wall time as tables of text, which the terminal and the HTML page both show."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aieprof.analysis.wall.figures import WallTime
from aieprof.analysis.wall.split import Part, Role
from aieprof.analysis.wall.verdict import back_pressure, launch_sentence
from aieprof.analysis.wall.wording import in_ms
from aieprof.notices import listed
from aieprof.profile.host import NS_PER_MS
from aieprof.profile.profile import Clock
from aieprof.report.text.page import number, percent, with_gaps

_MOVES = {"write": "writes to the device", "read": "reads from the device", "copy": "copies"}


class WallTable(NamedTuple):
    title: str
    remark: str
    header: tuple[str, ...]
    rows: list[list[str]]
    names: tuple[int, ...] = (0,)
    """The columns that hold text."""
    sentences: tuple[str, ...] = ()
    """What follows the table."""
    parts: tuple[Part, ...] = ()
    """The rows as figures, if they add up."""


def wall_tables(wall: WallTime, clock: Clock | None) -> list[WallTable]:
    tables = (
        _split(wall),
        _launch(wall),
        _beside(wall),
        _units(wall),
        _streams(wall),
        _layers(wall, clock),
        _calls(wall),
    )
    return [table for table in tables if table and (table.rows or table.sentences)]


def _about_clocks(wall: WallTime) -> list[str]:
    """For the PL and the array: how well each lies on the host's clock, or why it does not."""
    sentences = []
    for side, alignment in (("PL", wall.pl_alignment), ("array", wall.array_alignment)):
        if not (alignment and wall.parts):
            continue
        if not alignment.aligned:
            sentences.append(f"The {side} is not on the host's timeline: compare durations only.")
        # A contradiction is among the notices already.
        sentences.append("See the warning above." if alignment.contradicted else alignment.reason)
    return sentences


def _ms(value: float | None) -> str:
    return "" if value is None else in_ms(value).removesuffix(" ms")


def _share(ms: float | None, whole_ms: float | None) -> str:
    return percent(ms / whole_ms) if ms is not None and whole_ms else ""


def _part_rows(parts: Sequence[Part], whole_ms: float | None) -> list[list[str]]:
    return [[part.name, _ms(part.ms), _share(part.ms, whole_ms)] for part in parts]


def _split(wall: WallTime) -> WallTable:
    rows = _part_rows(wall.parts, wall.span_ms)
    for row, part in zip(rows, wall.parts, strict=True):
        row.append(_most_of(part, wall))
    remark = f"{in_ms(wall.span_ms or 0)} from the host's first traced event to its last"
    header = ("part", "ms", "share", "most of it (ms)")
    return WallTable("Wall time", remark, header, rows, (0, 3), parts=wall.parts)


def _most_of(part: Part, wall: WallTime) -> str:
    if part.name == Role.PROFILER:
        return "XRT's trace buffers"
    if part.name == Role.OUTSIDE and (gap := wall.longest_gap):
        return f"longest gap {_ms(gap.ms)}, from {_ms(gap.start_ms)}"
    return "".join(f"{name} {_ms(ms)}" for name, ms in part.largest[:1])


def _launch(wall: WallTime) -> WallTable | None:
    if not (launch := wall.launch):
        return None
    return WallTable(
        "One launch",
        f"{in_ms(launch.wall_ms)}, from --wall-us",
        ("part", "ms", "share"),
        _part_rows(launch.parts, launch.wall_ms),
        sentences=(launch_sentence(launch), *launch.remarks),
        parts=launch.parts,
    )


def _beside(wall: WallTime) -> WallTable:
    whole_ms = wall.span_ms or wall.run.totals.run_ms
    rows = [
        [name, number(count), _ms(ms), _share(ms, whole_ms), number(size)]
        for name, count, ms, size in _overlapping(wall)
        if ms is not None
    ]
    names = wall.run.markers.names
    markers = f"Markers: {listed(names)}." if names else ""
    return WallTable(
        "Beside the host",
        "these overlap the host's time and each other",
        ("what", "count", "ms", "share", "bytes"),
        rows,
        sentences=tuple(filter(None, (" ".join(_about_clocks(wall)), markers))),
    )


def _overlapping(wall: WallTime) -> Iterator[tuple[str, int | None, float | None, int | None]]:
    if wall.work and len(wall.work.launches) and not wall.enqueues:
        yield "launches, until waited for", len(wall.work.launches), wall.device_ms, None
    for each in wall.enqueues:
        yield f"kernel {each.name}", each.calls, each.total_ms, None
    yield "any monitored PL unit", None, wall.pl_busy_ms, None
    yield "the array, while measured", None, wall.array_ms, None
    for move in wall.moves:
        whose = "the profiler's " if move.by_profiler else ""
        yield whose + _MOVES[move.direction], move.count, move.ms, move.bytes
    for each in wall.ranges:
        yield f"range {each.name}", each.calls, each.total_ms, None


def _units(wall: WallTime) -> WallTable:
    rows = [
        [u.name, number(u.calls), _ms(u.total_ms), _ms(u.total_ms / u.calls), _ms(u.stalled_ms)]
        for u in wall.units
    ]
    untimed = f"No monitor timed {listed(wall.untimed_units, 6)}: that time is unknown, not zero."
    return WallTable(
        "PL compute units",
        "a unit's time includes its waits for data" if rows else "",
        ("unit", "calls", "ms", "mean ms", "stalled ms"),
        with_gaps(rows),
        sentences=(untimed,) if wall.untimed_units else (),
    )


def _streams(wall: WallTime) -> WallTable:
    rows = [
        [s.name, number(s.bytes), _ms(s.active_ms), _ms(s.stalled_ms), _ms(s.starved_ms)]
        for s in wall.streams
    ]
    return WallTable(
        "PL streams",
        "ms; stalled is data with no taker, starved is no data",
        ("master-slave", "bytes", "active", "stalled", "starved"),
        with_gaps(rows),
        sentences=tuple(filter(None, [back_pressure(wall)])),
    )


def _layers(wall: WallTime, clock: Clock | None) -> WallTable:
    rows = [
        [
            layer.name,
            number(layer.calls),
            number(layer.median_cycles),
            number(layer.total_cycles),
            _ms(clock.nanoseconds(layer.total_cycles) / NS_PER_MS if clock else None),
        ]
        for layer in wall.layers
    ]
    remark = "cycles; a timer without a name may enclose others"
    return WallTable("Layers", remark, ("layer", "passes", "median", "total", "total ms"), rows)


def _calls(wall: WallTime) -> WallTable:
    rows = [
        [call.name, number(call.calls), _ms(call.total_ms), _ms(call.total_ms / max(call.calls, 1))]
        for call in wall.calls
    ]
    remark = "nested calls count twice, so these do not add up"
    return WallTable("Host calls", remark, ("call", "calls", "ms", "mean ms"), rows)
