"""The latency of a short simulation, and the steps that add up to it."""

from aieprof.analysis.analyze import Analysis
from aieprof.report.text.page import Page


def critical_path(analysis: Analysis, page: Page) -> None:
    single = analysis.single_pass
    if single is None:
        return
    from aieprof.report.critical_path import (
        HEADER,
        NAME_COLUMNS,
        cells,
        expected_period_text,
        latency_text,
        merged,
    )

    page.heading(
        "Part of the latency:" if single.partial else "Latency:",
        latency_text(single, analysis.profile.clock),
    )
    steps = single.critical_path
    shown = steps if page.fits(steps) else merged(steps)
    page.table(HEADER, [cells(step, single) for step in shown], names=NAME_COLUMNS)
    if len(shown) < len(steps):
        page.say(f"--all shows the {len(steps)} steps in order.")
    page.say(single.method)
    if expected := expected_period_text(analysis):
        figure, explanation = expected
        page.heading("Predicted period:", figure)
        page.say(explanation)
