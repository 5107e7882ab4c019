"""The notice codes and finding rules that the source can give, read from its syntax trees."""

import ast
import re
from functools import cache
from pathlib import Path

import aieprof

SOURCE = Path(aieprof.__file__).parent

_WORD = re.compile(r"[a-z0-9*]+(-[a-z0-9*]+)*")
_NOTICE_MAKERS = {"Notice", "Diagnostic", "error", "warning", "info"}
# Codes also stand in tables and constants, so any other hyphenated string counts as one, except in
# these files, as the value of an enum that is no `Fault`, or if it is one of these words.
_FILES_WITHOUT_CODES = ("arch/", "examples/", "model/designs/", "report/")
_NO_CODES = re.compile(r"utf-.*|aieprof-.*|xrt-smi|wall-time|set-up|start-up|do-loop")


def _text(node):
    """A string literal, with `*` for each formatted part."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or "*" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _first_arguments(tree, callees):
    for node in ast.walk(tree):
        called = isinstance(node, ast.Call) and node.args
        if called and ast.unparse(node.func).rpartition(".")[2] in callees:
            yield from filter(_WORD.fullmatch, [_text(node.args[0])])


def _hyphenated(node):
    is_enum = isinstance(node, ast.ClassDef) and "StrEnum" in map(ast.unparse, node.bases)
    if isinstance(node, ast.Constant):
        text = _text(node)
        if "-" in text and text[0].isalpha() and _WORD.fullmatch(text):
            yield text
    elif not is_enum or node.name.endswith("Fault"):
        for child in ast.iter_child_nodes(node):
            yield from _hyphenated(child)


@cache
def _trees():
    paths = sorted(SOURCE.rglob("*.py"))
    return {path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text()) for path in paths}


def _words(name, callees):
    words = set(_first_arguments(_trees()[name], callees))
    if not name.startswith(_FILES_WITHOUT_CODES):
        words.update(word for word in _hyphenated(_trees()[name]) if not _NO_CODES.fullmatch(word))
    return words


@cache
def finding_rules():
    rules = set()
    for name, tree in _trees().items():
        if "findings" in name:
            rules |= _words(name, {"Finding"})
        rules.update(_first_arguments(tree, {"Finding"}))
    return rules


@cache
def notice_codes():
    """Each code, with the source files that name it."""
    codes = {}
    for name in _trees():
        for code in _words(name, _NOTICE_MAKERS) - finding_rules():
            codes.setdefault(code, []).append(name)
    return codes
