"""`deadlock`: the run ended with kernels that wait for each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from aieprof.analysis.conclusions import HANG_NOTICES, Evidence, Limit, Verdict
from aieprof.analysis.figures import Figures, user_functions
from aieprof.analysis.verdict import wording
from aieprof.analysis.verdict.hang_state import HangState, hang_state
from aieprof.arch.generations import Tile
from aieprof.design.dataflow import Dataflow
from aieprof.notices import listed

if TYPE_CHECKING:
    from aieprof.analysis.verdict.wait_cycle import KernelWait, WaitGraph

_MOST_SHOWN = 8
"""Of the stuck cores, in the evidence."""
_NEXT_TO_NOTHING = 0.002
"""Of the time. A core that only starts up and then waits has a lower load."""


def known_to_hang(figures: Figures) -> bool:
    """Whether a file says that the run did not finish."""
    return any(notice.code in HANG_NOTICES for notice in figures.notices)


def deadlock(figures: Figures) -> Verdict | None:
    """The verdict on a run that ends in stalls with data waiting, unlike one that ran dry."""
    hung = known_to_hang(figures)
    state = hang_state(figures, hung=hung)
    if not (state.stalls or hung):
        return None
    refused, untaken = _blocked_ports(figures.loads.flow, state)
    if untaken:
        return _output_not_read(figures, untaken, state) if hung else None
    if flow := figures.loads.graph:
        from aieprof.analysis.verdict.wait_cycle import SURE, find_cycle

        waits = measured_waits(figures, flow, state)
        cycle = find_cycle(waits.by_tile)
        backlog = refused or any(wait.holds_data for wait in cycle) or waits.leaves_data()
        if cycle and (hung or (backlog and max(wait.doubt for wait in cycle) <= SURE)):
            return _cycle(figures, cycle, state)
    everywhere = state.sampled and state.stalls.keys() >= figures.loads.cores.keys()
    never_ran = everywhere and _barely_ran(figures)
    if hung or (refused and never_ran):
        return _without_cycle(figures, state, refused)
    if never_ran and figures.loads.graph:
        message = (
            "The run ends in stalls before it reaches a steady state. Either no input came, or "
            "the kernels wait for each other: the ports' stalls would tell."
        )
        evidence = tuple(_evidence(figures, state, sorted(state.stalls)))
        next_step = wording.plan_command(figures.loads, "overview")
        return Verdict(Limit.UNKNOWN, None, message, evidence, (), next_step)
    return None


def measured_waits(figures: Figures, flow: Dataflow, state: HangState) -> "WaitGraph":
    """Who may wait for whom at the end of the traces and counters."""
    from aieprof.analysis.verdict.wait_cycle import WaitGraph

    return WaitGraph(flow, state, _finished_calls(figures, flow), hung=known_to_hang(figures))


def _barely_ran(figures: Figures) -> bool:
    """Whether some core did not repeat its kernel or, by counters, did next to nothing."""
    if figures.profile.traces:
        tiles = figures.loads.cores.keys() & _with_calls(figures)
        functions = user_functions(figures)
        return any(all(row.calls < 2 for row in functions.get(tile, ())) for tile in tiles)
    return any(core.at_most < _NEXT_TO_NOTHING for core in figures.loads.cores.values())


def _with_calls(figures: Figures) -> set[Tile]:
    """The cores whose calls were recorded."""
    profile = figures.profile
    recorded = {core.tile for core in profile.cores if core.functions}
    return recorded | {t.tile for t in profile.traces if t.mask_of("INSTR_CALL", "INSTR_EVENT_0")}


def _blocked_ports(flow: Dataflow | None, state: HangState) -> tuple[list[str], list[str]]:
    """The inputs whose words the array refused to the end, and the outputs that nothing read."""
    inputs, outputs = [], []
    for channel in sorted(state.blocked, key=str):
        end = flow.end_of(channel) if flow else None
        if flow and end:
            for port in flow.ports_of(end.connection):
                if port.name == end.connection.source.node:
                    inputs.append(port.name)
                elif len(end.connection.sinks) == 1 or port.name == end.node:
                    outputs.append(port.name)
        elif channel.tile and channel.tile.row == 0 and channel.port:
            name = f"{channel.port} of tile {channel.tile}"
            (outputs if channel.port.master else inputs).append(name)
    return inputs, outputs


def _finished_calls(figures: Figures, flow: Dataflow) -> dict[str, int]:
    """Of each kernel on a core whose calls were recorded, in the last launch."""
    calls, functions = {}, user_functions(figures)
    for tile in _with_calls(figures):
        kernels, rows = flow.design.kernels_at(tile), functions.get(tile, [])
        launch = max((row.launch for row in rows), default=0)
        counted = {row.kernel: row.calls for row in reversed(rows) if row.launch == launch}
        if len(kernels) == 1 and rows and kernels[0].name not in counted:
            calls[kernels[0].name] = rows[0].calls  # Without symbols, the longest is the kernel.
        elif counted.keys() <= {None, *(kernel.name for kernel in kernels)}:
            calls |= {kernel.name: counted.get(kernel.name, 0) for kernel in kernels}
    return calls


def _cycle(figures: Figures, cycle: Sequence["KernelWait"], state: HangState) -> Verdict:
    from aieprof.analysis.verdict.wait_words import cycle_verdict

    tiles = [wait.tile for wait in cycle]
    certain = all(tile in state.depth and tile in state.stalls for tile in tiles)
    return replace(
        cycle_verdict(cycle, certain=certain),
        evidence=tuple(_evidence(figures, state, [tile for tile in tiles if tile in state.stalls])),
        next_step=wording.whatif_command(figures.loads)
        if certain
        else wording.plan_command(figures.loads, "stalls"),
    )


def _without_cycle(figures: Figures, state: HangState, refused: list[str]) -> Verdict:
    message = "The graph stopped before it finished"
    if refused:
        message += f", while {listed(refused, 3)} still offered data"
    flow = figures.loads.graph
    if not state.stalls:
        message += ". No stalls were measured, so the cycle of waits cannot be shown."
    elif flow is None:
        message += ". To see the cycle of waits, give the graph with --design."
    else:
        names = (k.name for tile in sorted(state.stalls) for k in flow.design.kernels_at(tile))
        message += (
            f". The waits of {listed(names, 4)} form no cycle, so an input ran dry, or the two "
            "ends of a connection move different amounts."
        )
    evidence = tuple(_evidence(figures, state, sorted(state.stalls)))
    return Verdict(
        Limit.DEADLOCK, None, message, evidence, (), wording.plan_command(figures.loads, "stalls")
    )


def _output_not_read(figures: Figures, outputs: list[str], state: HangState) -> Verdict:
    message = f"The graph stopped because nothing reads output {listed(outputs, 3)}."
    evidence = tuple(_evidence(figures, state, sorted(state.stalls)))
    flow = figures.loads.flow
    path = flow.path_to(outputs[0]) if flow and outputs[0] in flow.ports else ()
    return Verdict(Limit.OUTSIDE, outputs[0], message, evidence, path)


def _evidence(figures: Figures, state: HangState, tiles: Sequence[Tile]) -> Iterator[Evidence]:
    design = figures.profile.design
    for tile in list(dict.fromkeys(tiles))[:_MOST_SHOWN]:
        names = listed((kernel.name for kernel in design.kernels_at(tile)), 3) if design else ""
        kinds = sorted(state.stalls[tile] - {"stall"}) or ["stall"]
        stall = " and ".join(kinds).replace("_", " ")
        yield Evidence(f"{names or f'tile {tile}'} ends in", f"a {stall}", "", tile)
    if state.cycles:
        yield Evidence("stuck for at least", state.cycles, "cycles")
