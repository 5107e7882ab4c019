"""Against the decisions of XRT's own parser, and the settings that others have published."""

import json
import re
import shlex

import pytest

from aieprof.arch.metric_sets import Kind
from aieprof.formats.xsdb_command import parse_command

MODULES = {
    "aie": "core",
    "aie_tile": "core",
    "aie_memory": "memory",
    "memory_tile": "memory_tile",
    "interface_tile": "interface",
}
NOTHING_MEASURED = ("not_enabled", "file_rejected")


@pytest.fixture(scope="module")
def recorded(shared):
    return json.loads((shared / "reference" / "ini_cases.json").read_text())


def design_of(recorded, folder, schema=1):
    design = recorded["design"] | {"schema_version": {"major": str(schema), "minor": "0"}}
    (path := folder / "aie_control_config.json").write_text(json.dumps(design))
    return path


def expected(result):
    return {
        (MODULES[tile["module"]], tile["column"], tile["row"]): (
            tile["set"],
            [tile.get("channel0", 0), tile.get("channel1", 1)],
            sorted(tile.get("stream_ids", [])),
            result.get("bytes"),
        )
        for tile in result.get("tiles", [])
    }


def selected(document):
    return {
        (each["module"], each["column"], each["row"]): (
            each["set"],
            each["channels"],
            sorted(each["stream_ids"]),
            each["bytes"],
        )
        for each in document["selections"]
    }


def test_selections_equal_xrts(recorded, check, tmp_path):
    compared = 0
    for case in recorded["cases"]:
        for schema, key in ((1, "result"), (2, "result_with_schema_2")):
            result = case.get(key, case["result"])
            if result["outcome"] in ("ok", *NOTHING_MEASURED):
                document = check(case["ini"], design_of(recorded, tmp_path, schema))
                assert selected(document) == expected(result), (case["name"], schema)
                compared += 1
    assert compared >= 140


def test_every_mistake_is_told_and_no_clean_file_fails(recorded, check, tmp_path):
    design = design_of(recorded, tmp_path)
    for case in recorded["cases"]:
        document = check(case["ini"], design)
        severities = {notice["severity"] for notice in document["notices"]}
        assert document["status"] == ("error" in severities)
        if case["label"] == "mistake":
            assert severities & {"warning", "error"}, case["name"]
        elif case["label"] == "clean":
            assert "error" not in severities, case["name"]


def test_every_case_passes_once_it_is_fixed(recorded, check, tmp_path):
    design, fixed = design_of(recorded, tmp_path), tmp_path / "xrt.fixed.ini"
    for case in recorded["cases"]:
        check(case["ini"], design, "--fix", "--force")
        assert check(fixed.read_bytes(), design)["status"] == 0, case["name"]


def test_published_files_are_read(corpus, check):
    files = sorted(corpus.glob("xrt-ini/*/xrt.ini"))
    assert len(files) >= 19
    for path in files:
        errors = [n for n in check(path.read_bytes())["notices"] if n["severity"] == "error"]
        assert all(notice["line"] for notice in errors), path


def test_published_commands_are_read(corpus):
    for kind in Kind:
        for path in corpus.glob(f"xsdb/aie{kind}-*/command.txt"):
            text = path.read_text()
            if " start" in text:
                words = shlex.split(re.sub(r"\\\s*\n", " ", text).strip().removeprefix("xsdb%"))
                assert parse_command(words).settings.is_on(kind), path
