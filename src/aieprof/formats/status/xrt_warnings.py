"""The warnings that XRT prints with `aie_status = true`.

Source: Xilinx/XDP a251813ac6, aie_status_plugin.cpp, and XRT's tags from 2022.1 on.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aieprof.arch.core_status import CoreState, decode_status
from aieprof.arch.generations import Tile
from aieprof.formats.console import as_printed, unwrapped
from aieprof.formats.reading import Context
from aieprof.formats.status.rows import placed
from aieprof.notices import Notice
from aieprof.profile.profile import Profile, Source
from aieprof.profile.status import CoreStatus, Reporter, Snapshot, TileStatus

_LONGEST_MESSAGE = 600
_PLACE = r"\((\d{1,3}),(\d{1,3})\)"
# The colon shows that the status word was not cut.
_STUCK = re.compile(rf"Tile:{_PLACE}(?:Status0x([\da-fA-F]{{1,8}}):)?")
_GRAPH = re.compile(r"Graph\s*:\s*([\w.]+)")
_VERSION = re.compile(r"XRT build version: *2\.(\d+)")
_ABSOLUTE_VERSIONS = ("13", "14")
"""2022.1 and 2022.2, which still gave an error's row as the later ones do."""


def read_warnings(text: str, path: Path, context: Context) -> list[Profile]:
    """One profile if the text has any. A later line on a tile replaces an earlier one."""
    stuck: dict[Tile, TileStatus] = {}
    for message in _messages(text, "Potential stuck cores"):
        if found := _STUCK.search(unwrapped(message)):
            state, stalls = (
                decode_status(int(found[3], 16)) if found[3] else (CoreState.STALLED, ())
            )
            stuck[Tile(int(found[1]), int(found[2]))] = TileStatus(CoreStatus(state, stalls))
    faulty = {
        Tile(int(found[1]), int(found[2])): TileStatus(errors=("an error that XRT does not name",))
        for message in _messages(text, "Error(s) found in tile")
        if (found := re.match(_PLACE, unwrapped(message)))
    }
    named = (_GRAPH.search(as_printed(each)) for each in _messages(text, "Potential deadlock/hang"))
    graphs = tuple(dict.fromkeys(found[1] if found else "" for found in named))
    if not (stuck or faulty or graphs):
        return []
    notices: list[Notice] = []
    version = _VERSION.search(text)
    absolute = version[1] in _ABSOLUTE_VERSIONS if version else None
    tiles = placed(stuck, path, context, notices, absolute=absolute)
    for tile, status in placed(faulty, path, context, notices, absolute=False).items():
        core = tiles.get(tile, status).core or CoreStatus(CoreState.ERROR)
        tiles[tile] = replace(status, core=replace(core, state=CoreState.ERROR))
    snapshot = Snapshot(Reporter.WARNINGS, path, tiles, stalled_graphs=graphs)
    return [Profile(Source.HARDWARE, notices=tuple(notices), snapshots=(snapshot,))]


def _messages(text: str, start: str) -> Iterator[str]:
    """What follows each such start, up to XRT's next message."""
    for found in re.finditer(re.escape(start), text):
        yield re.split(r"\[XRT\]|Potential ", text[found.end() : found.end() + _LONGEST_MESSAGE])[0]
