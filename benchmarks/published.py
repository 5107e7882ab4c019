"""The timing model against published figures. Prints the tables of docs/model-accuracy.md."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import aieprof
from aieprof.model.activity import CoreSignal, Signal
from aieprof.model.designs.catalog import design_path
from aieprof.model.engine.array import Engine
from aieprof.model.spec.layout import lay_out
from aieprof.model.spec.loading import load_spec, parse_spec, spec_text
from aieprof.model.spec.schema import Spec
from benchmarks.cross_validation import implied_value, refitted
from benchmarks.machines import Measurement, lanes, measurements
from benchmarks.measure import AIEPROF

Row = tuple[str, str, float | str, float | str]
"""The design, the figure, its published value and the model's."""

KERNEL_START_UP = 40
"""Added to every kernel known only by its loop. It is the Vitis DSP library's figure."""


def packaged(name: str) -> Spec:
    return load_spec(design_path(name))


def design(device: str, iterations: int, tables: str) -> Spec:
    return parse_spec(f'version = 1\ndevice = "{device}"\niterations = {iterations}\n{tables}')


def period(spec: Spec) -> float:
    """As a user gets it: `aieprof run`, and then an analysis of the run folder."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "design.toml").write_text(spec_text(spec), encoding="utf-8")
        subprocess.check_output([*AIEPROF, "run", "design.toml", "-o", "run"], cwd=folder)
        measured = aieprof.analyze(aieprof.load(Path(folder, "run"))).period
    assert measured is not None
    return measured.cycles


class Run:
    """The engine's own record, for figures that a report does not give."""

    def __init__(self, spec: Spec) -> None:
        self.layout, self.engine = lay_out(spec), Engine(spec)
        self.outcome = self.engine.run(spec.iterations)
        self.ending = "hangs" if self.outcome.deadlock else "finishes"
        self.tiles = {name: tile for tile, names in self.layout.cores.items() for name in names}

    def words(self, node: str) -> Signal:
        """At the node's first connection."""
        end = self.layout.terminals[node][0]
        assert end.switch_port
        return self.engine.port(end.tile, end.switch_port).running

    def span(self, node: str) -> int:
        starts, ends = self.words(node).spans()
        return int(ends[-1] - starts[0])

    def core(self, kernel: str, signal: CoreSignal) -> Signal:
        return self.engine.core(self.tiles[kernel], signal)


def normalization() -> Iterator[Row]:
    yield "normalization-v1", "outcome", "hangs", Run(packaged("normalization-v1")).ending
    fixed = packaged("normalization-v2")
    yield "normalization-v2, its fix", "outcome", "finishes", Run(fixed).ending
    yield "normalization-v2", "period", 180_780, period(fixed)
    yield "normalization-v4", "period", 24_592, period(packaged("normalization-v4"))


def two_kernels() -> Iterator[Row]:
    name, spec = "stream-deadlock", packaged("stream-deadlock")
    run = Run(spec)
    yield name, "outcome", "hangs", run.ending
    yield name, "words that go in", 104, run.words("in").count()
    for kernel, stall, percent in (("k0", "stream", 98.38), ("k1", "lock", 98.9)):
        stalled = run.core(kernel, CoreSignal(f"{stall}_stall")).count(0, 10_000)
        yield name, f"{stall} stall of {kernel}, %", percent, stalled / 100
    fixed = spec.changed("connections", "stream", fifo_depth=32)
    yield f"{name}, its fix", "outcome", "finishes", Run(fixed).ending
    spec = packaged("two-kernels")
    yield "two-kernels", "period", 126.65, period(spec)
    for port in spec.ports:
        spec = spec.changed("ports", port, width_bits=128)
    for connection in spec.connections:
        spec = spec.changed("connections", connection, bytes=4096)
    for kernel in spec.kernels:
        spec = spec.changed("kernels", kernel, cycles=1024 + KERNEL_START_UP)
    spec = spec.changed("connections", "stream", fifo_depth=1024)
    yield "two-kernels, tuned", "period", 1106, period(spec)


