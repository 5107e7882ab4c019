"""Measures whole processes, and prints each figure beside its target."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

AIEPROF = (sys.executable, "-m", "aieprof")
CORPUS = Path(os.environ.get("AIEPROF_CORPUS", Path(__file__).parents[2] / "shared")) / "corpus"
MEMORY_CAP_KB = 4_000_000
"""As `ulimit -v` takes it. Every stated limit can be reached within this."""
_KEPT_BYTES = 1 << 14
# An installed package has its bytecode, so let a checkout keep it too.
_ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    status: int
    output: str
    """The start of what it printed, on one line."""


def measure(
    command: Sequence[str | Path], repeats: int = 3, *, status: int | None = 0, capped: bool = True
) -> Cost:
    """The cheapest of several runs, since other load only ever adds to the cost.

    Each must end with this `status`, unless that is None. `capped` holds it to `MEMORY_CAP_KB`.
    A child's peak starts at its parent's, so make large inputs in another process.
    """
    return min(
        (_run(command, status, capped) for _ in range(repeats)), key=lambda cost: cost.cpu_seconds
    )


def _run(command: Sequence[str | Path], expected: int | None, capped: bool) -> Cost:
    began = time.perf_counter()
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            command,
            stdout=printed,
            stderr=printed,
            env=_ENVIRONMENT,
            preexec_fn=_cap if capped else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read(_KEPT_BYTES).decode(errors="replace")
        if expected not in (None, process.returncode):
            sys.stderr.write(output)
            raise subprocess.CalledProcessError(process.returncode, command)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    peak_mb = usage.ru_maxrss * 1024 / 1e6
    return Cost(
        cpu_seconds,
        time.perf_counter() - began,
        peak_mb,
        process.returncode,
        " ".join(output.split()),
    )


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MEMORY_CAP_KB,) * 2)


def show(
    name: str,
    value: float,
    unit: str,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
) -> None:
    target = ""
    if at_most is not None:
        target = f"at most {at_most:,g}: {'met' if value <= at_most else 'MISSED'}"
    elif at_least is not None:
        target = f"at least {at_least:,g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{name:<38}{value:>10,.2f} {unit:<6} {target}".rstrip(), flush=True)
