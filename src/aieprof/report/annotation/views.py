"""What the terminal and the HTML page both show of a kernel, as sentences and cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from aieprof.analysis.conclusions import Finding
from aieprof.analysis.kernels.annotation import Annotation, ranked
from aieprof.analysis.kernels.cores import AnnotatedKernel
from aieprof.analysis.kernels.rows import EstimateRow, LineRow, LoopRow, StallRow
from aieprof.analysis.kernels.stalls import Cause
from aieprof.design.symbols import bare_name
from aieprof.notices import counted, listed
from aieprof.report.text.page import number, percent, with_gaps

_LONGEST_NAME = 60
_CONTEXT_LINES = 1


class Table(NamedTuple):
    title: str
    remark: str
    header: Sequence[str]
    rows: list[list[str]]
    names: tuple[int, ...]
    """The columns that hold text."""


class SourceRow(NamedTuple):
    number: int
    text: str
    cycles: float | None = None
    share: float | None = None
    """Of the kernel's cycles."""
    stall_cycles: float | None = None
    bundles: int | None = None
    ii: int | None = None
    """Of the loop that starts here."""


@dataclass(frozen=True, slots=True)
class KernelView:
    name: str
    where: str
    summary: str
    findings: Sequence[Finding]
    tables: tuple[Table, ...]
    measure: str
    """What the source's cycles are."""
    sources: dict[str, list[SourceRow]]
    """By file name. Lines far from any that has code are left out."""
    part: AnnotatedKernel


def kernel_view(annotation: Annotation, cores: Sequence[AnnotatedKernel]) -> KernelView:
    """Of the slowest of the cores that run the kernel."""
    part = cores[0]
    around = [
        other for other in part.core.kernels if not other.scope.is_users and other is not part
    ]
    stalls = [row for each in (part, *around) for row in each.stalls if row.cause is not Cause.DONE]
    measure = "cycles of all calls" if part.row.cycles else "stall-free cycles of a call"
    return KernelView(
        short_name(part.row.function),
        _where(cores),
        " ".join(_summary(part, cores)),
        ranked(part.findings),
        (loop_table(part.loops), _trip_table(part.loops), _stall_table(stalls, part.row.function)),
        measure if any(map(_cycles, part.lines)) else "bundles",
        {
            rows[0].line.file: list(_source_rows(annotation, part, rows))
            for rows in (list(own) for _, own in groupby(part.lines, lambda row: row.line.path))
        },
        part,
    )


def short_name(function: str) -> str:
    """The libraries' templates have names of several lines. JSON keeps them whole."""
    return function if len(function) <= _LONGEST_NAME else bare_name(function)[:_LONGEST_NAME]


def headline(annotation: Annotation) -> str:
    tiles = {build.tile for build in annotation.builds if build.tile}
    measured = any(build.counts for build in annotation.builds)
    traced = any(build.traced for build in annotation.builds)
    facts = (
        annotation.generation.traits.title if annotation.generation else "Generation unknown",
        counted(len(tiles), "core") if tiles else "",
        "measured by AMD's simulator"
        if measured
        else "traced"
        if traced
        else "from the build alone",
    )
    return ", ".join(filter(None, facts))


def gain_words(finding: Finding) -> tuple[str, str, str]:
    """The words before the percentage, the percentage, and the words after it."""
    if finding.gain is None:
        return "", "", ""
    share = f"{finding.gain:.0%}" if 0.01 <= finding.gain <= 0.99 else percent(finding.gain)
    return "This saves at most", share, "of the kernel's cycles."


def kernel_table(kernels: Sequence[Sequence[AnnotatedKernel]]) -> Table:
    rows = [
        [
            short_name(part.row.function),
            counted(len(others) + 1, "core") if others else str(part.row.tile or ""),
            number(part.row.calls),
            number(part.row.cycles_a_call),
            _range(part.estimate.min_cycles, part.estimate.max_cycles) if part.estimate else "",
            number(len(part.loops)),
        ]
        for part, *others in kernels
    ]
    header = ("kernel", "on", "calls", "cycles a call", "without stalls", "loops")
    return Table("Kernels", "", header, with_gaps(rows), (0, 1))


