"""Designs in the shape of real ones give the same facts at every stage of lowering."""

import random
import re

import pytest

from aieprof.design.core_classes import core_classes
from aieprof.design.core_loops import InlineLoop
from aieprof.design.structure import Argument, PortTasks
from aieprof.errors import InputError
from tests.formats.mlir import gemm
from tests.formats.mlir.samples import build_of, device

FORMS = pytest.mark.parametrize("form", [gemm.written, gemm.lowered])


@pytest.fixture
def design_of(tmp_path):
    return lambda text: build_of(tmp_path, text).design


@FORMS
def test_an_iteration_is_one_output_tile(design_of, form):
    design = design_of(form(tiles=8, calls=3))
    loop = design.loop_at((0, 2))
    assert [(call.kernel, call.acquires) for call in loop.calls] == [
        ("zero_0_2", ("C0",)),
        *[("matmul_0_2", ("A0", "B"))] * 3,
    ]
    assert (loop.iterations, loop.trips, design.unmodelled) == (1, 8, ())
    assert [kernel.repetition for kernel in design.kernels_at((0, 2))] == [1, 3]


@FORMS
def test_a_loop_that_clears_the_tile_is_work_outside_the_calls(design_of, form):
    design = design_of(form(inline=True))
    first, second, *_ = design.loop_at((0, 3)).calls
    assert (first.acquires, first.inline_loops) == (("C1", "A1", "B"), (InlineLoop(1, 512),))
    assert (second.inline_loops, design.kernels[0].repetition) == ((), 4)


@FORMS
def test_kernels_lose_their_hash_and_keep_their_arguments(design_of, form):
    kernel = design_of(form()).kernels[1]
    assert (kernel.name, kernel.function) == ("matmul_0_2", "matmul")
    assert kernel.calls("0c5c718d_matmul")
    shapes = [("bf16", (32, 64)), ("bf16", (64, 16)), ("f32", (32, 16))]
    assert kernel.arguments == tuple(Argument(*each) for each in shapes)


@FORMS
def test_splits_broadcasts_and_joins_keep_the_names_of_their_fifos(design_of, form):
    design = design_of(form())
    ends = {
        each.name: {(e.node, e.size_bytes, e.dma_channel) for e in (each.source, *each.sinks)}
        for each in design.connections
    }
    assert ends["A1"] == {("inA.link", 4096, 1), ("matmul_0_3", 4096, 0)}
    assert ends["B"] == {("inB.link", 2048, 2), ("matmul_0_2", 2048, 1), ("matmul_0_3", 2048, 1)}
    assert ends["C1"] == {("matmul_0_3", 2048, 0), ("C0.link", 2048, 3)}
    assert ends["outC"] == {("C0.link", 4096, 3), ("outC", 4096, None)}
    sizes = {each.name: (each.size_bytes, each.count) for each in design.shared_buffers}
    assert sizes == {"inA.link": (8192, 2), "inB.link": (2048, 2), "C0.link": (4096, 2)}


@FORMS
def test_the_runtime_sequence_gives_bytes_rows_and_tasks(design_of, form):
    assert {port.name: port.tasks for port in design_of(form()).ports} == {
        "inA": PortTasks(8 * 4 * 8192, 1, 1, row_bytes=128, pitch_bytes=2048),
        "inB": PortTasks(8 * 4 * 2048, 1),
        "outC": PortTasks(8 * 4096, 1),
    }


@FORMS
def test_cores_with_one_program_are_one_class(design_of, form):
    assert core_classes(design_of(form())) == [((0, 2), (0, 3))]
    uneven = form().replace("%calls = arith.constant 4", "%calls = arith.constant 2", 1)
    assert core_classes(design_of(uneven)) == [((0, 2),), ((0, 3),)]


def copies(*lines):
    sequence = "aiex.runtime_sequence(%x: memref<4096xi16>) {\n" + "\n".join(lines) + "\n}"
    return re.sub(
        r"aie\.runtime_sequence.*?%task2\)\s*}", sequence, gemm.written(), flags=re.DOTALL
    )


def copy(port, lists="[1, 1, 4, 32][0, 0, 64, 1]"):
    return (
        f"aiex.npu.dma_memcpy_nd(%x[0, 0, 0, 0]{lists}) {{id = 0 : i64, metadata = @{port}}} "
        ": memref<4096xi16>"
    )


