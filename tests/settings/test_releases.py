"""Settings for the XRT and the build at hand."""

import json
import re

import pytest

from aieprof.errors import AieprofError
from aieprof.formats.xrt_ini import parse_ini
from aieprof.model.spec.layout import lay_out
from aieprof.notices import Severity
from aieprof.settings.checking import check_ini
from aieprof.settings.keys import METRIC_KEYS
from aieprof.settings.questions import Question, plan_question
from aieprof.settings.reading.older_releases import read_for_release
from aieprof.settings.releases import RELEASES, Release, release_name
from aieprof.settings.resources import is_npu
from tests.formats.vitis import work
from tests.model.random_graphs import random_spec

PROFILE = "[Debug]\naie_profile=true\n[AIE_profile_settings]\n"
TRACE = "[Debug]\naie_trace=true\n[AIE_trace_settings]\ntile_based_aie_tile_metrics=all:"
LATENCY = f"{PROFILE}interface_tile_latency=g:in:g:out\n"
OLD_KEYS = "[Debug]\naie_profile=true\naie_profile_core_metrics=heat_map\n"


def found(document):
    return [(each["severity"], each["code"]) for each in document["notices"]]


def planned(aieprof, *arguments):
    return json.loads(aieprof("plan", *arguments, "--format", "json").stdout)


def build(folder, *, vitis=None, trace_ports=None):
    """A Work folder with no trace GMIO."""
    config, report = work.control_config(), work.compiler_report()
    config["aie_metadata"]["TraceGMIOs"] = {}
    report["event_trace_graph"] = {"trace_ports": trace_ports or {}}
    (folder / "Work").mkdir()
    work.save(folder / "Work", {"aie_control_config.json": config, "compiler_report.json": report})
    if vitis:
        (folder / "Work" / "g.aiecompile_summary").write_text(f'"{vitis}/aietools/bin/aiecompiler"')
    return folder / "Work"


@pytest.mark.parametrize("text", ["2023.2", "2.16", "2.16.204", "202320.2.16.204", " XRT 2.16.0"])
def test_a_release_goes_by_either_of_its_numbers(text):
    assert release_name(text) == "2023.2"


@pytest.mark.parametrize("text", ["", "2023", "2023.3", "latest", "2020.2", "2.8.726"])
def test_what_is_no_known_release_is_refused(text):
    with pytest.raises(AieprofError, match="XRT"):
        release_name(text)


@pytest.mark.parametrize("name", RELEASES)
def test_a_plan_uses_only_what_its_release_has_and_passes_its_check(design, name):
    release = Release(name)
    others = (lay_out(random_spec(seed)).design for seed in range(4))
    for each in (design, *(d for d in others if name >= "2024.1" or not is_npu(d.geometry))):
        passes = [one for q in Question for one in plan_question(q, each, None, release).passes]
        assert passes
        for ini in (parse_ini(one.ini_text()) for one in passes):
            for line in ini.assignments:
                assert release.has_key(line.key)
                if line.key in METRIC_KEYS:
                    sets = re.findall(r"(\w*[a-z]\w*)(?::\d+)*(?:;|$)", line.value)
                    scope, _ = METRIC_KEYS[line.key]
                    assert all(s == "off" or release.has_set(scope, s) for s in sets)
            assert check_ini(read_for_release(ini, release), each).count(Severity.ERROR) == 0


@pytest.mark.parametrize(
    ("question", "release", "line"),
    [
        ("stalls", "2023.2", "tile_based_aie_tile_metrics = all:functions_all_stalls"),
        ("stalls", "2024.1", "tile_based_aie_tile_metrics = all:all_stalls"),
        ("stalls", "2021.2", "aie_trace_metrics = functions_all_stalls"),
        ("bandwidth", "2022.2", "tile_based_interface_tile_metrics = 6:input_bandwidths:0"),
        ("dma", "2023.1", "write_throughputs"),
        ("latency", "2024.2", "interface_tile_latency = g:in:g:out"),
    ],
)
def test_a_plan_is_in_the_words_of_its_release(aieprof, design_file, question, release, line):
    passes = planned(aieprof, question, "--design", design_file, "--xrt-version", release)["passes"]
    assert any(line in each["ini"] for each in passes)


