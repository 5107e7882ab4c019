"""Times `report` and `export` on a real capture, repeated to 10 MB (23 MB as text).

python -m benchmarks.trace
python -m benchmarks.trace --peer 'python parse.py --input {} --mlir aie.mlir --output out.json'
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import captures
from benchmarks.baseline import Baseline, RelativeCost, baseline
from benchmarks.captures import CAPTURE, COPIES, LINES_PER_PACKET, SLOTS, SMALL, repeated
from benchmarks.measure import AIEPROF, measure, show

UNITS = 400
_REPEATS = 9

DECODE = """
import sys, time, pathlib
from aieprof.formats.trace.capture import read_capture
def seconds():
    began = time.process_time()
    read_capture([pathlib.Path(sys.argv[1])])
    return time.process_time() - began
print(min(seconds() for _ in range(5)))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="a command to time beside ours; {} is the text file")
    arguments = parser.parse_args()
    with baseline() as b, tempfile.TemporaryDirectory() as name:
        show("B", b.seconds(), "s")
        main_figures(Path(name), b)
        other_shapes(Path(name, "other.txt"), b)
        if arguments.peer:
            command = [word.replace("{}", str(b.text)) for word in shlex.split(arguments.peer)]
            cost = measure(command, repeats=1, capped=False)
            show("peer", cost.cpu_seconds / b.seconds(), "B")
            show("  memory", cost.peak_mb, "MB")


def main_figures(folder: Path, b: Baseline) -> None:
    show_cost("report", b.cost_of([*AIEPROF, "report", b.text, *SLOTS], _REPEATS), 1)
    for name, suffix, limit in (("Perfetto", ".pftrace", 5), ("Chrome JSON", ".json", 12)):
        output = folder / f"timeline{suffix}"
        cost = b.cost_of([*AIEPROF, "export", b.text, *SLOTS, "-o", output, "--force"])
        output.unlink()
        show_cost(f"export, {name}", cost, limit)
    binary = captures.binary(folder / "trace.bin", COPIES)
    seconds = float(subprocess.check_output([sys.executable, "-c", DECODE, binary]))
    show("decoding alone", binary.stat().st_size / 1e6 / seconds, "MB/s", at_least=40)
    show("a small capture", measure([*AIEPROF, "report", SMALL]).cpu_seconds, "s", at_most=0.5)


def other_shapes(path: Path, b: Baseline) -> None:
    lines = CAPTURE.read_bytes().splitlines(keepends=True)
    first, rest = b"".join(lines[:LINES_PER_PACKET]), b"".join(lines[LINES_PER_PACKET:])
    report = [*AIEPROF, "report", path, *SLOTS]
    repeated(path, first, rest, COPIES)
    show_cost("report, one long launch", b.cost_of(report, _REPEATS), 1)
    captures.interleaved(path, UNITS)
    show_cost(f"report, {UNITS} units", b.cost_of(report, _REPEATS), 1.5)
    repeated(path, first, lines[0] + b"dbffdbff\n" * 7, 1 << 15)
    show("a megabyte of Repeats", measure(report).cpu_seconds, "s", at_most=1)


def show_cost(name: str, cost: RelativeCost, limit: float) -> None:
    show(name, cost.in_b, "B", at_most=limit)
    show("  memory", cost.peak_mb, "MB", at_most=150)


if __name__ == "__main__":
    main()
