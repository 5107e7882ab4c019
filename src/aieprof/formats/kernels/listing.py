"""The listing (`.lst`) that Chess writes of a linked program or an object file."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from aieprof.arch.vliw import DELAY_SLOTS, generation_of_bundles
from aieprof.errors import InputError
from aieprof.formats.kernels.elf_image import REMEDY
from aieprof.formats.kernels.limits import check_length, check_routines
from aieprof.formats.vitis.demangle import function_name
from aieprof.notices import Notice
from aieprof.program.code import Bundle, Code, Routine
from aieprof.program.flow import paired
from aieprof.program.operations import OperationRole

_ROW = re.compile(r"\s*(\d{1,7})\s+((?:0x[0-9a-f]{2}\s+){2,16})([a-z].*)", re.IGNORECASE)
_LABEL = re.compile(r"\.label[ \t]+(\S+)")
_DECLARATION = re.compile(r"\.text (?:global|local|weak) \d+ (\S+)")
_SYMBOL = re.compile(r"#(?:\(([a-z_][^\s()]*) [+-] \d+\)|([a-z_][^\s,;\]]*))", re.IGNORECASE)
_OBJECT_FILE = re.compile(r"^[ \t]*\.text_segment_name", re.MULTILINE)
_FUNCTION_START = re.compile(r"^[ \t]*\.function_start[ \t]*$", re.MULTILINE)


def has_rows(text: str) -> bool:
    return any(_ROW.fullmatch(line) for line in text.splitlines())


def parse_listing(
    path: Path, text: str, addresses: Mapping[str, int], notices: list[Notice]
) -> Code:
    """The listing's functions. In an object file, those in `addresses` are moved there.

    One that is cut short or lacks rows is left out, with a notice.
    """
    linked = _OBJECT_FILE.search(text) is None
    parts = _FUNCTION_START.split(text)
    check_length(path, text.count(" 0x"))
    bodies = [(_name(before), body) for before, body in pairwise(parts)]
    routines = [
        _routine(name, body) if linked else _placed(name, body, addresses.get(name, 0))
        for name, body in bodies
    ]
    whole = whole_routines(path, [routine for routine in routines if routine], notices)
    if linked and any(earlier.pc >= later.pc for earlier, later in pairwise(whole)):
        raise InputError(path, "its addresses start again", "Give one listing in each file.")
    encodings = (bundle.encoding for routine in whole for bundle in routine.bundles)
    return Code(generation_of_bundles(encodings), whole, linked)


def whole_routines(
    path: Path, routines: list[Routine], notices: list[Notice]
) -> tuple[Routine, ...]:
    """Those with no gap, less a last one that stops short."""
    check_routines(path, routines)
    whole = [
        routine
        for routine in routines
        if all(before.next_pc == after.pc for before, after in pairwise(routine.bundles))
        and (routine is not routines[-1] or _has_ending(routine))
    ]
    if not whole:
        raise InputError(path, "it holds no whole function", REMEDY)
    if broken := [routine.name for routine in routines if routine not in whole]:
        message = f"{path} is cut short or damaged in {broken[0]}, which is left out. {REMEDY}"
        notices.append(Notice.warning("listing-cut", message))
    elif _leads_beyond(whole, max(routine.bundles[-1].pc for routine in whole)):
        message = f"{path} is cut short: it lacks functions that the others call. {REMEDY}"
        notices.append(Notice.warning("listing-cut", message))
    return tuple(whole)


def _has_ending(routine: Routine) -> bool:
    """Whether control cannot run on from its last bundles, which padding may follow."""
    bundles = routine.bundles
    ending = bundles[: max(len(bundles) - DELAY_SLOTS, 0)][-2 * DELAY_SLOTS :]
    stops = any(
        bundle.has(OperationRole.RETURN, OperationRole.JUMP, OperationRole.CALL, OperationRole.DONE)
        for bundle in ending
    )
    branches = (
        each
        for each in routine.flow.transfers.values()
        if each.operation.role is OperationRole.BRANCH
    )
    return stops and not any(
        isinstance(b.target, int) and b.target > bundles[-1].pc for b in branches
    )


def _leads_beyond(routines: list[Routine], last_pc: int) -> bool:
    targets = (call.target for routine in routines for call in routine.flow.calls)
    return any(isinstance(target, int) and target > last_pc for target in targets)


def _name(before: str) -> str:
    """The last label before a function's start is its symbol. An object file declares it."""
    labels = _DECLARATION.findall(before) or _LABEL.findall(before)
    symbol = next((each for each in reversed(labels) if "___func_begin" not in each), "?")
    return function_name(symbol)


@lru_cache(maxsize=256)
def _routine(name: str, body: str) -> Routine | None:
    bundles = []
    marks: dict[str, list[int]] = {".begin_of_loop": [], ".end_of_loop": []}
    for bundle, directives in _rows(body):
        bundles.append(bundle)
        for directive in marks.keys() & directives:
            marks[directive].append(bundle.pc)
    return Routine(name, tuple(bundles), tuple(paired(*marks.values()))) if bundles else None


def _placed(name: str, body: str, address: int) -> Routine | None:
    """A function of an object file at this address, with its symbols resolved."""
    routine = _routine(name, body)
    if routine is None:
        return None
    offset = address - routine.pc
    labels = {
        label: bundle.pc + offset
        for bundle, directives in _rows(body)
        for label in _LABEL.findall("\n".join(directives))
    }

    def resolved(symbol: re.Match[str]) -> str:
        label = symbol[1] or symbol[2]
        return f"#{labels[label]}" if label in labels else f"<{function_name(label)}>"

    bundles = tuple(
        Bundle(each.pc + offset, each.encoding, _SYMBOL.sub(resolved, each.assembly))
        for each in routine.bundles
    )
    loops = tuple((start + offset, end + offset) for start, end in routine.marked_loops)
    return Routine(name, bundles, loops)


def _rows(body: str) -> Iterator[tuple[Bundle, list[str]]]:
    """Each bundle, with the directives before it, which describe it."""
    directives: list[str] = []
    for line in body.split("\n"):
        if row := _ROW.match(line):
            encoding = bytes(int(byte, 16) for byte in reversed(row[2].split()))
            assembly = " ".join(row[3].replace(";", "; ").split()).rstrip(";")
            yield Bundle(int(row[1]), encoding, assembly), directives
            directives = []
        else:
            directives.append(line.strip())
