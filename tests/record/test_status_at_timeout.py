import os
from pathlib import Path

import pytest

from tests.formats.status.writing import device_json, tile
from tests.record.support import codes, intact, script

OPTIONS = ("--ini", "stalls.ini", "--timeout", "1")


@pytest.fixture
def xrt_smi(monkeypatch):
    """Installs a stand-in for XRT's utility, with this shell code as its body."""
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    return lambda body: script("bin/xrt-smi", body)


def test_the_status_is_taken_twice_while_the_host_still_runs(record, report, xrt_smi):
    Path("dump").write_text(device_json([tile(24, 1, "enabled, error_halt")]))
    xrt_smi('[ ! -e ended ] && while [ "$1" != -o ]; do shift; done && cp dump "$2"')
    assert record("show", "hang", options=OPTIONS).exit_code == 124
    assert len(list(Path("run").glob("aie_status_*.json"))) == 2
    assert "aie_status" not in Path("seen.ini").read_text()
    document = report()
    assert [(row["kernels"], row["state"]) for row in document["status"]] == [
        (["mygraph.p_d"], "error")
    ]
    assert "run-hung" in codes(document)
    assert intact()


def test_a_utility_that_fails_costs_no_data(record, report, xrt_smi):
    xrt_smi("exit 1")
    assert "gave no status" in record("counters", "hang", options=OPTIONS).said
    assert report()["counters"]


@pytest.mark.usefixtures("xrt_smi")
def test_without_the_utility_xrt_is_asked_to_keep_the_status(record):
    record("show", "counters", options=OPTIONS)
    seen = Path("seen.ini").read_text()
    assert "aie_status = true" in seen
    assert "aie_profile = true" in seen
    assert "all:stalls" in seen
