import numpy as np
import pytest

from aieprof.analysis.analyze import analyze
from aieprof.arch.generations import Generation, Tile
from aieprof.profile.profile import Profile
from aieprof.profile.simulation import CoreTotals, PortTransfers
from tests.analysis.metrics.counted import CLOCK, counter
from tests.captures import json_report, pulses, trace_of

DESIGN = """
version = 1
device = "{device}"
iterations = 24
ports = {{ in = {{ width_bits = {bits} }}, out = {{ width_bits = {bits} }} }}
[kernels]
first = {{ {first} }}
second = {{ {second} }}
third = {{ {third} }}
[connections]
input = {{ from = "in", to = "first", bytes = {size}, {input} }}
middle = {{ from = "first", to = "second", bytes = {size} }}
late = {{ from = "second", to = "third", bytes = {size} }}
output = {{ from = "third", to = "out", bytes = {size} }}
"""


def vectorised(cycles, more=""):
    return f"cycles = {cycles}, vector = {cycles * 9 // 10}{more}"


@pytest.fixture
def modelled(aieprof, tmp_path):
    """The report on a chain of three kernels that, unchanged, has nothing to find."""
    usual = {"device": "vc1902", "bits": 128, "size": 2048, "input": "count = 2"}
    usual |= dict.fromkeys(("first", "second", "third"), vectorised(1000))

    def run(**changes):
        (tmp_path / "design.toml").write_text(DESIGN.format(**usual | changes))
        result = aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run", "--force")
        assert result.exit_code == 0, result.stderr
        return json_report(aieprof, tmp_path / "run")

    return run


def by_rule(report):
    return {finding["rule"]: finding for finding in report["findings"]}


def rules_of(**measurements):
    profile = Profile(generation=Generation.AIE_ML, clock=CLOCK, **measurements)
    return {finding.rule: finding for finding in analyze(profile).findings}


def test_a_sound_design_has_only_more_cores_to_gain_from(modelled):
    assert list(by_rule(modelled())) == ["spare-cores"]


LOADED = vectorised(1000, ", loads = 900, stores = 900")
SHORT = dict.fromkeys(("first", "second", "third"), vectorised(80))


@pytest.mark.parametrize(
    ("rule", "subject", "fault", "cure"),
    [
        (
            "scalar-kernel",
            "gr.second",
            {"second": "cycles = 4000, vector = 0"},
            {"second": vectorised(100)},
        ),
        (
            "low-vector-use",
            "gr.third",
            {"third": "cycles = 5000, vector = 1500"},
            {"third": "cycles = 1500, vector = 1500"},
        ),
        (
            "bank-conflict",
            "gr.first",
            {"first": LOADED, "input": "banks = [0, 0]"},
            {"first": vectorised(1000, ", loads = 0, stores = 0")},
        ),
        ("narrow-plio", "gr.in", {"bits": 32}, {"bits": 128}),
        ("too-few-buffers", "input", {"input": "count = 1"}, {"input": "count = 2"}),
        (
            "unbalanced-stages",
            "gr.first",
            {"first": vectorised(4000)},
            dict.fromkeys(("first", "second", "third"), vectorised(2000)),
        ),
        ("spare-cores", "gr.first", {"first": vectorised(4000)}, {"first": vectorised(2000)}),
    ],
)
def test_the_gain_bounds_what_the_cure_saves_and_is_near_it(modelled, rule, subject, fault, cure):
    before = modelled(**fault)
    finding = by_rule(before)[rule]
    saved = 1 - modelled(**fault | cure)["period_cycles"] / before["period_cycles"]
    assert finding["subject"] == subject
    assert finding["evidence"]
    assert saved > 0.05
    assert saved - 0.005 <= finding["gain"] <= saved + 0.05


def test_call_overhead_is_the_cost_of_main(modelled):
    finding = by_rule(modelled(size=128, **SHORT))["call-overhead"]
    assert [each["value"] for each in finding["evidence"]] == [44, 80]
    assert finding["gain"] == pytest.approx(44 / 124, abs=0.01)


def test_bank_conflicts_name_their_buffers(modelled):
    report = modelled(first=LOADED, input="banks = [0, 0]")
    assert "buffers of input" in by_rule(report)["bank-conflict"]["message"]


