import json

import pytest

from aieprof.settings.questions import Question
from tests.formats.vitis import work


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


def test_settings_count_columns_within_the_partition(aieprof, check, tmp_path):
    config = work.control_config(2)
    config["aie_metadata"]["driver_config"]["partition_overlay_start_cols"] = [20]
    design = tmp_path / "aie_trace_config.json"
    design.write_text(json.dumps(config))
    ini = planned(aieprof, "stalls", "--design", design, "--kernel", "tap")["passes"][0]["ini"]
    assert "{7,2}:stalls" in ini
    assert {(s["column"], s["row"]) for s in check(ini, design)["selections"]} == {(27, 5)}
    mistakes = check(ini.replace("{7,2}:stalls", "{27,5}:stalls"), design)["notices"]
    assert any("Did you mean `{7,2}:stalls`?" in each["message"] for each in mistakes)


@pytest.mark.parametrize(("device", "passes"), [("ve2802", 4), ("vek385", 2)])
def test_conflicts_are_watched_only_in_banks_that_exist(aieprof, design_file, device, passes):
    design_file.write_text(design_file.read_text().replace("ve2802", device))
    assert len(planned(aieprof, "conflicts", "--design", design_file)["passes"]) == passes


def test_an_npus_output_set_is_mended_to_its_mm2s_name(check, design_file, tmp_path):
    design_file.write_text(
        'version = 1\ndevice = "npu2"\n[ports]\nin = { kind = "gmio" }\nout = { kind = "gmio" }\n'
        "[shared_buffers]\ns = {}\n[connections]\n"
        'a = { from = "in", to = "s", bytes = 64 }\nb = { from = "s", to = "k", bytes = 64 }\n'
        'c = { from = "k", to = "out", bytes = 64 }\n[kernels]\nk = { cycles = 100 }\n'
    )
    text = "[Debug]\naie_profile=1\n[AIE_profile_settings]\ntile_based_memory_tile_metrics=all:"
    document = check(f"{text}output_channels", design_file, "--fix")
    assert [each["code"] for each in document["notices"]] == ["wrong-port-on-npu"]
    assert "all:mm2s_channels" in (tmp_path / "xrt.fixed.ini").read_text()


def test_a_shorter_plan_keeps_the_files_of_a_longer_one(aieprof, design_file, tmp_path):
    options = ("--design", design_file, "-o", tmp_path / "p", "--force")
    aieprof("plan", "conflicts", *options)
    (tmp_path / "p/pass-2/xrt.ini").write_text("edited")
    assert "renamed" in aieprof("plan", "overview", *options).stderr
    assert (tmp_path / "p/pass-2/xrt.ini.aieprof-kept").read_text() == "edited"
    (tmp_path / "p/aieprof-run.json").write_text("{}")
    assert "holds a recorded run" in aieprof("plan", "overview", *options).stderr
