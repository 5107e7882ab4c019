"""Moving a design to other columns."""

import typing
from dataclasses import fields, is_dataclass

from aieprof.design.placement import moved
from aieprof.design.structure import Design
from aieprof.design.symbols import Program
from tests.formats.vitis import work


def held_types(kind, seen):
    """Every type that a value of this type can hold, short of programs, which hold no place."""
    if kind not in seen and kind is not Program:
        seen.add(kind)
        inner = typing.get_type_hints(kind).values() if is_dataclass(kind) else ()
        for each in (*inner, *typing.get_args(kind)):
            held_types(each, seen)
    return seen


def test_no_field_holds_a_column_in_a_form_that_would_stay_behind():
    kinds = held_types(Design, set())
    names = {each.name for kind in kinds if is_dataclass(kind) for each in fields(kind)}
    known = {"column", "columns", "column_shift", "start_column"}
    assert {name for name in names if "col" in name} == known
    assert not {typing.get_origin(kind) for kind in kinds} & {list, set}


def test_every_part_moves_and_moves_back(tmp_path):
    design = work.whole(tmp_path)
    there = moved(design, 10)
    assert [kernel.tile for kernel in there.kernels] == [(14, 3), (14, 4), (17, 5)]
    assert {port.column for port in there.ports} == {14, 16}
    assert there.graphs[0].dma_tiles == ((15, 3),)
    assert there.dma_channels[0].tile == there.shared_buffers[0].tile == (14, 2)
    assert there.connections[0].sinks[0].memory == (15, 3)
    assert {tile.column - 10 for tile in there.programs} == {t.column for t in design.programs}
    assert there.geometry == design.geometry
    assert moved(there, 0) == design
