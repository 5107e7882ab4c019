"""The `trace.json` that mlir-aie's parser writes, for those who kept only that.

Source: Xilinx/mlir-aie, python/utils/trace/parse.py. A process is a trace unit, a thread is a
slot, and `ts` is in cycles.
"""

import json
import re
from collections import defaultdict
from typing import Any

import numpy as np

from aieprof.arch.generations import TRACE_SLOTS, Module, Tile
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile
from aieprof.formats.trace.capture import Capture
from aieprof.formats.trace.packets import UNKNOWN_ID, Unit
from aieprof.notices import Notice
from aieprof.profile.event_runs import Cycles, EventRuns
from aieprof.profile.traces import Slot, Trace

MAX_BYTES = 256 * MEGABYTE

_UNIT_NAME = re.compile(r"(core|mem|shim|intfc|memtile)_trace for tile ?(\d{1,2}), ?(\d{1,3})\b")
_KINDS = {
    "core": (Module.CORE, 0),
    "mem": (Module.MEMORY, 1),
    "shim": (Module.INTERFACE, 2),
    "intfc": (Module.INTERFACE, 2),
    "memtile": (Module.MEMORY_TILE, 3),
}
_LATEST_CYCLE = 1 << 62
_REMEDY = "Run mlir-aie's parser again or, better, give the trace buffer itself."

_Edges = list[tuple[int, bool]]
"""Of one slot: each cycle at which its event begins (True) or ends."""


def claims(file: InputFile) -> bool:
    return '"process_name"' in file.text and bool(_UNIT_NAME.search(file.text))


def read_parser_json(file: InputFile) -> Capture:
    """Its traces, with each slot's event as the parser named it."""
    try:
        content = json.loads(read_text(file.path, MAX_BYTES))
        units, names, edges = _sort_records(
            content["traceEvents"] if isinstance(content, dict) else content
        )
    except json.JSONDecodeError as error:
        cause = f"this JSON is damaged or cut short ({error.msg})"
        raise InputError(file.path, cause, _REMEDY, error.lineno) from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        cause = "a record is not as mlir-aie's parser writes it"
        raise InputError(file.path, cause, _REMEDY) from None
    heard = {pid: unit for pid, unit in units.items() if edges[pid]}
    if not heard:
        raise InputError(file.path, "it names trace units, but holds no event", _REMEDY)
    traces = tuple(
        _trace(unit, names[pid], edges[pid], alone=len(heard) == 1) for pid, unit in heard.items()
    )
    return Capture(traces, (), (_losses(file, len(traces)),), tuple(heard.values()))


def _sort_records(
    records: list[dict[str, Any]],
) -> tuple[dict[int, Unit], dict[int, dict[int, str]], dict[int, dict[int, _Edges]]]:
    """By process: its unit, its slots' names, and its slots' edges."""
    units = {}
    names: dict[int, dict[int, str]] = defaultdict(dict)
    edges: dict[int, dict[int, _Edges]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record["ph"] in ("B", "E"):
            slot, cycle = int(record["tid"]), int(record["ts"])
            if not (0 <= slot < TRACE_SLOTS and 0 <= cycle < _LATEST_CYCLE):
                raise ValueError(record)
            edges[record["pid"]][slot].append((cycle, record["ph"] == "B"))
        elif record["name"] == "thread_name":
            names[record["pid"]][int(record["tid"])] = str(record["args"]["name"])
        elif record["name"] == "process_name" and (
            name := _UNIT_NAME.match(record["args"]["name"])
        ):
            tile = Tile(column=int(name[3]), row=int(name[2]))
            units[record["pid"]] = Unit(tile, *_KINDS[name[1]], UNKNOWN_ID)
    return units, names, edges


def _trace(unit: Unit, names: dict[int, str], edges: dict[int, _Edges], *, alone: bool) -> Trace:
    end = max(cycle + begins for own in edges.values() for cycle, begins in own)
    start = min(1, *(cycle for own in edges.values() for cycle, _ in own))
    runs = EventRuns.from_spans([_spans(edges.get(slot, []), end) for slot in range(TRACE_SLOTS)])
    slots = tuple(_slot(number, names.get(number, "")) for number in range(TRACE_SLOTS))
    return Trace(unit.tile, unit.module, slots, runs, start, end, aligned=alone, stopped=False)


def _slot(number: int, name: str) -> Slot:
    event = name if re.fullmatch(r"[A-Z][A-Z\d_]*", name) else None
    return Slot(number, event, unmasked=event == "GROUP_CORE_STALL")


def _spans(edges: _Edges, end: int) -> tuple[Cycles, Cycles]:
    """Starts and ends. A span that the parser left open ends with the trace."""
    cycles: list[int] = []
    for cycle, begins in sorted(edges, key=lambda edge: edge[0]):
        if begins == (len(cycles) % 2 == 0):
            cycles.append(cycle)
    if len(cycles) % 2:
        cycles.append(end)
    return np.array(cycles[::2], np.int64), np.array(cycles[1::2], np.int64)


def _losses(file: InputFile, units: int) -> Notice:
    alignment = "how the tiles line up in time, " if units > 1 else ""
    return Notice.warning(
        "parsed-json",
        f"{file.path.name} is the output of mlir-aie's parser, which has lost {alignment}the "
        "length of the last stall, where events were dropped, and where a launch ends. Before "
        "September 2026 it also cut 262,144 cycles out of each silence that long. Give the trace "
        "buffer if you still have it.",
    )
