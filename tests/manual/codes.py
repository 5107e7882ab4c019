"""The notice codes and finding rules that the source can give, read from its syntax trees."""

import ast
import re
from functools import cache
from pathlib import Path

import aieprof

SOURCE = Path(aieprof.__file__).parent

_WORD = re.compile(r"[a-z0-9*]+(-[a-z0-9*]+)*")
_NOTICE_MAKERS = {"Notice", "Diagnostic", "error", "warning", "info"}
# Codes also stand in tables and constants, so each hyphenated string counts unless it is here.
_NO_CODES = re.compile(
    r"utf-.*|aie-ml.*|aieprof-.*|memory-conflict|safe-depth|single-pass|model-run|peak-detect"
    r"|set-up|master-slave|wall-time"
)
_FILES_WITHOUT_CODES = {Path("model/designs/catalog.py")}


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


def _hyphenated(tree):
    texts = (_text(node) for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {text for text in texts if "-" in text and _WORD.fullmatch(text) and text[0].isalpha()}


@cache
def _trees():
    paths = {path.relative_to(SOURCE): path for path in sorted(SOURCE.rglob("*.py"))}
    return {
        name: ast.parse(path.read_text())
        for name, path in paths.items()
        if name not in _FILES_WITHOUT_CODES
    }


def _words(tree, callees):
    words = _hyphenated(tree) | set(_first_arguments(tree, callees))
    return {word for word in words if not _NO_CODES.fullmatch(word)}


@cache
def finding_rules():
    rules = set()
    for name, tree in _trees().items():
        if "findings" in name.with_suffix("").parts:
            rules |= _words(tree, {"Finding"})
        rules.update(_first_arguments(tree, {"Finding"}))
    return rules


@cache
def notice_codes():
    """Each code, with the source files that name it."""
    codes = {}
    for name, tree in _trees().items():
        for code in _words(tree, _NOTICE_MAKERS) - finding_rules():
            codes.setdefault(code, []).append(name.as_posix())
    return codes
