"""Times `report` on a small capture whose design has thousands of object FIFOs."""

import tempfile
from pathlib import Path

from benchmarks.baseline import baseline
from benchmarks.captures import SMALL
from benchmarks.measure import AIEPROF, show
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
    with tempfile.TemporaryDirectory() as name, baseline() as b:
        times = []
        for count in (FIFOS, 4 * FIFOS):
            path = Path(name, "aie.mlir")
            path.write_text(design(count))
            command = [*AIEPROF, "report", SMALL / "trace.txt", "--design", path]
            times.append(b.cost_of(command, repeats=3).in_b)
        show(f"report, {FIFOS:,} FIFOs", times[0], "B", at_most=5)
        show("  four times as many", times[1] / times[0], "times", at_most=5)


if __name__ == "__main__":
    main()
