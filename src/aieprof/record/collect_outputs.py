"""Gathers the files that XRT writes into the working folder during one pass."""

import shutil
from collections.abc import Collection
from pathlib import Path

from aieprof.arch.metric_sets import Kind
from aieprof.files import unused_name
from aieprof.formats.run_layout import AIE_FILES, DATA_FILES, MANIFEST_NAME, files_matching
from aieprof.record.backup import back_up, is_backed_up
from aieprof.settings.recorders import RECORDERS

_HOST_FILES = (*(pattern for each in RECORDERS for pattern in each.files), "user_events.csv")
# A host that runs on the timing model writes a manifest.
_OWN = (*AIE_FILES, *_HOST_FILES, MANIFEST_NAME)
_SHARED = ("summary.csv", "xrt.run_summary")
"""XRT's other reports refer to these too, so they also stay where no earlier one must return."""


def has_data(folder: Path, kind: Kind) -> bool:
    """Whether XRT measured anything. For an idle stream it leaves a file with one blank line."""
    paths = files_matching([folder], [DATA_FILES[kind]])
    return any(path.stat().st_size > len("\r\n") for path in paths)


def back_up_outputs(folders: Collection[Path]) -> None:
    """Move earlier runs' files away, so that XRT cannot overwrite them and none is taken for new.

    Times would not tell, nor those in the names: many boards start their clock afresh at each boot.
    """
    for path in files_matching(folders, _OWN + _SHARED):
        back_up(path)


def collect_outputs(folders: Collection[Path], into: Path) -> list[str]:
    """Move all that XRT wrote since `back_up_outputs` to `into`. Gives the files' names."""
    names: list[str] = []
    for path in files_matching(folders, _OWN + _SHARED):
        # Each of two working folders may hold a file of this name.
        target = unused_name(into / path.name) if path.name in names else into / path.name
        if path.name in _SHARED and not is_backed_up(path):
            shutil.copyfile(path, target)
        else:
            shutil.move(path, target)
        names.append(path.name)
    return names
