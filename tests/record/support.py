"""What the tests of `aieprof record` share."""

import subprocess
import sys
import time
from pathlib import Path

FAKE = Path(__file__).with_name("fake_host.py")
OWN = b"# mine\r\n[Runtime]\r\nverbosity = 5\r\n[Debug]\r\nnative_xrt_trace = true\r\n"
STALLS = (
    "[Debug]\naie_profile = true\n[AIE_profile_settings]\ntile_based_aie_metrics = all:stalls\n"
)
EXAMPLE = (sys.executable, "-m", "aieprof.examples.host", "peak-detect")
DESIGN = ("--design", "peak-detect")


def intact():
    return not list(Path().glob("*.aieprof-*")) and Path("xrt.ini").read_bytes() == OWN


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def codes(document):
    return {notice["code"] for notice in document["notices"]}


def script(name, body):
    """Writes an executable shell script."""
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def started_as_root(*words):
    """aieprof as a process of its own, to be killed."""
    code = "import os; os.geteuid = lambda: 0; from aieprof.cli.main import main; main()"
    return subprocess.Popen([sys.executable, "-c", code, *words])
