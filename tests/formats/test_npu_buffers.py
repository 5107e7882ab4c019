"""Trace buffers as hosts really leave them, in files and in memory."""

import json

import numpy as np
import pytest

import aieprof
from aieprof.arch.generations import Module, Tile
from aieprof.formats.trace.encoder import encode_event_time, interleave
from aieprof.formats.trace.packets import Unit
from tests.captures import kernel_runs
from tests.formats.mlir import gemm
from tests.formats.mlir.samples import TRACE_OPS, device
from tests.formats.trace.captures import notices, packet, save, stop

CORE = Unit(Tile(0, 2), Module.CORE, 0, 1)


def launch(unit=CORE, calls=20, period=500, timer=777):
    runs = kernel_runs(calls, period=period)
    payload = encode_event_time(runs, start=1, end=1000 + calls * period, timer=timer)
    return interleave([(unit, payload)])


def calls_of(profile):
    return [(trace.launch, trace.runs.slot_cycles()[0]) for trace in profile.traces]


def warnings(profile):
    return [notice.code for notice in profile.notices if notice.severity != "info"]


@pytest.mark.parametrize("earlier", [[], packet("00", stop(3), unit=CORE)])
@pytest.mark.parametrize("cut", [8, 16, 40])
def test_a_launch_may_wrap_round_the_buffer(cut, earlier):
    words = launch()
    unused = [0] * (1024 - len(words) - len(earlier))
    buffer = np.array([*words[cut:], *unused, *earlier, *words[:cut]], np.uint32)
    profile = aieprof.load(buffer, design=gemm.written())
    assert (calls_of(profile), warnings(profile)) == ([(0, 20)], [])
    assert "goes on at word 0" in notices(profile)["wrapped-buffer"]


def test_a_second_channel_that_fills_its_half_is_no_wrap():
    first, second = launch(), launch(CORE._replace(tile=Tile(0, 3)))
    profile = aieprof.load(np.concatenate([first, np.zeros(64, np.uint32), second]))
    assert "wrapped-buffer" not in notices(profile)


@pytest.mark.parametrize("side", ["precede", "follow"])
def test_data_beside_the_trace_is_called_an_overlap(side):
    data = np.arange(64, dtype=np.uint32) + 0x3F800000
    parts = [data, launch()] if side == "precede" else [launch(), data]
    profile = aieprof.load(np.concatenate(parts))
    assert calls_of(profile) == [(0, 20)]
    assert f"64 words that are no trace {side}" in notices(profile)["damaged-packets"]


@pytest.mark.parametrize(("later", "warned"), [(6, False), (300_000, True)])
def test_columns_that_started_apart_may_have_timers_apart(later, warned):
    other = launch(Unit(Tile(1, 2), Module.CORE, 0, 2), timer=777 + later)
    profile = aieprof.load(np.concatenate([launch(), other]))
    assert ("timers-apart" in notices(profile)) == warned
    assert [trace.timer_origin for trace in profile.traces] == [777, 777]


def two_set_ups(second_id):
    again = TRACE_OPS.replace("@core", "@again").replace("id=1", f"id={second_id}")
    return device(TRACE_OPS + again.replace("INSTR_VECTOR", "ACTIVE"), "npu2")


def test_the_packet_id_tells_which_of_two_set_ups_held():
    profile = aieprof.load(launch(), design=two_set_ups(2))
    assert "2 aie.trace operations" in notices(profile)["slots-reconfigured"]
    assert (profile.traces[0].slots[2].event, len(warnings(profile))) == ("INSTR_VECTOR", 1)


def test_two_set_ups_with_one_id_name_no_slot():
    profile = aieprof.load(launch(), design=two_set_ups(1))
    assert "does not tell which held" in notices(profile)["slots-reconfigured"]
    assert profile.traces[0].slots[2].event is None


@pytest.mark.parametrize(
    ("other", "usable"),
    [
        (gemm.lowered(), True),
        (gemm.written().replace("matmul", "gelu"), False),
        (gemm.written(calls=6), False),
        (gemm.written(tiles=4), False),
    ],
    ids=["another stage", "another kernel", "another depth", "another size"],
)
def test_designs_beside_a_buffer_must_agree_to_be_used(tmp_path, other, usable):
    (tmp_path / "a.mlir").write_text(gemm.written())
    (tmp_path / "b.mlir").write_text(other)
    profile = aieprof.load(save(tmp_path / "trace.bin", launch()))
    assert (profile.design is not None) == usable
    assert warnings(profile) == ([] if usable else ["several-designs"])
    assert profile.traces[0].slots[0].event == "INSTR_EVENT_0"


def two_devices(sliced):
    slices = ", ".join(
        f'#aie.trace_slice<device = "{name}", sequence = "go", offset = {at}, size = 2048>'
        for name, at in (("first", 0), ("second", 2048))
    )
    main = f"aie.device(npu2) {{ aie.runtime_sequence() attributes {{s = [{slices}]}} {{ }} }}\n"
    body = gemm.written().removeprefix("module {").rstrip().removesuffix("}")
    devices = [
        body.replace("(npu2)", f"(npu2) @{name}").replace("matmul", kernel)
        for name, kernel in (("first", "norm"), ("second", "gemm"))
    ]
    return "".join([main if sliced else "", *devices])


