"""Figures from the simulator's function and instruction profiles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from aieprof.analysis.rows import Distribution, FunctionRow, StallingInstruction, TileRow
from aieprof.arch.generations import Tile
from aieprof.design.structure import Design
from aieprof.profile.profile import Profile
from aieprof.program.runtime import is_runtime

if TYPE_CHECKING:
    from aieprof.analysis.kernels.measured import InlinedKernel
    from aieprof.analysis.kernels.stalls import Stall
    from aieprof.profile.simulation import CallCycles, CoreTotals, FunctionTotals

_STALLS_PER_CORE = 10


def is_wrapper(name: str) -> bool:
    """Whether this is the compiler's `main`, start-up or exit code, and not the user's."""
    return name in ("main", "_main") or is_runtime(name)


class ProfiledCore:
    """A core's profiles, with what its code adds to them. Each part is worked out once.

    The analysis of code is imported on demand, since a report on a trace has no use for it.
    """

    def __init__(self, totals: "CoreTotals", design: Design | None) -> None:
        self.totals = totals
        self._design = design

    @cached_property
    def stalls(self) -> list["Stall"]:
        from aieprof.analysis.kernels.measured import stalls_of

        return stalls_of(self.totals) if self.totals.by_instruction else []

    @cached_property
    def inlined(self) -> list["InlinedKernel"]:
        from aieprof.analysis.kernels.measured import inlined_kernels

        return inlined_kernels(self.totals, self._design) if self.totals.by_instruction else []

    @cached_property
    def functions(self) -> list[FunctionRow]:
        """Those that ran. A kernel that was inlined has a row, and `main` lacks its cycles."""
        rows = list(_core_functions(self.totals))
        if not self.inlined:
            return rows
        inlined = [_inlined_row(self.totals, kernel) for kernel in self.inlined]
        return [*inlined, *(_without(r, self.inlined) if r.name == "main" else r for r in rows)]

    @property
    def main_cycles(self) -> int | None:
        """The work of `main` in all iterations, without its set-up, its waits and any kernel."""
        from aieprof.analysis.kernels.scopes import iteration_loop
        from aieprof.profile.executed_code import profiled_code

        main = profiled_code(self.totals).main
        loop = iteration_loop(main.flow) if main else None
        if main is None or loop is None:
            return None
        in_loop = {main.bundles[index].pc for index in loop.indices}
        bundles = sum(each.executions for each in self.totals.by_instruction if each.pc in in_loop)
        return max(bundles - sum(each.cycles - each.stall_cycles for each in self.inlined), 0)

    @property
    def kernel_calls(self) -> int:
        """The calls of the user's function that takes longest with its callees."""
        rows = [row for row in self.functions if row.calls and not row.wrapper]
        return max(rows, key=lambda row: row.total_cycles).calls if rows else 0


_PROFILED: WeakKeyDictionary[Profile, list[ProfiledCore]] = WeakKeyDictionary()


def profiled_cores(profile: Profile) -> list[ProfiledCore]:
    """The cores that have a simulator's profile. They are kept, so that all callers share them."""
    if profile not in _PROFILED:
        _PROFILED[profile] = [ProfiledCore(core, profile.design) for core in profile.cores]
    return _PROFILED[profile]


def unstarted_graphs(profile: Profile) -> set[str]:
    """The top-level graphs on whose cores no instruction ran."""
    idle = {core.tile for core in profile.cores if core.instructions == 0}
    graphs = profile.design.graphs if profile.design else ()
    return {graph.name for graph in graphs if graph.core_tiles and idle >= {*graph.core_tiles}}


def function_rows(profile: Profile) -> list[FunctionRow]:
    """The functions that ran, by tile and then by own cycles."""
    rows = [row for core in profiled_cores(profile) for row in core.functions]
    return sorted(rows, key=lambda row: (row.pass_index, row.tile, -row.cycles, row.name))


def tile_rows(profile: Profile) -> list[TileRow]:
    """One row for each core. Of several passes, the first that profiled it is used."""
    rows: dict[Tile, TileRow] = {}
    for core in sorted(profile.cores, key=lambda core: (core.cycles is None, core.pass_index)):
        if core.tile not in rows:
            rows[core.tile] = TileRow(
                core.tile,
                tuple(k.name for k in profile.design.kernels_at(core.tile))
                if profile.design
                else (),
                core.cycles,
                core.instructions,
                core.program_bytes,
                stall_shares(core),
            )
    return [rows[tile] for tile in sorted(rows)]


def stalling_instructions(profile: Profile) -> list[StallingInstruction]:
    """Each core's worst few. The kernels' come before the wrappers', which wait by design."""
    rows = []
    for profiled in profiled_cores(profile):
        stalled = sorted(_stalling(profiled), key=_worst_first)
        for wrapper in (False, True):
            rows += [r for r in stalled if is_wrapper(r.function) == wrapper][:_STALLS_PER_CORE]
    return sorted(rows, key=_worst_first)


