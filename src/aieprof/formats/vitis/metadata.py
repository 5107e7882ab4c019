"""What the compiler's JSON files have in common: geometry, relative rows and instance names."""

from collections import Counter
from collections.abc import Iterable

from aieprof.arch.generations import Module, Tile, generation_of_hw_gen
from aieprof.arch.geometry import Geometry
from aieprof.design.validity import MOST_COLUMNS, MOST_ROWS
from aieprof.formats.json_tree import LIMIT_BYTES, Node, parse_json
from aieprof.formats.reading import InputFile

REMEDY = "Copy it again from the compiler's Work folder, or compile the graph again."


def json_of(file: InputFile) -> Node:
    return parse_json(file.read_text(LIMIT_BYTES), file.path, REMEDY)


def read_geometry(driver_config: Node) -> Geometry:
    hw_gen = driver_config["hw_gen"].integer()
    generation = generation_of_hw_gen(hw_gen)
    if generation is None:
        raise driver_config["hw_gen"].error(f"is {hw_gen}, a generation that aieprof does not know")
    return Geometry(
        generation,
        hw_gen,
        columns=driver_config["num_columns"].integer(1, MOST_COLUMNS),
        # The count of memory-tile rows has had three names; the first core row has had one.
        memory_tile_rows=driver_config["aie_tile_row_start"].integer(1, MOST_ROWS) - 1,
        core_rows=driver_config["aie_tile_num_rows"].integer(1, MOST_ROWS),
        base_address=driver_config["base_address"].otherwise(0).integer(),
        column_shift=driver_config["column_shift"].integer(1, 40),
        row_shift=driver_config["row_shift"].integer(1, 40),
    )


def read_column(column: Node, geometry: Geometry) -> int:
    return column.integer(0, geometry.columns - 1)


def read_tile(column: Node, row: Node, geometry: Geometry, module: Module = Module.CORE) -> Tile:
    """The tile at a row that counts from the first of its kind."""
    rows = geometry.memory_tile_rows if module is Module.MEMORY_TILE else geometry.core_rows
    if not rows:
        raise row.error("is a memory tile's row, and this array has none")
    return Tile(
        read_column(column, geometry), geometry.first_row(module) + row.integer(0, rows - 1)
    )


def tile_of(place: Node, geometry: Geometry, module: Module = Module.CORE) -> Tile:
    return read_tile(place["column"], place["row"], geometry, module)


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with `#2`, `#3`... on repeats. Nodes made in a loop can share one variable."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return unique
