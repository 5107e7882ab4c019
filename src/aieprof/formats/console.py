"""Saved or pasted console output: finding a message in it, and undoing what pasting did."""

import mmap
import re
from collections.abc import Sequence

from aieprof.files import MEGABYTE
from aieprof.formats.reading import HEAD_BYTES, InputFile

LIMIT_BYTES = 500 * MEGABYTE
"""Kernels and hosts print into a console, so it can be large."""
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"

_SUFFIX = re.compile(r"(\.(log|txt|out|err|stdout|stderr|output|rpt|[oe]?\d+))?", re.I)
"""Of a console's output, as people and job schedulers name it."""
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PREFIX = re.compile(
    r"""^(?:[ \t]*(?:
        [>#] | //                                           # a quotation or a comment
        | \[[^\]\n]{0,24}\d[.:]\d[^\]\n]{0,24}\](?![ ]*:)   # a time in brackets
        | (?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[.,\d]*Z?   # a bare time
    )){1,8}""",
    re.M | re.X,
)
_FENCE = re.compile(r"^[ \t]*(```|~~~).*\n?", re.M)


def may_be_console(file: InputFile) -> bool:
    """Whether it is text with words, and either named by the user or named like a log."""
    by_name = file.named or _SUFFIX.fullmatch(file.path.suffix)
    return bool(by_name and b"\0\0" not in file.head and re.search(rb"[A-Za-z]{6}", file.head))


def holds(file: InputFile, marks: Sequence[bytes]) -> bool:
    """Whether one of the marks is anywhere in the file. A console may show it far down."""
    if len(file.head) < HEAD_BYTES or file.content is not None:
        return any(mark in (file.content or file.head) for mark in marks)
    try:
        with (
            file.path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            # A file beyond the limit can only be refused, which should not take long.
            end = len(content) if len(content) <= LIMIT_BYTES else MEGABYTE
            return any(content.find(mark, 0, end) >= 0 for mark in marks)
    except OSError:
        return False


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def as_printed(text: str) -> str:
    """The text without colours, HTML entities, Markdown's fences and the prefixes of lines."""
    from html import unescape  # Its table loads slowly, and every command imports this module.

    plain = unescape(without_colour(text)).replace(NO_BREAK_SPACE, " ")
    return _FENCE.sub("", _PREFIX.sub("", plain))


def unwrapped(text: str) -> str:
    """The printed text without any white space, so that no break of a line can split a word."""
    return "".join(as_printed(text).split())
