"""MACs a cycle, against the peak."""

from aieprof.analysis.analyze import Analysis
from aieprof.notices import listed
from aieprof.report.macs import MACS
from aieprof.report.text.page import Page
from aieprof.report.text.tables import add_table

_MOST_ROWS = 8


def macs(analysis: Analysis, page: Page) -> None:
    if not analysis.macs:
        return
    shown = page.first_of(analysis.macs, _MOST_ROWS)
    page.heading("MACs a cycle", "(on one core: in a call, and sustained over the period)")
    add_table(page, MACS, shown)
    page.count_rest(analysis.macs, shown)
    remarks = []
    if peaks := [f"{row.peak:,} for {row.peak_type}" for row in shown if row.peak]:
        remarks.append(f"The peak is {listed(dict.fromkeys(peaks))}.")
    if not all(row.peak for row in shown):
        remarks.append("A peak needs the generation and a native type, as in --macs 64x64x48:int8.")
    if any(row.origin == "shapes" for row in shown):
        remarks.append("The MACs of a call follow from its operands' sizes; --macs overrides them.")
    page.say(" ".join(remarks))
