"""Moves a whole design to other columns of the array."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.design.symbols import Program


def moved(design: Design, start_column: int) -> Design:
    """The design with its own column 0 at this column of the array.

    It moves each `Tile`, however deep, and each field that is named `column`, so a new field of
    either form needs nothing here. `moved(design, 0)` is the design in its own columns.
    """
    if start_column == design.start_column:
        return design
    shifted: Design = _shifted(design, start_column - design.start_column)
    return replace(shifted, start_column=start_column)


def moved_past_listing(design: Design, shift: int) -> Design:
    """The design as it ran, `shift` columns to the right of where XRT's profiler listed it.

    That profiler adds the start column to the tiles that it lists only from schema 2 on.
    """
    listed = design.start_column if design.metadata_schema > 1 else 0
    return moved(design, max(listed + shift, design.geometry.usable_columns.start))


def _shifted(value: Any, by: int) -> Any:
    if isinstance(value, Tile):
        return Tile(value.column + by, value.row)
    if isinstance(value, Program):  # It holds no tile, and cores share it.
        return value
    if isinstance(value, Mapping):
        return {_shifted(key, by): _shifted(each, by) for key, each in value.items()}
    if type(value) in (tuple, frozenset):
        return type(value)(_shifted(each, by) for each in value)
    if is_dataclass(value) and not isinstance(value, type):
        members = {each.name: _shifted(getattr(value, each.name), by) for each in fields(value)}
        if members.get("column") is not None:
            members["column"] += by
        return replace(value, **members)
    return value
