"""Hardware measurements of DDR, strided rows, DMA tasks and launches, each as a design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aieprof.model.spec.layout import Layout, lay_out
from aieprof.model.spec.schema import Spec
from aieprof.model.timing import SampleRuns, run_cycles, sample_runs
from aieprof.notices import counted

Tables = dict[str, Any]
KIB, MIB = 1 << 10, 1 << 20
_QUICK_KERNEL = 64
"""Where a source gives no cycles, the kernel is taken not to be the limit."""


def _ddr_bytes(layout: Layout) -> int:
    return sum(end.volume for end in layout.gmio_ends)


def _wall_us(runs: SampleRuns) -> float:
    layout = runs.long.layout
    return layout.system.launch_us + run_cycles(runs) / layout.clock_mhz


def _steady_mb_per_s(runs: SampleRuns) -> float:
    layout = runs.long.layout
    return _ddr_bytes(layout) / runs.period * layout.clock_mhz


def _first_output_mb_per_s(runs: SampleRuns) -> float:
    layout = runs.long.layout
    return layout.terminals["out0"][0].volume / runs.period * layout.clock_mhz


def _wall_gb_per_s(runs: SampleRuns) -> float:
    layout = runs.long.layout
    return layout.spec.iterations * _ddr_bytes(layout) / _wall_us(runs) / 1000


@dataclass(frozen=True)
class Measurement:
    source: str
    name: str
    published: float
    spec: Spec
    figure: Callable[[SampleRuns], float]
    key: str | None = None
    """The key of `[system]` that it tells most about."""
    fitted: bool = False
    """Whether that key's default was chosen with this row in view."""

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.spec)

    @cached_property
    def by_default(self) -> float:
        """The model's figure with every default."""
        return self.modelled()

    def modelled(self, value: float | None = None) -> float:
        """The model's figure, with the default for `key` or with this value."""
        layout = self.layout
        if self.key and value is not None:
            system = self.spec.system.model_copy(update={self.key: value})
            layout = lay_out(self.spec.model_copy(update={"system": system}))
        runs = sample_runs(layout)
        assert isinstance(runs, SampleRuns)
        return self.figure(runs)


def _link(source: str, to: str | list[str], size: int) -> Tables:
    return {"from": source, "to": to, "bytes": size}


def lanes(
    device: str,
    count: int,
    read: int,
    written: int,
    iterations: int,
    *,
    clock_mhz: float | None = None,
    through: str = "kernels",
    tasks: int = 1,
) -> Spec:
    """Independent cores or memory-tile buffers, each with a GMIO in and out if it moves any."""
    node = {"cycles": _QUICK_KERNEL} if through == "kernels" else {"count": 2}
    keys: Tables = {"ports": {}, "connections": {}, through: {}}
    for n in range(count):
        keys[through][f"k{n}"] = node
        for port, size, ends in (
            (f"in{n}", read, (f"in{n}", f"k{n}")),
            (f"out{n}", written, (f"k{n}", f"out{n}")),
        ):
            if size:
                keys["ports"][port] = {"kind": "gmio", "tasks": tasks}
                keys["connections"][f"{port}_data"] = _link(*ends, size)
    return Spec(device=device, clock_mhz=clock_mhz, iterations=iterations, **keys)


