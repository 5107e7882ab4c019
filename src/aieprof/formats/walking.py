"""Finds the files that a path stands for, and those that lie beside it."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from aieprof.errors import InputError
from aieprof.files import note_inputs
from aieprof.formats.reading import InputFile
from aieprof.formats.run_layout import PARTIAL_FOLDER
from aieprof.notices import Notice

MAX_FILES = 100_000
MAX_DEPTH = 12
MAX_NEIGHBOURS = 2_000
_SCRATCH = "chesswork"
"""Chess's intermediate files, which are half of a build and say nothing that we read."""
TOO_DEEP = "folder-too-deep"


def files_at(path: Path, notices: list[Notice] | None = None) -> list[InputFile]:
    """The file itself, or every readable file in the folder and below it.

    A folder that is too deep to be searched adds a warning to `notices`.
    """
    if path.is_file():
        note_inputs([path])
        return [InputFile.at(path, named=True)]
    if not path.exists():
        raise InputError(path, "there is no such file or folder", "Check the path.")
    if not path.is_dir():
        raise InputError(path, "it is a pipe or a device", "Save its content to a file first.")
    too_deep: list[Path] = []
    paths = list(islice(_walk(path, too_deep), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        cause = f"it holds more than {MAX_FILES:,} files"
        raise InputError(path, cause, "Name the folder of the run itself.")
    if (path / PARTIAL_FOLDER).is_dir() and all(each.match(".*") for each in paths):
        cause = "aieprof is still writing this run, or was stopped before it was whole"
        raise InputError(path, cause, f"What it has gathered is in {path / PARTIAL_FOLDER}.")
    if too_deep and notices is not None:
        message = (
            f"Folders more than {MAX_DEPTH} levels below {path} are not searched, such as "
            f"{too_deep[0]}. If the data is there, name a folder closer to it."
        )
        notices.append(Notice.warning(TOO_DEEP, message))
    return _opened(paths)


def files_in(folder: Path) -> list[InputFile]:
    """The files directly in a folder that the user did not name. None if it is crowded."""
    if not (folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)):
        return []
    paths = list(islice(folder.iterdir(), MAX_NEIGHBOURS + 1))
    return [] if len(paths) > MAX_NEIGHBOURS else _opened(sorted(paths))


def _walk(root: Path, too_deep: list[Path]) -> Iterator[Path]:
    for name, folders, files in os.walk(root):
        folder = Path(name)
        folders[:] = sorted(each for each in folders if each[0] != "." and each != _SCRATCH)
        if len(folder.parts) - len(root.parts) >= MAX_DEPTH:
            too_deep += (folder / each for each in folders)
            folders.clear()
        yield from (folder / each for each in sorted(files) if not each.startswith("._"))


def _opened(paths: list[Path]) -> list[InputFile]:
    return [InputFile.at(path) for path in paths if path.is_file() and os.access(path, os.R_OK)]
