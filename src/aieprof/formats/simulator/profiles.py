"""Function and instruction profiles, as text and as XML. Both forms give the same totals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from aieprof.arch.generations import Tile
from aieprof.errors import InputError
from aieprof.files import MEGABYTE, read_text
from aieprof.formats.reading import InputFile
from aieprof.formats.vitis.demangle import function_name
from aieprof.notices import Notice
from aieprof.profile.simulation import CallCycles, CoreTotals, FunctionTotals, InstructionTotals

LIMIT_BYTES = 200 * MEGABYTE
FILE_NAME = re.compile(r"profile_(funct|instr)_\d+_\d+\.(txt|xml)")

_REMEDY = "Run aiesimulator with --profile again, or copy the file again."
# What precedes `array` depends on whether aiesimulator or hardware emulation wrote the report.
_PROCESSOR = re.compile(r"array\.tile_(\d{1,3})_(\d{1,3})\.cm\.proc")
_TITLE = re.compile(r"^[ \t]*(Function profiling report|Profiling) information for ", re.M | re.I)
_NUMBER = re.compile(r"[0-9]{1,18}")
_RULE = re.compile(r"\s*-{5,}(?:\s+-{5,})+\s*")
_FUNCTION_DETAIL = "Function detail:"


@dataclass(frozen=True, slots=True)
class ProfileKind:
    by_instruction: bool
    xml: bool
    tile: Tile | None


def profile_kind(file: InputFile) -> ProfileKind | None:
    """What kind of profile the file is, by its content or else by the simulator's name for it."""
    head = file.text
    xml = head.lstrip().startswith("<")
    if xml and "<profile>" in head and "<processor>" in head:
        by_instruction = "<report_instruction_count>" in head or "<instruction>" in head
    elif file.mentions(b"information for") and (title := _TITLE.search(head)):
        by_instruction = title[1].lower() == "profiling"
    elif name := FILE_NAME.fullmatch(file.path.name):
        by_instruction = name[1] == "instr"
    else:
        return None
    processor = _PROCESSOR.search(head)
    tile = Tile(int(processor[1]), int(processor[2])) if processor else None
    return ProfileKind(by_instruction, xml, tile)


def read_profile(
    path: Path, kind: ProfileKind, notices: list[Notice], *, whole: bool = False
) -> CoreTotals:
    """One report's totals, with `whole` also the instructions that never ran.

    A text report that is cut short keeps its whole rows and warns.
    """
    core = _read_report(path, kind, notices)
    rows = sorted(core.by_instruction, key=lambda each: each.pc)
    return replace(
        core,
        by_instruction=tuple(each for each in rows if each.cycles),
        unexecuted=tuple(each for each in rows if whole and not each.cycles),
    )


def _read_report(path: Path, kind: ProfileKind, notices: list[Notice]) -> CoreTotals:
    text = read_text(path, LIMIT_BYTES)
    if kind.tile is None:
        cause = "it does not name the core that it describes" if text.strip() else "it is empty"
        raise InputError(path, cause, _REMEDY)
    if kind.xml:
        return _XmlReport(path, text).totals(kind.tile, by_instruction=kind.by_instruction)
    report = _TextReport(path, text)
    core = report.totals(kind.tile, by_instruction=kind.by_instruction)
    if report.cut:
        notices.append(
            Notice.warning(
                "profile-cut",
                f"{path} is cut short. Its whole rows are kept and the rest is missing. {_REMEDY}",
            )
        )
    return core


def _name(short: str, mangled: str) -> str:
    """The name as symbol tables give it. The short one serves where the mangled one is cut."""
    name = function_name(mangled)
    return short if not name or name.startswith("_Z") or short.startswith(f"{name}<") else name


def _name_in_text(field: str) -> str:
    """The field is `short mangled`. The first part may hold spaces, and the second be absent."""
    field = " ".join(field.split())
    short, _, mangled = field.rpartition(" ")
    if short and (mangled.startswith("_Z") or mangled.lstrip("_") == short.lstrip("_")):
        return _name(short, mangled)
    return field


def _function(name: str, numbers: list[int | None]) -> FunctionTotals:
    """From calls; total, min and max alone and with descendants; and the address range."""
    calls, own, own_min, own_max, inclusive, inclusive_min, inclusive_max, pc, last_pc = numbers
    if calls is None or own is None or inclusive is None:
        raise ValueError("a count is missing")
    if not calls:
        own_min = own_max = inclusive_min = inclusive_max = None
    return FunctionTotals(
        name,
        pc,
        calls,
        CallCycles(own, own_min, own_max),
        CallCycles(inclusive, inclusive_min, inclusive_max),
        last_pc,
    )


def _count(text: str) -> int:
    if not _NUMBER.fullmatch(text.strip()):
        raise ValueError(f"{text.strip()[:40]!r} is not a count")
    return int(text)


def _count_or_none(text: str | None) -> int | None:
    return None if text is None or text.strip() in ("", "-") else _count(text)


def _code(digits: str) -> bytes:
    """The bytes that these hex digits spell; none if they are cut or damaged."""
    try:
        return bytes.fromhex(digits.replace("0x", ""))
    except ValueError:
        return b""


