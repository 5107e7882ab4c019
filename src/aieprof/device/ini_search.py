"""Where XRT looks for its settings (Xilinx/XRT 963c58ee22, config_reader.cpp)."""

import os
import sys
from pathlib import Path

from aieprof.formats.run_layout import INI_NAME

INI_VARIABLE = "XRT_INI_PATH"


def find_ini(executable_folder: Path | None) -> Path | None:
    """The file that a host program would read if it were started here and now."""
    named = (os.environ.get(name) for name in (INI_VARIABLE, "SDACCEL_INI_PATH"))
    # XRT finds its executable through /proc, so only on Linux.
    folders = filter(None, (None if sys.platform == "win32" else executable_folder, Path.cwd()))
    candidates = [
        *(Path(name) for name in named if name),
        *(folder / name for folder in folders for name in (INI_NAME, "sdaccel.ini")),
    ]
    return next((path for path in candidates if path.is_file()), None)
