"""From a design's MLIR to the timing model, with no run."""

import pytest

import aieprof
from aieprof.analysis.whatif.build import build
from aieprof.analysis.whatif.changes import settings_of
from aieprof.analysis.whatif.inputs import CannotModelError, Inputs, Origin
from aieprof.analysis.whatif.simulate import period_of, simulate
from tests.formats.mlir import gemm
from tests.formats.mlir.samples import build_of

TIMES = ("matmul.cycles=5000", "*.between_calls=100")


@pytest.fixture
def period(tmp_path):
    def run(text, *given):
        inputs = Inputs(build_of(tmp_path, text).design)
        model = build(inputs.having(settings_of(given, inputs, "--assume")))
        return period_of(model, simulate(model))

    return run


@pytest.mark.parametrize("form", [gemm.written, gemm.lowered])
def test_a_tile_takes_its_calls_and_the_time_between_them(period, form):
    assert period(form(), *TIMES, "zero.cycles=700") == 4 * 5000 + 700 + 5 * 100
    assert period(form(inline=True), TIMES[0], "*.between_calls=3000") == 4 * 8000


def test_a_single_buffer_adds_its_transfer_to_each_call_that_follows_another(period):
    single = period(gemm.written(depth_of_b=1), *TIMES, "zero.cycles=700")
    # B's 2,048 bytes take 256 cycles, which `zero` hides once and the calling code partly.
    assert single - 21_200 == pytest.approx(3 * (256 - 100), abs=90)


def test_short_rows_set_the_pace_until_the_data_is_tiled(period):
    fast = (gemm.written(), "*.cycles=100", "system.row_ns=20")
    # 256 rows for each tile, each 36 cycles at 1,800 MHz and 16 more for its bytes.
    assert period(*fast) == pytest.approx(256 * 52, rel=0.01)
    assert period(*fast, "inA.row_bytes=8192") == pytest.approx(4 * (36 + 1024), rel=0.02)


def test_a_sliding_window_leaves_fewer_buffers_to_fill_ahead(period):
    text = gemm.written().replace("acquire @B(Consume, 1)", "acquire @B(Consume, 2)")
    times = (*TIMES, "zero.cycles=700")
    assert period(text, *times) == 21_200
    assert period(text, *times, "B.count=2") == period(gemm.written(depth_of_b=1), *times)
    with pytest.raises(CannotModelError, match="holds 2 objects of B at once"):
        period(text, *times, "B.count=1")


@pytest.mark.parametrize(
    ("case", "cycles"),
    [
        ("first-call-before-trace", {"clear": 500, "mac": 5000}),
        ("memtile-output-name-clash", {"scale": 2000}),
        ("time-outside-markers", {"mac": 990}),
    ],
)
def test_captures_of_several_kernels_and_inline_loops_are_reproduced(shared, case, cycles):
    result = aieprof.whatif(aieprof.load(shared / "faults" / "npu" / case))
    assert result.reproduction.error == pytest.approx(0, abs=0.005)
    times = {each.name.split("_")[0]: each.value for each in result.inputs if each.key == "cycles"}
    assert times == cycles


def test_a_kernel_without_markers_counts_as_time_between_calls(shared):
    folder = shared / "faults" / "npu" / "time-outside-markers"
    text = (folder / "aie.mlir").read_text()
    stores = text[text.index("scf.for %i1024") : text.index("%n4 =")]
    design = text.replace(stores, "func.call @clear(%y) : (memref<1024xi32>) -> ()\n")
    result = aieprof.whatif(aieprof.load(folder / "trace.txt", design=design), "mac.cycles=490")
    assert result.predictions[0].period == pytest.approx(4 * 9500, abs=5)
    assert {each.origin for each in result.inputs if each.name == "clear"} == {Origin.UNMARKED}


def test_a_hang_gets_the_depth_that_ends_it(shared):
    profile = aieprof.load(shared / "faults" / "npu" / "hang-not-called-deadlock")
    assert aieprof.whatif(profile, assume="post.cycles=1000").predictions[0].asked == ("x.count=4",)
