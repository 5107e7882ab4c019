"""XRT's rows count from the first row of cores in most releases. This makes them absolute."""

from collections.abc import Collection, Mapping
from pathlib import Path

from aieprof.arch.generations import Generation, Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.structure import Design
from aieprof.formats.reading import Context
from aieprof.notices import Notice
from aieprof.profile.status import TileStatus

_ROWS = "status-rows"
_USUAL_DEVICES = {
    Generation.AIE: "vc1902",
    Generation.AIE_ML: "ve2802",
    Generation.AIE2P: "npu2",
    Generation.AIE_ML_V2: "vek385",
}


def placed(
    tiles: Mapping[Tile, TileStatus],
    path: Path,
    context: Context,
    notices: list[Notice],
    *,
    generation: Generation | None = None,
    absolute: bool | None = None,
) -> dict[Tile, TileStatus]:
    """The compute tiles at their places in the array. A notice says what had to be chosen.

    `generation` and `absolute` are what the file itself shows, if anything.
    """
    if not tiles:
        return {}
    if any(tile.row == 0 for tile in tiles):
        absolute = False
    if context.design:
        cores = [tile for tile, status in tiles.items() if status.core] or list(tiles)
        columns, rows = _best_shift(cores, context.design, absolute)
        if absolute is None:
            reading = f"{rows} less than here" if rows else "the same as here"
            message = (
                f"XRT's releases count rows differently. Those in {path.name} are taken to be "
                f"{reading}, which fits the design's cores best."
            )
            notices.append(Notice.info(_ROWS, message))
    else:
        known = context.generation or generation
        device = _USUAL_DEVICES[known or Generation.AIE]
        columns, rows = 0, 0 if absolute else DEVICES[device].first_core_row
        if rows and (absolute is None or known is not Generation.AIE):
            message = (
                f"The rows in {path.name} are taken to count from the first row of cores, which "
                f"is row {rows} of a {device.upper()}. With --design Work this is checked."
            )
            notices.append(Notice.info(_ROWS, message))
    return {Tile(tile.column + columns, tile.row + rows): each for tile, each in tiles.items()}


def _best_shift(cores: Collection[Tile], design: Design, absolute: bool | None) -> tuple[int, int]:
    """The columns and rows to add that put most of the cores where the design has one."""
    known = {kernel.tile for kernel in design.kernels}
    known.update(tile for graph in design.graphs for tile in graph.core_tiles)
    first = design.geometry.first_core_row
    readings = {None: (first, 0), True: (0, first), False: (first,)}[absolute]
    shifts = [(columns, rows) for rows in readings for columns in (0, design.start_column)]
    return max(shifts, key=lambda by: sum(Tile(c + by[0], r + by[1]) in known for c, r in cores))