def gemm(
    device: str,
    shape: tuple[int, int, int],
    tile: tuple[int, int, int],
    element_bytes: int,
    cycles: tuple[int, int],
    *,
    tiled_b: bool = False,
) -> Spec:
    """mlir-aie's `whole_array` on 4 x 4 cores. `cycles` are those of `zero` and `matmul`."""
    (rows, depth, columns), (m, k, n), size = shape, tile, element_bytes
    calls = depth // k
    keys: Tables = {"ports": {}, "shared_buffers": {}, "kernels": {}, "connections": {}}
    for i in range(4):
        b_rows = {} if tiled_b else {"row_bytes": n * size, "pitch_bytes": columns * size}
        for name, strides, repetition in (
            (f"a{i}", {"row_bytes": k * size, "pitch_bytes": depth * size}, calls),
            (f"b{i}", b_rows, calls),
            (f"c{i}", {"row_bytes": n * 4, "pitch_bytes": columns * 4}, 1),
        ):
            keys["ports"][name] = {"column": i, **strides}
            buffer = {"count": 2, "repetition": repetition, "tile": [i, 1]}
            keys["shared_buffers"][f"mem_{name}"] = buffer
        keys["connections"] |= {
            f"load_a{i}": _link(f"a{i}", f"mem_a{i}", m * k * size),
            f"load_b{i}": _link(f"b{i}", f"mem_b{i}", k * n * size),
            f"store_c{i}": _link(f"mem_c{i}", f"c{i}", 4 * m * n * 4),
            f"A{i}": _link(f"mem_a{i}", [f"k{c}{i}" for c in range(4)], m * k * size),
            f"B{i}": _link(f"mem_b{i}", [f"k{i}{r}" for r in range(4)], k * n * size),
        }
        for row in range(4):
            inputs, output = [f"A{row}", f"B{i}"], f"C{i}{row}"
            product = {"acquire": inputs, "call": "matmul", "cycles": cycles[1], "release": inputs}
            steps = [
                {"acquire": output, "call": "zero", "cycles": cycles[0]},
                {"times": calls, **product},
                {"release": output},
            ]
            core = {"tile": [i, row + 2], "steps": steps, "loads": 0, "stores": 0}
            keys["kernels"][f"k{i}{row}"] = core
            keys["connections"][output] = _link(f"k{i}{row}", f"mem_c{i}", m * n * 4)
    tiles = rows // (4 * m) * (columns // (4 * n))
    return Spec(device=device, clock_mhz=1800, iterations=tiles, **keys)


def vck190() -> Iterator[Measurement]:
    source, key = "Vitis-Tutorials", "ddr_mb_per_s"
    for pairs, mhz, total, first in (
        (1, 1000, 6546, 3321),
        (4, 1000, 11_037, 1608),
        (32, 1000, 10_893, 989),
        (4, 1250, 10_562, None),
    ):
        spec = lanes("vc1902", pairs, 1024, 1032, 256, clock_mhz=mhz)
        name = f"VCK190, {pairs} x 2 GMIOs at {mhz:,} MHz"
        yield Measurement(source, f"{name}, MB/s", total, spec, _steady_mb_per_s, key, fitted=True)
        if first:
            title, figure = f"{name}, first output", _first_output_mb_per_s
            yield Measurement(source, title, first, spec, figure, fitted=pairs == 1)
    spec = lanes("vc1902", 16, 4 * 7168, 0, 1, clock_mhz=1000)
    name = "VCK190, 16 reads, cycles"
    yield Measurement("mlir-aie", name, 29_389, spec, run_cycles, key, fitted=True)


