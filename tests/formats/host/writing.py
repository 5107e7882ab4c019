"""Writes small host files as XRT's writers lay them out. Times are in ms."""

import struct

NATIVE = """\
Group_Start,Native API Host Trace
Dynamic_Row,1,Native XRT API Calls,API Events
Group_Start,Host to Device Data Transfers
Dynamic_Row,2,Reads,Read Transfers
Dynamic_Row,3,Writes,Write Transfers
Group_End,Host to Device Data Transfers
Group_End,Native API Host Trace"""
HAL = """\
Group_Start,HAL Host Trace
Dynamic_Row,1,HAL API Calls,API_CALL
Dynamic_Row,2,Read,READ_BUFFER
Dynamic_Row,3,Write,WRITE_BUFFER
Group_End,HAL Host Trace"""
USER = """\
Group_Start,User and Internal Events
Dynamic_Row,1,General,User Events from APIs and Internally Generated Events
Group_End,User and Internal Events"""
DEVICE = """\
Group_Start,edge
Group_Start,a.xclbin
Group_Start,Compute Unit mover_1,Activity in accelerator mover:mover_1
Dynamic_Row_Summary,1,Executions,Execution in accelerator mover_1
Optional_Function_Internal,User Functions,Function activity,1,edge-0,a,mover,mover_1
Group_Summary_Start,Stall,Stalls in accelerator mover_1
Static_Row,3,External Memory Stall, Stalls from accessing external memory
Static_Row,4,Intra-Kernel Dataflow Stall,Stalls from dataflow streams inside compute unit
Group_End,Stall
Group_Start,ai_engine_0/M00_AXIS-mover_1/in,AXI Stream transaction
Static_Row,6,Stream Activity,AXI Stream transactions
Static_Row,7,Link Stall
Static_Row,8,Link Starve
Group_End,ai_engine_0/M00_AXIS-mover_1/in
Group_End,mover_1
Group_Start,Compute Unit dark_1 - No Trace,Activity in accelerator dark:dark_1
Group_End,dark_1
Group_End,a.xclbin
Group_End,edge"""

ONE_LAUNCH = [
    ("xrt::device::load_xclbin", 10, 60),
    ("xrt::bo::sync", 70, 72),
    ("xrt::run::start", 80, 81),
    ("xrt::run::wait", 82, 90),
    ("xrt::bo::sync", 107, 110),
]


def vtf(structure, strings, events, *, device=False, pid=7, when="2026-01-01 10:00:00"):
    mapping = "\n".join(f"{number},{text}" for number, text in enumerate(strings, 1))
    lines = "".join(f"{line}\n" for line in events)
    return (
        f"HEADER\nVTF File Version,1.1\nVTF File Type,{int(device)}\nPID,{pid}\n"
        f"Generated on,{when}\nResolution,ms\n\nSTRUCTURE\n{structure}\n\nMAPPING\n{mapping}\n\n"
        f"EVENTS\n{lines}\nDEPENDENCIES\n\n"
    )


def event_lines(intervals):
    """From (row, type, extra, start, end). The lines come in order of time."""
    lines = []
    for number, (row, kind, extra, start, end) in enumerate(intervals):
        opener = 2 * number + 1
        lines.append((start, f"{opener},0,{start:.6f},{row},{kind}{extra}"))
        lines.append((end, f"{opener + 1},{opener},{end:.6f},{row},{kind}"))
    return [line for _, line in sorted(lines, key=lambda each: each[0])]


def host_trace(calls, structure=NATIVE, more=(), **header):
    """From (name, start, end), and further intervals as `event_lines` takes them."""
    names = list(dict.fromkeys(name for name, _, _ in calls))
    intervals = [(1, "API_CALL", f",{names.index(name) + 1}", *span) for name, *span in calls]
    return vtf(structure, names, event_lines([*intervals, *more]), **header)


def device_trace(*intervals, **header):
    """From (row, start, end)."""
    lines = event_lines([(row, "KERNEL", "", start, end) for row, start, end in intervals])
    return vtf(DEVICE, [], lines, device=True, **header)


def summary(*tables, when="2026-01-01 10:00:01", full="false"):
    return (
        f"Profile Summary\nGenerated on: {when}\nFlow mode: System Run\n\n"
        + "".join(f"{table}\n\n" for table in tables)
        + "Guidance Parameters\nParameter,Element,Value,\n"
        f"TRACE_BUFFER_FULL,edge-0,{full}\nAPPLICATION_RUN_TIME_MS,all,120.5,\n"
    )


def time_stamps(samples):
    """The binary form, from (host ns before, host ns after, timer)."""
    data = struct.pack("<32s32sIII4xdI4x", b"AMD AIE DATA 01", b"edge", 1, 1, 1, 1250, 2048)
    for first in range(0, len(samples), 56):
        records = [struct.pack("<IQQQII", 777, *each, 4, 0) for each in samples[first : first + 56]]
        packet = struct.pack("<III20x", 0xC1FC1FC1, 1, 36 * len(records)) + b"".join(records)
        data += packet.ljust(2048, b"\0")
    return data


def save(folder, **files):
    """Each text under its name with `.csv`."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.csv").write_bytes(text.encode())
    return folder


def parts(document):
    return {part["name"]: part["ms"] for part in document["wall"]["parts"]}


def totals(rows):
    return {row["name"]: (row["calls"], round(row["total_ms"], 6)) for row in rows}
