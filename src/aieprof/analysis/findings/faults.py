"""Rules about results that may be wrong and programs that may not link. They have no gain."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from aieprof.analysis.conclusions import Evidence, EvidenceScope, Finding
from aieprof.analysis.figures import Figures
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.arch.generations import Generation, Module, Tile
from aieprof.notices import listed

_FULL_PROGRAM = 0.9
"""Of program memory. With less than a tenth free, a small change may no longer link."""
_EXCEPTIONS = {
    "FP_INVALID": "invalid",
    "FP_DIV_BY_ZERO": "divide by zero",
    "FP_INF": "infinity",
    "FP_OVERFLOW": "overflow",
    "FP_HUGE": "huge result",
    "FP_UNDERFLOW": "underflow",
    "INT_FP_0": "zero result",
}


def floating_point_exceptions(figures: Figures) -> Iterator[Finding]:
    """`floating-point-exceptions`, if any was traced or counted."""
    counts = _counts(figures, lambda _, event: event in _EXCEPTIONS)
    if not counts:
        return
    names = [_tile_name(figures, tile) for (tile, _), _ in counts]
    kinds = listed(_EXCEPTIONS[event] for (_, event), _ in counts)
    yield Finding(
        "floating-point-exceptions",
        names[0],
        f"Floating-point exceptions ({kinds}) were raised in {listed(names)}, so results may be "
        "wrong.",
        _evidence(counts),
        "Compare the output with a reference. Rescale the data, guard divisions, and do not "
        "compute on uninitialised lanes.",
    )


def memory_errors(figures: Figures) -> Iterator[Finding]:
    """`ecc-errors`, if a memory reported any error."""
    counts = _counts(figures, _is_memory_error)
    if not counts:
        return
    tiles = [tile for (tile, _), _ in counts]
    yield Finding(
        "ecc-errors",
        _tile_name(figures, tiles[0]),
        f"The memory of tile {listed(tiles)} reported ECC, parity or other errors, so data may "
        "be damaged.",
        _evidence(counts),
        "Read the cause with `xrt-smi examine -r error` (in older XRT, `xbutil`). Errors that "
        "recur at one tile point to the device or its supply, so try another placement.",
    )


def full_program_memory(figures: Figures) -> Iterator[Finding]:
    """`program-memory`, for the cores whose programs nearly fill it."""
    room = (figures.profile.generation or Generation.AIE).traits.program_memory_bytes
    sizes = sorted(((row.program_bytes or 0, row.tile) for row in figures.tiles), reverse=True)
    full = [(size, tile) for size, tile in sizes if size >= _FULL_PROGRAM * room]
    if not full:
        return
    names = [_tile_name(figures, tile) for _, tile in full]
    yield Finding(
        "program-memory",
        names[0],
        f"Program memory is nearly full for {listed(names)}: up to {full[0][0]:,} of {room:,} "
        "bytes. More unrolling or another kernel may not fit.",
        tuple(
            Evidence("program", size, "bytes", tile, scope=EvidenceScope.DESIGN)
            for size, tile in full[:MOST_EVIDENCE]
        ),
        "Unroll and inline less, remove printf, or move a kernel to a core of its own.",
    )


def _tile_name(figures: Figures, tile: Tile) -> str:
    design = figures.profile.design
    kernels = design.kernels_at(tile) if design else ()
    return kernels[0].name if len(kernels) == 1 else f"tile {tile}"


def _is_memory_error(module: Module, event: str) -> bool:
    if event == "GROUP_ERRORS":
        return module in (Module.MEMORY, Module.MEMORY_TILE)
    return "ECC_ERROR" in event or event.startswith("DM_PARITY_ERROR")


_Counts = list[tuple[tuple[Tile, str], int]]


def _counts(figures: Figures, wanted: Callable[[Module, str], bool]) -> _Counts:
    """How often each wanted event fired on each tile, in the pass that saw most. Largest first."""
    traced: Counter[tuple[Tile, str, int]] = Counter()
    is_wanted = cache(wanted)
    for row in figures.events:
        if row.cycles and row.slot.event and is_wanted(row.module, row.slot.event):
            traced[row.tile, row.slot.event, row.pass_index] += row.cycles
    seen = [((tile, event), count) for (tile, event, _), count in traced.items()]
    counters = figures.profile.counters
    seen += [((c.tile, c.event), c.total) for c in counters if wanted(c.module, c.event)]
    most = Counter(dict(sorted(seen, key=lambda item: item[1])))
    return (+most).most_common()


def _evidence(counts: _Counts) -> tuple[Evidence, ...]:
    shown = counts[:MOST_EVIDENCE]
    return tuple(
        Evidence(event, count, "events", tile, scope=EvidenceScope.CAPTURE)
        for (tile, event), count in shown
    )
