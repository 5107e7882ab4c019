"""Cuts MLIR text into a tree of operations.

Only the boundaries and the nesting are parsed. Each reader picks what it needs from an operation's
text, so that the many operations that it does not know, and their changing syntax, do no harm.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from aieprof.arch.generations import Tile
from aieprof.errors import InputError

MAX_NESTING = 200

VALUE = r"%[\w$.-]+"
SYMBOL = r'@"?([\w$.-]+)"?'
INTEGER = r"-?(?:0[xX][0-9a-fA-F]{1,16}|\d{1,20})\b"

_STRING = r'(?<!\\)"(?:[^"\\\n]|\\.)*+"'
_IGNORED = re.compile(rf"{_STRING}|(?P<comment>//[^\n]*)|(?P<location>\bloc\()")
_PARENTHESIS = re.compile(rf"{_STRING}|[()\n]")
_CASTS = ("arith.index_cast", "arith.index_castui", "arith.extsi", "arith.extui", "arith.trunci")
_NAME = r"(?:aiex?|arith|func|scf|affine|cf|memref|vector|aievec)\.[\w.]+|call\b"
_TOKEN = re.compile(
    rf'(?:(?P<result>{VALUE})(?::\d+)?\s*=\s*|(?<![\w!#@%.$"]))"?(?P<name>{_NAME})"?'
    rf"|{_STRING}|[{{}}]",
    re.IGNORECASE,
)


@dataclass(eq=False)
class MlirOp:
    name: str
    """In lower case, as early releases capitalised the dialects."""
    line: int
    result: str | None = None
    text: str = ""
    """From the name to the next operation."""
    parent: "MlirOp | None" = None
    body: list["MlirOp"] = field(default_factory=list)
    definitions: dict[str, "MlirOp"] = field(default_factory=dict)
    """The operations behind the values that `text` uses."""
    known_value: int | None = None
    """What it yields, where that is known although it is no constant."""
    assumed_tile: Tile | None = None
    """For a logical tile that the compiler has yet to place."""

    def walk(self, *names: str) -> Iterator["MlirOp"]:
        """The operations within it, in order: those with these names, or all."""
        pending = self.body[::-1]
        while pending:
            operation = pending.pop()
            if not names or operation.name in names:
                yield operation
            pending.extend(reversed(operation.body))

    def word(self, key: str) -> str | None:
        """The bare or quoted value in `key = value`."""
        match = re.search(rf'\b{key}\s*=\s*(?:"([^"]*)"|([\w:-]+?)(?![\w-]|::))', self.text)
        return match and (match[1] or match[2])

    def integer(self, key: str) -> int | None:
        match = re.search(rf"\b{key}\s*=\s*({INTEGER})", self.text)
        return match and parse_integer(match[1])

    def symbol(self) -> str | None:
        match = re.search(SYMBOL, self.text)
        return match and match[1]

    def operands(self) -> list["MlirOp | None"]:
        return [self.definitions.get(value) for value in re.findall(VALUE, self.text)]

    def constant(self) -> int | None:
        """The integer that it yields, seen through casts."""
        source = self
        while source.name in _CASTS and source.definitions:
            source = next(iter(source.definitions.values()))
        if source.name != "arith.constant":
            return source.known_value
        match = re.match(rf"\s*({INTEGER})(?!\.)", source.text)
        return parse_integer(match[1]) if match else None

    def number(self, text: str) -> int | None:
        """The value of a literal or of an operand that stands in its text."""
        if not text.startswith("%"):
            return parse_integer(text)
        definition = self.definitions.get(text)
        return definition.constant() if definition else None

    def tile(self) -> Tile | None:
        """The place of an `aie.tile`, or of a logical tile that has been given one."""
        if self.name not in ("aie.tile", "aie.logical_tile"):
            return None
        match = re.search(r"\(\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\)", self.text)
        return Tile(int(match[1]), int(match[2])) if match else self.assumed_tile

    def tiles(self) -> list[Tile | None]:
        """The tiles among its operands; None for one that is not placed yet."""
        return [each.tile() for each in self.operands() if each and each.name.endswith("tile")]


def parse_integer(text: str) -> int:
    return int(text, 16 if "x" in text.lower() else 10)


def parse_module(text: str, path: Path) -> MlirOp:
    """A root that holds the text's outermost operations. `path` names it in errors."""
    text = _without_comments_and_locations(text)
    root = MlirOp("module", 1)
    owners = [root]
    values: dict[str, MlirOp] = {}
    latest, text_start, line, counted = root, 0, 1, 0
    for token in _TOKEN.finditer(text):
        line += text.count("\n", counted, token.start())
        counted = token.start()
        if token["name"]:
            _finish(latest, text[text_start : token.start()], values)
            latest = MlirOp(token["name"].lower(), line, token["result"], parent=owners[-1])
            owners[-1].body.append(latest)
            text_start = token.end()
        elif token[0] == "{":
            owners.append(owners[-1].body[-1] if owners[-1].body else owners[-1])
            if len(owners) > MAX_NESTING:
                cause = f"regions nest more than {MAX_NESTING} deep"
                raise InputError(path, cause, "Check that this is MLIR for an AI Engine.", line)
        elif token[0] == "}":
            if len(owners) == 1:
                raise InputError(path, "this } closes nothing", "Build the file again.", line)
            owners.pop()
    if len(owners) > 1:
        cause = "the file ends inside a { }, so it was probably cut short"
        raise InputError(path, cause, "Copy or build it again.", line)
    _finish(latest, text[text_start:], values)
    return root


def _without_comments_and_locations(text: str) -> str:
    """A `loc(...)` may follow any operation or argument, and its strings may hold anything."""
    kept = []
    start = position = 0
    while found := _IGNORED.search(text, position):
        position = _location_end(text, found.end()) if found["location"] else found.end()
        if found.lastgroup:
            kept.append(text[start : found.start()])
            start = position
    return "".join([*kept, text[start:]])


def _location_end(text: str, position: int) -> int:
    """Just after the parenthesis that closes a location or, failing that, the end of its line."""
    depth = 1
    for token in _PARENTHESIS.finditer(text, position):
        if token[0] == "\n":
            return token.start()
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return len(text)


def _finish(operation: MlirOp, text: str, values: dict[str, MlirOp]) -> None:
    operation.text = text
    # Names are reused from region to region, so the latest definition is the one in force.
    operation.definitions = {v: values[v] for v in re.findall(VALUE, text) if v in values}
    if operation.result:
        values[operation.result] = operation
