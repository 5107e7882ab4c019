"""An annotation in the terminal."""

import textwrap
from collections.abc import Sequence

from aieprof.analysis.conclusions import Finding
from aieprof.analysis.kernels.annotation import Annotation
from aieprof.notices import cautions, remarks
from aieprof.report.annotation.views import (
    KernelView,
    SourceRow,
    Table,
    gain_words,
    headline,
    kernel_table,
    kernel_view,
    loop_table,
)
from aieprof.report.terminal import notice_lines, printable
from aieprof.report.text.page import Page, number

_MOST_KERNELS = 4
_MOST_FINDINGS = 5
_MOST_SOURCE_LINES = 30
_HOT_SHARE = 0.1


def render_text(annotation: Annotation, page: Page, *, bundles: bool = False) -> str:
    page.lines.append(page.styled(headline(annotation), bold=True))
    page.lines += notice_lines(cautions(annotation.notices), page.width, "  ")
    kernels = annotation.distinct_kernels
    if len(kernels) > 1:
        _table(page, kernel_table(kernels))
    shown = page.first_of(kernels, _MOST_KERNELS)
    for cores in shown:
        _kernel(page, kernel_view(annotation, cores), bundles=bundles)
    if len(shown) < len(kernels):
        page.lines.append("")
        page.say("--kernel NAME shows one of the other kernels, and --all shows them all.", "")
    if annotation.logged_loops:
        _table(page, loop_table(annotation.logged_loops))
        _findings(page, [row for row in annotation.findings if row.function is None])
    if notes := remarks(annotation.notices):
        page.heading("Notes")
        for notice in notes:
            page.say(notice.message, "  - ")
    return page.text()


def _kernel(page: Page, view: KernelView, *, bundles: bool) -> None:
    page.lines += ["", page.styled("=" * page.width, dim=True)]
    start = len(page.lines)
    page.heading(printable(view.name), view.where)
    del page.lines[start]
    page.say(view.summary)
    _findings(page, view.findings)
    for table in view.tables:
        _table(page, table)
    for file, rows in view.sources.items():
        page.heading(printable(file), f"({view.measure})")
        _source(page, rows)
    if bundles:
        _bundles(page, view)


def _findings(page: Page, findings: Sequence[Finding]) -> None:
    if findings:
        page.heading("Findings")
    shown = page.first_of(findings, _MOST_FINDINGS)
    for rank, finding in enumerate(shown, 1):
        marker = f"  {rank}. "
        page.say(finding.message, marker)
        page.say(" ".join((finding.advice, *gain_words(finding))), " " * len(marker))
    page.count_rest(findings, shown)


def _table(page: Page, table: Table) -> None:
    if table.rows:
        page.heading(table.title, table.remark and f"({table.remark})")
        shown = page.first_of(table.rows)
        page.table(table.header, shown, table.names)
        page.count_rest(table.rows, shown)


def _source(page: Page, rows: Sequence[SourceRow]) -> None:
    """A long listing keeps its loops and its heaviest lines."""
    by_weight = sorted(rows, key=lambda row: (row.ii is None, -(row.cycles or row.bundles or 0)))
    shown = sorted(page.first_of(by_weight, _MOST_SOURCE_LINES))
    texts = textwrap.dedent("\n".join(printable(row.text) for row in shown)).split("\n")
    figures = [number(row.bundles if row.cycles is None else round(row.cycles)) for row in shown]
    figure_width, number_width = max(map(len, figures)), len(str(shown[-1].number))
    for row, figure, text in zip(shown, figures, texts, strict=True):
        share = f"{row.share:.0%}" if row.share and row.share >= 0.005 else ""
        line = f"  {figure:>{figure_width}} {share:>4}  {row.number:>{number_width}} | {text}"
        hot = (row.share or 0) >= _HOT_SHARE
        page.lines.append(page.styled(_cut(line.rstrip(), page.width), bold=hot))
    page.count_rest(rows, shown)


def _bundles(page: Page, view: KernelView) -> None:
    rows, loops = view.part.bundles, view.part.loops
    measured = any(row.cycles is not None for row in rows)
    page.heading("Bundles", f"(address, {'executions, cycles, ' if measured else ''}lines, loops)")
    columns = [
        [str(row.pc) for row in rows],
        [number(row.executions) for row in rows],
        [number(row.cycles) for row in rows],
        [_cut(",".join(str(line.number) for line in row.lines), 11) for row in rows],
    ]
    spans = [range(loop.start_pc or 0, (loop.end_pc or 0) + 1) for loop in loops]
    columns.append(["".join("|" for span in spans if row.pc in span) for row in rows])
    widths = [max(map(len, column)) for column in columns]
    for row, *cells in zip(rows, *columns, strict=True):
        figures = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True) if width]
        page.say(row.assembly or "?", f"  {' '.join(figures)} ")


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 2]}.."
