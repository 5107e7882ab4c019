"""Each core's loop as steps, and from it the kernel that each of the core's buffers belongs to."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from itertools import groupby

from aieprof.design.core_loops import CoreLoop, InlineLoop, Step, Verb
from aieprof.design.structure import Endpoint
from aieprof.formats.mlir.cores import CALLS, INLINE, Core
from aieprof.formats.mlir.graph import GraphParts
from aieprof.formats.mlir.loops import (
    MAX_STEPS,
    TOO_LONG,
    IrregularError,
    Region,
    innermost_trips,
    main_loop,
    occurrences,
)
from aieprof.formats.mlir.syntax import VALUE, MlirOp

_AMOUNT = re.compile(
    rf'(?:Produce|Consume|Acquire\w{{0,20}}|Release)"?\s*,\s*([0-9]{{1,6}}|{VALUE})'
)
_MOST_LOCK_VALUE = 63
"""A lock holds six bits (AM020)."""


def add_core_loops(parts: GraphParts) -> None:
    """Also sets each kernel's repetition, and moves each end of a connection from its core to
    the kernel that uses it most."""
    outputs = defaultdict(set)
    for connection in parts.connections:
        outputs[connection.source.node].add(connection.name)
    owners: dict[tuple[str, str], tuple[str, bool]] = {}
    for core in parts.cores.values():
        try:
            loop = _core_loop(core, outputs[core.name])
        except IrregularError as error:
            parts.unmodelled.append(f"the core of {core.name} has {error}")
            steps = _StepList(core, (operation for operation, _ in occurrences(core.code))).steps
            calls = _estimated_calls(core)
            _set_repetitions(core, calls, math.gcd(*calls.values()))
        else:
            steps = list(loop.steps)
            parts.core_loops += [loop] if steps else []
            _set_repetitions(core, Counter(loop.names(Verb.CALL)), loop.iterations)
        owners |= {(core.name, name): owner for name, owner in _owners(steps).items()}

    def attached(end: Endpoint, connection: str) -> Endpoint:
        node, asynchronous = owners.get((end.node, connection), (end.node, False))
        return replace(end, node=node, asynchronous=asynchronous)

    for index, each in enumerate(parts.connections):
        source, *sinks = (attached(end, each.name) for end in (each.source, *each.sinks))
        parts.connections[index] = replace(each, source=source, sinks=tuple(sinks))


def stated_amount(operation: MlirOp) -> int | None:
    """The number of objects, or the lock value, in an acquire or a release."""
    match = _AMOUNT.search(operation.text)
    return operation.number(match[1]) if match else 1


class _StepList:
    """The steps that some of a core's code takes, and the objects that it then holds."""

    def __init__(
        self, core: Core, code: Iterable[MlirOp | Region], held: Counter[str] | None = None
    ) -> None:
        self.steps: list[Step] = []
        self.inline_loops: list[InlineLoop] = []
        self.held = Counter(held)
        self._core = core
        self._amounts: dict[MlirOp, int] = {}
        for item in code:
            if isinstance(item, Region):
                self.inline_loops.append(InlineLoop(len(self.steps), innermost_trips(item)))
            elif item.name in CALLS and (kernel := core.kernels.get(item.symbol() or "")):
                self.steps.append(Step(Verb.CALL, kernel.name))
            elif step := core.lock_steps.get(item):
                self._add_lock_steps(item, step)

    def _add_lock_steps(self, operation: MlirOp, step: Step) -> None:
        if operation not in self._amounts:
            self._amounts[operation] = _amount(operation)
        amount = self._amounts[operation]
        if operation.name == "aie.objectfifo.acquire":
            # It asks to hold that many, those that the core already has included.
            amount = max(amount - self.held[step.name], 0)
        inline = self._core.kernels.get(INLINE)
        after_acquire = self.steps and self.steps[-1].verb is Verb.ACQUIRE
        if inline and step.verb is Verb.RELEASE and after_acquire:
            self.steps.append(Step(Verb.CALL, inline.name))
        self.held[step.name] += amount if step.verb is Verb.ACQUIRE else -amount
        self.steps += [step] * amount


