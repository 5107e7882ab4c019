"""Reads what the cores are doing now. It only reads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from aieprof.arch.core_status import CoreState, decode_status
from aieprof.arch.generations import Module, Tile
from aieprof.arch.registers import registers
from aieprof.design.dataflow import endpoints
from aieprof.design.structure import Design
from aieprof.device.block import Block
from aieprof.device.protocol import Device
from aieprof.profile.status import CoreStatus, LockState, Reporter, Snapshot, TileStatus

_PAUSE_SECONDS = 0.1
_ALL_LOCKS = "all_lock_state_value"
"""Only the first generation has it. Later locks are counts, which need descriptors to be read."""
_LOCK_STATES = {
    (0, 0): LockState.EMPTY,
    (1, 0): LockState.FILLING,
    (0, 1): LockState.FULL,
    (1, 1): LockState.READING,
}
"""By whether a lock is acquired, and its value."""


class CoreRegisters(NamedTuple):
    status: int
    pc: int


def read_status(
    device: Device, design: Design, tiles: Sequence[Tile]
) -> tuple[dict[Tile, CoreRegisters], Snapshot]:
    """The cores' registers, and their snapshot. It reads twice: a core that moved is running."""
    before = _read_cores(device, tiles)
    locks = _read_locks(device, design, tiles)
    device.wait(_PAUSE_SECONDS)
    now = _read_cores(device, tiles)
    found = {tile: TileStatus(locks=states) for tile, states in locks.items()}
    for tile, (status, pc) in now.items():
        state, stalls = decode_status(status)
        if state is CoreState.STALLED and before[tile] != now[tile]:
            state, stalls = CoreState.RUNNING, ()
        found[tile] = replace(found.get(tile, TileStatus()), core=CoreStatus(state, stalls, pc))
    return now, Snapshot(Reporter.REGISTERS, None, found, complete=True)


def _read_cores(device: Device, tiles: Sequence[Tile]) -> dict[Tile, CoreRegisters]:
    blocks = [Block(device.geometry, tile, Module.CORE) for tile in tiles]
    words = device.read(
        [each.address(name) for each in blocks for name in ("core_status", "core_pc")]
    )
    pc = registers(device.geometry.generation, Module.CORE)["core_pc"].fields["value"]
    return {
        tile: CoreRegisters(status, pc.extract(word))
        for tile, status, word in zip(tiles, words[::2], words[1::2], strict=True)
    }


def _read_locks(
    device: Device, design: Design, cores: Sequence[Tile]
) -> dict[Tile, dict[int, LockState]]:
    """The locks that the design gives to these cores' buffers."""
    register = registers(device.geometry.generation, Module.MEMORY).get(_ALL_LOCKS)
    kernels = {kernel.name for tile in cores for kernel in design.kernels_at(tile)}
    numbers: dict[Tile, set[int]] = {}
    for end in (end for each in design.connections for end in endpoints(each)):
        if end.node in kernels and end.memory and end.locks:
            numbers.setdefault(end.memory, set()).update(end.locks)
    if register is None or not numbers:
        return {}
    blocks = (Block(device.geometry, tile, Module.MEMORY) for tile in numbers)
    words = device.read([block.address(_ALL_LOCKS) for block in blocks])
    fields = register.fields
    return {
        tile: {
            n: _LOCK_STATES[
                fields[f"lock_{n}_state"].extract(word), fields[f"lock_{n}_value"].extract(word)
            ]
            for n in numbers[tile]
            if f"lock_{n}_state" in fields
        }
        for tile, word in zip(numbers, words, strict=True)
    }
