"""XSDB's current folder keeps the rules of every run folder."""

import json
import shutil
from pathlib import Path

import pytest

from tests.folders import contents
from tests.xsdb.fake_xsdb import FakeXsdb

DESIGN = Path(__file__).with_name("ug1701.toml")
COUNT = "aieprofile start -tile-based-aie-metrics all:stalls -samples 5 -force"
TRACE = (
    "aietrace start -config-level functions -base-address 0x900000000 -force; "
    "application run; application wait; aietrace stop"
)


@pytest.fixture(scope="module")
def modelled(aieprof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("design") / "run"
    assert aieprof("run", DESIGN, "-o", folder).exit_code == 0
    return folder


@pytest.fixture
def board(modelled, tmp_path):
    shutil.copytree(modelled / "Work", tmp_path / "Work")
    return tmp_path


def run(folder, script):
    result = FakeXsdb(DESIGN, folder).run(script)
    assert result.status == 0, result.stderr
    return result.stderr


def listed(folder):
    files = json.loads((folder / "aieprof-run.json").read_text())["files"]
    return {each["name"] for each in files}


def test_force_loses_no_file_that_aieprof_did_not_write(board):
    for name in ("aie_trace_board.txt", "aie_profile.csv"):
        (board / name).write_text("mine")
    assert ".aieprof-kept" in run(board, f"{TRACE}; {COUNT}")
    assert (board / "aie_trace_board.txt").read_text() == "mine"
    assert contents(board / ".aieprof-kept") == {"aie_profile.csv": b"mine"}


def test_force_replaces_one_kind_of_result_and_keeps_the_other(board):
    run(board, TRACE)
    trace = {name: contents(board)[name] for name in listed(board)}
    run(board, f"{COUNT}; {COUNT}")
    assert trace.items() <= contents(board).items()
    assert listed(board) == {*trace, "aie_profile.csv"}
    assert not list(board.glob(".aieprof*"))


def test_another_run_in_the_folder_is_neither_lost_nor_mixed_in(aieprof, modelled, board):
    shutil.copytree(modelled, board, dirs_exist_ok=True)
    run(board, COUNT)
    assert set(contents(modelled).values()) <= set(contents(board).values())
    document = json.loads(aieprof("report", board, "--format", "json").stdout)
    assert (document["functions"], listed(board)) == ([], {"aie_profile.csv"})