def _stalling(profiled: ProfiledCore) -> Iterator[StallingInstruction]:
    from aieprof.analysis.kernels.stalls import Cause

    core = profiled.totals
    causes = {stall.pc: stall.cause for stall in profiled.stalls}
    for each in core.by_instruction:
        cause = causes.get(each.pc, Cause.UNKNOWN)
        if each.stall_cycles and cause is not Cause.DONE:
            known = None if cause is Cause.UNKNOWN else cause.value
            yield StallingInstruction(
                core.tile,
                each.pc,
                each.function,
                each.assembly,
                each.executions,
                each.stall_cycles,
                known,
            )


def _worst_first(row: StallingInstruction) -> tuple[bool, int]:
    return is_wrapper(row.function), -row.stall_cycles


def _core_functions(core: "CoreTotals") -> Iterator[FunctionRow]:
    cycles, stalls = _by_function(core)
    for function in core.functions:
        if function.calls or function.own.total:
            split = {}
            # The two profiles agree unless a call was still running when the simulation ended.
            if function.calls and cycles[function.name] == function.own.total > 0:
                stalled = stalls[function.name]
                rest = function.own.total - stalled
                split = {"stall": stalled / function.calls, "rest": rest / function.calls}
            yield _row(core, function, split)
    if not core.functions:
        yield from _rows_from_instructions(core, cycles)


def _row(core: "CoreTotals", function: "FunctionTotals", split: dict[str, float]) -> FunctionRow:
    return FunctionRow(
        core.tile,
        function.name,
        function.pc,
        function.calls,
        function.own.total,
        function.inclusive.total,
        _distribution(function.own, function.calls),
        _distribution(function.inclusive, function.calls),
        split,
        wrapper=is_wrapper(function.name),
        pass_index=core.pass_index,
    )


def _inlined_row(core: "CoreTotals", kernel: "InlinedKernel") -> FunctionRow:
    """The profile has no calls of it, so its shortest and longest are known only for one call."""
    own, inclusive = (
        Distribution(cycles, cycles, cycles) if kernel.calls == 1 else None
        for cycles in (kernel.cycles, kernel.inclusive_cycles)
    )
    split = {"stall": kernel.stall_cycles, "rest": kernel.cycles - kernel.stall_cycles}
    return FunctionRow(
        core.tile,
        kernel.name,
        kernel.pc,
        kernel.calls,
        kernel.cycles,
        kernel.inclusive_cycles,
        own,
        inclusive,
        {part: cycles / kernel.calls for part, cycles in split.items()},
        pass_index=core.pass_index,
    )


def _without(main: FunctionRow, inlined: Sequence["InlinedKernel"]) -> FunctionRow:
    cycles = max(main.cycles - sum(kernel.cycles for kernel in inlined), 0)
    own = Distribution(cycles, cycles, cycles) if main.own else None
    stalled = main.split.get("stall", 0) - sum(kernel.stall_cycles for kernel in inlined)
    split = {"stall": stalled, "rest": cycles - stalled} if main.split and main.calls == 1 else {}
    return replace(main, cycles=cycles, own=own, split=split)


def _rows_from_instructions(core: "CoreTotals", cycles: Counter[str]) -> Iterator[FunctionRow]:
    """Without a function profile, calls are the executions of a function's first instruction."""
    entries = {each.function: each for each in reversed(core.by_instruction)}
    for name, entry in entries.items():
        yield FunctionRow(
            core.tile,
            name,
            entry.pc,
            entry.executions,
            cycles[name],
            inclusive_cycles=None,
            own=None,
            inclusive=None,
            wrapper=is_wrapper(name),
            pass_index=core.pass_index,
        )


def _distribution(cycles: "CallCycles", calls: int) -> Distribution | None:
    if not calls or cycles.min is None or cycles.max is None:
        return None
    return Distribution(cycles.min, cycles.total / calls, cycles.max)


def _by_function(core: "CoreTotals") -> tuple[Counter[str], Counter[str]]:
    """Cycles and stall cycles, from the instruction profile."""
    cycles: Counter[str] = Counter()
    stalls: Counter[str] = Counter()
    for instruction in core.by_instruction:
        cycles[instruction.function] += instruction.cycles
        stalls[instruction.function] += instruction.stall_cycles
    return cycles, stalls


def unreturned(core: "CoreTotals") -> list[tuple[str, int]]:
    """The functions that ran but have no finished call, with their cycles, longest first."""
    uncalled = {each.name for each in core.functions if not each.calls and not each.own.total}
    return [item for item in _by_function(core)[0].most_common() if item[0] in uncalled]


def stall_shares(core: "CoreTotals") -> dict[str, float]:
    """The core's `stall` share; empty unless an instruction profile covers all its cycles."""
    stalled = sum(each.stall_cycles for each in core.by_instruction)
    if not core.by_instruction or not core.cycles or stalled > core.cycles or unreturned(core):
        return {}
    return {"stall": stalled / core.cycles}


def hides_its_kernel(core: ProfiledCore) -> bool:
    """Whether the core ran, and yet neither profile shows any code but the compiler's."""
    totals = core.totals
    only_wrappers = all(is_wrapper(function.name) for function in totals.functions)
    return bool(totals.functions and totals.instructions) and only_wrappers and not core.inlined
