"""`Moment`: the snapshots of a profile, joined into the one state that is explained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aieprof.analysis.verdict.hang_state import HangState
from aieprof.analysis.verdict.wait_cycle import IN_KERNEL_DEPTH
from aieprof.arch.core_status import CoreState
from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.notices import Notice, Severity, listed
from aieprof.profile.status import CoreStatus, Reporter, Snapshot

_SIMULATORS = (Reporter.SIMULATOR, Reporter.X86)


@dataclass(frozen=True)
class Moment:
    snapshot: Snapshot
    lasted: bool
    """Whether the stalls were seen more than once."""
    notices: tuple[Notice, ...] = ()

    @property
    def simulated(self) -> bool:
        """A simulator reports only when it stops the run."""
        return self.snapshot.reporter in _SIMULATORS

    def tiles_in(self, state: CoreState) -> list[Tile]:
        return sorted(tile for tile, core in self.snapshot.cores.items() if core.state is state)


def moment_of(snapshots: Sequence[Snapshot]) -> Moment:
    """The last snapshot of the kind that tells most, with what the same run's others add."""
    order = list(Reporter)
    main = min(
        reversed(snapshots),
        key=lambda each: (
            not (each.cores or each.chain or each.command),
            order.index(each.reporter),
        ),
    )
    lasted, tiles, left_out = main.reporter is not Reporter.DUMP, dict(main.tiles), []
    for other in reversed(snapshots):
        if other is main:
            continue
        alike = (other.reporter in _SIMULATORS) == (main.reporter in _SIMULATORS)
        if other.chain or not alike or not _agree(main, other):
            left_out.append(other)
            continue
        lasted |= bool(other.stalled_graphs or other.cores.keys() & main.cores.keys())
        if not (main.complete and other.cores):
            tiles = {**other.tiles, **tiles}
        graphs = tuple(dict.fromkeys((*main.stalled_graphs, *other.stalled_graphs)))
        main = replace(main, stalled_graphs=graphs, command=main.command or other.command)
    notices = []
    if left_out:
        names = listed(each.path.name for each in left_out if each.path)
        message = f"The report explains {main.title}, and not the other state in {names}."
        # Dumps of one run differ for as long as it moves.
        alike = all(each.reporter is main.reporter for each in left_out)
        severity = Severity.INFO if alike else Severity.WARNING
        notices.append(Notice("status-differs", severity, message))
    return Moment(replace(main, tiles=tiles), lasted, tuple(notices))


def _agree(main: Snapshot, other: Snapshot) -> bool:
    first, second = main.cores, other.cores
    return all(_same(first[tile], second[tile]) for tile in first.keys() & second.keys())


def _same(first: CoreStatus, second: CoreStatus) -> bool:
    same_place = first.pc == second.pc or None in (first.pc, second.pc)
    return same_place and (first.state, first.stalls) == (second.state, second.stalls)


def function_at(design: Design | None, tile: Tile, core: CoreStatus) -> str | None:
    """The function that holds the core's PC."""
    program = design.programs.get(tile) if design else None
    if program is None or core.pc is None or (core.state is CoreState.IDLE and not core.pc):
        return None
    symbol = program.symbol_at(core.pc)
    return symbol.name if symbol else None


def stuck_state(moment: Moment, design: Design) -> HangState:
    """The moment in the terms in which the end of a trace is described too."""
    snapshot, cores = moment.snapshot, moment.snapshot.cores
    state = HangState(tiles=snapshot.tiles, outputs_drain=moment.simulated)
    for tile in moment.tiles_in(CoreState.STALLED):
        state.stalls[tile] = {f"{stall.kind}_stall" for stall in cores[tile].stalls} or {"stall"}
        function = function_at(design, tile, cores[tile])
        if function == "main":
            state.depth[tile] = 1
        elif function and any(kernel.calls(function) for kernel in design.kernels_at(tile)):
            state.depth[tile] = IN_KERNEL_DEPTH
    for graph in design.graphs:
        if graph.name in snapshot.stalled_graphs:
            state.stalls |= {tile: {"stall"} for tile in graph.core_tiles if tile not in cores}
    return state


def finished_calls(moment: Moment, design: Design) -> dict[str, int]:
    """0 for each kernel on a core that never returned from a call. No other count is known.

    A kernel without a symbol may have been inlined, and then never returns however often it runs.
    """
    tiles = (tile for tile, core in moment.snapshot.cores.items() if core.returned is False)
    return {
        kernel.name: 0
        for tile in tiles
        for kernel in design.kernels_at(tile)
        if tile in design.programs
        and any(kernel.calls(symbol.name) for symbol in design.programs[tile].symbols)
    }