def _core_loop(core: Core, outputs: Set[str]) -> CoreLoop:
    body, trips = main_loop(core.code, lambda op: op in core.lock_steps or op.name in CALLS)
    if any(stated_amount(each) is None for each in core.lock_steps.keys() & set(body)):
        raise IrregularError("a lock value that is not a constant")
    once = _StepList(core, body)
    if kept := +once.held:
        # A sliding window: only its first turn takes more than it gives back.
        once = _StepList(core, body, kept)
        if +once.held != kept:
            raise IrregularError(f"a loop that acquires more of {min(kept)} than it releases")
    if len(once.steps) > MAX_STEPS:
        raise IrregularError(TOO_LONG)
    _check_order(once.steps, kept)
    length = _shortest_repeat(once.steps)
    steps = once.steps[:length]
    counts = Counter(
        step
        for step in steps
        if step.verb is Verb.CALL or (step.verb is Verb.RELEASE and step.name in outputs)
    )
    inline_loops = [
        replace(each, before_step=min(each.before_step, length))
        for each in once.inline_loops
        if each.before_step < length or each.before_step == len(once.steps)
    ]
    if length < len(once.steps):
        trips = (trips or 1) * len(once.steps) // length
    return CoreLoop(
        tuple(steps),
        core.tile,
        iterations=math.gcd(*counts.values()) or 1,
        trips=trips,
        inline_loops=() if INLINE in core.kernels else tuple(inline_loops),
        kept=tuple(kept.elements()),
    )


def _check_order(steps: Iterable[Step], kept: Counter[str]) -> None:
    held = kept.copy()
    for step in steps:
        held[step.name] += {Verb.ACQUIRE: 1, Verb.RELEASE: -1}.get(step.verb, 0)
        if held[step.name] < 0:
            raise IrregularError(f"a loop that releases {step.name} before it acquires it")


def _amount(operation: MlirOp) -> int:
    """A first-generation lock guards one buffer, and its value of 0 or 1 is no amount."""
    least = int(operation.name == "aie.use_lock")
    return min(max(stated_amount(operation) or 0, least), _MOST_LOCK_VALUE)


def _shortest_repeat(steps: Sequence[Step]) -> int:
    """The length after which the steps repeat. Lowering unrolls a loop once for each buffer."""
    runs = groupby(steps, key=lambda step: step.verb)
    plain = [
        step
        for verb, run in runs
        for step in (run if verb is Verb.CALL else sorted(run, key=lambda step: step.name))
    ]
    lengths = (length for length in range(1, len(plain)) if len(plain) % length == 0)
    return next((n for n in lengths if plain[n:] == plain[:-n]), len(plain))


def _estimated_calls(core: Core) -> Counter[str]:
    """Calls by kernel, if every condition holds and every loop of unknown length runs once."""
    calls: Counter[str] = Counter()
    for operation, times in occurrences(core.code):
        if operation.name in CALLS and (kernel := core.kernels.get(operation.symbol() or "")):
            calls[kernel.name] += times
    return calls


def _set_repetitions(core: Core, calls: Counter[str], iterations: int) -> None:
    for symbol, kernel in core.kernels.items():
        if calls[kernel.name]:
            core.kernels[symbol] = replace(kernel, repetition=calls[kernel.name] // iterations)


def _owners(steps: Sequence[Step]) -> dict[str, tuple[str, bool]]:
    """By connection: the kernel called most while it is held, and whether it spans calls."""
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    held: Counter[str] = Counter()
    acquired: Counter[str] = Counter()
    for step in steps:
        if step.verb is Verb.CALL:
            for name in held:
                calls[name][step.name] += 1
        elif step.verb is Verb.ACQUIRE:
            held[step.name] += 1
            acquired[step.name] += 1
        elif held[step.name] > 1:
            held[step.name] -= 1
        else:
            del held[step.name]
    favourites = {name: users.most_common(1)[0] for name, users in calls.items()}
    return {name: (kernel, count > acquired[name]) for name, (kernel, count) in favourites.items()}
