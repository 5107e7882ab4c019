"""What the first release stored still opens, whole."""

import json
from pathlib import Path

import pytest

from tests.captures import json_report

RELEASED = Path(__file__).with_name("released")
SAVED = json.loads((RELEASED / "report.json").read_text())


@pytest.mark.parametrize(
    ("table", "members"),
    [
        ("functions", ("column", "row", "name", "kernel", "calls", "cycles")),
        ("events", ("column", "row", "module", "event", "cycles", "spans")),
        ("counters", ("column", "row", "event", "total")),
        ("tiles", ("column", "row", "kernels", "cycles")),
    ],
)
def test_a_run_folder_gives_the_measurements_that_it_gave(aieprof, table, members):
    def measured(report):
        return [[row[member] for member in members] for row in report[table]]

    assert measured(SAVED)
    assert measured(json_report(aieprof, RELEASED / "run")) == measured(SAVED)


def test_a_run_folder_keeps_its_verdict_and_is_not_called_damaged(aieprof):
    report = json_report(aieprof, RELEASED / "run")
    assert (report["source"], report["period_cycles"]) == ("model", 444)
    assert (report["verdict"]["kind"], report["verdict"]["subject"]) == ("compute", "gr.fir")
    assert {notice["severity"] for notice in report["notices"]} == {"info"}


def test_a_saved_report_is_a_baseline(aieprof):
    pair = (RELEASED / "report.json", RELEASED / "run")
    result = aieprof("diff", *pair, "--fail-over", "1", "--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["only_before"]) == (0, [])
    assert {change["kind"] for change in document["changes"]} >= {"period", "kernel"}


def test_a_design_file_runs_as_it_did(aieprof, tmp_path):
    assert aieprof("run", RELEASED / "design.toml", "-o", tmp_path / "run").exit_code == 0
    assert json_report(aieprof, tmp_path / "run")["period_cycles"] == SAVED["period_cycles"]