class _TextReport:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.lines = text.split("\n")
        self.cut = False
        self.line_number = 0

    def totals(self, tile: Tile, *, by_instruction: bool) -> CoreTotals:
        try:
            return CoreTotals(
                tile,
                self._total("Report cycle count"),
                self._total("Total instruction count"),
                self._total("Total size in program memory"),
                functions=() if by_instruction else tuple(self._functions()),
                by_instruction=self._instructions() if by_instruction else (),
            )
        except ValueError as error:
            raise InputError(self.path, str(error), _REMEDY, self.line_number or None) from None

    def _total(self, title: str) -> int | None:
        for number, line in enumerate(self.lines[:100], 1):
            key, _, value = line.partition(":")
            if key.split() == title.split():
                self.line_number = number
                return _count(value)
        self.line_number = 0
        return None

    def _rows(self, rule: int) -> Iterator[str]:
        """The rows under a rule, up to the next title. An unended last line is no whole row."""
        for index in range(rule + 1, len(self.lines)):
            self.line_number, line = index + 1, self.lines[index]
            if index == len(self.lines) - 1:
                self.cut |= bool(line.strip())
            elif line.lstrip().startswith(("Calls", "Function", "Cycle count")):
                return
            elif line.strip():
                yield line

    def _functions(self) -> Iterator[FunctionTotals]:
        # The table is printed twice, in different orders.
        rule = next((i for i, line in enumerate(self.lines) if _RULE.fullmatch(line)), None)
        if rule is None:
            self.line_number = 0
            raise ValueError("it has no function table")
        columns = len(self.lines[rule].split())  # The stack size is absent in 2021.1.
        for row in self._rows(rule):
            *cells, name = row.split(maxsplit=columns - 1)
            if len(cells) < max(columns - 1, 13):
                raise ValueError("this row of the function table lacks columns")
            numbers = [_count_or_none(cells[i]) for i in (0, 1, 3, 5, 6, 8, 10, 11, 12)]
            yield _function(_name_in_text(name), numbers)
        self.cut |= self.line_number == len(self.lines) and self.lines[-2].strip() != ""

    def _instructions(self) -> tuple[InstructionTotals, ...]:
        found: list[InstructionTotals] = []
        name = None
        for index, line in enumerate(self.lines):
            if line.lstrip().startswith(_FUNCTION_DETAIL):
                name = _name_in_text(line.partition(":")[2])
            elif name is not None and _RULE.fullmatch(line):
                found += self._function_instructions(name, index)
        executed = self._total("Report instruction count")
        self.cut |= executed is not None and not found and executed > 0
        self.cut |= self._summary_cycles() > sum(each.cycles for each in found)
        return tuple(found)

    def _summary_cycles(self) -> int:
        rule = next((i for i, line in enumerate(self.lines) if _RULE.fullmatch(line)), None)
        if rule is None or not any("Function summary" in line for line in self.lines[:rule]):
            return 0
        return sum(_count(row.split()[0]) for row in self._rows(rule))

    def _function_instructions(self, name: str, rule: int) -> Iterator[InstructionTotals]:
        # Assembly holds spaces and numbers, so only the rule says where the columns are.
        columns = [match.span() for match in re.finditer(r"-+", self.lines[rule])]
        if len(columns) < 5:
            self.line_number = rule + 1
            raise ValueError("this instruction table lacks columns")
        pc_end, (start, end) = columns[0][1], columns[2]
        for row in self._rows(rule):
            if not row[:pc_end].strip():
                continue
            counts = row[end:].split(maxsplit=2)
            if len(counts) < 2:
                raise ValueError("this row of the instruction table lacks columns")
            assembly = " ".join(row[start:end].split())
            code = _code(row[pc_end:start])[::-1]  # The text has the most significant first.
            yield InstructionTotals(
                _count(row[:pc_end]), name, assembly, _count(counts[0]), _count(counts[1]), code
            )


class _XmlReport:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        if "<!DOCTYPE" in text:
            raise InputError(path, "it declares a document type, which no profile does", _REMEDY)
        try:
            self.root = ElementTree.fromstring(text.lstrip())
        except ElementTree.ParseError as error:
            cause = "the XML is damaged or cut short"
            raise InputError(path, cause, _REMEDY, error.position[0]) from None

    def totals(self, tile: Tile, *, by_instruction: bool) -> CoreTotals:
        try:
            return CoreTotals(
                tile,
                _count_or_none(self.root.findtext("report_cycle_count")),
                _count_or_none(self.root.findtext("total_instruction_count")),
                None,
                functions=() if by_instruction else tuple(self._functions()),
                by_instruction=tuple(self._instructions()) if by_instruction else (),
            )
        except ValueError as error:
            raise InputError(self.path, str(error), _REMEDY) from None

    def _named_functions(self) -> Iterator[tuple[str, ElementTree.Element]]:
        for element in self.root.iterfind("function"):
            short = " ".join(element.findtext("function_name", "").split())
            yield _name(short, element.findtext("mangled_function_name", "").strip()), element

    def _functions(self) -> Iterator[FunctionTotals]:
        times = [
            f"{scope}/{statistic}_cycle_count"
            for scope in ("function_time", "function_and_descendants_time")
            for statistic in ("total", "minimum", "maximum")
        ]
        for name, element in self._named_functions():
            tags = ("calls", *times, "low_pc", "high_pc")
            yield _function(name, [_count_or_none(element.findtext(tag)) for tag in tags])

    def _instructions(self) -> list[InstructionTotals]:
        return [
            InstructionTotals(
                _count(instruction.findtext("address", "")),
                name,
                " ".join(instruction.findtext("assembly", "").split()),
                _count(instruction.findtext("execute_count", "")),
                _count(instruction.findtext("cycle_count", "")),
                _code(" ".join(word.text or "" for word in instruction.iter("word"))),
            )
            for name, element in self._named_functions()
            for instruction in element.iterfind("instruction")
        ]
