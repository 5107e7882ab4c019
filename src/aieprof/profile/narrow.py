"""Narrows a profile to some tiles or to a range of cycles."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aieprof.arch.generations import Tile
from aieprof.errors import AieprofError
from aieprof.notices import Notice, listed
from aieprof.profile.counters import Counter
from aieprof.profile.cut_calls import cut_by_range, lies_in_region
from aieprof.profile.profile import Clock, Profile
from aieprof.profile.traces import Calls, Trace

if TYPE_CHECKING:
    from aieprof.profile.simulation import PortTransfers

_END_OF_TIME = 1 << 62
_TILES_LISTED = 12


def narrow(
    profile: Profile,
    start: int | None = None,
    end: int | None = None,
    tiles: Collection[Tile] = (),
) -> Profile:
    """What lies on these tiles (all, if none are given) in the cycles from `start` to before `end`.

    Cycles count from the start of each launch, or from a counter's first sample.
    """
    if tiles:
        profile = _on_tiles(profile, tiles)
    if start is None and end is None:
        return profile
    first, stop = min(start or 0, _END_OF_TIME), _END_OF_TIME if end is None else end
    if stop <= first:
        raise AieprofError(f"--to ({stop:,}) must be later than --from ({first:,}).")
    return _in_range(profile, first, min(stop, _END_OF_TIME))


def _on_tiles(profile: Profile, tiles: Collection[Tile]) -> Profile:
    placed = (*profile.traces, *profile.pc_traces, *profile.counters, *profile.cores)
    measured = sorted({item.tile for item in placed})  # type: ignore[attr-defined]
    if missing := [tile for tile in tiles if tile not in measured]:
        known = listed(measured, _TILES_LISTED) or "none"
        raise AieprofError(
            f"Nothing was measured on tile {missing[0]}. Rows count from the interface row, "
            f"and columns are as the hardware recorded them. Tiles with data: {known}."
        )
    return replace(
        profile,
        traces=tuple(item for item in profile.traces if item.tile in tiles),
        pc_traces=tuple(item for item in profile.pc_traces if item.tile in tiles),
        calls=tuple(item for item in profile.calls if item.tile in tiles),
        counters=tuple(item for item in profile.counters if item.tile in tiles),
        cores=tuple(item for item in profile.cores if item.tile in tiles),
        transfers=(),
        only_tiles=tuple(tiles),
    )


def _in_range(profile: Profile, start: int, end: int) -> Profile:
    span = f"from cycle {start:,} " + ("on" if end == _END_OF_TIME else f"to before {end:,}")
    message = f"The figures cover only the time {span}, and only calls that lie wholly in it."
    if profile.pc_traces or profile.cores or (profile.transfers and not profile.clock):
        message += " Data with no cycle times, such as function profiles, is left out."
    if profile.counters:
        message += " Counters cover the samples within it."
    clock = profile.clock
    narrowed = replace(
        profile,
        traces=tuple(
            _trace(trace, start, end)
            for trace in profile.traces
            if trace.start < end and start < trace.end
        ),
        calls=tuple(_calls(calls, start, end) for calls in profile.calls),
        counters=tuple(filter(None, (_counter(each, start, end) for each in profile.counters))),
        transfers=tuple(_transfers(each, clock, start, end) for each in profile.transfers if clock),
        pc_traces=(),
        cores=(),
        notices=(*profile.notices, Notice.info("narrowed", message)),
    )
    if not (
        narrowed.traces or narrowed.counters or any(len(t.time_ps) for t in narrowed.transfers)
    ):
        last = max((trace.end for trace in profile.traces), default=None)
        hint = "Widen --from and --to." if last is None else f"The trace ends at cycle {last:,}."
        raise AieprofError(f"Nothing with cycle times was measured {span}. {hint}")
    return narrowed


def _trace(trace: Trace, start: int, end: int) -> Trace:
    start, end = max(start, trace.start), min(end, trace.end)
    gaps = tuple((max(a, start), min(b, end)) for a, b in trace.gaps if a < end and start < b)
    return replace(
        trace,
        runs=trace.runs.window(start, end),
        start=start,
        end=end,
        gaps=gaps,
        starts_in_region=lies_in_region(trace, start),
    )


def _calls(calls: Calls, start: int, end: int) -> Calls:
    kept = (calls.start >= start) & (calls.end < end)
    # The extra last entry keeps a parent of -1 at -1.
    new_index = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return replace(
        calls,
        function=calls.function[kept],
        start=calls.start[kept],
        end=calls.end[kept],
        parent=new_index[calls.parent[kept]],
        cut=cut_by_range(calls, start, end),
    )


def _counter(counter: Counter, start: int, end: int) -> Counter | None:
    if counter.timer is None:
        return None
    elapsed = counter.timer - counter.timer[0]
    kept = (elapsed >= start) & (elapsed <= end)
    if np.count_nonzero(kept) < 2:
        return None
    values = counter.values[kept]
    if counter.event not in ("START_TO_BYTES_TRANSFERRED", "INTERFACE_TILE_LATENCY"):
        values = values - values[0]
    return replace(counter, values=values, timer=counter.timer[kept])


def _transfers(port: "PortTransfers", clock: Clock, start: int, end: int) -> "PortTransfers":
    cycles = port.time_ps * (clock.mhz / 1e6)
    kept = (cycles >= start) & (cycles < end)
    return replace(
        port,
        time_ps=port.time_ps[kept],
        elements=port.elements[kept],
        last=port.last[kept],
        stated_mb_per_s=None,
    )
