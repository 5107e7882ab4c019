import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aieprof import load
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.metric_sets import CORE_PREFIX, Kind, metric_sets
from aieprof.arch.switch_ports import SwitchPort
from aieprof.formats.xrt_trace import functions
from aieprof.formats.xrt_trace.config import CONFIG_NAME, Watched, read_config
from aieprof.formats.xrt_trace.generation import possible_generations
from tests.formats.vitis import work
from tests.formats.vitis.mutation import damaged
from tests.formats.xrt_trace.recording import (
    DATA_NAME,
    FIR,
    addresses_of,
    codes,
    configure,
    report,
    save,
    timed,
    times_of,
)

MAIN, KERNEL, HELPER = 0x110, 0x200, 0x310
LINKER_MAP = work.LINKER_MAP.replace(
    "Weak)\n", "Weak)\n    0x00000310..0x0000032f (32 items) : a.o::_Z4stepv (Function, Global)\n"
)
# Three calls of 300 cycles, each with 50 in a callee.
MARKS = [
    (start + delay, kind, address)
    for start in (1000, 2000, 3000)
    for delay, kind, address in (
        (0, "call", MAIN),
        (100, "call", KERNEL + 20),
        (150, "return", HELPER + 8),
        (300, "return", KERNEL + 200),
    )
]
FUNCTIONS = configure(FIR, Module.CORE, "functions")


def with_design(folder, linker_map=LINKER_MAP):
    (folder / "Work").mkdir()
    files = {"aie_control_config.json": work.control_config(), "4_0.map": linker_map}
    work.save(folder / "Work", files | {"compiler_report.json": work.compiler_report()})
    return folder


def rows(document):
    members = ("calls", "cycles", "inclusive_cycles")
    return {row["name"]: tuple(row[key] for key in members) for row in document["functions"]}


@pytest.fixture
def run(tmp_path):
    return save(tmp_path, [FUNCTIONS], [times_of(MARKS), addresses_of(MARKS)])


def test_calls_are_nested_and_named_after_the_function_that_returns(aieprof, run):
    document = report(aieprof, with_design(run))
    assert rows(document) == {"run_fir<8>": (3, 750, 900), "step": (3, 150, 150)}
    assert not {n["code"] for n in document["notices"] if n["severity"] != "info"}


def test_without_symbols_calls_go_by_address(aieprof, run):
    document = report(aieprof, run)
    assert rows(document) == {"0x110": (3, 750, 900), "0x214": (3, 150, 150)}
    assert "no-symbols" in codes(document)


@pytest.mark.parametrize("name", [CONFIG_NAME, DATA_NAME])
def test_either_file_finds_the_other(aieprof, run, name):
    assert rows(report(aieprof, run / name)) == rows(report(aieprof, run))


def test_one_function_called_from_two_places_is_one_row(aieprof, tmp_path):
    marks = [(10, "call", 300), (20, "return", 900), (30, "call", 280), (40, "return", 900)]
    save(tmp_path, [FUNCTIONS], [times_of(marks), addresses_of(marks)])
    assert rows(report(aieprof, tmp_path)) == {"0x118": (2, 20, 20)}


def test_a_trace_that_starts_and_ends_inside_a_function_keeps_its_whole_calls(aieprof, tmp_path):
    save(tmp_path, [FUNCTIONS], [times_of(MARKS[2:-1]), addresses_of(MARKS[2:-1])])
    assert rows(report(aieprof, tmp_path)) == {"0x110": (1, 250, 300), "0x214": (2, 100, 100)}


def test_calls_beyond_the_last_address_are_timed_but_not_named(aieprof, tmp_path):
    save(tmp_path, [FUNCTIONS], [times_of(MARKS), addresses_of(MARKS[:8], end=None)])
    document = report(aieprof, tmp_path)
    assert rows(document) == {
        "0x110": (1, 250, 300),
        "0x214": (1, 50, 50),
        "unknown (depth 1)": (2, 500, 600),
        "unknown (depth 2)": (2, 100, 100),
    }
    assert "unnamed-calls" in codes(document)


def test_under_a_dma_set_a_delayed_core_unit_is_lined_up_by_its_start(aieprof, tmp_path):
    marks = [
        mark
        for start, site in ((100, 16), (1100, 32), (2100, 16), (3100, 32))
        for mark in ((start, "call", site), (start + site, "return", 1000 + site))
    ]
    config = configure(FIR, Module.CORE, "all_dma", start="PERF_CNT_1")
    save(tmp_path, [config], [times_of(marks), addresses_of(marks[2:], start=900)])
    assert rows(report(aieprof, tmp_path)) == {
        "unknown (depth 1)": (1, 16, 16),
        "0x10": (1, 16, 16),
        "0x20": (2, 64, 64),
    }


