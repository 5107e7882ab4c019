"""`GuardedDevice`: keeps accesses within the design's partition, and off tiles with no clock."""

from collections.abc import Iterable, Sequence

from aieprof.arch.clock_gates import CLOCK_GATES, ClockGates
from aieprof.arch.generations import Tile
from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Design
from aieprof.device.protocol import ClockGatedError, Device, Write
from aieprof.errors import AieprofError


class GuardedDevice:
    """Refuses a whole batch before any of it is done. An access to a gated tile is a bus error."""

    def __init__(self, device: Device, design: Design) -> None:
        self._device = device
        self._design = design
        self._clocked_rows: dict[int, int] = {}
        """By column: the highest row that has passed the check."""

    @property
    def geometry(self) -> Geometry:
        return self._device.geometry

    def read(self, addresses: Sequence[int]) -> list[int]:
        self._check(addresses)
        return self._device.read(addresses)

    def write(self, writes: Sequence[Write]) -> None:
        self._check(write.address for write in writes)
        self._device.write(writes)

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        return self._device.read_memory(address, size_bytes)

    def clear_memory(self, address: int, size_bytes: int) -> None:
        self._device.clear_memory(address, size_bytes)

    def wait(self, seconds: float) -> None:
        self._device.wait(seconds)

    def _check(self, addresses: Iterable[int]) -> None:
        tiles = sorted({self.geometry.locate(address)[0] for address in addresses})
        _refuse_outside(self._design, tiles)
        highest = {tile.column: tile for tile in tiles if tile.row}
        gates = CLOCK_GATES.get(self.geometry.generation)
        if gates and highest:
            self._check_clocks(gates, [*highest.values()])

    def _check_clocks(self, gates: ClockGates, tops: Sequence[Tile]) -> None:
        """One column is looked at each time, since Linux gates them all when the host exits."""
        tops = [top for top in tops if top.row > self._clocked_rows.get(top.column, 0)] or tops[:1]
        offsets = sorted({gates.column.offset, gates.set_at_reset.offset})
        places = [(top.column, offset) for top in tops for offset in offsets]
        addresses = [self.geometry.address(Tile(column, 0), offset) for column, offset in places]
        words = dict(zip(places, self._device.read(addresses), strict=True))
        for top in tops:
            if words[top.column, gates.column.offset] & gates.column.mask:
                self._check_rows(gates, top)
            elif words[top.column, gates.set_at_reset.offset] & gates.set_at_reset.mask:
                raise _no_clock(top)
            self._clocked_rows[top.column] = max(top.row, self._clocked_rows.get(top.column, 0))

    def _check_rows(self, gates: ClockGates, top: Tile) -> None:
        if gates.tile_above is None:
            return
        offset, mask = gates.tile_above
        for row in range(self._clocked_rows.get(top.column, 1), top.row):
            [word] = self._device.read([self.geometry.address(Tile(top.column, row), offset)])
            if not word & mask:
                raise _no_clock(top)


def _refuse_outside(design: Design, tiles: Iterable[Tile]) -> None:
    """Raises `AieprofError` for the first tile that is not in the design's partition."""
    partition = design.partition
    for tile in tiles:
        if tile.column not in partition:
            raise AieprofError(
                f"Tile {tile} lies outside the design's partition, columns {partition.start} to "
                f"{partition.stop - 1}, so it was not touched. Check that "
                f"{design.origin or 'the design'} is of the build that is loaded."
            )


def _no_clock(tile: Tile) -> ClockGatedError:
    return ClockGatedError(
        f"Tile {tile} has no clock, so it was not touched. Either this design is not loaded, or "
        "its application has exited and Linux has released the array."
    )
