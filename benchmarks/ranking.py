"""Times `whatif`'s ranking on runs of one chain of 400 kernels."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.baseline import baseline
from benchmarks.measure import AIEPROF, show
from benchmarks.model import ITERATIONS, Shape, design

PORT = "width_bits = 64"
SHORT_RUN = 24


def chains() -> dict[str, str]:
    buffers = design(Shape(1, PORT), 512)
    return {
        "buffers": buffers,
        "one single buffer": buffers.replace('to = "k0_200",', 'to = "k0_200", count = 1,'),
        "streams": design(Shape(1, PORT, ', access = "stream"'), 512),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, baseline() as b:
        for name, source in chains().items():
            path, run = Path(scratch, f"{name}.toml"), Path(scratch, name)
            path.write_text(source.replace(f"= {ITERATIONS}\n", f"= {SHORT_RUN}\n"))
            subprocess.run([*AIEPROF, "run", path, "-o", run], check=True, capture_output=True)
            cost = b.cost_of([*AIEPROF, "whatif", run], repeats=1)
            show(f"ranking, {name}", cost.in_b, "B", at_most=20)


if __name__ == "__main__":
    main()