def test_the_symbols_of_another_build_are_noticed(aieprof, run):
    document = report(aieprof, with_design(run, work.LINKER_MAP.replace("run_fir", "run_iir")))
    assert codes(document) >= {"stale-symbols", "inlined-kernels"}
    assert "0x214" in rows(document)


def test_another_design_lends_no_names(aieprof, tmp_path):
    other = Tile(9, 3)
    streams = [times_of(MARKS), addresses_of(MARKS), times_of(MARKS, other)]
    save(tmp_path, [FUNCTIONS, replace(FUNCTIONS, tile=other)], streams)
    document = report(aieprof, with_design(tmp_path))
    assert "design-mismatch" in codes(document)
    assert "step" not in rows(document)


def test_too_many_calls_are_left_out_with_a_warning(aieprof, run, monkeypatch):
    monkeypatch.setattr(functions, "MARK_LIMIT", 10)
    document = report(aieprof, run)
    assert (rows(document), "too-many-calls" in codes(document)) == ({}, True)


SETS = [
    (generation, module, each)
    for generation in Generation
    for module in (Module.CORE, Module.MEMORY_TILE, Module.INTERFACE)
    for each in metric_sets(Kind.TRACE, module, generation)
    if each.name != "execution"
]


@pytest.mark.parametrize("generation", Generation)
def test_every_trace_set_gets_its_real_events(tmp_path, generation):
    sets = [(module, each) for own, module, each in SETS if own is generation]
    tiles, streams, expected = [], [], {}
    for column, (module, each) in enumerate(sets):
        tile = Tile(column, {Module.CORE: 3, Module.MEMORY_TILE: 1}.get(module, 0))
        recipe = each.recipe(generation, gmio="details" in each.name)
        tiles.append(configure(tile, module, each.name, generation))
        streams.append(timed(tile, Module.MEMORY if module is Module.CORE else module, [[(5, 6)]]))
        events = [e.removeprefix(CORE_PREFIX) for e in recipe.memory_events or recipe.events]
        expected[tile] = events + ["NONE"] * (8 - len(events))
        assert generation in possible_generations([replace(tiles[-1], tile=Tile(0, tile.row))])
    traces = load(save(tmp_path, tiles, streams), generation=generation).traces
    assert {trace.tile: [slot.event for slot in trace.slots] for trace in traces} == expected
    assert not any(slot.unmasked for trace in traces for slot in trace.slots)


def slots_of(folder, config, module):
    save(folder, [config], [timed(config.tile, module, [[(5, 6)]])])
    return load(with_design(folder)).traces[0].slots


def test_dma_ports_get_the_designs_names(tmp_path):
    slots = slots_of(tmp_path, configure(Tile(5, 3), Module.CORE, "all_dma"), Module.MEMORY)
    assert [slot.label for slot in slots[2:6]] == [
        "DMA MM2S 0 running",
        "DMA MM2S 1 running",
        "DMA S2MM 0 running",
        "g.fir.in[0] running",
    ]


def test_a_selector_gives_its_channel(tmp_path):
    channels = (Watched(2, True), Watched(5, True))
    config = configure(Tile(4, 2), Module.MEMORY_TILE, "input_channels", s2mm=channels)
    first, second, *_ = slots_of(tmp_path, config, Module.MEMORY_TILE)
    assert (first.name, second.port) == ("g.stage.in[0]", SwitchPort("dma", True, 5))


def test_ports_keep_their_order_when_xrt_took_other_monitors(tmp_path):
    ports = (Watched(0, True, "g.out"), Watched(1, False))
    running_3, stalled_3, running_5 = 90, 91, 98
    events = (running_3, stalled_3, running_5)
    config = configure(Tile(4, 0), Module.INTERFACE, "input_ports", ports=ports, events=events)
    slots = slots_of(tmp_path, config, Module.INTERFACE)
    assert [s.label for s in slots[:3]] == ["g.out running", "g.out stalled", "g.in running"]
    assert slots[0].port == SwitchPort("south", True, 0)


@pytest.mark.parametrize(
    ("rises", "falls", "cycles"),
    [([10, 50], [30, 55], 25), ([9990], [11], 20), ([10, 20], [30], None), ([], [], None)],
)
def test_a_level_is_rebuilt_only_from_edges_that_alternate(aieprof, tmp_path, rises, falls, cycles):
    config = configure(FIR, Module.CORE, "mm2s_channels_stalls")
    spans = [[(5, 6)], [], [], *([(t, t + 1) for t in edges] for edges in (rises, falls))]
    save(tmp_path, [config], [timed(FIR, Module.MEMORY, spans)])
    document = report(aieprof, tmp_path, "--generation", "aie-ml")
    events = {row["event"]: row["cycles"] for row in document["events"]}
    assert events.get("DMA_MM2S_0_STALLED_LOCK") == cycles
    assert events["EDGE_DETECTION_EVENT_0"] == len(rises)