def test_faults_of_a_waiting_core_are_not_findings(modelled):
    scalar = "cycles = 600, loads = 500, stores = 500"
    report = modelled(first=scalar, input="banks = [0, 0]", third=vectorised(6000))
    assert max(tile["shares"]["memory_stall"] for tile in report["tiles"] if tile["kernels"]) > 0
    assert by_rule(report).keys() == {"unbalanced-stages", "spare-cores", "underused-cores"}
    assert report["findings"][-1]["gain"] is None


def test_copies_of_a_kernel_are_one_finding_with_their_common_gain(modelled):
    copy = 'function = "fir", cycles = 4000, vector = 0'
    (finding,) = (f for f in modelled(first=copy, third=copy)["findings"] if "scalar" in f["rule"])
    assert "1 more core" in finding["message"]
    assert finding["gain"] == pytest.approx(1 - 1044 / 4044, abs=0.01)


def test_full_streams_leave_no_gain_to_kernels(modelled):
    report = modelled(size=8192, first="cycles = 1900")
    assert [(f["rule"], round(f["gain"], 2)) for f in report["findings"]] == [("full-stream", 0.05)]


def test_unmeasured_stalls_do_not_pass_for_scalar_work():
    starts = range(100, 20_000, 1000)
    trace = trace_of(
        20_000,
        INSTR_EVENT_0=pulses(*starts),
        INSTR_EVENT_1=pulses(*(start + 990 for start in starts)),
        INSTR_VECTOR=[(start, start + 100) for start in starts],
    )
    assert not rules_of(traces=(trace,))


def test_wrong_results_come_first():
    found = rules_of(
        counters=(
            counter("ACTIVE", 1000),
            counter("GROUP_CORE_STALL", 0),
            counter("INSTR_VECTOR", 0),
            counter("FP_INVALID", 3, pass_index=1),
            counter("FP_INF", 0, pass_index=1),
            counter("GROUP_ERRORS", [0] * 9 + [1], module="memory"),
        )
    )
    assert list(found) == ["ecc-errors", "floating-point-exceptions", "scalar-kernel"]
    exceptions = found["floating-point-exceptions"]
    assert [(each.name, each.value) for each in exceptions.evidence] == [("FP_INVALID", 30)]
    assert exceptions.gain is None


def test_traced_faults_count_too():
    trace = trace_of(500, PM_ECC_ERROR_1BIT=pulses(7), FP_HUGE=pulses(9, 90), FP_INF=[])
    found = rules_of(traces=(trace,))
    assert [finding.evidence[0].value for finding in found.values()] == [1, 2]


@pytest.mark.parametrize(("step", "flagged"), [(1000, False), (1020, False), (1500, True)])
def test_a_counter_cannot_count_twice_in_a_cycle(step, flagged):
    assert ("rate-above-peak" in rules_of(counters=(counter("INSTR_VECTOR", step),))) == flagged


@pytest.mark.parametrize(("element_bytes", "flagged"), [(4, False), (8, True)])
def test_a_port_cannot_outrun_its_stream(element_bytes, flagged):
    time_ps = 4000 * np.arange(2000)
    port = PortTransfers(
        name="out",
        direction=None,
        time_ps=time_ps,
        elements=np.full(2000, 4),
        last=np.zeros(2000, bool),
        element_bytes=element_bytes,
    )
    assert ("rate-above-peak" in rules_of(transfers=(port,))) == flagged


@pytest.mark.parametrize(("size", "flagged"), [(14_000, False), (15_500, True)])
def test_program_memory(size, flagged):
    core = CoreTotals(Tile(1, 3), cycles=100, instructions=100, program_bytes=size)
    assert ("program-memory" in rules_of(cores=(core,))) == flagged


def test_real_captures(aieprof, corpus):
    scalar = by_rule(json_report(aieprof, corpus / "npu/npu1-sparse-raw"))
    assert list(scalar) == ["scalar-kernel"]
    assert list(by_rule(json_report(aieprof, corpus / "npu/upstream-test2"))) == ["full-stream"]
    matmul = by_rule(json_report(aieprof, corpus / "npu/npu1-matmul-no-start"))
    assert matmul["bank-conflict"]["gain"] == pytest.approx(0.05, abs=0.01)
    assert not json_report(aieprof, corpus / "aiesim/heterosvd-128core-2023.2")["findings"]
