"""Reports on a host trace of 2 million events, against the time that `csv` takes to read it."""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import AIEPROF, measure, show

EVENTS = 2_000_000
HEAD = """\
HEADER
VTF File Version,1.0
VTF File Type,0
PID,1

STRUCTURE
Group_Start,Native API Host Trace
Dynamic_Row,1,Native XRT API Calls,API Events
Dynamic_Row,2,Reads,Read Transfers
Dynamic_Row,3,Writes,Write Transfers
Group_End,Native API Host Trace

MAPPING
1,xrt::bo::sync
2,WRITE
3,READ
4,xrt::run::start
5,xrt::run::wait
6,xrt::bo::size

EVENTS
"""
# The row and the name of the intervals that open together: a sync is a call and a transfer.
ONE_LAUNCH = ([(1, 6)], [(1, 1), (3, 2)], [(1, 4)], [(1, 5)], [(1, 1), (2, 3)])
CSV_READ = "import csv, sys\nfor row in csv.reader(open(sys.argv[1], newline='')): pass"


def write_trace(path: Path) -> Path:
    generator = random.Random(1)
    written, ms = 0, 0.0
    with path.open("w") as stream:
        stream.write(HEAD)
        while written < EVENTS:
            for together in ONE_LAUNCH:
                start = ms + generator.uniform(0.001, 0.01)
                ms = start + generator.uniform(0.001, 0.1)
                for number, (row, name) in enumerate(together, written + 1):
                    stream.write(f"{number},0,{start:.6f},{row},API_CALL,{name}\n")
                for number, (row, name) in enumerate(together, written + 1):
                    closing = number + len(together)
                    stream.write(f"{closing},{number},{ms:.6f},{row},API_CALL,{name}\n")
                written += 2 * len(together)
        stream.write("\nDEPENDENCIES\n")
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trace = write_trace(Path(scratch) / "native_trace.csv")
        reading = measure([sys.executable, "-c", CSV_READ, trace]).cpu_seconds
        show("2 million host events, csv", reading, "s")
        for format_name in ("text", "html"):
            cost = measure([*AIEPROF, "report", trace, "--format", format_name])
            show(f"report as {format_name}", cost.cpu_seconds / reading, "x csv", at_most=3)
            show(f"report as {format_name}, peak memory", cost.peak_mb, "MB", at_most=500)


if __name__ == "__main__":
    main()
