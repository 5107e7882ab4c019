"""The names of a design's nodes and functions, and how to shorten them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.rows import FunctionRow
from aieprof.arch.generations import Tile
from aieprof.design.structure import Design, Kernel, Port, SharedBuffer

_WORD_END = re.compile(r"[A-Za-z0-9]{0,6}$")
_KEPT_START = 5


def nodes_of(design: Design | None) -> list[Kernel | Port | SharedBuffer]:
    return [*design.ports, *design.kernels, *design.shared_buffers] if design else []


def short_names(design: Design | None) -> dict[str, str]:
    """Each node's name without as many of its leading graphs as it can spare."""
    endings = {
        node.name: [node.name.split(".", cut)[-1] for cut in range(node.name.count("."), -1, -1)]
        for node in nodes_of(design)
    }
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        name: next((ending for ending in own if ending and uses[ending] == 1), name)
        for name, own in endings.items()
    }


def abbreviations(names: Iterable[str], length: int) -> dict[str, str]:
    """Each name in about this many characters. Different names stay different."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[_without_middle(name, length)].append(name)
    found: dict[str, str] = {}
    for short, same in alike.items():
        found |= {same[0]: short} if len(same) == 1 else _where_they_differ(same, length)
    return found


def _without_middle(name: str, length: int) -> str:
    """Names of instances differ at their end as often as at their start."""
    half = length // 2
    return name if len(name) <= length else f"{name[: length - half - 1]}…{name[-half:]}"


def _where_they_differ(names: Sequence[str], length: int) -> dict[str, str]:
    """Each name's start, and then what follows the part that all share."""
    start = len(_WORD_END.sub("", commonprefix(list(names))))  # noqa: RUF071
    room = length - _KEPT_START - 2
    parts = [name[start : start + room] for name in names]
    if len(set(parts)) < len(parts):
        parts = [f"{part[: room - 3]}#{count}" for count, part in enumerate(parts, 1)]
    return {name: f"{name[:_KEPT_START]}…{part}…" for name, part in zip(names, parts, strict=True)}


def busiest_functions(analysis: Analysis) -> dict[Tile, list[FunctionRow]]:
    """Each tile's own functions, once each and the longest-running first."""
    found: dict[Tile, dict[str, FunctionRow]] = {}
    for row in sorted(analysis.functions, key=lambda row: -row.total_cycles):
        if row.calls and not row.wrapper:
            found.setdefault(row.tile, {}).setdefault(row.name, row)
    return {tile: list(rows.values()) for tile, rows in found.items()}
