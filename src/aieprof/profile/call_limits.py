"""How many calls are kept, whether they were traced by name or lie between markers."""

from collections.abc import Sequence

from aieprof.arch.generations import Tile
from aieprof.notices import Notice
from aieprof.profile.counters import name_tiles

CALL_LIMIT = 10_000_000
"""Of one core in one pass."""
PASS_CALL_LIMIT = 25_000_000


def too_many_calls(tiles: Sequence[Tile]) -> Notice:
    return Notice.warning(
        "too-many-calls",
        f"The calls of {name_tiles(tiles)} are left out: the limit is {CALL_LIMIT:,} calls for a "
        f"core and {PASS_CALL_LIMIT:,} in all. Trace a shorter run.",
    )
