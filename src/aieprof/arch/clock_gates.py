"""The bits that say whether a column's tiles have a clock.

Source: Xilinx/aie-rt 56af011018, xaiegbl_params.h, xaiemlgbl_params.h and xaie_device_aie.c. It
lacks the later generations.
"""

from typing import NamedTuple

from aieprof.arch.generations import Generation
from aieprof.arch.interface_dma import Bits


class ClockGates(NamedTuple):
    column: Bits
    """In the interface tile, which always has a clock."""
    set_at_reset: Bits
    """Other clock bits of the interface tile. If these are clear too, the read proves nothing."""
    tile_above: Bits | None
    """In each compute tile, where the driver also gates the tiles above the highest in use."""


CLOCK_GATES = {
    Generation.AIE: ClockGates(Bits(0x36040, 0x1), Bits(0x36040, 0x2), Bits(0x36040, 0x2)),
    Generation.AIE_ML: ClockGates(Bits(0xFFF20, 0x1), Bits(0xFFF00, 0x3B), None),
}