def test_an_older_xrt_has_no_latency_key(aieprof, design_file):
    result = aieprof("plan", "latency", "--design", design_file, "--xrt-version", "2024.1")
    assert (result.exit_code, "xrt.ini" in result.stdout) == (1, False)
    assert "io_stream_start_difference_cycles" in result.stdout


@pytest.mark.parametrize(
    ("text", "release", "expected"),
    [
        (LATENCY, "2024.1", [("error", "newer-key")]),
        (LATENCY, "2024.2", []),
        (f"{TRACE}all_stalls", "2023.2", [("error", "newer-set")]),
        (f"{TRACE}all_dma", "2023.2", [("error", "newer-set")]),
        (f"{TRACE}functions_all_stalls", "2024.2", []),
        (f"{TRACE}functions_all_stalls", "2025.1", [("error", "former-set-name")]),
        (OLD_KEYS, "2022.2", []),
        (f"{PROFILE}tile_based_aie_metrics=all:stalls", "2022.1", [("error", "newer-key")]),
        (
            f"{PROFILE}tile_based_interface_tile_metrics=6:packets:1",
            "2023.2",
            [("warning", "channel-ignored")],
        ),
    ],
)
def test_check_judges_by_the_release(check, text, release, expected):
    assert found(check(text, None, "--xrt-version", release)) == expected


@pytest.mark.parametrize(
    ("text", "release", "line"),
    [
        (f"{TRACE}all_stalls", "2023.2", "all:functions_all_stalls"),
        (f"{TRACE}functions_all_stalls", "2023.2", "metrics=all:functions_all_stalls"),
        (OLD_KEYS, "2022.1", OLD_KEYS.replace("=heat", " = heat")),
        (f"{PROFILE}tile_based_aie_metrics=all:stalls", "2022.1", "core_metrics = stalls"),
    ],
)
def test_fix_writes_for_the_release(check, tmp_path, text, release, line):
    assert check(text, None, "--xrt-version", release, "--fix")["status"] == 0
    fixed = (tmp_path / "xrt.fixed.ini").read_text()
    assert line.replace(" ", "") in fixed.replace(" ", "")
    assert found(check(fixed, None, "--xrt-version", release)) == []


@pytest.mark.parametrize("vitis", ["/tools/Xilinx/Vitis/2023.2", r"C:\\AMD\\2023.2\\Vitis"])
def test_the_compilers_release_is_assumed_until_xrt_states_its_own(check, tmp_path, vitis):
    design = build(tmp_path, vitis=vitis)
    assert found(check(LATENCY, design)) == [("warning", "newer-key")]
    (tmp_path / "summary.csv").write_text("Profile Summary\nXRT build version: 2.17.0\n")
    document = check(LATENCY, design)
    assert (document["xrt_release"], document["status"]) == ("2024.1", 1)
    assert check(LATENCY, design, "--xrt-version", "2025.1")["xrt_release"] == "2025.1"


@pytest.mark.parametrize(
    ("case", "release"),
    [("work/hpps-12core", "2022.2"), ("aiesim/heterosvd-128core-2023.2", "2023.2")],
)
def test_real_builds_show_their_release_and_have_no_trace(aieprof, corpus, case, release):
    document = planned(aieprof, "stalls", "--design", corpus / case / "Work")
    assert document["xrt_release"] == release
    assert ("warning", "trace-not-compiled") in found(document)


@pytest.mark.parametrize("trace_ports", [{}, {"plio0": {}}], ids=["none", "through PLIO"])
def test_no_trace_is_planned_for_a_build_without_one(aieprof, check, tmp_path, trace_ports):
    design = build(tmp_path, trace_ports=trace_ports)
    document = planned(aieprof, "stalls", "--design", design)
    assert any("aie_trace" in each["ini"] for each in document["passes"]) == bool(trace_ports)
    for each in (document, check(f"{TRACE}all_stalls", design)):
        assert (("warning", "trace-not-compiled") in found(each)) != bool(trace_ports)
