"""Calls: how long they take, where their cycles go, and which instructions stall."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.calls import REGION
from aieprof.analysis.rows import STALL_EVENTS, CallGroup, Distribution, FunctionRow
from aieprof.profile.profile import Clock
from aieprof.report.columns import INSTRUCTIONS, length_columns, run_column
from aieprof.report.text.page import Page, number
from aieprof.report.text.tables import add_table

_SPLIT_TITLES = {
    "vector": "vector",
    **{key: key.removesuffix("_stall") for key in STALL_EVENTS},
    "stall": "stall",
    "rest": "rest",
}
_MOST_INSTRUCTIONS = 8


def functions(analysis: Analysis, page: Page) -> None:
    every = [row for row in analysis.functions if row.calls or row.cycles]
    rows = [row for row in every if page.everything or not row.wrapper or row.name == "main"]
    if not rows:
        return
    clock = analysis.profile.clock
    worst, places = (rows, None) if page.fits(rows) else _worst_of_each(rows)
    shown = page.first_of(worst)
    run, lengths = run_column(shown), ["total", *(each.title for each in length_columns(clock))]
    labels = [[_name(row), _place(row, places), run.cell(row)] for row in shown]
    header = ["function", "tile", run.title]
    slowest = "; of each function, the slowest place" if places else ""
    page.heading("Calls", f"(own cycles, stalls included{slowest})")
    page.table([*header, "calls", *lengths], list(_own(shown, labels, clock)), names=(0, 1))
    if any(row.wrapper for row in shown):
        page.say("* The compiler's code. Time in main is mostly waiting, and no hot spot.")
    page.count_rest(every, shown)
    nesting = [
        [*label, *_lengths(row.inclusive_cycles, row.inclusive, clock)]
        for row, label in zip(shown, labels, strict=True)
        if row.inclusive_cycles not in (None, row.cycles) and not row.wrapper
    ]
    if nesting:
        page.heading("Calls with their descendants", "(cycles)")
        page.table([*header, *lengths], nesting, names=(0, 1))
    if splits := list(_splits(shown, labels)):
        page.heading(
            "Cycles of a mean call", "(by what was measured), and from one start to the next"
        )
        page.table([*header, *_SPLIT_TITLES.values(), "usual gap"], splits, names=(0, 1))


def _worst_of_each(rows: Sequence[FunctionRow]) -> tuple[list[FunctionRow], dict[str, int]]:
    """One row per name, busiest first, and on how many tiles each name ran."""
    by_name = defaultdict(list)
    for row in rows:
        by_name[row.name].append(row)
    worst = [max(same, key=lambda r: r.own.mean if r.own else 0) for same in by_name.values()]
    worst.sort(key=lambda row: (row.wrapper, -row.cycles))
    return worst, {name: len({row.tile for row in same}) for name, same in by_name.items()}


def _place(row: FunctionRow, places: dict[str, int] | None) -> str:
    others = places[row.name] - 1 if places else 0
    return f"{row.tile} +{others}" if others else str(row.tile)


def _own(
    rows: Sequence[FunctionRow], labels: Sequence[list[str]], clock: Clock | None
) -> Iterator[list[str]]:
    for row, label in zip(rows, labels, strict=True):
        yield [*label, number(row.calls), *_lengths(row.cycles, row.own, clock)]
        for index, group in enumerate(row.groups, 1):
            total = group.own.mean * group.calls
            yield [
                *_group(index, group, row),
                number(group.calls),
                *_lengths(round(total), group.own, clock),
            ]


def _lengths(total: int | None, each: Distribution | None, clock: Clock | None) -> list[str]:
    return [number(total), *(c.cell(each) if each else "" for c in length_columns(clock))]


def _splits(rows: Sequence[FunctionRow], labels: Sequence[list[str]]) -> Iterator[list[str]]:
    def cells(calls: FunctionRow | CallGroup) -> list[str]:
        parts = [number(calls.split.get(key)) for key in _SPLIT_TITLES]
        return [*parts, number(calls.period.cycles if calls.period else None)]

    for row, label in zip(rows, labels, strict=True):
        if (row.split or row.period) and not row.wrapper:
            yield [*label, *cells(row)]
            yield from (
                [*_group(index, g, row), *cells(g)] for index, g in enumerate(row.groups, 1)
            )


def _group(index: int, group: CallGroup, row: FunctionRow) -> list[str]:
    """The group's label: its kernel, where that tells it from the row's other groups."""
    named = group.kernel and sum(each.kernel == group.kernel for each in row.groups) == 1
    return [f"  {group.kernel}" if named else f"  group {index}", "", ""]


def _name(row: FunctionRow) -> str:
    """Marked regions go by their kernel, if they have just one."""
    if row.name == REGION.name and row.kernel and ", " not in row.kernel:
        return row.kernel
    return f"{row.name} *" if row.wrapper else row.name


def stalling_instructions(analysis: Analysis, page: Page) -> None:
    if not analysis.stalling_instructions:
        return
    shown = page.first_of(analysis.stalling_instructions, _MOST_INSTRUCTIONS)
    page.heading("Instructions that stall most")
    add_table(page, INSTRUCTIONS, shown)
    page.count_rest(analysis.stalling_instructions, shown)