def reads_and_copies() -> Iterator[Measurement]:
    key = "ddr_mb_per_s"
    for channels, published in ((1, 7.11), (4, 27.39), (8, 47.62)):
        spec = lanes("npu1", channels, 16 * KIB, 0, 65_536 // channels, clock_mhz=1797)
        name, near = f"Phoenix, 1 GiB on {counted(channels, 'channel')}, GB/s", channels >= 4
        bears_on = key if near else None
        yield Measurement("ignite-xdna", name, published, spec, _wall_gb_per_s, bears_on, near)
    for machine, device, rates in (
        ("Krackan", "npu2", (12.48, 24.22, 40.50, 42.39)),
        ("Phoenix", "npu1", (3.46, 6.63, 9.46)),
    ):
        for columns, published in zip((1, 2, 4, 8), rates, strict=False):
            spec = lanes(device, columns, 16 * KIB, 8, 2048 // columns)
            name = f"{machine}, GEMV on {counted(columns, 'column')}, GB/s"
            near = published in rates[-2:]
            bears_on, fitted = key if near else None, near and device == "npu2"
            yield Measurement("IRON", name, published, spec, _wall_gb_per_s, bears_on, fitted)
    for pairs, through, published in (
        (8, "kernels", 2432),
        (16, "kernels", 1973),
        (8, "shared_buffers", 2405),
    ):
        spec = lanes("npu2", pairs, 4 * KIB, 4 * KIB, 16_384 // pairs, through=through)
        way = "cores" if through == "kernels" else "memory tiles"
        name = f"Krackan, 64 MiB through {pairs} {way}, us"
        yield Measurement("bench0", name, published, spec, _wall_us, key, fitted=True)


def strided_rows() -> Iterator[Measurement]:
    for shape, m, n, *times in (
        ((2048, 2048, 2048), 64, 64, 3862),
        ((2048, 2048, 2048), 64, 32, 7238, 9675),
        ((512, 4096, 4096), 64, 32, 9160, 10_275),
        ((512, 4096, 4096), 32, 32, 16_427, 16_239),
        ((512, 4096, 4096), 16, 32, 28_167, 27_207),
    ):
        int8_cycles = 23 + m // 16 * (28 + 141 * n // 16)
        for size, kind, published in zip((1, 2), ("int8", "bf16"), times, strict=False):
            cycles = 783 * m * n // 4096, size * int8_cycles
            spec = gemm("npu1", shape, (m, 64, n), size, cycles)
            name = f"Phoenix, {kind} GEMM {' x '.join(map(str, shape))}, m {m}, n {n}, us"
            yield Measurement("ignite-xdna", name, published, spec, _wall_us, "row_ns", fitted=True)
    for shape, tiled_b, published in (
        ((512, 384, 384), False, 157_204),
        ((256, 1536, 384), False, 236_192),
        ((512, 384, 384), True, 132_811),
        ((256, 1536, 384), True, 188_829),
        ((512, 1536, 384), True, 325_914),
    ):
        spec = gemm("npu2", shape, (64, 64, 48), 2, (584, 1450), tiled_b=tiled_b)
        layout = "tiled" if tiled_b else "in rows"
        name = f"Strix, bfp16 GEMM {' x '.join(map(str, shape))}, B {layout}, cycles"
        yield Measurement(
            "captures", name, published, spec, run_cycles, "ddr_mb_per_s", fitted=True
        )


def launches() -> Iterator[Measurement]:
    for size, published in ((4 * KIB, 178.0), (MIB, 316.9), (16 * MIB, 2608.0)):
        objects = size // (4 * KIB)
        spec = lanes("npu1", 1, 4 * KIB, 4 * KIB, objects, clock_mhz=1800, through="shared_buffers")
        name, short = f"Phoenix, {size // KIB:,} KiB there and back, us", size <= MIB
        key = "launch_us" if short else None
        yield Measurement("ignite-xdna", name, published, spec, _wall_us, key, fitted=True)
    # Where the source gives a range, this is its middle.
    for name, device, pairs, published, fitted in (
        ("Phoenix, axpy", "npu1", 1, 416, False),
        ("Krackan, axpy", "npu2", 1, 174, False),
        ("Krackan, dequant", "npu2", 1, 162, True),
        ("Krackan, dequant on 16 cores", "npu2", 16, 219, True),
    ):
        spec = lanes(device, pairs, 2048 // pairs, 2048 // pairs, 1)
        title = f"{name}, 1,024 elements, us"
        yield Measurement("IRON", title, published, spec, _wall_us, "launch_us", fitted)


def dma_tasks() -> Iterator[Measurement]:
    for way, sizes, published in (("reads", (256, 0), 24_827), ("writes", (0, 256), 22_025)):
        spec = lanes("npu1", 1, *sizes, 8, tasks=8)
        name = f"Phoenix, 8 {way} of 64 words, cycles"
        yield Measurement("xdna-emu", name, published, spec, run_cycles, "task_cycles", fitted=True)


def measurements() -> list[Measurement]:
    groups = (vck190, reads_and_copies, strided_rows, launches, dma_tasks)
    return [measurement for group in groups for measurement in group()]
