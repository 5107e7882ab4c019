"""Pairs a trace's opening and closing lines, and sorts them into calls, moves and monitors."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aieprof.formats.host.vtf import TYPES, Vtf, VtfRow
from aieprof.notices import Notice, counted, listed
from aieprof.profile.host import BufferMoves, Intervals, NamedIntervals, PlMonitor

_CALLS = ("API_CALL", "OPENCL_API_CALL")
_UNIT_GROUP = re.compile(r"Compute Unit (.*?)(?: - No Trace)?", re.IGNORECASE)
_MONITOR_ROWS = {
    "executions": ("unit", "running"),
    "external memory stall": ("unit", "stalled"),
    "intra-kernel dataflow stall": ("unit", "stalled"),
    "inter-kernel pipe stall": ("unit", "stalled"),
    "stream activity": ("stream", "active"),
    "stream port": ("stream", "active"),
    "link stall": ("stream", "stalled"),
    "link starve": ("stream", "starved"),
    "read channel": ("memory", "read"),
    "write channel": ("memory", "write"),
}


class PairedTrace:
    """The intervals of one trace, whose parts may lie in several files."""

    def __init__(self, parts: Sequence[Vtf]) -> None:
        self._file = parts[0].path.name
        self._groups = [group for part in parts for group in part.groups]
        self._rows = {key: row for part in parts for key, row in part.rows.items()}
        self._strings = {key: text for part in parts for key, text in part.strings.items()}
        events = parts[0].events if len(parts) == 1 else np.concatenate([p.events for p in parts])
        times = events["time"]
        self.extent = (int(times.min()), int(times.max())) if len(events) else None

        is_marker = _is_of(events["type"], ["USER_MARKER"])
        self._markers = events[is_marker]
        opening, closing = _pairs(events)
        order = np.lexsort((-times[closing], times[opening]))
        opening, closing = opening[order], closing[order]
        self._all = Intervals(times[opening], times[closing])
        self._type, self._row, self._extra = (events[k][opening] for k in ("type", "row", "extra"))

        paired = is_marker
        paired[opening] = paired[closing] = True
        self._strays = events[~paired]

    def calls(self) -> NamedIntervals:
        is_call = _is_of(self._type, _CALLS)
        return self._named(is_call & ~self._on_row("reads") & ~self._on_row("writes"))

    def enqueues(self) -> NamedIntervals:
        return self._named(_is_of(self._type, ["KERNEL_ENQUEUE", "LOP_KERNEL_ENQUEUE"]))

    def ranges(self) -> NamedIntervals:
        return self._named(_is_of(self._type, ["USER_RANGE"]))

    def markers(self) -> NamedIntervals:
        markers = np.sort(self._markers, order="time")
        return NamedIntervals(markers["time"], markers["time"], *self._names(markers["extra"]))

    def moves(self) -> Iterator[BufferMoves]:
        """With both traces on, each holds both layers' transfers. These are its own layer's."""
        is_opencl = _is_of(self._type, ["OPENCL_API_CALL"]).any()
        for direction in ("write", "read", "copy"):
            word = f"{direction.upper()}_BUFFER"
            hal, opencl = _is_of(self._type, [word]), _is_of(self._type, [f"{word}_CL"])
            own, other = (opencl, hal) if is_opencl else (hal, opencl)
            sized = (own if own.any() else other) | _is_of(self._type, [f"{word}_P2P"])
            # The native trace writes a transfer as a call, on a row of its own.
            without_size = _is_of(self._type, [f"LOP_{word}"]) | self._on_row(f"{direction}s")
            if (kept := sized | without_size).any():
                has_sizes = direction != "copy" and not without_size.any()
                sizes = self._extra[kept] if has_sizes else None
                yield BufferMoves(direction, self._all.where(kept), sizes)

    def monitors(self) -> Iterator[PlMonitor]:
        """Every compute unit, monitored or not, and every monitor that is declared."""
        by_row = np.argsort(self._row, kind="stable")
        sorted_rows = self._row[by_row]
        found: dict[tuple[str, str], dict[str, list[NDArray[np.intp]]]] = defaultdict(dict)
        for match in filter(None, map(_UNIT_GROUP.fullmatch, self._groups)):
            found["unit", match[1]] = {}
        for row_id, row in _in_todays_layout(self._rows):
            kind, role = _MONITOR_ROWS.get(row.name.lower(), ("", ""))
            if kind and row.groups:
                rows = found[kind, _monitor_name(kind, row.groups)]
                first, last = np.searchsorted(sorted_rows, [row_id, row_id + 1])
                if last > first:
                    rows.setdefault(role, []).append(by_row[first:last])
        for (kind, name), rows in found.items():
            indices = {role: np.sort(np.concatenate(parts)) for role, parts in rows.items()}
            start, end = self._all.start, self._all.end
            yield PlMonitor(
                kind, name, {r: Intervals(start[i], end[i]) for r, i in indices.items()}
            )

    def notices(self) -> Iterator[Notice]:
        strays = self._strays
        if not len(strays):
            return
        open_calls = strays[(strays["opener"] == 0) & _is_of(strays["type"], _CALLS)]
        message = f"{self._file} has {counted(len(strays), 'event')} without a partner."
        if len(open_calls):
            message += (
                f" No return was recorded for {listed(self._names(open_calls['extra'])[1])}, "
                "whose time therefore counts as outside traced calls."
            )
        else:
            message += " The figures leave them out."
        yield Notice.warning("host-events-unpaired", message)

    def _on_row(self, name: str) -> NDArray[np.bool_]:
        return np.isin(
            self._row, [key for key, row in self._rows.items() if row.name.lower() == name]
        )

    def _named(self, kept: NDArray[np.bool_]) -> NamedIntervals:
        intervals = self._all.where(kept)
        return NamedIntervals(intervals.start, intervals.end, *self._names(self._extra[kept]))

    def _names(self, ids: NDArray[np.int64]) -> tuple[NDArray[np.int64], tuple[str, ...]]:
        distinct = np.unique(ids)
        names = (
            self._strings.get(key, f"unnamed {key or ''}".strip()) for key in distinct.tolist()
        )
        return np.searchsorted(distinct, ids), tuple(names)


def _is_of(types: NDArray[np.int8], names: Sequence[str]) -> NDArray[np.bool_]:
    # The last entry is for the type -1.
    return np.asarray(np.array([*(name in names for name in TYPES), False])[types])


def _pairs(events: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The index of each interval's opening line, and of its closing line.

    They pair by id and row, since XRT 2022.2 gives a sync's call and its transfer one id.
    """
    closes = events["opener"] != 0
    key, row = np.where(closes, events["opener"], events["id"]), events["row"]
    order = np.lexsort((closes, key, row))
    key, row, closes = key[order], row[order], closes[order]
    first = np.flatnonzero(
        (key[1:] == key[:-1]) & (row[1:] == row[:-1]) & closes[1:] & ~closes[:-1]
    )
    opening, closing = order[first], order[first + 1]
    forwards = events["time"][closing] >= events["time"][opening]
    return opening[forwards], closing[forwards]


def _in_todays_layout(rows: Mapping[int, VtfRow]) -> Iterator[tuple[int, VtfRow]]:
    """XRT 2020.2 gave a stream's name to its first row, and not to its group."""
    stream = ""
    for row_id, row in rows.items():
        if row.groups[-1:] != ("Stream Transfers",):
            yield row_id, row
        elif row.name.startswith("Link "):
            yield row_id, VtfRow(row.name, (stream,))
        else:
            stream = row.name
            yield row_id, VtfRow("Stream Activity", (stream,))


def _monitor_name(kind: str, groups: tuple[str, ...]) -> str:
    units = [match[1] for match in map(_UNIT_GROUP.fullmatch, groups) if match]
    if kind == "unit" and units:
        return units[0]
    if kind == "memory":
        # The port is followed by all its kernel arguments, in brackets.
        return "/".join([*units, groups[-1].partition("(")[0]])
    return groups[-1].removesuffix(" AXI Stream Monitor")
