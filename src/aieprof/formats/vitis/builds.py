"""Picks the files of one build, where a project holds several `Work` folders or archives."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from aieprof.formats.reading import InputFile, read_each
from aieprof.formats.vitis import archives
from aieprof.notices import Notice, listed

_WITHIN_WORK = re.compile(r"/(ps/c_rts|reports|temp|config|aie/\d+_\d+/Release)/[^/]+$")
_OUTPUT_FOLDER = "aiesimulator_output"


def files_of_one_build(files: Sequence[InputFile], notices: list[Notice]) -> list[InputFile]:
    """The files of the `Work` folder nearest the top, and those that lie in no such folder."""
    by_folder: dict[Path | None, list[InputFile]] = defaultdict(list)
    for file in files:
        by_folder[_work_folder(file)].append(file)
    loose = by_folder.pop(None, [])
    folders = sorted(filter(None, by_folder), key=_preference)
    if not folders:
        return loose
    chosen, *others = folders
    if rivals := [folder for folder in others if not is_x86_build(folder)]:
        message = (
            f"The design is that of {chosen}. Other builds are left out: {listed(rivals)}. "
            "Choose one with --design."
        )
        notices.append(Notice.warning("several-designs", message))
    return [*by_folder[chosen], *loose]


def unpacked(files: Sequence[InputFile], notices: list[Notice]) -> list[InputFile]:
    """The members of the first archive that has any. `libadf.a` holds more than an xclbin."""
    packed = sorted(
        filter(archives.is_archive, files),
        key=lambda file: (archives.is_xclbin(file), len(file.path.parts), file.path),
    )
    for file in packed:
        for members in read_each([file], archives.members, notices):
            if members:
                return members
    return []


def is_x86_build(work: Path) -> bool:
    """Whether the folder was compiled for x86 simulation, and so has no cores."""
    return (work / "pthread").is_dir() and not (work / "aie").is_dir()


def _work_folder(file: InputFile) -> Path | None:
    path = f"./{file.path.as_posix()}" if not file.path.is_absolute() else file.path.as_posix()
    within = None if file.named else _WITHIN_WORK.search(path)
    return Path(path[: within.start()]) if within else None


def _preference(work: Path) -> tuple[bool, bool, int, bool, Path]:
    """The order in which the simulator's reader prefers the runs beside them."""
    simulated = (work.parent / _OUTPUT_FOLDER).is_dir()
    return is_x86_build(work), not simulated, len(work.parts), work.name != "Work", work