def test_the_generation_is_deduced_where_it_can_be_and_never_guessed(aieprof, run):
    assert report(aieprof, run)["generation"] is None
    lowest = Tile(4, 1)
    save(run, [replace(FUNCTIONS, tile=lowest)], [times_of(MARKS, lowest)])
    assert report(aieprof, run)["generation"] == "aie"
    assert "generation-mismatch" in codes(report(aieprof, run, "--generation", "aie-ml"))


def test_a_partition_loaded_at_another_column_is_matched(aieprof, tmp_path):
    moved = Tile(6, 3)
    save(tmp_path, [FUNCTIONS], [times_of(MARKS, moved), addresses_of(MARKS, moved)])
    assert {row["column"] for row in report(aieprof, tmp_path)["functions"]} == {6}
    assert rows(report(aieprof, with_design(tmp_path))).keys() == {"run_fir<8>", "step"}


def test_each_configuration_takes_the_files_with_its_id(run):
    names = {"config": "aie_event_runtime_config_1.json", "data": "aie_trace_gmio_1_0.txt"}
    save(run, [configure(FIR, Module.CORE, "all_stalls")], [times_of(MARKS)], **names)
    traces = load(run).traces
    assert [(t.pass_index, t.slots[2].event) for t in traces] == [(0, "NONE"), (1, "MEMORY_STALL")]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        (DATA_NAME, None, "no-trace-data"),
        (DATA_NAME, "\n", "unreadable-file"),
        (CONFIG_NAME, None, "no-slot-names"),
        (CONFIG_NAME, '{"EventTraceConfigs": [{"Tra', "no-slot-names"),
        (CONFIG_NAME, '{"EventTraceConfigs": [{"TraceConfig": {"TileTraceConfig": [""]}}]}', None),
    ],
)
def test_a_missing_or_bad_file_is_explained(aieprof, run, name, content, code):
    (run / name).unlink()
    if content:
        (run / name).write_text(content)
    result = aieprof("report", run, "--format", "json")
    if result.exit_code == 2:
        assert (name, "it is empty" in result.stderr) == (DATA_NAME, True)
        return
    document = json.loads(result.stdout)
    assert (code or "no-slot-names") in codes(document)
    assert bool(document["events"]) == (name == CONFIG_NAME)


def test_units_that_sent_nothing_are_named(aieprof, tmp_path):
    tiles = [FUNCTIONS, replace(FUNCTIONS, tile=Tile(7, 5))]
    document = report(aieprof, save(tmp_path, tiles, [times_of(MARKS), addresses_of(MARKS)]))
    (message,) = (n["message"] for n in document["notices"] if n["code"] == "silent-units")
    assert "tile (7, 5)" in message


def test_a_written_configuration_reads_back(run):
    (config,) = read_config(run / CONFIG_NAME)
    assert (config.tile, config.metric_set) == (FIR, "functions")
    assert config.units[Module.CORE].broadcasts[:4] == (28, 34, 35, 36)


@given(data=st.data())
def test_any_damage_to_the_configuration_keeps_the_events(tmp_path, data):
    config = configure(FIR, Module.CORE, "all_stalls_dma")
    save(tmp_path, [config], [times_of(MARKS), addresses_of(MARKS)])
    document = json.loads((tmp_path / CONFIG_NAME).read_text())
    work.save(tmp_path, {CONFIG_NAME: data.draw(damaged(document))})
    assert load(tmp_path).traces[0].runs.slot_cycles()[:2] == [6, 6]


@pytest.mark.parametrize("content", ["", "0x0\n" * 64])
def test_a_run_whose_only_trace_is_empty_is_unusable(aieprof, tmp_path, content):
    save(tmp_path, [configure(FIR, Module.CORE, "functions")], [times_of([(5, "call", 16)])])
    (tmp_path / DATA_NAME).write_text(content)
    result = aieprof("report", tmp_path)
    assert result.exit_code == 2
    assert "No trace reached the buffer" in result.stderr


def test_only_xrts_own_files_are_taken_for_hardware_without_a_manifest(tmp_path):
    save(tmp_path, [configure(FIR, Module.CORE, "functions")], [times_of([(5, "call", 16)])])
    assert load(tmp_path).source is None
    document = json.loads((tmp_path / CONFIG_NAME).read_text())
    del document["writer"]
    (tmp_path / CONFIG_NAME).write_text(json.dumps(document))
    assert load(tmp_path).source == "hardware"
