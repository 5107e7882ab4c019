"""Wording that several rules share."""

from aieprof.notices import counted

MOST_EVIDENCE = 6
"""Rows of a finding's evidence."""


def others(count: int) -> str:
    """The end of a sentence about one core, where it holds for more."""
    return f", and likewise on {counted(count, 'more core')}" if count else ""
