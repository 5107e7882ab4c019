"""The rows and words for single cores and their waits."""

from collections.abc import Iterable, Sequence

from aieprof.analysis.conclusions import Evidence
from aieprof.analysis.findings.wording import MOST_EVIDENCE
from aieprof.analysis.hang.moment import function_at
from aieprof.analysis.hang.record import CoreRow, WaitRow
from aieprof.analysis.verdict.wait_cycle import KernelWait, Waits
from aieprof.analysis.verdict.wait_words import wanted
from aieprof.arch.core_status import CoreStall, CoreState, StallKind, memory_at
from aieprof.arch.generations import Generation, Tile
from aieprof.design.structure import Design
from aieprof.notices import listed
from aieprof.profile.profile import Profile
from aieprof.profile.status import Reporter, Snapshot

_MOST_WAITS = 16
"""Of one core. Each reader of a wide multicast may wait for any other."""


def core_rows(snapshot: Snapshot, profile: Profile, by_tile: Waits) -> tuple[CoreRow, ...]:
    """One row for each core in the snapshot, with the waits that it may be in."""
    design = profile.design
    # The simulator's compass has never been checked against a design.
    generation = None if snapshot.reporter is Reporter.SIMULATOR else profile.generation
    rows = []
    for tile, core in sorted(snapshot.cores.items()):
        stalls = [_stall_text(stall, tile, generation) for stall in core.stalls]
        rows.append(
            CoreRow(
                tile,
                tuple(kernel.name for kernel in design.kernels_at(tile)) if design else (),
                core.state,
                tuple(dict.fromkeys(stall.kind for stall in core.stalls)),
                listed([*snapshot.tiles[tile].errors, *stalls]),
                core.pc,
                function_at(design, tile, core),
                wait_rows(by_tile.get(tile, ())[:_MOST_WAITS]),
                core.since_ps,
            )
        )
    return tuple(rows)


def wait_rows(waits: Iterable[KernelWait]) -> tuple[WaitRow, ...]:
    """The waits by name, as reports show them."""
    return tuple(
        WaitRow(w.end.node, w.tile, wanted(w.end), w.end.connection.name, w.on.node, w.on_tile)
        for w in waits
    )


def bystanders(by_tile: Waits, chain: Sequence[KernelWait]) -> tuple[WaitRow, ...]:
    """One row for each stuck core outside the chain. It names all that the core may wait for."""
    inside = {wait.tile for wait in chain}
    rows: list[WaitRow] = []
    for tile, waits in by_tile.items():
        if len(waits) == 1 and tile not in inside:
            rows += wait_rows(waits)
        elif waits and tile not in inside:
            nodes = listed((wait.end.node for wait in waits), 3)
            wants = either(wanted(wait.end) for wait in waits)
            rows.append(WaitRow(nodes, tile, wants, None, either(w.on.node for w in waits)))
    return tuple(rows)


def core_name(design: Design | None, tile: Tile) -> str:
    """`fir on tile (1, 2)`, or `tile (1, 2)` alone."""
    names = listed((kernel.name for kernel in design.kernels_at(tile)), 3) if design else ""
    return f"{names} on tile {tile}" if names else f"tile {tile}"


def core_evidence(rows: Sequence[CoreRow], design: Design | None) -> tuple[Evidence, ...]:
    """The stalls and errors of the first few of these cores."""
    stuck = [row for row in rows if row.state in (CoreState.STALLED, CoreState.ERROR)]
    return tuple(
        Evidence(core_name(design, row.tile), _doing(row), "", row.tile)
        for row in stuck[:MOST_EVIDENCE]
    )


def _doing(row: CoreRow) -> str:
    if row.state is CoreState.ERROR:
        doing = row.detail or "halted by an error"
    else:
        doing = f"{listed(row.stalls)} stall".strip()
    return f"{doing} in {row.function}" if row.function else doing


def either(names: Iterable[str]) -> str:
    """For a message: `a, b or c`."""
    first, _, last = listed(names, 3).rpartition(" and ")
    return f"{first} or {last}" if first else last


def _stall_text(stall: CoreStall, tile: Tile, generation: Generation | None) -> str:
    if stall.writes is not None:
        return f"{stall.kind} {'write' if stall.writes else 'read'}"
    if stall.side is None:
        return stall.kind.value
    if generation and stall.kind is StallKind.LOCK:
        return f"lock in {memory_at(generation, tile, stall.side)}"
    return f"{stall.kind} {stall.side.name.lower()}"
