"""Splits the rows of a file into one series per counter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aieprof.errors import InputError
from aieprof.formats.counters.rows import Rows
from aieprof.profile.event_runs import Cycles

MAX_COUNTERS = 5_000
"""The largest array has 2,500."""
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
"""An odd multiplier, which spreads a payload over all 64 bits of a key."""
_STEP_BACK_MS = 1.0


@dataclass(frozen=True, eq=False)
class RawCounter:
    """One counter's rows, as written."""

    column: int
    row: int
    start: int
    end: int
    payload: int
    host_ms: NDArray[np.float64]
    values: Cycles
    timer: Cycles | None


def split_series(path: Path, rows: Rows) -> tuple[list[RawCounter], int]:
    """The series in the order of their first rows, and how many rows belong to none."""
    _check_order(path, rows["timestamp"][np.isfinite(rows["timestamp"])])
    keys = _keys(rows)
    distinct = np.unique(keys, return_counts=True)[0]  # With counts, numpy sorts: far quicker.
    if len(distinct) > MAX_COUNTERS:
        cause = f"its rows describe {len(distinct):,} counters, more than any array has"
        raise InputError(path, cause, "Check that the columns are as XRT or XSDB wrote them.")
    codes = np.searchsorted(distinct, keys).astype(np.uint16)
    del keys
    counts = np.bincount(codes)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])
    # XRT reads every counter in every poll, so a lone row is a garbled one.
    fewest = 2 if np.median(counts) > 2 or counts.max() > 8 else 1
    whole = sorted((group for group in groups if len(group) >= fewest), key=lambda g: g[0])
    return [_series(rows, group) for group in whole], len(groups) - len(whole)


def _check_order(path: Path, host_ms: NDArray[np.float64]) -> None:
    back = np.flatnonzero(host_ms[1:] < host_ms[:-1] - _STEP_BACK_MS)
    # One odd timestamp is damage. Time that stays back means that the rows were moved.
    before, after = (back - 1).clip(0), (back + 2).clip(max=len(host_ms) - 1)
    moved = back[(host_ms[back + 1] < host_ms[before]) & (host_ms[after] < host_ms[back])]
    if len(moved):
        raise InputError(
            path,
            f"the timestamps go back after sample row {moved[0] + 1:,}, so the rows were sorted "
            "or several runs were joined",
            "Use each file as XRT or XSDB wrote it.",
        )


def _keys(rows: Rows) -> NDArray[np.uint64]:
    names = rows.dtype.names or ()
    keys = np.zeros(len(rows), np.uint64)
    for name in ("column", "row", "start", "end"):
        if name in names:
            keys <<= np.uint64(16)
            keys |= rows[name]
    if "payload" in names:
        keys += rows["payload"] * _SPREAD
    return keys


def _series(all_rows: Rows, positions: NDArray[np.intp]) -> RawCounter:
    rows = all_rows.take(positions)
    names = rows.dtype.names or ()
    if "timer" in names:
        # Some sets put two counters on one event. Their rows are neighbours, and one is enough.
        twin = (np.diff(positions) == 1) & (rows["timer"][1:] == rows["timer"][:-1])
        if twin.any():
            rows = rows[np.append(~twin, True)]
    first = rows[0]
    return RawCounter(
        column=int(first["column"]),
        row=int(first["row"]),
        start=int(first["start"]),
        end=int(first["end" if "end" in names else "start"]),
        payload=int(first["payload"]) if "payload" in names else 0,
        host_ms=rows["timestamp"].copy(),
        values=rows["value"].astype(np.int64),
        timer=rows["timer"].astype(np.int64) if "timer" in names and rows["timer"].any() else None,
    )
