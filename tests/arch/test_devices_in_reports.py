"""Facts of the tables that figures and findings depend on."""

import json

import pytest

from aieprof.arch.geometry import DEVICES
from aieprof.design.placement import moved
from aieprof.design.structure import Design
from tests.formats.counters.csv_files import INTERVAL, header, polls
from tests.formats.vitis import work

STALLED, ACTIVE, STREAM_GET = 22, 28, 40
STREAMING = """
version = 1
device = "vek385"
[ports]
in = { width_bits = 128, clock_mhz = 625 }
out = { width_bits = 128, clock_mhz = 625 }
[kernels]
k = { cycles = 520 }
[connections]
a = { from = "in", to = "k", bytes = 4096, access = "stream" }
b = { from = "k", to = "out", bytes = 4096, access = "stream" }
"""


@pytest.mark.parametrize(("device", "columns"), [("npu1", 4), ("npu2", 8), ("vc1902", 50)])
def test_a_design_may_use_the_columns_that_the_driver_gives_out(device, columns):
    geometry = DEVICES[device]
    loaded = moved(Design(geometry), geometry.usable_columns.start)
    assert len(loaded.partition) == len(Design(geometry).partition) == columns
    assert loaded.partition == geometry.usable_columns


def test_a_core_of_aie_ml_v2_reads_four_bytes_a_cycle(aieprof, tmp_path):
    counts = [poll * INTERVAL for poll in range(4)]
    text = header(5, core=["4,0,read_throughputs"]) + polls((4, 0, STREAM_GET, 128, counts))
    (tmp_path / "aie_profile.csv").write_text(text)
    metrics = json.loads(aieprof("report", tmp_path, "--format", "json").stdout)["metrics"]
    rates = [each["value"] for each in metrics if each["name"] == "stream_read_throughput_mb_s"]
    assert rates == [pytest.approx(4000)]


def test_a_modelled_core_of_aie_ml_v2_streams_four_bytes_a_cycle(aieprof, tmp_path):
    (tmp_path / "stream.toml").write_text(STREAMING)
    assert aieprof("run", tmp_path / "stream.toml", "-o", tmp_path / "run").exit_code == 0
    report = json.loads(aieprof("report", tmp_path / "run", "--format", "json").stdout)
    assert 1024 <= report["period_cycles"] < 1100


def test_spare_cores_are_counted_within_the_partition(aieprof, tmp_path):
    config = work.control_config()
    config["aie_metadata"]["driver_config"]["partition_num_cols"] = 8
    config["aie_metadata"]["DeviceData"]["AIEFrequency"] = 1000
    work.save(tmp_path, {"aie_control_config.json": config})
    counters = [
        (column, row, event, 128, [poll * INTERVAL * share // 100 for poll in range(8)])
        for (column, row), stalled in zip(work.KERNELS.values(), (1, 70, 70), strict=True)
        for event, share in ((ACTIVE, 100), (STALLED, stalled))
    ]
    (tmp_path / "aie_profile.csv").write_text(header() + polls(*counters))
    assert "61 of 64 cores unused" in aieprof("report", tmp_path).stdout
