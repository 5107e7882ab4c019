"""What each core did in the run, and when it was done, from the simulator's profiles.

The cores of a graph are enabled together, so they share a clock that starts then. A core's
instruction profile adds up, on that clock, to the moment at which it released its last buffer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from aieprof.analysis.kernels.stalls import LONGEST_CONFLICT, Cause
from aieprof.analysis.simulation import ProfiledCore, is_wrapper, profiled_cores
from aieprof.analysis.single_pass.port_traffic import Traffic, port_traffic
from aieprof.analysis.steady.call_times import CallTime
from aieprof.analysis.steady.record import Steady
from aieprof.arch.generations import Tile
from aieprof.design.structure import Kernel
from aieprof.profile.profile import Profile, Source
from aieprof.profile.simulation import InstructionTotals
from aieprof.program.operations import OperationRole, has_role, operations_in

_START_UP = "_main_init"


@dataclass(frozen=True, slots=True)
class KernelWork:
    name: str
    """The design's name for it, or else its function's."""
    function: str
    calls: int
    cycles: int
    """Of all calls, with their callees."""


@dataclass(frozen=True, slots=True)
class CoreWork:
    tile: Tile
    kernels: tuple[KernelWork, ...]
    """In the order in which they run."""
    iterations: int
    work: int
    """The cycles of its kernels. With an instruction profile these lack the waits, and include
    `main`'s handling of locks."""
    finish: int | None
    """When it released its last buffer or, with only streams, ended its last call."""
    lifetime: int | None
    """When it left `main`, which under AMD's simulator is after the whole graph was done."""
    start_up: int
    by_instruction: bool = False
    traced_waits: int | None = None
    """The waiting within `work`, where a trace measured it and no instruction profile did."""
    uses_locks: bool = False
    """This and what follows come from the instruction profile."""
    memory_stall: int = 0
    traffic: Traffic = field(default_factory=dict)

    @property
    def calls(self) -> int:
        return max(kernel.calls for kernel in self.kernels)


def core_work(profile: Profile) -> dict[Tile, CoreWork]:
    """Of each core on which a kernel finished a call. Of several passes, the first counts."""
    found: dict[Tile, CoreWork] = {}
    for core in profiled_cores(profile):
        if core.kernel_calls and core.totals.tile not in found:
            found[core.totals.tile] = _work_of(core, profile)
    return found


def with_traced_waits(cores: Mapping[Tile, CoreWork], loads: Steady) -> dict[Tile, CoreWork]:
    """The cores, with the waits that other measurements of the same run found in their calls."""
    found = dict(cores)
    for tile, core in cores.items():
        times = loads.cores[tile].calls.kernels if tile in loads.cores else {}
        waits = [_waits(kernel, times.get(kernel.name)) for kernel in core.kernels]
        if not core.by_instruction and None not in waits:
            found[tile] = replace(core, traced_waits=sum(filter(None, waits)))
    return found


def _waits(kernel: KernelWork, call: CallTime | None) -> int | None:
    if call is None or call.work is None:
        return None
    return max(kernel.cycles - round(call.busy * kernel.calls), 0)


