"""Annotates one core: all the rows of each function and inlined kernel on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from aieprof.analysis.kernels.findings import (
    LoopFacts,
    emulated_float,
    loop_findings,
)
from aieprof.analysis.kernels.loops import loop_row, traced_cycles
from aieprof.analysis.kernels.rows import (
    BundleRow,
    EstimateRow,
    FindingRow,
    KernelRow,
    LineRow,
    LoopRow,
    StallRow,
)
from aieprof.analysis.kernels.scopes import KernelScope, scopes_of
from aieprof.analysis.kernels.source_lines import bundle_rows, line_rows
from aieprof.analysis.kernels.stall_rows import stall_rows, stall_uses
from aieprof.analysis.kernels.stalls import Cause
from aieprof.analysis.kernels.static.estimates import CallEstimate, Estimator, KnownEstimates
from aieprof.analysis.kernels.timing import Timing
from aieprof.program.build import CoreBuild
from aieprof.program.code import emulates_float
from aieprof.program.flow import LoopKind
from aieprof.program.lines import RoutineLines
from aieprof.program.operations import OperationRole


@dataclass
class SharedWork:
    """What cores that run the same function need worked out only once."""

    estimates: KnownEstimates = field(default_factory=dict)
    lines: dict[tuple[str, bytes], RoutineLines] = field(default_factory=dict)


class AnnotatedCore:
    def __init__(self, build: CoreBuild, shared: SharedWork) -> None:
        self.build = build
        self.shared = shared
        self.timing = Timing(build)
        self.estimator = Estimator(build.code, shared.estimates)

    @cached_property
    def kernels(self) -> "list[AnnotatedKernel]":
        scopes = scopes_of(self.build)
        hosts = {scope.routine for scope in scopes if scope.inlined}
        return [AnnotatedKernel(self, scope, scope.routine in hosts) for scope in scopes]

    @cached_property
    def uses(self) -> dict[int, list[int | None]]:
        return stall_uses(self.timing)


class AnnotatedKernel:
    """One scope's rows, each worked out when first asked for."""

    def __init__(self, core: AnnotatedCore, scope: KernelScope, in_host: bool) -> None:
        self.core = core
        self.scope = scope
        self._needs_lines = scope.is_users or in_host

    @cached_property
    def row(self) -> KernelRow:
        scope, timing, build = self.scope, self.core.timing, self.core.build
        bundles = {index: scope.routine.bundles[index] for index in scope.indices}
        calls = cycles = called = stalled = multiplies = None
        if build.counts:
            calls, (cycles, stalled) = timing.calls(scope), timing.work(scope)
            called = timing.callee_cycles(scope.routine, scope.indices)
            multiplies = sum(
                timing.count(scope.routine, index).executions
                for index, bundle in bundles.items()
                if bundle.has(OperationRole.MULTIPLY)
            )
        return KernelRow(
            build.tile,
            scope.name,
            bundles[min(bundles)].pc,
            len(bundles),
            scope.is_users,
            scope.inlined,
            calls,
            cycles,
            called,
            stalled,
            multiplies,
            traced_cycles(build, bundles.values()),
        )

    @cached_property
    def loops(self) -> list[LoopRow]:
        if self.scope.routine.is_runtime:
            return []
        taken = [
            loop
            for other in self.core.kernels
            if other.scope.inlined and not self.scope.inlined
            for loop in other.scope.loops
        ]
        return [
            loop_row(self.core.timing, self.scope, loop, self._lines, self._estimate)
            for loop in self.scope.loops
            if loop not in taken
        ]

    @cached_property
    def stalls(self) -> list[StallRow]:
        return list(stall_rows(self.core.timing, self.scope, self._lines, self.core.uses))

    @cached_property
    def lines(self) -> list[LineRow]:
        if self._lines is None or not self.scope.is_users:
            return []
        return list(line_rows(self.core.timing, self.scope, self._lines, self._estimate))

    @cached_property
    def bundles(self) -> list[BundleRow]:
        lines = self._lines if self.scope.is_users else None
        return list(bundle_rows(self.core.timing, self.scope, lines))

    @cached_property
    def estimate(self) -> EstimateRow | None:
        if not self.scope.is_users:
            return None
        low, high = self._estimate.cycles or (None, None)
        marked_low, marked_high = self._estimate.marked or (None, None)
        tile, reason = self.core.build.tile, self._estimate.reason
        return EstimateRow(tile, self.scope.name, low, high, marked_low, marked_high, reason)

    @cached_property
    def findings(self) -> list[FindingRow]:
        # mlir-aie's cores may do their work in the core's own function.
        if not (self.scope.is_users or self.scope.routine.is_mlir_aie_main):
            return []
        loops = list(self._loop_facts())
        if not self.scope.is_users:
            loops = [each for each in loops if each.row.kind is LoopKind.HARDWARE]
        rows = [row for facts in loops for row in loop_findings(facts)]
        return [*rows, *self._emulated_float()]

    @cached_property
    def _lines(self) -> RoutineLines | None:
        build, routine, known = self.core.build, self.scope.routine, self.core.shared.lines
        if not self._needs_lines or build.read_debug is None:
            return None
        # Linking changes addresses from core to core, but not the lengths of the bundles.
        shape = (routine.name, bytes(len(bundle.encoding) for bundle in routine.bundles))
        if (routine.is_main or shape not in known) and (debug := build.debug):
            known[shape] = debug.lines_of(routine)
        return known.get(shape)

    @cached_property
    def _estimate(self) -> CallEstimate:
        return self.core.estimator.estimate(self.scope) if self.scope.is_users else CallEstimate()

    @property
    def _total(self) -> float | None:
        """Measured cycles of all calls, or else the static ones of the longest call."""
        if self.row.cycles:
            return self.row.cycles + (self.row.callee_cycles or 0)
        return self._estimate.cycles.high if self._estimate.cycles else None

    def _loop_facts(self) -> Iterator[LoopFacts]:
        instructions = self.core.build.code.instructions
        for row in self.loops:
            if row.scheduled_ii is None or row.start_pc is None or row.end_pc is None:
                continue
            static = row.trips_per_call, row.entries_per_call
            trips, entries = (row.trips, row.entries) if self.row.cycles else static
            total = self._total
            if self.scope.call_loop and not self.scope.call_loop.children:
                # The loop is main's, so each of its trips is one call.
                trips = trips or 1
                total = max(total or 0, trips * row.scheduled_ii)
            if trips and entries and row.folded_iterations:
                trips += entries * row.folded_iterations
            body = range(row.start_pc, row.end_pc + 1)
            stalls = [
                each
                for each in self.stalls
                if (each.cause_pc or each.pc) in body
                and (self.scope.exact or each.cause is not Cause.LOCK)
            ]
            bundles = self._mean_bundles(row.start_pc, row.scheduled_ii)
            yield LoopFacts(
                row, row.scheduled_ii, bundles, trips, entries, total, instructions, stalls
            )

    def _mean_bundles(self, start_pc: int, length: int) -> float:
        """How many of a loop's bundles a trip runs. All of them, if it is not known."""
        routine = self.scope.routine
        first = routine.index_of[start_pc]
        runs = [
            self.core.timing.count(routine, index).executions
            if self.row.cycles
            else self._estimate.executions.get((routine.flow, index), 0)
            for index in range(first, first + length)
        ]
        return min(sum(runs) / runs[0], length) if runs[0] else length

    def _emulated_float(self) -> Iterator[FindingRow]:
        scope, code = self.scope, self.core.build.code
        helpers = {}
        for call in scope.flow.calls:
            callee = code.callee(call.target)
            name = callee.name if callee else str(call.target)
            if call.index in scope.indices and emulates_float(name):
                helpers[call.index] = name
        share = None
        if self.row.cycles and self._total:
            share = self.core.timing.callee_cycles(scope.routine, helpers) / self._total
        elif self._total:
            runs = self._estimate.executions.items()
            emulating = sum(n for (flow, _), n in runs if emulates_float(flow.routine.name))
            share = min(emulating / self._total, 1)
        names = (
            list(helpers.values()) if scope.routine.has_assembly else scope.routine.float_helpers
        )
        if names and share != 0:
            yield emulated_float(self.core.build.tile, scope.name, names, share)
