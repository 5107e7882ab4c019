"""Ends a host program gently, so that XRT can save its data, and waits until all of it is gone."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

GRACE_SECONDS = (10, 3)
"""How long a host may take to save its data after SIGINT, and then after SIGTERM."""
_POLL_SECONDS = 0.02


def end_processes(target: int, reap: Callable[[], object] = lambda: None) -> bool:
    """End a process, or a group if `target` is negative. True if Ctrl-C cut a wait short.

    A wrapper script may leave at once while its host is still saving, so the whole group counts.
    `reap` is for the process's parent, which must collect its status before it is gone.
    """
    assert sys.platform != "win32"
    interrupted = False
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
    for number, seconds in zip(numbers, (*GRACE_SECONDS, 1), strict=True):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                reap()
                if not _is_running(target):
                    return interrupted
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            interrupted = True
    return interrupted


def end_on_windows(process: "subprocess.Popen[bytes]") -> bool:
    """As `end_processes`. Ctrl-Break is the only request that one group can be sent there."""
    try:
        with suppress(OSError, subprocess.TimeoutExpired):
            if sys.platform == "win32":
                process.send_signal(signal.CTRL_BREAK_EVENT)
            process.wait(GRACE_SECONDS[0])
    except KeyboardInterrupt:
        return True
    finally:
        process.terminate()
    return False


def _is_running(target: int) -> bool:
    try:
        os.kill(target, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    if sys.platform != "linux":
        return True
    # An orphan that has ended stays listed for good where nothing reaps it, as in many containers.
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            state, _, group = path.read_bytes().rpartition(b")")[2].split()[:3]
            if state != b"Z" and target in (int(path.parent.name), -int(group)):
                return True
    return False