def farrow() -> Iterator[Row]:
    def cycles(trip: int) -> int:
        return 64 * trip + KERNEL_START_UP

    initial = packaged("farrow")
    final = design("vc1902", 24, _FARROW_ON_TWO_TILES.format(cycles(16), cycles(9)))
    yield "farrow", "period", 7998, period(initial)
    yield "farrow, final", "period", 1141, period(final)
    for name, published, spec in (
        ("farrow", 204.7, initial),
        ("farrow, step 1", 300.8, initial.changed("kernels", "farrow", cycles=cycles(82))),
        ("farrow, step 2", 768.1, initial.changed("kernels", "farrow", cycles=cycles(25))),
        ("farrow, final", 1151.1, final),
    ):
        run = Run(spec.model_copy(update={"iterations": 4}))
        yield name, "Msps, whole run", published, 4 * 1024 * 1250 / run.span("sig_o")


_FARROW_ON_TWO_TILES = """
kernels = {{ filters = {{ cycles = {} }}, horner = {{ cycles = {} }} }}
[ports]
sig_i = {{ width_bits = 64, clock_mhz = 625 }}
del_i = {{ width_bits = 64, clock_mhz = 625 }}
sig_o = {{ width_bits = 64, clock_mhz = 625 }}
[connections]
signal = {{ from = "sig_i", to = "filters", bytes = 4096 }}
y0 = {{ from = "filters", to = "horner", bytes = 4096 }}
y1 = {{ from = "filters", to = "horner", bytes = 4096 }}
y2 = {{ from = "filters", to = "horner", bytes = 4096 }}
y3 = {{ from = "filters", to = "horner", bytes = 4096 }}
delay = {{ from = "del_i", to = "horner", bytes = 4096 }}
result = {{ from = "horner", to = "sig_o", bytes = 4096 }}
"""


def vector_scalar() -> Iterator[Row]:
    spec = packaged("vector-scalar")
    scalar, vector = (spec.changed("kernels", "scale", cycles=n) for n in (10_250, 495))
    yield "vector-scalar", "period, captured", 513, period(spec)
    yield "vector-scalar, scalar", "period, captured", 10_312, period(scalar)
    yield "vector-scalar, unpipelined", "period", "not given", period(vector)


def peak_detect() -> Iterator[Row]:
    spec = packaged("peak-detect")
    yield "peak-detect", "first to last word of `upscale`", 2853, Run(spec).span("out0")
    greedy = ["u_s", {"node": "d_s", "bytes": 64}]
    run = Run(spec.changed("connections", "maxima", to=greedy, unbalanced=True))
    name = "peak-detect, reading twice"
    yield name, "outcome", "hangs", run.ending
    for kernel, published in (("d_s", 2), ("p_d", 3)):
        begun = int((run.engine.calls(run.tiles[kernel]).caller == 1).sum())
        yield name, f"calls of `{kernel}` begun", published, begun


def vck190_transfers() -> Iterator[Row]:
    tables = """
    kernels = { a = { cycles = 1, tile = [7, 3] }, b = { cycles = 1, tile = [7, 4] } }
    connections.c = { from = "a", to = "b", bytes = 2048, dma = true }
    """
    run = Run(design("vc1902", 1, tables))
    released = run.core("a", CoreSignal.LOCK_RELEASE).end[0]
    acquired = run.core("b", CoreSignal.LOCK_ACQUIRE).start[0]
    yield "VCK190", "512 words to the next tile *", 530, int(acquired - released)
    run = Run(lanes("vc1902", 1, 4 * 4096, 0, 1, clock_mhz=1000))
    yield "VCK190", "4,096 words from DDR *", 4437, int(run.words("k0").end[-1])


def phoenix_transfers() -> Iterator[Row]:
    sizes = {1024: (1247, 1187), 2048: (3421, 2217), 4096: (5304, 4261)}
    sizes |= {8192: (9121, 8357), 16_384: (17_963, 16_525)}
    for words, (read, write) in sizes.items():
        tables = f"""
        ports = {{ in = {{}}, out = {{}} }}
        shared_buffers.m = {{}}
        connections.read = {{ from = "in", to = "m", bytes = {4 * words} }}
        connections.write = {{ from = "m", to = "out", bytes = {4 * words} }}
        """
        run = Run(design("npu1", 1, tables))
        filled = int(run.words("m").end[-1])
        yield "Phoenix", f"{words:,} words from DDR", read, filled
        yield "Phoenix", f"{words:,} words to DDR", write, run.outcome.end - filled


