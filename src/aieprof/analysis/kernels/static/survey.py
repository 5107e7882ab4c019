"""`SurveyWalk`: one pass over `main` and all that it calls, for the values that they are given."""

from contextlib import suppress

from aieprof.analysis.kernels.static.effects import address_of, source
from aieprof.analysis.kernels.static.state import State
from aieprof.analysis.kernels.static.walk import Paths, TooLongError, Walk
from aieprof.arch.vliw import InstructionSet
from aieprof.program.code import Code
from aieprof.program.flow import ControlFlow, Loop, Transfer
from aieprof.program.operations import MEMORY, OperationRole

_STEPS = 100_000


class SurveyWalk(Walk):
    """Counts no trips, so that it also gets through loops that run for ever."""

    def __init__(self, code: Code, instructions: InstructionSet) -> None:
        super().__init__(code, instructions, _STEPS)
        self.arguments: dict[ControlFlow, dict[int, State]] = {}
        """For each function, what is known at each place that calls it."""
        self.loop_starts: dict[Loop, State] = {}
        """What is known at the start of every trip."""

    def run(self) -> bool:
        """Whether it got through, so that what it has recorded holds for every call."""
        if self.code.main is None or not self.code.linked:
            return False
        with suppress(TooLongError):
            self.call(self.code.main, State())
            return True
        return False

    def run_loop(self, flow: ControlFlow, loop: Loop, entering: Paths) -> Paths:
        again, exits = self.region(flow, loop, entering)
        return exits if again is None else self.run_unbounded(flow, loop, again, exits)

    def region(
        self, flow: ControlFlow, loop: Loop | None, pending: Paths
    ) -> tuple[State | None, Paths]:
        if loop and flow.routine.is_main and loop.first in pending:
            start = pending[loop.first].restarted()
            self.loop_starts[loop] = start.joined(self.loop_starts.get(loop))
        return super().region(flow, loop, pending)

    def enter(self, flow: ControlFlow, call: Transfer, state: State) -> State | None:
        if callee := self.code.callee(call.target):
            places = self.arguments.setdefault(callee.flow, {})
            pc = flow.bundles[call.index].pc
            places[pc] = state.restarted().joined(places.get(pc))
        return super().enter(flow, call, state)


class _FirstUses(SurveyWalk):
    def __init__(self, code: Code, instructions: InstructionSet, pcs: set[int]) -> None:
        super().__init__(code, instructions)
        self.wanted = pcs
        self.values: dict[int, list[int | None]] = {}

    def visit(self, flow: ControlFlow, index: int, state: State) -> None:
        bundle = flow.bundles[index]
        if bundle.pc in self.wanted and bundle.pc not in self.values:
            self.values[bundle.pc] = [
                (address_of(each) if each.role in MEMORY else source(each.operands[0]))(state)
                for each in bundle.operations
                if each.operands and each.role in (*MEMORY, OperationRole.ACQUIRE)
            ]
            if len(self.values) == len(self.wanted):
                self.steps = 0


def first_uses(
    code: Code, instructions: InstructionSet, pcs: set[int]
) -> dict[int, list[int | None]]:
    """The addresses or the lock that each of these bundles uses the first time that it runs."""
    survey = _FirstUses(code, instructions, pcs)
    if pcs:
        survey.run()
    return survey.values
