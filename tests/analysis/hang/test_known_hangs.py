import json
import shutil
from importlib.resources import files

import pytest

from aieprof import analyze, load

CASES = {
    "aiesim-peak-detect-2023.1": None,
    "aiesim-starved-input": None,
    "constructed-normalization-v1-2024.2": "normalization-v1",
    "constructed-stream-deadlock-2022.2": "stream-deadlock",
    "npu-timeout": None,
    "x86sim-normalization-v1": "normalization-v1",
    "xbutil-nofifo-2023.1": "stream-deadlock",
    "xrt-warnings-nofifo-2023.1": "stream-deadlock",
    "xrt-warnings-peak-detect": None,
}
CYCLES = {
    "stream-deadlock": {"gr.k0", "gr.k1"},
    "normalization-v1": {"gr.k_mean", "gr.k_deviation"},
}


def expected_of(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_each_cores_state_without_the_design(aieprof, corpus, case):
    folder = corpus / "status" / case
    report = json.loads(aieprof("report", folder, "--format", "json").stdout)
    listed = expected_of(folder)["read_from_file"].get("tiles", [])
    assert {
        (row["column"], row["row"]): (row["state"], row["stalls"], row["pc"])
        for row in report["status"]
    } == {
        tuple(each["tile"]): (
            "stalled",
            [stall.partition("_")[0] for stall in each.get("stalls") or [each["stall"]]],
            each.get("pc"),
        )
        for each in listed
        if each.get("runs_a_kernel", True)
    }
    assert report["verdict"]["basis"] == "status"
    # Only x86simulator states the waits itself.
    assert report["verdict"]["kind"] == ("deadlock" if "x86" in case else "unknown")


@pytest.mark.parametrize("case", [case for case, design in CASES.items() if design])
def test_the_known_cycle_with_the_design(corpus, demo, case):
    folder = corpus / "status" / case
    analysis = analyze(load(folder, design=demo(CASES[case])))
    assert analysis.verdict.kind == "deadlock"
    assert "most likely" not in analysis.verdict.message
    assert {wait.node for wait in analysis.hang.chain if wait.tile} == CYCLES[CASES[case]]
    assert [cure.settings[0].partition("=")[0] for cure in analysis.hang.cures][:1] == [
        "stream.fifo_depth" if CASES[case] == "stream-deadlock" else "blocks.fifo_depth"
    ]
    functions = {f"{row.tile.column},{row.tile.row}": row.function for row in analysis.hang.cores}
    assert expected_of(folder)["known_cause"].get("pc_in", {}).items() <= functions.items()


def test_a_simulation_whose_input_ran_out_fails_the_gate(aieprof, shared):
    folder = shared / "faults" / "versal" / "hung-run-passes"
    verdict = analyze(load(folder / "hung")).verdict
    assert (verdict.kind, verdict.subject) == ("outside", "g.in")
    assert [(each.tile, each.value) for each in verdict.evidence] == [((7, 1), "lock stall")]
    assert aieprof("diff", folder / "good", folder / "hung", "--fail-over", "5").exit_code == 1


def test_a_trace_that_ends_in_a_multicasts_cycle(shared):
    analysis = analyze(load(shared / "faults" / "npu" / "hang-not-called-deadlock"))
    assert (analysis.verdict.kind, analysis.verdict.subject) == ("deadlock", "x")
    assert [wait.node for wait in analysis.hang.chain] == ["pre", "post"]


def test_a_hang_outranks_the_hosts_verdict(corpus, tmp_path):
    shutil.copytree(corpus / "host" / "vck190-2022.1-hal-streams", tmp_path / "run")
    shutil.copy(corpus / "status" / "xbutil-nofifo-2023.1" / "xbutil_examine_aie.txt", tmp_path)
    analysis = analyze(
        load(tmp_path / "xbutil_examine_aie.txt", *tmp_path.glob("run/*trace*.csv*"))
    )
    assert analysis.wall is not None
    assert analysis.verdict.basis == "status"


def test_the_simulators_cycle_with_the_design_as_it_was_placed(aieprof, corpus, tmp_path):
    packaged = (files("aieprof.model.designs") / "peak-detect.toml").read_text()
    placed = packaged.replace("[24, 2]", "[25, 1]").replace("[24, 3]", "[25, 2]")
    (tmp_path / "design.toml").write_text(placed)
    aieprof("run", tmp_path / "design.toml", "-o", tmp_path / "run")
    folder = corpus / "status" / "aiesim-peak-detect-2023.1"
    analysis = analyze(load(folder, design=tmp_path / "run"))
    assert [(wait.node, wait.wants) for wait in analysis.hang.chain] == [
        ("mygraph.p_d", "room in buffer copies"),
        ("mygraph.d_s", "data in stream maxima"),
    ]
    assert [wait.node for wait in analysis.hang.bystanders] == ["mygraph.u_s"]
    assert "check how much these kernels read and write" in analysis.verdict.message


def test_of_two_inputs_that_a_stall_fits_neither_is_called_the_cause(corpus, tmp_path):
    design = corpus / "work" / "aca-1core" / "Work"
    column, row = load(design).design.kernels[0].tile
    (tmp_path / "log.txt").write_text(f"({column},{row}) -> Stream stall -> SS0 at T=9 ps\n")
    message = analyze(load(tmp_path, design=design)).verdict.message
    assert "from input aie_graph.in_1 or aie_graph.in_2" in message
