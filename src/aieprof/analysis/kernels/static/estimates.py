"""The stall-free cycles of one call of each kernel on a core."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

from aieprof.analysis.kernels.scopes import KernelScope
from aieprof.analysis.kernels.static.nests import NestWalk
from aieprof.analysis.kernels.static.state import Span, State
from aieprof.analysis.kernels.static.survey import SurveyWalk
from aieprof.analysis.kernels.static.walk import DATA_DEPENDENT, ENDLESS, TooLongError
from aieprof.arch.vliw import InstructionSet
from aieprof.program.code import Code, Routine
from aieprof.program.flow import ControlFlow, Loop, Transfer

NO_ASSEMBLY = "its assembly is not among the files"
TOO_LONG = "it has too many trips of nested loops to walk"

# About half a second for a function, and three for a core.
_STEPS_A_FUNCTION = 250_000
_STEPS_A_CORE = 1_500_000
_SPACINGS = (0x8000, 0x9400)
"""Between made-up pointer arguments. Trips that depend on two of them come out different."""
_POINTER_ARGUMENTS = 6


@dataclass(frozen=True, slots=True)
class CallEstimate:
    cycles: Span | None = None
    reason: str | None = None
    """Why there is no total."""
    marked: Span | None = None
    """From `event0()` to `event1()`, which is what a trace measures."""
    executions: Mapping[tuple[ControlFlow, int], float] = field(default_factory=dict)
    """How often each bundle runs in a call, if its path is taken. By function and index."""
    entries: Mapping[Loop, float] = field(default_factory=dict)


KnownEstimates = dict[tuple[ControlFlow, ...], CallEstimate]
"""By a function and all that it calls, for cores that run the same code."""


class Estimator:
    def __init__(self, code: Code, known: KnownEstimates) -> None:
        self.code = code
        self.known = known
        self.steps = _STEPS_A_CORE

    def estimate(self, scope: KernelScope) -> CallEstimate:
        instructions = self.code.instructions
        if not instructions or not scope.routine.has_assembly:
            return CallEstimate(reason=NO_ASSEMBLY)
        if scope.inlined:
            start = (
                self._survey and scope.call_loop and self._survey.loop_starts.get(scope.call_loop)
            )
            return self._walked(scope, instructions, [start or State()])
        key = self._with_callees(scope.routine)
        if key not in self.known:
            self.known[key] = self._called(scope, instructions, [State()])
        estimate = self.known[key]
        # A trip count is often an argument, and a constant where the kernel is called.
        if estimate.reason not in (None, ENDLESS, TOO_LONG) and (starts := self._calls_of(scope)):
            return self._called(scope, instructions, starts)
        return estimate

    def _called(
        self, scope: KernelScope, instructions: InstructionSet, starts: list[State]
    ) -> CallEstimate:
        """A loop from a pointer to that pointer plus a constant has the same trips anywhere."""
        estimate = self._walked(scope, instructions, starts)
        if estimate.reason != DATA_DEPENDENT:
            return estimate
        trials = (
            self._walked(scope, instructions, [_with_pointers(start, spacing) for start in starts])
            for spacing in _SPACINGS
        )
        first = next(trials)
        return first if first.cycles and first.cycles == next(trials).cycles else estimate

    @cached_property
    def _survey(self) -> SurveyWalk | None:
        main, instructions = self.code.main, self.code.instructions
        if not (main and main.has_assembly and instructions):
            return None
        survey = SurveyWalk(self.code, instructions)
        return survey if survey.run() else None

    def _calls_of(self, scope: KernelScope) -> list[State]:
        return list(self._survey.arguments.get(scope.flow, {}).values()) if self._survey else []

    def _with_callees(self, routine: Routine) -> tuple[ControlFlow, ...]:
        found, pending = {routine.flow: None}, [routine.flow]
        while pending:
            for call in pending.pop().calls:
                if (callee := self.code.callee(call.target)) and callee.flow not in found:
                    found[callee.flow] = None
                    pending.append(callee.flow)
        return tuple(found)

    def _walked(
        self, scope: KernelScope, instructions: InstructionSet, starts: list[State]
    ) -> CallEstimate:
        allowed = min(_STEPS_A_FUNCTION, self.steps)
        walk = _ScopeWalk(self.code, instructions, allowed, scope)
        try:
            ends = [walk.one_call(start.restarted()) for start in starts]
        except TooLongError:
            return CallEstimate(reason=TOO_LONG)
        finally:
            self.steps -= allowed - max(walk.steps, 0)
        if None in ends:
            return CallEstimate(reason=ENDLESS)
        end = reduce(State.joined, filter(None, ends))
        if end.unbounded:
            return CallEstimate(reason=end.unbounded)
        calls = len(starts) * scope.calls_a_trip
        executions: Counter[tuple[ControlFlow, int]] = Counter()
        for (flow, indices), count in walk.executions.items():
            executions.update({(flow, index): count for index in indices})
        return CallEstimate(
            Span(*(round(cycles / scope.calls_a_trip) for cycles in end.cycles)),
            marked=end.marked,
            executions={place: count / calls for place, count in executions.items()},
            entries={loop: count / calls for loop, count in walk.entries.items()},
        )


def _with_pointers(start: State, spacing: int) -> State:
    """A copy with a made-up address in each pointer argument that is not known."""
    state = start.copy()
    for number in range(_POINTER_ARGUMENTS):
        state.registers.setdefault(f"p{number}", (number + 1) * spacing)
    return state


class _ScopeWalk(NestWalk):
    """Of `main`, counts only the bundles of the kernel that was inlined, and what they call."""

    def __init__(
        self, code: Code, instructions: InstructionSet, steps: int, scope: KernelScope
    ) -> None:
        super().__init__(code, instructions, steps)
        self.scope = scope

    def one_call(self, start: State) -> State | None:
        loop = self.scope.call_loop
        if loop is None:
            return self.call(self.scope.routine, start)
        end, exits = self.region(self.scope.flow, loop, {loop.first: start})
        return reduce(lambda joined, each: each.joined(joined), exits.values(), end)

    def cycles_of(self, flow: ControlFlow, indices: range) -> int:
        if self.scope.inlined and flow.routine.is_main:
            return len(self.scope.indices.intersection(indices))
        return len(indices)

    def enter(self, flow: ControlFlow, call: Transfer, state: State) -> State | None:
        before = state.cycles, state.unbounded
        after = super().enter(flow, call, state)
        if after and not self.cycles_of(flow, range(call.index, call.index + 1)):
            after.cycles, after.unbounded = before
        return after
