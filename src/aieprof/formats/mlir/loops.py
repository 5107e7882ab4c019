"""The loops of a core's code, whether written with `scf.for` or lowered to branches."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from aieprof.formats.mlir.syntax import MlirOp

MAX_STEPS = 100_000
"""Calls and lock operations in one turn of a core's loop, unrolled."""
TOO_LONG = f"a loop of more than {MAX_STEPS:,} calls and lock operations"
LABEL = r"\^([\w$.-]+)"

_FOREVER = 1 << 24
"""A loop with this many trips is mlir-aie's way to write "for ever"."""
_BLOCK_START = re.compile(rf"^[ \t]*{LABEL}(?:\([^)\n]*\))?[ \t]*:", re.MULTILINE)
_LOOPS = ("scf.for", "scf.while", "affine.for")
_BRANCHES = ("scf.if", "scf.index_switch", "affine.if")


class IrregularError(Exception):
    """The code has no fixed order. The text completes "the core has ..."."""


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    """A loop or a branch."""

    body: Sequence["MlirOp | Region"]
    trips: int | None = None
    """None if only the running program knows."""
    is_loop: bool = True
    inline: bool = False
    """True for a loop that neither calls nor locks."""


Code = Sequence[MlirOp | Region]


def blocks(operations: Sequence[MlirOp]) -> dict[str, list[MlirOp]]:
    """The operations by the label of their block. The entry block's is empty."""
    found: dict[str, list[MlirOp]] = {"": []}
    label = ""
    for operation in operations:
        found[label].append(operation)
        if start := _BLOCK_START.search(operation.text):
            label = start[1]
            found[label] = []
    return found


def nested(operations: Sequence[MlirOp]) -> Code:
    """The operations, with each loop and branch gathered into a `Region`."""
    code: list[MlirOp | Region] = []
    by_label = blocks(operations)
    begun: dict[str, tuple[int, MlirOp | None]] = {}
    last = None
    for label, block in by_label.items():
        begun[label] = len(code), last
        for last in block:
            target = re.search(LABEL, last.text) if last.name == "cf.br" else None
            if target and target[1] in begun:
                start, entry = begun[target[1]]
                trips = _lowered_trips(entry, by_label[target[1]], last)
                code[start:] = [Region(_branches_gathered(code[start:], tests=1), trips)]
            elif last.name in _LOOPS + _BRANCHES:
                code.append(Region(nested(last.body), _trips(last), last.name in _LOOPS))
            else:
                code += [last, *nested(last.body)]
    return _branches_gathered(code, tests=0)


def occurrences(code: Code) -> Iterator[tuple[MlirOp, int]]:
    """Each operation, and how often it runs. An endless or unknown loop counts as one trip."""
    for item in code:
        if isinstance(item, Region):
            trips = item.trips if item.trips and item.trips < _FOREVER else 1
            yield from ((operation, trips * times) for operation, times in occurrences(item.body))
        else:
            yield item, 1


def main_loop(code: Code, matters: Callable[[MlirOp], bool]) -> tuple[Code, int | None]:
    """One turn of the loop that the core stays in, and the trips of the counted loops around it.

    The turn is unrolled. It holds the operations that matter, and inline loops as regions.
    """
    code = _pruned(code, matters)
    trips = None
    while loop := _enclosing_loop(code):
        code = loop.body
        trips = loop.trips * (trips or 1) if loop.trips and loop.trips < _FOREVER else None
    return _unrolled(code), trips


def innermost_trips(loop: Region) -> int | None:
    """How often the bodies of the innermost loops run. None if a length is not a constant."""
    inner = [innermost_trips(item) for item in loop.body if isinstance(item, Region)]
    trips = loop.trips if loop.is_loop else 1
    if trips is None or None in inner:
        return None
    return trips * (sum(filter(None, inner)) or 1)


def _enclosing_loop(code: Code) -> Region | None:
    """The loop in which the code spends its time: an endless one, or the only thing that it has."""
    working = [item for item in code if not (isinstance(item, Region) and item.inline)]
    loops = [item for item in working if isinstance(item, Region) and item.is_loop]
    if endless := [loop for loop in loops if (loop.trips or 0) >= _FOREVER]:
        return endless[0]
    if len(loops) != 1:
        return None
    # What is taken once around a very long loop, such as weights, counts for nothing beside it.
    return loops[0] if len(working) == 1 or _length(loops[0]) > MAX_STEPS else None


def _length(item: MlirOp | Region) -> int:
    if isinstance(item, Region) and not item.inline:
        return (item.trips or 1) * sum(map(_length, item.body))
    return 1


def _pruned(code: Code, matters: Callable[[MlirOp], bool]) -> Code:
    """Only the operations that matter, the regions that hold some, and the inline loops."""
    kept: list[MlirOp | Region] = []
    for item in code:
        if not isinstance(item, Region):
            if matters(item):
                kept.append(item)
        elif item.trips != 0:
            body = _pruned(item.body, matters)
            if not all(isinstance(each, Region) and each.inline for each in body):
                kept.append(replace(item, body=body))
            elif item.is_loop:
                kept.append(replace(item, body=body, inline=True))
    return kept


def _unrolled(code: Code) -> list[MlirOp | Region]:
    turn: list[MlirOp | Region] = []
    for item in code:
        if not isinstance(item, Region) or item.inline:
            body, trips = [item], 1
        elif not item.is_loop:
            raise IrregularError("a call or a lock under a condition")
        elif item.trips is None:
            raise IrregularError("a loop whose length is not a constant")
        else:
            body, trips = _unrolled(item.body), item.trips
        if len(turn) + len(body) * trips > MAX_STEPS:
            raise IrregularError(TOO_LONG)
        turn += body * trips
    return turn


def _branches_gathered(code: Code, tests: int) -> Code:
    """All after a conditional branch is conditional, unless that is the loop's own test."""
    forks = [i for i, op in enumerate(code) if isinstance(op, MlirOp) and op.name == "cf.cond_br"]
    if len(forks) <= tests:
        return code
    return [*code[: forks[tests]], Region(code[forks[tests] :], is_loop=False)]


def _trips(loop: MlirOp) -> int | None:
    if loop.name == "affine.for":
        bounds = re.search(r"=\s*(\d{1,19}) to (\d{1,19})(?: step (\d{1,19}))?\s*\{", loop.text)
        return bounds and _count(*map(int, bounds.groups("1")))
    return _count(*(_constant(loop, index) for index in (1, 2, 3)))


def _lowered_trips(entry: MlirOp | None, header: Sequence[MlirOp], back: MlirOp) -> int | None:
    """`scf.for` becomes a branch with the start, a comparison with the end, and an addition."""
    if not any(operation.name == "cf.cond_br" for operation in header):
        return _FOREVER
    test = next((operation for operation in header if operation.name == "arith.cmpi"), None)
    addition = next(iter(back.operands()), None)
    if not (test and "lt" in test.text and addition and addition.name == "arith.addi"):
        return None
    return _count(_constant(entry, 0), _constant(test, 1), _constant(addition, 1))


def _constant(operation: MlirOp | None, index: int) -> int | None:
    operands = operation.operands()[index : index + 1] if operation else []
    return operands[0].constant() if operands and operands[0] else None


def _count(first: int | None, stop: int | None, step: int | None) -> int | None:
    if first is None or stop is None or not step or step < 0:
        return None
    # An index of all ones, the largest, may be printed as -1.
    return _FOREVER if stop < 0 else max(-((first - stop) // step), 0)
