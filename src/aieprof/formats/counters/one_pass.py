"""From one counter file to the `Profile` of its pass."""

from dataclasses import replace
from pathlib import Path

from aieprof.design.placement import moved_past_listing
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, check_not_utf16, check_size
from aieprof.formats.counters import messages
from aieprof.formats.counters.assemble import assemble_counters
from aieprof.formats.counters.clock import find_clock
from aieprof.formats.counters.dialect import Payloads, find_dialect
from aieprof.formats.counters.header import Header, read_header
from aieprof.formats.counters.layout import OWN_DEVICE
from aieprof.formats.counters.rows import RowParser
from aieprof.formats.counters.series import RawCounter, split_series
from aieprof.formats.counters.set_lines import place_sets
from aieprof.formats.reading import Context
from aieprof.notices import Notice
from aieprof.profile.profile import Profile, Source

MAX_BYTES = 2000 * MEGABYTE
_LONGEST_HEADER_LINE = 4096


def read_pass(path: Path, context: Context) -> Profile:
    notices: list[Notice] = []
    header, series = _read_series(path, context, notices)
    dialect = find_dialect(header, series, context, notices)
    asked, shift = place_sets(header, series, dialect)
    placed = None
    if context.design and dialect.payloads is Payloads.CHANNEL:
        placed = moved_past_listing(context.design, shift)
    clock = find_clock(header, series, context, notices)
    context = replace(context, clock=clock, design=placed or context.design)
    counters = assemble_counters(header, series, dialect, asked, context, notices)
    return Profile(
        # aieprof writes the same file for a board and for the model; its manifest says which.
        source=None if header.device == OWN_DEVICE else Source.HARDWARE,
        generation=dialect.generation if dialect.generation_stated else None,
        clock=clock,
        design=placed,
        notices=(*notices, *messages.content_notices(path.name, counters)),
        counters=tuple(counters),
        files=(path,),
    )


def _read_series(
    path: Path, context: Context, notices: list[Notice]
) -> tuple[Header, list[RawCounter]]:
    check_size(path, MAX_BYTES)
    size = path.stat().st_size
    task = f"Reading {path.name}"
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        check_not_utf16(path, stream.read(_LONGEST_HEADER_LINE))
        stream.seek(0)
        header = read_header(path, iter(lambda: stream.readline(_LONGEST_HEADER_LINE), ""))
        parser = RowParser(header)
        rows = parser.parse(stream, lambda done: context.progress(task, min(done, size), size))
    if len(parser.damaged_lines) > len(rows):
        raise InputError(
            path,
            "most of its rows are not whole numbers under the column names",
            "Use the file as XRT or XSDB wrote it.",
            parser.damaged_lines[0],
        )
    if not len(rows):
        raise InputError(
            path,
            "it has a header but no samples",
            "Check that the settings select tiles which the design uses (aieprof check does), "
            "and that the application ended normally.",
        )
    series, stray_rows = split_series(path, rows)
    notices += messages.row_notices(parser, stray_rows)
    return header, series