def loop_table(loops: Sequence[LoopRow]) -> Table:
    header = ("loop", "addresses", "II", "bundles", "dep", "res", "trips", "a trip", "cycles")
    rows = [
        [
            _loop_name(row, loops),
            "" if row.start_pc is None else f"{row.start_pc}-{row.end_pc}",
            number(row.scheduled_ii) if row.straight else "",
            "" if row.straight else number(row.body_bundles),
            _range(row.critical_cycle, row.critical_cycle_max),
            number(row.resource_bound),
            _trips(row),
            number(row.cycles_per_trip),
            number(row.cycles),
            row.limit or "",
        ]
        for row in loops
    ]
    events = sorted({event for row in loops for event in row.traced_cycles or ()})
    for cells, row in zip(rows, loops, strict=True):
        cells += [number((row.traced_cycles or {}).get(event)) for event in events]
    remarks = {
        "dep and res are the bounds on II by dependence and resources": any(
            row.critical_cycle for row in loops
        ),
        "trips are entries x trips of the body + trips folded into prologue and epilogue": any(
            row.folded_iterations or (row.entries or row.entries_per_call or 0) > 1 for row in loops
        ),
    }
    remark = "; ".join(text for text, applies in remarks.items() if applies)
    columns = (*header, "limit", *(event.lower() for event in events))
    return Table("Loops", remark, columns, with_gaps(rows), (0, 1, len(header)))


def _trip_table(loops: Sequence[LoopRow]) -> Table:
    header = ("loop", "loads", "stores", "mults", "scalar", "stack", "empty", "mults/cycle", "fill")
    rows = [
        [
            _loop_name(row, loops).strip(". "),
            *map(number, (use.loads, use.stores, use.vector_multiplies, use.scalar_operations)),
            *map(number, (use.stack_accesses, use.empty_bundles)),
            f"{row.multiplies_per_cycle or 0:.2f}",
            number(row.fill_cycles),
        ]
        for row in loops
        if (use := row.per_trip)
    ]
    remark = "fill is what the prologue and epilogue add to an entry"
    return Table("Each trip", remark, header, with_gaps(rows), (0,))


def _stall_table(stalls: Sequence[StallRow], kernel: str) -> Table:
    cycles: Counter[StallRow] = Counter()
    for row in stalls:
        cycles[replace(row, pc=row.cause_pc or row.pc, cycles=0)] += row.cycles
    rows = [
        [
            row.cause,
            number(total),
            str(row.pc),
            _stall_place(row, kernel),
            ", ".join(row.buffers),
            row.assembly or "",
        ]
        for row, total in cycles.most_common()
    ]
    header = ("cause", "cycles", "address", "in", "buffer", "operation")
    return Table("Stalls", "at the bundle that causes each, if known", header, rows, (0, 3, 4, 5))


def _stall_place(row: StallRow, kernel: str) -> str:
    if row.function != kernel:
        return short_name(row.function)
    return f"line {row.line.number}" if row.line else ""


def _loop_name(row: LoopRow, loops: Sequence[LoopRow]) -> str:
    """Indented by a dot for each loop around it."""
    outermost = min(each.nesting or 1 for each in loops)
    files = {each.line.file for each in loops if each.line}
    name = f"{row.kind} {row.start_pc}" if len(loops) > 1 else str(row.kind)
    if row.line:
        name = f"line {row.line.number}" if len(files) == 1 and row.function else str(row.line)
    return ". " * ((row.nesting or 1) - outermost) + name


def _trips(row: LoopRow) -> str:
    """`12 x 4+4`: entries, the body's trips at each, and those of the prologue and epilogue."""
    entries = row.entries if row.trips is not None else row.entries_per_call
    if row.trips == 0 or row.trips_per_entry is None:
        return number(row.trips)
    folded = f"+{row.folded_iterations}" if row.folded_iterations else ""
    times = f"{number(entries)} x " if entries and entries != 1 else ""
    return f"{times}{number(row.trips_per_entry)}{folded}"


