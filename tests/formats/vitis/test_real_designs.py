import json
import re
from collections import Counter

import pytest

from aieprof.arch.generations import Tile
from aieprof.design.structure import Access
from aieprof.design.validity import faults_of
from tests.formats.vitis import work

HETEROSVD = "aiesim/heterosvd-128core-2023.2"


@pytest.mark.parametrize(
    ("folder", "kernels", "ports", "connections", "programs", "mhz", "lacks"),
    [
        ("work/aca-1core", 1, 3, 3, 1, 1250, None),
        ("work/hpps-12core", 12, 10, 21, 12, 1250, None),
        ("work/rtda-aieml", 3, 8, 9, 0, 1250, "map or ELF"),
        ("work/swaie-libadf", 1, 2, 2, 0, 1250, "map or ELF"),
        ("work/xrt-unittest-trace-config", 2, 2, 0, 0, 1150, "compiler_report.json"),
        ("work/charm-mlp-large", 384, 80, 0, 0, 1000, "aie_control_config.json"),
        (HETEROSVD, 128, 6, 272, 1, 1250, "127 of its 128 cores"),
    ],
)
def test_each_folder_gives_what_it_holds_and_says_what_it_lacks(
    corpus, folder, kernels, ports, connections, programs, mhz, lacks
):
    design, notices = work.read(corpus / folder)
    held = (design.kernels, design.ports, design.connections, design.programs)
    assert [len(each) for each in held] == [kernels, ports, connections, programs]
    assert len({node.name for node in (*design.kernels, *design.ports)}) == kernels + ports
    assert design.clock_mhz == mhz
    assert not list(faults_of(design))
    assert list(notices) == (["design-incomplete"] if lacks else [])
    assert lacks is None or lacks in notices["design-incomplete"]


def test_hpps_has_its_cores_by_name(corpus):
    design, _ = work.read(corpus / "work/hpps-12core")
    (kernel,) = design.kernels_at(Tile(26, 2))
    assert kernel.name == "aie_graph.joint_entropy[0]"
    assert len({kernel.tile for kernel in design.kernels}) == 12


def test_rtda_has_absolute_rows_and_its_cascade(corpus):
    design, _ = work.read(corpus / "work/rtda-aieml")
    assert {kernel.tile for kernel in design.kernels} == {(17, 3), (18, 3), (20, 3)}
    (cascade,) = (c for c in design.connections if c.source.access is Access.CASCADE)
    assert cascade.sinks[0].node == "g.dense2.m_mat_vec_mulKernels[1]"


def test_buffers_agree_with_the_compilers_own_table(corpus):
    design, _ = work.read(corpus / HETEROSVD)
    table = (corpus / HETEROSVD / "Work/reports/TopGraph_mapping_analysis_report.txt").read_text()
    listed = {}
    for *place, port, graph in re.findall(
        r" buffer +mem +\w+ +MG\((\d+),(\d+)\):(\d) +\w+ +\d+ +(\S+) +(\S+)", table
    ):
        column, row, bank = map(int, place)
        listed.setdefault((graph, port), []).append((Tile(column, row + 1), bank))
    ours = {
        (end.node.split(".")[0], f"{end.node.split('.')[-1]}.{end.port}"): [
            (end.memory, bank) for bank in end.banks
        ]
        for connection in design.connections
        for end in (connection.source, *connection.sinks)
        if end.access is Access.BUFFER
    }
    assert len(ours) == 496
    assert ours == listed
    assert design.programs[Tile(17, 8)].size_bytes == 3528


def test_heterosvd_has_eight_packets_on_each_port(corpus):
    design, _ = work.read(corpus / HETEROSVD)
    streams = Counter(name for each in design.connections for name in each.packet_streams)
    assert (len(streams), {*streams.values()}, design.unmodelled) == (6, {8}, ())


def test_the_design_that_xrt_was_run_on_reads(shared, tmp_path):
    config = json.loads((shared / "reference/ini_cases.json").read_text())["design"]
    design, _ = work.read(work.save(tmp_path, {"config.json": config}))
    assert [graph.name for graph in design.graphs] == ["g1", "g10"]
    assert design.graphs[0].dma_tiles == ((4, 3), (6, 5))
    assert [buffer.tile for buffer in design.shared_buffers] == [(4, 1), (5, 2)]


def test_the_report_on_a_work_folder_lists_its_cores(aieprof, corpus):
    folders = sorted((corpus / "work").iterdir())
    assert len(folders) >= 6
    for folder in folders:
        document = json.loads(aieprof("report", folder, "--format", "json").stdout)
        listed = {name for tile in document["tiles"] for name in tile["kernels"]}
        assert listed == {kernel.name for kernel in work.read(folder)[0].kernels}
