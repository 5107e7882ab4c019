"""The size, rows and address map of an array."""

from dataclasses import dataclass

from aieprof.arch.generations import Generation, Module, Tile

# By hw_gen and width. An npu1's column 0 has no interface DMA, and the driver gives it to nobody
# (amd/xdna-driver 856409ca, `first_col` in npu1_regs.c).
_FIRST_USABLE_COLUMNS = {(3, 5): 1}


@dataclass(frozen=True, slots=True)
class Geometry:
    generation: Generation
    hw_gen: int
    columns: int
    memory_tile_rows: int
    core_rows: int
    base_address: int = 0
    column_shift: int = 25
    row_shift: int = 20

    @property
    def first_core_row(self) -> int:
        return 1 + self.memory_tile_rows

    @property
    def rows(self) -> int:
        return self.first_core_row + self.core_rows

    @property
    def usable_columns(self) -> range:
        """The columns that a design can be loaded into."""
        return range(_FIRST_USABLE_COLUMNS.get((self.hw_gen, self.columns), 0), self.columns)

    def first_row(self, module: Module) -> int:
        """The absolute row that XRT's files and settings call row 0 for this module."""
        return {Module.INTERFACE: 0, Module.MEMORY_TILE: 1}.get(module, self.first_core_row)

    def modules_at(self, tile: Tile) -> tuple[Module, ...]:
        """The tile's modules; none if it lies outside the array."""
        if not (0 <= tile.column < self.columns and 0 <= tile.row < self.rows):
            return ()
        if tile.row == 0:
            return (Module.INTERFACE,)
        if tile.row < self.first_core_row:
            return (Module.MEMORY_TILE,)
        return (Module.CORE, Module.MEMORY)

    def address(self, tile: Tile, offset: int) -> int:
        return (
            self.base_address
            + (tile.column << self.column_shift)
            + (tile.row << self.row_shift)
            + offset
        )

    def locate(self, address: int) -> tuple[Tile, int]:
        """The tile and the offset within it: the inverse of `address`."""
        column, rest = divmod(address - self.base_address, 1 << self.column_shift)
        row, offset = divmod(rest, 1 << self.row_shift)
        return Tile(column, row), offset


_VERSAL_BASE = 0x200_0000_0000

# Source: Xilinx/aie-codegen 323fc50c96, xaie_lite_hwcfg.h; for vek385, Xilinx/aiebaremetal
# 262bcf0d42, hw_config.h. NPU addresses are relative to the partition.
DEVICES = {
    "vc1902": Geometry(Generation.AIE, 1, 50, 0, 8, _VERSAL_BASE, column_shift=23, row_shift=18),
    "ve2802": Geometry(Generation.AIE_ML, 2, 38, 2, 8, _VERSAL_BASE),
    "npu1": Geometry(Generation.AIE_ML, 3, 5, 1, 4),
    "npu2": Geometry(Generation.AIE2P, 9, 8, 1, 4),
    "vek385": Geometry(Generation.AIE_ML_V2, 5, 36, 2, 4, _VERSAL_BASE),
}
