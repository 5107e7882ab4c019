"""`aieprof run`: its folder, its refusals, and runs that are long, overflow or hang."""

import json
import re
from pathlib import Path

import pytest

from aieprof.model.hardware import packets
from aieprof.model.spec.schema import Spec
from tests.model.runs.support import codes, everywhere, function, ini, packaged, totals

HEAT_MAP = ini(everywhere(aie="heat_map"))


def one_kernel(cycles, iterations, device="vc1902"):
    return Spec(
        device=device,
        iterations=iterations,
        ports={"in": {}, "out": {}},
        kernels={"k": {"cycles": cycles, "vector": cycles // 2}},
        connections={
            "input": {"from": "in", "to": "k", "bytes": 256},
            "output": {"from": "k", "to": "out", "bytes": 256},
        },
    )


def without_digests(text):
    return re.sub(r'"size_bytes": \d+,\s+"sha256": "\w+"', '"listed": true', text)


def contents(folder):
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_all_but_the_measurements_are_the_same_whatever_cycles_are_declared(run):
    def descriptions(cycles):
        files = contents(run(one_kernel(cycles, 4), HEAT_MAP))
        return {name: files[name] for name in files if not re.search("aie_profile|_funct", name)}

    first = descriptions(7919)
    assert {"aieprof-run.json", "Work/ps/c_rts/aie_control_config.json"} <= first.keys()
    for name, text in descriptions(104_729).items():
        assert without_digests(text) == without_digests(first[name])


def test_the_manifest_of_the_default_passes_holds_no_declared_cycles(run):
    text = without_digests((run(one_kernel(7919, 4)) / "aieprof-run.json").read_text())
    assert not re.search("7919|3959|cycles", text)
    assert json.loads(text)["design"]["connections"][0]["name"] == "input"


def test_a_run_gives_the_same_report_every_time(run, report):
    assert report(run("normalization-v4")) == report(run("normalization-v4"))


@pytest.mark.parametrize(
    "inis", [(), (ini([*everywhere(aie="heat_map"), "interval_us = 500000"]),)]
)
def test_totals_beyond_32_bits_are_unwrapped(run, report, inis):
    folder = run(one_kernel(10**9, 12), *inis)
    document = report(folder)
    assert totals(document, "INSTR_VECTOR") == [6 * 10**9]
    assert 12 * 10**9 < totals(document, "ACTIVE")[0] < 12 * 10**9 + 2000
    assert {each["mean"] for each in document["functions"] if each["name"] == "k"} == {10**9}
    assert ("trace-shortened" in codes(document)) is (not inis)
    rows = [line.split(",") for line in next(folder.rglob("aie_profile.csv")).read_text().split()]
    assert max(int(row[6]) for row in rows if len(row) > 8 and row[6].isdigit()) < 1 << 32


def test_a_full_trace_buffer_keeps_the_start_of_the_run(aieprof, run, report):
    settings = ini(trace=[*everywhere(aie_tile="all_stalls"), "buffer_size = 8K"])
    folder = run(one_kernel(500, 3000), settings)
    words = sum(len(path.read_text().split()) for path in folder.glob("aie_trace_*.txt"))
    assert words == 8192 // 4
    again = aieprof("run", "design.toml", "--ini", "0.ini", "-o", "again")
    assert "filled up" in " ".join(again.output.split())
    for path in (folder / "aiesimulator_output").iterdir():
        path.unlink()
    document = report(folder)
    assert "buffer-full" in codes(document)
    kernel = function(document, "k")
    assert 100 < kernel["calls"] < 3000
    assert kernel["min"] == kernel["max"] == 500


def test_a_trace_beyond_the_limit_is_refused(aieprof, monkeypatch):
    monkeypatch.setattr(packets, "MAX_UNIT_FRAMES", 1000)
    result = aieprof("run", "peak-detect", "-o", "out")
    assert (result.exit_code, contents(".")) == (2, {})
    assert "fewer iterations" in " ".join(result.stderr.split())


def test_a_delayed_trace_leaves_out_the_first_calls(run, report):
    def covered(*lines):
        settings = ini(trace=[*everywhere(aie_tile="functions"), *lines])
        document = report(run(one_kernel(956, 20), settings))
        assert document["period_cycles"] == 1000
        return next(each["cycles"] for each in document["coverage"] if each["module"] == "memory")

    assert covered() - covered("start_time = 4us") == 5000


def test_a_deadlock_is_told_and_its_folder_shows_each_wait(aieprof, report):
    result = aieprof("run", "stream-deadlock", "-o", "out")
    assert result.exit_code == 0
    assert "gr.k0 waits for room on stream" in " ".join(result.output.split())
    document = report("out")
    assert "deadlock" in codes(document)
    shares = {tile["kernels"][0]: tile["shares"] for tile in document["tiles"] if tile["kernels"]}
    assert shares["gr.k0"]["stream_stall"] > 0.95
    assert shares["gr.k1"]["lock_stall"] > 0.95
    moved = {port["name"]: port["bytes"] for port in document["ports"]}
    assert moved["gr.in"] > moved["gr.dataout"] == 0


def test_check_takes_the_runs_work_folder(aieprof, run):
    result = aieprof("check", "0.ini", "--design", run("peak-detect", HEAT_MAP) / "Work")
    assert result.exit_code == 0, result.output
    assert "heat_map" in result.stdout


def test_a_plio_and_a_gmio_of_one_column_and_number_are_both_counted(run, report):
    spec = Spec(
        device="vek385",
        iterations=2000,
        ports={"a: b": {"column": 3, "width_bits": 32}, "ddr": {"kind": "gmio", "column": 3}},
        kernels={"k": {"cycles": 100}},
        connections={
            "first": {"from": "a: b", "to": "k", "bytes": 512},
            "second": {"from": "ddr", "to": "k", "bytes": 256},
        },
    )
    moved = {port["name"]: port["bytes"] for port in report(run(spec))["ports"]}
    assert (moved["gr.a: b"], moved["gr.ddr"]) == (2000 * 512, 2000 * 256)


def test_force_replaces_the_whole_earlier_run_and_keeps_other_files(aieprof, run):
    folder = run("peak-detect")
    (folder / "notes.md").write_text("mine")
    before = contents(folder)
    refused = aieprof("run", "farrow", "-o", folder)
    assert (refused.exit_code, contents(folder)) == (2, before)
    assert "--force" in refused.stderr
    names = {path.name for path in run("farrow", HEAT_MAP).iterdir()}
    assert names == {
        "Work",
        "aiesimulator_output",
        "aie_profile.csv",
        "aieprof-run.json",
        "notes.md",
    }


@pytest.mark.parametrize("name", ["Work", "aie_profile_edge_0.csv"])
def test_not_even_force_replaces_what_the_model_did_not_write(aieprof, name):
    Path(name).write_text("mine")
    result = aieprof("run", "peak-detect", "-o", ".", "--force")
    assert (result.exit_code, contents(".")) == (2, {name: "mine"})
    assert name in result.stderr


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        ("nothing.toml", HEAT_MAP, "no such file"),
        (".", HEAT_MAP, "it is a folder"),
        ("peak-detect", "", "selects nothing"),
        ("peak-detect", ini(["tile_based_aie_metrics = {3,3}:stalls"]), "selects nothing"),
    ],
)
def test_a_refused_run_leaves_no_folder(aieprof, design, settings, message):
    Path("xrt.ini").write_text(settings)
    result = aieprof("run", design, "--ini", "xrt.ini", "-o", "out")
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())
    assert [path.name for path in Path().iterdir()] == ["xrt.ini"]


def test_too_many_samples_are_refused_and_the_earlier_run_stays(aieprof, run):
    before = contents(
        run(
            one_kernel(10**9, 12),
            HEAT_MAP.replace("all:heat_map", "all:stalls\ninterval_us = 500000"),
        )
    )
    Path("fast.ini").write_text(ini([*everywhere(aie="heat_map"), "interval_us = 1"]))
    result = aieprof("run", "design.toml", "--ini", "fast.ini", "-o", "run", "--force")
    assert (result.exit_code, contents("run")) == (2, before)
    assert "interval_us" in result.stderr


def test_slow_ports_of_a_long_run_are_counted_but_not_traced(run, report):
    document = report(run(packaged("peak-detect", iterations=2000)))
    assert not any(each["event"].startswith("PORT_") for each in document["events"])
    assert {port["name"]: port["bytes"] for port in document["ports"]}["mygraph.in"] == 1_024_000
    assert document["period_cycles"] == 373
