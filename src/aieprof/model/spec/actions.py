"""A kernel's steps, flattened into what each of its calls does, with every cycle accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from aieprof.arch.generations import Traits
from aieprof.design.structure import Access
from aieprof.model.spec.links import Terminal
from aieprof.model.spec.mistakes import SpecError, suggestion
from aieprof.model.spec.schema import KernelSpec, StepSpec
from aieprof.notices import counted

MAX_ACTIONS = 100_000
"""Of one kernel, in one iteration."""
MAX_CALL_DEPTH = 16

Moves = tuple[tuple[Terminal, int], ...]
"""Bytes by stream or cascade end."""


@dataclass(eq=False, slots=True)
class Action:
    """A stretch of a kernel's code. It acquires before its first cycle and releases after."""

    cycles: int
    moves: Moves = ()
    acquire: Terminal | None = None
    release: Terminal | None = None
    event: int | None = None
    enters: str | None = None
    """The function whose first action this is."""
    returns: bool = False


def kernel_calls(
    name: str, kernel: KernelSpec, terminals: Sequence[Terminal], traits: Traits
) -> list[list[Action]]:
    """The actions of each call in one iteration. Sets the terminals' `volume` and `asynchronous`.

    Calls that do the same share one list.
    """
    key = f"kernels.{name}"
    script = _Script(key, kernel, {end.connection: end for end in terminals}, traits)
    if kernel.cycles is None and not kernel.steps:
        raise SpecError(f"{key}.cycles", "it is missing", "Add the cycles of one call.")
    script.survey(kernel.steps, f"{key}.steps", depth=0)
    unnamed = [end for end in terminals if end not in script.named]
    moves = tuple((end, end.size) for end in unnamed if end.access is not Access.BUFFER)
    function = kernel.function or name.rpartition(".")[2]
    variants: dict[int, list[Action]] = {}
    calls = []
    for number in range(1, kernel.repetition + 1):
        script.number = number if number in script.special_calls else 0
        if script.number not in variants:
            variants[script.number] = script.body(function, kernel.cycles, kernel.steps, moves, key)
        calls.append(variants[script.number])
        script.total += len(calls[-1])
        script.check_size(script.total)
    for end in unnamed:
        if end.access is Access.BUFFER:
            end.volume = end.size * kernel.repetition
    _add_volumes(key, calls)
    return calls


