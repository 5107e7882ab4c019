"""How XRT names the files of an event trace."""

import re
from pathlib import Path

from aieprof.formats.reading import InputFile

# The id is that of the device or hardware context. Before 2025.2 the configuration had none.
CONFIG_NAME = re.compile(r"aie_event_runtime_config(?:_(\d+))?\.json", re.IGNORECASE)
DATA_NAME = re.compile(r"aie_trace(?:_plio|_gmio)?_(?:(\d+)_)?\d+\.txt", re.IGNORECASE)


def is_config(file: InputFile) -> bool:
    marked = file.text.lstrip().startswith("{") and '"EventTraceConfigs"' in file.text
    return marked or CONFIG_NAME.fullmatch(file.path.name) is not None


def context_id(path: Path) -> str | None:
    """The id of the device or hardware context in the file's name, if it has one."""
    name = CONFIG_NAME.fullmatch(path.name) or DATA_NAME.fullmatch(path.name)
    return name[1] if name else None