@pytest.fixture
def shared_buffer(tmp_path):
    first = launch(calls=4, period=400)
    return save(tmp_path / "trace.bin", first, [0] * (512 - len(first)), launch(period=900))


def test_devices_that_share_a_buffer_are_not_mixed(shared_buffer, tmp_path):
    (tmp_path / "aie.mlir").write_text(two_devices(sliced=True))
    profile = aieprof.load(shared_buffer)
    assert (calls_of(profile), profile.design.kernels[1].function) == ([(0, 20)], "gemm")
    message = notices(profile)["several-devices"]
    assert "88% of them all, with a call every 900" in message
    assert "aie.mlir@first" in message
    other = aieprof.load(shared_buffer, design=f"{tmp_path}/aie.mlir@first")
    assert (calls_of(other), other.design.kernels[1].function) == ([(0, 4)], "norm")
    with pytest.raises(aieprof.AieprofError, match="Choose from first and second"):
        aieprof.load(shared_buffer, design=f"{tmp_path}/aie.mlir@third")


def test_without_slices_neither_device_is_taken_for_the_whole(shared_buffer):
    profile = aieprof.load(shared_buffer, design=two_devices(sliced=False))
    assert profile.design is None
    assert "@first and <design>@second" in notices(profile)["several-designs"]


class PrintsAsMlir:
    def __str__(self):
        return gemm.written()


@pytest.mark.parametrize("design", [gemm.written(), PrintsAsMlir()], ids=["text", "object"])
@pytest.mark.parametrize(
    "as_buffer",
    [
        np.asarray,
        np.ndarray.tobytes,
        np.ndarray.tolist,
        memoryview,
        lambda words: words.view(np.int8),
        lambda words: words.view(np.float32).reshape(-1, 8),
        lambda words: "".join(f"{word:08x}\n" for word in words).encode(),
    ],
)
def test_a_buffer_and_its_design_need_no_files(as_buffer, design):
    profile = aieprof.load(as_buffer(launch()), design=design)
    assert (calls_of(profile), warnings(profile)) == ([(0, 20)], [])
    assert aieprof.analyze(profile).functions[0].calls == 20


@pytest.mark.parametrize(
    ("buffer", "design", "message"),
    [
        (np.zeros(64, np.uint32), None, "all of its 64 words are zero"),
        (b"", None, "No trace reached the buffer"),
        (["a.txt", "b.txt"], None, "neither a path nor a trace buffer"),
        (launch(), object(), "neither a path nor MLIR"),
    ],
)
def test_what_is_no_buffer_or_no_design_is_refused(buffer, design, message):
    with pytest.raises(aieprof.AieprofError, match=message):
        aieprof.load(buffer, design=design)


def parser_json(path, edges):
    names = ["INSTR_EVENT_0", "INSTR_EVENT_1", "INSTR_VECTOR", "LOCK_STALL", "PORT_RUNNING_0"]
    records = [("process_name", 0, "core_trace for tile2,0")]
    records += [("thread_name", slot, name) for slot, name in enumerate(names)]
    heads = [{"name": n, "ph": "M", "pid": 0, "tid": t, "args": {"name": a}} for n, t, a in records]
    events = [{"name": "", "ph": ph, "pid": 0, "tid": slot, "ts": ts} for ph, slot, ts in edges]
    path.write_text(json.dumps(heads + events, indent=2))
    return path


EDGES = [("B", 3, 1), ("E", 3, 50), ("B", 0, 60), ("E", 0, 61), ("B", 3, 70), ("B", 1, 90)]


def test_the_parsers_json_gives_spans_and_says_what_it_lost(tmp_path):
    profile = aieprof.load(parser_json(tmp_path / "trace.json", EDGES), design=gemm.written())
    (trace,) = profile.traces
    assert (trace.tile, trace.runs.slot_cycles()[:4]) == ((0, 2), [1, 1, 0, 49 + 21])
    assert (trace.slots[4].label, warnings(profile)) == ("DMA S2MM 0 running", ["parsed-json"])


def test_the_parsers_json_gives_way_to_the_buffer_beside_it(tmp_path):
    parser_json(tmp_path / "trace.json", EDGES)
    save(tmp_path / "trace.bin", launch())
    assert calls_of(aieprof.load(tmp_path)) == [(0, 20)]


@pytest.mark.parametrize(
    ("edges", "kept", "message"),
    [(EDGES, -30, "cut short"), ([("B", 9, 1)], None, "not as mlir-aie"), ([], None, "no event")],
)
def test_a_damaged_json_is_refused(tmp_path, edges, kept, message):
    path = parser_json(tmp_path / "trace.json", edges)
    path.write_text(path.read_text()[:kept])
    with pytest.raises(aieprof.AieprofError, match=message):
        aieprof.load(path)


@pytest.mark.parametrize("case", ["upstream-test1", "upstream-test2"])
def test_real_json_gives_the_calls_of_its_buffer(corpus, case):
    folder = corpus / "npu" / case
    parsed, raw = (
        aieprof.analyze(aieprof.load(path)) for path in (folder / "upstream.json", folder)
    )
    assert parsed.functions[0].tile == raw.functions[0].tile
    assert parsed.functions[0].cycles == raw.functions[0].cycles
