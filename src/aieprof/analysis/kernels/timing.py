"""`Timing`: one core's instruction profile, added up by loop, function and inlined kernel."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from aieprof.analysis.kernels.scopes import KernelScope
from aieprof.analysis.kernels.stalls import Cause, Stall, traced_stalls
from aieprof.program.build import CoreBuild
from aieprof.program.code import NOT_RUN, Count, Routine
from aieprof.program.flow import ControlFlow, Loop, LoopKind

_DEEPEST_CALLS = 64


class Timing:
    def __init__(self, build: CoreBuild) -> None:
        self.build = build
        self._mean_calls: dict[int, float] = {}
        self._depth = 0

    @cached_property
    def stalls(self) -> list[Stall]:
        return traced_stalls(self.build)

    def count(self, routine: Routine, index: int) -> Count:
        return self.build.counts.get(routine.bundles[index].pc, NOT_RUN)

    def trips(self, flow: ControlFlow, loop: Loop) -> int:
        return self.count(flow.routine, loop.first).executions

    def entries(self, flow: ControlFlow, loop: Loop) -> int | None:
        """How often the loop was started, where the counts around it tell."""
        if not self.trips(flow, loop):
            return 0
        outside = [i for i in flow.predecessors.get(loop.first, ()) if i not in loop.indices]
        counts = [self._edge(flow, earlier, loop.first) for earlier in outside]
        if outside and None not in counts:
            return sum(filter(None, counts))
        if loop.kind is LoopKind.HARDWARE and (write := flow.last_write("lc", loop.first)):
            return self.count(flow.routine, write[0]).executions or None
        return None

    def calls(self, scope: KernelScope) -> int | None:
        """0 for a function that never got to its end."""
        if not scope.inlined:
            flow = scope.flow
            ends = [i for i in flow.transfers if i < len(flow.bundles) and not flow.successors[i]]
            ended = any(self.count(scope.routine, index).executions for index in ends)
            return self.count(scope.routine, 0).executions if ended else 0
        if scope.call_loop is None:
            return None
        # The first bundle also runs for a last iteration that waits for input in vain.
        return self.count(scope.routine, scope.call_loop.last).executions * scope.calls_a_trip

    def own_cycles(self, routine: Routine, indices: Iterable[int]) -> int:
        return sum(self.count(routine, index).cycles for index in indices)

    def callee_cycles(self, routine: Routine, indices: Iterable[int]) -> int:
        return round(sum(cycles for _, _, cycles in self.calls_made(routine, indices)))

    def calls_made(
        self, routine: Routine, indices: Iterable[int]
    ) -> Iterator[tuple[Routine, int, float]]:
        """For each call among these bundles: the callee, the count, and its share of the cycles."""
        wanted = set(indices)
        for call in routine.flow.calls:
            if call.index in wanted and (callee := self.build.code.callee(call.target)):
                executions = self.count(routine, call.index).executions
                yield callee, executions, executions * self._mean_call(callee)

    def stalls_in(self, scope: KernelScope) -> list[Stall]:
        """Those whose cause is in the scope, or that are charged there and have no known cause."""
        index_of = scope.routine.index_of
        return [s for s in self.stalls if index_of.get(s.cause_pc or s.pc) in scope.indices]

    def work(self, scope: KernelScope) -> tuple[int, int]:
        """The scope's cycles without callees, and how many of them are stalls.

        Idle time is left out, and so are `main`'s waits for locks where they cannot be told apart.
        """
        left_out = {Cause.DONE} if scope.exact else {Cause.DONE, Cause.LOCK}
        stalled = sum(each.cycles for each in self.stalls_in(scope) if each.cause not in left_out)
        issued = sum(self.count(scope.routine, index).executions for index in scope.indices)
        return issued + stalled, stalled

    def _edge(self, flow: ControlFlow, earlier: int, later: int) -> int | None:
        """How often `later` ran straight after `earlier`."""
        total = self.count(flow.routine, earlier).executions
        for other in set(flow.successors[earlier]) - {later}:
            executions = self.count(flow.routine, other).executions
            if executions and flow.predecessors[other] != [earlier]:
                return None
            total -= executions
        return total

    def _mean_call(self, routine: Routine) -> float:
        if routine.pc not in self._mean_calls:
            self._mean_calls[routine.pc] = 0  # A recursive call is already among its own cycles.
            indices = range(len(routine.bundles))
            cycles = self.own_cycles(routine, indices)
            self._depth += 1
            cycles += self.callee_cycles(routine, indices) if self._depth < _DEEPEST_CALLS else 0
            self._depth -= 1
            self._mean_calls[routine.pc] = cycles / max(self.count(routine, 0).executions, 1)
        return self._mean_calls[routine.pc]