@dataclass
class _Script:
    key: str
    kernel: KernelSpec
    ends: dict[str, Terminal]
    traits: Traits
    named: set[Terminal] = field(default_factory=set)
    special_calls: set[int] = field(default_factory=set)
    number: int = 0
    total: int = 0

    def survey(self, steps: Sequence[StepSpec], key: str, depth: int) -> None:
        """Check the steps, and note which connections and calls they name."""
        for index, step in enumerate(steps):
            here = f"{key}[{index}]"
            if max(step.on_call, default=0) > self.kernel.repetition:
                calls = counted(self.kernel.repetition, "call")
                cause = f"the kernel has only {calls} in an iteration"
                raise SpecError(f"{here}.on_call", cause, "Count from 1, or raise `repetition`.")
            if step.call and not step.cycles:
                raise SpecError(here, "a call needs `cycles`", "Add the callee's cycles.")
            if _is_loop(step) and (step.cycles or step.read or step.write):
                cause = "a loop does its work in its `steps`"
                raise SpecError(here, cause, "Add `call`, or move the work into a step.")
            if (step.call or step.steps) and depth == MAX_CALL_DEPTH:
                cause = f"calls and loops nest more than {MAX_CALL_DEPTH} deep"
                raise SpecError(self.key, cause, "Fold the innermost into their callers.")
            self.special_calls.update(step.on_call)
            for verb in ("acquire", "release", "read", "write"):
                for connection in getattr(step, verb):
                    self._name(verb, connection, f"{here}.{verb}")
            self.survey(step.steps, f"{here}.steps", depth + 1)

    def body(
        self, function: str, cycles: int | None, steps: Sequence[StepSpec], moves: Moves, key: str
    ) -> list[Action]:
        """One call of a function. `moves` happen in its first step that takes the rest."""
        chosen = self._unrolled(steps, key)
        first = next((step for step, _ in chosen if step.cycles or self._fixed_cycles(step)), None)
        if first and first.acquire:
            # The function is entered before it waits for the lock.
            chosen.insert(0, (StepSpec(cycles=1), key))
        fixed = sum(self._fixed_cycles(step) * step.times for step, _ in chosen)
        sharers = sum(step.times for step, _ in chosen if step.cycles == "rest")
        if cycles is None:
            if sharers or moves or not fixed:
                cause = "it is missing, and the steps do not state all the work"
                raise SpecError(f"{key}.cycles", cause, "Add the cycles of one call.")
            cycles = fixed
        rest = cycles - fixed
        if not sharers and (rest > 0 or moves):
            chosen.append((StepSpec(cycles="rest"), key))
            sharers = 1
        if rest < sharers:
            cause = f"{cycles:,} is fewer than the {cycles - rest + sharers:,} that its steps take"
            raise SpecError(f"{key}.cycles", cause, "Raise it, or shorten the steps.")
        actions: list[Action] = []
        for step, here in chosen:
            for _ in range(step.times):
                if step.cycles == "rest":
                    share = rest // sharers
                    actions += self._step(step, share, moves, here)
                    rest, sharers, moves = rest - share, sharers - 1, ()
                else:
                    actions += self._step(step, self._work_cycles(step), (), here)
                self.check_size(len(actions))
        actions[0].enters = function
        actions[-1].returns = True
        return actions

    def check_size(self, actions: int) -> None:
        if actions > MAX_ACTIONS:
            cause = f"one iteration takes more than {MAX_ACTIONS:,} steps"
            raise SpecError(
                self.key, cause, "Lower `times` or `repetition`, and lengthen the steps."
            )

    def _unrolled(self, steps: Sequence[StepSpec], key: str) -> list[tuple[StepSpec, str]]:
        """The steps of the present call with their keys, and each loop written out."""
        chosen = []
        for index, step in enumerate(steps):
            here = f"{key}.steps[{index}]"
            if step.on_call and self.number not in step.on_call:
                continue
            if not _is_loop(step):
                chosen.append((step, here))
                continue
            opening = StepSpec(acquire=step.acquire, event=step.event)
            closing = StepSpec(release=step.release)
            trip = [(opening, here), *self._unrolled(step.steps, here), (closing, here)]
            self.check_size(len(chosen) + (len(trip) - 2) * step.times)
            chosen += trip * step.times
        return chosen

    def _name(self, verb: str, connection: str, key: str) -> None:
        locking = verb in ("acquire", "release")
        fitting = {
            name: end
            for name, end in self.ends.items()
            if (end.access is Access.BUFFER) == locking
            and (locking or end.is_source == (verb == "write"))
        }
        if connection not in fitting:
            what = {"read": "an input stream or cascade", "write": "an output stream or cascade"}
            cause = f"{connection!r} is not {what.get(verb, 'a buffer')} of this kernel"
            raise SpecError(key, cause, suggestion(connection, fitting))
        self.named.add(fitting[connection])
        fitting[connection].asynchronous = locking

    def _moves(self, step: StepSpec) -> Moves:
        amounts = step.read | step.write
        return tuple(
            (self.ends[name], size or self.ends[name].size) for name, size in amounts.items()
        )

    def _work_cycles(self, step: StepSpec) -> int:
        if isinstance(step.cycles, int):
            return step.cycles
        words = (-(-size // _route_bytes(end, self.traits)) for end, size in self._moves(step))
        return max(words, default=0)

    def _fixed_cycles(self, step: StepSpec) -> int:
        single = len(step.acquire) + len(step.release) + (step.event is not None)
        work = 0 if step.cycles == "rest" else self._work_cycles(step)
        return single + 2 * bool(step.call) + work

    def _step(self, step: StepSpec, cycles: int, moves: Moves, key: str) -> list[Action]:
        actions = [Action(1, acquire=self.ends[name]) for name in step.acquire]
        if step.event is not None:
            actions.append(Action(1, event=step.event))
        moves += self._moves(step)
        if step.call:
            # The caller's cycle on either side keeps calls and returns in cycles of their own.
            actions += [Action(1), *self.body(step.call, cycles, step.steps, moves, key), Action(1)]
        elif cycles:
            actions.append(Action(cycles, moves))
        return actions + [Action(1, release=self.ends[name]) for name in step.release]


def _is_loop(step: StepSpec) -> bool:
    return bool(step.steps) and not step.call


def word_bytes(end: Terminal, traits: Traits) -> int:
    """What the end moves in one cycle."""
    if end.is_kernel_stream:
        return traits.core_stream_bytes
    return _route_bytes(end, traits)


def _route_bytes(end: Terminal, traits: Traits) -> int:
    return traits.cascade_bytes if end.access is Access.CASCADE else traits.stream_bytes


def _add_volumes(key: str, calls: list[list[Action]]) -> None:
    held: list[Terminal] = []
    for action in (action for call in calls for action in call):
        for end, size in action.moves:
            end.volume += size
        if action.acquire:
            action.acquire.volume += action.acquire.size
            held.append(action.acquire)
        if action.release:
            if action.release not in held:
                cause = f"it releases {action.release.connection} without holding it"
                raise SpecError(f"{key}.steps", cause, "Acquire it first.")
            held.remove(action.release)
    if held:
        cause = f"it still holds {held[0].connection} at the end of an iteration"
        raise SpecError(f"{key}.steps", cause, "Add a step that releases it.")
