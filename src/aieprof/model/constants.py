"""The array's constants, with which every design runs. `system` has the machine's limits."""

from typing import NamedTuple

from aieprof.arch.generations import Generation

# The generated `main`. Vitis-Tutorials (AIE performance analysis) measures 44 cycles a call for a
# kernel with two buffers, and the super-sampling FIR tutorial 7 for a lock's acquire and release.
CALL_CYCLES = 30
ACQUIRE_CYCLES = 4
RELEASE_CYCLES = 3

# An IRON core: jdominick05/ignite-xdna measures an empty call, and an acquire with its release.
IRON_CALL_CYCLES = 20
IRON_LOCK_CYCLES = 15

# Start-up and exit functions: Vitis-Tutorials, debug walkthrough.
MAIN_INIT_CYCLES = 26
CXA_FINALIZE_CYCLES = 43
FINI_CYCLES = 24

# mlir-aie test/benchmarks: a core starts in 52 cycles; 512 words reach the next tile in 530, of
# which the two switches take 8; 4,096 words come from DDR in 4,437.
CORE_START_CYCLES = 52
DMA_LOCK_CYCLES = 5
"""From a lock's release until a waiting DMA moves data, and from its last word to its release."""
_VERSAL_FIRST_READ_CYCLES = 341
# FIM43-Redeye/xdna-emu, measured on Phoenix: a DMA task's own start-up, and 600 more for a
# channel's first read.
DDR_READ_START_CYCLES = 249
DDR_WRITE_START_CYCLES = 171
_NPU_FIRST_READ_CYCLES = DDR_READ_START_CYCLES + 600

# AM009 and AM020.
SWITCH_CYCLES = 4
SWITCH_WORDS = 8
PL_FIFO_WORDS = 24
"""The clock crossing's 12 entries of 64 bits."""
PACKET_HEADER_BYTES = 4
CASCADE_CYCLES = 1
CASCADE_WORDS = 4
BANKS = 4
"""Eight physical banks work in pairs."""
DMA_ACCESS_BYTES = 16
TILE_DMA_CHANNELS = 2
MEMORY_TILE_DMA_CHANNELS = 6
MEMORY_TILE_BYTES = 512 * 1024
PL_INPUTS = 8
PL_OUTPUTS = 6
PL_CLOCK_DIVISOR = 4
"""The default PL clock is a quarter of the array's (UG1079)."""

# The south ports of the interface DMA's channels: Xilinx/aie-rt, xaie_plif.c.
GMIO_INPUT_STREAMS = (3, 7)
GMIO_OUTPUT_STREAMS = (2, 3)


class TileTraits(NamedTuple):
    memory_bytes: int
    locks: int
    core_streams: int
    """Stream ports of a core, each way."""
    core_fifo_words: int
    last_switch_cycles: int
    """The crossing to a local port."""
    last_switch_words: int


# AM009 and AM020. The later generations are assumed to be as AIE-ML.
_AIE = TileTraits(32 * 1024, 16, 2, 4, 4, 8)
_AIE_ML = TileTraits(64 * 1024, 16, 1, 0, 3, 6)
TILE_TRAITS = dict.fromkeys(Generation, _AIE_ML) | {Generation.AIE: _AIE}


class DeviceTraits(NamedTuple):
    pl_columns: range
    dma_columns: tuple[int, ...]
    first_read_cycles: int = _VERSAL_FIRST_READ_CYCLES


# Columns: Xilinx/mlir-aie, AIETargetModel.h.
DEVICE_TRAITS = {
    "vc1902": DeviceTraits(
        range(6, 45), (2, 3, 6, 7, 10, 11, 18, 19, 26, 27, 34, 35, 42, 43, 46, 47)
    ),
    "ve2802": DeviceTraits(range(38), (2, 3, 6, 7, 14, 15, 22, 23, 30, 31, 34, 35)),
    "vek385": DeviceTraits(range(36), tuple(range(36))),
    "npu1": DeviceTraits(range(0), tuple(range(5)), _NPU_FIRST_READ_CYCLES),
    "npu2": DeviceTraits(range(0), tuple(range(8)), _NPU_FIRST_READ_CYCLES),
}
