"""Times `report` on a small capture whose design has thousands of object FIFOs."""

import tempfile
from pathlib import Path

from benchmarks.captures import SMALL
from benchmarks.measure import AIEPROF, measure, show
from benchmarks.trace import baseline_seconds
from tests.formats.mlir.samples import TRACE_OPS, device

FIFOS = 5000


def design(count: int) -> str:
    """One core that takes an object of each FIFO from its neighbour for every call."""
    kind = "!aie.objectfifo<memref<64xi32>>"
    lines = [
        "%north = aie.tile(0, 3)",
        *(f"aie.objectfifo @f{n}(%north, {{%t}}, 2 : i32) : {kind}" for n in range(count)),
        "aie.core(%t) {",
        *(f"%b{n} = aie.objectfifo.acquire @f{n}(Consume, 1)" for n in range(count)),
        "func.call @work() : () -> ()",
        *(f"aie.objectfifo.release @f{n}(Consume, 1)" for n in range(count)),
        "}",
    ]
    return device("\n".join([*lines, TRACE_OPS]))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        baseline = baseline_seconds()
        seconds = []
        for count in (FIFOS, 4 * FIFOS):
            path = Path(name, "aie.mlir")
            path.write_text(design(count))
            cost = measure([*AIEPROF, "report", SMALL / "trace.txt", "--design", path], repeats=2)
            seconds.append(cost.cpu_seconds)
        show(f"report, {FIFOS:,} FIFOs", seconds[0] / baseline, "B", at_most=5)
        show("  four times as many", seconds[1] / seconds[0], "times", at_most=5)


if __name__ == "__main__":
    main()
