"""An output is never an input, and what stops a command is named without a traceback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aieprof.model.designs.catalog import design_path
from tests.captures import KERNEL_SLOTS, write_capture
from tests.folders import contents, said
from tests.record.test_xrt_behaviour import NPU_DESIGN

LATIN_1 = (
    b"# r\xe9glage de J\xfcrgen\r\n[Debug]\naie_profile=True\n[Runtime]\r\n"
    b"runtime_log=/home/j\xfcrgen/x.log\n[AIE_profile_settings]\n"
    b"tile_based_aie_metrics=all:heat_map"
)
COUNTERS = "run/pass-2/aie_profile.csv"


@pytest.fixture(scope="module")
def inputs(aieprof, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    aieprof("run", "peak-detect", "-o", folder / "run")
    aieprof("report", folder / "run", "-o", folder / "saved.json")
    shutil.copy(design_path("peak-detect"), folder / "design.toml")
    (folder / "npu").mkdir()
    write_capture(folder / "npu" / "trace.txt")
    (folder / "npu" / "aie.mlir").write_text(NPU_DESIGN)
    (folder / "xrt.ini").write_bytes(LATIN_1)
    return folder


@pytest.fixture(autouse=True)
def copy(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def in_shell(line):
    command = f'"{sys.executable}" -m aieprof {line}'
    return subprocess.run(command, shell=True, capture_output=True, check=False)


@pytest.mark.parametrize(
    "line",
    [
        "report npu/trace.txt -o npu/trace.txt",
        "report npu -o npu/trace.txt",
        "report npu/trace.txt --format text -o npu/aie.mlir",
        "report npu/trace.txt -o symbolic.txt",
        "report symbolic.txt -o npu/trace.txt",
        "report npu/trace.txt -o hard.txt",
        "export npu/trace.txt --format chrome -o npu/trace.txt",
        f"report {COUNTERS} -o {COUNTERS}",
        f"report run -o {COUNTERS}",
        "report run -o run/aieprof-run.json",
        "report run/pass-2 -o run/aieprof-run.json",
        "report run -o run/Work/ps/c_rts/aie_control_config.json",
        "diff saved.json run -o saved.json",
        f"whatif run --emit {COUNTERS}",
        "check xrt.ini --design design.toml --fix -o design.toml",
    ],
)
def test_not_even_force_overwrites_an_input(aieprof, line):
    Path("symbolic.txt").symlink_to("npu/trace.txt")
    os.link("npu/trace.txt", "hard.txt")
    before = contents(".")
    result = aieprof(*line.split(), "--force")
    assert (result.exit_code, contents(".")) == (2, before)
    assert "would be lost" in said(result)


@pytest.mark.parametrize("name", ["report.html", "report.json", "report.txt", "report.csv"])
def test_an_earlier_report_in_the_run_folder_may_be_replaced(aieprof, name):
    for _ in range(2):
        assert aieprof("report", "run", "-o", f"run/{name}", "--force").exit_code == 0


@pytest.mark.parametrize("linked", [False, True])
def test_a_fix_in_place_changes_one_line_and_nothing_else(aieprof, linked):
    path = Path("xrt.ini")
    path.chmod(0o600)
    if os.geteuid() == 0:
        os.chown(path, 12, 34)
    if linked:
        os.link(path, "link.ini")
    before, names = path.stat(), contents(".").keys()
    assert aieprof("check", path, "--fix", "-o", path).exit_code == 2
    assert aieprof("check", path, "--fix", "-o", path, "--force").exit_code == 0
    assert path.read_bytes() == LATIN_1.replace(b"=True\n", b" = true\r\n")
    for member in ("st_mode", "st_uid", "st_gid", "st_nlink"):
        assert getattr(path.stat(), member) == getattr(before, member)
    assert contents(".").keys() == names


@pytest.mark.parametrize(
    "line",
    [
        "report npu -o loop.json",
        "export npu -o loop.json",
        "check xrt.ini --fix -o loop.json",
        "run peak-detect -o loop.json",
        "record --design peak-detect -o loop.json true",
    ],
)
def test_a_loop_of_links_is_named(aieprof, line):
    Path("loop.json").symlink_to("loop.json")
    result = aieprof(*line.split())
    assert result.exit_code == 2
    assert "loop.json: Too many levels of symbolic links" in said(result)


def test_a_missing_console_gives_no_traceback():
    result = in_shell("report npu >&-")
    assert (result.returncode, b"no standard output" in result.stderr) == (2, True)
    assert in_shell("export npu -o timeline.json >&- 2>&-").returncode == 0


def test_a_name_that_the_console_cannot_show_is_escaped(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    result = in_shell("export npu -o łódź.json")
    assert (result.returncode, rb"\u0142" in result.stdout) == (0, True)


def test_want_of_memory_is_named(aieprof, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("aieprof.formats.loading.load", exhausted)
    result = aieprof("report", "npu")
    assert (result.exit_code, "not enough memory" in said(result)) == (2, True)


def test_a_folder_that_is_too_deep_is_named(aieprof):
    deep = Path("deep", *map(str, range(13)))
    shutil.copytree("npu", deep)
    result = aieprof("report", "deep")
    assert (result.exit_code, "more than 12 levels" in said(result)) == (2, True)
    shutil.copy("npu/trace.txt", "deep")
    result = aieprof("report", "deep", "--slots", KERNEL_SLOTS)
    assert (result.exit_code, "more than 12 levels" in said(result)) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("npu/aie.mlir", "report npu/trace.txt --design npu/aie.mlir"),
        (COUNTERS, f"report {COUNTERS}"),
        ("design.toml", "run design.toml -o other"),
        ("saved.json", "diff saved.json run"),
        ("run/aieprof-run.json", "report run"),
    ],
)
def test_utf16_is_named_as_the_cause(aieprof, name, line, encoding):
    Path(name).write_text(Path(name).read_text(), encoding)
    result = aieprof(*line.split())
    assert (result.exit_code, "it is UTF-16" in said(result)) == (2, True)
