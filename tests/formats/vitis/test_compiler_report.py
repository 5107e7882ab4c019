from hypothesis import given

from aieprof.arch.generations import Tile
from aieprof.design.structure import Access, Direction, Endpoint, Parameter
from aieprof.design.validity import faults_of
from tests.formats.vitis import work
from tests.formats.vitis.mutation import damaged


def read(folder, report, config=None):
    files = {"compiler_report.json": report, "config.json": config or work.control_config()}
    return work.read(work.save(folder, files))


def routes(design):
    return {(c.source.node, *(sink.node for sink in c.sinks)) for c in design.connections}


def test_connections_have_their_buffers_banks_and_channels(tmp_path):
    design, _ = read(tmp_path, work.compiler_report())
    feed, multicast, *_ = design.connections
    assert (feed.name, feed.source) == ("g.fir.in[0]", Endpoint("g.in", Access.STREAM))
    assert feed.sinks == (
        Endpoint("g.fir", Access.BUFFER, 520, 2, Tile(5, 3), (0, 3), 1, port="in[0]"),
    )
    assert multicast.name == "g.fir.out[0]"
    assert [(s.node, s.count, s.dma_channel, s.asynchronous) for s in multicast.sinks] == [
        ("g.mix", 2, None, False),
        ("g.tap", 1, 0, True),
    ]
    assert routes(design) >= {("g.mix", "g.out"), ("g.tap", "g.log")}
    assert design.dma_name(Tile(4, 4), s2mm=False, channel=0) == "g.fir.out[0]"
    assert [kernel.repetition for kernel in design.kernels] == [1, 1, 4]
    assert design.unmodelled == ()


def test_ports_have_their_width_clock_type_and_file(tmp_path):
    port, _, gmio = read(tmp_path, work.compiler_report())[0].ports
    assert (port.width_bits, port.clock_mhz, port.data_file) == (64, 312.5, "in.txt")
    assert port.element_type == gmio.element_type == "cint16"


def test_it_reads_alone_and_says_what_it_lacks(tmp_path):
    design, notices = work.read(work.save(tmp_path, {"report.json": work.compiler_report()}))
    assert [graph.dma_tiles for graph in design.graphs] == [((4, 4), (5, 3), (7, 5))]
    assert (design.clock_mhz, design.unmodelled) == (None, ("gmio blocks",))
    assert "aie_control_config.json" in notices["design-incomplete"]


def test_kernels_on_one_core_are_in_schedule_order(tmp_path):
    report = work.compiler_report()
    places = report["mapping"]["blockInstanceMapping"]
    places["fir"]["coreInfo"] |= {"row": 1, "schedule": 1}
    design, _ = work.read(work.save(tmp_path, {"report.json": report}))
    assert [kernel.name for kernel in design.kernels_at(Tile(4, 4))] == ["g.mix", "g.fir"]


def test_a_packet_switch_is_seen_through_even_if_it_loops(tmp_path):
    report = work.compiler_report()
    report["blockTypes"]["split"] = {"type": "pktsplit"}
    report["blockInstances"]["split"] = {"blockType": "split"}
    del report["nets"]["net0"]["dstPort"]
    report["nets"]["net0"] |= {"dstInstance": "split", "dstPort": "split_pi0"}
    for number, sink in enumerate(["fir_pi0", "tap_pi0", "split_pi0"]):
        report["portInstances"][f"split_po{number}"] = {"blockInstance": "split"}
        work.connect(report, f"split_po{number}", sink)
    design, _ = read(tmp_path, report)
    assert routes(design) >= {("g.in", "g.fir"), ("g.in", "g.tap")}
    streams = {c.name: c.packet_streams for c in design.connections if c.source.node == "g.in"}
    assert streams == {"g.fir.in[0]": ("split",), "g.tap.in[0]": ("split",)}
    assert design.unmodelled == ()