def _range(low: float | None, high: float | None) -> str:
    return number(low) if low == high else f"{number(low)} to {number(high)}"


def _where(cores: Sequence[AnnotatedKernel]) -> str:
    row = cores[0].row
    place = f"on {row.tile}" if row.tile else ""
    rank = "the slowest" if row.cycles else "one"
    many = f"{rank} of {len(cores):,} cores" if len(cores) > 1 else ""
    return ", ".join(filter(None, (place, many, "inlined into main" if row.inlined else "")))


def _summary(part: AnnotatedKernel, cores: Sequence[AnnotatedKernel]) -> Iterator[str]:
    row = part.row
    if row.cycles and row.calls:
        calls = f"on average over {row.calls:,} calls" if row.calls > 1 else "in its one call"
        yield f"It takes {number(row.cycles_a_call)} cycles {calls}."
        if (
            fastest := min(filter(None, (c.row.cycles_a_call for c in cores)))
        ) != row.cycles_a_call:
            yield f"The fastest core takes {number(fastest)}."
        if not part.scope.exact:
            yield "That includes main's handling of locks, which only the ELF could tell apart."
    elif row.cycles:
        yield f"It ran for {counted(row.cycles, 'cycle')}, and finished no call."
    elif row.cycles == 0:
        yield "It did not run."
    if row.cycles:
        stalled = percent((row.stall_cycles or 0) / row.cycles) if row.stall_cycles else "None"
        yield f"{stalled} of its own cycles are stalls, and {_multiplying(part)}."
    if any(row.traced_cycles.values()):
        events = (f"{event} {cycles:,}" for event, cycles in row.traced_cycles.items() if cycles)
        yield f"The trace has these cycles in it: {listed(events, 8)}."
    if part.estimate and part.scope.routine.has_assembly:
        yield _estimate(part.estimate)
    elif not part.loops:
        yield f"It has {counted(row.bundles, 'bundle')}, and no hardware loop."
    if idle := sum(each.cycles for each in part.core.timing.stalls if each.cause is Cause.DONE):
        yield f"The core then idled for {counted(idle, 'cycle')} after the graph ended."


def _multiplying(part: AnnotatedKernel) -> str:
    if not part.row.multiplies or not part.row.cycles:
        return "none has a vector multiply"
    return f"{percent(part.row.multiplies / part.row.cycles)} have a vector multiply"


def _estimate(row: EstimateRow) -> str:
    if row.min_cycles is None:
        return f"There is no static estimate of a call, since {row.reason}."
    paths = ", by the path taken" if row.min_cycles != row.max_cycles else ""
    marked = _range(row.marked_min_cycles, row.marked_max_cycles)
    between = f", of which {marked} lie between event0 and event1" if marked else ""
    cycles = _range(row.min_cycles, row.max_cycles)
    return f"By its schedule, a call without stalls takes {cycles} cycles{paths}{between}."


def _cycles(row: LineRow) -> float | None:
    return row.cycles if row.cycles is not None else row.static_cycles


def _source_rows(
    annotation: Annotation, part: AnnotatedKernel, rows: Sequence[LineRow]
) -> Iterator[SourceRow]:
    path = rows[0].line.path
    text = annotation.sources.get(path, ())
    total = sum(_cycles(row) or 0 for row in part.lines)
    by_number = {row.line.number: row for row in rows}
    loops = {row.line.number: row for row in part.loops if row.line and row.line.path == path}
    numbers = by_number.keys() | loops.keys()
    near = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
    context = {each + step for each in numbers for step in near if 0 < each + step <= len(text)}
    for each in sorted(numbers | context):
        shown = SourceRow(each, text[each - 1].expandtabs(4).rstrip() if each <= len(text) else "")
        if row := by_number.get(each):
            cycles = _cycles(row)
            share = cycles / total if cycles else None
            shown = SourceRow(each, shown.text, cycles, share, row.stall_cycles, row.bundles)
        yield shown._replace(ii=loops[each].scheduled_ii) if each in loops else shown
