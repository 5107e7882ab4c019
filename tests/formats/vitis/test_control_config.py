import json
from dataclasses import replace

import pytest
from hypothesis import given

from aieprof.arch.generations import Generation, Tile
from aieprof.arch.interface_dma import Extent
from aieprof.design.structure import Direction, Graph, PortKind
from aieprof.design.validity import faults_of
from aieprof.device import offload
from aieprof.formats.vitis.work_folder import is_modelled, write_work_folder
from tests.device.bench import RegisterFile
from tests.formats.vitis import work
from tests.formats.vitis.mutation import damaged

NAME = "aie_control_config.json"


def read(folder, config):
    return work.read(work.save(folder, {NAME: config}))


def test_rows_become_absolute_and_nodes_get_their_names(tmp_path):
    design, _ = read(tmp_path, work.control_config())
    assert (design.geometry.generation, design.clock_mhz) == (Generation.AIE_ML, 1150)
    assert [(k.name, k.function, k.tile) for k in design.kernels] == [
        ("g.fir", "run_fir", (4, 3)),
        ("g.mix", "run_mix", (4, 4)),
        ("g.tap", "run_tap", (7, 5)),
    ]
    assert design.graphs == (Graph("g", ((4, 3), (4, 4), (7, 5)), ((5, 3),)),)
    assert [(p.name, p.kind, p.direction, p.channel) for p in design.ports] == [
        ("g.in", PortKind.PLIO, Direction.INPUT, None),
        ("g.out", PortKind.PLIO, Direction.OUTPUT, None),
        ("g.log", PortKind.GMIO, Direction.OUTPUT, 1),
    ]
    assert [(b.tile, b.s2mm_channels) for b in design.shared_buffers] == [((4, 2), (2,))]
    assert design.dma_name(Tile(4, 2), s2mm=True, channel=2) == "g.stage.in[0]"
    assert design.dma_name(Tile(6, 0), s2mm=True, channel=1) == "g.log"
    assert design.graph_iterator_event


def test_the_form_read_back_from_an_xclbin_is_the_same_design(tmp_path):
    def as_strings(value):
        if not isinstance(value, dict | list):
            return value if isinstance(value, str) else json.dumps(value)
        if isinstance(value, list):
            return [as_strings(each) for each in value] or ""
        return {key: as_strings(each) for key, each in value.items()} or ""

    config = work.control_config()
    config["aie_metadata"]["TraceGMIOs"] = {}
    expected, _ = read(tmp_path, config)
    metadata = as_strings(config["aie_metadata"])
    assert read(tmp_path, {"aie_trace_metadata": metadata})[0] == expected


def test_schema_2_lists_several_kernels_in_an_entry_and_has_external_buffers(tmp_path):
    config = work.control_config(2)
    metadata = config["aie_metadata"]
    entries = metadata["TileMapping"]["AIEKernelToTileMapping"]
    entries[0] |= {"graph": "g.a g.b", "function": "f.x h.y"}
    entries[1] |= {"function": "scale<1, 2>.z"}
    metadata["driver_config"]["partition_overlay_start_cols"] = [2, 6]
    metadata["GMIOs"] = {}
    metadata["ExternalBuffer"] = [
        {"portName": "g.ddr.out[0]", "direction": "mm2s", "shim_column": 2}
        | {"channel_number": 1, "stream_id": 7}
    ]
    design, _ = read(tmp_path, config)
    assert [k.name for k in design.kernels_at(Tile(6, 3))] == ["g.a.x", "g.b.y"]
    assert design.kernels_at(Tile(6, 4))[0].function == "scale<1, 2>"
    assert (design.ports[-1].direction, design.ports[-1].channel) == (Direction.INPUT, 1)
    assert design.start_column == 2


def test_schema_3_takes_its_tiles_from_the_kernel_mapping(tmp_path):
    config = work.control_config(3)
    config["aie_metadata"]["TileMapping"]["AIEKernelToTileMapping"][0]["dmaChannels"] = [
        {"column": 3, "row": 0, "channel": 1, "direction": "mm2s", "portName": "g.fir.out[0]"}
    ]
    design, _ = read(tmp_path, config)
    assert design.graphs[0].dma_tiles == design.kernels[0].dma_tiles == ((3, 3),)
    assert design.dma_name(Tile(3, 3), s2mm=False, channel=1) == "g.fir.out[0]"


