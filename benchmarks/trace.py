"""Times `report` and `export` on a real capture, repeated to 10 MB (23 MB as text).

    python -m benchmarks.trace
    python -m benchmarks.trace --peer 'python parse.py --input {} --mlir aie.mlir --output out.json'

B is the CPU time of a process that only turns the same text into Python integers.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import captures
from benchmarks.captures import CAPTURE, COPIES, LINES_PER_PACKET, SLOTS, SMALL, repeated
from benchmarks.measure import AIEPROF, Cost, measure, show

UNITS = 400

BASELINE = "import sys; [int(x, 16) for x in open(sys.argv[1])]"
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
    baseline = baseline_seconds()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = repeated(folder / "trace.txt", b"", CAPTURE.read_bytes(), COPIES)
        main_figures(text, baseline)
        other_shapes(folder / "other.txt", baseline)
        if arguments.peer:
            command = [word.replace("{}", str(text)) for word in shlex.split(arguments.peer)]
            cost = measure(command, repeats=1, capped=False)
            show("peer", cost.cpu_seconds / baseline, "B")
            show("  memory", cost.peak_mb, "MB")


def baseline_seconds() -> float:
    """Measures B, and shows it."""
    captures.require_corpus()
    with tempfile.TemporaryDirectory() as name:
        text = repeated(Path(name, "trace.txt"), b"", CAPTURE.read_bytes(), COPIES)
        seconds = measure([sys.executable, "-c", BASELINE, text]).cpu_seconds
    show("B", seconds, "s")
    return seconds


def main_figures(text: Path, baseline: float) -> None:
    show_cost("report", measure([*AIEPROF, "report", text, *SLOTS]), baseline, 1)
    for name, suffix, limit in (("Perfetto", ".pftrace", 5), ("Chrome JSON", ".json", 12)):
        output = text.with_suffix(suffix)
        cost = measure([*AIEPROF, "export", text, *SLOTS, "-o", output, "--force"])
        output.unlink()
        show_cost(f"export, {name}", cost, baseline, limit)
    binary = captures.binary(text.with_suffix(".bin"), COPIES)
    seconds = float(subprocess.check_output([sys.executable, "-c", DECODE, binary]))
    show("decoding alone", binary.stat().st_size / 1e6 / seconds, "MB/s", at_least=40)
    show("  time", seconds / baseline, "B")
    show("a small capture", measure([*AIEPROF, "report", SMALL]).cpu_seconds, "s", at_most=0.5)


def other_shapes(path: Path, baseline: float) -> None:
    lines = CAPTURE.read_bytes().splitlines(keepends=True)
    first, rest = b"".join(lines[:LINES_PER_PACKET]), b"".join(lines[LINES_PER_PACKET:])

    def report_on(file: Path) -> Cost:
        return measure([*AIEPROF, "report", file, *SLOTS])

    show_cost(
        "report, one long launch", report_on(repeated(path, first, rest, COPIES)), baseline, 1
    )
    show_cost(f"report, {UNITS} units", report_on(captures.interleaved(path, UNITS)), baseline, 1.5)
    repeats = repeated(path, first, lines[0] + b"dbffdbff\n" * 7, 1 << 15)
    show("a megabyte of Repeats", report_on(repeats).cpu_seconds, "s", at_most=1)


def show_cost(name: str, cost: Cost, baseline: float, limit: float) -> None:
    show(name, cost.cpu_seconds / baseline, "B", at_most=limit)
    show("  memory", cost.peak_mb, "MB", at_most=150)


if __name__ == "__main__":
    main()
