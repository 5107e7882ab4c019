"""The wall time's members of the JSON report, and what a comparison reads back from them."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from aieprof.profile.host import NS_PER_MS
from aieprof.report.json_rows import Json

if TYPE_CHECKING:
    from aieprof.analysis.wall.clocks import Alignment
    from aieprof.analysis.wall.figures import WallTime
    from aieprof.analysis.wall.split import Part

_NOTABLE_SHARE = 0.001


def wall_members(wall: "WallTime | None") -> Json:
    tables = {
        "host_calls": wall and wall.calls,
        "compute_units": wall and wall.units,
        "pl_streams": wall and wall.streams,
        "layers": wall and wall.layers,
    }
    rows = {name: [asdict(row) for row in own or ()] for name, own in tables.items()}
    return {"wall": wall and _wall(wall), **rows}


def _wall(wall: "WallTime") -> Json:
    launch, work, fit, markers = wall.launch, wall.work, wall.timer_fit, wall.run.markers
    only_launch = launch if wall.span_ms is None else None
    return {
        "span_ms": only_launch.wall_ms if only_launch else wall.span_ms,
        "parts": _parts(only_launch.parts if only_launch else wall.parts),
        "run_ms": wall.run.totals.run_ms,
        "device_ms": wall.device_ms,
        "device_share": wall.device_share,
        "launches": work and len(work.launches),
        "first_launch_to_last_wait_ms": (
            (work.window[1] - work.window[0]) / NS_PER_MS if work and len(work.launches) else None
        ),
        "longest_gap": wall.longest_gap and asdict(wall.longest_gap),
        "transfers": [asdict(row) for row in wall.moves],
        "enqueues": [asdict(row) for row in wall.enqueues],
        "user_ranges": [asdict(row) for row in wall.ranges],
        "markers": [
            {"name": markers.names[name], "at_ms": time / NS_PER_MS}
            for name, time in zip(markers.name.tolist(), markers.start.tolist(), strict=True)
        ],
        "pl_busy_ms": wall.pl_busy_ms,
        "untimed_units": list(wall.untimed_units),
        "array_ms": wall.array_ms,
        "time_stamps": fit and asdict(fit),
        "pl_alignment": _alignment(wall.pl_alignment),
        "array_alignment": _alignment(wall.array_alignment),
        "launch": launch and {"wall_ms": launch.wall_ms, "parts": _parts(launch.parts)},
    }


def _parts(parts: "tuple[Part, ...]") -> list[Json]:
    return [{"name": part.name, "ms": part.ms} for part in parts]


def _alignment(alignment: "Alignment | None") -> Json | None:
    if alignment is None:
        return None
    return {
        "aligned": alignment.aligned,
        "error_ms": alignment.error_ms,
        "reason": alignment.reason,
    }


def wall_times(document: Mapping[str, Any]) -> Iterator[tuple[str, Any, bool]]:
    """What `diff` compares of a saved report: a name, its ms or None, and whether to gate on it.

    A part may double at no cost to the run, so only the wholes are gated.
    """
    wall = document.get("wall") or {}
    launch = wall.get("launch") or {}
    if launch:
        yield "one launch", launch["wall_ms"], True
        yield from ((f"launch: {part['name']}", part["ms"], False) for part in launch["parts"])
    if wall.get("parts") and wall["parts"] != launch.get("parts"):
        yield "host span", wall["span_ms"], True
        yield from ((str(part["name"]), part["ms"], False) for part in wall["parts"])
    yield "program run", wall.get("run_ms"), not wall.get("parts")
    yield "device work", wall.get("device_ms"), True
    for unit in document.get("compute_units") or ():
        if unit["calls"]:
            yield f"a call of {unit['name']}", unit["total_ms"] / unit["calls"], True
    for stream in document.get("pl_streams") or ():
        yield f"{stream['name']} stalled", stream["stalled_ms"] or None, False
    for call in document.get("host_calls") or ():
        if call["total_ms"] >= _NOTABLE_SHARE * (wall.get("span_ms") or wall.get("run_ms") or 0):
            yield str(call["name"]), call["total_ms"], False
