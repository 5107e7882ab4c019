from tests.formats.vitis import work

STREAM = {"column": 7, "stream_id": 2, "direction": "me_to_pl", "bus_width": 128}
SIMULATOR = {
    "SimulationConfig": {
        "phy_device_file": "xcvc1902-vsva2197-2MP-e-S",
        "aie_freq": 1e9,
        "pl_ip_block": [
            {"name": "i2", "arguments": ["out.txt"], "pl_freq": 2.5e8, "axi_stream": [STREAM]}
        ],
    }
}
MAPPING = """\
Block Mapping Report:
Block:Function Name  CR(x,y)/IO(x)  Schedule  Utilization  Variable Name  Graph Name
i0:dot<4, 2>         CR(5,0)               0        1.000  k[0]           top
i1:dot<4, 2>         CR(6,1)               0        1.000  k[0]           top
i2:PLIO              IO(7)                                 result         top
Port Mapping Report:
MG(1,0):0   sysmem1   0x00f40  4260  main   CR(2,0)  a  b
"""
NAMES = """\
BUFFER,FROM_INSTANCE.PORT,TO_INSTANCE.PORT
PT0,"top.left.k[0],","(5, 0)"
PT1,"top.right.k[0],","(6, 1)"
"""


def test_the_lesser_reports_give_kernels_ports_and_clock(tmp_path):
    files = {"scsim_config.json": SIMULATOR, "report.txt": MAPPING, "Map_Report.csv": NAMES}
    design, notices = work.read(work.save(tmp_path, files))
    assert [(k.name, k.function, k.tile) for k in design.kernels] == [
        ("top.left.k[0]", "dot<4, 2>", (5, 1)),
        ("top.right.k[0]", "dot<4, 2>", (6, 2)),
    ]
    assert [(p.name, p.direction, p.column, p.clock_mhz) for p in design.ports] == [
        ("top.result", "output", 7, 250)
    ]
    assert design.clock_mhz == 1000
    assert "compiler_report.json" in notices["design-incomplete"]


def test_a_config_without_a_tile_mapping_gets_its_kernels_from_the_report(tmp_path):
    config = work.control_config()
    del config["aie_metadata"]["TileMapping"]
    design, _ = work.read(work.save(tmp_path, {"config.json": config, "report.txt": MAPPING}))
    assert [(k.name, k.tile) for k in design.kernels] == [
        ("top.k[0]", (5, 3)),
        ("top.k[0]#2", (6, 4)),
    ]


def test_the_array_of_an_unknown_part_is_not_guessed(tmp_path):
    config = {"SimulationConfig": {"phy_device_file": "xcve2302-sfva784"}}
    design, notices = work.read(work.save(tmp_path, {"scsim_config.json": config}))
    assert design is None
    assert "xcve2302" in notices["unreadable-file"]


def test_the_simulators_config_places_a_mapped_graph_that_has_no_control_config(tmp_path):
    files = work.work_folder_of_2021()
    del files["Work/ps/c_rts/aie_control_config.json"]
    blocks = [
        {"name": name, "pl_freq": 2.5e8, "axi_stream": [STREAM | {"direction": direction}]}
        for name, direction in (("in", "pl_to_me"), ("out", "me_to_pl"))
    ]
    simulator = {"SimulationConfig": SIMULATOR["SimulationConfig"] | {"pl_ip_block": blocks}}
    files["Work/config/scsim_config.json"] = simulator
    design, _ = work.read(work.save(tmp_path, files))
    ends = [(each.source.node, each.sinks[0].node) for each in design.connections]
    assert ends == [("In", "g.fir"), ("g.fir", "Out")]
    assert (design.clock_mhz, design.kernels[0].tile) == (1000, (4, 1))
