"""The text that Peano's `llvm-objdump -dr` prints of an object file or a linked program."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from aieprof.arch.generations import Generation
from aieprof.arch.vliw import DELAY_SLOTS, INSTRUCTION_SETS, generation_of_bundles
from aieprof.errors import InputError
from aieprof.formats.kernels.elf import marked_loops
from aieprof.formats.kernels.limits import check_length
from aieprof.formats.kernels.listing import whole_routines
from aieprof.formats.vitis.demangle import function_name
from aieprof.notices import Notice
from aieprof.program.code import Bundle, Code, Routine
from aieprof.program.operations import CONTROL, operations_in
from aieprof.program.runtime import is_runtime

TITLE = re.compile(r"file format elf32-aie|^Disassembly of section \.text", re.MULTILINE)

_LABEL = re.compile(r"([0-9a-f]{8}) <(.+)>:")
_ROW = re.compile(r"([0-9a-f]{1,8}):\s+((?:[0-9a-f]{2} ){1,15}[0-9a-f]{2})\s+([a-z<].*)", re.I)
_RELOCATION = re.compile(r"[0-9a-f]{1,8}:\s+R_AIE_\w+\s+(\S+)")
_BLOCK_LABEL = re.compile(r"\.L|TGT_|ZL[SE]_|__ll\d")
_UNRESOLVED = re.compile(r"#(?:0x)?0$")
_UNKNOWN_SYMBOL = "?"
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_SYMBOL_REMARK = re.compile(r"\s<(?:[^;]*>|[^;]*)")


@dataclass
class _PrintedFunction:
    """One function as it is printed."""

    name: str
    rows: list[Bundle] = field(default_factory=list)
    labels: list[tuple[str, int]] = field(default_factory=list)
    relocations: dict[int, list[str]] = field(default_factory=dict)
    elided: set[int] = field(default_factory=set)
    """Where `...` stands for a run of zero bytes."""

    @property
    def unresolved(self) -> set[int]:
        """The rows that need a relocation and have none."""
        return {row.pc for row in self.rows if _lacks_target(row)} - self.relocations.keys()


def parse_objdump(
    path: Path, text: str, addresses: Mapping[str, int], notices: list[Notice]
) -> Code:
    """The functions in the text. In an object file, those in `addresses` are moved there."""
    listed = [each for each in _functions(text) if each.rows]
    if not listed:
        cause = "it holds no function with its bytes and assembly"
        raise InputError(path, cause, "Run llvm-objdump -drz, without --no-show-raw-insn.")
    check_length(path, sum(each.rows[-1].next_pc - each.labels[0][1] for each in listed))
    generation = generation_of_bundles(row.encoding for each in listed for row in each.rows)
    starts = [each.labels[0][1] for each in listed]
    relocated = any(each.relocations for each in listed)
    linked = not relocated and len(starts) > 1 and starts == sorted(set(starts))
    # Only a linked program has start-up code, and only there can 0 be a real target.
    started = linked and any(is_runtime(each.name) for each in listed)
    if not started and (unresolved := [each.name for each in listed if each.unresolved]):
        linked = False
        message = (
            f"In {path}, the jumps or loops of {unresolved[0]} have no target, so its branch loops "
            "and its estimate may be missing. Run llvm-objdump with -drz."
        )
        notices.append(Notice.warning("relocations-missing", message))
    routines = [
        Routine(each.name, tuple(_with_nops(each, generation)))
        if linked
        else _placed(each, generation, addresses.get(each.name, start) - start)
        for each, start in zip(listed, starts, strict=True)
    ]
    return Code(generation, whole_routines(path, routines, notices), linked)


def _functions(text: str) -> list[_PrintedFunction]:
    functions = [_PrintedFunction("", labels=[("", 0)])]
    for printed in _COLOUR.sub("", text).split("\n"):
        line, current = " ".join(printed.split()), functions[-1]
        if row := _ROW.fullmatch(line):
            assembly = "; ".join(part.strip() for part in row[3].split(";"))
            assembly = _SYMBOL_REMARK.sub("", assembly)
            current.rows.append(Bundle(int(row[1], 16), bytes.fromhex(row[2]), assembly))
        elif label := _LABEL.fullmatch(line):
            if not _BLOCK_LABEL.match(label[2]):
                functions.append(_PrintedFunction(function_name(label[2])))
            functions[-1].labels.append((label[2], int(label[1], 16)))
        elif line == "...":
            current.elided.add(
                max(current.labels[-1][1], *(r.next_pc for r in current.rows[-1:]), 0)
            )
        elif current.rows and (relocation := _RELOCATION.match(line)):
            current.relocations.setdefault(current.rows[-1].pc, []).append(relocation[1])
    return functions[1:]


def _lacks_target(row: Bundle) -> bool:
    return any(
        operation.role in CONTROL or operation.operands[0] in ("ls", "le")
        for operation in row.operations
        if operation.operands and _UNRESOLVED.match(operation.operands[-1])
    )


def _placed(listed: _PrintedFunction, generation: Generation | None, offset: int) -> Routine:
    """A function of an object file, moved by `offset` and with its relocations resolved."""
    labels = {name: address + offset for name, address in listed.labels}
    labels |= _hidden_labels(listed, labels)
    relocations = {pc: [_UNKNOWN_SYMBOL] for pc in listed.unresolved} | listed.relocations
    bundles = [
        Bundle(
            row.pc + offset,
            row.encoding,
            _resolved(row.assembly, relocations.get(row.pc, []), labels),
        )
        for row in _with_nops(listed, generation)
    ]
    loops = marked_loops(list(labels.items())) if listed.unresolved else ()
    return Routine(listed.name, tuple(bundles), loops)


def _hidden_labels(listed: _PrintedFunction, labels: Mapping[str, int]) -> dict[str, int]:
    """objdump prints one label at an address, so a loop of one bundle lacks one of its two."""
    bounds: dict[str, list[str]] = {"ls": [], "le": []}
    for row in listed.rows:
        for operation in row.operations:
            if operation.operands[:1] in (("ls",), ("le",)) and row.pc in listed.relocations:
                bounds[operation.operands[0]].append(listed.relocations[row.pc][0])
    return {
        hidden: labels[printed]
        for pair in zip(*bounds.values(), strict=False)
        for hidden, printed in (pair, pair[::-1])
        if hidden not in labels and printed in labels
    }


def _with_nops(listed: _PrintedFunction, generation: Generation | None) -> Iterator[Bundle]:
    """The rows, and the NOPs that `...` stands for. At the end, those are delay slots."""
    if generation is None:
        yield from listed.rows
        return
    nop = bytes(INSTRUCTION_SETS[generation].size_of(0))
    pc, owed = listed.labels[0][1], 0
    for row in listed.rows:
        if pc in listed.elided:
            nops = range(pc, row.pc, len(nop))
            yield from (Bundle(each, nop, "nop") for each in nops)
            owed -= len(nops)
        yield row
        pc, owed = row.next_pc, DELAY_SLOTS if row.has(*CONTROL) else owed - 1
    if pc in listed.elided:
        yield from (Bundle(pc + slot * len(nop), nop, "nop") for slot in range(owed))


def _resolved(assembly: str, symbols: list[str], labels: Mapping[str, int]) -> str:
    """The assembly with a relocation's address or name in place of the 0 that stands for it."""
    if not symbols:
        return assembly
    parts = assembly.split("; ")
    for index, part in enumerate(parts):
        if any(each.holds_address for each in operations_in(part)):
            name = symbols[0].removeprefix(".text.")
            known = name in labels and name.startswith(".L")
            value = f"#{labels[name]:#x}" if known else f"<{function_name(name)}>"
            parts[index] = _UNRESOLVED.sub(value.replace("\\", ""), part)
    return "; ".join(parts)
