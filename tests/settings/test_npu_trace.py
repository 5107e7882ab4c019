"""`plan` on an mlir-aie design prints a trace set-up that reads back as planned."""

import json
import sys
from unittest.mock import MagicMock

import pytest

from tests.formats.mlir import gemm
from tests.formats.mlir.samples import TRACE_OPS, build_of

QUESTIONS = ["overview", "stalls", "bandwidth", "latency", "conflicts", "dma", "everything"]


@pytest.fixture
def plan(aieprof, tmp_path):
    def run(question, text=None, *options):
        (tmp_path / "aie.mlir").write_text(text or gemm.written())
        result = aieprof(
            "plan", question, "--design", tmp_path / "aie.mlir", "--format=json", *options
        )
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_mlir_sets_up_the_planned_events(plan, tmp_path, question):
    trace = plan(question)["trace"]
    pasted = trace["mlir"].replace("%tile_0_2", "%t").replace("%mem_tile_0_1", "%mem")
    text = gemm.written().replace(TRACE_OPS, pasted.replace("%shim_noc_tile_0_0", "%shim"))
    units = {(*unit.tile, unit.module): unit for unit in build_of(tmp_path, text).setup.units()}
    assert len(units) == len(trace["units"])
    for planned in trace["units"]:
        slots = units[planned["column"], planned["row"], planned["module"]].slots
        assert [slot.event for slot in slots if slot.event != "NONE"] == planned["events"]
    ports = [str(slot.port) for slot in units[0, 2, "core"].slots if slot.port]
    assert ports == ["DMA S2MM 0", "DMA S2MM 1", "DMA MM2S 0"]


def test_the_python_enables_the_trace(plan, monkeypatch):
    for name in ("aie", "aie.dialects", "aie.dialects.aie", "aie.utils", "aie.utils.trace"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    program = MagicMock()
    exec(plan("conflicts")["trace"]["python"], {"program": program, "worker_0_2": "worker"})
    given = program.enable_trace.call_args.kwargs
    assert (given["workers"], given["trace_size"]) == (["worker", "worker"], 1 << 17)
    assert (len(given["coretile_events"]), len(given["coremem_events"])) == (8, 8)


def test_one_core_stands_for_its_class_unless_another_is_asked_for(plan):
    assert [unit["row"] for unit in plan("overview")["trace"]["units"]] == [2]
    units = plan("bandwidth", None, "--kernel", "matmul_0_3")["trace"]["units"]
    assert [unit["row"] for unit in units] == [3, 1, 0]


def test_the_buffer_grows_with_the_launch(plan):
    short, long = (plan("overview", gemm.lowered(tiles=n))["trace"] for n in (64, 1024))
    assert (short["buffer_bytes"], long["buffer_bytes"]) == (1 << 19, 1 << 23)


def test_a_column_with_no_channel_left_is_not_the_way_out(plan):
    fifo = "aie.objectfifo @more(%u, {%shim}, 2 : i32) : !aie.objectfifo<memref<4xi32>>\n"
    full = gemm.written().replace("aie.core", fifo + "aie.core", 1)
    assert [each["code"] for each in plan("overview", full)["notices"]] == ["no-trace-channel"]
    wider = full.replace("aie.tile(0, 3)", "aie.tile(1, 3)")
    assert "egress_shim_col=1" in plan("overview", wider)["trace"]["python"]


def test_it_prints_no_ini_and_keeps_files_that_exist(aieprof, tmp_path):
    (tmp_path / "aie.mlir").write_text(gemm.lowered())
    command = ("plan", "overview", "--design", tmp_path / "aie.mlir")
    printed = aieprof(*command).stdout
    assert "it stands for 2 cores" in printed
    assert "[Debug]" not in printed
    assert aieprof(*command, "-o", tmp_path / "out").exit_code == 0
    assert "enable_trace" in (tmp_path / "out" / "trace_setup.py").read_text()
    assert "already exists" in aieprof(*command, "-o", tmp_path / "out").stderr
