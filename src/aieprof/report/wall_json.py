"""The wall time's members of the JSON report."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from aieprof.profile.host import NS_PER_MS

if TYPE_CHECKING:
    from aieprof.analysis.wall.clocks import Alignment
    from aieprof.analysis.wall.figures import WallTime
    from aieprof.analysis.wall.split import Part

_Json = dict[str, Any]


def wall_members(wall: "WallTime | None") -> _Json:
    tables = {
        "host_calls": wall and wall.calls,
        "compute_units": wall and wall.units,
        "pl_streams": wall and wall.streams,
        "layers": wall and wall.layers,
    }
    rows = {name: [asdict(row) for row in own or ()] for name, own in tables.items()}
    return {"wall": wall and _wall(wall), **rows}


def _wall(wall: "WallTime") -> _Json:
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


def _parts(parts: "tuple[Part, ...]") -> list[_Json]:
    return [{"name": part.name, "ms": part.ms} for part in parts]


def _alignment(alignment: "Alignment | None") -> _Json | None:
    if alignment is None:
        return None
    return {
        "aligned": alignment.aligned,
        "error_ms": alignment.error_ms,
        "reason": alignment.reason,
    }