def test_packets_broadcast_to_two_splits_are_one_multicast_for_each_output(tmp_path):
    report = work.compiler_report()
    report["blockTypes"]["split"] = {"type": "pktsplit"}
    report["nets"] = {}
    for split, sink in (("left", "fir_pi0"), ("right", "tap_pi0")):
        report["blockInstances"][split] = {"blockType": "split"}
        report["portInstances"][f"{split}_po0"] = {"blockInstance": split}
        work.connect(report, "in_po0", f"{split}_pi0")
        work.connect(report, f"{split}_po0", sink)
    (feed,) = read(tmp_path, report)[0].connections
    assert [sink.node for sink in feed.sinks] == ["g.fir", "g.tap"]
    assert (feed.source.node, feed.packet_streams) == ("g.in", ("left",))


def test_whatever_could_change_timing_unseen_is_listed(tmp_path):
    report = work.compiler_report()
    report["nets"]["net3"] |= {"fifoDepth": 32}
    report["nets"]["net4"] |= {"novelty": 1}
    report["mapping"]["DMAFIFO"] = {"fifo0": {}}
    report["blockTypes"]["host"] = {"type": "function"}
    report["blockInstances"]["host"] = {"blockType": "host"}
    work.connect(report, "host_po0", "fir_pi1")
    design, _ = read(tmp_path, report)
    assert [connection.fifo_depth for connection in design.connections] == [None, None, 32, None]
    assert design.unmodelled == (
        "a DMA FIFO whose connection is not stated",
        "the connection setting novelty",
    )


def test_margins_parameters_and_dma_fifos_are_facts_of_the_design(tmp_path):
    report, config = work.compiler_report(), work.control_config()
    report["portInstances"]["fir_pi0"]["margin"] = 16
    report["nets"]["net3"] |= {"fifoDepth": 32}
    report["nets"]["net4"] |= {"fifoDepth": 512}
    report["mapping"]["DMAFIFO"] = {"fifo0": {}}
    taps = {"port_name": "g.fir.in[1]", "is_input": True, "number_of_bytes": 64}
    config["aie_metadata"]["RTPs"] = {"rtp0": taps | {"is_asynchronous": True}}
    design, _ = read(tmp_path, report, config)
    (sink,) = design.connections[0].sinks
    assert (sink.size_bytes, sink.margin_bytes) == (520, 16)
    assert [c.fifo_in_memory for c in design.connections] == [False, False, False, True]
    assert design.kernels[0].parameters == (Parameter("in[1]", Direction.INPUT, False, 64),)
    assert design.unmodelled == ()


def test_the_mapped_graph_of_2021_gives_the_connections(tmp_path):
    design, notices = work.read(work.save(tmp_path, work.work_folder_of_2021()))
    feed, drain = design.connections
    assert feed.source.node == "in"
    assert feed.sinks == (
        Endpoint("g.fir", Access.BUFFER, 512, 2, Tile(4, 4), (0, 2), 1, port="in[0]"),
    )
    assert (drain.source.dma_channel, drain.sinks[0].node) == (0, "out")
    assert [(port.width_bits, port.clock_mhz) for port in design.ports] == [(32, 250)] * 2
    assert "unreadable-file" not in notices


@given(damaged(work.work_folder_of_2021()["Work/temp/g_mapped.json"]))
def test_any_damage_to_a_mapped_graph_leaves_a_sound_design(tmp_path, graph):
    files = work.work_folder_of_2021() | {"Work/temp/g_mapped.json": graph}
    assert not list(faults_of(work.read(work.save(tmp_path, files))[0]))


def test_a_report_of_another_build_is_left_out(tmp_path):
    report = work.compiler_report()
    report["mapping"]["blockInstanceMapping"]["tap"]["coreInfo"]["column"] = 9
    design, notices = read(tmp_path, report)
    assert (len(design.kernels), design.connections) == (3, ())
    assert "other tiles" in notices["unreadable-file"]


@given(damaged(work.compiler_report()))
def test_any_damage_leaves_a_sound_design(tmp_path, report):
    design, _ = read(tmp_path, report)
    assert len(design.kernels) == 3
    assert not list(faults_of(design))
