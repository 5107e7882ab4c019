"""Random graphs of double buffers, played until nothing moves. It shares no code with the model."""

import random
from dataclasses import dataclass

from aieprof.arch.core_status import CoreStall, CoreState, Side, StallKind
from aieprof.arch.generations import Tile
from aieprof.arch.geometry import DEVICES
from aieprof.design.structure import (
    Access,
    Connection,
    Design,
    Direction,
    Endpoint,
    Kernel,
    Port,
    PortKind,
)
from aieprof.profile.profile import Profile
from aieprof.profile.status import CoreStatus, LockState, Reporter, Snapshot, TileStatus

INPUT, OUTPUT = "in", "out"
_ENDLESS = 1000


@dataclass(eq=False)
class Buffer:
    writer: str
    reader: str
    memory: Tile
    locks: tuple[int, int]
    full: int = 0
    filling: bool = False
    reading: bool = False

    @property
    def empty(self):
        return 2 - self.full - self.filling - self.reading

    def states(self):
        states = [LockState.READING] * self.reading + [LockState.FULL] * self.full
        states += [LockState.FILLING] * self.filling + [LockState.EMPTY] * self.empty
        return dict(zip(self.locks, states, strict=True))

    def connection(self):
        ends = [
            Endpoint(node, Access.STREAM)
            if node in (INPUT, OUTPUT)
            else Endpoint(node, Access.BUFFER, 64, 2, self.memory, locks=self.locks)
            for node in (self.writer, self.reader)
        ]
        return Connection(f"{self.writer}-{self.reader}", ends[0], (ends[1],))


def stuck_profile(seed, fault, *, with_locks):
    """A graph after `fault`: "starved", "blocked", or "loop", a feedback with no first buffer."""
    rng = random.Random(seed)
    tiles = {f"k{n}": Tile(n, 1) for n in range(rng.randint(2, 6))}
    names = list(tiles)
    pairs = {(rng.choice(names[:n]), names[n]) for n in range(1, len(names))}
    pairs |= {(names[n], rng.choice(names[n + 1 :])) for n in range(len(names) - 1)}
    pairs |= {(INPUT, names[0]), (names[-1], OUTPUT)}
    if fault == "loop":
        pairs.add((names[-1], rng.choice(names[:-1])))
    buffers = [
        Buffer(writer, reader, tiles.get(reader) or tiles[writer], (2 * n, 2 * n + 1))
        for n, (writer, reader) in enumerate(sorted(pairs))
    ]
    supply = rng.randrange(4) if fault == "starved" else _ENDLESS
    waits = _play(names, buffers, supply, rng.randrange(4) if fault == "blocked" else _ENDLESS)
    status = {}
    for name, tile in tiles.items():
        side = Side.EAST if waits[name].memory == tile else None
        core = CoreStatus(CoreState.STALLED, (CoreStall(StallKind.LOCK, side),))
        own = (each.states() for each in buffers if each.memory == tile and with_locks)
        status[tile] = TileStatus(core, {n: state for each in own for n, state in each.items()})
    design = Design(
        DEVICES["vc1902"],
        kernels=tuple(Kernel(name, name, "g", tile) for name, tile in tiles.items()),
        ports=(
            Port(INPUT, "g", PortKind.PLIO, Direction.INPUT, 6, 0),
            Port(OUTPUT, "g", PortKind.PLIO, Direction.OUTPUT, 7, 0),
        ),
        connections=tuple(each.connection() for each in buffers),
        unmodelled=("what would let the model decide",),
    )
    snapshot = Snapshot(Reporter.DUMP, None, status, complete=True)
    truth = {tiles[name]: each.connection().name for name, each in waits.items()}
    return Profile(design=design, snapshots=(snapshot,)), truth


def _play(names, buffers, supply, demand):
    """The buffer that each kernel ends up waiting for. It takes inputs first, as `main` does."""
    waits, moved = {}, True
    while moved:
        moved = False
        for each in buffers:
            if each.writer == INPUT and supply and each.empty:
                each.full, supply, moved = each.full + 1, supply - 1, True
            if each.reader == OUTPUT and demand and each.full:
                each.full, demand, moved = each.full - 1, demand - 1, True
        for name in names:
            waits[name] = _call(name, buffers)
            moved |= waits[name] is None
    return waits


def _call(name, buffers):
    """Makes one call if it can. Otherwise gives the buffer that it waits for."""
    inputs = [each for each in buffers if each.reader == name]
    outputs = [each for each in buffers if each.writer == name]
    for each in inputs:
        if not (each.reading or each.full):
            return each
        each.full, each.reading = each.full - (not each.reading), True
    for each in outputs:
        if not (each.filling or each.empty):
            return each
        each.filling = True
    for each in inputs:
        each.reading = False
    for each in outputs:
        each.full, each.filling = each.full + 1, False
    return None
