"""Helpers for the tests of what commands do to files."""

from pathlib import Path


def contents(folder):
    """The bytes of each file in and below the folder, by relative name."""
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def said(result):
    """All that a command printed, as one line."""
    return " ".join(result.output.split())
