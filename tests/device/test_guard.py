"""Accesses stay within the partition, and off tiles that have no clock."""

import pytest

from aieprof.arch.generations import Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.structure import Design
from aieprof.device.changes import put_back
from aieprof.device.guard import GuardedDevice
from aieprof.device.protocol import ClockGatedError, Write
from aieprof.errors import AieprofError
from tests.device.bench import VC1902, RegisterFile

CLOCK_CONTROL = 0x36040
COUNTER = 0x31020


def guarded(geometry=VC1902):
    board = RegisterFile(geometry)
    return board, GuardedDevice(board, Design(geometry, start_column=20, partition_width=10))


def counter(column, row, geometry=VC1902):
    return geometry.address(Tile(column, row), COUNTER)


def set_clocks(board, column, *words):
    for row, word in enumerate(words):
        board.words[VC1902.address(Tile(column, row), CLOCK_CONTROL)] = word


@pytest.mark.parametrize("column", [4, 19, 30])
def test_a_batch_with_a_tile_outside_the_partition_is_refused_whole(column):
    board, device = guarded()
    with pytest.raises(AieprofError, match="outside the design's partition, columns 20 to 29"):
        device.write([Write(counter(24, 1), 1), Write(counter(column, 1), 1)])
    with pytest.raises(AieprofError, match="outside"):
        device.read([counter(column, 0)])
    assert (board.written, board.reads) == ([], 0)


def test_the_tiles_above_the_highest_in_use_have_no_clock():
    board, device = guarded()
    set_clocks(board, 24, 0b11, 0b11, 0b01)
    assert device.read([counter(24, 2)]) == [0]
    with pytest.raises(ClockGatedError, match=r"Tile \(24, 3\) has no clock"):
        device.read([counter(24, 3)])


def test_a_release_is_noticed_and_leaves_nothing_to_put_back():
    board, device = guarded()
    set_clocks(board, 24, 0b11)
    device.read([counter(24, 1)])
    set_clocks(board, 24, 0b10)
    with pytest.raises(ClockGatedError):
        device.read([counter(24, 1)])
    put_back(device, [Write(counter(24, 1), 0)])
    assert not board.written


def test_a_gated_column_of_aie_ml_still_has_its_interface_tile():
    geometry = DEVICES["ve2802"]
    board, device = guarded(geometry)
    board.words[geometry.address(Tile(24, 0), 0xFFF00)] = 0x3B
    assert device.read([counter(24, 0, geometry)]) == [0]
    with pytest.raises(ClockGatedError):
        device.read([counter(24, 3, geometry)])
    board.words[geometry.address(Tile(24, 0), 0xFFF20)] = 1
    assert device.read([counter(24, 3, geometry)]) == [0]
