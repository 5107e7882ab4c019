"""`NestWalk`: gets through deep nests by walking an inner loop once for many entries."""

from collections import Counter
from dataclasses import dataclass, replace

from aieprof.analysis.kernels.static.effects import effects_of
from aieprof.analysis.kernels.static.state import State
from aieprof.analysis.kernels.static.walk import Paths, Walk
from aieprof.arch.vliw import InstructionSet
from aieprof.program.code import Code
from aieprof.program.flow import ControlFlow, Loop
from aieprof.program.operations import OperationRole

_EXACT_STEPS = 10_000
"""A summary forgets what differs between entries, so short walks do without."""


@dataclass(frozen=True, slots=True)
class _Summary:
    """What a loop does from any state that knows at least what `start` knows."""

    start: State
    exit_index: int
    end: State
    written: set[str]
    writes_stack: bool
    executions: Counter[tuple[ControlFlow, range]]
    entries: Counter[Loop]


class NestWalk(Walk):
    def __init__(self, code: Code, instructions: InstructionSet, steps: int) -> None:
        super().__init__(code, instructions, steps)
        self._exact_above = steps - _EXACT_STEPS
        self._summaries: dict[Loop, _Summary | None] = {}

    def run_loop(self, flow: ControlFlow, loop: Loop, entering: Paths) -> Paths:
        state = entering.get(loop.first)
        if state is None or loop.parent is None or self.steps > self._exact_above:
            return super().run_loop(flow, loop, entering)
        summary = self._summary_for(flow, loop, state)
        if summary is None:
            return super().run_loop(flow, loop, entering)
        self.steps -= len(summary.executions)
        for block, count in summary.executions.items():
            self.executions[block] += count * self.weight
        for inner, count in summary.entries.items():
            self.entries[inner] += count * self.weight
        end = summary.end.copy()
        kept = {name: n for name, n in state.registers.items() if name not in summary.written}
        after = replace(
            state,
            registers=kept | end.registers,
            spills=end.spills if summary.writes_stack else state.spills,
            variables=end.variables,
            arriving=end.arriving,
            cycles=state.cycles.plus(end.cycles),
        )
        return {summary.exit_index: after}

    def _summary_for(self, flow: ControlFlow, loop: Loop, state: State) -> _Summary | None:
        """None if the loop's trips depend on what differs between its entries."""
        start = state.restarted()
        if loop in self._summaries:
            known = self._summaries[loop]
            if known is None or (start := start.joined(known.start)).knows_the_same(known.start):
                return known
        self._summaries[loop] = self._summarised(flow, loop, start)
        return self._summaries[loop]

    def _summarised(self, flow: ControlFlow, loop: Loop, start: State) -> _Summary | None:
        operations = [operation for bundle in flow.body(loop) for operation in bundle.operations]
        if any(
            operation.role in (OperationRole.CALL, OperationRole.MARKER) for operation in operations
        ):
            return None
        outer = self.executions, self.entries, self.weight
        self.executions, self.entries, self.weight = Counter(), Counter(), 1
        exits = super().run_loop(flow, loop, {loop.first: start.copy()})
        executions, entries = self.executions, self.entries
        self.executions, self.entries, self.weight = outer
        if len(exits) != 1 or any(end.unbounded for end in exits.values()):
            return None
        # Each effect queues its write, so a state that never advances collects them all.
        probe = start.copy()
        for bundle in flow.body(loop):
            for effect in effects_of(bundle.assembly, self.instructions):
                effect(probe)
        written = {"lc", *(register for _, register, _ in probe.arriving)}
        writes_stack = any(
            each.role is OperationRole.STORE and each.on_stack for each in operations
        )
        return _Summary(start, *exits.popitem(), written, writes_stack, executions, entries)
