import json
import os
import sys

import pytest

from tests.record.support import DESIGN, FAKE, OWN, STALLS


@pytest.fixture(autouse=True)
def board(tmp_path, monkeypatch):
    """A folder with a host and its xrt.ini, for root on an XRT that looks only beside the host."""
    folder = tmp_path / "a b $x {"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib" / "libxrt_coreutil.so.2.24.0").touch()
    (folder / "host.exe").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{FAKE}" "$@"\n')
    (folder / "host.exe").chmod(0o755)
    (folder / "xrt.ini").write_bytes(OWN)
    (folder / "stalls.ini").write_text(STALLS)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XILINX_XRT", str(folder))
    monkeypatch.delenv("XRT_INI_PATH", raising=False)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    return folder


@pytest.fixture
def record(aieprof):
    def run(*steps, options=("--ini", "stalls.ini")):
        result = aieprof("record", *DESIGN, *options, "-o", "run", "--", "./host.exe", *steps)
        result.said = " ".join(result.stderr.split())
        return result

    return run


@pytest.fixture
def report(aieprof):
    return lambda: json.loads(aieprof("report", "run", "--format", "json").stdout)
