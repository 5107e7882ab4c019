import json

import pytest

from aieprof.settings.questions import Question


def planned(aieprof, *arguments):
    result = aieprof("plan", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_an_overview_takes_one_pass(aieprof, design_file):
    (only,) = planned(aieprof, "overview", "--design", design_file)["passes"]
    assert "heat_map" in only["ini"]
    assert "aieprofile start" in only["xsdb"]


def test_ports_in_two_columns_share_a_pass(aieprof, check, design_file):
    (only,) = planned(aieprof, "bandwidth", "--design", design_file)["passes"]
    columns = {each["column"] for each in check(only["ini"], design_file)["selections"]}
    assert columns >= {6, 7}


def test_a_kernel_narrows_the_plan(aieprof, check, design_file):
    passes = planned(aieprof, "stalls", "--design", design_file, "--kernel", "far")["passes"]
    selections = [s for each in passes for s in check(each["ini"], design_file)["selections"]]
    assert {(s["column"], s["row"]) for s in selections} == {(9, 6)}


def test_an_unknown_kernel_gets_a_suggestion(aieprof, design_file):
    result = aieprof("plan", "stalls", "--design", design_file, "--kernel", "fiir")
    assert (result.exit_code, "fir" in result.stderr) == (2, True)


@pytest.mark.parametrize("question", [each for each in Question if each != "hang"])
def test_the_written_passes_run_on_the_model(aieprof, design_file, tmp_path, question):
    assert aieprof("plan", question, "--design", design_file, "-o", tmp_path / "p").exit_code == 0
    inis = [word for ini in tmp_path.glob("p/*/xrt.ini") for word in ("--ini", ini)]
    assert aieprof("run", design_file, *inis, "-o", tmp_path / "run").exit_code == 0
    report = json.loads(aieprof("report", tmp_path / "run", "--format", "json").stdout)
    assert any(each["total"] for each in report["counters"]) or report["functions"]


def test_metrics_explains_a_set_and_suggests_one(aieprof):
    assert "GROUP_CORE_STALL" in aieprof("metrics", "heat_map").stdout
    assert "banks 4-7" in aieprof("metrics", "conflict_stats2").stdout
    assert "heat_map" in aieprof("metrics", "heatmapp").stderr
