"""`Changes`: register writes that are gathered, applied in one batch and later undone."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from aieprof.arch.generations import Generation, Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.device.block import Block
from aieprof.device.protocol import ClockGatedError, Device, DeviceError, Write


class _Gate(NamedTuple):
    """One side of a broadcast switch. Its block mask has set, clear and value registers."""

    block: Block
    switch: str
    side: str

    def value_address(self) -> int:
        return self.block.address(self.block.block_register(self.side, self.switch, "value"))

    def writes(self, channels: int, *, blocked: bool) -> list[Write]:
        if not channels:
            return []
        return self.block.block_broadcasts(channels, [self.side], self.switch, blocked=blocked)


class NotRestoredError(DeviceError):
    """The device could not be reached to put its registers back. These writes would do it."""

    def __init__(self, message: str, writes: list[Write]) -> None:
        super().__init__(message)
        self.writes = writes


def put_back(device: Device, writes: list[Write]) -> None:
    try:
        device.write(writes)
    except ClockGatedError:
        return  # The array was released, which resets it.
    except DeviceError as error:
        raise NotRestoredError(str(error), writes) from None


class Edit(NamedTuple):
    do: list[Write]
    undo: list[Write]
    """Puts back what the device held, and touches no other bits."""


@dataclass
class Changes:
    """They reach the device in the order of these members, and are undone in reverse."""

    _gates: dict[tuple[_Gate, bool], int] = field(default_factory=dict)
    settings: list[Write] = field(default_factory=list)
    starts: list[Write] = field(default_factory=list)
    """Settings that set something going. Together, they take effect close in time."""
    strobes: list[Write] = field(default_factory=list)
    """Writes that act once and leave nothing to undo."""

    def confine(self, geometry: Geometry, channels: int, region: Collection[Tile]) -> None:
        """Let a mask of broadcast channels spread through these tiles, and no further."""
        for tile in region:
            column, row = tile
            for (block, switch), outer, inner, step in zip(
                _switches(geometry, tile), ("west", "east"), ("east", "west"), (-1, 1), strict=True
            ):
                leads_to = {
                    inner: tile,
                    outer: Tile(column + step, row),
                    "south": Tile(column, row - 1),
                    "north": Tile(column, row + 1),
                }
                for side, neighbour in leads_to.items():
                    key = _Gate(block, switch, side), neighbour not in region
                    self._gates[key] = self._gates.get(key, 0) | channels

    def against(self, device: Device) -> Edit:
        """The writes for a device as it is now. This only reads."""
        settings = self.settings + self.starts
        addresses = sorted(
            {write.address for write in settings}
            | {gate.value_address() for gate, _ in self._gates}
        )
        old = dict(zip(addresses, device.read(addresses), strict=True))
        edit = Edit([], [Write(at, old[at] & mask, mask) for at, _, mask in reversed(settings)])
        for (gate, blocked), channels in self._gates.items():
            was_blocked = old[gate.value_address()]
            changed = channels & (~was_blocked if blocked else was_blocked)
            edit.do.extend(gate.writes(changed, blocked=blocked))
            edit.undo.extend(gate.writes(changed, blocked=not blocked))
        edit.do.extend(settings + self.strobes)
        return edit


def _switches(geometry: Geometry, tile: Tile) -> list[tuple[Block, str]]:
    """A tile's two broadcast switches, the western one first.

    The first generation's rows alternate (Xilinx/XDP a251813ac6, edge/aie_trace.cpp).
    """
    blocks = [Block(geometry, tile, module) for module in geometry.modules_at(tile)]
    if blocks[0].module is not Module.CORE:
        return [(blocks[0], "a"), (blocks[0], "b")]
    if geometry.generation is Generation.AIE and tile.row % 2 == 0:
        blocks.reverse()
    return [(block, "a") for block in blocks]
