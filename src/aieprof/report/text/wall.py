"""Where the wall time went."""

from aieprof.analysis.analyze import Analysis
from aieprof.analysis.conclusions import Basis
from aieprof.report.text.page import Page

_MOST_ROWS = 10


def wall_time(analysis: Analysis, page: Page) -> None:
    if analysis.wall is None:
        return
    from aieprof.analysis.wall.verdict import device_sentence
    from aieprof.report.wall_tables import wall_tables

    lead = "" if analysis.verdict.basis is Basis.HOST else device_sentence(analysis.wall)
    for table in wall_tables(analysis.wall, analysis.profile.clock):
        page.heading(table.title, table.remark and f"({table.remark})")
        if lead:
            page.say(lead)
            lead = ""
        if table.rows:
            shown = page.first_of(table.rows, _MOST_ROWS)
            page.table(table.header, shown, table.names)
            page.count_rest(table.rows, shown)
        for sentence in table.sentences:
            page.say(sentence)