def test_schema_3_has_no_kernel_for_an_entry_without_a_name_or_a_core(tmp_path):
    config = work.control_config(3)
    dma = {"column": 9, "row": 1, "channel": 0, "direction": "s2mm", "portName": "g.fifo"}
    config["aie_metadata"]["TileMapping"]["AIEKernelToTileMapping"] += [
        {"graph": "", "function": "", "tile": "aie", "column": 8, "row": 0},
        {"graph": "g", "function": "fifo", "tile": "", "column": 9, "row": 1, "dmaChannels": [dma]},
    ]
    design, _ = read(tmp_path, config)
    assert [kernel.name for kernel in design.kernels] == ["g.fir", "g.mix", "g.tap"]
    assert design.graphs == (Graph("g", ((4, 3), (4, 4), (7, 5)), ((9, 4),)),)


def test_trace_dmas_replace_the_trace_gmios_and_bring_their_descriptors(tmp_path):
    config = work.control_config(3)
    config["aie_metadata"]["TraceGMIOs"] = config["aie_metadata"]["GMIOs"]
    config["mladf_metadata"] = {
        "TraceShimDMAs": [
            {"shim_column": 2, "channel_number": 1, "buffer_descriptor_ids": [13, 14]},
            {"shim_column": 3, "channel_number": 1},
        ]
    }
    design, _ = read(tmp_path, config)
    buffers = offload.share_out(design, Extent(0x1000, 0x1000))
    queued = offload.changes_for(RegisterFile(design.geometry), buffers).strobes
    columns = [design.geometry.locate(write.address)[0].column for write in queued]
    assert (columns, [write.value for write in queued]) == ([2, 3], [13, 4])


def test_a_partition_that_overhangs_the_array_is_refused(tmp_path):
    config = work.control_config()
    config["aie_metadata"]["driver_config"]["partition_overlay_start_cols"] = [35]
    design, notices = read(tmp_path, config)
    assert design is None
    assert "puts a tile in column 42, off the array" in notices["unreadable-file"]


def test_kernels_that_share_a_variable_get_distinct_names(tmp_path):
    config = work.control_config()
    for entry in config["aie_metadata"]["TileMapping"]["AIEKernelToTileMapping"]:
        entry["function"] = "f.k"
    assert [k.name for k in read(tmp_path, config)[0].kernels] == ["g.k", "g.k#2", "g.k#3"]


def test_the_trace_config_decides_the_schema_and_another_design_is_left_out(tmp_path):
    other = work.control_config(3)
    other["aie_metadata"]["TileMapping"]["AIEKernelToTileMapping"].pop()
    files = {NAME: work.control_config(), "b.json": work.control_config(2), "c.json": other}
    design, notices = work.read(work.save(tmp_path, files))
    assert design.metadata_schema == 2
    assert "c.json describes another design" in notices["several-designs"]


TEXT = json.dumps(work.control_config(), indent=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (TEXT[:900], "it is cut short"),
        (TEXT.replace(":", "=", 1), "json:2: it is not valid JSON"),
        ("[" * 100_000, "deeper nesting"),
        (TEXT.replace('"major": 1', '"major": 4'), "Upgrade aieprof"),
        (TEXT.replace("driver_config", "other"), "x86 simulation"),
        (TEXT.replace('"hw_gen": 2', '"hw_gen": 77'), "hw_gen is 77"),
        (TEXT.replace('"column": 7', '"column": 38'), "2.column should be a whole number from 0"),
        (TEXT.replace('"shim_column": 6,', ""), "GMIOs.gmio0.shim_column is missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_config_is_refused_with_its_cause(tmp_path, content, cause):
    design, notices = read(tmp_path, content)
    assert design is None
    assert cause in notices["unreadable-file"]


@given(damaged(work.control_config(2)))
def test_any_damage_gives_a_sound_design_or_a_notice(tmp_path, config):
    design, notices = read(tmp_path, config)
    assert "unreadable-file" in notices if design is None else not list(faults_of(design))


@pytest.mark.parametrize("schema", [1, 2, 3])
def test_a_written_work_folder_reads_back(tmp_path, schema):
    design, _ = work.read(
        work.save(tmp_path, {NAME: work.control_config(schema), "4_0.map": work.LINKER_MAP})
    )
    write_work_folder(design, tmp_path / "Work", force=False)
    assert is_modelled(tmp_path / "Work")
    assert not is_modelled(tmp_path / NAME)
    assert (tmp_path / "Work/aie/4_0/Release/4_0.map").is_file()
    assert replace(work.read(tmp_path / "Work")[0], origin=design.origin) == design
