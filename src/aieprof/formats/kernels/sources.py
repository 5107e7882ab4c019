"""Finds the source files that a build names, on a machine where they may lie elsewhere."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath

from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile, read_each
from aieprof.notices import Notice, listed

SUFFIXES = frozenset({".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".tpp"})

LIMIT_BYTES = 10 * MEGABYTE


def read_sources(
    recorded: Collection[str], named: Iterable[Path], nearby: Iterable[Path], notices: list[Notice]
) -> dict[str, list[str]]:
    """The lines of each recorded file, from the file of that name whose path ends most like it.

    Those in folders that the user named come before the recorded path itself and those nearby.
    """
    if not recorded:
        return {}
    preferred, others = _by_name(named), _by_name(chain(map(Path, recorded), nearby))
    sources, missing = {}, []
    for name in sorted(recorded):
        wanted = PurePosixPath(name)
        found = preferred[wanted.name] or list(filter(_is_source, others[wanted.name]))
        if not found:
            missing.append(wanted.name)
            continue
        best = InputFile(max(found, key=lambda path: _shared_ending(path, wanted)), b"")
        for text in read_each([best], lambda file: read_text(file.path, LIMIT_BYTES), notices):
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


def _by_name(paths: Iterable[Path]) -> defaultdict[str, list[Path]]:
    found = defaultdict(list)
    for path in paths:
        found[path.name].append(path)
    return found
