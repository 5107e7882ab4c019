"""Replacing a run folder, and reading one that differs from its manifest."""

import json
import shutil
from pathlib import Path

import pytest

from aieprof.locking import sole_writer
from tests.folders import contents, said

RELEASED = Path(__file__).parents[1] / "compatibility" / "released" / "run"
RUN_AGAIN = ("run", "peak-detect", "-o", "run", "--force")


@pytest.fixture(scope="module")
def whole(aieprof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "run"
    aieprof("run", "peak-detect", "-o", folder)
    return folder


@pytest.fixture(autouse=True)
def run(whole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(whole, "run")


@pytest.fixture
def report(aieprof):
    return lambda path="run": json.loads(aieprof("report", path, "--format", "json").stdout)


def notices(document):
    return {each["code"]: each["message"] for each in document["notices"]}


def edit_manifest(**members):
    path = Path("run/aieprof-run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


def test_force_keeps_what_the_user_added_and_reports_leave_it_out(aieprof, report):
    before = report()
    Path("run/pass-1-notes").mkdir()
    names = ["Work/mine.txt", "pass-1/notes.txt", "pass-1-notes/a.txt"]
    names += ["aie_profile_board.csv", "aie_trace_board.txt"]
    for name in names:
        Path("run", name).write_text("mine")
    assert aieprof(*RUN_AGAIN).exit_code == 0
    assert {name for name, content in contents("run").items() if content == b"mine"} == {*names}
    assert "aie_profile_board.csv" in notices(report())["not-in-run"]
    assert report()["counters"] == before["counters"]


def test_a_listed_file_that_was_changed_is_set_aside(aieprof):
    Path("run/pass-2/aie_profile.csv").write_text("mine")
    assert "run/.aieprof-kept" in said(aieprof(*RUN_AGAIN))
    assert contents("run/.aieprof-kept") == {"pass-2/aie_profile.csv": b"mine"}


def test_nothing_is_removed_or_written_through_a_link(aieprof):
    Path("run/pass-2").rename("archive")
    Path("run/pass-2").symlink_to("../archive")
    Path("archive/aie_profile.csv").touch()
    before = Path("archive/aie_profile.csv").stat()
    assert aieprof(*RUN_AGAIN).exit_code == 0
    assert Path("archive/aie_profile.csv").stat() == before
    assert not Path("run/pass-2").is_symlink()


def test_a_folder_with_no_list_is_set_aside_whole(aieprof, report):
    shutil.rmtree("run")
    shutil.copytree(RELEASED, "run")
    assert not {"run-damaged", "not-in-run"} & notices(report()).keys()
    assert "run/.aieprof-kept" in said(aieprof(*RUN_AGAIN))
    assert contents("run/.aieprof-kept") == contents(RELEASED)
    assert not {"run-damaged", "not-in-run"} & notices(report()).keys()


def test_a_demo_keeps_a_design_that_it_did_not_write(aieprof):
    Path("mine").mkdir()
    Path("mine/design.toml").write_text("# mine")
    assert aieprof("demo", "-o", "mine", "--force").exit_code == 2
    assert contents("mine") == {"design.toml": b"# mine"}


def test_a_demo_replaces_its_own_design_until_that_is_edited(aieprof):
    for _ in range(2):
        assert aieprof("demo", "-o", "run", "--force").exit_code == 0
    edited = Path("run/design.toml").read_bytes() + b"# mine\n"
    Path("run/design.toml").write_bytes(edited)
    assert aieprof("run", "run/design.toml", "-o", "run", "--force").exit_code == 0
    assert Path("run/design.toml").read_bytes() == edited
    aieprof("demo", "-o", "run", "--force")
    assert contents("run/.aieprof-kept") == {"design.toml": edited}


@pytest.mark.parametrize("has_list", [True, False])
@pytest.mark.parametrize(
    "name",
    [
        "pass-1",
        "pass-2/aie_profile.csv",
        "pass-1/aie_event_runtime_config_0.json",
        "pass-1/aie_trace_gmio_0_0.txt",
    ],
)
def test_a_folder_that_lacks_something_is_damaged(aieprof, report, name, has_list):
    if not has_list:
        edit_manifest(files=None)
    assert "run-damaged" not in notices(report())
    Path("run", name).rename("removed")
    assert name.partition("/")[0] in notices(report())["run-damaged"]
    assert "no damage found" not in aieprof("report", "run").stdout


def test_the_function_profiles_may_go_as_a_whole_but_not_in_part(report):
    next(Path("run/aiesimulator_output").iterdir()).unlink()
    assert "run-damaged" in notices(report())
    shutil.rmtree("run/aiesimulator_output")
    assert {"run-damaged", "run-part-removed"} & notices(report()).keys() == {"run-part-removed"}


@pytest.mark.parametrize("damaged", ["run", "saved.json"])
def test_no_gate_passes_on_a_damaged_run(aieprof, whole, damaged):
    shutil.rmtree("run/pass-4")
    aieprof("report", "run", "-o", "saved.json")
    for pair in ((whole, damaged), (damaged, whole)):
        result = aieprof("diff", *pair, "--fail-over", 1000)
        assert result.exit_code == 1
        assert "damaged" in said(result)


def test_a_file_that_is_cut_at_a_line_is_damage_but_other_line_ends_are_not(report):
    path = Path("run/pass-2/aie_profile.csv")
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines).replace(b"\n", b"\r\n"))
    assert "run-damaged" not in notices(report())
    path.write_bytes(b"".join(lines[: len(lines) // 2]))
    assert "cut off" in notices(report())["run-damaged"]


@pytest.mark.parametrize("has_list", [True, False])
def test_a_pass_of_another_run_is_left_out(report, has_list):
    if not has_list:
        edit_manifest(files=None)
    before = report()["counters"]
    shutil.copytree("run/pass-2", "run/pass-5")
    assert "pass-5" in notices(report())["not-in-run"]
    assert report()["counters"] == before


def test_a_file_that_is_not_listed_does_not_take_the_runs_label(report):
    shutil.copy("run/pass-2/aie_profile.csv", "run/aie_profile_board.csv")
    assert report("run/pass-2/aie_profile.csv")["source"] == "model"
    assert report("run/aie_profile_board.csv")["source"] != "model"


def test_function_profiles_under_a_hardware_manifest_with_no_list_are_left_out(report):
    edit_manifest(files=None, source="hardware")
    assert "aiesimulator_output" in notices(report())["not-in-run"]


def test_a_second_writer_is_refused(aieprof, whole):
    with sole_writer(Path("run")):
        result = aieprof("run", "farrow", "-o", "run", "--force")
    assert (result.exit_code, contents("run")) == (2, contents(whole))
    assert "Another aieprof is writing" in said(result)
