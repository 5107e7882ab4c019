import json
import re
from dataclasses import replace

import pytest

from aieprof import analyze
from aieprof.design.structure import Direction
from aieprof.report.json_report import render_json
from tests.analysis.single_pass.simulations import (
    MAIN,
    beats,
    core,
    design,
    link,
    profile,
    two_kernels,
)
from tests.formats.simulator.samples import bursts, port_text, write

ONE_ITERATION = """
version = 1
device = "vc1902"
iterations = 1
kernels.k.cycles = 5000
ports = { in = {}, out = {} }
connections.a = { from = "in", to = "k", bytes = 512 }
connections.b = { from = "k", to = "out", bytes = 512 }
"""


def without_instructions(run):
    return replace(run, cores=tuple(replace(each, by_instruction=()) for each in run.cores))


@pytest.mark.parametrize(
    ("run", "kind", "subject"),
    [
        (two_kernels(), "compute", "g.a"),
        (two_kernels(3000, 5000, inlined=True), "compute", "g.b"),
        (without_instructions(two_kernels()), "compute", "g.a"),
        (two_kernels(300, 200), "transfer", "g.in"),
        (two_kernels(late=20_000), "outside", "g.in"),
        (replace(two_kernels(late=20_000), design=None), "unknown", None),
    ],
    ids=["first", "inlined", "functions-only", "port", "late", "late-without-a-graph"],
)
def test_the_verdict_names_the_largest_part(run, kind, subject):
    analysis = analyze(run)
    verdict = analysis.verdict
    assert (verdict.kind, verdict.subject, verdict.basis) == (kind, subject, "single-pass")
    assert {notice.severity for notice in analysis.notices} <= {"info"}


def test_an_inlined_kernel_has_a_row_and_a_wait_has_its_cause():
    analysis = analyze(two_kernels(inlined=True))
    kernels = {row.kernel: row.cycles for row in analysis.functions if row.kernel}
    assert kernels == pytest.approx({"g.a": 5000, "g.b": 3000}, abs=MAIN)
    assert [row.cause for row in analysis.stalling_instructions] == ["lock", "lock"]


@pytest.mark.parametrize("inlined", [False, True])
def test_a_long_run_that_waits_for_an_input_stream_is_limited_by_its_port(inlined):
    reader = core("a", 30_000, words=25_000, stream_wait=68_000, calls=100, inlined=inlined)
    verdict = analyze(profile(design(link("in", "a", 0)), reader)).verdict
    assert (verdict.kind, verdict.subject, verdict.basis) == ("transfer", "g.in", "steady")


def test_a_call_that_may_hold_waits_is_not_called_compute():
    run = profile(design(link("in", "a", 0)), core("a", 500, words=100, stream_wait=9000))
    verdict = analyze(without_instructions(run)).verdict
    assert verdict.kind == "unknown"
    assert "profile_instr_C_R.txt" in verdict.message


def test_an_inlined_kernel_is_not_taken_for_a_run_that_never_began():
    message = analyze(without_instructions(two_kernels(inlined=True))).verdict.message
    assert "inlined" in message
    assert "--profile" in message


def test_a_port_file_alone_gives_its_times_and_the_missing_flag():
    verdict = analyze(profile(None, ports=(beats("out", Direction.OUTPUT, 70_000),))).verdict
    assert (verdict.kind, verdict.basis) == ("unknown", "single-pass")
    for words in ("70,000 ns", "70,996 ns", "--profile"):
        assert words in verdict.message


def test_the_period_is_labelled_as_a_prediction(aieprof, tmp_path):
    (tmp_path / "design.toml").write_text(ONE_ITERATION)
    aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run")
    text = " ".join(aieprof("report", tmp_path / "run").stdout.split())
    assert re.search(r"Predicted period: 5,044 cycles \(\S+ ns\), by the TIMING MODEL", text)


def test_diff_gates_on_latency(aieprof, tmp_path):
    for name, late in (("before", 0), ("after", 2000)):
        (tmp_path / f"{name}.json").write_text(render_json(analyze(two_kernels(late=late))))
    result = aieprof("diff", tmp_path / "before.json", tmp_path / "after.json", "--fail-over", "5")
    assert result.exit_code == 1
    assert re.search(r"latency is (19|20)\.\d% slower", result.stdout)


def test_diff_matches_port_files_by_name(aieprof, tmp_path):
    files = {f"{start}/out.txt": port_text(bursts([start])) for start in (35_000, 70_000)}
    write(tmp_path, files)
    result = aieprof("diff", tmp_path / "35000", tmp_path / "70000", "--fail-over", "5")
    assert result.exit_code == 1
    assert "out, first beat is 100.0% slower" in " ".join(result.stdout.split())


def test_the_json_report_has_the_path_and_the_ports_times():
    document = json.loads(render_json(analyze(two_kernels())))
    path = document["critical_path"]
    assert [step["name"] for step in path] == ["g.in", "g.a", "g.b", "g.out"]
    assert sum(step["cycles"] for step in path) == document["latency_cycles"]
    assert (document["period_cycles"], document["predicted_period_cycles"]) == (None, 5020)
    assert [(port["first_ns"], port["last_ns"]) for port in document["ports"]] == [(77_000, 77_996)]
