"""`aieprof estimate` on 400 kernels, and on as many GMIO ports as DDR can be made to limit.

B is as in `benchmarks.trace`.
"""

import tempfile
from pathlib import Path

from aieprof.model.spec.loading import spec_text
from benchmarks.baseline import baseline
from benchmarks.machines import gemm, lanes
from benchmarks.measure import AIEPROF, show
from benchmarks.model import SHAPES, Shape, design

_MOST_B, _MOST_MB = 5, 300
_GMIO = 'kind = "gmio"'


def designs() -> dict[str, str]:
    texts = {name: design(shape, 512) for name, shape in SHAPES.items()}
    texts["GMIO"] = design(Shape(25, _GMIO), 2048)
    texts["GMIO, DMA"] = design(Shape(25, _GMIO, ", dma = true"), 2048)
    texts["64 GMIO ports"] = spec_text(lanes("vc1902", 32, 1024, 1032, 1000))
    texts["16-core GEMM"] = spec_text(gemm("npu2", (2048,) * 3, (64, 64, 32), 2, (400, 1000)))
    return texts


def main() -> None:
    with tempfile.TemporaryDirectory() as name, baseline() as b:
        folder = Path(name)
        for title, content in designs().items():
            path = folder / "design.toml"
            path.write_text(content, encoding="utf-8")
            cost = b.cost_of([*AIEPROF, "estimate", path], repeats=2)
            show(title, cost.in_b, "B", at_most=_MOST_B)
            show("  memory", cost.peak_mb, "MB", at_most=_MOST_MB)


if __name__ == "__main__":
    main()
