"""A short, static summary for a notebook. It takes its colours and fonts from its host."""

from aieprof.analysis.analyze import Analysis, analyze
from aieprof.profile.profile import Profile
from aieprof.report.html.overview import overview
from aieprof.report.html.page import fill

_MOST_ROWS = 8


def summary_html(shown: Analysis | Profile) -> str:
    analysis = analyze(shown) if isinstance(shown, Profile) else shown
    functions = [row for row in analysis.functions if row.calls and not row.wrapper]
    ports = [row for row in analysis.ports if row.mb_per_s]
    return fill(
        "summary.html",
        **overview(analysis),
        most=_MOST_ROWS,
        functions=sorted(functions, key=lambda row: -row.cycles),
        ports=sorted(ports, key=lambda row: row.direction is None),
    )
