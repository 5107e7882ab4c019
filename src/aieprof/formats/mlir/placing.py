"""Places for the tiles that IRON leaves to the compiler: `aie.logical_tile<CoreTile>(?, ?)`.

Cores fill one column after another, as with mlir-aie's sequential placer. A memory or interface
tile goes to the first column that has the DMA channels for it, which the compiler may not do.
"""

import re
from collections import Counter, defaultdict

from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.formats.mlir.graph import dma_channels
from aieprof.formats.mlir.syntax import MlirOp

_LOGICAL_TILE = re.compile(r"\s*<\s*(\w+)\s*>\s*\(\s*(\d{1,3}|\?)\s*,\s*(\d{1,3}|\?)\s*\)")
_MODULES = {"CoreTile": Module.CORE, "MemTile": Module.MEMORY_TILE, "ShimNOCTile": Module.INTERFACE}


def place_tiles(device: MlirOp, geometry: Geometry) -> bool:
    """Give a place to each tile that lacks one, as far as there is room. True if any did."""
    tiles = list(device.walk("aie.tile", "aie.logical_tile"))
    if all(operation.tile() for operation in tiles):
        return False
    needs = _channels_needed(device)
    taken: dict[Tile, Counter[str]] = defaultdict(Counter)
    for operation in sorted(tiles, key=lambda each: each.tile() is None):
        if operation.tile() is None:
            free = (
                tile
                for tile in _candidates(operation, geometry)
                if _has_room(taken[tile] + needs[operation], geometry.modules_at(tile)[0])
            )
            operation.assumed_tile = next(free, None)
        if tile := operation.tile():
            taken[tile] += needs[operation]
    return True


def _channels_needed(device: MlirOp) -> dict[MlirOp, Counter[str]]:
    """By tile operation: its FIFOs' producers and consumers, and its core."""
    needs: dict[MlirOp, Counter[str]] = defaultdict(Counter)
    for user in device.walk("aie.objectfifo", "aie.core"):
        for index, tile in enumerate(filter(None, user.operands())):
            kind = "core" if user.name == "aie.core" else "s2mm" if index else "mm2s"
            needs[tile][kind] += 1
    return needs


def _has_room(uses: Counter[str], module: Module) -> bool:
    if module is Module.CORE:
        return uses["core"] <= 1
    return max(uses["s2mm"], uses["mm2s"]) <= dma_channels(module)


def _candidates(operation: MlirOp, geometry: Geometry) -> list[Tile]:
    stated = _LOGICAL_TILE.match(operation.text)
    if stated is None or stated[1] not in _MODULES:
        return []
    columns = range(len(geometry.usable_columns)) if stated[2] == "?" else [int(stated[2])]
    rows = range(geometry.rows) if stated[3] == "?" else [int(stated[3])]
    tiles = (Tile(column, row) for column in columns for row in rows)
    return [tile for tile in tiles if _MODULES[stated[1]] in geometry.modules_at(tile)]
