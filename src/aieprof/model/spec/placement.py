"""Which core runs each kernel."""

from collections import Counter
from collections.abc import Iterator, Mapping

from aieprof.arch.core_status import Side, memory_at
from aieprof.arch.generations import Module, Tile
from aieprof.arch.geometry import Geometry
from aieprof.design.structure import Access
from aieprof.model.constants import DEVICE_TRAITS, TILE_TRAITS
from aieprof.model.spec.links import Link, NodeKind, Terminal
from aieprof.model.spec.mistakes import SpecError
from aieprof.model.spec.schema import Spec


def flow_order(spec: Spec, links: list[Link]) -> list[str]:
    """The kernels with producers before consumers, and each chain kept together."""
    nodes = [*spec.kernels, *spec.shared_buffers]
    consumers: dict[str, list[str]] = {node: [] for node in nodes}
    for link in links:
        if link.source.kind is not NodeKind.PORT:
            consumers[link.source.node] += (
                s.node for s in link.sinks if s.kind is not NodeKind.PORT
            )
    unmet = Counter(node for fed in consumers.values() for node in fed)
    order: dict[str, None] = {}
    # The second round enters feedback loops, at the kernel that the file lists first.
    for root in [*(node for node in nodes if not unmet[node]), *nodes]:
        stack = [root]
        while stack:
            if (node := stack.pop()) not in order:
                order[node] = None
                unmet.subtract(consumers[node])
                stack += (fed for fed in reversed(consumers[node]) if not unmet[fed])
    return [node for node in order if node in spec.kernels]


def place_kernels(
    spec: Spec, geometry: Geometry, links: list[Link], ends: Mapping[str, list[Terminal]]
) -> dict[str, Tile]:
    """Each kernel's tile, in the order in which kernels that share a core take turns."""
    order = flow_order(spec, links)
    tiles = {
        name: checked_tile(kernel.tile, geometry, Module.CORE, f"kernels.{name}.tile")
        for name, kernel in spec.kernels.items()
        if kernel.tile
    }
    taken = set(tiles.values())
    cores = geometry.columns * geometry.core_rows
    wanted = len(taken) + len(order) - len(tiles)
    if wanted > cores:
        cause = f"they need {wanted} cores, and {spec.device} has {cores}"
        raise SpecError("kernels", cause, "Give several the same `tile`, or use a larger device.")
    crowded = any(
        sum(end.size * end.count for end in ends[name] if end.is_kernel_buffer)
        > TILE_TRAITS[geometry.generation].memory_bytes
        for name in order
    )
    path = _path(spec, geometry, wanted, spacing=2 if crowded and 4 * wanted <= cores else 1)
    cascade_from = {
        link.sinks[0].node: link.source.node
        for link in links
        if link.source.access is Access.CASCADE
    }
    for name in order:
        if name not in tiles:
            after = tiles.get(cascade_from.get(name, ""))
            east = after and Tile(after.column + 1, after.row)
            if not east or east in taken or not geometry.modules_at(east):
                east = next(tile for tile in path if tile not in taken)
            tiles[name] = east
            taken.add(east)
    return {name: tiles[name] for name in order}


def usable_columns(spec: Spec, geometry: Geometry) -> range:
    """Where to place what the design does not. Phoenix lends a design four of its five columns.

    A design that names column 0 counts from the first of those, as mlir-aie does.
    """
    tiles = [kernel.tile for kernel in spec.kernels.values()]
    tiles += (buffer.tile for buffer in spec.shared_buffers.values())
    named = {tile[0] for tile in tiles if tile} | {port.column for port in spec.ports.values()}
    return range(len(geometry.usable_columns)) if 0 in named else geometry.usable_columns


def checked_tile(place: tuple[int, int], geometry: Geometry, module: Module, key: str) -> Tile:
    tile = Tile(*place)
    if module not in geometry.modules_at(tile):
        in_memory_tile = module is Module.MEMORY_TILE
        last_row = geometry.memory_tile_rows if in_memory_tile else geometry.rows - 1
        raise SpecError(
            key,
            f"{tile} is not a {'memory' if in_memory_tile else 'compute'} tile",
            f"Use columns 0 to {geometry.columns - 1} and rows {geometry.first_row(module)} to "
            f"{last_row}: row 0 is the interface row.",
        )
    return tile


def reachable_memories(geometry: Geometry, core: Tile) -> list[Tile]:
    """The tiles whose memory a core can use, its own first."""
    sides = (Side.EAST, Side.WEST, Side.NORTH, Side.SOUTH)
    near = dict.fromkeys([core, *(memory_at(geometry.generation, core, side) for side in sides)])
    return [tile for tile in near if Module.MEMORY in geometry.modules_at(tile)]


def _path(spec: Spec, geometry: Geometry, cores: int, spacing: int) -> Iterator[Tile]:
    """Every core, up one column and down the next so that each can share memory with the last.

    A spacing of 2 leaves neighbours free, for their memory, until only they remain.
    """
    width = -(-cores * spacing // geometry.core_rows) * spacing
    centred = bool(DEVICE_TRAITS[spec.device].pl_columns)
    first = max(geometry.columns - width, 0) // 2 if centred else spacing - 1
    usable = usable_columns(spec, geometry)
    for columns, step in (
        (usable[first::spacing], spacing),
        (usable, 1),
        (range(geometry.columns), 1),
    ):
        rows = range(geometry.first_core_row, geometry.rows, step)
        for turn, column in enumerate(columns):
            yield from (Tile(column, row) for row in (reversed(rows) if turn % 2 else rows))
