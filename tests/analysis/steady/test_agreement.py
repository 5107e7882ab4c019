"""The report, `diff` and `whatif` read one steady state. These are runs of the timing model."""

import json
import shutil

import pytest

import aieprof as api
from aieprof.analysis.conclusions import Limit
from aieprof.arch.switch_ports import SwitchPort
from aieprof.design.structure import Direction
from aieprof.model.designs.catalog import design_path
from aieprof.model.run import run_design
from aieprof.model.spec.loading import load_spec
from aieprof.profile.profile import Profile
from tests.analysis.metrics.counted import INTERVAL, counter
from tests.captures import json_report
from tests.model.planted import planted

COUNTERS = """[Debug]
aie_profile=true
[AIE_profile_settings]
interval_us=1
tile_based_aie_metrics=all:heat_map
tile_based_interface_tile_metrics=all:input_throughputs
"""
MILD_CONFLICT = """
version = 1
device = "vc1902"
iterations = 64
ports = {{ in = {{ width_bits = 128 }}, out = {{ width_bits = 128 }} }}
kernels.fir = {{ cycles = 600, vector = 540, loads = {loads}, stores = {stores} }}
connections.input = {{ from = "in", to = "fir", bytes = 2048, banks = [0, 0] }}
connections.output = {{ from = "fir", to = "out", bytes = 2048, banks = [0, 0] }}
"""


def test_counters_alone_give_one_period_to_every_command(aieprof, tmp_path):
    counted, traced = tmp_path / "counted", tmp_path / "traced"
    (tmp_path / "xrt.ini").write_text(COUNTERS)
    aieprof("run", "farrow", "--ini", tmp_path / "xrt.ini", "-o", counted)
    aieprof("run", "farrow", "-o", traced)
    shutil.rmtree(counted / "aiesimulator_output")
    report = json_report(aieprof, counted)
    period = report["period_cycles"]
    assert period == pytest.approx(7963, rel=0.02)
    assert (report["loads"]["origins"], report["period_spread_cycles"]) == (["counters"], None)
    assert f"{period:,.0f}-cycle period" in report["verdict"]["message"]
    whatif = json.loads(aieprof("whatif", counted, "--format", "json").stdout)
    assert whatif["reproduction"]["measured_period_cycles"] == period
    assert whatif["reproduction"]["reproduced"]
    (saved := tmp_path / "counted.json").write_text(json.dumps(report))
    for runs in ((saved, traced), (traced, saved)):
        assert aieprof("diff", *runs, "--fail-over", "5").exit_code == 0


@pytest.mark.parametrize(("words_in", "warns"), [(200, False), (250, True)])
def test_an_input_that_runs_ahead_gives_a_warning_and_not_the_period(tmp_path, words_in, warns):
    (tmp_path / "design.toml").write_text(MILD_CONFLICT.format(loads=0, stores=0))
    run_design(load_spec(tmp_path / "design.toml"), tmp_path / "run", ())
    design = api.load(tmp_path / "run").design
    counters = [
        counter(
            "PORT_RUNNING_0",
            words_in if port.direction is Direction.INPUT else 200,
            "interface",
            port.tile,
            port=SwitchPort("south", port.direction is Direction.OUTPUT, port.stream_id),
        )
        for port in design.ports
    ]
    analysis = api.analyze(Profile(design=design, counters=tuple(counters)))
    assert analysis.period.cycles == pytest.approx(512 / 200 * INTERVAL)
    assert ("period-uncertain" in {notice.code for notice in analysis.notices}) is warns


@pytest.mark.parametrize(
    ("loads", "kind"), [(220, "memory-conflict"), (160, "memory-conflict"), (40, "compute")]
)
def test_a_mild_conflict_has_one_name(aieprof, tmp_path, loads, kind):
    (tmp_path / "design.toml").write_text(MILD_CONFLICT.format(loads=loads, stores=loads // 2))
    aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run")
    analysis = api.analyze(api.load(tmp_path / "run"))
    bottleneck = api.whatif(analysis).bottleneck
    assert (analysis.verdict.kind, analysis.verdict.subject) == (kind, "gr.fir")
    assert (bottleneck.kind, bottleneck.subjects) == (kind, ("gr.fir",))


def test_the_report_and_whatif_name_the_same_limit_of_planted_graphs(tmp_path):
    kinds = []
    for seed in range(18):
        run_design(planted(seed).spec, tmp_path / str(seed), ())
        analysis = api.analyze(api.load(tmp_path / str(seed)))
        verdict, bottleneck = analysis.verdict, api.whatif(analysis, "*.cycles=x1").bottleneck
        if bottleneck is None:
            continue  # The model does not reproduce the run, and whatif names nothing.
        assert bottleneck.kind is verdict.kind is not Limit.UNKNOWN, seed
        assert verdict.subject in bottleneck.subjects, seed
        kinds.append(verdict.kind)
    assert len(kinds) >= 12
    assert {Limit.COMPUTE, Limit.TRANSFER, Limit.MEMORY_CONFLICT, Limit.BUFFERING} <= set(kinds)


def test_an_input_that_still_fills_buffers_has_one_steady_rate(aieprof, tmp_path):
    aieprof("run", design_path("peak-detect"), "-o", tmp_path / "run")
    report = json_report(aieprof, tmp_path / "run")
    (link,) = (each for each in report["loads"]["links"] if each["port"] == "mygraph.in")
    rates = {row["steady_mb_per_s"] for row in report["ports"] if row["name"] == "mygraph.in"}
    assert rates == {link["mb_per_s"]}
    assert link["mb_per_s"] == pytest.approx(512 / 373 * 1250)
    aieprof("report", tmp_path / "run", "-o", tmp_path / "report.html")
    assert "1,716 MB/s" in (tmp_path / "report.html").read_text(encoding="utf-8")
