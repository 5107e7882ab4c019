"""Finds the tiles that the lines under METRIC_SETS stand for. XRT's builds number them apart."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aieprof.arch.generations import Module, Tile
from aieprof.formats.counters.dialect import Dialect, Payloads
from aieprof.formats.counters.header import Header, SetLine
from aieprof.formats.counters.series import RawCounter

_VERSION_WITH_EITHER_ROWS = 1.1
"""Its rows were absolute until Xilinx/XRT 3e4f7fd215, and relative from then on."""

AskedSets = dict[tuple[Tile, Module], list[SetLine]]


class PlacedSets(NamedTuple):
    asked: AskedSets
    shift: int
    """The samples' columns less the lines'. The NPU build adds the partition's start to samples."""


def place_sets(header: Header, series: Sequence[RawCounter], dialect: Dialect) -> PlacedSets:
    """The lines by tile, in the numbering that puts most of them on tiles with samples."""
    sampled = {
        (dialect.tile_of(each, named[0]), named[0])
        for each in series
        if (named := dialect.event_of(each))
    }
    shifts = range(dialect.geometry.columns if dialect.payloads is Payloads.CHANNEL else 1)
    numberings = (False, True) if header.version == _VERSION_WITH_EITHER_ROWS else (False,)
    candidates = [
        PlacedSets(_by_tile(header.sets, dialect, shift, absolute_rows=absolute), shift)
        for absolute in numberings
        for shift in shifts
    ]
    return max(candidates, key=lambda each: len(each.asked.keys() & sampled))


def _by_tile(
    lines: Sequence[SetLine], dialect: Dialect, shift: int, *, absolute_rows: bool
) -> AskedSets:
    asked = defaultdict(list)
    for line in lines:
        first_row = 0 if absolute_rows else dialect.geometry.first_row(line.module)
        asked[Tile(line.column + shift, line.row + first_row), line.module].append(line)
    return dict(asked)