def test_tasks_are_a_new_batch_only_when_all_results_have_been_awaited(design_of):
    block, wait = f"{copy('inA')}\n{copy('outC')}", "aiex.npu.dma_wait {symbol = @outC}"
    serial = design_of(copies(block, wait, block, wait, block, wait)).ports[0]
    overlapped = design_of(copies(block, block, wait, block, wait, wait)).ports[0]
    assert serial.tasks == PortTasks(768, 3, 3, 64, 128)
    assert overlapped.tasks == PortTasks(768, 3, 1, 64, 128)


def test_a_task_whose_size_only_the_run_knows_gives_no_total(design_of):
    text = copies(copy("inA"), copy("inA", "[1, 1, %n, 32][0, 0, 64, 1]"))
    assert design_of(text).ports[0].tasks is None


def test_a_trip_count_may_be_a_parameter_that_the_sequence_writes(design_of):
    text = gemm.written().replace(
        "%calls = arith.constant 4 : index",
        "%v = memref.load %rtp[%c1] : memref<2xi32>\n%calls = arith.index_cast %v : i32 to index",
    )
    text = text.replace("aie.core", '%rtp = aie.buffer(%t) {sym_name = "rtp"}\naie.core', 1)
    assert "not a constant" in design_of(text).unmodelled[0]
    written = text.replace("%task0 =", "aiex.npu.rtp_write(@rtp, 1, 6)\n%task0 =")
    assert [kernel.repetition for kernel in design_of(written).kernels[:2]] == [1, 6]


def test_two_builds_of_one_function_on_a_core_keep_their_hashes(design_of):
    text = gemm.written().replace("@zero", "@aaaa1111_matmul")
    functions = [kernel.function for kernel in design_of(text).kernels_at((0, 2))]
    assert functions == ["aaaa1111_matmul", "0c5c718d_matmul"]


def test_tiles_that_the_compiler_has_yet_to_place_get_assumed_places(tmp_path):
    text = gemm.written()
    for row, kind in enumerate(["ShimNOCTile", "MemTile", "CoreTile", "CoreTile"]):
        text = text.replace(f"aie.tile(0, {row})", f"aie.logical_tile<{kind}>(?, ?)")
    unplaced, placed = build_of(tmp_path, text), build_of(tmp_path, gemm.written())
    assert (unplaced.places_assumed, placed.places_assumed) == (True, False)
    assert unplaced.design == placed.design


def fifos(*attributes):
    return device(
        "%shim = aie.tile(0, 0)\n"
        + "\n".join(
            f"aie.objectfifo @f{n}(%shim, {{%t}}, 2 : i32) {each} : !aie.objectfifo<memref<4xi32>>"
            for n, each in enumerate(attributes)
        )
    )


def test_pinned_channels_are_reserved_before_the_others_are_handed_out(design_of):
    design = design_of(fifos("", "{cons_dma_channels = array<i32: 0>, prod_dma_channel = 0 : i32}"))
    assert [each.sinks[0].dma_channel for each in design.connections] == [1, 0]
    assert [port.channel for port in design.ports] == [1, 0]


def test_a_third_fifo_in_one_direction_has_no_channel(design_of):
    design = design_of(fifos("", "", ""))
    assert [port.channel for port in design.ports] == [0, 1, None]
    assert "tile (0, 0) has 2 MM2S channels, and its object FIFOs need more" in design.unmodelled


@pytest.mark.parametrize("name", ["with_loc.mlir", "without_loc.mlir"])
def test_locations_do_not_hide_a_loop(design_of, shared, name):
    design = design_of((shared / "faults/npu/located-block-argument" / name).read_text())
    assert [call.kernel for call in design.core_loops[0].calls] == ["scale"]


@FORMS
def test_locations_change_nothing(design_of, form):
    location = ' loc(callsite("f(@x, %y) {"("a.py":1:2) at #loc3))\n'
    assert design_of(form().replace("\n", location)) == design_of(form())


def test_the_generic_form_is_named_as_the_cause(design_of):
    with pytest.raises(InputError, match=r":2: .*generic form.*aie-opt"):
        design_of(
            '"builtin.module"() ({\n"aie.device"() <{device = 9 : i32}> ({\n}) : () -> ()\n})'
        )


@FORMS
def test_damaged_text_gives_a_design_or_a_message(design_of, form):
    rng = random.Random(7)
    words = re.split(r"([\s,()])", form())
    outcomes = set()
    for _ in range(60):
        damaged = words.copy()
        for _ in range(20):
            damaged[rng.randrange(len(words))] = rng.choice(["", "0", "-1", "?", rng.choice(words)])
        try:
            outcomes.add(len(design_of("".join(damaged)).connections))
        except InputError:
            outcomes.add(None)
    assert len(outcomes) > 1