def phoenix_banks() -> Iterator[Row]:
    for name, bank, published in (("another bank", 1, 0), ("the same bank", 0, 32)):
        tables = f"""
        ports = {{ in = {{}}, out = {{}} }}
        kernels.k = {{ cycles = 1000, loads = 300, stores = 0 }}
        connections.read = {{ from = "in", to = "k", bytes = 1024, banks = [3, 0] }}
        connections.drained = {{ from = "k", to = "out", bytes = 1024, banks = [{bank}, 2] }}
        """
        # In the second call, the DMA drains what the first wrote.
        stalls = Run(design("npu1", 2, tables)).core("k", CoreSignal.MEMORY_STALL).count()
        yield "Phoenix", f"stalls, with a DMA in {name}", published, stalls


def phoenix_cores() -> Iterator[Row]:
    for name, bank, published in (("one bank *", 0, 514), ("two banks", 1, 2)):
        tables = f"""
        ports = {{ a = {{}}, b = {{}} }}
        kernels.k = {{ cycles = 5600, loads = 1024 }}
        connections.first = {{ from = "a", to = "k", bytes = 1024, count = 1, banks = 0 }}
        connections.second = {{ from = "b", to = "k", bytes = 1024, count = 1, banks = {bank} }}
        """
        stalls = Run(design("npu1", 1, tables)).core("k", CoreSignal.MEMORY_STALL).count()
        yield "Phoenix", f"stalls of 512 paired loads from {name}", published, stalls
    alone = period(design("npu1", 24, "kernels.k.cycles = 1000"))
    tables = """
    ports.in = {}
    kernels.k.cycles = 1000
    connections.c = { from = "in", to = "k", bytes = 64 }
    """
    yield "Phoenix", "an empty call in IRON", 20, alone - 1000
    yield "Phoenix", "an acquire with its release", 15, period(design("npu1", 24, tables)) - alone


CASES = (
    normalization,
    two_kernels,
    farrow,
    vector_scalar,
    peak_detect,
    vck190_transfers,
    phoenix_transfers,
    phoenix_banks,
    phoenix_cores,
)


def _cell(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.2f}".rstrip("0").rstrip(".")


def _error(published: float | str, modelled: float | str) -> str:
    if published == modelled:
        return "agrees"
    if isinstance(modelled, str):
        return "**wrong**"
    if isinstance(published, str):
        return ""
    error = modelled / published - 1
    return f"{error:+.1%}" if abs(error) <= 0.03 else f"**{error:+.0%}**"


def _summary(name: str, errors: Sequence[float]) -> str:
    near = sum(abs(error) <= 0.2 for error in errors)
    return f"| {name} | {len(errors)} | {median(map(abs, errors)):.1%} | {near / len(errors):.0%} |"


def _held_out(
    row: Measurement, implied: Sequence[tuple[Measurement, float]]
) -> tuple[float | None, float | None]:
    """The model's figure after a fit without this row, and after one without its source."""
    return (
        refitted(row, implied, lambda other: other is row),
        refitted(row, implied, lambda other: other.source == row.source),
    )


def _print_machines() -> None:
    rows = measurements()
    implied = [(row, implied_value(row)) for row in rows if row.key]
    errors: dict[str, list[float]] = {}
    for fitted, title in ((True, "Fitted"), (False, "Not fitted")):
        print(f"\n| {title} | Source | Published | Model | Error | Without its source |")
        print("|---|---|--:|--:|--:|--:|")
        for row in (each for each in rows if each.fitted == fitted):
            modelled, (without_row, without_source) = row.by_default, _held_out(row, implied)
            digits = 2 if row.published < 100 else 0
            cells = [row.name, row.source, _cell(row.published), _cell(round(modelled, digits))]
            cells.append(_error(row.published, modelled))
            cells.append(_error(row.published, without_source) if without_source else "no other")
            print(f"| {' | '.join(cells)} |", flush=True)
            for name, figure in (
                (title, modelled),
                ("All, each left out of the fit in turn", without_row),
                ("All, each source left out of the fit in turn", without_source),
            ):
                if figure is not None:
                    errors.setdefault(name, []).append(figure / row.published - 1)
    print("\n| Rows | Number | Median error | Within 20% |\n|---|--:|--:|--:|")
    for name in sorted(errors, key=lambda name: name.startswith("All")):
        print(_summary(name, errors[name]))


def main() -> None:
    print("| Design | Figure | Published | Model | Error |\n|---|---|--:|--:|--:|")
    for name, figure, published, modelled in (row for case in CASES for row in case()):
        cells = name, figure, _cell(published), _cell(modelled), _error(published, modelled)
        print(f"| {' | '.join(cells)} |", flush=True)
    _print_machines()


if __name__ == "__main__":
    main()
