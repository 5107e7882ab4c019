"""Which tiles, ports and clock a counter file's figures belong to."""

import json
from dataclasses import replace

import pytest

from aieprof import load
from aieprof.arch.switch_ports import SwitchPort
from aieprof.formats.manifest import Manifest, write_manifest
from aieprof.profile.profile import Source
from tests.formats.counters.csv_files import codes, design_with, header, message, polls, read
from tests.formats.vitis import work

ACTIVE, RUNNING, FINISHED_BD = 28, 3080, 3027
NPU1 = """module { aie.device(npu1) {
  %a = aie.tile(0, 2)
  %b = aie.tile(1, 2)
  %0 = aie.core(%a) { aie.end }
  %1 = aie.core(%b) { aie.end }
} }"""


def partitioned(folder, schema=2):
    config = work.control_config(schema)
    config["aie_metadata"]["driver_config"]["partition_overlay_start_cols"] = [20]
    config["aie_metadata"]["DeviceData"]["AIEFrequency"] = 1000
    folder.mkdir()
    work.save(folder, {"aie_control_config.json": config, "r.json": work.compiler_report()})
    return folder


def counted_at(folder, column):
    folder.mkdir()
    text = header(core=[f"{column},0,heat_map"]) + polls((column, 0, ACTIVE, 128, [0, 500, 900]))
    (folder / "aie_profile.csv").write_text(text)
    return folder


def on_npu(sets, *counters):
    return header(3, "win_device", **sets) + polls(*counters, timers=[0])


@pytest.mark.parametrize("schema", [1, 2])
def test_a_partitions_kernels_get_their_figures(aieprof, tmp_path, schema):
    run, design = counted_at(tmp_path / "run", 24), partitioned(tmp_path / "part", schema)
    report = json.loads(aieprof("report", run, "--design", design, "--format", "json").stdout)
    assert "design-mismatch" not in [each["code"] for each in report["notices"]]
    assert {tile["column"] for tile in report["tiles"]} == {24, 27}
    assert load(run, design=design).design.connections[0].sinks[0].memory == (25, 3)


@pytest.mark.parametrize(("column", "expected"), [(24, []), (4, ["design-mismatch"])])
def test_a_stored_design_is_moved_once_and_must_fit_its_run(tmp_path, column, expected):
    design = load(partitioned(tmp_path / "part")).design
    run = counted_at(tmp_path / "run", column)
    write_manifest(run, Manifest(Source.HARDWARE, design=design), force=False)
    stored = json.loads((run / "aieprof-run.json").read_text())["design"]
    assert (stored["start_column"], stored["kernels"][0]["tile"]) == (20, [4, 3])
    profile = load(run)
    assert (profile.design.kernels[0].tile, codes(profile)) == ((24, 3), expected)


@pytest.mark.parametrize("start", [1, 2, 3])
def test_an_npus_design_follows_its_counters_to_where_it_was_loaded(tmp_path, start):
    text = on_npu({"core": ["0,0,heat_map"]}, (start, 2, ACTIVE, 0, [700]))
    (tmp_path / "aie_profile.csv").write_text(text)
    (tmp_path / "aie.mlir").write_text(NPU1)
    profile = load(tmp_path)
    assert [kernel.tile.column for kernel in profile.design.kernels] == [start, start + 1]
    assert (profile.counters[0].metric_set, codes(profile)) == ("heat_map", ["no-timer"])


@pytest.mark.parametrize(("name", "s2mm"), [("output_channels", True), ("mm2s_channels", False)])
def test_the_npu_build_watches_the_output_only_for_an_mm2s_name(tmp_path, name, s2mm):
    counters = (1, 1, RUNNING, 0, [1000]), (1, 1, FINISHED_BD, 0, [16])
    profile = read(tmp_path, on_npu({"memory_tile": [f"0,0,{name}"]}, *counters))
    ports = [SwitchPort("dma", s2mm, 0), SwitchPort("dma", False, 0)]
    assert [each.port for each in profile.counters] == ports
    assert ("wrong-port-on-npu" in codes(profile)) == s2mm


@pytest.mark.parametrize("rows", [(0, 1), (3, 4)], ids=["relative", "absolute"])
def test_version_1_1_may_list_its_sets_by_absolute_rows(tmp_path, rows):
    text = header(core=[f"17,{rows[0]},heat_map", f"17,{rows[1]},stalls"]).replace("1.2", "1.1")
    profile = read(tmp_path, text + polls((17, 0, ACTIVE, 128, [0, 9]), (17, 1, 23, 128, [0, 9])))
    sets = [(each.tile, each.metric_set) for each in profile.counters]
    assert sets == [((17, 3), "heat_map"), ((17, 4), "stalls")]
    assert "set-not-measured" not in codes(profile)


@pytest.mark.parametrize(
    ("timer_mhz", "design_mhz", "samples", "expected", "warned"),
    [
        (1250, 1250, 6, 1250, True),
        (1000, 1250, 6, 1000, True),
        (1250, None, 100, 1250, True),
        (1250, None, 6, 1000, True),  # too short to measure the clock by
        (1005, 1000, 100, 1000, False),
        (2, 1000, 100, 1000, False),  # an emulator
    ],
)
def test_the_timers_decide_between_clocks(
    tmp_path, timer_mhz, design_mhz, samples, expected, warned
):
    timers = [5000 + poll * timer_mhz * 1000 for poll in range(samples)]
    text = header() + polls((4, 0, ACTIVE, 128, range(samples)), timers=timers)
    profile = read(tmp_path, text, design=replace(design_with(), clock_mhz=design_mhz))
    assert (profile.clock.mhz, "clocks-differ" in codes(profile)) == (expected, warned)
    if warned:
        assert f"use {expected} MHz" in message(profile, "clocks-differ")
