"""Ports: what they moved, and how fast."""

from aieprof.analysis.analyze import Analysis
from aieprof.report.columns import STAMPED, port_columns
from aieprof.report.text.page import Page
from aieprof.report.text.tables import add_table


def ports(analysis: Analysis, page: Page) -> None:
    if not analysis.ports:
        return
    # A metric set watches some channels whether the design uses them or not.
    rows = [row for row in analysis.ports if page.everything or row.beats != 0 or row.direction]
    if analysis.profile.calls and not page.everything:
        rows = [row for row in rows if row.direction] or rows  # the graph's own ports
    rows = rows or list(analysis.ports)
    if not page.fits(rows):
        rows.sort(key=lambda row: (row.launch, -(row.running_share or row.mb_per_s or 0)))
    shown = page.first_of(rows)
    columns = port_columns(shown)
    steady = any(
        column.cell(row) for column in columns if column.title == "steady" for row in shown
    )
    page.heading("Ports", "(over the whole capture, but for the steady rate)" if steady else "")
    add_table(page, columns, shown, gaps=True)
    if stamped := [row for row in shown if row.first_ns is not None]:
        page.heading("Port times", "(from the simulation's start; rates are in the unit above)")
        add_table(page, [columns[0], *STAMPED], stamped, gaps=True)
    page.count_rest(analysis.ports, shown)
