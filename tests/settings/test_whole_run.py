"""`plan wall-time` and `plan hang`."""

import json

import pytest

NPU = "module { aie.device(npu1) { %t = aie.tile(0, 2)\n %c = aie.core(%t) { aie.end } } }"


def only_pass(aieprof, *arguments):
    (only,) = json.loads(aieprof("plan", *arguments, "--format", "json").stdout)["passes"]
    return only


@pytest.mark.parametrize(
    ("question", "line"), [("wall-time", "native_xrt_trace = true"), ("hang", "aie_status = true")]
)
def test_the_settings_need_no_design_and_pass_check(aieprof, check, design_file, question, line):
    for options in ((), ("--design", design_file)):
        ini = only_pass(aieprof, question, *options)["ini"]
        assert line in ini
        assert {each["severity"] for each in check(ini, design_file)["notices"]} <= {"info"}


def test_other_questions_need_a_design(aieprof):
    result = aieprof("plan", "stalls")
    assert (result.exit_code, "--design" in result.stderr) == (2, True)


def test_xsdb_can_examine_a_hang_but_not_time_the_host(aieprof, design_file):
    assert "aiestatus examine" in only_pass(aieprof, "hang", "--design", design_file)["xsdb"]
    assert only_pass(aieprof, "wall-time", "--design", design_file)["xsdb"] is None


def test_an_npu_has_a_host_trace_but_no_status_dump(aieprof, tmp_path):
    (tmp_path / "aie.mlir").write_text(NPU)
    options = ("--design", tmp_path / "aie.mlir")
    assert only_pass(aieprof, "wall-time", *options)["ini"] == "[Debug]\nnative_xrt_trace = true\n"
    result = aieprof("plan", "hang", *options)
    assert (result.exit_code, "dmesg" in result.stdout) == (1, True)


def test_a_switch_that_xrt_would_read_as_off_is_mended(check, tmp_path):
    document = check("[Debug]\naie_status = True\n", None, "--fix")
    assert [each["code"] for each in document["notices"]] == ["bad-value"]
    assert (tmp_path / "xrt.fixed.ini").read_text() == "[Debug]\naie_status = true\n"
