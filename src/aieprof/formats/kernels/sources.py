"""Finds the source files that a build names, on a machine where they may lie elsewhere."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath

from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile, read_each
from aieprof.notices import Notice, listed

SUFFIXES = frozenset({".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".tpp"})

_LIMIT_BYTES = 10 * MEGABYTE


def read_sources(
    recorded: Iterable[str], candidates: Iterable[Path], notices: list[Notice]
) -> dict[str, list[str]]:
    """The lines of each recorded file: from the candidate whose path ends most like it.

    Without one of its name, the recorded path itself is tried.
    """
    by_name: dict[str, list[Path]] = defaultdict(list)
    for path in candidates:
        by_name[path.name].append(path)
    sources, missing = {}, []
    for name in sorted(recorded):
        wanted = PurePosixPath(name)
        found = by_name.get(wanted.name) or [path for path in [Path(name)] if _is_source(path)]
        if not found:
            missing.append(wanted.name)
            continue
        best = InputFile(max(found, key=lambda path: _shared_ending(path, wanted)), b"")
        for text in read_each([best], lambda file: read_text(file.path, _LIMIT_BYTES), notices):
            sources[name] = text.split("\n")
    if missing:
        message = f"To show the text of {listed(missing)}, name its folder with --source."
        notices.append(Notice.info("source-missing", message))
    return sources


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and os.access(path, os.R_OK) and path.is_file()


def _shared_ending(path: Path, wanted: PurePosixPath) -> int:
    pairs = zip(reversed(path.resolve().parts), reversed(wanted.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
