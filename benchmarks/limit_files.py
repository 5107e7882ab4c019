"""For `benchmarks.limits`: what the tools write of a run, in files of any size."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from aieprof.formats import console, json_tree, xrt_run
from aieprof.formats.counters import one_pass
from aieprof.formats.host import time_stamps, vtf
from aieprof.formats.mlir import reader as mlir_reader
from aieprof.formats.mlir import transactions
from aieprof.formats.simulator import plio, profiles, vcd
from aieprof.formats.status import xrt_json
from aieprof.formats.trace import parser_json, words
from aieprof.report import saved
from benchmarks import captures, counters, host, mlir, simulator
from benchmarks.measure import AIEPROF, CORPUS, measure

_TRACE = captures.SMALL / "trace.txt"
BYTES = "bytes"

Arguments = list[str | Path]


class Limit(NamedTuple):
    size: int
    make: Callable[[Path, int], Arguments]
    """Writes input of about this size into the folder, and returns a command for it."""
    unit: str = BYTES
    """A command for a size in bytes ends with its file."""


def filled(path: Path, size: int, head: str, body: Iterator[str], tail: str = "") -> Path:
    """As many parts of the body as fit."""
    room = size - len(head.encode()) - len(tail.encode())
    with path.open("w") as stream:
        stream.write(head)
        for part in body:
            if (room := room - len(part)) < 0:
                break
            stream.write(part)
        stream.write(tail)
    return path


def binary_trace(folder: Path, size: int) -> Arguments:
    path = captures.binary(folder / "trace.bin", size // captures.CAPTURE_BYTES, one_launch=True)
    return ["report", *captures.SLOTS, path]


def densest_trace(folder: Path, size: int) -> Arguments:
    """A frame in nearly every byte, and just enough Repeats that every run needs a count."""
    start = bytes.fromhex("00220001 f0000000 00001000" + " fefefefe" * 5)
    packet = bytes.fromhex("00220001" + " 041424e1" * 3 + " 34445464" * 4)
    head, body = (b"".join(p[i : i + 4][::-1] for i in range(0, 32, 4)) for p in (start, packet))
    return ["report", captures.repeated(folder / "trace.bin", head, body * 1024, (size >> 15) - 1)]


def parsed_trace(folder: Path, size: int) -> Arguments:
    name = {"name": "process_name", "ph": "M", "pid": 0, "args": {"name": "core_trace for tile2,1"}}
    event = ',{"name":"LOCK_STALL","ts":%d,"ph":"%s","pid":0,"tid":0,"args":{}}'
    events = (event % (5 * n, "BE"[n % 2]) for n in count())
    return ["report", filled(folder / "trace.json", size, f"[{json.dumps(name)}", events, "]")]


def host_trace(folder: Path, size: int) -> Arguments:
    pair = "{0},0,{2:.6f},1,API_CALL,6\n{1},{0},{3:.6f},1,API_CALL,6\n"
    events = (pair.format(n, n + 1, n / 100, (n + 1) / 100) for n in count(1, 2))
    path = filled(folder / "native_trace.csv", size, host.HEAD, events, "\nDEPENDENCIES\n")
    return ["report", path]


def summary(folder: Path, size: int) -> Arguments:
    text = (CORPUS / "xrt-run" / "vck190-2022.1-fft2d" / "summary.csv").read_text()
    at = text.index("ENTRY:")
    rows = (f"ENTRY:call{n},5,222.434,0.05215,44.4868,111.367,\n" for n in count())
    return ["report", filled(folder / "summary.csv", size, text[:at], rows, text[at:])]


def layer_timers(folder: Path, size: int) -> Arguments:
    head = '{"header": {"clock_freq_MHz": 1000}, "record_timer_ts": [{"id": 9, "cycle": 1}'
    records = (f',\n{{"id": {n % 500}, "cycle": {10**9 + 900 * n}}}' for n in count())
    return ["report", filled(folder / "record_timer_ts.json", size, head, records, "]}")]


def time_stamp_rows(folder: Path, size: int) -> Arguments:
    head = "timestamp1,timestamp2,column,row,timer,\n"
    rows = (f"{10**9 + n},{10**9 + n + 900},0,1,{n},\n" for n in count(0, 50_000))
    return ["report", _TRACE, filled(folder / "aie_event_timestamps.csv", size, head, rows)]


def counter_rows(folder: Path, size: int) -> Arguments:
    places = [f"{column},{row},28,28,0," for column in range(50) for row in range(8)]
    polls = ((f"{n},", f"{n * 10**6 % 2**32},{n * 10**6},0,\n") for n in count(1))
    rows = (stamp + (rest + stamp).join(places) + rest for stamp, rest in polls)
    return ["report", filled(folder / "aie_profile_edge.csv", size, counters.HEADER, rows)]


def function_profile(folder: Path, size: int) -> Arguments:
    head = "Function profiling report information for array.tile_1_1.cm.proc.iss\n"
    figures = "".join(f"{figure:>12}" for figure in ("1", "9", "0.01%", "9", "9", "9"))
    rows = (f"{figures}{figures[12:]}         288        1287 f{n} f{n}\n" for n in count())
    path = folder / "profile_funct_1_0.txt"
    return ["report", filled(path, size, f"{head}{'----- ' * 14}\n", rows, "\n")]


def simulator_log(folder: Path, size: int) -> Arguments:
    text = (CORPUS / "simlog" / "gemm-a-2024.1" / "AIESimulator.log").read_text()
    at = text.index("profile data")
    lines = (f"the kernel printed the value {n}\n" * 100 for n in count())
    return ["report", filled(folder / "AIESimulator.log", size, text[:at], lines, text[at:])]


def port_data(folder: Path, size: int) -> Arguments:
    beats = (f"T {1000 + 4 * n} ns\n{n % 1000} \n" for n in count())
    return ["report", "--element-type", "int32", filled(folder / "output.txt", size, "", beats)]


def waveforms(folder: Path, size: int) -> Arguments:
    return ["report", folder, simulator.write_vcd(folder, size - 10_000)]


def status_dump(folder: Path, size: int) -> Arguments:
    dumps = (CORPUS / "status" / "constructed-stream-deadlock-2022.2").glob("aieshim_status*")
    path = next(dumps)
    document = json.loads(path.read_text())
    tile = json.dumps(document["tiles"]["tile2"])
    tiles = (f', "tile{n}": {tile}' for n in count(1000))
    return ["report", filled(folder / path.name, size, json.dumps(document)[:-2], tiles, "}}")]


def design_json(folder: Path, size: int) -> Arguments:
    path = next((CORPUS / "work" / "aca-1core").rglob("aie_control_config.json"))
    text = json.dumps(json.loads(path.read_text()))
    copies = (f', "copy{n}": {text}' for n in count())
    return ["report", filled(folder / path.name, size, text[:-1], copies, "}")]


def mlir_design(folder: Path, size: int) -> Arguments:
    path = folder / "aie.mlir"
    path.write_text(mlir.design(size // 200))
    return ["report", _TRACE, "--design", path]


def instructions(folder: Path, size: int) -> Arguments:
    writes = (size - 16) // 12
    head = (0x0604_0001, 0x108, writes, 16 + 12 * writes)
    head, write = (b"".join(w.to_bytes(4, "little") for w in p) for p in (head, (0, 0x1D000, 999)))
    return [
        "report",
        _TRACE,
        "--design",
        captures.repeated(folder / "insts.bin", head, write, writes),
    ]


def saved_report(folder: Path, size: int) -> Arguments:
    small = folder / "small.json"
    measure([*AIEPROF, "report", captures.SMALL, "-o", small, "--force"], repeats=1)
    document = json.loads(small.read_text())
    event = json.dumps(document.pop("events")[0])
    head = f'{json.dumps(document)[:-1]}, "events": [{event}'
    return [
        "diff",
        small,
        filled(folder / "saved.json", size, head, (f",{event}" for _ in count()), "]}"),
    ]


RUN_FILES = {
    "trace": Limit(words.FILE_LIMIT_BYTES, binary_trace),
    "densest-trace": Limit(words.FILE_LIMIT_BYTES, densest_trace),
    "parsed-trace": Limit(parser_json.MAX_BYTES, parsed_trace),
    "host-trace": Limit(vtf.LIMIT_BYTES, host_trace),
    "summary": Limit(xrt_run.SUMMARY_LIMIT_BYTES, summary),
    "layer-timers": Limit(json_tree.LIMIT_BYTES, layer_timers),
    "time-stamps": Limit(time_stamps.LIMIT_BYTES, time_stamp_rows),
    "counters": Limit(one_pass.MAX_BYTES, counter_rows),
    "profile": Limit(profiles.LIMIT_BYTES, function_profile),
    "log": Limit(console.LIMIT_BYTES, simulator_log),
    "port-file": Limit(plio.LIMIT_BYTES, port_data),
    "vcd": Limit(vcd.LIMIT_BYTES, waveforms),
    "status": Limit(xrt_json.LIMIT_BYTES, status_dump),
    "design-json": Limit(json_tree.LIMIT_BYTES, design_json),
    "mlir": Limit(mlir_reader.MAX_BYTES, mlir_design),
    "insts": Limit(transactions.MAX_BYTES, instructions),
    "saved-report": Limit(saved.MAX_BYTES, saved_report),
}
