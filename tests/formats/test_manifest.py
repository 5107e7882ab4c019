import json
import subprocess
import sys
from dataclasses import dataclass, fields, replace

import pytest
from hypothesis import given

from aieprof.arch.generations import Generation
from aieprof.design.structure import Design
from aieprof.design.validity import faults_of
from aieprof.errors import InputError
from aieprof.formats.manifest import (
    MANIFEST_NAME,
    Manifest,
    Pass,
    manifest_text,
    read_manifest,
    write_manifest,
)
from aieprof.notices import Notice
from aieprof.profile.profile import Source
from tests.formats.vitis import work
from tests.formats.vitis.mutation import damaged

END = {"node": "k", "access": "buffer", "size_bytes": 64, "count": 2, "memory": [0, 1]}
END |= {"banks": [0, 1], "dma_channel": 0, "asynchronous": True, "port": "in[0]"}
PORT = {"name": "p", "graph": "g", "kind": "gmio", "direction": "input", "column": 2}
PORT |= {"stream_id": 3, "channel": 0, "logical_name": "P", "width_bits": 32, "clock_mhz": 300.0}
PORT |= {"element_type": "int32", "data_file": "p.txt"}
VERSION_1 = {
    "version": 1,
    "source": "model",
    "generation": "aie-ml",
    "clock_mhz": 1000.0,
    "passes": [{"folder": "pass1", "description": "stalls"}],
    "notices": [{"code": "deadlock", "severity": "error", "message": "It hung."}],
    "design": {
        "geometry": {"generation": "aie-ml", "hw_gen": 2, "columns": 38, "memory_tile_rows": 2}
        | {"core_rows": 8, "base_address": 16, "column_shift": 23, "row_shift": 18},
        "clock_mhz": 1000.0,
        "graphs": [{"name": "g", "core_tiles": [[0, 3]], "dma_tiles": [[0, 4]]}],
        "kernels": [
            {"name": "k", "function": "f", "graph": "g", "tile": [0, 3], "repetition": 2}
            | {"selector": "f.k", "dma_tiles": [[0, 4]]}
        ],
        "ports": [PORT],
        "trace_ports": [PORT],
        "shared_buffers": [
            {"name": "b", "graph": "g", "tile": [0, 1], "size_bytes": 8, "count": 2}
            | {"s2mm_channels": [0], "mm2s_channels": [1]}
        ],
        "connections": [
            {"name": "c", "source": {"node": "p", "access": "stream"}, "sinks": [END]}
            | {"fifo_depth": 8}
        ],
        "dma_channels": [{"tile": [0, 1], "s2mm": True, "number": 0, "name": "b.in"}],
        "start_column": 1,
        "metadata_schema": 2,
        "event_trace": "functions",
        "graph_iterator_event": True,
        "unmodelled": ["packet switching"],
        "core_loops": [{"steps": [{"verb": "call", "name": "k"}]}],
    },
    "files": [{"name": "pass1/aie_profile.csv", "size_bytes": 3, "sha256": "ab"}],
    "programs": [
        {
            "tiles": [[0, 3]],
            "program": {"symbols": [{"address": 0, "size": 16, "name": "f"}], "size_bytes": 16},
        }
    ],
}


def read(folder, document):
    return read_manifest(work.save(folder, {MANIFEST_NAME: document}) / MANIFEST_NAME)


def test_every_member_of_version_1_keeps_its_name(tmp_path):
    write_manifest(tmp_path, read(tmp_path, VERSION_1), force=True)
    assert json.loads((tmp_path / MANIFEST_NAME).read_text()) == VERSION_1


def test_a_design_and_its_symbols_survive(tmp_path):
    design = replace(work.whole(tmp_path), origin=str(tmp_path / MANIFEST_NAME))
    passes, notices = (Pass("a"), Pass("b", "trace")), (Notice.error("host-failed", "Status 3."),)
    manifest = Manifest(Source.HARDWARE, Generation.AIE_ML, 1150, passes, design, notices)
    write_manifest(tmp_path, manifest, force=False)
    assert read_manifest(tmp_path / MANIFEST_NAME) == manifest


def test_stored_columns_count_from_the_start_of_the_partition(tmp_path):
    design = read(tmp_path, VERSION_1).design
    assert (design.start_column, design.kernels[0].tile, design.ports[0].column) == (1, (1, 3), 3)
    assert list(design.programs) == [(1, 3)]


def test_a_new_field_of_the_design_changes_no_file(tmp_path):
    @dataclass(frozen=True)
    class Wider(Design):
        colour: str = ""

    manifest = read(tmp_path, VERSION_1)
    wider = Wider(**{each.name: getattr(manifest.design, each.name) for each in fields(Design)})
    text = manifest_text(replace(manifest, design=replace(wider, colour="red")))
    assert text == manifest_text(manifest)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2, "new": 1', "its version is 2.*Upgrade aieprof"),
        ('"version": 1,', "", "version is missing"),
        ('"model"', '"board"', "source: Input should be 'hardware'"),
        ('"repetition"', '"cycles"', "design.kernels.0.cycles is not a known member"),
        ('"repetition": 2', '"repetition": 0', "the repetition of k should be above 0"),
        ('"pass1"', '"../other"', "not inside the run folder"),
        ('"pass1/aie', '"/aie', "the file '/aie_profile.csv' is not inside the run folder"),
        ("1000.0", "0", "clock_mhz should be above 0"),
        ("1000.0", "NaN", "clock_mhz"),
        ('"aie-ml"', '"aie"', "generation differs"),
        ('"node": "p"', '"node": "q"', "names q, which is not a node"),
        ('"tile": [0, 3]', '"tile": [0, 1]', r"k is placed at \(1, 1\)"),
    ],
)
def test_errors_name_the_member(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, json.dumps(VERSION_1).replace(old, new, 1))


@given(damaged(VERSION_1))
def test_any_damage_is_refused_or_harmless(tmp_path, document):
    try:
        design = read(tmp_path, document).design
    except InputError as error:
        assert MANIFEST_NAME in str(error)
    else:
        assert design is None or not list(faults_of(design))


def test_importing_it_does_not_import_pydantic():
    code = "import sys, aieprof.formats.manifest; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
