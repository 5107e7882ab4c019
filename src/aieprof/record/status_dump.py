"""Takes the array's status when a host runs out of time, before it is ended.

Afterwards it would be too late: Linux gates the tiles' clocks when the host exits.
"""

import shutil
import subprocess
from pathlib import Path

from aieprof.notices import Notice

_TOOLS = ("xrt-smi", "xbutil")
_DUMPS = ("aie_status_timeout_1.json", "aie_status_timeout_2.json")
"""Two that agree show that the stalls last."""
_TOOL_SECONDS = 20


def status_tool() -> str | None:
    """XRT's utility, which reads the status once and so disturbs no measurement."""
    return next(filter(None, map(shutil.which, _TOOLS)), None)


def take_status(tool: str, folder: Path) -> list[Notice]:
    """Write the dumps into a pass's folder. Gives a warning if the utility fails."""
    for name in _DUMPS:
        path = folder / name
        # With no value, -d takes the only device (Xilinx/XRT, XBMain.cpp, from 2022.1 on).
        words = [tool, "examine", "-r", "aie", "aieshim", "-f", "JSON", "-o", str(path), "-d"]
        try:
            subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TOOL_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            path.unlink(missing_ok=True)
        if not path.is_file():
            message = (
                f"`{Path(tool).name} examine -r aie` gave no status at the timeout. If the run "
                "hangs, record it with --plan hang."
            )
            return [Notice.warning("no-status", message)]
    return []