def _work_of(core: ProfiledCore, profile: Profile) -> CoreWork:
    totals = core.totals
    designed = profile.design.kernels_at(totals.tile) if profile.design else ()
    kernels, iterations = _kernels(core, designed)
    own = {row.name: row.cycles for row in core.functions}
    start_up = own.get(_START_UP, 0)
    exit_cycles = sum(n for name, n in own.items() if _is_exit_code(name))
    left_main = any(row.name == "main" and row.calls for row in core.functions)
    lifetime = totals.cycles - exit_cycles if totals.cycles and left_main else None
    if not totals.by_instruction:
        # A core of the timing model does not idle until the others are done.
        finish = lifetime if profile.source is Source.MODEL else None
        work = sum(kernel.cycles for kernel in kernels)
        return CoreWork(totals.tile, kernels, iterations, work, finish, lifetime, start_up)

    waits, memory_stall = _waits_and_conflicts(core)
    main = [each for each in totals.by_instruction if each.function == "main"]
    first, last = _span_of_calls(core, main, one_call=all(k.calls == 1 for k in kernels))
    once = [each for each in main if each.executions == 1]
    before = sum(each.pc < first for each in once)
    idle = {stall.pc for stall in core.stalls if stall.cause is Cause.DONE}
    afterwards = idle | {each.pc for each in once if last is not None and each.pc > last}
    in_main = sum(each.cycles for each in main if each.pc not in afterwards)
    waited = sum(cycles for pc, cycles in waits.items() if pc not in afterwards)
    in_calls = sum(each.cycles for each in totals.by_instruction if not is_wrapper(each.function))
    return CoreWork(
        totals.tile,
        kernels,
        iterations,
        work=in_main + in_calls - before - waited,
        finish=start_up + in_main + in_calls,
        lifetime=lifetime,
        start_up=start_up + before,
        by_instruction=True,
        uses_locks=any(
            has_role(each.assembly, OperationRole.RELEASE) for each in totals.by_instruction
        ),
        memory_stall=memory_stall,
        traffic=port_traffic(totals.by_instruction, profile.generation),
    )


def _is_exit_code(name: str) -> bool:
    return is_wrapper(name) and name not in ("main", _START_UP)


def _kernels(core: ProfiledCore, designed: Sequence[Kernel]) -> tuple[tuple[KernelWork, ...], int]:
    """The core's kernels, and how many iterations their calls make."""
    rows = [row for row in core.functions if row.calls and not row.wrapper]
    kernels, iterations = [], []
    for kernel in designed:
        if row := next((row for row in rows if kernel.calls(row.name)), None):
            # Instances of one function share its row.
            alike = sum(other.repetition for other in designed if other.calls(row.name))
            share = kernel.repetition / alike
            calls, cycles = max(round(row.calls * share), 1), round(row.total_cycles * share)
            kernels.append(KernelWork(kernel.name, row.name, calls, cycles))
            iterations.append(max(row.calls // alike, 1))
    if kernels:
        return tuple(kernels), min(iterations)
    row = max(rows, key=lambda row: row.total_cycles)
    name = " + ".join(kernel.name for kernel in designed) or row.name
    return (KernelWork(name, row.name, row.calls, row.total_cycles),), row.calls


def _span_of_calls(
    core: ProfiledCore, main: Sequence[InstructionTotals], *, one_call: bool
) -> tuple[int, int | None]:
    """The addresses at which `main` has its first buffers, and at which it frees its last."""

    def addresses(role: OperationRole) -> list[int]:
        return [each.pc for each in main if has_role(each.assembly, role)]

    first = min(addresses(OperationRole.ACQUIRE), default=0)
    if one_call and not core.inlined:
        locks = (s.pc for s in core.stalls if s.cause is Cause.LOCK and s.function == "main")
        first = max(locks, default=first)
    return first, max(
        addresses(OperationRole.RELEASE) or addresses(OperationRole.DONE), default=None
    )


def _waits_and_conflicts(core: ProfiledCore) -> tuple[dict[int, int], int]:
    """The cycles of waiting by address, and those lost to memory banks in all."""
    rows = {each.pc: each for each in core.totals.by_instruction}
    unexplained = any(stall.cause is Cause.UNKNOWN for stall in core.stalls)
    brief_is_conflict = unexplained and not _uses_streams(core)
    waits, conflicts = {}, 0
    for stall in core.stalls:
        brief = stall.cycles <= LONGEST_CONFLICT * rows[stall.pc].executions
        if stall.cause is Cause.MEMORY or (
            stall.cause is Cause.UNKNOWN and brief and brief_is_conflict
        ):
            conflicts += stall.cycles
        else:
            waits[stall.pc] = stall.cycles
    return waits, conflicts


def _uses_streams(core: ProfiledCore) -> bool:
    texts = {each.assembly for each in core.totals.by_instruction}
    return any(operation.ports for text in texts for operation in operations_in(text))
