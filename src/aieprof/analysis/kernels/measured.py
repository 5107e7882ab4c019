"""What `report` takes from inside the kernels: stalls, inlined kernels and the hottest loop."""

from dataclasses import dataclass

from aieprof.analysis.kernels.loop_lines import loop_line
from aieprof.analysis.kernels.scopes import KernelScope, inlined_scopes, scopes_of
from aieprof.analysis.kernels.slots import slot_use
from aieprof.analysis.kernels.stalls import Stall, traced_stalls
from aieprof.analysis.kernels.timing import Timing
from aieprof.arch.generations import Tile
from aieprof.design.kernel_calls import kernel_calls
from aieprof.design.structure import Design
from aieprof.design.symbols import bare_name
from aieprof.notices import counted
from aieprof.profile.executed_code import profiled_code, profiled_counts
from aieprof.profile.profile import Profile
from aieprof.profile.simulation import CoreTotals
from aieprof.program.build import CoreBuild
from aieprof.program.flow import Loop

_NEARLY_ALL = 0.95


@dataclass(frozen=True, slots=True)
class InlinedKernel:
    name: str
    pc: int
    calls: int
    cycles: int
    """Of all calls, without the functions that it calls."""
    inclusive_cycles: int
    stall_cycles: int
    exact: bool
    """False without DWARF. The cycles are then those of `main`'s loop, less its waits for locks."""


def stalls_of(core: CoreTotals) -> list[Stall]:
    """Each stall of the core with its cause, in address order."""
    return traced_stalls(profiled_build(core, None))


def inlined_kernels(core: CoreTotals, design: Design | None) -> list[InlinedKernel]:
    """The kernels that ran as part of `main`, and that finished a call."""
    functions = {bare_name(function.name) for function in core.functions}
    kernels = design.kernels_at(core.tile) if design else ()
    if kernels and all(bare_name(kernel.function) in functions for kernel in kernels):
        return []
    timing = Timing(profiled_build(core, design))
    found = []
    for scope in inlined_scopes(timing.build):
        if calls := timing.calls(scope):
            cycles, stalled = timing.work(scope)
            inclusive = cycles + timing.callee_cycles(scope.routine, scope.indices)
            pc = scope.routine.bundles[min(scope.indices)].pc
            found.append(
                InlinedKernel(scope.name, pc, calls, cycles, inclusive, stalled, scope.exact)
            )
    return found


def hottest_loop(profile: Profile, tile: Tile, function: str | None = None) -> str | None:
    """A sentence on the innermost loop that takes most cycles on a core, or in one function of it.

    None without an instruction profile, or if no such loop ran.
    """
    core = next((each for each in profile.cores if each.tile == tile and each.by_instruction), None)
    if core is None:
        return None
    timing = Timing(profiled_build(core, profile.design))
    scopes = [scope for scope in scopes_of(timing.build) if scope.is_users]
    named = [scope for scope in scopes if function and bare_name(scope.name) == bare_name(function)]
    loops = [
        (timing.own_cycles(scope.routine, loop.indices), scope, loop)
        for scope in named or scopes
        for loop in scope.loops
        if not loop.children and timing.trips(scope.flow, loop)
    ]
    if not loops:
        return None
    _, scope, loop = max(loops, key=lambda each: each[0])
    return _loop_sentence(timing, scope, loop)


def profiled_build(core: CoreTotals, design: Design | None) -> CoreBuild:
    program = design.programs.get(core.tile) if design else None
    return CoreBuild(
        core.tile,
        profiled_code(core),
        read_debug=program.read_debug if program else None,
        counts=profiled_counts(core),
        kernels=kernel_calls(design, core.tile),
    )


def _loop_sentence(timing: Timing, scope: KernelScope, loop: Loop) -> str:
    flow, debug = scope.flow, timing.build.debug
    cycles = timing.own_cycles(scope.routine, loop.indices)
    cycles += timing.callee_cycles(scope.routine, loop.indices)
    calls = timing.calls(scope) or 1
    line = debug and loop_line(flow, loop, debug.lines_of(scope.routine))
    place = f"address {flow.bundles[loop.first].pc}"
    if line and line.is_users:
        place = f"line {line.number} of {line.file}"
    total = timing.work(scope)[0] + timing.callee_cycles(scope.routine, scope.indices)
    taken = counted(round(cycles / calls), "cycle")
    if cycles < _NEARLY_ALL * total:
        taken = f"{round(cycles / calls):,} of its {round(total / calls):,} cycles"
    return (
        f"{scope.name} takes {taken}{' a call' if calls > 1 else ''} in a loop at {place} that "
        f"{slot_use(flow.body(loop)).work()} in "
        f"{counted(round(cycles / timing.trips(flow, loop)), 'cycle')}."
    )
