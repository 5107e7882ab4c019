"""Finds which release of XRT a user has, from an earlier run's files or from the build's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aieprof.errors import AieprofError
from aieprof.formats.reading import InputFile
from aieprof.settings.releases import NEWEST, Release, release_name

_RUN_FILES = ("summary.csv", "pass-*/summary.csv")
_XRT_VERSION = re.compile(r"XRT build version: *(2\.\d+)")
_BUILD_FILES = ("*.aiecompile_summary", "aie/*/Release/*.map")
# The install path, which has had the release on either side of "Vitis".
_VITIS_RELEASE = re.compile(r"(20\d\d\.[12])(?:[/\\]+Vitis)?[/\\]+aietools")
_CONFIG_DEPTH = 3
"""A control config lies in Work/ps/c_rts."""
_MOST_FILES = 4
"""Of one pattern. A build has a map for each of hundreds of cores."""


def find_release(design: Path | None, beside: Sequence[Path] = ()) -> Release:
    """By XRT's summary in one of these folders, or else by the Vitis that compiled the design."""
    folders = [] if design is None else _folders_of(design)
    found = _stated_in([*beside, *folders[:1]], _RUN_FILES, _XRT_VERSION, certain=True)
    built = _stated_in(folders, _BUILD_FILES, _VITIS_RELEASE, certain=False)
    return next(found, None) or next(built, NEWEST)


def _folders_of(design: Path) -> list[Path]:
    """Those that may be, or hold, the design's Work folder."""
    if design.is_dir():
        return [design, design / "Work"]
    if design.suffix.lower() == ".json":
        return [*design.absolute().parents][:_CONFIG_DEPTH]
    return [design.parent / "Work"] if design.suffix.lower() in (".a", ".xclbin") else []


def _stated_in(
    folders: Sequence[Path], patterns: Sequence[str], mark: re.Pattern[str], *, certain: bool
) -> Iterator[Release]:
    for folder in folders:
        for pattern in patterns:
            for path in islice(filter(Path.is_file, sorted(folder.glob(pattern))), _MOST_FILES):
                with suppress(AieprofError, OSError):
                    if match := mark.search(InputFile.at(path).text):
                        yield Release(release_name(match[1]), str(path), certain)
